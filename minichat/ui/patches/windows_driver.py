"""Textual's driver for Windows consoles, with our parser and a watch on its input thread."""

import asyncio
import os
import sys
from collections.abc import Callable
from threading import Event, Thread
from typing import Any

from minichat.ui.patches.pastes import PasteParser

assert sys.platform == "win32"

from textual.drivers import win32, windows_driver  # noqa: E402
from textual.drivers._writer_thread import MAX_QUEUED_WRITES  # noqa: E402


class WindowsDriver(windows_driver.WindowsDriver):
    """The stock input thread has no hook for its parser, and ends silently on an error."""

    _stderr: int | None = None
    has_terminal = False

    def __init__(self, app: Any, **options: Any) -> None:
        super().__init__(app, **options)
        self._fail = app.fail  # of `PatchedApp`, which imports this module

    @property
    def is_behind(self) -> bool:
        """A write would soon wait for the console, which takes nothing while text is selected."""
        writer = self._writer_thread
        return writer is not None and writer._queue.qsize() > MAX_QUEUED_WRITES // 2

    def write(self, data: str) -> None:
        if self.has_terminal:
            super().write(data)

    def start_application_mode(self) -> None:
        self.has_terminal = True
        self._stock_parser = vars(win32)["XTermParser"]
        self._stopping = Event()
        vars(win32).update(XTermParser=lambda debug: PasteParser())  # until `disable_input`
        super().start_application_mode()
        # A C library's complaints, such as libtiff's, would be printed over the chat.
        self._stderr = os.dup(2)
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        loop = asyncio.get_running_loop()
        error = RuntimeError("The thread that reads the console has stopped.")

        def report() -> None:
            loop.call_soon_threadsafe(self._fail, error)

        watched = self._event_thread, self._stopping, report
        Thread(target=_watch, args=watched, daemon=True).start()

    def stop_application_mode(self) -> None:
        if self._stderr is not None:
            os.dup2(self._stderr, 2)
            os.close(self._stderr)
            self._stderr = None
        super().stop_application_mode()
        self.has_terminal = False

    def disable_input(self) -> None:
        self._stopping.set()
        super().disable_input()
        vars(win32).update(XTermParser=self._stock_parser)


def _watch(thread: Thread, stopping: Event, report: Callable[[], None]) -> None:
    thread.join()
    if not stopping.is_set():
        report()
