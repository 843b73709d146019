"""Tables that fit the width by wrapping their cells, or failing that by stacking them."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from minichat.core.markdown import row_cells, split_row
from minichat.render.rows import Definitions, Row, Span
from minichat.render.wrap import cells, wrap

_BORDER = Span(" │", "border", "")
_NEXT_CELL = Span(" ", "", "\t")
_GAP = Span(" ", "", "")
_BETWEEN = 3  # cells from one column to the next

_NARROWEST = 10  # a column that must wrap is no use below this
_LONGEST_WORD = 20  # longer words are broken rather than given room
_SLACK = 5  # the least width of a column whose later rows are not measured

Cell = Sequence[Sequence[Span]]


class _Columns(Struct, frozen=True):
    header: str
    shares: tuple[float, ...]  # alignment: the share of a cell's padding that goes on its left
    widths: tuple[int, ...]  # empty if the table has to be stacked
    ruled: bool  # rows that wrap need a rule between them


class Table(Struct, frozen=True, gc=False):
    """Some rows of a table. Its first block, with the header, fixes the columns of all.

    Addresses that don't fit in their cells are listed as footnotes under the block.
    """

    source: str
    start: str  # the source of the first block, unless this is it
    more: bool  # another block of this table follows
    definitions: Definitions

    def rows(self, width: int) -> list[Row]:
        long = self.more or bool(self.start)
        columns = _columns(self.start or self.source, width, self.definitions, long=long)
        lines = self.source.split("\n")
        if not self.start:
            del lines[:2]  # the header and the delimiter row
        if not columns.widths:
            return self._stacked(columns, lines, width)
        rule = Row((Span("─┼─".join("─" * size for size in columns.widths), "border", ""),), "")
        rows: list[Row] = []
        notes: list[list[Span]] = []

        def add(line: str, style: str) -> None:
            more_rows, more_notes = _row(line, style, columns, self.definitions, len(notes) + 1)
            rows.extend(more_rows)
            notes.extend(more_notes)

        if not self.start:
            add(columns.header, "bold")
            rows.append(rule)
        for index, line in enumerate(lines):
            if columns.ruled and (index or self.start):
                rows.append(rule)
            add(line, "")
        if notes:
            rows += [Row((), ""), *_wrapped(notes, width)]
        return rows

    def _stacked(self, columns: _Columns, lines: list[str], width: int) -> list[Row]:
        count = len(columns.shares)
        labels = _cells(columns.header, "bold", count, self.definitions)
        rows = []
        if not lines:  # only the header has come
            rows = [row for label in labels for row in _wrapped(label, width)]
        for index, line in enumerate(lines):
            if index or self.start:
                rows.append(Row((Span("─" * width, "border", ""),), ""))
            rows += _record(line, columns, width, self.definitions)
        return [row for row in rows if row.spans or row.end != "\n"]


@lru_cache(maxsize=256)
def _cells(line: str, style: str, count: int, definitions: Definitions) -> list[Cell]:
    from minichat.render.markdown.inline import inline

    return [inline(part, style, definitions, cell=True) for part in row_cells(line, count)]


def _fitted_cells(
    line: str, style: str, widths: Sequence[int], definitions: Definitions, first_note: int
) -> tuple[list[Cell], list[list[Span]]]:
    """A row's cells, and footnotes for the addresses of those that are wider than their column."""
    from minichat.render.markdown.inline import cell_with_notes

    contents = _cells(line, style, len(widths), definitions)[:]
    notes: list[list[Span]] = []
    if "[" in line or ":" in line:
        for index, source in enumerate(row_cells(line, len(widths))):
            if max(map(cells, contents[index])) > widths[index]:
                number = first_note + len(notes)
                contents[index], more = cell_with_notes(source, style, definitions, number)
                notes += more
    return contents, notes


@lru_cache(maxsize=256)
def _needs(
    line: str, count: int, definitions: Definitions, *, noted: bool
) -> list[tuple[int, int]]:
    """For each cell, the width that it needs with wrapping and without."""
    contents = _cells(line, "", count, definitions)
    if noted:  # measured with marks of two digits
        contents = _fitted_cells(line, "", [0] * count, definitions, 10)[0]
    needs = []
    for cell in contents:
        whole = max(max(map(cells, cell)), 1)
        words = " ".join("".join(span.text for span in spans) for spans in cell).split()
        word = min(max(map(len, words), default=0), _LONGEST_WORD)
        needs.append((min(whole, max(word, _NARROWEST)), whole))
    return needs


