"""Workbooks in each format."""

import datetime
import io
import random
import re
import struct
from decimal import Decimal

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from PIL import Image

from minichat.attach.describe import estimate_tokens
from minichat.attach.documents.numbers_and_dates import written
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from tests.support import documents
from tests.support.damage import count_refusals
from tests.support.documents import open_document, png, rezipped


@pytest.fixture
def read(attach):
    def read(path, **target):
        attachment, sent = attach(path, target=Target(**target))
        return attachment, sent.decode()

    return read


def column(text):
    """The first cell of each row."""
    return re.findall(r"^\| \d+ \| (.*?) \|", text, re.MULTILINE)


def xlsx(path, cells):
    """Each cell is a value and a format, down column A."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, (value, code) in enumerate(cells):
            sheet.write(row, 0, value, book.add_format({"num_format": code}))
    return path


def xls(path, cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    styles = {code: xlwt.easyxf(num_format_str=code) for _, code in cells}
    for row, (value, code) in enumerate(cells):
        sheet.write(row, 0, value, styles[code])
    book.save(path)
    return path


def record(kind, data=b""):
    head = bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])
    size = len(data)
    return head + (bytes([size]) if size < 128 else bytes([size & 127 | 128, size >> 7])) + data


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def relations(**targets):
    links = (f'<Relationship Id="{k}" Type="x/{k}" Target="{v}"/>' for k, v in targets.items())
    return f"<Relationships>{''.join(links)}</Relationships>"


def xlsb(path, cells, hidden_row=None, more=b""):
    """It also has a very hidden copy of its sheet if it has a hidden row."""
    formats = styles = rows = b""
    for row, (value, code) in enumerate(cells):
        formats += record(44, struct.pack("<H", 200 + row) + wide(code))
        styles += record(47, struct.pack("<3H", 0, 200 + row, 0))
        rows += record(0, struct.pack("<IIHBB", row, 0, 300, 0, 16 * (row == hidden_row)))
        rows += record(5, struct.pack("<IId", 0, row, value))
    sheets = record(156, bytes(8) + wide("worksheet") + wide("Sheet1"))
    if hidden_row is not None:
        sheets += record(156, b"\2" + bytes(7) + wide("worksheet") + wide("Pay"))
    members = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": relations(officeDocument="xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": relations(worksheet="sheet.bin", styles="styles.bin"),
        "xl/workbook.bin": sheets,
        "xl/styles.bin": formats + record(43, bytes(8)) + record(617) + styles,
        "xl/sheet.bin": rows + more,
    }
    return documents.zipped(path, members)


FORMATS = [
    (-1200, "#,##0.00;[Red]#,##0.00", "-1200.00"),
    (-1200, '"$"#,##0;("$"#,##0)', "-$1200"),
    (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "-$5.00"),
    (-7, '0" Cr";0" Dr"', "-7 Dr"),
    (0.004, "0%", "0.4%"),
    (12, '0"%"', "12%"),
    (1234567, "#,##0,", "1234567"),
    (1234567, '0.0,," M€"', "1234567€"),
    (1234567, '[>999999]0.0,,"M";0', "1234567"),
    (123456, '0\\.0,"万"', "123456"),
    (123456, '0"."0000"万"', "123456"),
    (2.345, '0.0" kg"', "2.345 kg"),
    (3.5, "#,##0.00\\ [$€-407]", "3.50 €"),
    (501, "00000", "00501"),
    (5551234, "000\\-0000", "555-1234"),
    (0.75, "# ?/?", "0.75"),
    (12345678, "0.00E+00", "12345678"),
    (0.1 + 0.2, "General", "0.3"),
    (1, '"Yes";;"No"', "1 (shown as Yes)"),
    (46090, 'yyyy"年"m"月"d"日"', "2026-03-09"),
    (46090.5, "d-mmm", "2026-03-09 12:00:00"),
    (59, "yyyy-mm-dd", "1900-02-28"),
    (-3, "yyyy-mm-dd", "-3"),
    (0.75, "h:mm AM/PM", "18:00:00"),
    (1.25, "[h]:mm", "30:00:00"),
    (61.5 / 86400, "mm:ss.0", "00:01:01.500"),
]


@pytest.mark.parametrize("make", [xlsx, xls, xlsb])
def test_a_format_gives_a_unit_or_a_date_and_costs_no_sign_or_digit(tmp_path, read, make):
    path = make(tmp_path / "a", [case[:2] for case in FORMATS])
    assert column(read(path)[1]) == [case[2] for case in FORMATS]


@pytest.mark.parametrize("make", [xlsx, xls, xlsb])
def test_random_values_under_random_formats_come_back(tmp_path, read, make):
    rng = random.Random(24)
    cells = []
    for _ in range(300):
        value = Decimal(rng.randrange(-(10**12), 10**12)).scaleb(-rng.randrange(14))
        digits = rng.choice(["0", "#,##0", "0.00", "#,##0,", "0.0,,", "0%", "0.0E+00", "# ?/?"])
        code = rng.choice(["{}", '"$"{}', '{}" kg"', "[$¥-804]{}"]).format(digits)
        code = rng.choice(["{0}", "{0};[Red]{0}", "{0};({0})", '{0};-{0};"-"']).format(code)
        cells.append((value, code))
    text = read(make(tmp_path / "a", [(float(value), code) for value, code in cells]))[1]
    for sent, (value, code) in zip(column(text), cells, strict=True):
        number = Decimal(re.sub("[$¥%]| kg", "", sent))
        assert number == (value * 100 if "%" in code else value), (sent, code)
        assert ("%" in sent, "$" in sent) == ("%" in code, '"$"' in code)


def test_random_moments_come_back_from_either_epoch():
    rng = random.Random(24)
    for _ in range(300):
        moment = datetime.datetime(1905, 1, 1) + datetime.timedelta(0, rng.randrange(6 * 10**9))
        for epoch in (datetime.datetime(1899, 12, 30), datetime.datetime(1904, 1, 1)):
            days = (moment - epoch) / datetime.timedelta(1)
            sent = written(days, "m/d/yy", from_1904=epoch.year == 1904)
            assert datetime.datetime.fromisoformat(sent) == moment


def test_chinese_dates_that_are_named_by_number_are_dates(tmp_path, read):
    cells = [(46090, number) for number in (27, 30, 31, 57, 58)] + [(0.395833333333, 32)]
    assert column(read(xlsx(tmp_path / "a", cells))[1]) == ["2026-03-09"] * 5 + ["09:30:00"]


def test_members_are_found_whatever_their_letter_case(tmp_path, read):
    def rename(members):
        members["xl/SharedStrings.xml"] = members.pop("xl/sharedStrings.xml")

    assert column(read(rezipped(xlsx(tmp_path / "a", [("Ana", "@")]), rename))[1]) == ["Ana"]


def test_a_missing_sheet_is_not_taken_for_an_empty_one(tmp_path, read):
    path = hiding_xlsx(tmp_path / "a")
    with pytest.raises(AttachmentError, match="broken"):
        read(rezipped(path, lambda members: members.pop("xl/worksheets/sheet2.xml")))


def test_cells_have_addresses_and_their_notes_stand_in_them(tmp_path, read):
    with xlsxwriter.Workbook(tmp_path / "a") as book:
        sheet = book.add_worksheet("Costs")
        sheet.merge_range("C4:D4", "a|b\nc", book.add_format({"font_strikeout": True}))
        sheet.write_url("C6", "https://example.com/desk", string="desk")
        sheet.write("D6", 120)
        sheet.write_comment("D6", "Too high", {"author": "Kim"})
        sheet.write_rich_string("C7", "10", book.add_format({"font_script": 1}), "6")
        sheet.write_formula("D7", "=6*7", value=42)
        sheet.write_formula("D8", "=SUM(D6:D7)")  # stored as 0
        sheet.write("XFD1048576", 0)
        sheet.insert_textbox("F1", "Draft")
        sheet.insert_image("F9", "a.png", {"image_data": io.BytesIO(png())})
    attachment, text = read(tmp_path / "a")
    assert text.splitlines() == [
        "## Costs",
        "",
        "|  | C | D | XFD |",
        "| --- | --- | --- | --- |",
        "| 4 | ~~a\\|b<br>c~~ [Merged to D4] |  |  |",
        "| 6 | desk [Link: https://example.com/desk] | 120 [Comment by Kim: Too high] |  |",
        "| 7 | 10<sup>6</sup> | 42 |  |",
        "| 8 |  | =SUM(D6:D7) |  |",
        "| 1048576 |  |  | 0 |",
        "",
        "[Text box: Draft]",
    ]
    assert attachment.changes == ("as Markdown", "1 formula without a result")
    assert [part.note for part in attachment.more] == ["picture 1, on sheet Costs at F9"]


def test_only_the_shown_part_of_a_picture_is_sent(tmp_path, read, blobs):
    with xlsxwriter.Workbook(tmp_path / "a") as book:
        book.add_worksheet().insert_image("A1", "a.png", {"image_data": io.BytesIO(png())})

    def crop(members):
        name, cut = "xl/drawings/drawing1.xml", b'<a:srcRect r="50000"/><a:stretch>'
        members[name] = members[name].replace(b"<a:stretch>", cut)

    attachment, _ = read(rezipped(tmp_path / "a", crop))
    assert Image.open(io.BytesIO(blobs.read(attachment.more[0].sha256))).size == (32, 48)
    assert attachment.has_hidden


def hiding_xlsx(path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [("item", "price", "Pay"), ("widget", 100, 999), ("Pay", 999, 999)]:
        sheet.append(row)
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["C"].hidden = True
    sheet["C2"].comment = Comment("999", "Kim")
    sheet["A4"], sheet["B4"] = "='Pay'!A1", 999
    sheet["B4"].number_format = ";;;"
    sheet["A2"].hyperlink = "#Pay!A1"
    pay = book.create_sheet("Pay")
    pay.append([999])
    pay.sheet_state = "veryHidden"
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 1, 3, 3), titles_from_data=True)
    chart.add_data(Reference(pay, 1, 1, 1, 1))
    chart.set_categories(Reference(sheet, 1, 2, 1, 3))
    sheet.add_chart(chart, "E5")
    book.save(path)
    return path


def hiding_xls(path):
    book = xlwt.Workbook()
    sheet, pay = book.add_sheet("Quote"), book.add_sheet("Pay")
    for row, col, value in [(0, 0, 100), (0, 1, 999), (1, 0, 999)]:
        sheet.write(row, col, value)
    sheet.row(1).hidden = sheet.col(1).hidden = True
    pay.write(0, 0, 999)
    pay.visibility = 2
    book.save(path)
    return path


def hiding_xlsb(path):
    beside = record(0, bytes(12)) + record(5, struct.pack("<IId", 1, 0, 999))
    hidden_column = record(60, struct.pack("<4IH", 1, 1, 2000, 0, 1))
    return xlsb(path, [(100, "0"), (999, "0")], hidden_row=1, more=beside + hidden_column)


def ods_cell(value, more=""):
    return f'<table:table-cell office:value-type="float" office:value="{value}" {more}/>'


def ods(path, sheets, styles=""):
    def add_styles(members):
        spaces = 'xmlns:style="urn:style" xmlns:number="urn:number"'
        added = f"<office:automatic-styles {spaces}>{styles}</office:automatic-styles><office:body>"
        members["content.xml"] = members["content.xml"].replace(b"<office:body>", added.encode())

    return rezipped(open_document(path, "spreadsheet", sheets), add_styles)


def hiding_ods(path):
    sheets = f"""<table:table table:name="Quote">
        <table:table-column/><table:table-column table:visibility="collapse"/>
        <table:table-row>{ods_cell(100)}{ods_cell(999)}</table:table-row>
        <table:table-row table:visibility="filter">{ods_cell(999)}</table:table-row></table:table>
        <table:table table:name="Pay" table:style-name="off">
        <table:table-row>{ods_cell(999)}</table:table-row></table:table>"""
    off = '<style:table-properties table:display="false"/>'
    return ods(path, sheets, f'<style:style style:name="off">{off}</style:style>')


@pytest.mark.parametrize("make", [hiding_xlsx, hiding_xls, hiding_xlsb, hiding_ods])
def test_what_is_hidden_stays_home_unless_it_is_asked_for(tmp_path, read, make):
    attachment, text = read(make(tmp_path / "a"))
    assert "100" in text and "999" not in text and "Pay" not in text
    assert "[Left out: 1 sheet, 1 row, 1 column" in text and attachment.has_hidden
    attachment, text = read(tmp_path / "a", with_hidden=True)
    assert text.count("999") >= 3 and "## Pay (hidden)" in text and not attachment.has_hidden


def test_printed_headers_and_footers_go_from_every_format(tmp_path, read):
    header, footer = "&C&BCosts && fees", "Page &P of &N"
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    sheet.write(0, 0, 1)
    sheet.header_str, sheet.footer_str = header.encode(), footer.encode()
    book.save(tmp_path / "a.xls")
    margins = record(479, bytes(2) + wide(header) + wide(footer) + b"\xff" * 16)
    xlsb(tmp_path / "a.xlsb", [(1, "0")], more=margins)
    styles = """<style:master-page style:name="m">
        <style:header><text:p>Costs &amp; fe<text:span>es</text:span></text:p></style:header>
        <style:header-left style:display="false"><text:p>Old</text:p></style:header-left>
        <style:footer><text:p>Page <text:page-number>1</text:page-number></text:p></style:footer>
        </style:master-page><style:style style:name="t" style:master-page-name="m"/>"""
    rows = f"<table:table-row>{ods_cell(1)}</table:table-row>"
    ods(tmp_path / "a.ods", f'<table:table table:style-name="t">{rows}</table:table>', styles)
    for name in ("a.xls", "a.xlsb", "a.ods"):
        assert read(tmp_path / name)[1].endswith("| 1 |\n\n[Page header: Costs & fees]")


def white_xlsx(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 100, book.add_format({"color": "white", "bg_color": "navy"}))
        sheet.write(1, 0, 999, book.add_format({"color": "white"}))
    return path


def white_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    sheet.write(0, 0, 100, xlwt.easyxf("font: color white; pattern: pattern solid, fore_color red"))
    sheet.write(1, 0, 999, xlwt.easyxf("font: color white"))
    book.save(path)
    return path


def white_xlsb(path):
    styles = record(43, bytes(12) + b"\5\0\0\0\xff\xff\xff\xff")
    styles += record(45, bytes(12)) + record(45, b"\1\0\0\0\5\0\0\0\0\0\x80\xff") + record(617)
    styles += b"".join(record(47, struct.pack("<4H", 0, 0, 0, fill)) for fill in (1, 0))
    xlsb(path, [(100, "0"), (999, "0")])
    return rezipped(path, lambda members: members.update({"xl/styles.bin": styles}))


def white_ods(path):
    styles = """<style:style style:name="w"><style:text style:color="#FFFFFF"/></style:style>
        <style:style style:name="f" style:parent-style-name="w">
        <style:cell style:background-color="#000080"/></style:style>"""
    cells = ods_cell(100, 'table:style-name="f"') + ods_cell(999, 'table:style-name="w"')
    return ods(
        path, f"<table:table><table:table-row>{cells}</table:table-row></table:table>", styles
    )


@pytest.mark.parametrize("make", [white_xlsx, white_xls, white_xlsb, white_ods])
def test_a_white_cell_stays_home_unless_it_is_filled(tmp_path, read, make):
    text = read(make(tmp_path / "a"))[1]
    assert "100" in text and "999" not in text and "[Left out: 1 cell (hidden" in text
    assert "999" in read(tmp_path / "a", with_hidden=True)[1]


@pytest.mark.parametrize("how", ["rule", "table", "format", "runs", "chart"])
def test_a_white_cell_goes_where_it_may_show(tmp_path, read, how):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        white = book.add_format({"color": "white", "num_format": "[Red]0" * (how == "format")})
        sheet.write(1, 0, 417, white)
        if how == "rule":
            sheet.conditional_format("A2", {"type": "2_color_scale"})
        elif how == "table":
            sheet.add_table("A1:A2")
        elif how == "runs":
            sheet.write_rich_string(1, 0, "a ", book.add_format({"color": "red"}), "417", white)
        elif how == "chart":
            chart = book.add_chart({"type": "bar"})
            chart.add_series({"values": "=Sheet1!$A$2:$A$3"})
            sheet.insert_chart("C1", chart)
    assert read(tmp_path / "a.xlsx")[1].count("417") == 1


def test_a_chart_that_a_script_wrote_gets_its_data_from_the_shown_cells(tmp_path, read):
    text = read(hiding_xlsx(tmp_path / "a"))[1]
    assert "[Chart (bar)]\n\n|  | price |\n| --- | --- |\n| widget | 100 |\n\n" in text


def test_an_open_document_has_its_units_dates_repeats_and_notes(tmp_path, read):
    cells = [
        ods_cell(-2.345, 'table:style-name="weight" table:number-columns-repeated="2"'),
        '<table:table-cell office:value-type="percentage" office:value="0.004"/>',
        '<table:table-cell office:value-type="date" office:date-value="2026-03-09"/>',
        '<table:table-cell office:value-type="time" office:time-value="PT30H00M00S"/>',
        '<table:table-cell table:formula="of:=1+2"/>',
        f"<table:table-cell>{documents.ODF_COMMENT}{documents.ODF_PICTURE}</table:table-cell>",
    ]
    rows = '<table:table-row table:number-rows-repeated="4"><table:table-cell/></table:table-row>'
    rows += f"<table:table-row>{''.join(cells)}</table:table-row>"
    styles = """<number:number-style style:name="kg"><number:number number:decimal-places="1"/>
        <number:text> kg</number:text></number:number-style>
        <style:style style:name="weight" style:data-style-name="kg"/>"""
    path = ods(tmp_path / "a", f'<table:table table:name="S">{rows}</table:table>', styles)
    attachment, text = read(path)
    assert text.endswith(
        "| 5 | -2.345 kg | -2.345 kg | 0.4% | 2026-03-09 | 30:00:00 | =1+2 "
        "| [Comment by Auditor: Check this] |"
    )
    assert [part.note for part in attachment.more] == ["picture 1, on sheet S at G5"]


def test_a_long_sheet_is_cut_so_that_the_later_ones_stay(tmp_path, attach):
    with xlsxwriter.Workbook(tmp_path / "a") as book:
        orders = book.add_worksheet("Orders")
        for row in range(2000):
            orders.write_row(row, 0, [f"order {row}", "some longer words", 12.5])
        book.add_worksheet("Summary").write("A1", "Grand total")
    attachment, sent = attach(tmp_path / "a", room=Room(tokens=3000))
    rows = sent.count(b"| order ")
    assert attachment.changes[0] == f"left out: sheet Orders after {rows} of 2,000 rows (no room)"
    assert b"Grand total" in sent and b"2,000 rows" in sent
    assert 2800 < estimate_tokens(attachment) < 3050


@pytest.mark.parametrize("make", [hiding_xlsx, hiding_xls, hiding_xlsb, hiding_ods])
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, attach, make):
    assert count_refusals(make(tmp_path / "thing"), attach, tries=40)


def test_a_charts_own_copy_of_a_hidden_sheet_stays_home(tmp_path, read):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        shown, hidden = book.add_worksheet("Shown"), book.add_worksheet("Pay")
        shown.write("A1", "Overview")
        hidden.write_column("A1", [91234, 85678])
        hidden.hide()
        chart = book.add_chart({"type": "column"})
        chart.add_series({"values": "=Pay!$A$1:$A$2"})
        shown.insert_chart("C1", chart)
    assert "91234" not in read(tmp_path / "a.xlsx")[1]
    assert "[Chart" in read(tmp_path / "a.xlsx", with_hidden=True)[1]
