"""The groups of RTF that aren't text: pictures, form fields and equations."""

import re
from xml.etree.ElementTree import Element, SubElement

from minichat.attach.documents.rich_text.cropping import Crop
from minichat.attach.documents.rich_text.equations import MATH
from minichat.attach.documents.rich_text.spans import as_drawn, check_box
from minichat.attach.documents.rich_text.tree import number
from minichat.attach.documents.rtf.groups import Group

_UNSET = 25  # as a form's result, which then has its default
_SYMBOL = re.compile(r'\s*SYMBOL\s+([0-9]{1,5})\s.*?\\f\s*"([^"]+)"')


def picture(group: Group) -> bytes:
    """Its file. One that can't be read still gives a byte, so that it is named as such."""
    raw = b"".join(item for item in group.items if isinstance(item, bytes))
    try:
        return raw or bytes.fromhex("".join(i for i in group.items if isinstance(i, str))) or b"?"
    except ValueError:
        return b"?"


def settings(shape: Group) -> dict[str, str]:
    return {one.text("sn").strip(): one.text("sv").strip() for one in shape.find("sp")}


def crop(group: Group, shape: Group | None = None) -> Crop:
    """A shape gives it in 65,536ths, and a picture as lengths beside its whole size."""
    found = settings(shape or group)
    sides = ("Left", "Top", "Right", "Bottom")
    left, top, right, bottom = (number(found.get(f"cropFrom{side}")) / 65536 for side in sides)
    if any((left, top, right, bottom)):
        return Crop(left, top, right, bottom)
    words = group.words()
    width, height = words.get("picwgoal") or 1, words.get("pichgoal") or 1
    left, top, right, bottom = (words.get(f"piccrop{side}") or 0 for side in "ltrb")
    return Crop(left / width, top / height, right / width, bottom / height)


def form_value(field: Group, instruction: str) -> str:
    """What a check box, a drop-down list or a symbol shows. Empty for any other field."""
    if symbol := _SYMBOL.match(instruction):
        return as_drawn(chr(int(symbol[1])), symbol[2])
    form = next(field.find("formfield"), Group())
    words = form.words()
    for inner in form.items:
        if isinstance(inner, Group):
            words |= inner.words()
    chosen = words.get("ffres", _UNSET)
    if chosen in (_UNSET, None):
        chosen = words.get("ffdefres")
    if "FORMCHECKBOX" in instruction:
        return check_box(ticked=chosen == 1)
    entries = dict(enumerate(entry.text() for entry in form.find("ffl")))
    return entries.get(chosen or 0, "")


def equation(group: Group) -> Element:
    """RTF spells each element of an Office equation as a group: <m:f> is {\\mf}."""
    element = Element(MATH + group.name[1:])
    if group.name == "mr":
        SubElement(element, f"{MATH}t").text = group.text()
        return element
    element.extend(map(equation, _elements(group)))
    if not len(element):
        element.set(f"{MATH}val", group.text().strip())
    return element


def _elements(group: Group) -> list[Group]:
    """Groups of formatting may stand between an element and those inside it."""
    found = []
    for item in group.items:
        if not isinstance(item, Group):
            continue
        if "mr" in item.words():
            found.append(Group("mr", items=item.items))
        elif item.name.startswith("m"):
            found.append(item)
        else:
            found += _elements(item)
    return found
