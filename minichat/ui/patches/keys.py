"""Key presses from a terminal's input, in the legacy, xterm and kitty encodings.

Textual's parser raises on some forms in kitty's specification, types out sequences that it doesn't
know, and loses the Alt of Alt+Enter and Alt+1. It is left only the mouse and the reports.
"""

import re
import time
from collections.abc import Iterable, Iterator

from textual import constants
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._keyboard_protocol import FUNCTIONAL_KEYS, MODIFIER_FUNCTIONAL_KEYS
from textual._xterm_parser import SPECIAL_KEY_TO_CHARACTER, XTermParser
from textual.events import Key, Resize
from textual.keys import _character_to_key
from textual.message import Message

from minichat.render.pictures.abilities import ANSWER
from minichat.ui.patches.messages import TerminalReport

_TOKEN = re.compile(
    r"""\x1b(?: \[M[^\x1b]{3}                            # a mouse report, from old terminals
              | \[\[[A-E] | \[\d+\$                      # the Linux console's and rxvt's keys
              | \[[0-?]*[ -/]*[@-~]
              | O\d*[@-~]
              | [\]P_][ -~]+(?:\x07|\x1b\\)              # an answer to a query
              | [^\x1b]
            )? | .""",
    re.VERBOSE | re.DOTALL,
)
_UNFINISHED = re.compile(
    r"\x1b(?:P>\|[ -~]{0,200}\x1b?|P>?|\[M[^\x1b]{0,2}|\[\[|\[[0-?]*[ -/]*|O\d*)?\Z"
)
# No key starts like this, so the rest is waited for even over a slow link.
_UNFINISHED_ANSWER = re.compile(r"\x1b(?:P>|\[\?|\[6;\d\d)")
_ANSWER_WAIT = 2.0
_REPORT = re.compile(
    r"\x1b\[(?:[IO]|<\d{1,3}(?:;-?\d{1,5}){2}[Mm]|\?\d{1,4};\d\$y|48(?:;[1-9]\d{0,3}){2}"
    r"(?:;\d{1,5}){2}t)"
)
_KITTY_KEY = re.compile(
    r"""\x1b\[ (?P<code>\d{0,7}) (?::(?P<shifted>\d{0,7}) (?::(?P<base>\d{0,7}))? )?
    (?: ;(?P<modifiers>\d{0,3}) (?::(?P<event>\d?))? (?:;(?P<text>(?:\d{1,7}+:?)*))? )?
    (?P<final>[u~ABCDEFHPQRS])""",
    re.VERBOSE,
)
_XTERM_KEY = re.compile(r"\x1b\[27;(\d+);(\d+)~")
_RELEASE = "3"
_MODIFIERS = ("shift", "alt", "ctrl", "super", "hyper", "meta")  # by bit; the locks come next
_CAPS_LOCK = 64
_KEYPAD = dict(zip(range(57399, 57417), "0123456789./*-+\r=,", strict=True))
_LEGACY = {
    "\x1b\r": "alt+enter",
    "\x1b\n": "alt+enter",
    "\x1bOM": "shift+enter",  # Konsole. It is the keypad's Enter only in a mode that we don't set.
    "\x1b[8u": "backspace",
    "\x1b[10u": "ctrl+j",
}


class KeyParser:
    """Reads what isn't a paste. A sequence that means nothing here is dropped whole."""

    def __init__(self) -> None:
        self._textual = XTermParser()
        self._held = ""  # perhaps the start of a sequence
        self._held_since = 0.0

    @property
    def is_waiting(self) -> bool:
        return bool(self._held)

    def feed(self, data: str) -> Iterator[Message]:
        data = self._held + data
        unfinished = _UNFINISHED.search(data)
        stop = unfinished.start() if unfinished else len(data)
        self._held, self._held_since = data[stop:], time.monotonic()
        for token in _TOKEN.findall(data, 0, stop):
            yield from self._read(token)

    def tick(self) -> Iterator[Message]:
        """With no more of it in time, the start of a sequence was Esc, or Alt and a key."""
        wait = _ANSWER_WAIT if _UNFINISHED_ANSWER.match(self._held) else constants.ESCAPE_DELAY
        if self._held and time.monotonic() - self._held_since >= wait:
            yield from self.flush()

    def flush(self) -> Iterator[Message]:
        held, self._held = self._held, ""
        if held:
            yield from self._read(held)

    def _read(self, token: str) -> Iterable[Message]:
        if token in _LEGACY:
            return [Key(_LEGACY[token], None)]
        if ANSWER.fullmatch(token):
            return [TerminalReport(token)]
        if _REPORT.fullmatch(token):
            return self._report(token)
        kitty = _KITTY_KEY.fullmatch(_XTERM_KEY.sub(r"\033[\2;\1u", token))
        if kitty:
            return _kitty_keys(kitty)
        if len(token) == 2 and not isinstance(ANSI_SEQUENCES_KEYS.get(token), tuple):
            if token[1].isprintable():
                return [_chord({"alt", "shift"} if token[1].isupper() else {"alt"}, token[1])]
            token = token[1]
        if len(token) > 1 and token not in ANSI_SEQUENCES_KEYS:
            return ()
        return [
            key for key in self._textual._sequence_to_key_events(token) if key.key != "<ignore>"
        ]

    def _report(self, token: str) -> list[Message]:
        messages = list(self._textual.feed(token))
        for message in messages:
            # Textual would divide by zero where a terminal doesn't know its size in pixels.
            if isinstance(message, Resize) and not all(message.pixel_size or [0]):
                self._textual.mouse_pixels = False
        return messages


def _kitty_keys(found: re.Match[str]) -> list[Key]:
    if found["event"] == _RELEASE:
        return []
    code = int(found["code"] or 1)
    bits = max(int(found["modifiers"] or 1) - 1, 0)  # the protocol sends the bit mask plus one
    held = {name for bit, name in enumerate(_MODIFIERS) if bits & (1 << bit)}
    text = "".join(_character(int(each)) for each in re.findall(r"\d+", found["text"] or ""))
    name = FUNCTIONAL_KEYS.get(f"{code}{found['final']}", "")
    character = _character(code) if found["final"] == "u" else ""
    if text and held <= {"shift", "alt"}:  # Alt composes characters on macOS
        return [Key(_character_to_key(each), each) for each in text]
    if character and held <= {"shift"}:
        if held:
            character = _character(int(found["shifted"] or 0)) or character.upper()[0]
        elif bits & _CAPS_LOCK:
            character = character.upper()[0]
        return [Key(_character_to_key(character), character)]
    if character:
        # On a Cyrillic or Greek layout, a shortcut goes by the Latin letter on the same key.
        base = "" if character.isascii() else _character(int(found["base"] or 0))
        return [_chord(held, base or character)]
    if not name or name in MODIFIER_FUNCTIONAL_KEYS or name.endswith("_lock"):
        return []
    if held:
        return [Key("+".join([*sorted(held), name]), None)]
    return [Key(name, SPECIAL_KEY_TO_CHARACTER.get(name))]


def _chord(modifiers: set[str], character: str) -> Key:
    return Key("+".join([*sorted(modifiers), _character_to_key(character.lower()[0])]), None)


def _character(code: int) -> str:
    """What a key code types, or "" for a control, a function key or no character at all."""
    character = _KEYPAD.get(code) or (chr(code) if code <= 0x10FFFF else "")
    is_control = code < 0x20 or 0x7F <= code < 0xA0 or character == "\r"
    is_surrogate_or_private = 0xD800 <= code <= 0xF8FF and code not in _KEYPAD
    return "" if is_control or is_surrogate_or_private else character
