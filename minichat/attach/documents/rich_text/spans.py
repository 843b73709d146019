"""Runs of formatted text, and their HTML."""

import re
from html import escape
from itertools import groupby
from typing import NamedTuple

from mammoth.docx.dingbats import dingbats

_SYMBOL_FONTS = {font.lower(): font for font, _ in dingbats}
# Office stores a symbol font's characters either as they are, or moved up to this page of Unicode.
_PRIVATE_PAGE = 0xF000
_PRIVATE = re.compile("[\uf020-\uf0ff]")


class Style(NamedTuple):
    bold: bool = False
    italic: bool = False
    struck: bool = False
    script: str = ""  # "sup" or "sub"
    hidden: bool = False
    unseen: bool = False  # it takes its room, but is tiny, covered or the colour of its background
    font: str = ""
    link: str = ""


PLAIN = Style()


class TextRun(NamedTuple):
    text: str
    style: Style = PLAIN


def check_box(*, ticked: bool) -> str:
    return "☒" if ticked else "☐"


def script_at(offset: float) -> str:
    """The script of text that stands this far above the line."""
    if offset > 0:
        return "sup"
    return "sub" if offset < 0 else ""


def is_symbol_font(font: str) -> bool:
    return font.lower() in _SYMBOL_FONTS


def as_drawn(text: str, font: str) -> str:
    """The characters that the font shows: in Symbol, "m" is μ."""
    if not is_symbol_font(font):
        return text
    return "".join(_symbol(character, _SYMBOL_FONTS[font.lower()]) for character in text)


def private_as_drawn(text: str, font: str) -> str:
    """For a font that draws only the characters of the private page."""
    return _PRIVATE.sub(lambda found: as_drawn(found[0], font), text)


def _symbol(character: str, font: str) -> str:
    code = ord(character)
    if _PRIVATE.match(character):
        code -= _PRIVATE_PAGE
    return chr(dingbats.get((font, code), ord(character)))


def plain_text(spans: list[TextRun]) -> str:
    return "".join(span.text for span in spans)


def to_html(spans: list[TextRun], depth: int = 0) -> str:
    """Editors split runs anywhere, so neighbours share the tags that they have in common."""
    if depth == len(_NESTING) or all(span.style == PLAIN for span in spans):
        return escape(plain_text(spans), quote=False).replace("\n", "<br>").replace("\t", " ")
    field, tag = _NESTING[depth]
    pieces = []
    for value, group in groupby(spans, lambda span: getattr(span.style, field)):
        alike = list(group)
        html = to_html(alike, depth + 1)
        if value and plain_text(alike).strip():
            html = tag.format(value=escape(str(value)), html=html)
        pieces.append(html)
    return "".join(pieces)


# From the outside in, each with its field of Style.
_NESTING = (
    ("link", '<a href="{value}">{html}</a>'),
    ("struck", "<del>{html}</del>"),
    ("script", "<{value}>{html}</{value}>"),
    ("bold", "<b>{html}</b>"),
    ("italic", "<i>{html}</i>"),
)
