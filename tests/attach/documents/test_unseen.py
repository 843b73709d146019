"""Text that is tiny, covered, clipped or on its own colour stays home, and no other does."""

import struct

import docx as word
import pptx
import pytest
from lxml import etree
from pptx.dml.color import RGBColor
from pptx.util import Pt

from minichat.attach.target import Target
from tests.support import pdfs
from tests.support.formatted import docx, odf, odf_style, paragraph, rtf, run
from tests.support.old_office import compound_file, doc, record

WHITE, NAVY, BLACK = "FFFFFF", "000080", "000000"


def text(ink=BLACK, size=18, words="417"):
    return {"ink": ink, "size": size, "words": words}


def box(fill, left=100, **more):
    return {"fill": fill, "left": left, **more}


# The paper and then the shapes, from the bottom up. Each is 200 × 50 points, and 100 from the top.
UNSEEN_SLIDES = {
    "white": (WHITE, text(WHITE)),
    "on its paper": (NAVY, text(NAVY)),
    "beside a shape": (WHITE, box(NAVY, left=400), text(WHITE)),
    "on a shape": (WHITE, box(NAVY), text(NAVY)),
    "beside a turned shape": (WHITE, box(NAVY, left=240, is_turned=True), text(WHITE)),
    "in its shape": (WHITE, box(NAVY) | text(NAVY)),
    "tiny": (WHITE, text(size=1)),
    "covered": (WHITE, text(), box(BLACK)),
}
SEEN_SLIDES = {
    "on dark paper": (NAVY, text(WHITE)),
    "on a shape": (WHITE, box(NAVY), text(WHITE)),
    "half on a shape": (WHITE, box(NAVY, left=200), text(NAVY)),
    "on a turned shape": (WHITE, box(NAVY, is_turned=True), text(WHITE)),
    "small": (WHITE, text(size=4)),
    "half covered": (WHITE, text(), box(BLACK, left=200)),
    "running out of its cover": (WHITE, text(words="417 and more " * 9), box(BLACK)),
    "under glass": (WHITE, text(), box(BLACK, is_glass=True)),
    "under an oval": (WHITE, text(), box(BLACK, is_oval=True)),
    "under an animation": (WHITE, text(), box(BLACK, is_animated=True)),
}


def paint(fill, colour):
    fill.solid()
    fill.fore_color.rgb = RGBColor.from_string(colour)


def write(frame, one):
    written = frame.paragraphs[0].add_run()
    written.text, written.font.size = one["words"], Pt(one["size"])
    paint(written.font.fill, one["ink"])


def as_pptx(path, paper, *shapes, is_grouped=False):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    paint(slide.slide_layout.background.fill, paper)
    holder = slide.shapes.add_group_shape() if is_grouped else slide
    for one in shapes:
        place = map(Pt, (one.get("left", 100), 100, 200, 50))
        made = holder.shapes.add_shape(9 if "is_oval" in one else 1, *place)
        made.fill.background()
        made.rotation = 90 * ("is_turned" in one)
        if "fill" in one:
            paint(made.fill, one["fill"])
        if "words" in one:
            write(made.text_frame, one)
        if "is_glass" in one:
            etree.SubElement(made.element.spPr.find("*/{*}srgbClr"), "alpha", val="30000")
        if "is_animated" in one:
            slide.element.append(etree.XML(f'<timing><spTgt spid="{made.shape_id}"/></timing>'))
    deck.save(path)
    return path


def as_group(path, *slide):
    return as_pptx(path, *slide, is_grouped=True)


def as_odp(path, paper, *shapes):
    styles = odf_style("page", f'draw:fill="solid" draw:fill-color="#{paper}"', "drawing-page")
    body = ""
    for at, one in enumerate(shapes):
        look = 'draw:fill="none"'
        if "fill" in one:
            look = f'draw:fill="solid" draw:fill-color="#{one["fill"]}"'
        look += ' draw:opacity="30%"' * ("is_glass" in one)
        look += f' style:color="#{one.get("ink")}" style:font-size="{one.get("size")}pt"'
        # LibreOffice gives letters an opacity of their own, which says nothing of the fill.
        letters = '<style:text-properties style:opacity="0%"/></style:style>'
        styles += odf_style(f"s{at}", look, "graphic").replace("</style:style>", letters)
        tag = "draw:ellipse" if "is_oval" in one else "draw:rect"
        place = f'x="{one.get("left", 100)}pt" y="100pt" width="200pt" height="50pt"'
        if "is_turned" in one:
            turn = f"rotate (-1.5708) translate ({one['left'] + 125}pt 25pt)"
            place = f'width="200pt" height="50pt" transform="{turn}"'
        body += f'<{tag} id="i{at}" draw:style-name="s{at}" {place}>'
        body += f"<text:p>{one.get('words', '')}</text:p></{tag}>"
        body += f'<par><set targetElement="i{at}"/></par>' * ("is_animated" in one)
    page = f'<draw:page draw:style-name="page">{body}</draw:page>'
    return odf(path, page, styles, "presentation")


