"""A video's length as one row, with its stills, the cited moments and the present one marked."""

from collections.abc import Iterable
from itertools import groupby

from minichat.core.moments import Moment
from minichat.core.text import clock
from minichat.render.rows import Row, Span


class Timeline:
    def __init__(self, start: float, end: float, width: int) -> None:
        self._start = start
        self._seconds = max(end - start, 0.001)
        self._left = f"{clock(int(start))} "
        self._right = f" {clock(round(end))}"
        self._steps = max(width - len(self._left) - len(self._right) - 1, 1)

    def row(self, now: float, cited: Iterable[Moment], stills: Iterable[float] = ()) -> Row:
        here = self._cell(now)
        cited = list(cited)
        cells = [("━", "muted")] * here + [("─", "border")] * (self._steps + 1 - here)
        for time in stills:
            cells[self._cell(time)] = "╂" if self._cell(time) < here else "┼", "muted"
        for moment in cited:
            for cell in range(self._cell(moment.start), self._cell(moment.end or 0) + 1):
                cells[cell] = "═", "warning"
        for moment in cited:  # after all ranges, so that none covers another's start
            cells[self._cell(moment.start)] = "◆", "warning"
        cells[here] = "●", "accent bold"
        bar = (Span(mark * len(list(run)), role) for (mark, role), run in groupby(cells))
        return Row((Span(self._left, "muted"), *bar, Span(self._right, "muted")))

    def time_at(self, column: int, cited: Iterable[Moment]) -> float:
        """Where a click leads: to the cited moment in that cell, if there is one."""
        cell = min(max(column - len(self._left), 0), self._steps)
        marked = (moment.start for moment in cited if self._cell(moment.start) == cell)
        return next(marked, self._start + self._seconds * cell / self._steps)

    def _cell(self, time: float) -> int:
        share = (time - self._start) / self._seconds
        return round(min(max(share, 0), 1) * self._steps)
