"""Plays recorded output through an emulator, to tell what was on the screen and when."""

import re
from collections.abc import Iterator

import pyte

from benchmarks.rig.terminal import COLS, NOT_FOR_PYTE, ROWS, Terminal

COLOURS = re.compile(rb"\x1b\[[0-9;:]*m")  # most of the bytes, and none of the text
SYNC_BEGIN, SYNC_END = b"\x1b[?2026h", b"\x1b[?2026l"
SAME_FRAME = 0.002  # one write can arrive as several reads


class Playback:
    def __init__(self, term: Terminal) -> None:
        self.term = term
        self.screen = pyte.Screen(COLS, ROWS)
        self.text = ""
        self._stream = pyte.ByteStream(self.screen)
        self._stream.feed(b"\n" * ROWS)
        self._reads = self._bytes = 0

    def changes(self) -> Iterator[float]:
        """The time of each frame not yet played that changed `text`."""
        reads = self.term.reads[self._reads :]
        for n, (at, end) in enumerate(reads, 1):
            if n < len(reads) and reads[n][0] - at < SAME_FRAME:
                continue
            data = self.term.raw[self._bytes : end]
            if data.rfind(SYNC_BEGIN) > data.rfind(SYNC_END):
                continue
            self._reads, self._bytes = self.term.reads.index((at, end), self._reads) + 1, end
            self._stream.feed(NOT_FOR_PYTE.sub(b"", COLOURS.sub(b"", data)))
            before, self.text = self.text, self._text()
            if self.text != before:
                yield at

    def catch_up(self) -> float | None:
        """When the screen last changed, if it has since the previous call."""
        return max(self.changes(), default=None)

    def _text(self) -> str:
        columns = range(self.screen.columns)
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join([row[x].data for x in columns]).rstrip() for row in rows)
