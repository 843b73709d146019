"""Word's fields: an instruction that isn't shown, and then its result."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from minichat.attach.documents.rich_text.spans import check_box
from minichat.attach.documents.rich_text.tree import child, integer
from minichat.attach.documents.word.styles import is_on, value

_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]*)"|([^\s\\]\S*))')


@dataclass
class WordField:
    form: Element  # the settings and the value of a check box or a drop-down list
    instruction: str = ""
    in_result: bool = False


def link_of(instruction: str) -> str:
    found = _HYPERLINK.match(instruction)
    return "".join(found.groups("")) if found else ""


def is_page_number(instruction: str) -> bool:
    """A header keeps the number of whichever page was drawn last, which would only mislead."""
    return instruction.split()[:1] == ["PAGE"]


def form_value(form: Element) -> str:
    """Empty for any other field, whose value is its result."""
    box = form.find("checkBox")
    if box is not None:
        state = box.find("checked")
        if state is None:
            state = box.find("default")
        return check_box(ticked=is_on(state))
    choices = child(form, "ddList")
    entries = [entry.get("val", "") for entry in choices.iterfind("listEntry")]
    chosen = integer(value(choices, "result") or value(choices, "default"))
    return entries[chosen] if 0 <= chosen < len(entries) else ""
