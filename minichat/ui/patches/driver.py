"""Textual's driver for Unix terminals, with its input loop mended."""

import asyncio
import codecs
import os
import select
import sys
from contextlib import suppress

from textual._ansi_sequences import SYNC_END, SYNC_START
from textual.drivers import linux_driver

from minichat.ui.patches.pastes import BRACKETS_QUERY, PasteParser

_POLL = 0.02

# Textual asks kitty's protocol for every key and its text, which garbles an IME's long commits.
# We ask for unambiguous keys (1), each with the Latin letter that it has on other layouts (4).
_STOCK_KEY_FLAGS, _KEY_FLAGS = "\x1b[>25u", "\x1b[>5u"


class UnixDriver(linux_driver.LinuxDriver):
    """The stock loop wakes ten times a second, spins once the terminal is gone, and dies on a
    byte that is not UTF-8."""

    _frame = ""

    def start_application_mode(self) -> None:
        self._file = sys.__stdout__  # Textual draws on stderr, which may be redirected
        self._stopped, self._stop = os.pipe()
        self._listening = True
        self._running_loop = asyncio.get_running_loop()
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def write(self, data: str) -> None:
        """A frame goes in one call. Textual's writing thread would add a wake-up to each piece."""
        self._frame += _KEY_FLAGS if data == _STOCK_KEY_FLAGS else data
        if self._frame.startswith(SYNC_START) and SYNC_END not in data:
            return
        assert self._file
        unsent = memoryview(self._frame.encode(self._file.encoding, "replace"))
        self._frame = ""
        with suppress(OSError):  # the terminal is gone, which a signal tells
            while unsent:
                try:
                    unsent = unsent[os.write(self._file.fileno(), unsent) :]
                except BlockingIOError:  # another program has left the terminal non-blocking
                    select.select([], [self._file], [])

    def _enable_bracketed_paste(self) -> None:
        super()._enable_bracketed_paste()
        if os.environ.get("TERM_PROGRAM") != "Apple_Terminal":  # which prints part of a query
            self.write(BRACKETS_QUERY)

    def disable_input(self) -> None:
        listening, self._listening = self._listening, False
        if listening:
            os.close(self._stop)
        super().disable_input()
        if listening:
            os.close(self._stopped)

    def _run_input_thread(self) -> None:
        """Textual would end the app as if all were well."""
        try:
            self.run_input_thread()
        except Exception as error:
            self._running_loop.call_soon_threadsafe(self._app._handle_exception, error)

    def run_input_thread(self) -> None:
        parser, decode = PasteParser(), codecs.getincrementaldecoder("utf-8")("replace").decode
        while True:
            wait = _POLL if parser.is_waiting else None
            ready = select.select([self.fileno, self._stopped], [], [], wait)[0]
            if self._stopped in ready:
                return
            try:
                data = os.read(self.fileno, 65536) if ready else None
            except OSError:
                return
            if data == b"":
                return
            text = decode(data or b"")
            for message in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(message)
