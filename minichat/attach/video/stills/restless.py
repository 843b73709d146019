"""Places that change again and again while the rest keeps still: a speaker's inset, or a clock."""

from collections import Counter, deque

from minichat.attach.video.stills.mask import Box, Mask, Size

_PERIOD = 2.0  # seconds; a place that flickers in two periods running is restless
_REMEMBERED = 8  # periods
_TICKS_SHOWN = 2  # changes of a character or two in one place, before it counts as a clock


class RestlessPlaces:
    def __init__(self, size: Size, unit: int) -> None:
        self._size = size
        self._unit = unit
        self._period = 0
        self._flickers = Mask(size)  # in this period
        self._earlier_flickers = Mask(size)
        self._lately: deque[Mask] = deque(maxlen=_REMEMBERED)
        self._ticks: Counter[tuple[int, int]] = Counter()
        self._clocks = Mask(size)
        self.mask = Mask(size)

    def note_flicker(self, time: float, flicker: Mask) -> None:
        period = int(time / _PERIOD)
        if period != self._period:
            self._period = period
            flickers = self._flickers.grown(self._unit, self._unit)
            self._lately.append(flickers & self._earlier_flickers)
            self._earlier_flickers, self._flickers = flickers, Mask(self._size)
            self.mask = self._clocks
            for places in self._lately:
                self.mask |= places
        self._flickers |= flicker

    def note_tick(self, box: Box) -> bool:
        """A character or two were replaced. Returns whether that has happened here too often."""
        place = box.left // (4 * self._unit), box.top // (2 * self._unit)
        self._ticks[place] += 1
        if self._ticks[place] <= _TICKS_SHOWN:
            return False
        self._clocks |= Mask.of_box(self._size, box.padded(3 * self._unit, 3, self._size))
        self.mask |= self._clocks
        return True
