"""What the converter omits from an Excel file.

That is hidden sheets, rows and columns, formulas without a result, comments and pictures.
"""

import re

from minichat.attach.documents.long_sheets import Sheet, fit_sheets
from minichat.attach.documents.zip_package import (
    Amendment,
    ZipPackage,
    attribute,
    comment,
    inside,
    words,
)
from minichat.core.language import phrase

_PREFIX = re.compile(rb"<(\w+:|)sheetData\b")
_HIDDEN_SHEET = re.compile(rb' state="(?:hidden|veryHidden)"')
_HIDDEN_LINE = re.compile(rb' hidden="(?:1|true)"(?=[^<>]*>)')
_TO_BE_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_PIECE = 500_000  # bytes searched in one go, since a search keeps other threads waiting


def amend_workbook(package: ZipPackage, main: str, cells: int) -> Amendment:
    amendment = Amendment()
    book = package.read(main)
    amendment.members[main] = _HIDDEN_SHEET.sub(b"", book)
    members = package.related(main, "worksheet", "chartsheet")
    sheets: dict[str, Sheet] = {}
    hidden_lines = formulas = charts = 0
    for listed in package.elements(main, "sheet"):
        name, member = listed.get("name", ""), members.get(attribute(listed, "id"), "")
        if listed.get("state", "visible") != "visible":
            amendment.changes.append(phrase("with hidden sheet {name}", name=name))
        charts += _add_extras(package, member, name, amendment)
        xml = package.read(member)
        prefix = _PREFIX.search(xml)
        if prefix:
            xml = _without_empty_cells(xml, prefix[1])
            sheets[member] = Sheet(name, xml, b"</%brow>" % prefix[1], b"</%bc>" % prefix[1])

    fitted = fit_sheets(list(sheets.values()), cells, amendment)
    for member, xml in zip(sheets, fitted, strict=True):
        xml, shown = _HIDDEN_LINE.subn(b"", xml)
        xml, spelled = _spell_formulas(xml, bool(_TO_BE_CALCULATED.search(book)))
        amendment.members[member] = xml
        hidden_lines, formulas = hidden_lines + shown, formulas + spelled
    # A picture inside a cell belongs to no sheet's drawing.
    for member in package.names:
        if member.startswith("xl/media/") and not member.endswith("/"):
            amendment.pictures.setdefault(member, "")
    if hidden_lines:
        amendment.changes.append(phrase("with hidden rows or columns"))
    amendment.note_formulas(formulas)
    amendment.leave_out_charts(charts)
    return amendment


def _add_extras(package: ZipPackage, member: str, sheet: str, amendment: Amendment) -> int:
    """Add a sheet's comments, text boxes and pictures, and return how many charts it has."""
    charts = 0
    for name in package.related(member, "comments").values():
        for one in package.elements(name, "comment"):
            amendment.appendix.append(f"{sheet}!{one.get('ref')}: {comment('', words(one))}")
    for drawing in package.related(member, "drawing").values():
        charts += len(package.related(drawing, "chart", "chartEx"))
        for picture in package.related(drawing, "image").values():
            amendment.pictures.setdefault(picture, f"on sheet {sheet}")
        for box in package.elements(drawing, "txBody"):
            if inside(box, "t"):
                amendment.appendix.append(f"{sheet}: [Text box: {words(box)}]")
    return charts


def _without_empty_cells(xml: bytes, prefix: bytes) -> bytes:
    """Formatting a whole column can leave a million of them."""
    empty = re.compile(rb"<%bc [^<>]*/>" % prefix)
    pieces = (xml[start : start + _PIECE] for start in range(0, len(xml), _PIECE))
    return b"".join(empty.sub(b"", piece) for piece in pieces)


def _spell_formulas(xml: bytes, zero_is_missing: bool) -> tuple[bytes, int]:
    """Make text of each formula that has no result.

    Programs that write workbooks can't calculate. They store no value, or a 0 and a request
    that Excel calculate the file when it opens.
    """
    found = _PREFIX.search(xml)
    prefix = found[1] if found else b""
    if b"<%bf" % prefix not in xml:
        return xml, 0
    value = rb"<@v\s*/>|<@v></@v>" + (rb"|<@v>0</@v>" if zero_is_missing else b"")
    # With t="str", an empty value is a real result: the empty text.
    cell = rb'<@c(?![^<>]* t="str"[^<>]*><@f[^<>]*>(?:[^<]*</@f>)?<@v)( r="\w+"|)[^<>]*+>\s*'
    cell += rb"<@f\b[^<>]*?(?:/>|>([^<]*)</@f>)\s*(?:%b)?\s*</@c>" % value
    text = b'<@c%b t="inlineStr"><@is><@t>=%b</@t></@is></@c>'.replace(b"@", prefix)
    return re.subn(
        cell.replace(b"@", prefix),
        lambda match: text % (match[1], match[2] or b"(filled from an earlier cell)"),
        xml,
    )
