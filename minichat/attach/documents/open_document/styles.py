"""OpenDocument's styles: how text looks, what is hidden or cropped, and how lists count."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import COVERED, GRADIENT, UNKNOWN, WHITE, blends, is_tiny
from minichat.attach.documents.numerals import numeral
from minichat.attach.documents.rich_text.blocks import BULLET, bullet
from minichat.attach.documents.rich_text.cropping import WHOLE, Crop
from minichat.attach.documents.rich_text.spans import Style, script_at
from minichat.attach.documents.rich_text.tree import child, integer, number

_LENGTH = re.compile(r"(-?[0-9.]+)([a-z]*)|auto")
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72, "pc": 6, "px": 96}
_RAISED_BY_NAME = {"super": 1, "sub": -1}
_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text"}  # others are named for their tag
_TEXT_EFFECTS = ("text-outline", "text-shadow", "font-relief")
_SIZES = ("font-size", "font-size-asian", "font-size-complex")
_LOOK = ("color", "use-window-font-color", *_TEXT_EFFECTS, *_SIZES)  # which text inherits
_OTHER_SCRIPT = re.compile("[\u0590-\u1dff\u2e80-\U0010ffff]")  # which has a size of its own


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
        self._resolved: dict[tuple[str, str], dict[str, str]] = {}
        self.paper = WHITE
        if any(self._may_paint_page(one, root) for root in roots for one in root.iter()):
            self.paper = UNKNOWN

    def _may_paint_page(self, element: Element, root: Element) -> bool:
        """Without laying out the pages, a floating shape could be behind any text."""
        if element.tag in ("page-layout-properties", "drawing-page-properties"):
            has_picture = element.find("background-image/[@href]") is not None
            return has_picture or filled(element.attrib, WHITE) != WHITE
        if element.tag.endswith("-properties") or element.get("anchor-type") in (None, "as-char"):
            return False
        # A header's foreground is still behind the body.
        return (
            root.find("body") is None or self.of_shape(element).get("run-through") != "foreground"
        )

    def properties(self, family: str, name: str) -> dict[str, str]:
        """All that the style and its parents set."""
        key = family, name
        if key not in self._resolved:
            self._resolved[key] = {}  # in case it is its own parent
            if key in self._styles:
                style = self._styles[key]
                merged = self.properties(family, style.get("parent-style-name", "")) | style.attrib
                for group in style:
                    if group.tag == "text-properties":
                        group.attrib.pop("opacity", None)  # the letters', which is not the fill's
                    merged = _restyled(merged, group.attrib)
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

    def of_element(self, element: Element) -> dict[str, str]:
        family = _FAMILIES.get(element.tag, element.tag)
        return self.properties(family, element.get("style-name", ""))

    def of_shape(self, shape: Element) -> dict[str, str]:
        name = shape.get("style-name", "")
        return self.properties("presentation", name) | self.properties("graphic", name)

    def unseen(
        self, element: Element, look: dict[str, str], ground: str, *, in_shape: bool = False
    ) -> Iterator[Element]:
        """The elements in it whose own text is tiny, or has the colour of its background."""
        found = self.of_element(element)
        if in_shape and element.tag == "table-cell":  # a template fills those that don't say
            ground = filled(found, UNKNOWN)
        elif in_shape and ground != COVERED:  # a paragraph's style repeats its shape's fill
            ground = filled(found | {"fill": "none"}, ground)
        elif not in_shape:
            ground = filled(found, ground)
        look = _restyled(look, {name: found[name] for name in _LOOK if name in found})
        if element.tag == "a":
            look = look | {"color": UNKNOWN}
        if blends(_ink(look), ground) or _is_tiny(look, element):
            yield element
        for one in element:
            if in_shape and one.tag == "list" and element.tag == "list-item":
                yield from self.unseen(one, {}, ground, in_shape=True)  # each level has its style
            elif not (one.get("anchor-type") or one.tag in ("note", "annotation")):
                yield from self.unseen(one, look, ground, in_shape=in_shape)

    def unseen_in_shape(self, shape: Element, ground: str) -> Iterator[Element]:
        look = self.of_shape(shape)
        if look.get("shadow") == "visible" and ground != COVERED:  # which letters cast too
            ground = UNKNOWN
        text = self.properties("paragraph", shape.get("text-style-name", ""))
        # Programs disagree on whether the shape's style for paragraphs counts.
        agreed = {name: value for name, value in look.items() if text.get(name, value) == value}
        return self.unseen(shape, agreed, ground, in_shape=True)

    def crop(self, frame: Element) -> Crop:
        lengths = _LENGTH.findall(self.of_shape(frame).get("clip", ""))
        if len(lengths) != 4:
            return WHOLE
        top, right, bottom, left = (number(size) / _PER_INCH.get(unit, 1) for size, unit in lengths)
        return Crop(left, top, right, bottom, in_inches=True)

    def list_style(self, name: str | None) -> Element | None:
        return self._lists.get(name)


def points(length: str | None) -> float:
    """0 for a percentage, or for none."""
    found = _LENGTH.fullmatch(length or "")
    return 72 * number(found[1]) / _PER_INCH[found[2]] if found and found[2] in _PER_INCH else 0


def _restyled(outer: dict[str, str], own: dict[str, str]) -> dict[str, str]:
    """A colour ends the automatic one."""
    return outer | {"use-window-font-color": "false"} | own if "color" in own else outer | own


def _ink(look: dict[str, str]) -> str:
    has_effect = any(look.get(name, "none") not in ("none", "false") for name in _TEXT_EFFECTS)
    if has_effect or look.get("use-window-font-color") == "true":
        return UNKNOWN
    return look.get("color", UNKNOWN).lower().lstrip("#")


def _is_tiny(look: dict[str, str], element: Element) -> bool:
    if not is_tiny(points(look.get("font-size"))):
        return False
    has_other_script = _OTHER_SCRIPT.search("".join(element.itertext()))
    return not has_other_script or all(is_tiny(points(look.get(name))) for name in _SIZES)


def filled(properties: dict[str, str], outer: str) -> str:
    fill = properties.get("fill", "none")
    is_opaque = properties.get("opacity", "100%") == "100%" and not properties.get("opacity-name")
    if fill == "solid" and is_opaque:
        return properties.get("fill-color", UNKNOWN).lower().lstrip("#")
    if fill != "none":
        return GRADIENT if fill == "gradient" and is_opaque else UNKNOWN
    colour = properties.get("background-color", "transparent").lower().lstrip("#")
    return outer if colour == "transparent" else colour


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
