"""Excel's binary workbooks. Each member is a run of records, as laid out in [MS-XLSB]."""

import struct
from collections.abc import Iterator

from minichat.attach.documents.colours import UNKNOWN, WHITE, blends
from minichat.attach.documents.numbers_and_dates import BUILT_IN_FORMATS
from minichat.attach.documents.spreadsheet.addresses import LAST_COLUMN, Area
from minichat.attach.documents.spreadsheet.drawings import add_drawings
from minichat.attach.documents.spreadsheet.package import Package, Relation
from minichat.attach.documents.spreadsheet.sheet import (
    ERRORS,
    CellStyle,
    Font,
    Sheet,
    Workbook,
    with_fonts,
)
from minichat.attach.reading import Reading

_ROW, _SHARED_STRING, _FONT, _FORMAT, _STYLE, _COLUMNS = 0, 19, 43, 44, 47, 60
_BOOK_SETTINGS, _SHEET, _MERGE, _LINK, _CELL_STYLES_START = 153, 156, 176, 494, 617
_AUTHOR, _COMMENT, _COMMENT_TEXT = 632, 635, 637
_FILL, _MARGINS = 45, 479
_RECOLOURING = (461, 1046, 660, 562)  # two kinds of rule, tables, a background picture
# The records of cells. The second of a pair holds the result of a formula.
_PACKED, _ERROR, _BOOLEAN, _NUMBER, _TEXT = (2,), (3, 11), (4, 10), (5, 9), (6, 8)
_SHARED, _RICH = (7,), (62,)
_CELLS = {1, *_PACKED, *_ERROR, *_BOOLEAN, *_NUMBER, *_TEXT, *_SHARED, *_RICH}
_SHORT_CELLS = range(12, 19)  # as records 1 to 7, for the next column


def read_xlsb(reading: Reading, package: Package, main: str) -> Workbook:
    relations = package.relations(main)
    cells = _CellReader(package, main)
    records = list(_records(package.read(main)))
    from_1904 = any(kind == _BOOK_SETTINGS and data[0] & 1 for kind, data in records)
    listed = [data for kind, data in records if kind == _SHEET]
    book = Workbook()
    for data in listed:
        allowance = book.allowance(reading, len(listed))
        relation, end = _string(data, 8)
        sheet = Sheet(_string(data, end)[0], is_hidden=data[0] != 0, from_1904=from_1904)
        book.sheets.append(sheet)
        if relation:
            member = relations[relation].target
            cells.read(sheet, package.read(member), package.relations(member), allowance)
            for name in package.related(member, "comments"):
                _add_comments(sheet, package.read(name))
            add_drawings(sheet, package, member)
    book.unread["picture"] += len(package.related("xl/richData/richValueRel.xml", "image"))
    return book


