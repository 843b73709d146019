"""Finding words in a viewport, laying out only the blocks that may hold them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from minichat.render.rows import Block
from minichat.render.selection import Point, Selection
from minichat.render.viewport import START, Place, Viewport, rows_of, steps

Stretch = tuple[tuple[int, int], tuple[int, int]]  # from and to, each a row and an offset


class Finder:
    def __init__(
        self, viewport: Viewport, query: str, pattern: re.Pattern[str] | None = None
    ) -> None:
        """Finds the pattern if there is one, and otherwise the query as a phrase."""
        self._viewport, self.query = viewport, query
        self._shown = pattern or re.compile(
            r"\s+".join(map(re.escape, query.split())) or "(?!)", re.I
        )
        # In the source, markup may stand between the words.
        words = map(re.escape, re.findall(r"[^\W_]+", query) or query.split())
        self._source = pattern or re.compile(r"[\W_]{0,20}".join(words) or "(?!)", re.I)
        self.current: Selection | None = None

    def move(self, step: int, origin: Point) -> bool:
        """Go to the next or previous match, wrapping around at the ends."""
        here = self.current.start if self.current else origin
        edge = START if step > 0 else Place(len(self._viewport.sections), 0, 0)
        beyond = (m for m in self._from(here.place, step) if (m.start > here) == (step > 0))
        found = next((match for match in beyond if match != self.current), None)
        self.current = found or next(self._from(edge, step), None)
        return self.current is not None

    def matches(self, place: Place) -> list[Selection]:
        """The matches in the block that holds a place."""
        section, block = place[:2]
        content = self._viewport.sections[section].blocks[block]
        return [
            Selection(*(Point(Place(section, block, row), offset) for row, offset in stretch))
            for stretch in _stretches(content, self._viewport.width, self._shown)
        ]

    def _from(self, start: Place, step: int) -> Iterator[Selection]:
        sections = self._viewport.sections
        for n in steps(start.section, len(sections), step):
            if not self._source.search(sections[n].source):
                continue
            blocks = sections[n].blocks
            first = start.block if n == start.section else 0 if step > 0 else len(blocks)
            for block in steps(first, len(blocks), step):
                if self._source.search(blocks[block].source):
                    yield from self.matches(Place(n, block, 0))[::step]


@lru_cache(maxsize=128)
def _stretches(block: Block, width: int, pattern: re.Pattern[str]) -> list[Stretch]:
    text: list[str] = []
    spots: list[tuple[int, int]] = []  # where each character is shown
    for n, row in enumerate(rows_of(block, width)):
        offset = 0
        for span in row.spans:
            if span.source != "":
                text.append(span.text)
                spots += [(n, offset + k) for k in range(len(span.text))]
            offset += len(span.text)
        text.append(row.end)
        spots += [(n, offset)] * len(row.end)
    found = ((spots[m.start()], spots[m.end() - 1]) for m in pattern.finditer("".join(text)))
    return [(first, (row, offset + 1)) for first, (row, offset) in found]
