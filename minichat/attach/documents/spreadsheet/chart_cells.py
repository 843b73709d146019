"""The cells that a chart draws.

A chart's own copy of them won't do: a script leaves it empty, and it may hold hidden cells.
"""

from bisect import bisect_left, bisect_right

from minichat.attach.documents.charts import Points
from minichat.attach.documents.spreadsheet.addresses import Area, parse_reference
from minichat.attach.documents.spreadsheet.sheet import Sheet, Workbook


class ChartCells:
    """Of a workbook from which anything hidden has been removed."""

    def __init__(self, book: Workbook, *, has_hidden: bool) -> None:
        self._sheets = {sheet.name.lower(): sheet for sheet in book.sheets}
        self._names = book.names
        self._has_hidden = has_hidden

    def look_up(self, reference: str, stored: Points) -> Points:
        reference = self._names.get(reference.rpartition("!")[2], reference)
        areas = parse_reference(reference)
        if not areas or any(name.lower() not in self._sheets for name, _ in areas):
            # It is on a hidden sheet, in another file, or calculated from who knows where.
            return {} if self._has_hidden else stored
        points: Points = {}
        start = 0
        for name, area in areas:
            for place, text in _points(self._sheets[name.lower()], area).items():
                points[start + place] = text
            start += len(area.columns) if area.top == area.bottom else len(area.rows)
        return points


def _points(sheet: Sheet, area: Area) -> Points:
    points: Points = {}
    rows = dict(sheet.rows)
    for (row, column), text in sheet.blending.items():  # unseen in its cell, but drawn here
        if row in area.rows and column in area.columns:
            rows[row] = dict(sorted((rows.get(row, {}) | {column: text}).items()))
    filled = sorted(rows)
    for row in filled[bisect_left(filled, area.top) : bisect_right(filled, area.bottom)]:
        for column, text in rows[row].items():
            if column in area.columns:
                # Categories may have several levels, which lie across the series.
                is_across = len(area.columns) > len(area.rows)
                place = column - area.left if is_across else row - area.top
                points[place] = f"{points[place]} / {text}" if place in points else text
    return points
