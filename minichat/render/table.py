"""Tables that fit the width by wrapping their cells, or failing that by stacking them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from minichat.render.prose import Definitions
from minichat.render.rows import Row, Span
from minichat.render.wrap import cells, wrap

_PIPE = re.compile(r"(?<!\\)\|")
_BORDER = Span(" │", "border", "")
_NEXT_CELL = Span(" ", "", "\t")
_GAP = Span(" ", "", "")
_BETWEEN = 3

_NARROWEST = 10  # a column that must wrap is no use below this
_LONGEST_WORD = 20  # longer words are broken rather than given room
_SLACK = 5

Cell = Sequence[Sequence[Span]]


class _Columns(Struct, frozen=True):
    header: str
    shares: tuple[float, ...]  # of a cell's padding that goes on its left
    widths: tuple[int, ...]  # empty if the table has to be stacked
    ruled: bool  # rows that wrap need a rule between them


class Table(Struct, frozen=True, gc=False):
    """Some rows of a table. Its first block, with the header, fixes the columns of all."""

    source: str
    start: str  # the source of the first block, unless this is it
    more: bool
    definitions: Definitions

    def rows(self, width: int) -> list[Row]:
        long = self.more or bool(self.start)
        columns = _columns(self.start or self.source, long, width, self.definitions)
        lines = self.source.split("\n")[0 if self.start else 2 :]
        if not columns.widths:
            return self._stacked(columns, lines, width)
        rule = Row((Span("─┼─".join("─" * size for size in columns.widths), "border", ""),), "")
        rows = (
            [] if self.start else [*_row(columns.header, "bold", columns, self.definitions), rule]
        )
        for index, line in enumerate(lines):
            if columns.ruled and (index or self.start):
                rows.append(rule)
            rows += _row(line, "", columns, self.definitions)
        return rows

    def _stacked(self, columns: _Columns, lines: list[str], width: int) -> list[Row]:
        count = len(columns.shares)
        labels = _cells(columns.header, "bold", count, self.definitions)
        rows = [] if lines else [row for label in labels for row in _wrapped(label, width)]
        for index, line in enumerate(lines):
            if index or self.start:
                rows.append(Row((Span("─" * width, "border", ""),), ""))
            rows += _record(line, columns, width, self.definitions)
        return [row for row in rows if row.spans or row.end != "\n"]


def column_count(line: str) -> int:
    return len(_split(line))


def _split(line: str) -> list[str]:
    parts = _PIPE.split(line.strip(" \t"))
    return parts[not parts[0] : len(parts) - (not parts[-1])]


@lru_cache(maxsize=256)
def _cells(line: str, style: str, count: int, definitions: Definitions) -> list[Cell]:
    from minichat.render.inline import inline

    parts = _split(line)
    # Cells beyond the header's are most often a pipe in the last one, so they stay there.
    parts[count - 1 :] = ["|".join(parts[count - 1 :])]
    parts += [""] * (count - len(parts))
    return [inline(part.replace("\\|", "|"), style, definitions, cell=True) for part in parts]


@lru_cache(maxsize=256)
def _needs(line: str, count: int, definitions: Definitions) -> list[tuple[int, int]]:
    """For each cell, the width that it needs with wrapping and without."""
    needs = []
    for cell in _cells(line, "", count, definitions):
        whole = max(max(map(cells, cell)), 1)
        words = " ".join("".join(span.text for span in spans) for spans in cell).split()
        word = min(max(map(len, words), default=0), _LONGEST_WORD)
        needs.append((min(whole, max(word, _NARROWEST)), whole))
    return needs


@lru_cache(maxsize=16)
def _columns(start: str, long: bool, width: int, definitions: Definitions) -> _Columns:
    header, delimiters, *body = start.split("\n")
    marks = [mark.strip() for mark in _split(delimiters)]
    shares = tuple((0.5 if mark[0] == ":" else 1) if mark[-1] == ":" else 0 for mark in marks)
    needs = list(
        zip(*(_needs(line, len(marks), definitions) for line in (header, *body)), strict=True)
    )
    least = [max(need[0] for need in column) for column in needs]
    whole = [max(need[1] for need in column) for column in needs]
    room = width - _BETWEEN * (len(marks) - 1)
    if long:  # later rows have not been measured, and their numbers at least must not break
        least, whole = ([max(size, _SLACK) for size in sizes] for sizes in (least, whole))
    if sum(whole) <= room:
        slack = min((room - sum(whole)) // len(marks), 2 * _SLACK) if long else 0
        return _Columns(header, shares, tuple(size + slack for size in whole), False)
    if sum(least) > room:
        least = [min(size, _NARROWEST) for size in least]
    widths = _shared(least, whole, room) if sum(least) <= room else ()
    return _Columns(header, shares, widths, True)


def _shared(least: list[int], whole: list[int], room: int) -> tuple[int, ...]:
    """Grow the narrowest unfinished column first, so that as few as possible wrap."""
    widths = least[:]
    for _ in range(room - sum(least)):
        short = [index for index, size in enumerate(widths) if size < whole[index]]
        widths[min(short, key=widths.__getitem__)] += 1
    return tuple(widths)


@lru_cache(maxsize=256)
def _row(line: str, style: str, columns: _Columns, definitions: Definitions) -> list[Row]:
    contents = _cells(line, style, len(columns.widths), definitions)
    stacks = [_wrapped(cell, size) for cell, size in zip(contents, columns.widths, strict=True)]
    # If only the last cell wraps, a copy can join it up again; otherwise it follows the screen.
    joined = all(len(stack) == 1 for stack in stacks[:-1])
    rows = []
    for level in range(max(map(len, stacks))):
        spans: list[Span] = []
        for index, stack in enumerate(stacks):
            if index:
                spans += _BORDER, _GAP if joined and level else _NEXT_CELL
            content = stack[level].spans if level < len(stack) else ()
            spare = columns.widths[index] - cells(content)
            left = int(spare * columns.shares[index])
            spans += *_padding(left), *content, *_padding(spare - left)
        rows.append(Row(tuple(spans), stacks[-1][level].end if joined else "\n"))
    return rows


@lru_cache(maxsize=64)
def _record(line: str, columns: _Columns, width: int, definitions: Definitions) -> list[Row]:
    count = len(columns.shares)
    labels = _cells(columns.header, "bold", count, definitions)
    rows = []
    for label, cell in zip(labels, _cells(line, "", count, definitions), strict=True):
        colon = [Span(": " if cell[0] else ":", "muted")] if label[-1] else []
        rows += _wrapped([*label[:-1], [*label[-1], *colon, *cell[0]], *cell[1:]], width)
    return rows


def _wrapped(cell: Cell, width: int) -> list[Row]:
    return [row for line in cell for row in wrap(line, width)]


def _padding(size: int) -> tuple[Span, ...]:
    return (Span(" " * size, "", ""),) if size > 0 else ()
