"""Code blocks: a numbered label, then highlighted lines on a background of the full width."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from minichat.render.buttons import clickable
from minichat.render.rows import Row, Span, ended
from minichat.render.wrap import cells, expand_tabs, wrap

LEXED_LIMIT = 600  # characters in a block; a single line that is longer is not highlighted

_MARGIN = (Span(" ", "gutter", ""), Span(" ", "surface", ""))
_CONTINUED = (_MARGIN[0], Span("↳", "surface muted", ""))
_NARROWEST = 8

# How strings and comments that span lines open and close. _MARKS also matches one-line strings,
# so that an opening mark inside one is passed over.
_CLOSERS = {'"""': '"""', "'''": "'''", "`": "`", "/*": "*/", "<!--": "-->"}
_MARKS = re.compile(r'''"""|\'\'\'|`|(?<!\S)/\*|<!--|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'''')
_LANGUAGE = re.compile(r"[{.]*([\w+#-]*)")


class Fence(Struct, frozen=True, gc=False):
    marker: str
    indent: int
    info: str
    number: int
    copy_label: str = ""  # the word on its button, where a click can copy it


class Code(Struct, frozen=True, gc=False):
    """Some lines of a fenced block, or without a fence of an indented one."""

    source: str
    end: str = "\n"
    fence: Fence | None = None
    first: bool = True  # the fence's label goes above these lines
    opener: str = ""  # the earlier line that began a string or comment that is still open
    growing: bool = False  # more text may still be added to these lines
    empty: bool = False  # a fence with no lines, as opposed to one blank line

    def rows(self, width: int) -> list[Row]:
        rows = _label(self.fence, width) if self.fence and self.first else []
        if self.empty:
            return rows
        language = ""
        if self.fence and len(self.source) <= LEXED_LIMIT + self.source.count("\n"):
            language = _LANGUAGE.findall(self.fence.info)[0].lower()
        if not self.growing:
            return ended(rows + _rows(language, self.opener, self.source, width), self.end)
        # Lexing every line again for each frame is too slow, so until the block is complete
        # its lines are lexed one by one, knowing only of open strings and comments.
        opener = self.opener
        for line in self.source.split("\n"):
            line_rows, opener = _line_rows(language, opener, line, width)
            rows += line_rows
        return ended(rows, self.end)


def opener_after(opener: str, text: str) -> str:
    """The line that begins a string or comment still open after the text, or ""."""
    return _left_open(f"{opener}\n{text}")[0]


def _left_open(text: str) -> tuple[str, str]:
    """A guess at the line that leaves something open, and at what would close it.

    The line is only lexed ahead of the next block, as context, so a wrong guess does no harm.
    """
    at = 0
    if any(mark in text for mark in _CLOSERS):
        closed = 0
        while mark := _MARKS.search(text, at):
            at = mark.end()
            closer = _CLOSERS.get(mark[0])
            if closer:
                stop = text.find(closer, at)
                if stop < 0:
                    start = max(text.rfind("\n", 0, at) + 1, closed, at - 200)
                    return text[start:at], closer
                at = closed = stop + len(closer)
    return "", ""


@lru_cache(maxsize=128)
def _line_rows(language: str, opener: str, line: str, width: int) -> tuple[list[Row], str]:
    return _rows(language, opener, line, width), opener_after(opener, line)


def _rows(language: str, opener: str, text: str, width: int) -> list[Row]:
    rows = []
    for line in _highlighted(language, opener, text):
        rows += _padded(line, width)
    return rows


@lru_cache(maxsize=32)
def _highlighted(language: str, opener: str, text: str) -> list[list[Span]]:
    from minichat.render.markdown.highlight import highlight

    # The lexer gets the line that opened a string or comment, and whatever would close one.
    source = f"{opener}\n{text}" if opener else text
    _, closer = _left_open(source)
    if closer:
        source += f"\n{closer}"
    lines = highlight(language, source + "\n")
    first = 1 if opener else 0
    lines = lines[first : first + text.count("\n") + 1]
    return [expand_tabs(line) for line in lines] if "\t" in text else lines


def _label(fence: Fence, width: int) -> list[Row]:
    spans = [Span(f"[{fence.number}]", "surface accent", "")]
    if fence.info:
        spans.append(Span(f" {fence.info}", "surface muted", ""))
    if fence.copy_label:
        language = Span(fence.info, "surface muted", "")
        copy = Span(f"{fence.copy_label} {fence.number}", "surface muted underline", "")
        spare = width - 3 - cells([language, copy])
        if spare > 0:
            spans = [language, Span(" " * spare, "surface", "")]
            spans += clickable([copy], "copy_code", str(fence.number))
    return [Row(row.spans, "") for row in _padded(spans, width)]


def _padded(line: Sequence[Span], width: int) -> list[Row]:
    framed = width >= _NARROWEST
    rows: list[Row] = []
    for row in wrap(line, width - 3 if framed else width):
        spans = row.spans
        if framed:
            spans = (_CONTINUED if rows else _MARGIN) + spans
        spare = width - cells(spans)
        if spare > 0:
            spans += (Span(" " * spare, "surface", ""),)
        rows.append(Row(spans, row.end))
    return rows
