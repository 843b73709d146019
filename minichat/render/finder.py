"""Finding and counting words, laying out only the blocks that may hold them."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache
from typing import NamedTuple

from minichat.render.rows import Block
from minichat.render.sections import Section
from minichat.render.selection import Point, Selection
from minichat.render.viewport import Place, Viewport, rows_of, steps

Stretch = tuple[tuple[int, int], tuple[int, int]]  # from and to, each a row and an offset

_NOTHING = "(?!)"
_MARKUP = r"[*_`~\\]{0,6}"


class Found(NamedTuple):
    """Where a match is, in terms that hold at any width."""

    section: Section
    block: int
    nth: int  # within the block


class Finder:
    def __init__(
        self, viewport: Viewport, query: str, pattern: re.Pattern[str] | None = None
    ) -> None:
        """Finds the pattern if there is one, and otherwise the query as a phrase."""
        self._viewport = viewport
        self.query = query
        words = [list(map(re.escape, re.findall(r"[^\W_]+|\S", word))) for word in query.split()]
        self._shown = pattern or _compiled(r"\s+".join(map("".join, words)))
        # In the source, markup may stand between the pieces. The first pattern rules text out,
        # and must miss nothing. The second counts, and should find nothing more than is shown.
        self._source = pattern or _compiled(r"[\W_]{0,20}".join(p for w in words for p in w))
        self._counted = pattern or _compiled(
            rf"{_MARKUP}\s+{_MARKUP}".join(map(_MARKUP.join, words))
        )
        self.found: Found | None = None
        self.tally: tuple[int, int] | None = None  # which match this is, of how many
        self._lacking: set[tuple[Section, int]] = set()  # each with its size, since it may grow
        self._counts: dict[tuple[Section, int], int] = {}

    @property
    def current(self) -> Selection | None:
        """The match that was found, if it is in this viewport."""
        found = self.found
        sections = self._viewport.sections
        if not found or found.section not in sections or found.block >= len(found.section.blocks):
            return None
        matches = self.matches(Place(sections.index(found.section), found.block, 0))
        return matches[found.nth] if found.nth < len(matches) else None

    def retyped(self, query: str) -> "Finder":
        """A longer query need not look where the shorter one found nothing."""
        finder = Finder(self._viewport, query)
        if self.query.strip() and query.startswith(self.query):
            finder._lacking = set(self._lacking)
        return finder

    def seen_in(self, viewport: Viewport) -> "Finder":
        """The same words and the same match, for another pane to mark."""
        finder = copy(self)
        finder._viewport = viewport
        return finder

    def move(self, step: int, origin: Point, sections: Sequence[Section] = ()) -> bool:
        """Go to the next or previous match, wrapping around at the ends.

        `sections` are the viewport's, with any others to look in between them.
        """
        sections = sections or self._viewport.sections
        here = self.found
        if not here or here.section not in sections:
            here = self._before(origin)
        start = (sections.index(here.section), here.block, here.nth) if here else (0, 0, -1)
        edge = (0, 0, -1) if step > 0 else (len(sections), 0, 0)
        self.found = self._beyond(sections, start, step) or self._beyond(sections, edge, step)
        return self.found is not None

    def count(self, sections: Sequence[Section]) -> Iterator[None]:
        """Work out the tally, a section at each step, so that the caller can pause.

        It counts in the source: to lay out a whole chat would take seconds.
        """
        found = self.found
        if not found:
            self.tally = None
            return
        number = total = 0
        for section in sections:
            key = section, section.size
            if key not in self._counts:
                self._counts[key] = 0 if key in self._lacking else self._count(section.source)
            count = self._counts[key]
            if section is found.section:
                earlier = sum(self._count(block.source) for block in section.blocks[: found.block])
                number = total + earlier + found.nth + 1
                count = max(count, number - total)
            total += count
            yield
        self.tally = (number, total) if number else None

    def matches(self, place: Place) -> list[Selection]:
        """The matches in the block that holds a place."""
        section, block = place[:2]
        content = self._viewport.sections[section].blocks[block]
        return [
            Selection(*(Point(Place(section, block, row), offset) for row, offset in stretch))
            for stretch in _stretches(content, self._viewport.width, self._shown)
        ]

    def _count(self, text: str) -> int:
        return len(self._counted.findall(text))

    def _before(self, origin: Point) -> Found | None:
        """The last match before a point in its block. With none there, `nth` is -1."""
        place = origin.place
        sections = self._viewport.sections
        if place.section >= len(sections):
            return None
        section = sections[place.section]
        matches = self.matches(place) if place.block < len(section.blocks) else []
        return Found(section, place.block, sum(match.start <= origin for match in matches) - 1)

    def _beyond(
        self, sections: Sequence[Section], start: tuple[int, int, int], step: int
    ) -> Found | None:
        """The nearest match past `start`, which is a section, a block and a match by number."""
        for n in steps(start[0], len(sections), step):
            section = sections[n]
            key = section, section.size
            if key in self._lacking or not self._source.search(section.source):
                self._lacking.add(key)
                continue
            blocks = section.blocks
            first = 0 if step > 0 else len(blocks)
            if n == start[0]:
                first = start[1]
            for block in steps(first, len(blocks), step):
                if not self._source.search(blocks[block].source):
                    continue
                stretches = _stretches(blocks[block], self._viewport.width, self._shown)
                for nth in range(len(stretches))[::step]:
                    at = n, block, nth
                    if (step > 0 and at > start) or (step < 0 and at < start):
                        return Found(section, block, nth)
        return None


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern or _NOTHING, re.IGNORECASE)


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