class _CellReader:
    def __init__(self, package: Package, main: str) -> None:
        self._fonts: list[Font] = []
        self._with_runs: set[float | str] = set()  # texts whose parts have colours of their own
        self._styles: dict[int, CellStyle] = {}
        for member in package.related(main, "styles"):
            self._read_styles(package.read(member))
        self._strings = [
            self._rich_text(data)
            for member in package.related(main, "sharedStrings")
            for kind, data in _records(package.read(member))
            if kind == _SHARED_STRING
        ]

    def _read_styles(self, member: bytes) -> None:
        codes = dict(BUILT_IN_FORMATS)
        is_for_cells = False
        inks: list[str] = []
        grounds: dict[int, str] = {}
        for kind, data in _records(member):
            if kind == _FORMAT:
                codes[struct.unpack_from("<H", data)[0]] = _string(data, 2)[0]
            elif kind == _FONT:
                _, flags, _, script = struct.unpack_from("<4H", data)
                self._fonts.append(
                    Font(is_struck=bool(flags & 8), is_raised=script == 1, is_lowered=script == 2)
                )
                inks.append(_colour(data[12:20]))
            elif kind == _FILL:
                grounds[len(grounds)] = {0: WHITE, 1: _colour(data[4:12])}.get(data[0], UNKNOWN)
            elif kind == _CELL_STYLES_START:
                is_for_cells = True
            elif kind == _STYLE and is_for_cells:
                _, code, font = struct.unpack_from("<3H", data)
                ground = grounds.get(int.from_bytes(data[6:8], "little"), UNKNOWN)
                self._styles[len(self._styles)] = CellStyle(
                    codes.get(code, ""), self._fonts[font], blends(inks[font], ground)
                )

    def read(
        self, sheet: Sheet, member: bytes, relations: dict[str, Relation], allowance: int
    ) -> None:
        row = column = 0
        is_full = False
        for kind, data in _records(member):
            if kind == _ROW:
                row = struct.unpack_from("<I", data)[0] + 1
                is_full = sheet.cell_count >= allowance
                if is_full:
                    sheet.unread_rows += 1
                elif data[11] & 0x10:
                    sheet.hidden_rows.add(row)
            elif kind in _CELLS and not is_full:
                column = struct.unpack_from("<I", data)[0] + 1
                self._add_cell(sheet, row, column, kind, data[4:])
            elif kind in _SHORT_CELLS and not is_full:
                column += 1
                self._add_cell(sheet, row, column, kind - 11, data)
            elif kind == _COLUMNS:
                first, last, width, _, flags = struct.unpack_from("<4IH", data)
                if flags & 1 or not width:
                    sheet.hidden_columns.update(range(first + 1, min(last, LAST_COLUMN) + 2))
            elif kind in _RECOLOURING:
                sheet.is_recoloured = True
            elif kind == _MARGINS:
                end = 2
                for place in ("header", "footer") * 3:  # of odd, even and first pages
                    text, end = _string(data, end)
                    sheet.add_margin(place, text)
            elif kind == _MERGE:
                sheet.merged.append(_area(data))
            elif kind == _LINK:
                relation, end = _string(data, 16)
                target = relations[relation].target if relation else ""
                location = _string(data, end)[0]
                sheet.links[_area(data)[:2]] = f"{target}#{location}".removesuffix("#")

    def _add_cell(self, sheet: Sheet, row: int, column: int, kind: int, data: bytes) -> None:
        style = self._styles.get(int.from_bytes(data[:3], "little"), CellStyle())
        value = self._value(kind, data[4:])
        if style.blends and value in self._with_runs:
            style = style._replace(blends=False)
        sheet.put(row, column, value, style)

    def _value(self, kind: int, data: bytes) -> float | str:
        if kind in _PACKED:
            return _packed_number(data)
        if kind in _NUMBER:
            return float(struct.unpack_from("<d", data)[0])
        if kind in _SHARED:
            return self._strings[int.from_bytes(data[:4], "little")]
        if kind in _TEXT:
            return _string(data, 0)[0]
        if kind in _RICH:
            return self._rich_text(data)
        if kind in _BOOLEAN:
            return "TRUE" if data[0] else "FALSE"
        if kind in _ERROR:
            return ERRORS.get(data[0], "#ERROR!")
        return ""

    def _rich_text(self, data: bytes) -> str:
        text, end = _string(data, 1)
        if not data[0] & 1:
            return text
        (count,) = struct.unpack_from("<I", data, end)
        runs = struct.iter_unpack("<2H", data[end + 4 : end + 4 + 4 * count])
        text = with_fonts(text, [(start, self._fonts[font]) for start, font in runs])
        self._with_runs.add(text)
        return text


def _colour(data: bytes) -> str:
    """Flags, an index, a tint, and then red, green and blue if the first flag is set."""
    is_plain = len(data) == 8 and data[0] & 1 and data[0] >> 1 and data[2:4] == bytes(2)
    return data[4:7].hex() if is_plain else UNKNOWN


def _add_comments(sheet: Sheet, member: bytes) -> None:
    authors, author, place = [], "", (1, 1)
    for kind, data in _records(member):
        if kind == _AUTHOR:
            authors.append(_string(data, 0)[0])
        elif kind == _COMMENT:
            author = authors[struct.unpack_from("<I", data)[0]]
            place = _area(data[4:])[:2]
        elif kind == _COMMENT_TEXT:
            sheet.add_comment(place, author, _string(data, 1)[0])


def _records(member: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place < len(member):
        kind, place = _variable_number(member, place)
        size, place = _variable_number(member, place)
        yield kind, member[place : place + size]
        place += size


def _variable_number(data: bytes, place: int) -> tuple[int, int]:
    """Seven bits a byte, lowest first. The eighth says that another byte follows."""
    number = 0
    for shift in (0, 7, 14, 21):
        byte = data[place]
        place += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number, place


def _string(data: bytes, start: int) -> tuple[str, int]:
    """And the place after it. A length of -1 stands for no string."""
    end = start + 4 + 2 * max(struct.unpack_from("<i", data, start)[0], 0)
    return data[start + 4 : end].decode("utf-16-le", "replace"), end


def _area(data: bytes) -> Area:
    top, bottom, left, right = struct.unpack_from("<4I", data)
    return Area(top + 1, left + 1, bottom + 1, right + 1)


def _packed_number(data: bytes) -> float:
    """Thirty bits of an integer or of a float's upper half, and two flags."""
    (bits,) = struct.unpack_from("<i", data)
    is_hundredths, is_integer = bits & 1, bits & 2
    if is_integer:
        number = float(bits >> 2)
    else:
        (number,) = struct.unpack("<d", struct.pack("<ii", 0, bits & ~3))
    return number / 100 if is_hundredths else number
