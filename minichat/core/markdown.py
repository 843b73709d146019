"""Code fences, and where the Markdown that models write departs from CommonMark.

The screen, the exports and whatever else looks at a text all read it by these rules.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

# A single dollar follows Pandoc, so that prices and shell variables stay text: no space inside
# it and no word outside. Spaces are let through around what can only be LaTeX.
FORMULA = r"""\$\$(?P<dollars>(?:\\.|[^\\$`])+)\$\$
    | \\\[(?P<brackets>(?:\\[^\]\[]|[^\\`])+)\\\]
    | \\\((?P<parentheses>(?:\\[^()]|[^\\`])+)\\\)
    | (?<![A-Za-z0-9$])\$(?P<dollar>
        (?![\s$])(?:\\.|[^\\$`\n])+(?<![\s(\[{"])
        | [ ](?=[^$]*[\\^_=])(?:\\.|[^\\$`\n])+(?<=[ ])
    )\$(?![A-Za-z0-9{(])"""
FORMULA_CLOSERS = {"$$": "$$", "\\[": "\\]"}  # of those that may span lines
DELIMITER_ROW = r"(?!- )\|? *:?-+:? *(?:\| *:?-+:? *)*\|? *$"
CODE_SPAN = r"(?<!`)(?P<ticks>`++).{1,2000}?(?<!`)(?P=ticks)(?!`)"

# One character of a file's name, or a pair of brackets in it.
_NAME = r"""(?:(?!<br)[^\s\\`|*:"(),;\[\]\u2018-\u201f\u3000-\u303f\uff00-\uffef]
    | \([^\s()\\]*\) | \[[^\s\[\]\\]*\])"""
# A doubled backslash shows that the writer escapes them, so that is left to CommonMark.
_WINDOWS_PATH = rf"""
    (?: (?<![A-Za-z0-9\\]) [A-Za-z]: (?=\\(?![\\(\[]))
      | (?<![A-Za-z0-9_\\.:]) (?: %\w+% | \$[A-Za-z][\w:]*+ | ~ | \.\.? | \\\\[\w.?$-]++ )
        (?=\\(?:[\w.<$%]|\*\.))
      # With no root, it takes a backslash that nobody would write as an escape.
      | (?<![\w.-]) [\w.-]++ (?=(?:\\[\w.-]++)*?\\(?:[^\W_]|\.[A-Za-z]|__\w+__))
    )
    (?: \\ (?: {_NAME}++ (?: (?:[ ](?![a-z]){_NAME}++){{1,3}} | [ ]{_NAME}++ ) (?=\\)
             | \*\*(?=\\)
             | (?:\*(?!\*)(?:\.\*)?)? {_NAME}* )
    )+ (?<![.!?'])"""
_PATH_OR_OTHER = rf"(?xs) {CODE_SPAN} | {FORMULA} | (?P<path>{_WINDOWS_PATH}) | \\."
_LOOKS_ESCAPED = re.compile(r"\\(?:[!-/:-@\[-`{-~]|$)", re.MULTILINE)

_PIPE = re.compile(r"(?<!\\)\|")
# Code, a formula, a link, or arguments such as those of P(A|B).
_PIPE_OR_OTHER = (
    rf"(?xs) {CODE_SPAN} | {FORMULA} | \[[^\[\]]*\]\([^\s()]*\) | (?<=\w)\([^()]*\)"
    r" | (?P<border>(?<!\\)\|)"
)

_MARKDOWN_INFO = re.compile(r"\s*(?:markdown|mdx?|gfm|rmd|qmd)\b", re.IGNORECASE)
# After backticks, a further backtick on the line makes it inline code.
FENCE_MARKER = r"`{3,}+(?!.*`)|~{3,}+"
_LIST_MARKER = r"(?:[-*+]|\d{1,9}[.)]) +"
_OPENING_FENCE = re.compile(rf"([ \t>]*+(?:{_LIST_MARKER})?)({FENCE_MARKER})(.*)")
_INNER_FENCE = re.compile(rf" {{0,3}}(?:{_LIST_MARKER})?({FENCE_MARKER})(.*)")


def replace_paths(text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    """Replace each Windows path, outside code and formulas, that would lose a backslash."""
    if not _LOOKS_ESCAPED.search(text):
        return text

    def replace(found: re.Match[str]) -> str:
        at_risk = found["path"] and _LOOKS_ESCAPED.search(found[0])
        return replacement(found) if at_risk else found[0]

    return re.sub(_PATH_OR_OTHER, replace, text)


def escaped_path(found: re.Match[str]) -> str:
    """The path in a form that CommonMark shows as it was written."""
    return re.sub(r"[\\_*\[\]$&~]", r"\\\g<0>", found[0])


def split_row(line: str, columns: int = 0) -> list[str]:
    """A table row's cells. Unless its pipes give just the columns, some may be content."""
    line = line.strip(" \t")
    cells = _without_edges(_PIPE.split(line))
    if not columns or len(cells) == columns:
        return cells
    borders = [found.start() for found in re.finditer(_PIPE_OR_OTHER, line) if found["border"]]
    edges = zip([-1, *borders], [*borders, len(line)], strict=True)
    return _without_edges([line[start + 1 : stop] for start, stop in edges])


def row_cells(line: str, columns: int) -> list[str]:
    """Exactly one cell for each column, with no pipe escaped."""
    cells = split_row(line, columns)
    # Cells beyond the header's are most often a pipe in the last one, so they stay there.
    cells[columns - 1 :] = ["|".join(cells[columns - 1 :])]
    return [cell.replace("\\|", "|") for cell in cells] + [""] * (columns - len(cells))


def _without_edges(cells: list[str]) -> list[str]:
    """Without the empty text before a row's first pipe and after its last."""
    start = 0 if cells[0] else 1
    stop = len(cells) if cells[-1] else len(cells) - 1
    return cells[start:stop]


def fenced(code: str, language: str = "") -> str:
    """A code block whose fence is longer than any run of backticks in the code."""
    longest = max(map(len, re.findall("``+", code)), default=2)
    fence = "`" * (longest + 1)
    body = code.rstrip("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def closes_fence(marker: str, line: str) -> bool:
    """Whether a line, without its indent, closes the fence that this marker opened."""
    return line.startswith(marker) and not line.lstrip(marker[0]).strip(" \t\r\n")


def holds_markdown(info: str) -> bool:
    """Whether a fence with this label may have other fences inside it."""
    return bool(_MARKDOWN_INFO.match(info))


class NestedFences(NamedTuple):
    """Follows the lines of a `markdown` fence, to find the one that really closes it.

    Models put fences inside such a fence without making the outer one longer. An inner one
    opens with a language, or without one after a colon and a blank line.
    """

    marker: str
    depth: int = 0  # how many inner fences are open
    in_code: bool = False  # the innermost holds no Markdown, so nothing opens inside it
    after_colon: bool = False
    after_blank: bool = False

    def after(self, line: str) -> "NestedFences | None":
        """The state after one more line, or None if that line closes the outer fence."""
        line = line.rstrip()
        if not line:
            return self._replace(after_blank=True)
        fence = _INNER_FENCE.fullmatch(line)
        if not fence or not fence[1].startswith(self.marker):
            ends_in_colon = line.rstrip("*").endswith((":", "："))
            return self._replace(after_colon=ends_in_colon, after_blank=False)
        is_bare = line.lstrip(" ") == fence[1]
        announced = self.after_colon and self.after_blank and not self.in_code
        if is_bare and not announced:
            return NestedFences(self.marker, self.depth - 1) if self.depth else None
        if self.in_code:
            return NestedFences(self.marker, self.depth, in_code=True)
        return NestedFences(self.marker, self.depth + 1, in_code=not holds_markdown(fence[2]))


class OpeningFence(NamedTuple):
    lead: str  # the indent, and the marks of the quote or list item that it stands in
    marker: str
    info: str


class FenceScanner:
    """Follows a text line by line, and tells which lines are fenced code."""

    def __init__(self) -> None:
        self.opening: OpeningFence | None = None  # of the block that is open
        self._nested: NestedFences | None = None

    def take(self, line: str) -> bool:
        """Whether the next line belongs to a code block. Its two fences do."""
        if self.opening:
            if self._closes(self.opening, line):
                self.opening = None
            return True
        found = _OPENING_FENCE.match(line)
        if not found:
            return False
        self.opening = OpeningFence(*found.groups())
        if holds_markdown(self.opening.info):
            self._nested = NestedFences(self.opening.marker)
        return True

    def _closes(self, opening: OpeningFence, line: str) -> bool:
        body = line.lstrip(" \t>" if ">" in opening.lead else " \t")
        margin = len(line) - len(body)
        if self._nested:
            self._nested = self._nested.after(line[min(margin, len(opening.lead)) :])
            return self._nested is None
        # Four more columns of indent would make the line part of the code.
        return margin < len(opening.lead) + 4 and closes_fence(opening.marker, body)


class FencedBlock(NamedTuple):
    """Where a code block is in a text. One that is never closed runs to the end."""

    opening: OpeningFence
    start: int  # of the opening line
    code_start: int
    code_end: int  # where the closing line starts
    end: int  # of the closing line, before its newline


def fenced_blocks(text: str) -> Iterator[FencedBlock]:
    if "```" not in text and "~~~" not in text:
        return
    scanner = FenceScanner()
    at = start = code_start = 0
    for line in text.split("\n"):
        opening = scanner.opening
        scanner.take(line)
        end = at + len(line)
        if scanner.opening and not opening:
            start = at
            code_start = min(end + 1, len(text))
        elif opening and not scanner.opening:
            yield FencedBlock(opening, start, code_start, at, end)
        at = end + 1
    if scanner.opening:
        yield FencedBlock(scanner.opening, start, code_start, len(text), len(text))
