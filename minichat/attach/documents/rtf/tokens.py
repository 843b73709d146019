"""RTF's syntax: groups in braces, control words with a number, and text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?[0-9]{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}]+)", re.DOTALL
)
# Punctuation after a backslash stands for itself, except for these.
_SYMBOLS = {b"\n": "par", b"\r": "par", b"*": "*", b"~": "~", b"_": "_", b"-": "-"}


class Token(NamedTuple):
    word: str  # a control word or a brace; "" for text, and "bin" for raw bytes
    number: int | None = None
    data: bytes = b""


def tokens(data: bytes) -> Iterator[Token]:
    position = 0
    while found := _TOKEN.match(data, position):
        position = found.end()
        word, digits, hexadecimal, symbol, brace, text = found.groups()
        if word == b"bin":
            end = position + max(int(digits or 0), 0)
            yield Token("bin", data=data[position:end])
            position = end
        elif word:
            yield Token(word.decode(), int(digits) if digits else None)
        elif hexadecimal:
            yield Token("", data=bytes([int(hexadecimal, 16)]))
        elif brace:
            yield Token(brace.decode())
        elif symbol in _SYMBOLS:
            yield Token(_SYMBOLS[symbol])
        elif text := symbol or text.translate(None, b"\r\n"):
            yield Token("", data=text)
