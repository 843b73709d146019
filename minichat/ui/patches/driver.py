"""Textual's driver for Unix terminals, with its input loop mended."""

import codecs
import os
import select

from textual.drivers import linux_driver

from minichat.ui.patches.pastes import PasteParser

_POLL = 0.02

# With these two flags, an IME commit of five characters or more arrives as garbage.
vars(linux_driver).update(KITTY_REPORT_ALL_KEYS=0, KITTY_REPORT_ASSOCIATED_TEXT=0)


class UnixDriver(linux_driver.LinuxDriver):
    """The stock loop wakes ten times a second, spins once the terminal is gone, and dies on a
    byte that is not UTF-8."""

    def start_application_mode(self) -> None:
        self._stopped, self._stop = os.pipe()
        self._listening = True
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def disable_input(self) -> None:
        listening, self._listening = self._listening, False
        if listening:
            os.close(self._stop)
        super().disable_input()
        if listening:
            os.close(self._stopped)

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
