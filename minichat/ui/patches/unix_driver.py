"""Textual's driver for Unix terminals, with its input, output and job control mended."""

import asyncio
import codecs
import os
import select
import signal
import sys
import threading
from typing import Any

from textual._ansi_sequences import SYNC_END, SYNC_START
from textual.drivers import linux_driver

from minichat.ui.patches.pastes import BRACKETS_QUERY, PasteParser

assert sys.platform != "win32"

from minichat.ui.terminal_output import TerminalOutput  # noqa: E402 (it is for Unix only)

_POLL = 0.02

# Textual asks kitty's protocol for every key and its text, which garbles an IME's long commits.
# We ask for unambiguous keys (1), each with the Latin letter that it has on other layouts (4).
_STOCK_KEY_FLAGS, _KEY_FLAGS = "\x1b[>25u", "\x1b[>5u"


class UnixDriver(linux_driver.LinuxDriver):
    """The stock input loop wakes ten times a second, spins once the terminal is gone, and dies on
    a byte that is not UTF-8. The stock output waits for the terminal."""

    def __init__(self, app: Any, **options: Any) -> None:
        super().__init__(app, **options)
        self._fail = app.fail  # of `PatchedApp`, which imports this module
        assert sys.__stdout__
        self._file = sys.__stdout__  # Textual draws on stderr, which may be redirected
        self._encoding = self._file.encoding
        self._output = TerminalOutput(self._file.fileno())
        self._frame = ""
        self._listening = False
        self.has_terminal = False
        # Textual's own handlers would run in the middle of a write.
        self._running_loop = asyncio.get_running_loop()
        self._running_loop.add_signal_handler(signal.SIGTSTP, self._sigtstp_application)
        self._running_loop.add_signal_handler(signal.SIGCONT, self._continued)

    @property
    def is_behind(self) -> bool:
        return self._output.is_behind

    def start_application_mode(self) -> None:
        self._stopped, self._stop = os.pipe()  # closing `_stop` wakes the input thread
        self._listening = self.has_terminal = True
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def stop_application_mode(self) -> None:
        if self.has_terminal:
            super().stop_application_mode()
            self.has_terminal = False

    def close(self) -> None:
        self._output.drain()
        super().close()

    def _continued(self) -> None:
        """SIGSTOP gives no warning, and Textual would start a second input thread after it."""
        if not self._auto_restart:  # the editor has the terminal
            return
        self.suspend_application_mode()
        self._must_signal_resume = True
        self.resume_application_mode()

    def write(self, data: str) -> None:
        """A frame goes in one call. Textual's writing thread would add a wake-up to each piece."""
        if threading.current_thread() is self._key_thread:  # it answers some of the reports
            self._running_loop.call_soon_threadsafe(self.write, data)
            return
        if not self.has_terminal:
            return
        self._frame += _KEY_FLAGS if data == _STOCK_KEY_FLAGS else data
        if self._frame.startswith(SYNC_START) and SYNC_END not in data:
            return
        self._output.write(self._frame.encode(self._encoding, "replace"))
        self._frame = ""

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
            self._running_loop.call_soon_threadsafe(self._fail, error)

    def run_input_thread(self) -> None:
        parser = PasteParser()
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while True:
            wait = _POLL if parser.is_waiting else None
            ready = select.select([self.fileno, self._stopped], [], [], wait)[0]
            if self._stopped in ready:
                return
            try:
                data = os.read(self.fileno, 65536) if ready else None
            except BlockingIOError:  # a write made the terminal non-blocking for a moment
                continue
            except OSError:
                return
            if data == b"":
                return
            text = decoder.decode(data or b"")
            messages = list(parser.feed(text)) if text else []
            for message in (*messages, *parser.tick()):
                self.process_message(message)
