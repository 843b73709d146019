"""Bytes to text, for attached and piped text alike."""

from typing import NamedTuple

import chardet

from minichat.media.documents.wording import counted

_UTF8 = {"ascii", "utf-8", "utf-8-sig"}


class Decoded(NamedTuple):
    text: str
    changes: tuple[str, ...]  # what was guessed or replaced, in short phrases

    @property
    def is_binary(self) -> bool:
        return "\0" in self.text


def decode(data: bytes) -> Decoded:
    """Never fails. Line ends become LF, unless they are mixed, as in a diff of line ends."""
    guess = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    # Only the start is examined, so ASCII may go on as UTF-8. A log in colour gets no guess at all.
    encoding = guess if guess and guess.lower() not in _UTF8 else "utf-8-sig"
    text = data.decode(encoding, "replace")
    changes = [] if encoding in _UTF8 else [f"read as {encoding}"]
    if "\ufffd" in text:
        replaced = len(text) - len(data.decode(encoding, "ignore"))
        changes += [f"{counted(replaced, 'unreadable character')} replaced"] if replaced else []
    return Decoded(_with_plain_line_ends(text), tuple(changes))


def _with_plain_line_ends(text: str) -> str:
    if "\n" not in text:
        return text.replace("\r", "\n")
    if text.count("\r\n") == text.count("\n"):
        return text.replace("\r\n", "\n")
    return text
