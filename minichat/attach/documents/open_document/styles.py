"""OpenDocument's styles: how text looks, what is hidden or cropped, and how lists count."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import UNKNOWN, WHITE, blends
from minichat.attach.documents.rich_text.blocks import BULLET
from minichat.attach.documents.rich_text.cropping import WHOLE, Crop
from minichat.attach.documents.rich_text.numerals import bullet, numeral
from minichat.attach.documents.rich_text.spans import Style, script_at
from minichat.attach.documents.rich_text.tree import child, integer, number

_LENGTH = re.compile(r"(-?[0-9.]+)([a-z]*)|auto")
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72, "pc": 6, "px": 96}
_RAISED_BY_NAME = {"super": 1, "sub": -1}
_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text"}  # others are named for their tag
_TEXT_EFFECTS = ("text-outline", "text-shadow", "font-relief")


class DocumentStyles:
    """Of two styles with one name, that of the later root counts."""

    def __init__(self, *roots: Element) -> None:
        self._styles = {
            (one.get("family"), one.get("name")): one
            for root in roots
            for one in root.iter("style")
        }
        self._lists = {one.get("name"): one for root in roots for one in root.iter("list-style")}
        self._fonts = {
            one.get("name"): one.get("font-family", "").strip("'\"")
            for root in roots
            for one in root.iter("font-face")
        }
        self.outline = next((one for root in roots for one in root.iter("outline-style")), None)
        self._paper = WHITE
        if any(_may_paint_page(one) for root in roots for one in root.iter()):
            self._paper = UNKNOWN
        self._resolved: dict[tuple[str, str], dict[str, str]] = {}

    def properties(self, family: str, name: str) -> dict[str, str]:
        """All that the style and its parents set."""
        key = family, name
        if key not in self._resolved:
            self._resolved[key] = {}  # in case it is its own parent
            if key in self._styles:
                style = self._styles[key]
                merged = self.properties(family, style.get("parent-style-name", "")) | style.attrib
                for group in style:
                    merged |= group.attrib
                    if group.find("background-image/[@href]") is not None:
                        merged["fill"] = "bitmap"
                self._resolved[key] = merged
        return self._resolved[key]

    def of_text(self, family: str, element: Element, outer: Style) -> Style:
        found = self.properties(family, element.get("style-name", ""))
        style = outer
        if "font-weight" in found:
            style = style._replace(bold=found["font-weight"] in ("bold", "700", "800", "900"))
        if "font-style" in found:
            style = style._replace(italic=found["font-style"] != "normal")
        if "text-line-through-style" in found:
            style = style._replace(struck=found["text-line-through-style"] != "none")
        if "text-position" in found:
            position = found["text-position"].partition(" ")[0]
            style = style._replace(
                script=script_at(_RAISED_BY_NAME.get(position, number(position)))
            )
        if "display" in found:
            style = style._replace(hidden=found["display"] == "none")
        if "font-name" in found:
            style = style._replace(font=self._fonts.get(found["font-name"], found["font-name"]))
        return style

    def blending(
        self, element: Element, ink: str = UNKNOWN, ground: str | None = None
    ) -> Iterator[Element]:
        """The elements in it whose own text has the colour of its background."""
        family = _FAMILIES.get(element.tag, element.tag)
        found = self.properties(family, element.get("style-name", ""))
        ground = _filled(found, self._paper if ground is None else ground)
        ink = found.get("color", ink).lower().lstrip("#")
        has_effect = any(found.get(name, "none") not in ("none", "false") for name in _TEXT_EFFECTS)
        if has_effect or element.tag == "a" or found.get("use-window-font-color") == "true":
            ink = UNKNOWN
        if blends(ink, ground):
            yield element
        for one in element:
            if not (one.get("anchor-type") or one.tag in ("note", "annotation")):
                yield from self.blending(one, ink, ground)

    def crop(self, frame: Element) -> Crop:
        graphic = self.properties("graphic", frame.get("style-name", ""))
        placeholder = self.properties("presentation", frame.get("style-name", ""))
        lengths = _LENGTH.findall((placeholder | graphic).get("clip", ""))
        if len(lengths) != 4:
            return WHOLE
        top, right, bottom, left = (number(size) / _PER_INCH.get(unit, 1) for size, unit in lengths)
        return Crop(left, top, right, bottom, in_inches=True)

    def list_style(self, name: str | None) -> Element | None:
        return self._lists.get(name)


def _filled(properties: dict[str, str], outer: str) -> str:
    fill = properties.get("fill", "none")
    if fill == "solid" and properties.get("opacity", "100%") == "100%":
        return properties.get("fill-color", UNKNOWN).lower().lstrip("#")
    if fill != "none":
        return UNKNOWN
    colour = properties.get("background-color", "transparent").lower().lstrip("#")
    return outer if colour == "transparent" else colour


def _may_paint_page(element: Element) -> bool:
    """Without laying out the pages, a floating shape could be behind any text."""
    if element.tag in ("page-layout-properties", "drawing-page-properties"):
        has_picture = element.find("background-image/[@href]") is not None
        return has_picture or _filled(element.attrib, WHITE) != WHITE
    return (
        not element.tag.endswith("-properties")
        and element.get("anchor-type", "as-char") != "as-char"
    )


class Counter:
    """The numbers of one list, or of the headings."""

    def __init__(self, style: Element | None) -> None:
        self._rules = {} if style is None else {integer(one.get("level")) - 1: one for one in style}
        self._counts: dict[int, int] = {}

    def next_label(self, level: int, start: str | None) -> str:
        rule = self._rules.get(level)
        if rule is None or rule.tag == "list-level-style-image":
            return BULLET
        if rule.tag == "list-level-style-bullet":
            font = child(rule, "text-properties").get("font-name", "")
            return bullet(rule.get("bullet-char", ""), font)
        following = self._counts.get(level, self._start(level) - 1) + 1
        self._counts = {at: count for at, count in self._counts.items() if at < level}
        self._counts[level] = integer(start, following)
        for at in range(level):
            self._counts.setdefault(at, self._start(at))
        if not rule.get("num-format"):
            return ""
        first_shown = max(level + 1 - integer(rule.get("display-levels"), 1), 0)
        numerals = filter(None, map(self._numeral, range(first_shown, level + 1)))
        return (
            f"{rule.get('num-prefix', '')}{'.'.join(numerals)}{rule.get('num-suffix', '')}".strip()
        )

    def _start(self, level: int) -> int:
        return integer(self._rules[level].get("start-value"), 1) if level in self._rules else 1

    def _numeral(self, level: int) -> str:
        series = self._rules[level].get("num-format", "") if level in self._rules else ""
        return numeral(self._counts[level], series.partition(",")[0]) if series else ""
