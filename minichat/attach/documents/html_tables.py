"""HTML tables as Markdown, with every cell in the column where a browser puts it."""

from collections.abc import Mapping

from minichat.attach.documents.builder import DocumentBuilder
from minichat.attach.documents.html_marks import integer, on_one_line, tidy

# Markdown has no merged cells. Repeating the value would make one sum look like two.
_FROM_ABOVE = "↑"
_FROM_LEFT = "←"
_LEGEND = f"[{_FROM_ABOVE} and {_FROM_LEFT} continue a merged cell]"
_WIDEST_SPAN = 1000  # as in browsers
_LONG_CELL = 1000  # characters
_RULE = "| --- |"


class HtmlTable:
    """Owns the grid of one table, which is given its rows and cells in order."""

    def __init__(self, builder: DocumentBuilder) -> None:
        self.open_cell_depth = 0  # among the open elements; 0 between cells
        self._builder = builder
        self._body: list[list[str]] = []
        self._foot: list[list[str]] = []  # shown last, wherever it is written
        self._group = self._body
        self._row: list[str] | None = None
        self._last_rows: dict[int, float] = {}  # by column, the last row that a cell reaches to
        self._spans = (1, 1)  # the columns and rows of the open cell
        self._width = 0  # up to the last column in which a cell starts
        self._has_headers = False

    def start_row(self, tag: str) -> None:
        """Also for <thead>, <tbody> and <tfoot>, beyond which no cell reaches."""
        self._end_row()
        if tag == "tr":
            self._row = []
            self._group.append(self._row)
        else:
            self._group = self._foot if tag == "tfoot" else self._body
            self._last_rows.clear()

    def start_cell(self, tag: str, attributes: Mapping[str, str], depth: int) -> None:
        if self._row is None:
            self.start_row("tr")
        self.open_cell_depth = depth
        if tag == "th":
            self._has_headers = True
        self._spans = (1, 1)
        if attributes:
            columns = integer(attributes.get("colspan", ""), 1)
            rows = integer(attributes.get("rowspan", ""), 1)
            self._spans = (min(max(columns, 1), _WIDEST_SPAN), rows)

    def end_cell(self, text: str) -> str:
        """Takes the cell's text, and leaves none outside the table."""
        row = self._row
        assert row is not None
        self.open_cell_depth = 0
        while self._last_rows and self._is_covered(len(row)):
            row.append(_FROM_ABOVE)
            self._builder.spend_merged_cells(1)
        row.append(tidy(text))
        if len(row) > self._width:
            self._width = len(row)
        if self._spans != (1, 1):
            self._spread(row)
        return ""

    def _spread(self, row: list[str]) -> None:
        columns, rows = self._spans
        self._builder.spend_merged_cells(columns)
        first = len(row) - 1
        row += [_FROM_LEFT] * (columns - 1)
        if rows > 1 or rows == 0:  # 0 reaches to the end of its group
            last = len(self._group) + rows - 1 if rows else float("inf")
            self._last_rows.update(dict.fromkeys(range(first, len(row)), last))

    def _is_covered(self, column: int) -> bool:
        return self._last_rows.get(column, 0) >= len(self._group)

    def _end_row(self) -> None:
        row, self._row = self._row, None
        if row is None or not self._last_rows:
            return
        rest = range(len(row), max(self._last_rows) + 1)
        self._builder.spend_merged_cells(len(rest))
        row += [_FROM_ABOVE if self._is_covered(column) else "" for column in rest]
        here = len(self._group)
        self._last_rows = {column: last for column, last in self._last_rows.items() if last > here}

    def as_markdown(self, caption: str) -> str:
        """`caption` is all the text that stood outside the cells."""
        self._end_row()
        rows = [row for row in self._body + self._foot if row]
        if self._is_layout(rows):
            return "\n\n".join(["", caption, *map(_as_paragraphs, rows), ""])
        rows[0] += [""] * (self._width - len(rows[0]))
        lines = [_as_line(row[: self._width]) for row in rows]
        lines.insert(1, "|" + " --- |" * self._width)
        if any(_FROM_ABOVE in row or _FROM_LEFT in row[: self._width] for row in rows):
            lines += ["", _LEGEND]
        return "\n\n".join(["", caption, "\n".join(lines), ""])

    def _is_layout(self, rows: list[list[str]]) -> bool:
        """Old pages and mail use a table as a frame, with most of the text in one cell."""
        if not any(map(any, rows)):
            return True
        with_tables = [row for row in rows if _RULE in "".join(row)]
        if with_tables and all(_RULE in cell for row in with_tables for cell in row if cell):
            return True  # it only sets other tables side by side
        if self._has_headers:
            return False
        largest = max((max(row, key=len) for row in rows), key=len)
        total = sum(sum(map(len, row)) for row in rows)
        is_frame = _RULE in largest or (len(largest) > _LONG_CELL and "\n" in largest)
        return self._width == 1 or (is_frame and 2 * len(largest) > total)


def _as_line(cells: list[str]) -> str:
    line = " | ".join([cell.replace("|", "\\|") for cell in cells])
    return f"| {on_one_line(line)} |"


def _as_paragraphs(row: list[str]) -> str:
    cells = ["" if cell in (_FROM_ABOVE, _FROM_LEFT) else cell for cell in row]
    if sum(map(bool, cells)) > 1 and not any("\n" in cell for cell in cells):
        return _as_line(cells)
    return "\n\n".join(cells)
