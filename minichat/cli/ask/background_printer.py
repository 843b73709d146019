"""Printing in a thread, so that a reply is read and saved even while nobody takes the output."""

import asyncio
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future

from minichat.cli.ask.printer import Printer
from minichat.core.events import Event


class BackgroundPrinter:
    def __init__(self, printer: Printer, stop: Callable[[], object]) -> None:
        """`stop` is called on the event loop if the output fails."""
        self._printer = printer
        self._events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._outcome: Future[None] = Future()
        self.done = asyncio.wrap_future(self._outcome)  # with the error, if there was one
        self.done.add_done_callback(lambda _: stop())
        threading.Thread(target=self._print_all, daemon=True).start()

    def show(self, event: Event) -> None:
        self._events.put(event)

    def end(self) -> None:
        self._events.put(None)

    def _print_all(self) -> None:
        try:
            while (event := self._events.get()) is not None:
                self._printer.show(event)
            self._printer.end()
        except Exception as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(None)
