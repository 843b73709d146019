"""What a paragraph or a run of Word looks like, once its styles are applied."""

import re
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import BLACK, UNKNOWN, WHITE, blends, is_tiny
from minichat.attach.documents.rich_text.spans import Style, script_at
from minichat.attach.documents.rich_text.tree import child, integer, number

Properties = dict[str, Element]  # by their names

_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_HEADING = re.compile(r"heading ([1-9])", re.IGNORECASE)
# With one of these, letters may show whatever their colour.
_EFFECTS = {"outline", "shadow", "emboss", "imprint", "glow", "textOutline", "textFill"}
_BODY_TEXT = 9  # as an outline level
_LEAST_RAISE = 6  # half points; a smaller shift only lines text up with its neighbours


class WordStyles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in root.iterfind("style")}
        self._resolved: dict[tuple[str, str], Properties] = {}

    def properties(self, name: str, kind: str) -> Properties:
        """The style's "pPr" or "rPr", on top of those of the styles that it is based on."""
        if (name, kind) not in self._resolved:
            self._resolved[name, kind] = {}  # in case it is based on itself
            if name in self._styles:
                style = self._styles[name]
                inherited = self.properties(value(style, "basedOn"), kind)
                self._resolved[name, kind] = inherited | by_name(child(style, kind))
        return self._resolved[name, kind]

    def numbering(self, own: Element) -> tuple[str, str]:
        """The list and the level of a paragraph, each of which may come from its style."""
        inherited = self.properties(value(own, "pStyle"), "pPr").get("numPr", own)
        return (
            value(own, "numPr/numId") or value(inherited, "numId"),
            value(own, "numPr/ilvl") or value(inherited, "ilvl"),
        )

    def name(self, own: Element) -> str:
        """Of a paragraph's style. Word keeps those of its own styles in English."""
        key = value(own, "pStyle")
        return value(self._styles[key], "name").lower() if key in self._styles else ""

    def heading(self, own: Element) -> int:
        """From 1, or 0 for any other paragraph."""
        name = self.name(own)
        if name == "title":
            return 1
        if found := _HEADING.fullmatch(name):
            return int(found[1])
        properties = self.properties(value(own, "pStyle"), "pPr") | by_name(own)
        level = integer(_value(properties, "outlineLvl"), _BODY_TEXT)
        return level + 1 if 0 <= level < _BODY_TEXT else 0

    def paragraph_ground(self, own: Element, outer: str) -> str:
        properties = self.properties(value(own, "pStyle") or "Normal", "pPr") | by_name(own)
        return shaded(properties.get("shd"), outer)

    def table_ground(self, own: Element, outer: str) -> str:
        """Which cells a table's style shades is not worked out."""
        name, seen = value(own, "tblStyle"), set()
        while name in self._styles and name not in seen:
            seen.add(name)
            if any(shaded(one, WHITE) != WHITE for one in self._styles[name].iter("shd")):
                return UNKNOWN
            name = value(self._styles[name], "basedOn")
        return shaded(own.find("shd"), outer)

    def of_run(self, own: Element, paragraph_style: str, ground: str = UNKNOWN) -> Style:
        chosen = self.properties(value(own, "rStyle"), "rPr") | by_name(own)
        every = self.properties(paragraph_style, "rPr") | chosen
        script = _SCRIPTS.get(_value(every, "vertAlign"), "")
        shift = number(_value(chosen, "position"))
        if not script and abs(shift) >= _LEAST_RAISE:
            script = script_at(shift)
        ground = shaded(every.get("shd"), ground)
        if highlight := _value(every, "highlight").replace("none", ""):
            ground = {"white": WHITE, "black": BLACK}.get(highlight, UNKNOWN)
        is_blended = blends(_value(every, "color").lower(), ground) and _EFFECTS.isdisjoint(every)
        size = _value(every, "szCs" if _is_on(every, "rtl") or _is_on(every, "cs") else "sz")
        return Style(
            # The weight of a whole paragraph's style, such as a heading's, stresses nothing.
            bold=_is_on(chosen, "b"),
            italic=_is_on(chosen, "i"),
            struck=_is_on(every, "strike") or _is_on(every, "dstrike"),
            script=script,
            hidden=_is_on(every, "vanish"),
            unseen=is_blended or (size.isdigit() and is_tiny(number(size) / 2)),
            font=every["rFonts"].get("ascii", "") if "rFonts" in every else "",
        )


def shaded(shading: Element | None, outer: str) -> str:
    """The colour behind text that has this shading, where `outer` is the colour around it."""
    if shading is None or shading.get("val") == "nil":
        return outer
    if shading.get("val", "clear") != "clear":  # a pattern
        return UNKNOWN
    fill = shading.get("fill", "auto").lower()
    if fill == "auto":
        return UNKNOWN if shading.get("themeFill") else outer
    return fill


def by_name(element: Element) -> Properties:
    return {one.tag: one for one in element}


def value(element: Element, path: str) -> str:
    return child(element, path).get("val", "")


def _value(properties: Properties, name: str) -> str:
    return properties[name].get("val", "") if name in properties else ""


def is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get("val") not in ("0", "false", "off")


def _is_on(properties: Properties, name: str) -> bool:
    return is_on(properties.get(name))
