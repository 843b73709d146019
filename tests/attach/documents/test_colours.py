"""Text in the colour of its background stays home, and text that may show never does."""

import pytest

from minichat.attach.target import Target
from tests.support.formatted import docx, odf, odf_style, paragraph, pptx, rtf, run, shape
from tests.support.old_office import doc

WHITE = '<w:color w:val="FFFFFF"/>'
NAVY = '<w:shd w:val="clear" w:fill="000080"/>'
WORDS = paragraph(run("1"), run("417", WHITE), run("2"))
DARK_TABLES = (
    f'<w:style w:styleId="t"><w:tblStylePr><w:tcPr>{NAVY}</w:tcPr></w:tblStylePr></w:style>'
)
OLD_WHITE = b"\x70\x68\xff\xff\xff\0"
BEHIND = '<w:pict><v:rect style="position:absolute;z-index:-1"/></w:pict>'
SPAN = "<span style='color:#FFF'>417</span>"


def table(own="", cell=""):
    row = f"<w:tr><w:tc><w:tcPr>{cell}</w:tcPr>{WORDS}</w:tc></w:tr>"
    return f"<w:tbl><w:tblPr>{own}</w:tblPr>{row}</w:tbl>"


def fill(colour):
    return f'<a:solidFill><a:srgbClr val="{colour}"/></a:solidFill>'


def box(ink="FFFFFF", ground="", left=0, text="417"):
    made = shape(f"<a:p><a:r><a:rPr>{fill(ink)}</a:rPr><a:t>{text}</a:t></a:r></a:p>", left=left)
    return made.replace("</p:spPr>", f"{ground and fill(ground)}</p:spPr>")


def on_background(path, colour):
    background = f"<p:cSld><p:bg><p:bgPr>{fill(colour)}</p:bgPr></p:bg></p:cSld>"
    return pptx(path, box(), slideLayout=background)


def odt(path, ground="transparent", more=""):
    styles = odf_style("w", 'style:color="#ffffff"')
    styles += odf_style("p", f'style:background-color="{ground}"', "paragraph")
    white = '<text:span text:style-name="w">417</text:span>'
    return odf(path, f'<text:p text:style-name="p">1{white}{more}</text:p>', styles)


def coloured_rtf(path, before=""):
    colours = r"{\colortbl;\red0\green0\blue128;\red255\green255\blue255;}"
    return rtf(path, colours + before + r" 1{\cf2 417}\par")


def html(path, body):
    path = path.with_suffix(".html")
    path.write_text(f"<!doctype html><html><body>{body}<p>1")
    return path


UNSEEN = {
    "docx": lambda path: docx(path, WORDS),
    "docx, plain cell": lambda path: docx(path, table()),
    "docx, navy on navy": lambda path: docx(
        path, paragraph(run("1"), run("417", NAVY + '<w:color w:val="000080"/>'))
    ),
    "pptx": lambda path: pptx(path, box() + box(ground="000080", left=50, text="1")),
    "pptx, white layout": lambda path: on_background(path, "FFFFFF"),
    "odt": odt,
    "rtf": coloured_rtf,
    "doc": lambda path: doc(path, [("1", b"", b""), ("417", OLD_WHITE, b""), ("\r", b"", b"")]),
    "html": lambda path: html(path, SPAN),
    "html, inherited": lambda path: html(
        path, "<div style='background:#000'><font color=black><b>417</b></font></div>"
    ),
}
SEEN = {
    "docx, shaded run": lambda path: docx(path, paragraph(run("417", WHITE + NAVY))),
    "docx, highlight": lambda path: docx(
        path, paragraph(run("417", WHITE + '<w:highlight w:val="red"/>'))
    ),
    "docx, shaded paragraph": lambda path: docx(
        path, paragraph(run("417", WHITE), properties=NAVY)
    ),
    "docx, shaded cell": lambda path: docx(path, table(cell=NAVY)),
    "docx, table style": lambda path: docx(
        path, table('<w:tblStyle w:val="t"/>'), styles=DARK_TABLES
    ),
    "docx, floating shape": lambda path: docx(path, WORDS + paragraph(f"<w:r>{BEHIND}</w:r>")),
    "pptx, own fill": lambda path: pptx(path, box(ground="000080")),
    "pptx, on a shape": lambda path: pptx(path, box(ground="000080", left=5, text="1") + box()),
    "pptx, on a picture": lambda path: pptx(path, "<p:pic/>" + box()),
    "pptx, dark layout": lambda path: on_background(path, "000080"),
    "odt, shaded": lambda path: odt(path, "#000080"),
    "odt, floating shape": lambda path: odt(path, more='<draw:rect text:anchor-type="page"/>'),
    "rtf, shaded": lambda path: coloured_rtf(path, r"\cbpat1"),
    "rtf, highlight": lambda path: coloured_rtf(path, r"\highlight1"),
    "doc, highlight": lambda path: doc(path, [("417\r", OLD_WHITE + b"\x0c\x2a\2", b"")]),
    "html, cell": lambda path: html(path, f"<table><tr bgcolor=navy><td>{SPAN}</table>"),
    "html, picture": lambda path: html(path, f"<div style='background:#fff url(a)'>{SPAN}</div>"),
    "html, rule": lambda path: html(path, f"<style>p{{background:red}}</style><p>{SPAN}"),
    "html, sheet": lambda path: html(path, f"<link rel=stylesheet href=a>{SPAN}"),
    "html, link": lambda path: html(path, "<p style='color:white'><a href=#a>417</a>"),
}


@pytest.mark.parametrize("case", UNSEEN)
def test_text_in_the_colour_of_its_background_stays_home(tmp_path, attach, case):
    path = UNSEEN[case](tmp_path / "a")
    attachment, sent = attach(path)
    assert b"417" not in sent and b"(hidden by its author)" in sent and attachment.has_hidden
    assert b"417" in attach(path, target=Target(with_hidden=True))[1]


@pytest.mark.parametrize("case", SEEN)
def test_white_text_that_may_show_is_sent(tmp_path, attach, case):
    attachment, sent = attach(SEEN[case](tmp_path / "a"))
    assert b"417" in sent and not attachment.has_hidden


def test_its_gap_keeps_two_numbers_apart(tmp_path, attach):
    assert attach(docx(tmp_path / "a", WORDS))[1].startswith(b"1 2\n")
