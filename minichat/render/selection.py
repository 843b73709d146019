"""A stretch of rows chosen with the mouse, and the text that it stands for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len

from minichat.render.rows import Row, Span
from minichat.render.viewport import Place, Viewport
from minichat.render.wrap import copied

ROW_END = 1_000_000


class Point(NamedTuple):
    place: Place
    offset: int  # in characters


class Selection(NamedTuple):
    start: Point
    end: Point

    def within(self, place: Place) -> tuple[int, int] | None:
        """The selected characters of one row."""
        if not self.start.place <= place <= self.end.place:
            return None
        first = self.start.offset if place == self.start.place else 0
        last = self.end.offset if place == self.end.place else ROW_END
        return first, last

    def text(self, viewport: Viewport) -> str:
        """Without borders, labels or soft breaks, and with formulas as their source."""
        pieces = []
        for place, row in viewport.forward(self.start.place):
            stretch = self.within(place)
            if not stretch:
                break
            pieces.append(copied(span for span, inside in cut(row, *stretch) if inside))
            if place != self.end.place:
                pieces.append(row.end)
        return "".join(pieces)


def offset_at(row: Row, cell: int) -> int:
    for offset, character in enumerate(row.text):
        cell -= cell_len(character)
        if cell < 0:
            return offset
    return len(row.text)


def word_at(row: Row, point: Point) -> Selection | None:
    for word in re.finditer(r"\w+(?:[-./:@]+\w+)*|\S", row.text):
        if word.start() <= point.offset < word.end():
            return Selection(Point(point.place, word.start()), Point(point.place, word.end()))
    return None


def line_at(viewport: Viewport, place: Place) -> Selection:
    """All the rows that one line was wrapped into."""
    first = last = place
    for earlier, row in viewport.backward(place):
        if row.end == "\n" or (earlier.section, earlier.block) != (place.section, place.block):
            break
        first = earlier
    for last, row in viewport.forward(place):
        if row.end == "\n" or last.section != place.section:
            break
    return Selection(Point(first, 0), Point(last, ROW_END))


def marked(row: Row, start: int, end: int, role: str) -> Row:
    spans = (
        span._replace(style=f"{span.style} {role}") if inside else span
        for span, inside in cut(row, start, end)
    )
    return Row(tuple(spans), row.end)


def cut(row: Row, start: int, end: int) -> Iterator[tuple[Span, bool]]:
    """The spans split at two offsets, each with whether it lies between them."""
    at = 0
    for span in row.spans:
        low, high = max(start - at, 0), max(end - at, 0)
        if not span.text:
            yield span, start <= at <= end
        for text, inside in (
            (span.text[:low], False),
            (span.text[low:high], True),
            (span.text[high:], False),
        ):
            if text:
                yield span._replace(text=text), inside
        at += len(span.text)
