"""The lists of a .doc, restated as the current format has them, so that one counter serves both."""

from xml.etree.ElementTree import Element, SubElement

from minichat.attach.documents.old_office.records import i32, u16
from minichat.attach.documents.old_office.word_file import Part, WordFile, strings
from minichat.attach.documents.word.numbering import Numbering

_FORMATS = {1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 22: "decimalZero"}
_FORMATS |= {11: "japaneseCounting", 37: "chineseCounting", 39: "chineseCountingThousand"}
_FORMATS |= {18: "decimalEnclosedCircle", 30: "ideographTraditional", 23: "bullet", 255: "none"}
_PLACEHOLDERS = {level: f"%{level + 1}" for level in range(9)}
_HEAD = 28  # bytes of a list's definition, and of a level's


def numbering_of(file: WordFile) -> Numbering:
    root = Element("numbering")
    lists, uses = file.part(Part.LISTS), file.part(Part.LIST_USES)
    if not (lists and uses):
        return Numbering(root)
    rest = file.table[file.offset(Part.LISTS) + 2 + _HEAD * u16(lists) :]
    for index in range(u16(lists)):
        head = lists[2 + _HEAD * index :]
        definition = SubElement(root, "abstractNum", abstractNumId=str(i32(head)))
        has_one_level = head[26] & 1
        for level in range(1 if has_one_level else 9):
            rest = _add_level(definition, level, rest)

    rest = uses[4 + 16 * i32(uses) :]
    for index in range(i32(uses)):
        head, rest = uses[4 + 16 * index :], rest[4:]
        use = SubElement(root, "num", numId=str(index + 1))
        SubElement(use, "abstractNumId", val=str(i32(head)))
        for _ in range(head[12]):
            start, flags, rest = i32(rest), rest[4], rest[8:]
            override = SubElement(use, "lvlOverride", ilvl=str(flags & 0xF))
            if flags & 0x20:
                start = i32(rest)
                rest = _add_level(override, flags & 0xF, rest)
            if flags & 0x10:
                SubElement(override, "startOverride", val=str(start))
    return Numbering(root)


def _add_level(parent: Element, level: int, data: memoryview) -> memoryview:
    """Returns what follows it."""
    template, rest = next(strings(data[_HEAD + data[24] + data[25] :]), ("", data[:0]))
    rule = SubElement(parent, "lvl", ilvl=str(level))
    SubElement(rule, "start", val=str(i32(data)))
    SubElement(rule, "numFmt", val=_FORMATS.get(data[4], "decimal"))
    SubElement(rule, "lvlText", val=template.translate(_PLACEHOLDERS))
    return rest
