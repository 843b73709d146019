"""Bytes to text, for attached and piped text alike."""

from typing import NamedTuple

import chardet

from minichat.core.language import phrase, plural


class Decoded(NamedTuple):
    text: str
    changes: tuple[str, ...]  # what was guessed or replaced, in short phrases

    @property
    def is_binary(self) -> bool:
        return "\0" in self.text


def decode(data: bytes) -> Decoded:
    """Never fails. Line ends become LF, unless they are mixed, as in a diff of line ends."""
    era = chardet.EncodingEra.MODERN_WEB  # the default reads Windows-1252 as DOS Hebrew
    guess = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1)["encoding"]
    encoding = guess or "utf-8"  # a log that is full of colour codes gets no guess
    text = data.decode(encoding, "replace")
    is_ascii = text.isascii() and len(text) == len(data)
    changes = []
    if not is_ascii and not encoding.lower().startswith("utf-8"):
        changes.append(phrase("read as {encoding}", encoding=encoding))
    replaced = text.count("\ufffd")
    if replaced:
        replaced -= data.decode(encoding, "ignore").count("\ufffd")
    if replaced:
        changes.append(
            plural(
                "{count:,} unreadable character replaced",
                "{count:,} unreadable characters replaced",
                replaced,
            )
        )
    return Decoded(_with_plain_line_ends(text), tuple(changes))


def _with_plain_line_ends(text: str) -> str:
    if "\n" not in text:
        return text.replace("\r", "\n")
    if text.count("\r\n") == text.count("\n"):
        return text.replace("\r\n", "\n")
    return text
