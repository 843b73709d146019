"""Cutting lines into small blocks, by CommonMark's rules for block structure.

markdown-it can only parse a whole text, and cannot resume inside a list, fence or table. This
reads each line once and never looks back, and leaves all inline syntax to markdown-it.

Fences follow the rules in core/markdown.py, but not its scanner, which only guesses at the quotes
and lists around a fence. Here they are known, and a fence ends with its container.
"""

import re
from enum import Enum, auto

from minichat.core.markdown import (
    DELIMITER_ROW,
    FENCE_MARKER,
    FORMULA_CLOSERS,
    NestedFences,
    closes_fence,
    holds_markdown,
    split_row,
)
from minichat.render.markdown.blocks import Placed
from minichat.render.markdown.code import LEXED_LIMIT, Code, Fence, opener_after
from minichat.render.markdown.containers import (
    ITEM,
    QUOTE,
    Container,
    continued,
    from_column,
    list_item,
)
from minichat.render.markdown.lines import LIMIT
from minichat.render.markdown.plain import MOST_LINES, PlainSplitter
from minichat.render.markdown.prose import HEADINGS, Paragraph, Rule
from minichat.render.markdown.table import Table
from minichat.render.rows import Block, Definitions

NESTING_LIMIT = 10  # quotes and lists; deeper markers show as they were written
DEFINITION_LIMIT = 200

_MOST_CELLS = 160

_RULE = re.compile(r"([-*_])(?: *\1){2,} *$")
_UNDERLINE = re.compile("(?:=+|-+) *$")
_HEADING = re.compile("(#{1,6})(?: |$)")
_FENCE = re.compile(FENCE_MARKER)
_DELIMITERS = re.compile(DELIMITER_ROW)
_DEFINITION = re.compile(r"""\[(?!\^)([^\[\]]+)\]: *(<[^<>]*>|\S+)(?: +["'(].*["')])? *$""")
_STARTERS = frozenset("-+*0123456789>#`~_=|:[")  # any other line can only be text


class _Kind(Enum):
    NONE = auto()
    TEXT = auto()
    FENCE = auto()
    INDENTED = auto()
    TABLE = auto()


# Short names, which are also quicker to look up for each line.
_NONE, _TEXT, _FENCE_BODY, _INDENTED, _TABLE = _Kind


