"""Excel's XML workbooks: .xlsx, .xlsm and their templates."""

import re
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import UNKNOWN, WHITE, blends
from minichat.attach.documents.numbers_and_dates import BUILT_IN_FORMATS
from minichat.attach.documents.spreadsheet.addresses import LAST_COLUMN, column_number, parse_area
from minichat.attach.documents.spreadsheet.drawings import add_drawings, add_pictures_in_cells
from minichat.attach.documents.spreadsheet.package import (
    Package,
    attribute,
    each_child,
    is_on,
    local_name,
    parse,
)
from minichat.attach.documents.spreadsheet.sheet import CellStyle, Font, Sheet, Workbook
from minichat.attach.reading import Reading

_ROWS_START = re.compile(rb"<(\w+:|)sheetData\b[^<>]*(?<!/)>")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_RECOLOURING = ("conditionalFormatting", "tablePart", "picture")
_PLAIN = CellStyle()


def read_xlsx(reading: Reading, package: Package, main: str) -> Workbook:
    root = package.tree(main)
    relations = package.relations(main)
    listed = root.findall("{*}sheets/{*}sheet")
    from_1904 = any(is_on(one.get("date1904")) for one in root.iterfind("{*}workbookPr"))
    cells = _CellReader(package, main, root)
    book = Workbook()
    for name in root.iterfind("{*}definedNames/{*}definedName"):
        book.names[name.get("name", "")] = name.text or ""
    people = {
        person.get("id", ""): person.get("displayName", "")
        for member in package.related(main, "person")
        for person in package.tree(member)
    }
    for entry in listed:
        allowance = book.allowance(reading, len(listed))
        is_hidden = entry.get("state") in ("hidden", "veryHidden")
        sheet = Sheet(entry.get("name", ""), is_hidden=is_hidden, from_1904=from_1904)
        book.sheets.append(sheet)
        if is_hidden and not attribute(entry, "id"):  # old macro modules are listed like this
            continue
        member = relations[attribute(entry, "id")].target
        xml = package.read(member)
        if not xml:
            raise ValueError("a listed sheet is missing")
        cells.read(sheet, xml, allowance)
        _add_layout(sheet, _without_rows(xml), package, member)
        _add_comments(sheet, package, member, people)
        add_drawings(sheet, package, member)
    add_pictures_in_cells(book, package, cells.rich_values)
    return book


class _CellReader:
    def __init__(self, package: Package, main: str, root: Element) -> None:
        self._with_runs: set[float | str] = set()  # texts whose parts have colours of their own
        self._strings = [
            self._text(item)
            for member in package.related(main, "sharedStrings")
            for item in each_child(package.read(member), "{*}sst")
            if local_name(item) == "si"
        ]
        self._styles: dict[str | None, CellStyle] = {}
        for member in package.related(main, "styles"):
            themes = package.related(main, "theme")
            light = package.tree(themes[0]).find(".//{*}lt1/*") if themes else None
            is_white = light is None or light.get("lastClr", light.get("val", "")).lower() == WHITE
            self._styles = _styles(package.tree(member), WHITE if is_white else UNKNOWN)
        # Programs that write workbooks can't calculate. They store no result, or a 0 and a
        # request that Excel calculate the file when it opens.
        settings = root.iterfind("{*}calcPr")
        self._zero_is_missing = any(is_on(one.get("fullCalcOnLoad")) for one in settings)
        self._shared_formulas: dict[str | None, str] = {}
        self.rich_values: list[tuple[Sheet, int, int, int]] = []  # a cell, and its value's number

    def read(self, sheet: Sheet, xml: bytes, allowance: int) -> None:
        number = filled = 0
        for row in each_child(xml, "*/{*}sheetData"):
            if sheet.cell_count >= allowance and len(row):
                prefix = _ROWS_START.search(xml)
                total = xml.count(b"</%brow>" % prefix[1]) if prefix else 0
                sheet.unread_rows = max(total - filled, 1)
                return
            filled += len(row) > 0
            number = int(row.get("r") or number + 1)
            if is_on(row.get("hidden")) or float(row.get("ht") or 1) == 0:
                sheet.hidden_rows.add(number)
            column = 0
            for cell in row:
                column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                if len(cell):
                    self._add_cell(sheet, number, column, cell)

    def _add_cell(self, sheet: Sheet, row: int, column: int, cell: Element) -> None:
        space = cell.tag[:-1]
        kind = cell.get("t", "n")
        style = self._styles.get(cell.get("s") or "0", _PLAIN)
        value = cell.findtext(space + "v")
        formula = cell.find(space + "f")
        if cell.get("vm"):
            self.rich_values.append((sheet, row, column, int(cell.get("vm", ""))))
        if formula is not None:
            if formula.text:
                self._shared_formulas[formula.get("si")] = f"(as {cell.get('r')}, filled to here)"
            is_empty_text = kind == "str" and value is not None
            if not (value or is_empty_text) or (value == "0" and self._zero_is_missing):
                text = formula.text or self._shared_formulas.get(formula.get("si"), "")
                sheet.put_formula(row, column, text, style)
                return
        inline = cell.find(space + "is")
        if inline is not None:
            content: float | str = self._text(inline)
        elif value and value.strip():
            content = self._value(kind, value)
        else:
            return
        if style.blends and content in self._with_runs:
            style = style._replace(blends=False)
        sheet.put(row, column, content, style)

    def _text(self, item: Element) -> str:
        text = _rich_text(item)
        if len(item) and local_name(item[0]) == "r":
            self._with_runs.add(text)
        return text

    def _value(self, kind: str, stored: str) -> float | str:
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "b":
            return "TRUE" if is_on(stored) else "FALSE"
        if kind == "d":
            return stored.replace("T", " ").removesuffix(" 00:00:00")
        if kind == "n":
            try:
                return float(stored)
            except ValueError:  # some programs don't mark their text as text
                pass
        return _unescaped(stored)


