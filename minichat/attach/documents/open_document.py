"""What the converter omits from an OpenDocument file, or runs into the text around it."""

import re
from html import escape, unescape
from itertools import count

from minichat.attach.documents.long_sheets import Sheet, fit_sheets
from minichat.attach.documents.slides import WITH_HIDDEN_SLIDES, slide_heading
from minichat.attach.documents.zip_package import Amendment, ZipPackage, comment
from minichat.core.language import phrase

_CONTENT = "content.xml"
_COMMENT = re.compile(
    rb"<(office|officeooo):annotation(?: [^<>]*)?(?<!/)>(.*?)(?:</\1:annotation>|\Z)", re.DOTALL
)
_AUTHOR = re.compile(rb"<dc:creator>([^<]*)")
_SLIDE = re.compile(rb"<draw:page(?: [^<>]*)?>")
_TITLE = (
    b'<draw:frame presentation:class="title"><draw:text-box><text:p>%b</text:p>'
    b"</draw:text-box></draw:frame>"
)
_SHEET_START = b"<table:table "
_SHEET_NAME = re.compile(rb'table:name="([^"]*)"')
_PICTURE = re.compile(rb'<draw:image [^<>]*xlink:href="(Pictures/[^"]+)"')
_NO_RESULT = re.compile(
    rb'<table:table-cell (?![^<>]*office:(?:\w+-)?value=)[^<>]*table:formula="(?:\w+:)?([^"]*)"'
    rb"[^<>]*?(?:/>|></table:table-cell>)"
)


def amend_open_document(package: ZipPackage, kind: bytes, cells: int) -> Amendment:
    amendment = Amendment()
    content = package.read(_CONTENT)
    if b"spreadsheet" in kind:
        content = _amend_sheets(content, cells, amendment)
    elif b"presentation" in kind:
        content = _amend_slides(content, amendment)
    else:
        content = _COMMENT.sub(lambda found: escape(f" {_comment(found)} ").encode(), content)
        for place in ("header", "footer"):
            texts = (
                "".join(one.itertext()).strip() for one in package.elements("styles.xml", place)
            )
            amendment.appendix += [
                f"[Page {place}: {text}]" for text in dict.fromkeys(texts) if text
            ]
    amendment.members[_CONTENT] = content
    return amendment


def _amend_slides(content: bytes, amendment: Amendment) -> bytes:
    for number, slide in enumerate(_SLIDE.split(content)[1:], 1):
        amendment.appendix += [
            f"Slide {number}: {_comment(one)}" for one in _COMMENT.finditer(slide)
        ]
    if b'presentation:visibility="hidden"' in content:
        amendment.changes.append(WITH_HIDDEN_SLIDES)
    numbers = count(1)

    def headed(found: re.Match[bytes]) -> bytes:
        title = _TITLE % slide_heading(next(numbers)).encode()
        return found[0] if found[0].endswith(b"/>") else found[0] + title

    return _SLIDE.sub(headed, _COMMENT.sub(b"", content))


def _amend_sheets(content: bytes, cells: int, amendment: Amendment) -> bytes:
    start, *tables = content.split(_SHEET_START)
    sheets = []
    for xml in tables:
        named = _SHEET_NAME.search(xml)
        name = _text(named[1]) if named else ""
        sheets.append(Sheet(name, xml, b"</table:table-row>", b"</table:table-cell>"))
        amendment.appendix += [f"{name}: {_comment(one)}" for one in _COMMENT.finditer(xml)]
        for picture in _PICTURE.findall(xml):
            amendment.pictures.setdefault(_text(picture), f"on sheet {name}")
    amendment.leave_out_charts(content.count(b"<draw:object "))
    if b'table:display="false"' in start or b'table:visibility="' in content:
        amendment.changes.append(phrase("with hidden sheets, rows or columns"))
    content, formulas = _NO_RESULT.subn(
        rb'<table:table-cell office:value-type="string"><text:p>\1</text:p></table:table-cell>',
        _SHEET_START.join([start, *fit_sheets(sheets, cells, amendment)]),
    )
    amendment.note_formulas(formulas)
    return content


def _comment(found: re.Match[bytes]) -> str:
    author = _AUTHOR.search(found[2])
    paragraphs = found[2][max(found[2].find(b"<text:p"), 0) :].replace(b"</text:p>", b" ")
    return comment(_text(author[1]) if author else "", _text(paragraphs))


def _text(xml: bytes) -> str:
    return unescape(re.sub(rb"<[^<>]*>", b"", xml).decode(errors="replace")).strip()
