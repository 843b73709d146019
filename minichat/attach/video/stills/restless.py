"""Places that change again and again while the rest keeps still: a speaker's inset, or a clock."""

import math
from collections import defaultdict, deque
from itertools import pairwise

from minichat.attach.video.stills.mask import Box, Mask, Size

_PERIOD = 2.0  # seconds; a place that flickers in two periods running is restless
_REMEMBERED = 8  # periods
_MOST_VALUES = 20  # changes of a character or two in one place, before it counts as a meter
_TICK = 1.3  # seconds: a clock's, and the time between two samples


class RestlessPlaces:
    def __init__(self, size: Size, unit: int) -> None:
        self._size = size
        self._unit = unit
        self._period = 0
        self._flickers = Mask(size)  # in this period
        self._earlier_flickers = Mask(size)
        self._lately: deque[Mask] = deque(maxlen=_REMEMBERED)
        self._ticks: defaultdict[tuple[int, int], set[float]] = defaultdict(set)
        self._clocks = Mask(size)
        self.mask = Mask(size)

    def note_flicker(self, time: float, flicker: Mask) -> None:
        while self._period < int(time / _PERIOD):  # also those in which nothing changed
            self._end_period()
        self._flickers |= flicker

    def _end_period(self) -> None:
        self._period += 1
        flickers = self._flickers.grown(self._unit, self._unit)
        self._lately.append(flickers & self._earlier_flickers)
        self._earlier_flickers, self._flickers = flickers, Mask(self._size)
        self.mask = self._clocks
        for places in self._lately:
            self.mask |= places

    def note_tick(self, time: float, box: Box) -> bool:
        """A character or two were replaced. Returns whether they are a clock's or a meter's."""
        ticks = self._ticks[box.left // (4 * self._unit), box.top // (2 * self._unit)]
        ticks.add(time)
        if len(ticks) <= _MOST_VALUES and not _keeps_time(sorted(ticks)):
            return False
        self._clocks |= Mask.of_box(self._size, box.padded(3 * self._unit, 3, self._size))
        self.mask |= self._clocks
        return True


def _keeps_time(ticks: list[float]) -> bool:
    """Whether the last three came a second apart or faster, or whole minutes apart."""
    gaps = [later - earlier for earlier, later in pairwise(ticks[-3:])]
    return len(gaps) == 2 and all(abs(math.remainder(gap, 60)) <= _TICK for gap in gaps)
