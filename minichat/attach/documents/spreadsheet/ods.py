"""OpenDocument spreadsheets."""

import io
import re
from functools import partial
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from minichat.attach.documents.charts import LookUp, Series, series_as_markdown
from minichat.attach.documents.rich_text.cropping import WHOLE
from minichat.attach.documents.spreadsheet.addresses import LAST_COLUMN, LAST_ROW, Area
from minichat.attach.documents.spreadsheet.ods_styles import SheetStyles
from minichat.attach.documents.spreadsheet.package import Package, attribute, local_name
from minichat.attach.documents.spreadsheet.sheet import Sheet, SheetDrawing, Workbook
from minichat.attach.reading import Reading

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


def read_ods(reading: Reading, package: Package) -> Workbook:
    xml = package.read("content.xml")
    sheet_count = max(xml.count(b"<table:table "), 1)
    styles = SheetStyles()
    styles.add(package.tree("styles.xml"))
    book = Workbook()
    reader = None
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        tag = element.tag
        if event == "start":
            if tag == _TABLE + "table":
                allowance = book.allowance(reading, sheet_count)
                is_hidden = element.get(_TABLE + "style-name") in styles.hidden_sheets
                sheet = Sheet(element.get(_TABLE + "name", ""), is_hidden=is_hidden)
                for place, text in styles.margins.get(element.get(_TABLE + "style-name", ""), []):
                    sheet.add_margin(place, text.replace("&", "&&"))
                reader = _SheetReader(sheet, package, styles, allowance)
                # A table with a source is the stored copy of a sheet in another file.
                if not sheet.name.startswith("'file:"):
                    book.sheets.append(sheet)
        elif tag == _OFFICE + "automatic-styles":
            styles.add(element)
        elif reader and tag == _TABLE + "table-row":
            reader.add_row(element)
            element.clear()
        elif reader and tag == _TABLE + "table-column":
            reader.add_columns(element)
        elif reader and tag.endswith("}conditional-format"):
            sheet.is_recoloured = True
        elif reader and tag == _TABLE + "shapes":
            for shape in element:
                reader.add_drawing(shape, None)
    return book


class _SheetReader:
    def __init__(self, sheet: Sheet, package: Package, styles: SheetStyles, allowance: int) -> None:
        self._sheet = sheet
        self._package = package
        self._styles = styles
        self._allowance = allowance
        self._column_styles: list[str] = []
        self._next_row = 1

    def add_columns(self, element: Element) -> None:
        done = len(self._column_styles)
        count = min(int(element.get(_TABLE + "number-columns-repeated", "1")), LAST_COLUMN - done)
        self._column_styles += [element.get(_TABLE + "default-cell-style-name", "")] * count
        if element.get(_TABLE + "visibility", "visible") != "visible":
            self._sheet.hidden_columns.update(range(done + 1, done + count + 1))

    def add_row(self, element: Element) -> None:
        count = int(element.get(_TABLE + "number-rows-repeated", "1"))
        rows = range(self._next_row, min(self._next_row + count, LAST_ROW + 1))
        self._next_row += count
        if element.get(_TABLE + "visibility", "visible") != "visible":
            self._sheet.hidden_rows.update(rows)
        if not any(map(_has_content, element)):
            return
        for row in rows:
            if self._sheet.cell_count >= self._allowance or row - rows.start >= self._allowance:
                self._sheet.unread_rows += rows.stop - row
                return
            first = 1
            for cell in element:
                repeats = int(cell.get(_TABLE + "number-columns-repeated", "1"))
                if _has_content(cell):
                    for column in range(first, min(first + repeats, LAST_COLUMN + 1)):
                        self._add_cell(row, column, cell)
                first += repeats

    def _add_cell(self, row: int, column: int, cell: Element) -> None:
        sheet = self._sheet
        name = cell.get(_TABLE + "style-name", "")
        if not name and column <= len(self._column_styles):
            name = self._column_styles[column - 1]
        style = self._styles.cell(name)
        paragraphs = cell.findall(_TEXT + "p")
        if any(map(len, paragraphs)):  # a span or a link has its own colour
            style = style._replace(blends=False)
        shown = "\n".join(map(self._styles.text, paragraphs))
        kind, formula = cell.get(_OFFICE + "value-type"), cell.get(_TABLE + "formula")
        if formula and not (kind or paragraphs):
            sheet.put_formula(row, column, formula.partition("=")[2], style)
        elif attribute(cell, "value-type") == "error" or shown.startswith(("#", "Err:")):
            sheet.put(row, column, shown, style)
        else:
            value, code = _value(cell, shown)
            if isinstance(value, str) or not code or style.code:
                code = style.code
            if kind == "time":
                code = "[h]:mm"
            sheet.put(row, column, value, style._replace(code=code))
        # A format such as ;;; leaves a value with nothing to show.
        if paragraphs and not shown.strip() and cell.get(_OFFICE + "value") != "0":
            sheet.hidden_cells.add((row, column))

        rows = int(cell.get(_TABLE + "number-rows-spanned", "1"))
        columns = int(cell.get(_TABLE + "number-columns-spanned", "1"))
        if rows * columns > 1:
            sheet.merged.append(Area(row, column, row + rows - 1, column + columns - 1))
        for child in cell:
            if child.tag == _TEXT + "p":
                for link in child.iter(_TEXT + "a"):
                    sheet.links.setdefault((row, column), attribute(link, "href"))
            elif child.tag == _OFFICE + "annotation":
                author = child.findtext("{*}creator") or ""
                sheet.add_comment((row, column), author, self._words(child))
            else:
                self.add_drawing(child, Area(row, column, row, column))

    def add_drawing(self, shape: Element, area: Area | None) -> None:
        drawings = self._sheet.drawings
        embedded, image = shape.find(_DRAW + "object"), shape.find(_DRAW + "image")
        if local_name(shape) in ("g", "a"):
            for child in shape:
                self.add_drawing(child, area)
        elif embedded is not None:
            folder = attribute(embedded, "href").removeprefix("./").rstrip("/")
            chart = self._package.tree(f"{folder}/content.xml").find(".//{*}chart/{*}chart")
            if chart is None:
                drawings.append(SheetDrawing("object", area))
            else:
                drawings.append(
                    SheetDrawing("chart", area, chart=partial(_chart_as_markdown, chart))
                )
        elif image is not None:
            crop = self._styles.crops.get(attribute(shape, "style-name"), WHOLE)
            member = attribute(image, "href")
            drawings.append(SheetDrawing("picture", area, member=member, crop=crop))
        elif self._words(shape):
            drawings.append(SheetDrawing("text box", area, text=self._words(shape)))

    def _words(self, holder: Element) -> str:
        return " ".join(map(self._styles.text, holder.iter(_TEXT + "p"))).strip()


