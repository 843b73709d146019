"""Cutting long sheets before they are converted, which takes over a kilobyte for each cell."""

from typing import NamedTuple

from minichat.attach.documents.zip_package import Amendment
from minichat.core.language import phrase


class Sheet(NamedTuple):
    name: str
    xml: bytes
    row_end: bytes  # the tag that ends a row
    cell_end: bytes  # and the one that ends a cell that isn't empty


def fit_sheets(sheets: list[Sheet], cells: int, amendment: Amendment) -> list[bytes]:
    """The XML of each. Short sheets stay whole, and long ones share what is left evenly."""
    counts = [sheet.xml.count(sheet.cell_end) for sheet in sheets]
    shares = [0] * len(sheets)
    for done, index in enumerate(sorted(range(len(sheets)), key=counts.__getitem__)):
        shares[index] = min(counts[index], (cells - sum(shares)) // (len(sheets) - done))
    amendment.cells = sum(shares)
    return [
        sheet.xml if share == count else _first_rows(sheet, share / count, amendment)
        for sheet, share, count in zip(sheets, shares, counts, strict=True)
    ]


def _first_rows(sheet: Sheet, fraction: float, amendment: Amendment) -> bytes:
    xml, row_end = sheet.xml, sheet.row_end
    first, last = xml.find(row_end), xml.rfind(row_end)
    cut = max(first, xml.rfind(row_end, 0, int(len(xml) * fraction)))
    if cut == last:
        return xml
    kept = xml[:cut] + xml[last:]
    rows, total = kept.count(row_end), xml.count(row_end)
    amendment.left_out.append(
        phrase(
            "sheet {name} after {rows:,} of {total:,} rows (no room)",
            name=sheet.name,
            rows=rows,
            total=total,
        )
    )
    return kept
