"""Sheets and their charts as Markdown tables, within the room that they must share."""

from collections.abc import Iterator
from typing import NamedTuple

from minichat.attach.describe import text_tokens
from minichat.attach.documents.charts import table_row
from minichat.attach.documents.spreadsheet.addresses import address, column_letters
from minichat.attach.documents.spreadsheet.sheet import Place, Sheet
from minichat.attach.phrases import NO_ROOM, with_reason
from minichat.core.language import phrase


class SheetTable(NamedTuple):
    sheet: str
    head: str  # which is always sent
    rows: list[str]
    total: int  # of its rows, some of which may already be cut
    is_chart: bool = False

    @property
    def tokens(self) -> int:
        return text_tokens("\n".join(self.rows))


def sheet_table(sheet: Sheet, tokens: int) -> SheetTable:
    """Under column letters and beside row numbers, so that every cell has its address."""
    head = f"## {sheet.name} (hidden)" if sheet.is_hidden else f"## {sheet.name}"
    cells = _with_notes(sheet)
    columns = sorted({column for texts in cells.values() for column in texts})
    if not columns:
        return SheetTable(sheet.name, head, [], sheet.unread_rows)
    head += "\n\n" + table_row(["", *map(column_letters, columns)])
    head += "\n" + table_row(["---"] * (len(columns) + 1))
    rows = (
        table_row([str(row), *(cells[row].get(column, "") for column in columns)])
        for row in sorted(cells)
    )
    return SheetTable(sheet.name, head, _first_rows(rows, tokens), len(cells) + sheet.unread_rows)


def chart_table(sheet: Sheet, markdown: str) -> SheetTable:
    lines = markdown.split("\n")
    rows = lines[4:]  # after its title, an empty line, its series and the rule under them
    return SheetTable(sheet.name, "\n".join(lines[:4]), rows, len(rows), is_chart=True)


def fit_tables(tables: list[SheetTable], tokens: int) -> tuple[str, list[str]]:
    """Short ones stay whole, and long ones share what is left evenly. Also names each cut."""
    left = tokens - sum(text_tokens(table.head) + 1 for table in tables)
    fitted = list(tables)
    for done, index in enumerate(sorted(range(len(tables)), key=lambda at: tables[at].tokens)):
        table, share = tables[index], left // (len(tables) - done)
        if table.tokens > share:
            fitted[index] = table._replace(rows=_first_rows(iter(table.rows), share))
        left -= fitted[index].tokens
    cuts = [_cut_named(table) for table in fitted if len(table.rows) < table.total]
    return "\n\n".join("\n".join([table.head, *table.rows]) for table in fitted), cuts


def _with_notes(sheet: Sheet) -> dict[int, dict[int, str]]:
    cells = {row: dict(texts) for row, texts in sheet.rows.items()}
    last_read = max(cells, default=0)

    def add(place: Place, note: str) -> None:
        row, column = place
        if row <= last_read or not sheet.unread_rows:
            texts = cells.setdefault(row, {})
            texts[column] = f"{texts.get(column, '')} {note}".lstrip()

    for area in sheet.merged:
        if area.left in cells.get(area.top, {}):
            add((area.top, area.left), f"[Merged to {address(area.bottom, area.right)}]")
    for (row, column), target in sheet.links.items():
        if target.removeprefix("mailto:") not in ("", sheet.rows.get(row, {}).get(column)):
            add((row, column), f"[Link: {target}]")
    for place, comment in sheet.comments.items():
        add(place, comment)
    return cells


def _first_rows(rows: Iterator[str], tokens: int) -> list[str]:
    kept = []
    for row in rows:
        tokens -= text_tokens(row + "\n")
        if tokens < 0:
            break
        kept.append(row)
    return kept


def _cut_named(table: SheetTable) -> str:
    if table.is_chart:
        what = phrase(
            "a chart on sheet {name} after {rows:,} of {total:,} rows",
            name=table.sheet,
            rows=len(table.rows),
            total=table.total,
        )
    else:
        what = phrase(
            "sheet {name} after {rows:,} of {total:,} rows",
            name=table.sheet,
            rows=len(table.rows),
            total=table.total,
        )
    return with_reason(what, NO_ROOM)
