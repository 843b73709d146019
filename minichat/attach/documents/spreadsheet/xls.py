"""Workbooks of Excel 97 to 2003, through xlrd."""

import io
import re
import struct
from typing import Any

import xlrd
from xlrd.biffh import unpack_string, unpack_unicode

from minichat.attach.documents.colours import UNKNOWN, WHITE, blends
from minichat.attach.documents.numbers_and_dates import BUILT_IN_FORMATS
from minichat.attach.documents.spreadsheet.addresses import Area
from minichat.attach.documents.spreadsheet.sheet import (
    ERRORS,
    CellStyle,
    Font,
    Sheet,
    Workbook,
    with_fonts,
)
from minichat.attach.errors import locked
from minichat.attach.reading import Reading

# xlrd passes over drawings. This is how the record of one begins, up to its kind.
_DRAWING = re.compile(rb"\x5d\0..\x15\0\x12\0(.)\0", re.DOTALL)
_CHART, _PICTURE, _COMMENT = b"\x05", b"\x08", b"\x19"
_TEXT_RECORD = b"\xb6\x01\x12\0"  # of a comment, or of any other shape with words in it
_START, _END = 0x0809, 0x000A  # of a sheet, or of a chart inside it
_MARGINS = {0x0014: "header", 0x0015: "footer"}
_RECOLOURING = (0x01B0, 0x0879, 0x0872, 0x00E9)  # two kinds of rule, a table, a background picture


def read_xls(reading: Reading) -> Workbook:
    data = reading.file.read()
    try:
        # Without a log of its own it would write its warnings over the screen.
        with xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        ) as source:
            book = _read_sheets(reading, source)
    except (
        xlrd.XLRDError,
        xlrd.compdoc.CompDocError,
        AssertionError,
        AttributeError,
        TypeError,
    ) as error:
        if "encrypted" in str(error):
            raise locked(reading.name) from error
        raise ValueError from error
    drawings = _DRAWING.findall(data)
    book.unread["chart"] += drawings.count(_CHART)
    book.unread["picture"] += drawings.count(_PICTURE)
    book.unread["text box"] += max(data.count(_TEXT_RECORD) - drawings.count(_COMMENT), 0)
    return book


def _read_sheets(reading: Reading, source: Any) -> Workbook:
    fonts = [
        Font(
            is_struck=bool(font.struck_out),
            is_raised=font.escapement == 1,
            is_lowered=font.escapement == 2,
        )
        for font in source.font_list
    ]
    styles = {}
    for index, style in enumerate(source.xf_list):
        stored = source.format_map.get(style.format_key)
        code = (stored and stored.format_str) or BUILT_IN_FORMATS.get(style.format_key, "")
        font = fonts[style.font_index] if style.font_index < len(fonts) else Font()
        styles[index] = CellStyle(code, font, _blends(source, style))
    book = Workbook()
    # Sheets that hold only a chart or macros are listed nowhere else.
    book.unread["chart"] += source._all_sheets_map.count(-1)
    for index in range(source.nsheets):
        allowance = book.allowance(reading, source.nsheets)
        stored = source.sheet_by_index(index)
        sheet = Sheet(stored.name, is_hidden=stored.visibility != 0, from_1904=source.datemode == 1)
        for row in range(stored.nrows):
            if sheet.cell_count >= allowance:
                sheet.unread_rows = stored.nrows - row
                break
            for column, cell in enumerate(stored.row(row)):
                value = _value(cell)
                runs = stored.rich_text_runlist_map.get((row, column))
                style = styles.get(cell.xf_index, CellStyle())
                if runs and isinstance(value, str):
                    style = style._replace(blends=False)  # each run has its own colour
                    value = with_fonts(value, [(start, fonts[font]) for start, font in runs])
                sheet.put(row + 1, column + 1, value, style)
        _add_layout(sheet, stored)
        _add_skipped_records(sheet, source, index)
        book.sheets.append(sheet)
        source.unload_sheet(index)
    return book


def _blends(source: Any, style: Any) -> bool:
    def colour(index: int) -> str:
        return bytes(source.colour_map.get(index) or ()).hex()

    if style.font_index >= len(source.font_list):
        return False
    fill = style.background
    ground = {0: WHITE, 1: colour(fill.pattern_colour_index)}.get(fill.fill_pattern, UNKNOWN)
    return blends(colour(source.font_list[style.font_index].colour_index), ground)


def _add_skipped_records(sheet: Sheet, source: Any, index: int) -> None:
    """Those that xlrd passes over."""
    if source.biff_version < 50:  # the sheets have no places of their own
        return
    stream, place, depth = source.mem, source._sh_abs_posn[index], 0
    while place + 4 <= len(stream):
        kind, size = struct.unpack_from("<2H", stream, place)
        place += 4
        depth += (kind == _START) - (kind == _END)
        if not depth:
            return
        if kind in _RECOLOURING:
            sheet.is_recoloured = True
        elif kind in _MARGINS and size > 2 and depth == 1:
            data = stream[place : place + size]
            if source.biff_version < 80:
                sheet.add_margin(_MARGINS[kind], unpack_string(data, 0, source.encoding))
            else:
                sheet.add_margin(_MARGINS[kind], unpack_unicode(data, 0))
        place += size


def _value(cell: Any) -> float | str:
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return ERRORS.get(cell.value, "#ERROR!")
    return cell.value if isinstance(cell.value, str) else float(cell.value)


def _add_layout(sheet: Sheet, stored: Any) -> None:
    """xlrd counts from 0, and its ranges end after their last cell."""
    sheet.hidden_rows = {row + 1 for row, one in stored.rowinfo_map.items() if one.hidden}
    sheet.hidden_columns = {
        column + 1 for column, one in stored.colinfo_map.items() if one.hidden or not one.width
    }
    for top, bottom, left, right in stored.merged_cells:
        sheet.merged.append(Area(top + 1, left + 1, bottom, right))
    for link in stored.hyperlink_list:
        target = link.url_or_path or ""
        if isinstance(target, bytes):  # the short name of a local file
            target = target.decode("latin-1")
        if link.textmark:
            target += f"#{link.textmark}"
        sheet.links[link.frowx + 1, link.fcolx + 1] = target
    for (row, column), note in stored.cell_note_map.items():
        sheet.add_comment((row + 1, column + 1), note.author, note.text)
