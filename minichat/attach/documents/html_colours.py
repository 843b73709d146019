"""The colours and the size of HTML text, as far as the styles inside its file tell."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from minichat.attach.documents.colours import BLACK, CLEAR, TINY, UNKNOWN, WHITE, blends
from minichat.attach.documents.html_styles import rules, settings

# Each of these may put any colour behind any element, or around its letters.
_PAINTS_ANYWHERE = re.compile(
    r"stylesheet|@import|<script|<v:|color-scheme|position\s*:|margin[\w-]*\s*:[^;\"']*-\d"
    r"|text-(?:shadow|stroke)|animation[\w-]*\s*:|grid-area|translate[xy3d]*\("
)
_SHEET = re.compile(r"<!--.*?(?:-->|\Z)|<style\b([^<>]*)>(.*?)(?:</style|\Z)", re.I | re.DOTALL)
_SOME_MEDIA = re.compile(r"media\s*=(?!\W*(?:all|screen)[\"'])", re.I)
_PLAIN_SELECTOR = re.compile(r"[\w*]*(?:[.#][\w-]+)*")
_CONDITION = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|::?[\w-]+")
_EFFECT = re.compile(r"shadow|stroke|filter|blend|fill-color|background-(?:image|clip)")
_ASPECTS = {"color": "ink", "background": "ground", "background-color": "ground"}
_ASPECTS |= {"font-size": "size", "font": "size"}
_SIZE = re.compile(r"(\d*\.?\d+)(px|pt|r?em|%|)")
_OWN_COLOURS = {"button", "textarea", "select", "mark", "dialog", "svg"}
_UNREAD = {"style", "script", "text", "tspan", "textpath"}  # a drawing's text has its own scale
_PHRASES = {"a", "span", "font", "b", "i", "u", "em", "strong"}
_NAMES = {"white": WHITE, "black": BLACK, "transparent": CLEAR, "none": CLEAR}
_MOST_RULES = 200  # for one name. With more, a large page would take minutes


class _Look(NamedTuple):
    ink: str = UNKNOWN
    ground: str = UNKNOWN
    is_tiny: bool = False


class _Setting(NamedTuple):
    rank: tuple[int, ...]  # the highest wins
    aspect: str
    value: str
    is_sure: bool = True  # or it applies only in some places, states or media
    names: frozenset[str] = frozenset()  # the tag, classes and id that an element must have


class Colours:
    """Owns the look of each open element."""

    def __init__(self, html: str) -> None:
        self._inherits = not _PAINTS_ANYWHERE.search(html.lower())
        self._open = [_Look(ground=WHITE)]
        self._settings: dict[str, list[_Setting]] = defaultdict(list)  # by one of their names
        self._count = 0
        for attributes, css in _SHEET.findall(html):
            for selectors, declarations, is_conditional in rules(css):
                is_sure = not (is_conditional or _SOME_MEDIA.search(attributes))
                self._add_rule(selectors, declarations, is_sure=is_sure)
        for each in self._settings.values():
            if len(each) > _MOST_RULES:  # then only an element's own style is sure
                each[:] = [_Setting((False, True, -1), one, UNKNOWN) for one in _ASPECTS.values()]
        self._inside = lru_cache(maxsize=256)(self._look)  # a large table repeats a few styles

    @property
    def hides_text(self) -> bool:
        ink, ground, is_tiny = self._open[-1]
        return is_tiny or blends(ink, ground)

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        pairs: tuple[tuple[str, str], ...] = ()
        if attributes and tag != "img":  # whose data the cache must not keep
            pairs = tuple(attributes.items())
        self._open.append(self._inside(self._open[-1], tag, pairs))

    def end(self) -> None:
        if len(self._open) > 1:
            self._open.pop()

    def _add_rule(self, selectors: str, declarations: str, *, is_sure: bool) -> None:
        """Of a selector such as "nav > a:hover", only the "a" is matched."""
        found = _aspects(declarations)
        is_sure = is_sure and "(" not in selectors  # whose commas part no selectors
        for selector in map(str.strip, selectors.split(",") if found else ()):
            subject = re.split(r"[\s>+~]", _CONDITION.sub("", selector))[-1]
            if "\\" in subject or not _PLAIN_SELECTOR.fullmatch(subject):
                subject = ""
            names = [
                at if at[0] in ".#" else at.lower() for at in re.findall(r"[.#]?[\w-]+", subject)
            ]
            applies = is_sure and subject == selector != ""
            weight = (not applies, subject.count("#"), subject.count("."), len(names))
            for aspect, value, is_important in found:
                self._count += 1
                rank = (is_important, False, *weight, self._count)
                setting = _Setting(rank, aspect, value, applies, frozenset(names))
                self._settings[names[-1] if names else ""].append(setting)

    def _look(self, outer: _Look, tag: str, pairs: tuple[tuple[str, str], ...]) -> _Look:
        attributes = dict(pairs)
        names = {"", tag, f"#{attributes.get('id', '')}"}
        names.update(f".{name}" for name in attributes.get("class", "").split())
        if tag in _UNREAD:
            return _Look()
        offered = (self._settings.get(name, ()) for name in names)
        found = [one for each in offered for one in each if one.names <= names]
        for place, (aspect, value, is_important) in enumerate(
            _aspects(attributes.get("style", ""))
        ):
            found.append(_Setting((is_important, True, place), aspect, value))
        found.sort(reverse=True)

        ink, ground, is_tiny = outer
        if tag in _OWN_COLOURS or not self._inherits:
            ink = ground = UNKNOWN
            is_tiny = is_tiny and tag in _PHRASES and "class" not in attributes
        if tag == "a":
            ink = UNKNOWN
        if tag == "font" and "color" in attributes:
            ink = _colour(attributes["color"])
        is_tiny = is_tiny and tag != "table" and "size" not in attributes
        fills = _possible(found, "ground", _colour(attributes.get("bgcolor") or "none"))
        if "background" in attributes or any(one.aspect == "effect" for one in found):
            fills = {UNKNOWN}
        return _Look(
            _only(_possible(found, "ink", ink)),
            _only({ground if fill == CLEAR else fill for fill in fills}),
            _possible(found, "size", "tiny" if is_tiny else UNKNOWN) == {"tiny"},
        )


def _aspects(declarations: str) -> list[tuple[str, str, bool]]:
    """The last value of each, and whether it is !important."""
    found = {}
    for name, value, is_important in settings(declarations):
        aspect = _ASPECTS.get(name)
        if aspect == "size":
            found[aspect, is_important] = "tiny" if _is_tiny(value) else UNKNOWN
        elif aspect:
            found[aspect, is_important] = _colour(value)
        # A picture or a gradient stays when a later rule sets only the colour under it.
        is_picture = aspect == "ground" and ("url(" in value or "gradient(" in value)
        if is_picture or (_EFFECT.search(name) and value != "none"):
            found["effect", is_important] = UNKNOWN
    return [(aspect, value, is_important) for (aspect, is_important), value in found.items()]


def _possible(ranked: list[_Setting], aspect: str, otherwise: str) -> set[str]:
    """The values that may win."""
    values = set()
    for one in ranked:
        if one.aspect == aspect:
            values.add(one.value)
            if one.is_sure:
                return values
    return values | {otherwise}


def _only(colours: set[str]) -> str:
    return colours.pop() if len(colours) == 1 else UNKNOWN


def _is_tiny(size: str) -> bool:
    found = _SIZE.fullmatch(size)
    return found is not None and float(found[1]) <= (TINY if found[2] in ("px", "pt") else 0)


def _colour(value: str) -> str:
    value = "".join(value.lower().split())
    if found := re.fullmatch(r"rgb\((\d{1,3}),(\d{1,3}),(\d{1,3})\)", value):
        return "".join(f"{int(channel):02x}" for channel in found.groups())
    if re.fullmatch("#[0-9a-f]{3}", value):
        return "".join(digit * 2 for digit in value[1:])
    if re.fullmatch("#[0-9a-f]{6}", value):
        return value[1:]
    return _NAMES.get(value, UNKNOWN)