def _measured(
    lines: list[str], count: int, definitions: Definitions, *, noted: bool
) -> tuple[list[int], list[int]]:
    """The widths that the columns need with wrapping, and without."""
    by_row = [_needs(line, count, definitions, noted=noted) for line in lines]
    by_column = list(zip(*by_row, strict=True))
    least = [max(wrapped for wrapped, _ in column) for column in by_column]
    whole = [max(unwrapped for _, unwrapped in column) for column in by_column]
    return least, whole


def _left_share(delimiter: str) -> float:
    """How much of a cell's padding goes on its left: `:-:` centres, and `-:` aligns right."""
    if not delimiter.endswith(":"):
        return 0
    return 0.5 if delimiter.startswith(":") else 1


@lru_cache(maxsize=16)
def _columns(start: str, width: int, definitions: Definitions, *, long: bool) -> _Columns:
    header, delimiters, *body = start.split("\n")
    marks = [mark.strip() for mark in split_row(delimiters)]
    shares = tuple(map(_left_share, marks))
    room = width - _BETWEEN * (len(marks) - 1)
    least, whole = _measured([header, *body], len(marks), definitions, noted=False)
    if sum(whole) > room:
        least, whole = _measured([header, *body], len(marks), definitions, noted=True)
    if long:  # later rows are not measured, so leave room for a number to stay in one piece
        least = [max(size, _SLACK) for size in least]
        whole = [max(size, _SLACK) for size in whole]
    if sum(whole) <= room:
        slack = min((room - sum(whole)) // len(marks), 2 * _SLACK) if long else 0
        return _Columns(header, shares, tuple(size + slack for size in whole), ruled=False)
    if sum(least) > room:
        least = [min(size, _NARROWEST) for size in least]
    widths = _shared(least, whole, room) if sum(least) <= room else ()
    return _Columns(header, shares, widths, ruled=True)


def _shared(least: list[int], whole: list[int], room: int) -> tuple[int, ...]:
    """Grow the narrowest unfinished column first, so that as few as possible wrap."""
    widths = least[:]
    for _ in range(room - sum(least)):
        short = [index for index, size in enumerate(widths) if size < whole[index]]
        widths[min(short, key=widths.__getitem__)] += 1
    return tuple(widths)


@lru_cache(maxsize=256)
def _row(
    line: str, style: str, columns: _Columns, definitions: Definitions, first_note: int
) -> tuple[list[Row], list[list[Span]]]:
    """The screen rows of one table row, and its footnotes."""
    contents, notes = _fitted_cells(line, style, columns.widths, definitions, first_note)
    stacks = [_wrapped(cell, size) for cell, size in zip(contents, columns.widths, strict=True)]
    # If only the last cell wraps, a copy can join it up again; otherwise it follows the screen.
    joined = all(len(stack) == 1 for stack in stacks[:-1])
    rows = []
    for level in range(max(map(len, stacks))):
        spans: list[Span] = []
        for index, stack in enumerate(stacks):
            if index:
                spans.append(_BORDER)
                spans.append(_GAP if joined and level else _NEXT_CELL)
            content = stack[level].spans if level < len(stack) else ()
            spare = columns.widths[index] - cells(content)
            left = int(spare * columns.shares[index])
            spans += [*_padding(left), *content, *_padding(spare - left)]
        rows.append(Row(tuple(spans), stacks[-1][level].end if joined else "\n"))
    return rows, notes


@lru_cache(maxsize=64)
def _record(line: str, columns: _Columns, width: int, definitions: Definitions) -> list[Row]:
    """A row of a stacked table: each cell on its own line, after its column's name."""
    count = len(columns.shares)
    labels = _cells(columns.header, "bold", count, definitions)
    rows = []
    for label, cell in zip(labels, _cells(line, "", count, definitions), strict=True):
        # The value starts on the label's last line.
        shared = list(label[-1])
        if shared:
            shared.append(Span(": " if cell[0] else ":", "muted"))
        shared += cell[0]
        rows += _wrapped([*label[:-1], shared, *cell[1:]], width)
    return rows


def _wrapped(cell: Cell, width: int) -> list[Row]:
    return [row for line in cell for row in wrap(line, width)]


def _padding(size: int) -> tuple[Span, ...]:
    return (Span(" " * size, "", ""),) if size > 0 else ()