def holder(kind, *parts, instance=0):
    return record(kind, *parts, instance=instance, container=True)


def old_shape(one):
    settings = {0x1BF: 0x100010 if "fill" in one else 0x100000}
    settings[0x181] = int.from_bytes(bytes.fromhex(one.get("fill", WHITE)), "little")
    settings[0x182] = 0x5000 if "is_glass" in one else 0x10000
    left = 8 * one.get("left", 100)
    place = 800, left, left + 1600, 1200
    settings[4] = 90 * 65536 * ("is_turned" in one)
    if "is_turned" in one:
        place = 200, left + 600, left + 1000, 1800
    parts = [
        record(0xF00A, bytes(8), instance=3 if "is_oval" in one else 1),
        record(0xF00B, *(struct.pack("<Hi", *each) for each in settings.items()), instance=4),
        record(0xF010, struct.pack("<4h", *place)),
        holder(0xF011, *[holder(4116)] * ("is_animated" in one)),
    ]
    if "words" in one:
        count = len(one["words"]) + 1
        look = struct.pack("<iHiiih", count, 0, 0, count, 0x60000, one["size"])
        look += bytes.fromhex(one["ink"] + "FE")
        words = record(3999, struct.pack("<i", 4)), record(4008, one["words"].encode())
        parts.append(holder(0xF00D, *words, record(4001, look)))
    return holder(0xF004, *parts)


def as_ppt(path, paper, *shapes):
    """The slide follows its master, which has the background."""
    group = holder(0xF003, holder(0xF004), *map(old_shape, shapes))
    slides = holder(4080, record(1011, struct.pack("<i16x", 2)))
    masters = holder(4080, record(1011, struct.pack("<i8xi4x", 3, 9)), instance=1)
    parts = [
        holder(1000, slides, masters),
        holder(1006, record(1007, struct.pack("<12xi4xH2x", 9, 7)), holder(0xF002, group)),
        holder(1016, holder(0xF002, old_shape(box(paper)))),
    ]
    main = b"".join(parts)
    directory = record(
        6002, struct.pack("<4i", 3 << 20 | 1, 0, len(parts[0]), main.rindex(parts[2]))
    )
    edit = record(4085, struct.pack("<12x2i", len(main), 1))
    user = struct.pack("<16xi", len(main + directory))
    return compound_file(
        path, {"Current User": user, "PowerPoint Document": main + directory + edit}
    )


def in_cell(path, fill=None):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    cell = slide.shapes.add_table(1, 1, 0, 0, Pt(200), Pt(50)).table.cell(0, 0)
    write(cell.text_frame, text(WHITE))
    if fill:
        paint(cell.fill, fill)
    deck.save(path)
    return path


def in_title(path, paper):
    """The master makes it black."""
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "417", "more"
    paint(slide.background.fill, paper)
    deck.save(path)
    return path


WHITE_WORDS = paragraph(run("1"), run("417", '<w:color w:val="FFFFFF"/>'))
PAGE_BREAK = paragraph('<w:r><w:br w:type="page"/></w:r>')


def floating(behind, height=0):
    place = '<w:positionV relativeFrom="paragraph"><w:posOffset>0</w:posOffset></w:positionV>'
    anchor = f'<w:anchor behindDoc="{behind}">{place}<w:extent cy="{Pt(height)}"/></w:anchor>'
    return paragraph(f"<w:r><w:drawing>{anchor}</w:drawing></w:r>")


def with_header(path, height):
    document = word.Document()
    document.add_paragraph("1").add_run("417").font.color.rgb = word.shared.RGBColor(*[255] * 3)
    header = document.sections[0].header.paragraphs[0]._p
    header.append(etree.XML(floating(0, height).replace("w:", "")).find("r"))
    document.save(path)
    return path


def on_page_colour(path, ink):
    body = paragraph(run("1"), run("417", f'<w:color w:val="{ink}"/>'))
    body = f'</w:body><w:background w:color="{NAVY}"/><w:body>'.join([body, ""])
    return docx(path, body, settings="<w:displayBackgroundShape/>")


def odt(path, look, words="417", more=""):
    styles = odf_style("t", look) + odf_style("f", 'style:run-through="foreground"', "graphic")
    span = f'<text:span text:style-name="t">{words}</text:span>'
    return odf(path, f"<text:p>1{span}{more}</text:p>", styles)


def html(css, body="<p class=a>417</p>"):
    def make(path):
        path = path.with_suffix(".html")
        path.write_text(f"<!doctype html><html><style>{css}</style><body>{body}<h1>1</h1>")
        return path

    return make


