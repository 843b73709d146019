"""What a batch says on stderr: how far it is, what it has cost, and notes on single files."""

import os
import sys
import time
from contextlib import suppress

from rich.cells import set_cell_size

from minichat.cli.console import is_terminal
from minichat.cli.output import OutputError, complain, write
from minichat.core.events import Notice
from minichat.core.language import joined, phrase, translated
from minichat.core.text import one_line, progress_bar, short_cost, short_count
from minichat.core.turns import Turn

_SECONDS_ON_A_TERMINAL = 0.1  # between two reports
_SECONDS_IN_A_LOG = 5


class Tally:
    """Owns the counts, and the status line that shows them on a terminal."""

    def __init__(self, total: int, *, quiet: bool) -> None:
        self.total = total
        self.answered = 0
        self.failed = 0
        self._tokens = 0
        self._cost: float | None = None
        self._quiet = quiet
        self._on_terminal = is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb"
        self._has_status = False
        self._reported = time.monotonic()
        self._said: set[str] = set()

    def spend(self, turn: Turn) -> None:
        if turn.usage:
            self._tokens += turn.usage.input + turn.usage.output
        if turn.cost is not None:
            self._cost = (self._cost or 0) + turn.cost

    def note(self, notice: Notice) -> None:
        """What every run would say is said once."""
        if notice.text in self._said or (self._quiet and notice.level == "information"):
            return
        self._said.add(notice.text)
        self.clear()
        complain(notice.text)

    def report(self) -> None:
        """Call it as often as you like."""
        interval = _SECONDS_ON_A_TERMINAL if self._on_terminal else _SECONDS_IN_A_LOG
        if self._quiet or time.monotonic() < self._reported + interval:
            return
        self._reported = time.monotonic()
        if not self._on_terminal:
            complain(self.summary())
            return
        bar = progress_bar((self.answered + self.failed) / self.total)
        self.set_status(f"{bar} {translated(self.summary())}")

    def set_status(self, text: str) -> None:
        if self._quiet or not self._on_terminal:
            return
        with suppress(OutputError, OSError):
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            status = set_cell_size(one_line(translated(text)), width - 1)
            write(sys.stderr, f"\r\x1b[K{status.rstrip()}")
            self._has_status = True

    def clear(self) -> None:
        if self._has_status:
            self._has_status = False
            with suppress(OutputError):
                write(sys.stderr, "\r\x1b[K")

    def summary(self) -> str:
        facts: list[str] = [
            phrase("{done:,}/{total:,} answered", done=self.answered, total=self.total)
        ]
        if self.failed:
            facts.append(phrase("{count:,} failed", count=self.failed))
        facts.append(phrase("{tokens} tokens", tokens=short_count(self._tokens)))
        if self._cost is not None:
            facts.append(short_cost(self._cost))
        return joined(" · ", facts)
