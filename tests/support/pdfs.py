"""PDFs built from page descriptions, with the fonts, forms and comments that real ones have."""

import io

from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    StreamObject,
    TextStringObject,
)

from tests.support import samples

SCAN = "q 612 0 0 792 0 0 cm /Photo Do Q"
_WIDTHS = {"FirstChar": 0, "LastChar": 255, "Widths": [500] * 256}
_FONTS = {
    "Plain": {"Subtype": "/Type1", "BaseFont": "/Helvetica", "Encoding": "/WinAnsiEncoding"},
    # As in TeX's fonts, the codes of ordinary letters stand for symbols.
    "Maths": {
        "Subtype": "/Type1",
        "BaseFont": "/Symbol",
        "Encoding": {"Differences": [50, "/element", 102, "/braceleft", "/braceright"]},
        **_WIDTHS,
    },
    # Its codes are the numbers of shapes, and nothing says which letters they are.
    "Unmapped": {
        "Subtype": "/Type0",
        "BaseFont": "/Own",
        "Encoding": "/Identity-H",
        "DescendantFonts": [{"Type": "/Font", "Subtype": "/CIDFontType2", "BaseFont": "/Own"}],
    },
}


def lines(text, top=720):
    shown = " T* ".join(f"<{line.encode('latin-1').hex()}> Tj" for line in text.splitlines())
    return f"BT /Plain 12 Tf 14 TL 72 {top} Td {shown} ET "


def placed(*cells):
    """Each is an x, a y and a text."""
    return "".join(f"BT /Plain 10 Tf {x} {y} Td ({text}) Tj ET " for x, y, text in cells)


def write(
    path, *pages, password=None, annotations=(), photo=None, group="", embedded=None, crop=None
):
    """A page may draw /Photo and /Group, and use the layers /On and /Off.

    The annotations go on the first page.
    """
    writer = PdfWriter()
    photo, jpeg = photo or samples.picture(), io.BytesIO()
    photo.save(jpeg, "JPEG")
    image = {"Width": photo.width, "Height": photo.height, "BitsPerComponent": 8}
    image |= {"Subtype": "/Image", "ColorSpace": "/DeviceRGB", "Filter": "/DCTDecode"}
    form = {"Subtype": "/Form", "BBox": [0, 0, 1000, 1000]}
    layers = {
        name: writer._add_object(_object({"Type": "/OCG", "Name": name})) for name in ("On", "Off")
    }
    writer.root_object[NameObject("/OCProperties")] = _object(
        {"OCGs": list(layers.values()), "D": {"OFF": [layers["Off"]]}}
    )
    resources = {
        "Properties": layers,
        "Font": {name: {"Type": "/Font", **font} for name, font in _FONTS.items()},
        "XObject": {
            "Photo": writer._add_object(_stream(jpeg.getvalue(), image)),
            "Group": writer._add_object(_stream(group.encode(), form)),
        },
    }
    shared = writer._add_object(_object(resources))
    for content in pages:
        page = writer.add_blank_page(612, 792)
        page[NameObject("/Resources")] = shared
        if crop:
            page[NameObject("/CropBox")] = _object(crop)
        page.replace_contents(_stream(content.encode(), {}))
    added = [writer.add_annotation(0, _object({"Type": "/Annot", **one})) for one in annotations]
    fields = [one.indirect_reference for one in added if one["/Subtype"] == "/Widget"]
    if fields:
        writer.root_object[NameObject("/AcroForm")] = _object({"Fields": fields})
    if embedded:
        writer.add_attachment("data.csv", embedded)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(path)
    return path


def _stream(data, entries):
    stream = StreamObject()
    stream.set_data(data)
    stream.update(_object(entries))
    return stream


def _object(value):
    if isinstance(value, dict):
        return DictionaryObject({NameObject(f"/{key}"): _object(value[key]) for key in value})
    if isinstance(value, list):
        return ArrayObject(map(_object, value))
    if isinstance(value, str):
        return NameObject(value) if value.startswith("/") else TextStringObject(value)
    return NumberObject(value) if isinstance(value, int) else value
