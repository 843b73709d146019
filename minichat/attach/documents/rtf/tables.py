"""RTF has no tables, only rows that each say where their cells end on the page."""

from dataclasses import dataclass, field

from minichat.attach.documents.rich_text.blocks import Cell, HtmlBlock, table

_SAME_EDGE = 30  # twentieths of a point


@dataclass
class Layout:
    """Of one cell."""

    right: int = 0
    joins_left: bool = False
    joins_above: bool = False


@dataclass
class RtfTable:
    rows: list[tuple[int, list[tuple[Layout, list[HtmlBlock]]]]] = field(default_factory=list)
    _left: int = 0
    _layouts: list[Layout] = field(default_factory=lambda: [Layout()])  # the last is unfinished
    _cells: list[list[HtmlBlock]] = field(default_factory=list)

    def lay_out(self, word: str, number: int) -> None:
        if word == "trowd":
            self._left, self._layouts = 0, [Layout()]
        elif word == "trleft":
            self._left = number
        elif word == "clmrg":
            self._layouts[-1].joins_left = True
        elif word == "clvmrg":
            self._layouts[-1].joins_above = True
        elif word == "cellx":
            self._layouts[-1].right = number
            self._layouts.append(Layout())

    def end_cell(self, blocks: list[HtmlBlock]) -> None:
        self._cells.append(blocks)

    def end_row(self) -> None:
        layouts = self._layouts[:-1]
        layouts += [Layout() for _ in self._cells[len(layouts) :]]
        self.rows.append((self._left, list(zip(layouts, self._cells, strict=False))))
        self._cells = []

    def take(self) -> list[HtmlBlock]:
        """The rows so far as a table, whose columns lie between all of their edges."""
        if self._cells:
            self.end_row()
        if not self.rows:
            return []
        rows, self.rows = self.rows, []
        edges = {left for left, _ in rows} | {one.right for _, row in rows for one, _ in row}
        column_at, column, last = {}, 0, min(edges)
        for edge in sorted(edges):
            if edge - last > _SAME_EDGE:
                column, last = column + 1, edge
            column_at[edge] = column
        return table([_cells(left, row, column_at) for left, row in rows])


def _cells(
    left: int, row: list[tuple[Layout, list[HtmlBlock]]], column_at: dict[int, int]
) -> list[Cell]:
    column = column_at[left]
    cells = [Cell([], column)] if column else []
    for layout, blocks in row:
        columns = max(column_at[layout.right] - column, 1)
        column += columns
        if layout.joins_left and cells:
            cells[-1].columns += columns
            cells[-1].blocks += blocks
        else:
            cells.append(Cell(blocks, columns, continues=layout.joins_above))
    return cells
