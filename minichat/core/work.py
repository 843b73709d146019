"""What a long job is given, whether it runs in a thread or in a worker process."""

import threading
import time
from collections.abc import Callable

from minichat.core.errors import MinichatError

OnProgress = Callable[[str, float | None], object]

_REPORT_SECONDS = 0.1


class Cancelled(MinichatError):
    """The user stopped the work."""


class NeedsWorker(Exception):
    """A job that began in a thread has turned out to be slow."""


class Shared:
    """Stays in the chat's process. A worker gets a proxy, and may only call its methods."""


class Work:
    def __init__(
        self, on_progress: OnProgress | None = None, *, must_be_quick: bool = False
    ) -> None:
        self._on_progress = on_progress
        self._must_be_quick = must_be_quick
        self._cancelled = threading.Event()
        self._label: str | None = None
        self._next_report = 0.0

    def require_worker(self) -> None:
        """Call this before anything that can be slow, take much memory or crash.

        A job that is in a thread starts again in a worker process, so call it early.
        """
        if self._must_be_quick:
            raise NeedsWorker

    def cancel(self) -> None:
        """Safe from any thread. The work stops at its next report."""
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("Cancelled.")

    def report(self, label: str, fraction: float | None = None) -> None:
        """Cheap enough to call for every frame. A fraction of None means that it isn't known."""
        self.check()
        now = time.monotonic()
        is_due = label != self._label or now >= self._next_report
        if not (self._on_progress and is_due):
            return
        self._label, self._next_report = label, now + _REPORT_SECONDS
        if fraction is not None:
            fraction = min(max(fraction, 0.0), 1.0)
        self._on_progress(label, fraction)
