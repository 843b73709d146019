"""The colours of HTML text and of its background, as far as inline styles tell."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from minichat.attach.documents.colours import UNKNOWN, WHITE, blends

# Each of these may put any colour behind any element.
_PAINTS_ANYWHERE = re.compile(
    r"stylesheet|@import|<script|<v:|color-scheme|position\s*:|margin[\w-]*\s*:[^;\"']*-\d"
    r"|<style[^<]*(?:<!--[^<]*)?(?:background|color|shadow)"
)
_DECLARATION = re.compile(r"([\w-]+)\s*:\s*([^;!]*)")
_EFFECT = re.compile(r"shadow|stroke|filter|blend|fill-color|background-(?:image|clip)")
_OWN_COLOURS = {"button", "textarea", "select", "mark", "dialog", "svg", "style", "script"}
_NAMES = {"white": WHITE, "black": "000000"}
_CLEAR = ("", "transparent", "none")


class _Pair(NamedTuple):
    ink: str
    ground: str


_IN_DOUBT = _Pair(UNKNOWN, UNKNOWN)


class Colours:
    """Owns the ink and the ground of each open element."""

    def __init__(self, html: str) -> None:
        self._inherits = not _PAINTS_ANYWHERE.search(html.lower())
        self._open = [_Pair(UNKNOWN, WHITE)]

    @property
    def hides_text(self) -> bool:
        return blends(*self._open[-1])

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        outer = self._open[-1] if self._inherits else _IN_DOUBT
        pairs: tuple[tuple[str, str], ...] = ()
        if attributes and tag != "img":  # whose data the cache must not keep
            pairs = tuple(attributes.items())
        self._open.append(_inside(outer, tag, pairs))

    def end(self) -> None:
        if len(self._open) > 1:
            self._open.pop()


@lru_cache(maxsize=64)  # the cells of a large table repeat a few styles
def _inside(outer: _Pair, tag: str, pairs: tuple[tuple[str, str], ...]) -> _Pair:
    ink, ground = outer
    if tag in _OWN_COLOURS:
        ink = ground = UNKNOWN
    attributes = dict(pairs)
    declared = attributes.get("style", "").lower()
    style = dict(_DECLARATION.findall(declared))
    if own := style.get("color") or (tag == "font" and attributes.get("color")):
        ink = _colour(own)
    elif tag == "a":
        ink = UNKNOWN
    fills = (style.get("background"), style.get("background-color"))
    painted = {_colour(one) for one in fills if one and one.strip() not in _CLEAR}
    if not any(fills) and attributes.get("bgcolor"):
        painted = {_colour(attributes["bgcolor"])}
    if len(painted) > 1 or "background" in attributes or _EFFECT.search(declared):
        return _Pair(ink, UNKNOWN)
    return _Pair(ink, painted.pop() if painted else ground)


def _colour(value: str) -> str:
    value = "".join(value.lower().split())
    if found := re.fullmatch(r"rgb\((\d{1,3}),(\d{1,3}),(\d{1,3})\)", value):
        return "".join(f"{int(channel):02x}" for channel in found.groups())
    if re.fullmatch("#[0-9a-f]{3}", value):
        return "".join(digit * 2 for digit in value[1:])
    if re.fullmatch("#[0-9a-f]{6}", value):
        return value[1:]
    return _NAMES.get(value, UNKNOWN)
