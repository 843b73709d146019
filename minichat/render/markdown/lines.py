"""Turning a stream of raw text into clean lines of bounded length, wherever its pieces end."""

import re
from collections.abc import Iterator
from unicodedata import category

from minichat.core.text import printable

LIMIT = 2000  # characters in a line, and so in a block

_LEADING_BLANKS = re.compile(r"\s*\n")


class Lines:
    """Drops blank space at the start and holds it back at the end, where it would be blank rows."""

    def __init__(self) -> None:
        self.open = ""  # the last line so far
        self._spaces: list[str] = []  # held until something follows
        self._after_return = False

    def add(self, text: str) -> list[tuple[str, str]]:
        """The lines that the text completes, each with its end: " " or "" if it was cut."""
        text = self._clean(text)
        words = text.rstrip()
        spaces = text[len(words) :]
        if not words:
            self._spaces.append(spaces)
            return []
        text = self.open + "".join(self._spaces) + words
        self._spaces = [spaces]
        if not self.open and (blanks := _LEADING_BLANKS.match(text)):
            text = text[blanks.end() :]
        if len(text) <= LIMIT and "\n" not in text:
            self.open = text
            return []

        lines = []
        for line in text.split("\n"):
            if len(line) <= LIMIT:
                lines.append((line, "\n"))
            else:
                lines += _pieces(line)
        self.open = lines.pop()[0]
        return lines

    def _clean(self, text: str) -> str:
        if text:
            ends_crlf = self._after_return and text[0] == "\n"  # whose CR came in the last piece
            self._after_return = text[-1] == "\r"
            if ends_crlf:
                text = text[1:]
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return printable(text)


def _pieces(line: str) -> Iterator[tuple[str, str]]:
    start = 0
    while len(line) > start + LIMIT:
        stop, end = _cut(line, start + LIMIT // 2, start + LIMIT)
        yield line[start:stop], end
        start = stop + len(end)
    yield line[start:], "\n"


def _cut(line: str, low: int, high: int) -> tuple[int, str]:
    """Where to cut, and the space dropped there. Between sentences, markup is seldom split."""
    for before, space in ((".", " "), ("。", ""), ("", " "), ("，", ""), (",", "")):
        at = line.rfind(before + space, low, high)
        if at >= 0:
            return at + len(before), space
    for at in range(high, low, -1):
        joined = "\u200d" in line[at - 1 : at + 1] or category(line[at]) in ("Mn", "Mc", "Me", "Sk")
        if not joined:
            return at, ""
    return high, ""
