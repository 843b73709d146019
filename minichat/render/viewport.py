"""A window onto any amount of text. Only the blocks in view are ever laid out."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from minichat.render.rows import Block, Row
from minichat.render.sections import Section


class Place(NamedTuple):
    section: int
    block: int
    row: int


START = Place(0, 0, 0)
Line = tuple[Place, Row]


@lru_cache(maxsize=512)
def rows_of(block: Block, width: int) -> Sequence[Row]:
    return block.rows(width)


class Viewport:
    def __init__(self) -> None:
        self.sections: Sequence[Section] = ()
        self.width = 80
        self.height = 24
        # The top row, and the width at which that row was counted. None while following the end.
        self._top: tuple[Place, int] | None = None

    @property
    def following(self) -> bool:
        return self._top is None

    def show(self, sections: Sequence[Section]) -> None:
        """Replace the sections. The reading position stays with its section, if that remains."""
        if self._top and self._top[0].section < len(self.sections):
            place, width = self._top
            old = self.sections[place.section]
            if old in sections:
                self._top = place._replace(section=sections.index(old)), width
            else:
                self._top = Place(place.section, 0, 0), width
        self.sections = sections

    def follow(self) -> None:
        self._top = None

    def go(self, place: Place, above: int = 0) -> None:
        """Put a place at the top, or `above` rows below it."""
        before = list(islice(self.backward(place), above))
        if before:
            place, _ = before[-1]
        self._top = place, self.width

    def scroll(self, rows: int) -> None:
        lines = self.visible()
        if not lines:
            return
        if rows < 0:
            if next(self.backward(lines[0][0]), None):
                self.go(lines[0][0], -rows)
        elif not self.following:
            ahead = list(islice(self.forward(lines[0][0]), rows + self.height + 1))
            if len(ahead) > rows + self.height:
                self._top = ahead[rows][0], self.width
            else:
                self.follow()

    def visible(self) -> list[Line]:
        top = self._top_now()
        if top:
            lines = list(islice(self.forward(top), self.height + 1))
            if len(lines) > self.height:
                return lines[:-1]
            self._top = None
        end = Place(len(self.sections), 0, 0)
        return list(islice(self.backward(end), self.height))[::-1]

    def forward(self, start: Place) -> Iterator[Line]:
        """The rows from a place to the end."""
        for section, block, rows in self._laid_out(self.blocks_from(start)):
            first = start.row if (section, block) == start[:2] else 0
            for row in range(first, len(rows)):
                yield Place(section, block, row), rows[row]

    def backward(self, end: Place) -> Iterator[Line]:
        """What comes before a place, nearest first."""
        for section, block, rows in self._laid_out(self.blocks_from(end, -1)):
            last = min(end.row, len(rows)) if (section, block) == end[:2] else len(rows)
            for row in reversed(range(last)):
                yield Place(section, block, row), rows[row]

    def blocks_from(self, start: Place, step: int = 1) -> Iterator[tuple[int, int, Block]]:
        for section in steps(start.section, len(self.sections), step):
            blocks = self.sections[section].blocks
            first = 0 if step > 0 else len(blocks)
            if section == start.section:
                first = start.block
            for block in steps(first, len(blocks), step):
                yield section, block, blocks[block]

    def fraction(self, place: Place) -> float:
        """How far down a place is, judged by characters since heights are not known."""
        sizes = [section.size for section in self.sections]
        blocks = self.sections[place.section].blocks
        rows = len(rows_of(blocks[place.block], self.width))
        within = (place.block + place.row / rows) / len(blocks)
        return (sum(sizes[: place.section]) + sizes[place.section] * within) / max(sum(sizes), 1)

    def go_to_fraction(self, fraction: float) -> None:
        left = max(fraction, 0) * sum(section.size for section in self.sections)
        for n, section in enumerate(self.sections):
            if left < section.size:
                self.go(Place(n, int(left / section.size * len(section.blocks)), 0))
                return
            left -= section.size
        self.follow()

    def _laid_out(
        self, blocks: Iterator[tuple[int, int, Block]]
    ) -> Iterator[tuple[int, int, Sequence[Row]]]:
        return ((section, n, rows_of(block, self.width)) for section, n, block in blocks)

    def _top_now(self) -> Place | None:
        """The top row, moved in proportion if its block has wrapped to a new width."""
        if not self._top:
            return None
        place, width = self._top
        if width == self.width:
            return place
        found = next(self.blocks_from(place), None)
        if not found or found[:2] != (place.section, place.block):  # that block is gone
            return place
        block = found[2]
        then = len(rows_of(block, width))
        now = len(rows_of(block, self.width))
        return place._replace(row=place.row * now // max(then, 1))


def steps(start: int, length: int, step: int) -> range:
    """The indexes from `start` to the end, or with a negative step back to the beginning."""
    return range(start, length) if step > 0 else range(min(start, length - 1), -1, -1)
