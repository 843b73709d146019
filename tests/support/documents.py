"""Small real documents of each kind. Every function returns the path that it wrote."""

import base64
import io
import json
import zipfile

from tests.support import samples

_ODF_SPACES = {
    "office": "office",
    "text": "text",
    "table": "table",
    "draw": "drawing",
    "presentation": "presentation",
}


def png(colour=samples.RED, size=(64, 48), noisy=False):
    output = io.BytesIO()
    samples.picture(size, noisy, colour).save(output, "PNG")
    return output.getvalue()


def in_base64(data):
    return base64.b64encode(data).decode()


def word(path, pictures=(samples.RED,)):
    import docx

    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft 7"
    document.add_heading("Results", 1)
    paragraph = document.add_paragraph("Sales rose.")
    document.add_comment(paragraph.runs, "Costs & tax <too>?", author="Auditor")
    for colour in pictures:
        document.add_picture(io.BytesIO(png(colour)))
    table = document.add_table(2, 2)
    for index, text in enumerate(["Region", "Total", "North", "417"]):
        table.cell(*divmod(index, 2)).text = text
    document.save(path)
    return path


def slides(path, *, hide_second=False):
    import pptx

    deck = pptx.Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[1])
    first.shapes.title.text = "Plan"
    first.notes_slide.notes_text_frame.text = "Speak slowly"
    second = deck.slides.add_slide(deck.slide_layouts[6])
    second.shapes.add_textbox(0, 0, 99, 99).text = "No title here"
    second.shapes.add_picture(io.BytesIO(png()), 0, 0)
    if hide_second:
        second.element.set("show", "0")
    deck.save(path)
    return path


def workbook(path):
    import openpyxl
    from openpyxl.comments import Comment
    from openpyxl.drawing.image import Image

    book = openpyxl.Workbook()
    sales = book.active
    sales.title = "Sales"
    for row in [("Item", "Price"), ("Teapot", 417.5), ("Filtered", 2), ("Sum", "=SUM(B2:B3)")]:
        sales.append(row)
    sales.row_dimensions[3].hidden = True
    sales["B2"].comment = Comment("Before tax", "Auditor")
    sales.add_image(Image(io.BytesIO(png())), "D1")
    rates = book.create_sheet("Rates")
    rates.append(["汇率", 7.25])
    rates.sheet_state = "hidden"
    book.save(path)
    return path


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def rezipped(path, change):
    """`change` edits the dictionary of members."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    return zipped(path, members)


ODF_PICTURE = '<draw:frame><draw:image xlink:href="Pictures/a.png"/></draw:frame>'
ODF_COMMENT = (
    "<office:annotation><dc:creator>Auditor</dc:creator><dc:date>2025-01-01</dc:date>"
    "<text:p>Check this</text:p></office:annotation>"
)


def open_document(path, kind, body, manifest=""):
    """The kind is text, spreadsheet or presentation."""
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in _ODF_SPACES.items()
    )
    spaces += ' xmlns:xlink="http://www.w3.org/1999/xlink"'
    spaces += ' xmlns:dc="http://purl.org/dc/elements/1.1/"'
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    members = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": f"<office:document-content {spaces}>{content}</office:document-content>",
        "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
        "Pictures/a.png": png(),
    }
    return zipped(path, members)


def epub(path, **more):
    container = (
        '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
        '<rootfile full-path="book.opf"/></rootfiles></container>'
    )
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf"><manifest>'
        '<item id="one" href="one.xhtml" media-type="application/xhtml+xml"/>'
        '<item id="map" href="map.png" media-type="image/png"/>'
        '</manifest><spine><itemref idref="one"/></spine></package>'
    )
    chapter = (
        '<html xmlns="http://www.w3.org/1999/xhtml"><body><h1>The voyage</h1>'
        '<p>It began at dawn.</p><p><img src="map.png" alt=""/></p></body></html>'
    )
    members = {"mimetype": "application/epub+zip", "META-INF/container.xml": container}
    members |= {"book.opf": package, "one.xhtml": chapter, "map.png": png()}
    return zipped(path, members | more)


def notebook(path, *outputs):
    outputs = outputs or [{"data": {"image/png": in_base64(png()), "text/plain": "<Figure>"}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Growth\n", "By year"]},
        {"cell_type": "code", "source": "plot(years)", "outputs": outputs},
    ]
    metadata = {"language_info": {"name": "python"}}
    path.write_text(json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}, indent=1))
    return path


def web_page(path, body="<p>Two words</p>", encoding="utf-8"):
    script = "<script>" + "var x = '<p>no</p>';" * 8000 + "</script>"
    head = f"<head><meta charset={encoding}><style>p {{}}</style>{script}</head>"
    page = f"<!-- saved from url -->\n<!DOCTYPE html>\n<html>{head}<body>{body}</body></html>"
    path.write_bytes(page.encode(encoding))
    return path
