"""Telling code blocks from prose at the speed of one regular expression."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A fence may stand inside a list item or a quote.
_OPENING = re.compile(
    r"^(?P<lead>[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?P<info>.*)",
    re.MULTILINE,
)


class Stretch(NamedTuple):
    source: str  # as written, with a closing fence added where it lacked one
    code: str | None = None  # None for prose
    language: str = ""


def stretches(text: str) -> Iterator[Stretch]:
    at = 0
    while opening := _OPENING.search(text, at):
        yield Stretch(text[at : opening.start()])
        lead, fence = re.sub(r"[^>\t]", " ", opening["lead"]), opening["fence"]
        margin = rf"[ \t{'>' * ('>' in lead)}]{{0,{len(lead) + 3}}}"
        pattern = re.compile(rf"^{margin}{fence[0]}{{{len(fence)},}}[ \t]*$", re.MULTILINE)
        closing = pattern.search(text, opening.end())
        stop, at = closing.span() if closing else (len(text), len(text))
        source = text[opening.start() : at]
        if not closing:
            source = f"{source.removesuffix(chr(10))}\n{lead}{fence}"
        language = next(iter(opening["info"].split()), "")
        yield Stretch(source, text[opening.end() + 1 : stop], language)
    yield Stretch(text[at:])
