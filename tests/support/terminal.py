"""The real program in a pseudo-terminal, with pyte as the terminal emulator."""

import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pyte

from tests.support.systems import open_terminal, resize_terminal

PROGRAM = ("-m", "minichat")
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>?][0-9;]*\$?[pu]")
_CLEAR = b"\x1b[0m\x1b[2J"


class Screen(pyte.Screen):
    """It measures each character alone, as xterm does."""

    def __init__(self, columns, rows):
        super().__init__(columns, rows)
        self._stream = pyte.ByteStream(self)

    def feed(self, data):
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", data))

    def draw(self, data):
        # pyte drops all the text that follows a joiner or a variation selector.
        for piece in [data] if data.isascii() else data:
            super().draw(piece)

    @property
    def display(self):
        """pyte's own fails where half of a wide character was overwritten."""
        columns, rows = range(self.columns), range(self.lines)
        return ["".join(self.buffer[y][x].data for x in columns) for y in rows]


class Terminal:
    def __init__(self, *arguments, program=PROGRAM, size=(100, 30), **environment):
        self.fd, child = open_terminal(*size)
        self.name = os.ttyname(child)
        self.raw, self.screen = b"", Screen(*size)
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("COLORTERM", "COLUMNS", "LINES")
        }
        self.process = subprocess.Popen(
            [sys.executable, *program, *arguments],
            env=inherited | {"TERM": "xterm-256color"} | environment,
            preexec_fn=lambda: os.login_tty(child),
            pass_fds=[child],
        )
        os.close(child)

    def read(self, seconds=0.05):
        """Take what the program has written, waiting this long for the first of it."""
        while select.select([self.fd], [], [], seconds)[0]:
            try:
                data = os.read(self.fd, 65536)
            except OSError:
                return
            self.raw += data
            self.screen.feed(data)
            seconds = 0

    @property
    def text(self):
        return " ".join(" ".join(self.screen.display).split())

    def until(self, condition):
        give_up = time.monotonic() + 40
        while not condition():
            assert time.monotonic() < give_up, "\n".join(self.screen.display)
            self.read()

    def sees(self, *texts):
        self.until(lambda: all(text in self.text for text in texts))

    def send(self, keys):
        os.write(self.fd, keys if isinstance(keys, bytes) else keys.encode())

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        resize_terminal(self.fd, columns, rows)

    def ends(self):
        self.until(lambda: self.process.poll() is not None)
        self.read()
        return self.process.returncode

    def settle(self):
        """Wait until the program has written nothing for a while and has no work left."""
        process, seen = psutil.Process(self.process.pid), None
        while seen != len(self.raw) or process.status() == psutil.STATUS_RUNNING:
            seen = len(self.raw)
            self.read(0.2)

    def stale_rows(self):
        """The rows that differ from a full repaint, each as (number, before, after).

        The screen is wiped, and the program stopped and continued as by a shell's job control,
        which makes it paint everything afresh.
        """
        self.settle()
        before, shown = self._cells(), self.screen.display
        self.screen.feed(_CLEAR)
        self.process.send_signal(signal.SIGTSTP)
        self.until(lambda: psutil.Process(self.process.pid).status() == psutil.STATUS_STOPPED)
        self.process.send_signal(signal.SIGCONT)
        self.until(lambda: self.text)
        self.settle()
        after = self._cells()
        rows = [y for y in range(self.screen.lines) if before[y] != after[y]]
        return [(y, shown[y], self.screen.display[y]) for y in rows]

    def _cells(self):
        """Each cell with its colours. A plain space has no visible foreground."""

        def visible(cell):
            blank = cell.data == " " and not (cell.reverse or cell.underscore)
            return cell.bg if blank else cell

        columns, rows = range(self.screen.columns), range(self.screen.lines)
        return [[visible(self.screen.buffer[y][x]) for x in columns] for y in rows]


@contextmanager
def terminals():
    """A function that starts the chat and waits for its screen. All are killed at the end."""
    started = []

    def launch(*arguments, **more):
        started.append(Terminal(*arguments, **more))
        started[-1].sees("╭")
        return started[-1]

    try:
        yield launch
    finally:
        for terminal in started:
            terminal.process.kill()
            terminal.process.wait()
