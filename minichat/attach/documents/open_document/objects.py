"""The formulas and charts of an OpenDocument file, each of which is a small document inside it."""

import re
from xml.etree.ElementTree import Element, tostring

from minichat.attach.documents.charts import table_row
from minichat.attach.documents.rich_text.tree import child


def formula_as_html(math: Element) -> str:
    return tostring(math, "unicode", method="html")


def chart_as_table(root: Element) -> str:
    """Markdown of the chart's own copy of its data, or nothing if it has none."""
    chart = child(root, "body/chart/chart")
    rows = [[_cell(cell) for cell in row] for row in chart.iter("table-row")]
    if len(rows) < 2:
        return ""
    heading = f"Chart ({re.sub('.*:', '', chart.get('class', ''))})"
    if title := _words(child(chart, "title")):
        heading += f": {title}"
    if axes := [_words(one) for one in chart.iterfind("plot-area/axis/title")]:
        heading += f"; axes: {', '.join(axes)}"
    for domain in chart.iter("domain"):  # the column that a scatter chart takes its x from
        if found := re.search(r"\.\$([A-Z])\$\d+:\.\$\1\$", domain.get("cell-range-address", "")):
            column = ord(found[1]) - ord("A")
            rows[0][column : column + 1] = ["x"]
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join([f"[{heading}]", "", *map(table_row, rows)])


def _cell(cell: Element) -> str:
    value = cell.get("value", _words(cell))
    return "" if value.lower() == "nan" else value


def _words(element: Element) -> str:
    return " ".join("".join(one.itertext()) for one in element.iter("p"))
