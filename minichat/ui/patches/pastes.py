"""Pastes, cut out of the terminal's input before it is read as keys."""

import os
import re
import time
from collections.abc import Iterator

from textual import events
from textual.message import Message

from minichat.ui.patches.keys import KeyParser
from minichat.ui.patches.messages import BunchedKey

_START, _END = "\x1b[200~", "\x1b[201~"
_LINES = re.compile(r"[^\r\n][\r\n]+[^\r\n]")
_PATH = re.compile(r"""(& )?['"]?(~?/[^/\s]+/|file://|[A-Za-z]:\\)[^\r\n]*""")
_KEYS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
# tmux can encode a paste's line ends and tabs as it does keys, in either of two forms.
_ENCODED_SPACE = {
    sequence: character
    for character, letter in (("\n", "j"), ("\r", "m"), ("\t", "i"))
    for sequence in (
        f"\x1b[{ord(letter)};5u",
        f"\x1b[27;5;{ord(letter)}~",
        f"\x1b[{ord(character)}u",
    )
}
_ENCODED = re.compile("|".join(map(re.escape, _ENCODED_SPACE)))
_QUIET = 0.05  # an unmarked paste is over after this long
_LOST_END = 5.0  # and a marked one whose end never comes, after this long
_SHORTEST_LINE = 12  # fewer characters at once may be typing that a slow link has bunched up

BRACKETS_QUERY = "\x1b[?2004$p"
_BRACKETS_ARE_ON = re.compile(r"\x1b\[\?2004;[13]\$y")


class PasteParser:
    """Turns a terminal's input into events. Textual is slow on a paste, and obeys an ESC in one.

    Several lines or a path in a single read are a paste even without the terminal's marks: nobody
    types that fast. So is one long line, unless the terminal is known to mark its pastes.
    """

    def __init__(self) -> None:
        self._keys = KeyParser()
        self._paste: list[str] | None = None
        self._marked = False
        self._marks_pastes = "TMUX" in os.environ  # which doesn't always answer the query
        self._in_line = False  # the last read was an unmarked line, and more of it may follow
        self._held = ""  # perhaps the start of a marker
        self._last_read = 0.0

    @property
    def is_waiting(self) -> bool:
        """Whether time alone may produce an event."""
        return bool(self._held or self._marked or self._paste or self._keys.is_waiting)

    def feed(self, data: str) -> Iterator[Message]:
        now = time.monotonic()
        self._in_line &= now - self._last_read < _QUIET
        self._last_read = now
        data, self._held = self._held + data, ""
        found = list(self._split(data))
        is_bunch = sum(isinstance(each, events.Key | events.Paste) for each in found) > 1
        for each in found:
            if is_bunch and isinstance(each, events.Key):
                yield BunchedKey(each.key, each.character)
            else:
                yield each

    def tick(self) -> Iterator[Message]:
        if time.monotonic() - self._last_read > (_LOST_END if self._marked else _QUIET):
            held, self._held = self._held, ""
            yield from self._end_paste()
            if held:
                yield from self._keys.feed(held)
        yield from self._keys.tick()

    def _split(self, data: str) -> Iterator[Message]:
        while data:
            marker = _END if self._marked else _START
            text, found, data = data.partition(marker)
            cut = text.rfind("\x1b", -len(marker))
            # A lone ESC outside a paste is the Esc key, which must not wait twice.
            may_wait = not found and cut >= 0 and (self._marked or cut < len(text) - 1)
            if may_wait and marker.startswith(text[cut:]):
                text, self._held = text[:cut], text[cut:]
            if self._marked or self._is_unmarked_paste(text):
                self._paste = self._paste or []
                self._paste.append(text)
            elif text:
                yield from self._end_paste()
                yield from self._line_or_keys(text)
            if found:
                marked = not self._marked
                yield from self._end_paste()
                yield from self._keys.flush()
                self._marked = marked
                self._marks_pastes = True

    def _is_unmarked_paste(self, text: str) -> bool:
        if not text or _KEYS.search(text) or self._keys.is_waiting:
            return False
        lines = ("\r" in text and _LINES.search(text)) or text.count("\n") > 1
        return bool(self._paste or lines or _PATH.fullmatch(text))

    def _line_or_keys(self, text: str) -> Iterator[Message]:
        """An Enter at the end of a pasted line stays a key, as it is in a shell."""
        self._marks_pastes |= bool(_BRACKETS_ARE_ON.search(text))
        line = text.removesuffix("\r")
        is_long = len(line) >= _SHORTEST_LINE and len(set(line)) > 3  # not a key that is held down
        is_text = bool(line) and line.isprintable() and not self._keys.is_waiting
        self._in_line = is_text and (is_long or self._in_line) and not self._marks_pastes
        if self._in_line:
            yield events.Paste(line)
            text = text[len(line) :]
        yield from self._keys.feed(text)

    def _end_paste(self) -> Iterator[Message]:
        if self._paste is not None:
            text = "".join(self._paste)
            yield events.Paste(_ENCODED.sub(lambda found: _ENCODED_SPACE[found[0]], text))
        self._paste = None
        self._marked = False