class MarkdownSplitter(PlainSplitter):
    """Holds what is open after the lines so far: containers, and one block of some kind."""

    def __init__(self, style: str, numbered_from: int, copy_label: str = "") -> None:
        super().__init__(style)
        self._number = numbered_from
        self._copy_label = copy_label
        self._containers: tuple[Container, ...] = ()
        self._kept = 0  # containers whose markers an earlier block shows
        self._started = False  # a block has been placed
        self._empty_item = False  # the last block is a list marker with nothing after it
        self._gap = False  # the next block gets a blank row above it
        self._blanks = 0  # blank lines in indented code, kept only if more code follows
        self._kind = _NONE
        self._definitions: Definitions = ()
        self._math = ""  # what will close the display formula that is open
        self._fence: Fence | None = None
        self._nested: NestedFences | None = None  # only in a fence that holds Markdown
        self._first = True  # no block of this fence has been emitted yet
        self._opener = ""  # see Code.opener
        self._table_start = ""  # see Table.start
        self._table_rows = 0  # the most that one block of the open table takes

    def add(self, line: str, end: str) -> None:
        if self._end != "\n":
            self._add_rest(line, end)
        elif self._containers or self._math or not self._add_common(line, end):
            self._add_any(line, end)

    def _add_common(self, line: str, end: str) -> bool:
        """Short cuts, outside any container, for the lines that make up most of a reply."""
        if self._fence:
            if self._fence.indent or self._nested or self._fence.marker in line:
                return False
            self._gather(line, end, MOST_LINES, LEXED_LIMIT)
        elif not line:
            self._add_blank(0)
        elif line[0].isalpha() or (line[0] == "|" and self._kind is _TABLE):
            self._add_unmarked(line, 0, end)
        else:
            return False
        return True

    def _add_any(self, line: str, end: str) -> None:
        wide = line.expandtabs(4) if "\t" in line else line
        depth, at = continued(self._containers, wide) if self._containers else (0, 0)
        inside = depth == len(self._containers)
        body = wide[at:].lstrip(" ")
        indent = len(wide) - at - len(body)

        if self._fence and inside:
            if self._closes(self._fence, body, indent):
                self._close()
            else:
                code = from_column(line, at + min(indent, self._fence.indent))
                self._gather(code, end, MOST_LINES, LEXED_LIMIT)
        elif not body:
            self._add_blank(depth)
        elif self._math and inside and not _FENCE.match(body):
            self._add_text(from_column(line, at + indent), end)
        else:
            self._add_marked(line, wide, at, depth, end)

    def _closes(self, fence: Fence, body: str, indent: int) -> bool:
        if self._nested:
            self._nested = self._nested.after(" " * max(indent - fence.indent, 0) + body)
            return self._nested is None
        return indent < 4 and closes_fence(fence.marker, body)

    def _add_blank(self, depth: int) -> None:
        if self._kind is _INDENTED and depth == len(self._containers):
            self._blanks += 1
            return
        if self._empty_item and self._kind is _NONE:  # a blank line ends an empty list item
            depth = min(depth, len(self._containers) - 1)
        self._close(depth)
        self._gap = True
        self._empty_item = False

    def _add_rest(self, line: str, end: str) -> None:
        """More of a line that was too long for one block."""
        if line.strip() or self._kind is not _TEXT:
            self._gather(line, end)
        else:
            self._end = end

    def _add_marked(self, line: str, wide: str, at: int, depth: int, end: str) -> None:
        """A line that may open containers, and then a block other than a paragraph."""
        while body := wide[at:].lstrip(" "):
            start = len(wide) - len(body)
            inside = depth == len(self._containers)
            in_text = self._kind is _TEXT
            if start - at > 3 and not in_text:
                self._add_indented(from_column(line, at + 4), depth, end)
                return
            text = from_column(line, start)
            if start - at > 3 or body[0] not in _STARTERS:
                break
            if end == "\n" and self._add_whole(body, text, start - at, depth):
                return
            if depth >= NESTING_LIMIT:
                break
            if body[0] == ">":
                container = QUOTE
                at = start + (2 if body.startswith("> ") else 1)
            elif item := ITEM.match(body):
                if in_text and inside and not self._interrupts_paragraph(item):
                    break
                previous = None if inside else self._containers[depth]
                container = list_item(item, start - at, previous)
                at = start + item.end()
                if container.task:
                    self._open(container, depth)
                    self._add_unmarked(from_column(line, at), depth + 1, end)
                    return
            else:
                break
            self._open(container, depth)
            depth += 1
        else:  # the line has only marks
            self._place(Paragraph(""))
            self._empty_item = self._containers[-1] is not QUOTE
            return
        self._add_unmarked(text, depth, end)

    def _interrupts_paragraph(self, item: re.Match[str]) -> bool:
        """By CommonMark, only a bullet or the number 1 does, and only with text after it."""
        if int(item[2] or 1) != 1:
            return False
        has_text = bool(item.string[item.end() :].strip(" "))
        return has_text or self._last  # its text may be on its way

    def _add_whole(self, body: str, text: str, indent: int, depth: int) -> bool:
        """Take the line if it is a heading, rule or definition, or starts a fence or table."""
        first = body[0]
        if first in "|:-=" and self._kind is _TEXT and depth == len(self._containers):
            if self._start_table(body):
                return True
            # A last line of one dash is nearly always a list item on its way.
            if _UNDERLINE.match(body) and not (self._last and body == "-"):
                title = "\n".join(self._lines)
                self._lines = []
                self._size = 0
                self._add_heading(title, 1 if first == "=" else 2, depth)
                return True
        if first in "-*_" and _RULE.match(body):
            self._close(depth)
            self._set_apart()
            self._place(Rule())
            self._gap = True
        elif first == "#" and (heading := _HEADING.match(body)):
            title = text[len(heading[1]) :].strip(" \t")
            bare = title.rstrip("#")
            if not bare or bare.endswith((" ", "\t")):  # closing marks stand apart, unlike C#
                title = bare.rstrip(" \t")
            self._add_heading(title or text, len(heading[1]), depth)
        elif first in "`~" and (fence := _FENCE.match(body)):
            self._close(depth)
            self._set_apart()
            self._kind = _FENCE_BODY
            self._first = True
            info = body[fence.end() :].strip()
            self._fence = Fence(fence[0], indent, info, self._number, self._copy_label)
            self._nested = NestedFences(fence[0]) if holds_markdown(self._fence.info) else None
            self._number += 1
        elif first == "[" and self._kind is _NONE and (definition := _DEFINITION.match(body)):
            self._close(depth)
            self._place(Paragraph(text, style="muted"))
            if len(self._definitions) < DEFINITION_LIMIT:
                self._definitions += ((definition[1], definition[2].strip("<>")),)
        else:
            return False
        return True

    def _start_table(self, delimiters: str) -> bool:
        header = self._lines[-1]
        if "|" not in header or len(delimiters) < 2 or not _DELIMITERS.match(delimiters):
            return False
        columns = len(split_row(delimiters))
        if columns != len(split_row(header, columns)):
            return False
        self._lines.pop()
        self._close()
        self._set_apart()
        # The header is left out of the size, so that the first block has a row to size columns by.
        self._size = 0
        self._kind = _TABLE
        self._lines = [header, delimiters]
        self._table_rows = max(3, min(_MOST_CELLS // columns, 2 * MOST_LINES))
        return True

    def _add_heading(self, title: str, level: int, depth: int) -> None:
        self._close(depth)
        self._set_apart()
        self._place(Paragraph(title, "\n", HEADINGS[level - 1], self._definitions))

    def _add_indented(self, line: str, depth: int, end: str) -> None:
        if self._kind is not _INDENTED or depth < len(self._containers):
            self._close(depth)
            self._kind = _INDENTED
        for _ in range(self._blanks):
            self._gather("", "\n")
        self._blanks = 0
        self._gather(line, end)

    def _add_unmarked(self, text: str, depth: int, end: str) -> None:
        if self._kind is _TABLE and depth == len(self._containers) and end == "\n":
            self._gather(text, end, self._table_rows)
            return
        if self._kind is not _TEXT:  # a paragraph goes on even without its containers' marks
            self._close(depth)
            self._kind = _TEXT
        self._add_text(text, end)

    def _add_text(self, text: str, end: str) -> None:
        # A formula's lines may look like list items or underlines, and must share a block.
        if self._math:
            self._gather(text, end, LIMIT // 8)
            if self._math in text:
                self._math = ""
        elif (closer := FORMULA_CLOSERS.get(text[:2])) and closer not in text[2:]:
            self._flush()
            self._gather(text, end)
            self._math = closer
        else:
            self._gather(text, end)

    def _open(self, container: Container, depth: int) -> None:
        self._close(depth)
        self._containers += (container,)

    def _close(self, depth: int = NESTING_LIMIT) -> None:
        """End the open block, and the containers beyond the depth."""
        if self._kind is not _NONE:
            self._flush()
            if self._kind is not _TEXT:
                self._gap = True
                self._fence = None
                self._opener = self._table_start = ""
                self._blanks = 0
            self._kind = _NONE
            self._math = ""
        if depth < len(self._containers):
            self._containers = self._containers[:depth]
            self._kept = min(self._kept, depth)

    def _set_apart(self) -> None:
        """Ask for a blank row, unless the block is the first in a quote or item."""
        self._gap |= self._kept == len(self._containers)

    def _flush(self, *, more: bool = False) -> None:
        if self._fence and self._first and not self._lines:
            self._place(Code("", fence=self._fence, empty=True))
        super()._flush(more=more)

    def _emit(self, text: str, *, more: bool) -> None:
        if self._kind is _TEXT:
            self._place(Paragraph(text, self._end, "", self._definitions))
        elif self._kind is _TABLE:
            self._place(Table(text, self._table_start, more=more, definitions=self._definitions))
            self._table_start = self._table_start or text
        else:
            code = Code(
                text,
                self._end,
                self._fence,
                first=self._first,
                opener=self._opener,
                growing=self._growing,
            )
            self._place(code)
            self._opener = opener_after(self._opener, text) if more else ""
            self._first = False

    def _place(self, content: Block) -> None:
        gap = self._gap and self._started
        self.blocks.append(Placed(content, self._style, self._containers, self._kept, gap=gap))
        self._kept = len(self._containers)
        self._started = True
        self._gap = self._empty_item = False
