"""Bytes to text, for attached and piped text alike."""

from typing import NamedTuple

import chardet

from minichat.core.language import phrase, plural
from minichat.core.text import one_line

# chardet's confidence. UTF-8 with one stray byte gets some legacy encoding, at about 0.002.
_NO_GUESS = 0.01
_WEAK_GUESS = 0.2
_QUOTED = 60  # characters


class Decoded(NamedTuple):
    text: str
    changes: tuple[str, ...] = ()  # what was guessed or replaced, in short phrases
    note: str = ""  # for the model, where some of the characters may be wrong

    @property
    def is_binary(self) -> bool:
        return "\0" in self.text


def decode(data: bytes, encoding: str = "") -> Decoded:
    """In the encoding that is given, or else in the one that chardet guesses. Never fails.

    Line ends become LF, unless they are mixed, as in a diff of line ends.
    """
    confidence = 1.0
    if not encoding:
        era = chardet.EncodingEra.MODERN_WEB  # the default reads Windows-1252 as DOS Hebrew
        guess = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1)
        confidence = guess["confidence"]
        encoding = guess["encoding"] if guess["encoding"] and confidence >= _NO_GUESS else "utf-8"
    text = data.decode(encoding, "replace").removeprefix("\ufeff")
    is_ascii = text.isascii() and len(text) == len(data)
    text = _with_plain_line_ends(text)

    changes, notes = [], []
    if not is_ascii and not encoding.lower().startswith("utf-8"):
        if confidence < _WEAK_GUESS:
            changes.append(_weak_guess(encoding, text))
            notes.append(f"its encoding was guessed as {encoding}, so some characters may be wrong")
        else:
            changes.append(phrase("read as {encoding}", encoding=encoding))
    replaced = text.count("\ufffd")
    if replaced:
        replaced -= data.decode(encoding, "ignore").count("\ufffd")
    if replaced:
        changes.append(_replacements(replaced, text))
        notes.append("\ufffd stands for bytes that could not be read")
    return Decoded(text, tuple(changes), "; ".join(notes))


def _weak_guess(encoding: str, text: str) -> str:
    first = next((index for index, character in enumerate(text) if not character.isascii()), 0)
    return phrase(
        "guessed as {encoding}: if “{line}” is wrong, give --encoding",
        encoding=encoding,
        line=_line_at(text, first),
    )


def _replacements(count: int, text: str) -> str:
    return plural(
        "{count:,} unreadable character replaced: if “{line}” is wrong, give --encoding",
        "{count:,} unreadable characters replaced: if “{line}” is wrong, give --encoding",
        count,
        line=_line_at(text, text.index("\ufffd")),
    )


def _line_at(text: str, index: int) -> str:
    start = max(text.rfind("\n", 0, index) + 1, index - _QUOTED // 2)
    return one_line(text[start : start + _QUOTED].partition("\n")[0])


def _with_plain_line_ends(text: str) -> str:
    if "\n" not in text:
        return text.replace("\r", "\n")
    if text.count("\r\n") == text.count("\n"):
        return text.replace("\r\n", "\n")
    return text
