"""The numbers of Word's lists and headings. A file holds only the rules for counting them."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from minichat.attach.documents.numerals import numeral
from minichat.attach.documents.rich_text.blocks import bullet
from minichat.attach.documents.rich_text.tree import child, integer
from minichat.attach.documents.word.styles import is_on, value

# Each format's way of writing 1.
_FIRST = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
    "decimalEnclosedCircle": "①",
    "decimalEnclosedCircleChinese": "①",
    "ideographTraditional": "甲",
    "chineseCounting": "一",
    "chineseCountingThousand": "一",
    "japaneseCounting": "一",
    "taiwaneseCountingThousand": "一",
}
_LEVELS = 9


class Numbering:
    def __init__(self, root: Element) -> None:
        self._lists = {one.get("numId", ""): one for one in root.iterfind("num")}
        self._definitions = {one.get("abstractNumId"): one for one in root.iterfind("abstractNum")}
        self._by_style = {value(one, "styleLink"): one for one in self._definitions.values()}
        # Lists with one definition share their counts, which are by level.
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)
        self._started: set[tuple[str, int]] = set()

    def next_item(self, key: str, level_text: str, style: str) -> tuple[str, int]:
        """Count a paragraph of this list, and give its label and level."""
        listed = self._lists.get(key)
        definition = self._definition(listed)
        if listed is None or definition is None:
            return "", 0
        levels = {integer(one.get("ilvl")): one for one in definition.iterfind("lvl")}
        levels |= {integer(one.get("ilvl")): one for one in listed.iterfind("lvlOverride/lvl")}
        of_style = [at for at, one in levels.items() if style and value(one, "pStyle") == style]
        level = integer(level_text, of_style[0] if of_style else 0)
        if level not in levels or not 0 <= level < _LEVELS:
            return "", 0

        counts = self._counts[definition]
        restart = value(listed, f"lvlOverride[@ilvl='{level}']/startOverride")
        if restart and (level not in counts or (key, level) not in self._started):
            counts[level] = integer(restart)
        elif level in counts:
            counts[level] += 1
        else:
            counts[level] = _start(levels[level])
        self._started.add((key, level))
        for other, rule in levels.items():
            if other < level:
                counts.setdefault(other, _start(rule))
            elif other > level and level < integer(value(rule, "lvlRestart"), other):
                counts.pop(other, None)
        return _label(levels, level, counts), level

    def _definition(self, listed: Element | None) -> Element | None:
        if listed is None:
            return None
        definition = self._definitions.get(value(listed, "abstractNumId"))
        if definition is not None and value(definition, "numStyleLink"):
            return self._by_style.get(value(definition, "numStyleLink"))
        return definition


def _start(rule: Element) -> int:
    return integer(value(rule, "start"))


def _label(levels: dict[int, Element], level: int, counts: dict[int, int]) -> str:
    rule = levels[level]
    template = value(rule, "lvlText")  # such as "%1.%2"
    if value(rule, "numFmt") == "bullet" and template.strip():
        return bullet(template, child(rule, "rPr/rFonts").get("ascii", ""))

    def written(found: re.Match[str]) -> str:
        at = int(found[1]) - 1
        if at not in counts:
            return ""
        kind = value(levels.get(at, rule), ".//numFmt")
        if kind == "none":
            return ""
        if is_on(rule.find("isLgl")):  # legal numbering is all in digits
            return str(counts[at])
        return numeral(counts[at], _FIRST.get(kind, "1"))

    return re.sub(r"%([1-9])", written, template).strip()
