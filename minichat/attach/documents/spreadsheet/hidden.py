"""Taking out of a workbook what its author hid, before anything is written from it."""

import re
from bisect import bisect_left, bisect_right

from minichat.attach.documents.builder import DocumentBuilder
from minichat.attach.documents.spreadsheet.sheet import Place, Sheet, SheetDrawing, Workbook
from minichat.core.language import plural


def remove_hidden(book: Workbook, builder: DocumentBuilder) -> bool:
    """Note what is hidden, and remove it unless the user wants it. True if any was removed."""
    shown = [sheet for sheet in book.sheets if not sheet.is_hidden]
    rows = columns = cells = drawings = 0
    for sheet in shown:
        _hide_under_merges(sheet)
        # A chart still shows these, so their text is kept for it.
        sheet.blending = {
            place: text
            for place, text in sheet.blending.items()
            if not (sheet.is_recoloured or is_hidden(sheet, place))
        }
        # An empty row or column hides nothing.
        places = [*sheet.comments, *sheet.links]
        places += [(row, column) for row, texts in sheet.rows.items() for column in texts]
        rows += len(sheet.hidden_rows.intersection(row for row, _ in places))
        columns += len(sheet.hidden_columns.intersection(column for _, column in places))
        cells += len(sheet.hidden_cells.intersection(places)) + len(sheet.blending)
        drawings += sum(_is_drawing_hidden(sheet, one) for one in sheet.drawings)
    sheets = len(book.sheets) - len(shown)
    counted = [
        (sheets, plural("{count:,} sheet", "{count:,} sheets", sheets)),
        (rows, plural("{count:,} row", "{count:,} rows", rows)),
        (columns, plural("{count:,} column", "{count:,} columns", columns)),
        (cells, plural("{count:,} cell", "{count:,} cells", cells)),
        (drawings, plural("{count:,} drawing", "{count:,} drawings", drawings)),
    ]
    wanted = [builder.hidden(what) for count, what in counted if count]
    if all(wanted):
        return False
    names = [sheet.name for sheet in book.sheets if sheet.is_hidden]
    book.sheets = shown
    for sheet in shown:
        _remove_from(sheet, names)
    return True


def is_hidden(sheet: Sheet, place: Place) -> bool:
    row, column = place
    return row in sheet.hidden_rows or column in sheet.hidden_columns or place in sheet.hidden_cells


def _hide_under_merges(sheet: Sheet) -> None:
    """A merged cell covers the others, which may still hold their values."""
    filled = sorted(sheet.rows)
    for area in sheet.merged:
        for row in filled[bisect_left(filled, area.top) : bisect_right(filled, area.bottom)]:
            for column in sheet.rows[row]:
                if column in area.columns and (row, column) != (area.top, area.left):
                    sheet.hidden_cells.add((row, column))


def _is_drawing_hidden(sheet: Sheet, drawing: SheetDrawing) -> bool:
    area = drawing.area
    if drawing.is_hidden or not area:
        return drawing.is_hidden
    return sheet.hidden_rows.issuperset(area.rows) or sheet.hidden_columns.issuperset(area.columns)


def _remove_from(sheet: Sheet, hidden_names: list[str]) -> None:
    for row, texts in list(sheet.rows.items()):
        for column in list(texts):
            if is_hidden(sheet, (row, column)) or (row, column) in sheet.blending:
                del texts[column]
            elif (row, column) in sheet.formulas and _mentions(texts[column], hidden_names):
                texts[column] = "=(a formula that uses a hidden sheet)"
        if not texts:
            del sheet.rows[row]
    sheet.blending = {at: text for at, text in sheet.blending.items() if at not in sheet.formulas}
    sheet.formulas = {
        (row, column) for row, column in sheet.formulas if column in sheet.rows.get(row, ())
    }
    sheet.comments = {
        place: text for place, text in sheet.comments.items() if not is_hidden(sheet, place)
    }
    sheet.links = {
        place: target
        for place, target in sheet.links.items()
        if not (is_hidden(sheet, place) or place in sheet.blending)
        and not _mentions(target.partition("#")[2], hidden_names)
    }
    sheet.drawings = [one for one in sheet.drawings if not _is_drawing_hidden(sheet, one)]


def _mentions(formula: str, sheet_names: list[str]) -> bool:
    """A sheet is followed by ! in Excel, by a dot in OpenDocument, and by : in a run of sheets."""
    formula = formula.replace("''", "'")
    return any(
        re.search(rf"(?<!\w){re.escape(name)}(?:'?[!.:]|$)", formula, re.IGNORECASE)
        for name in sheet_names
    )
