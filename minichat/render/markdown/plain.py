"""Gathering lines into blocks of bounded size."""

from minichat.render.markdown.blocks import Placed
from minichat.render.markdown.lines import LIMIT
from minichat.render.markdown.prose import Verbatim

MOST_LINES = 24


class PlainSplitter:
    """Makes verbatim blocks.

    `tail` works on a shallow copy, so all state but `blocks` and `_lines` must be immutable.
    """

    def __init__(self, style: str) -> None:
        self.blocks: list[Placed] = []
        self._style = style
        self._lines: list[str] = []
        self._size = 0
        self._end = "\n"
        self._last = False  # the line being added may be unfinished
        self._growing = False  # the block being emitted is cut short by the end of the text

    def add(self, line: str, end: str) -> None:
        self._gather(line, end)

    def tail(self, line: str) -> list[Placed]:
        """The blocks that would follow if the text stopped after this line."""
        # As copy.copy does, at a fraction of its cost: this runs for every frame.
        fork = object.__new__(type(self))
        fork.__dict__ = self.__dict__ | {"blocks": [], "_lines": self._lines[:], "_last": True}
        fork.add(line, "\n")
        fork._growing = True
        fork._flush()
        return fork.blocks

    def _gather(self, line: str, end: str, most: int = MOST_LINES, room: int = LIMIT) -> None:
        lines = self._lines
        if lines and (self._end != "\n" or len(lines) >= most or self._size + len(line) > room):
            self._flush(more=True)
        self._lines.append(line)
        self._size += len(line)
        self._end = end

    def _flush(self, *, more: bool = False) -> None:
        """Make a block of the lines so far. With `more`, the next block goes on from it."""
        if self._lines:
            self._emit("\n".join(self._lines), more=more)
            self._lines = []
            self._size = 0

    def _emit(self, text: str, *, more: bool) -> None:
        self.blocks.append(Placed(Verbatim(text, self._end), self._style))
