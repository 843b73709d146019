"""Writing a page's lines, with those that stand in columns as Markdown tables.

A PDF has no tables, only text in places. Where the places leave a doubt about the column of a
number, the caller sends the page as an image too.
"""

import re
from itertools import pairwise

from minichat.attach.documents.charts import table_row
from minichat.attach.documents.pdf.lines import PROSE_LETTERS, LinePiece, PrintedLine
from minichat.attach.documents.pdf.runs import LINE_END_HYPHEN

_NUMBER = re.compile(r"\W{0,3}\d[\d\W]*\w{0,3}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_ROW_GAP = 4  # times the font's size. A table ends at a larger one
_WRAPPED_LINES = 4  # that may lie between two rows
_CONTROL = re.compile("[\x00\x02\x03]")


def write_lines(lines: list[PrintedLine]) -> tuple[str, bool]:
    """The text, and whether a number in it may have lost its column or its row."""
    pieces: list[str] = []
    is_doubtful = _has_scattered_rows(lines)
    start = 0
    while start < len(lines):
        end = _table_end(lines, start)
        if end - start > 1:
            table, is_unclear = _table(lines[start:end])
            pieces.append(table)
            is_doubtful = is_doubtful or is_unclear
        else:
            cells = lines[start].cells
            pieces.append(" | ".join(cell.text for cell in cells))
            # A row on its own has nothing to be lined up with.
            is_doubtful = is_doubtful or (len(cells) > 2 and sum(map(_is_number, cells)) > 1)
        start = end
    text = "\n".join(pieces).replace(LINE_END_HYPHEN + "\n", "-").replace(LINE_END_HYPHEN, "-")
    text = _CONTROL.sub("", text).replace("\n\n\n", "\n\n")
    # PDFium may count the two halves of a rare character apart.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.strip(), is_doubtful


def _is_number(cell: LinePiece) -> bool:
    return len(cell.text) < PROSE_LETTERS and bool(_NUMBER.fullmatch(cell.text))


def _overlap(one: LinePiece, other: LinePiece) -> bool:
    return one.left < other.right and other.left < one.right


def _table_end(lines: list[PrintedLine], start: int) -> int:
    end = start + 1
    if len(lines[start].cells) == 1:
        return end
    for index in range(start + 1, len(lines)):
        line, above = lines[index], lines[index - 1].main
        drop = (above.baseline - line.main.baseline) / above.size
        if not -_ROW_GAP < drop < _ROW_GAP or line.main.angle != above.angle:
            break
        if len(line.cells) > 1:
            end = index + 1
            continue
        # A line of one cell may be the rest of a long cell, a subheading or a total.
        under = sum(_overlap(line.cells[0], cell) for cell in lines[start].cells)
        is_remark = index == end and len(lines[index - 1].cells) > 2  # on the row above it
        if (under > 1 and not is_remark) or index - end >= _WRAPPED_LINES:
            break
        if under and _is_number(line.cells[0]):
            end = index + 1
    return end


def _table(lines: list[PrintedLine]) -> tuple[str, bool]:
    columns = _columns(lines)
    rows = []
    is_unclear = False
    for line in lines:
        row = [""] * len(columns)
        for cell in line.cells:
            places = [at for at, column in enumerate(columns) if _overlap(cell, column)] or [0]
            is_astride = len(places) > 1 and (len(line.cells) > 1 or _is_number(cell))
            is_unclear = is_unclear or is_astride or bool(row[places[0]])
            row[places[0]] = f"{row[places[0]]} {cell.text}".lstrip()
        rows.append(row)
    # Numbers set to the right may miss a heading set to the left, and so get their own column.
    is_unclear = is_unclear or not all(rows[0][1:])
    # A table that starts with its numbers has its headings somewhere else, or none.
    first = [cell for cell in lines[0].cells[1:] if not _YEAR.fullmatch(cell.text)]
    is_unclear = is_unclear or (len(columns) > 2 and any(map(_is_number, first)))
    has_numbers = any(_is_number(cell) for line in lines for cell in line.cells)
    rows.insert(1, ["---"] * len(columns))
    return "\n" + "\n".join(map(table_row, rows)) + "\n", is_unclear and has_numbers


def _columns(lines: list[PrintedLine]) -> list[LinePiece]:
    """The fullest rows lay them out, so that a heading over two columns doesn't join them."""
    columns: list[LinePiece] = []
    for line in sorted(lines, key=lambda line: -len(line.cells)):
        for cell in line.cells:
            met = [column for column in columns if _overlap(cell, column)]
            if not met:
                columns.append(LinePiece("", cell.left, cell.right))
            elif len(met) == 1:
                met[0].left = min(met[0].left, cell.left)
                met[0].right = max(met[0].right, cell.right)
    return sorted(columns, key=lambda column: column.left)


def _has_scattered_rows(lines: list[PrintedLine]) -> bool:
    """Whether numbers stand in a column beside text that the file puts somewhere else."""
    ordered = sorted(lines, key=lambda line: (line.main.angle, line.main.baseline))
    beside: set[int] = set()
    for index, (one, other) in enumerate(pairwise(ordered)):
        if abs(other.main.baseline - one.main.baseline) < 0.5 * one.main.size:
            beside.update((index, index + 1))
    numbers = [ordered[at].cells for at in beside if all(map(_is_number, ordered[at].cells))]
    strays = sorted((cell for cells in numbers for cell in cells), key=lambda cell: cell.left)
    return any(_overlap(one, other) for one, other in pairwise(strays))
