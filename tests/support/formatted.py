"""Word files, slides, OpenDocument and RTF that hold exactly the markup given."""

import io

from PIL import Image

from tests.support import samples
from tests.support.documents import open_document, rezipped, zipped

_SCHEMAS = "http://schemas.openxmlformats.org"
_SPACES = {
    "w": f"{_SCHEMAS}/wordprocessingml/2006/main",
    "a": f"{_SCHEMAS}/drawingml/2006/main",
    "c": f"{_SCHEMAS}/drawingml/2006/chart",
    "p": f"{_SCHEMAS}/presentationml/2006/main",
    "m": f"{_SCHEMAS}/officeDocument/2006/math",
    "r": f"{_SCHEMAS}/officeDocument/2006/relationships",
    "mc": f"{_SCHEMAS}/markup-compatibility/2006",
    "v": "urn:schemas-microsoft-com:vml",
}
_DECLARED = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in _SPACES.items())


def halves():
    """A PNG of 96 × 48 pixels at 96 to the inch: red on the left, and green on the right."""
    picture = Image.new("RGB", (96, 48), samples.RED)
    picture.paste(samples.GREEN, (48, 0, 96, 48))
    output = io.BytesIO()
    picture.save(output, "PNG", dpi=(96, 96))
    return output.getvalue()


def xml(tag, content, attributes=""):
    return f"<{tag} {_DECLARED} {attributes}>{content}</{tag}>"


def _references(*links):
    rows = (
        f'<Relationship Id="{key}" Type="{_SPACES["r"]}/{kind}" Target="{target}"/>'
        for key, kind, target in links
    )
    return f"<Relationships>{''.join(rows)}</Relationships>"


def _package(main, references, parts):
    """Each part is referred to by its kind, which is also its id. So is the `halves` image."""
    links = [(kind, kind, f"/parts/{kind}.xml") for kind in parts]
    return {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": _references(("main", "officeDocument", main)),
        references: _references(*links, ("image", "image", "/parts/a.png")),
        "parts/a.png": halves(),
        **{f"parts/{kind}.xml": xml("w:part", content) for kind, content in parts.items()},
    }


def docx(path, body, **parts):
    members = _package("word/document.xml", "word/_rels/document.xml.rels", parts)
    members["word/document.xml"] = xml("w:document", f"<w:body>{body}</w:body>")
    return zipped(path, members)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def pptx(path, shapes, **parts):
    """Of one slide, which measures 1,000 each way."""
    members = _package("ppt/presentation.xml", "ppt/_rels/slide.xml.rels", parts)
    listed = '<p:sldIdLst><p:sldId id="1" r:id="s"/></p:sldIdLst><p:sldSz cx="1000" cy="1000"/>'
    members["ppt/presentation.xml"] = xml("p:presentation", listed)
    members["ppt/_rels/presentation.xml.rels"] = _references(("s", "slide", "slide.xml"))
    members["ppt/slide.xml"] = xml("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>")
    return zipped(path, members)


def shape(paragraphs, names="", left=0):
    frame = f'<a:xfrm><a:off x="{left}" y="0"/><a:ext cx="9" cy="9"/></a:xfrm>'
    settings = f"<p:nvSpPr><p:cNvPr {names}/></p:nvSpPr><p:spPr>{frame}</p:spPr>"
    return f"<p:sp>{settings}<p:txBody>{paragraphs}</p:txBody></p:sp>"


def odf(path, body, styles="", kind="text", **more):
    """Its Pictures/a.png is `halves`."""

    def change(members):
        space = 'xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"'
        start = f"<office:automatic-styles {space}>{styles}</office:automatic-styles><office:body>"
        content = members["content.xml"].replace(b"<office:body>", start.encode())
        members.update({"content.xml": content, "Pictures/a.png": halves()}, **more)

    return rezipped(open_document(path, kind, body), change)


def odf_style(name, properties, family="text"):
    inside = f"<style:properties {properties}/>"
    return f'<style:style style:name="{name}" style:family="{family}">{inside}</style:style>'


def rtf(path, body):
    fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset134 SimSun;}}"
    path.write_text(rf"{{\rtf1\ansi\deff0{fonts}{body}}}", encoding="ascii")
    return path
