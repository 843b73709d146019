"""Pastes, cut out of the terminal's input before Textual reads it as keys."""

import re
import time
from collections.abc import Iterable, Iterator

from textual import events
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.message import Message

_LINES = re.compile(r"[^\r\n][\r\n]+[^\r\n]")
_PATH = re.compile(r"""(& )?['"]?(~?/[^/\s]+/|file://|[A-Za-z]:\\)[^\r\n]*""")
_KEYS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_QUIET = 0.05  # an unmarked paste is over after this long
_LOST_END = 5.0


class PasteParser(XTermParser):
    """Cuts pastes out before Textual's parser, which is slow on them and obeys an ESC in one.

    Several lines or a path in a single read are a paste too: nobody types that fast.
    """

    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        self._paste: list[str] | None = None
        self._marked = False
        self._held = ""  # perhaps the start of a marker
        self._last_read = 0.0

    @property
    def is_waiting(self) -> bool:
        """Whether time alone may produce an event."""
        return bool(self._held or self._marked or self._paste or self._timeout_time)

    def feed(self, data: str) -> Iterable[Message]:
        if not data:
            return super().feed(data)
        self._last_read = time.monotonic()
        data, self._held = self._held + data, ""
        return self._split(data)

    def tick(self) -> Iterable[Message]:
        if time.monotonic() - self._last_read > (_LOST_END if self._marked else _QUIET):
            held, self._held = self._held, ""
            yield from self._end_paste()
            if held:
                yield from super().feed(held)
        yield from super().tick()

    def _split(self, data: str) -> Iterator[Message]:
        while data:
            marker = BRACKETED_PASTE_END if self._marked else BRACKETED_PASTE_START
            text, found, data = data.partition(marker)
            cut = text.rfind("\x1b", -len(marker))
            # A lone ESC outside a paste is the Esc key, which must not wait.
            may_wait = not found and cut >= 0 and (self._marked or cut < len(text) - 1)
            if may_wait and marker.startswith(text[cut:]):
                text, self._held = text[:cut], text[cut:]
            if self._marked or self._is_unmarked_paste(text):
                self._paste = self._paste or []
                self._paste.append(text)
            elif text:
                yield from self._end_paste()
                yield from super().feed(text)
            if found:
                marked = not self._marked
                yield from self._end_paste()
                self._marked = marked

    def _is_unmarked_paste(self, text: str) -> bool:
        if not text or _KEYS.search(text):
            return False
        lines = ("\r" in text and _LINES.search(text)) or text.count("\n") > 1
        return bool(self._paste or lines or _PATH.fullmatch(text))

    def _end_paste(self) -> Iterator[Message]:
        if self._paste is not None:
            yield events.Paste("".join(self._paste))
        self._paste, self._marked = None, False
