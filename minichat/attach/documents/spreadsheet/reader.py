"""A workbook of any format, as a table for each sheet, its charts' data and its pictures."""

from minichat.attach.documents.builder import DocumentBuilder, check_size
from minichat.attach.documents.rich_text.cropping import Crop, cropped
from minichat.attach.documents.spreadsheet.addresses import address
from minichat.attach.documents.spreadsheet.chart_cells import ChartCells
from minichat.attach.documents.spreadsheet.hidden import remove_hidden
from minichat.attach.documents.spreadsheet.ods import read_ods
from minichat.attach.documents.spreadsheet.package import Package
from minichat.attach.documents.spreadsheet.sheet import Sheet, SheetDrawing, Workbook
from minichat.attach.documents.spreadsheet.tables import (
    SheetTable,
    chart_table,
    fit_tables,
    sheet_table,
)
from minichat.attach.documents.spreadsheet.xls import read_xls
from minichat.attach.documents.spreadsheet.xlsb import read_xlsb
from minichat.attach.documents.spreadsheet.xlsx import read_xlsx
from minichat.attach.reading import Reading
from minichat.core.language import phrase, plural
from minichat.core.parts import Attachment

XLS_LIMIT = 100_000_000
_ADVICE = phrase("Export the part that matters as PDF or CSV.")


def read_spreadsheet(reading: Reading) -> list[Attachment]:
    """`office` words what goes wrong."""
    reading.file.seek(0)
    if reading.format.container == "zip":
        package = Package(reading)
        return _send(reading, _read_package(reading, package), package)
    check_size(reading, XLS_LIMIT, _ADVICE)
    return _send(reading, read_xls(reading), None)


def _read_package(reading: Reading, package: Package) -> Workbook:
    if "content.xml" in package.names:
        return read_ods(reading, package)
    main = package.related("", "officeDocument")[0]
    if main.endswith(".bin"):
        return read_xlsb(reading, package, main)
    return read_xlsx(reading, package, main)


def _send(reading: Reading, book: Workbook, package: Package | None) -> list[Attachment]:
    builder = DocumentBuilder(reading)
    chart_cells = ChartCells(book, has_hidden=remove_hidden(book, builder))
    tables: list[SheetTable] = []
    pictures: list[tuple[SheetDrawing, str]] = []
    for sheet in book.sheets:
        tables.append(sheet_table(sheet, reading.room.tokens))
        for drawing in sheet.drawings:
            chart = drawing.chart(chart_cells.look_up) if drawing.chart else ""
            if chart:
                tables.append(chart_table(sheet, chart))
            elif drawing.kind == "text box":
                tables.append(SheetTable(sheet.name, f"[Text box: {drawing.text}]", [], 0))
            elif drawing.kind == "picture":
                pictures.append((drawing, _place(sheet, drawing)))
            else:
                book.unread[drawing.kind] += 1
        tables += [SheetTable(sheet.name, line, [], 0) for line in dict.fromkeys(sheet.margins)]

    text, cuts = fit_tables(tables, reading.room.tokens)
    has_content = pictures or len(tables) > len(book.sheets) or any(one.total for one in tables)
    text = builder.fit_text(text if has_content else "")
    for what in [*cuts, *_unread(book)]:
        builder.leave_out(what)
    if package:
        _add_pictures(reading, pictures, package, builder)

    changes: list[str] = [phrase("as Markdown")]
    formulas = sum(len(sheet.formulas) for sheet in book.sheets)
    if formulas:
        changes.append(
            plural(
                "{count:,} formula without a result",
                "{count:,} formulas without a result",
                formulas,
            )
        )
    return builder.finish(text, changes)


def _place(sheet: Sheet, drawing: SheetDrawing) -> str:
    if drawing.area:
        return f"on sheet {sheet.name} at {address(drawing.area.top, drawing.area.left)}"
    return f"on sheet {sheet.name}"


def _unread(book: Workbook) -> list[str]:
    counts = book.unread
    named = {
        "chart": plural("{count:,} chart", "{count:,} charts", counts["chart"]),
        "picture": plural("{count:,} picture", "{count:,} pictures", counts["picture"]),
        "text box": plural("{count:,} text box", "{count:,} text boxes", counts["text box"]),
        "object": plural(
            "{count:,} embedded object", "{count:,} embedded objects", counts["object"]
        ),
    }
    return [named[kind] for kind, count in counts.items() if count]


def _add_pictures(
    reading: Reading,
    pictures: list[tuple[SheetDrawing, str]],
    package: Package,
    builder: DocumentBuilder,
) -> None:
    places: dict[tuple[str, Crop], list[str]] = {}  # a logo may be on every sheet
    for drawing, place in pictures:
        places.setdefault((drawing.member, drawing.crop), []).append(place)
    for number, ((member, crop), where) in enumerate(places.items(), 1):
        data = package.read(member) if builder.has_picture_room else b""
        if crop.cuts and not builder.hidden(phrase("the cropped parts of pictures")):
            data = cropped(reading.name, data, crop)
        builder.add_numbered(number, len(places), data, ", ".join(where[:10]))
