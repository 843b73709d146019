"""Progress and cancellation for work that runs in a thread."""

import threading
import time
from collections.abc import Callable

from minichat.core.errors import MinichatError
from minichat.core.language import phrase

_REPORT_SECONDS = 0.1


class Cancelled(MinichatError):
    """The user stopped the work."""


class Work:
    def __init__(self, on_progress: Callable[[str, float | None], object] | None = None) -> None:
        self._on_progress = on_progress
        self._cancelled = threading.Event()
        self._label: str | None = None
        self._next_report = 0.0

    def cancel(self) -> None:
        """Safe from any thread. The work stops at its next report."""
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled(phrase("Cancelled."))

    def report(self, label: str, fraction: float | None = None) -> None:
        """Cheap enough to call for every frame. A fraction of None means that it isn't known."""
        self.check()
        now = time.monotonic()
        if self._on_progress and (label != self._label or now >= self._next_report):
            self._label, self._next_report = label, now + _REPORT_SECONDS
            self._on_progress(label, None if fraction is None else min(max(fraction, 0.0), 1.0))