def _has_content(cell: Element) -> bool:
    return bool(len(cell) or cell.get(_OFFICE + "value-type") or cell.get(_TABLE + "formula"))


def _value(cell: Element, shown: str) -> tuple[float | str, str]:
    """With the format code that its kind calls for, should the cell have none."""
    kind = cell.get(_OFFICE + "value-type")
    number = cell.get(_OFFICE + "value")
    if number and kind == "percentage":
        return float(number), "0%"
    if number and kind == "currency":
        return float(number), f'0" {cell.get(_OFFICE + "currency", "")}"'
    if number and kind == "float":
        return float(number), ""
    if kind == "date":
        date = cell.get(_OFFICE + "date-value", shown)
        return date.replace("T", " ").removesuffix(" 00:00:00"), ""
    if kind == "boolean":
        return cell.get(_OFFICE + "boolean-value", shown).upper(), ""
    duration = _DURATION.fullmatch(cell.get(_OFFICE + "time-value", ""))
    if duration:
        days, hours, minutes, seconds = (float(part or 0) for part in duration.groups()[1:])
        days += hours / 24 + minutes / 1440 + seconds / 86_400
        return -days if duration[1] else days, "[h]:mm"
    return shown or cell.get(_OFFICE + "string-value", ""), ""


def _chart_as_markdown(chart: Element, look_up: LookUp) -> str:
    def points(holder: Element | None, name: str = "cell-range-address") -> dict[int, str]:
        if holder is None or not attribute(holder, name):
            return {}
        # From Sales.B2:Sales.B9 to Sales!B2:B9.
        sheet = r"\$?('(?:[^']|'')+'|[^.' ]*)\."
        areas = re.findall(rf"{sheet}([$\w]+)(?::{sheet}([$\w]+))?", attribute(holder, name))
        return look_up(",".join(f"{on}!{start}:{end or start}" for on, start, _, end in areas), {})

    def title(holder: Element) -> str:
        return " ".join("".join(one.itertext()).strip() for one in holder.iterfind("{*}title"))

    found = []
    labels = points(chart.find(".//{*}categories"))
    for one in chart.iterfind(".//{*}series"):
        kind = (attribute(one, "class") or attribute(chart, "class")).removeprefix("chart:")
        name = " ".join(points(one, "label-cell-address").values())
        values, sizes = points(one, "values-cell-range-address"), {}
        domains = [points(domain) for domain in one.iterfind("{*}domain")]
        if kind == "bubble" and domains:
            values, sizes = domains.pop(0), values
        labels = domains[0] if domains else labels  # later series share the x of the first
        found.append(Series(kind, name, labels, values, sizes))
    axes = [title(axis) for axis in chart.iterfind(".//{*}axis")]
    return series_as_markdown(title(chart), axes, found)
