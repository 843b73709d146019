"""Paragraphs, lists and tables, and their HTML."""

import re
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import NamedTuple

from minichat.attach.documents.rich_text.spans import TextRun, as_drawn, plain_text, to_html

BULLET = "•"
MOST_COLUMNS = 1000
_MARKS = set("☐☑☒✓✔✗✘🗸🗹🗴🗵🗶🗷")  # bullets that say something
_PLAIN_NUMBER = re.compile(r"(0|[1-9][0-9]{0,8})\.")


class HtmlBlock(NamedTuple):
    html: str
    label: str = ""  # of an item of a list: BULLET, or its number as the page shows it
    level: int = 0  # of an item, from 0


@dataclass
class Cell:
    blocks: list[HtmlBlock]
    columns: int = 1
    continues: bool = False  # it is merged with the cell above
    rows: int = 1


def paragraph(
    spans: list[TextRun], *, heading: int = 0, label: str = "", level: int = 0
) -> list[HtmlBlock]:
    """One block, or none if there is nothing to see."""
    if not plain_text(spans).strip() and label in ("", BULLET):
        return []
    html = to_html(spans)
    if heading:
        tag = f"h{min(heading, 6)}"
        number = "" if label == BULLET else escape(label)
        return [HtmlBlock(f"<{tag}>{number} {html.replace('<br>', ' ')}</{tag}>")]
    if label:
        return [HtmlBlock(html, label, level)]
    return [HtmlBlock(f"<p>{html}</p>")]


def bullet(text: str, font: str) -> str:
    """The label of an item that isn't numbered."""
    drawn = as_drawn(text, font).strip()
    return drawn if drawn in _MARKS or len(drawn) > 1 else BULLET


def quote(blocks: list[HtmlBlock]) -> list[HtmlBlock]:
    return [HtmlBlock(f"<blockquote>{join(blocks)}</blockquote>")] if blocks else []


def table(rows: list[list[Cell]]) -> list[HtmlBlock]:
    """Each row has a cell for every column, or for every run of columns that are merged."""
    above: dict[int, Cell] = {}  # by their first column
    kept_rows = []
    for row in rows:
        column, kept, starts = 0, [], {}
        for cell in row:
            cell.columns = min(max(cell.columns, 1), MOST_COLUMNS)
            origin = above.get(column)
            if cell.continues and origin and origin.columns == cell.columns:
                origin.rows += 1
                starts[column] = origin
            else:
                kept.append(cell)
                starts[column] = cell
            column += cell.columns
        above = starts
        kept_rows.append(kept)
    if not any(cell.blocks for row in kept_rows for cell in row):
        return []
    html = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in kept_rows)
    return [HtmlBlock(f"<table>{html}</table>")]


def _cell(cell: Cell) -> str:
    spans = ""
    if cell.columns > 1:
        spans += f' colspan="{cell.columns}"'
    if cell.rows > 1:
        spans += f' rowspan="{cell.rows}"'
    # Markdown has no lists inside a cell, so their labels become text.
    lines = (
        f"<p>{escape(block.label)} {block.html}</p>" if block.label else block.html
        for block in cell.blocks
    )
    return f"<td{spans}>{''.join(lines)}</td>"


def join(blocks: list[HtmlBlock]) -> str:
    pieces = []
    for are_items, group in groupby(blocks, lambda block: bool(block.label)):
        if are_items:
            pieces.append(_list(list(group)))
        else:
            pieces += [block.html for block in group]
    return "".join(pieces)


def _list(items: list[HtmlBlock]) -> str:
    """Markdown can only count 1. 2. 3., so any other label is written out after a bullet."""
    families: list[
        tuple[HtmlBlock, list[HtmlBlock]]
    ] = []  # each item with the deeper ones after it
    for item in items:
        if families and item.level > families[-1][0].level:
            families[-1][1].append(item)
        else:
            families.append((item, []))
    pieces, closing, previous = [], "", 0
    for item, children in families:
        html = item.html + _list(children)
        if _PLAIN_NUMBER.fullmatch(item.label):
            number = int(item.label[:-1])
            if closing != "</ol>" or number != previous + 1:
                pieces.append(f'{closing}<ol start="{number}">')
            closing, previous = "</ol>", number
        else:
            if closing != "</ul>":
                pieces.append(f"{closing}<ul>")
            closing = "</ul>"
            if item.label != BULLET:
                html = f"{escape(item.label)} {html}"
        pieces.append(f"<li>{html}</li>")
    return "".join(pieces) + closing