def pdf(content):
    return lambda path: pdfs.write(path, pdfs.placed((72, 700, "1")) + content)


FRONT = '<draw:rect text:anchor-type="page" draw:style-name="f"/>'
PLACED = pdfs.placed((200, 500, "417"))
FORMATS = (as_pptx, as_group, as_odp, as_ppt)
UNSEEN = {
    "pptx, white cell": lambda path: in_cell(path, WHITE),
    "pptx, the master's colour": lambda path: in_title(path, BLACK),
    "docx, shape in front": lambda path: docx(path, floating(0) + WHITE_WORDS),
    "docx, shape on another page": lambda path: docx(path, floating(1) + PAGE_BREAK + WHITE_WORDS),
    "docx, logo": lambda path: with_header(path, 30),
    "docx, page colour": lambda path: on_page_colour(path, NAVY),
    "docx, tiny": lambda path: docx(path, paragraph(run("1"), run("417", '<w:sz w:val="2"/>'))),
    "odt, shape in front": lambda path: odt(path, 'style:color="#ffffff"', more=FRONT),
    "odt, tiny": lambda path: odt(path, 'style:font-size="1pt"'),
    "rtf, tiny": lambda path: rtf(path, r"1{\fs2 417}\par"),
    "doc, tiny": lambda path: doc(path, [("1", b"", b""), ("417\r", b"\x43\x4a\2\0", b"")]),
    "html, class": html(".a{color:#fff} p{color:#333}"),
    "html, dark page": html("body{background:#000;color:#ccc} p.a{color:black}"),
    "html, 1px": html("", "<div style='font-size:1px'><b>417</b></div>"),
    "html, no size": html("p{font-size:0}"),
    "pdf, tiny": pdf("BT /Plain 1 Tf 200 500 Td (417) Tj ET"),
    "pdf, scaled down": pdf(f"0.08 0 0 0.08 0 0 cm {PLACED}"),
    "pdf, clipped": pdf(f"0 0 100 100 re W n {PLACED}"),
}
SEEN = {
    "pptx, styled cell": in_cell,
    "pptx, the master's colour": lambda path: in_title(path, WHITE),
    "docx, shape behind": lambda path: docx(path, PAGE_BREAK + WHITE_WORDS + floating(1)),
    "docx, banner": lambda path: with_header(path, 200),
    "docx, page colour": lambda path: on_page_colour(path, WHITE),
    "odt, another script": lambda path: odt(path, 'style:font-size="1pt"', "417年"),
    "html, stronger rule": html("#b{color:red} .a{color:#fff}", "<p class=a id=b>417</p>"),
    "html, important": html("p{color:red!important}", "<p style='color:#fff'>417</p>"),
    "html, in some places": html(".a{color:#fff} body > p{background:navy}"),
    "html, on hover": html(".a{color:#fff} .a:hover{color:red}"),
    "html, in print": html("@media print{.a{color:#fff}}"),
    "html, nested": html(".a{color:#fff} p{background:navy; b{color:red}}"),
    "html, shadow": html(".a{color:#fff} body{text-shadow:0 0 2px red}"),
    "html, size set again": html("", "<p style='font-size:0'><b style='font-size:9pt'>417</b>"),
    "html, drawing": html("", "<svg><text style='font-size:1px'>417</text></svg>"),
    "pdf, small": pdf("BT /Plain 3 Tf 200 500 Td (417) Tj ET"),
    "pdf, scaled up": pdf("BT /Plain 1 Tf 10 0 0 10 200 500 Tm (417) Tj ET"),
    "pdf, inside its clip": pdf(f"0 0 m 600 0 l 200 700 l W n {PLACED}"),
}
for cases, slides in ((UNSEEN, UNSEEN_SLIDES), (SEEN, SEEN_SLIDES)):
    for name, slide in slides.items():
        for make in FORMATS:
            cases[f"{make.__name__}, {name}"] = lambda path, m=make, s=slide: m(path, *s)


@pytest.mark.parametrize("case", UNSEEN)
def test_unseen_text_stays_home(tmp_path, attach, case):
    path = UNSEEN[case](tmp_path / "a")
    attachment, sent = attach(path)
    assert b"417" not in sent and b"(hidden by its author)" in sent and attachment.has_hidden
    assert b"417" in attach(path, target=Target(with_hidden=True))[1]


@pytest.mark.parametrize("case", SEEN)
def test_text_that_may_show_is_sent(tmp_path, attach, case):
    attachment, sent = attach(SEEN[case](tmp_path / "a"))
    assert b"417" in sent and not attachment.has_hidden


def test_a_black_box_over_part_of_a_text_is_pointed_out(tmp_path, attach):
    attachment, _ = attach(as_pptx(tmp_path / "a", *SEEN_SLIDES["half covered"]))
    assert "a black box may cover some text, which is sent all the same" in attachment.changes
