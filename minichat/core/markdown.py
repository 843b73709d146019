"""Where the Markdown that models write departs from CommonMark.

The screen and the exports both read it by these rules.
"""

import re
from collections.abc import Callable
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
DELIMITER_ROW = r"(?!- )\|? *:?-+:? *(?:\| *:?-+:? *)*\|? *$"
CODE_SPAN = r"(?<!`)(?P<ticks>`++).{1,2000}?(?<!`)(?P=ticks)(?!`)"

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
_INNER_FENCE = re.compile(r" {0,3}(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}|~{3,})([^`]*)")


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
    return cells[not cells[0] : len(cells) - (not cells[-1])]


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
            colon = line.rstrip("*").endswith((":", "："))
            return NestedFences(self.marker, self.depth, self.in_code, colon)
        announced = self.after_colon and self.after_blank and not self.in_code
        if line.lstrip(" ") == fence[1] and not announced:
            return NestedFences(self.marker, self.depth - 1) if self.depth else None
        if self.in_code:
            return NestedFences(self.marker, self.depth, True)
        return NestedFences(self.marker, self.depth + 1, not holds_markdown(fence[2]))