def _styles(root: Element, light: str) -> dict[str | None, CellStyle]:
    """`light` is the first colour of the theme."""
    codes = {str(number): code for number, code in BUILT_IN_FORMATS.items()}
    for one in root.iterfind("{*}numFmts/{*}numFmt"):
        codes[one.get("numFmtId", "")] = one.get("formatCode", "")
    fonts = {str(index): _font(one) for index, one in enumerate(root.iterfind("{*}fonts/{*}font"))}
    named = {"theme 0": light}
    if root.find("{*}colors/{*}indexedColors") is None:
        named["indexed 9"] = WHITE
    inks = {
        str(index): _colour(one.find("{*}color"), named)
        for index, one in enumerate(root.iterfind("{*}fonts/{*}font"))
    }
    grounds = {
        str(index): _ground(one, named)
        for index, one in enumerate(root.iterfind("{*}fills/{*}fill"))
    }
    return {
        str(index): CellStyle(
            codes.get(one.get("numFmtId", ""), ""),
            fonts.get(one.get("fontId", ""), Font()),
            blends(
                inks.get(one.get("fontId", ""), UNKNOWN),
                grounds.get(one.get("fillId", "0"), UNKNOWN),
            ),
        )
        for index, one in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
    }


def _colour(colour: Element | None, named: dict[str, str]) -> str:
    if colour is None or float(colour.get("tint") or 0):
        return UNKNOWN
    if colour.get("theme"):
        name = f"theme {colour.get('theme')}"
        return named.get(name, name)
    return colour.get("rgb", "")[-6:].lower() or named.get(
        f"indexed {colour.get('indexed')}", UNKNOWN
    )


def _ground(fill: Element, named: dict[str, str]) -> str:
    pattern = fill.find("{*}patternFill")
    if pattern is None:  # a gradient
        return UNKNOWN
    if pattern.get("patternType") == "solid":
        return _colour(pattern.find("{*}fgColor"), named)
    return WHITE if pattern.get("patternType", "none") == "none" else UNKNOWN


def _font(properties: Element) -> Font:
    values = {local_name(one): one.get("val", "1") for one in properties}
    return Font(
        is_struck=is_on(values.get("strike")),
        is_raised=values.get("vertAlign") == "superscript",
        is_lowered=values.get("vertAlign") == "subscript",
    )


def _rich_text(item: Element) -> str:
    """Without the phonetic guides, which Excel stores for all typed Japanese and doesn't show."""
    pieces = []
    for child in item:
        name = local_name(child)
        if name == "t":
            pieces.append(child.text or "")
        elif name == "r":
            properties = child.find("{*}rPr")
            font = Font() if properties is None else _font(properties)
            pieces.append(font.applied(child.findtext("{*}t") or ""))
    return _unescaped("".join(pieces))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def _without_rows(xml: bytes) -> Element:
    """Merges and links come after the rows, of which a long sheet has too many to parse."""
    start = _ROWS_START.search(xml)
    if start:
        xml = xml[: start.end()] + xml[xml.rindex(b"</%bsheetData" % start[1]) :]
    return parse(xml)


def _add_layout(sheet: Sheet, root: Element, package: Package, member: str) -> None:
    for one in root.iterfind("{*}cols/{*}col"):
        if is_on(one.get("hidden")) or float(one.get("width") or 1) == 0:
            last = min(int(one.get("max", "0")), LAST_COLUMN)
            sheet.hidden_columns.update(range(int(one.get("min", "1")), last + 1))
    areas = (parse_area(one.get("ref", "")) for one in root.iterfind("{*}mergeCells/*"))
    sheet.merged = [area for area in areas if area]
    relations = package.relations(member)
    for link in root.iterfind("{*}hyperlinks/*"):
        area = parse_area(link.get("ref", ""))
        relation = relations.get(attribute(link, "id"))
        target = relation.target if relation else ""
        if link.get("location"):
            target += f"#{link.get('location')}"
        if area and target:
            sheet.links[area.top, area.left] = target
    for one in root.iterfind("{*}headerFooter/*"):
        sheet.add_margin("header" if one.tag.endswith("Header") else "footer", one.text or "")
    has_rules = any(root.find(f".//{{*}}{name}") is not None for name in _RECOLOURING)
    sheet.is_recoloured = has_rules or bool(package.related(member, "pivotTable"))


def _add_comments(sheet: Sheet, package: Package, member: str, people: dict[str, str]) -> None:
    for name in package.related(member, "threadedComment"):
        for one in package.tree(name):
            area = parse_area(one.get("ref", ""))
            if area:
                author = people.get(one.get("personId", ""), "")
                sheet.add_comment((area.top, area.left), author, one.findtext("{*}text") or "")
    threads = set(sheet.comments)  # each has a copy among the notes, for older programs
    for name in package.related(member, "comments"):
        root = package.tree(name)
        authors = dict(enumerate(one.text or "" for one in root.iterfind("{*}authors/*")))
        for one in root.iterfind("{*}commentList/*"):
            area = parse_area(one.get("ref", ""))
            if area and (area.top, area.left) not in threads:
                text = "".join(map(_rich_text, one.iterfind("{*}text")))
                author = authors.get(int(one.get("authorId") or 0), "")
                sheet.add_comment((area.top, area.left), author, text)
