"""What the converter omits from a PowerPoint file: where each slide starts, and comments."""

import re
from html import escape

from minichat.attach.documents.zip_package import (
    Amendment,
    ZipPackage,
    attribute,
    comment,
    inside,
    words,
)
from minichat.core.language import phrase

WITH_HIDDEN_SLIDES = phrase("with hidden slides")
_FIRST_SHAPE = re.compile(rb"<(\w+):spTree>.*?(?:<\1:grpSpPr\s*/>|</\1:grpSpPr>)", re.DOTALL)
_HIDDEN = re.compile(rb'<\w+:sld [^<>]*\bshow="(?:0|false)"')
_TITLE = (
    '<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main">'
    '<nvSpPr><cNvPr id="0" name=""/><cNvSpPr/><nvPr><ph type="title"/></nvPr></nvSpPr><spPr/>'
    '<txBody><p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main">'
    "<r><t>{}</t></r></p></txBody></sp>"
)


def amend_slides(package: ZipPackage, main: str) -> Amendment:
    amendment = Amendment()
    members = package.related(main, "slide")
    for number, listed in enumerate(package.elements(main, "sldId"), 1):
        name = members.get(attribute(listed, "id"), "")
        slide = package.read(name)
        hidden = bool(_HIDDEN.search(slide))
        if hidden and WITH_HIDDEN_SLIDES not in amendment.changes:
            amendment.changes.append(WITH_HIDDEN_SLIDES)
        start = _FIRST_SHAPE.search(slide)
        if start:
            title = _TITLE.format(escape(slide_heading(number, hidden)))
            amendment.members[name] = slide[: start.end()] + title.encode() + slide[start.end() :]
        for member in package.related(name, "comments").values():
            for one in package.elements(member, "cm"):
                text = words(one) or " ".join(each.text or "" for each in inside(one, "text"))
                amendment.appendix.append(f"Slide {number}: {comment('', text)}")
    return amendment


def slide_heading(number: int, hidden: bool = False) -> str:
    return f"Slide {number} (hidden)" if hidden else f"Slide {number}"
