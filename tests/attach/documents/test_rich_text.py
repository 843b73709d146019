"""Word, slides, OpenDocument, RTF and EPUB say what their pages say, and no more."""

import io
import random
import re

import pytest
from PIL import Image

from minichat.attach.target import Target
from tests.support import documents, old_office, samples
from tests.support.formatted import (
    docx,
    halves,
    odf,
    odf_style,
    paragraph,
    pptx,
    rtf,
    run,
    shape,
)
from tests.support.old_office import HIDDEN, IN_TABLE, RAISED, STRUCK, doc, ppt

UP = '<w:vertAlign w:val="superscript"/>'
DOWN = '<w:vertAlign w:val="subscript"/>'
FRACTION = "<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r>"
FRACTION += "</m:den></m:f></m:oMath>"
SCATTER = "<c:chart><c:plotArea><c:scatterChart><c:ser>"
SCATTER += '<c:xVal><c:numLit><c:pt idx="0"><c:v>11</c:v></c:pt></c:numLit></c:xVal>'
SCATTER += '<c:yVal><c:numLit><c:pt idx="0"><c:v>71.5</c:v></c:pt></c:numLit></c:yVal>'
SCATTER += "</c:ser></c:scatterChart></c:plotArea></c:chart>"
SCATTER_DATA = (
    "[Chart (scatter)]\n\n| series | x | y |\n| --- | --- | --- |\n| Series 1 | 11 | 71.5 |"
)


def sym(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def field(instruction, form="", result=""):
    def mark(kind, content=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{content}</w:fldChar></w:r>'

    start = mark("begin", f"<w:ffData>{form}</w:ffData>")
    start += f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return start + mark("separate") + result + mark("end")


def style(name, properties):
    return f'<w:style w:styleId="{name}">{properties}</w:style>'


def item(text, level=0, key=1):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{key}"/></w:numPr>'
    return paragraph(run(text), properties=numbering)


def numbering(*levels):
    rules = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{template}"/></w:lvl>'
        for at, (start, kind, template) in enumerate(levels)
    )
    use = '<w:abstractNumId w:val="0"/>'
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    uses = f'<w:num w:numId="1">{use}</w:num><w:num w:numId="2">{use}{restart}</w:num>'
    return f'<w:abstractNum w:abstractNumId="0">{rules}</w:abstractNum>{uses}'


def line(text, properties="", inside="", first=""):
    return f"<a:p>{first}<a:r><a:rPr {properties}>{inside}</a:rPr><a:t>{text}</a:t></a:r></a:p>"


def graphic(content):
    inside = f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>"
    return f"<p:graphicFrame>{inside}</p:graphicFrame>"


def in_word(*runs, **parts):
    return lambda path: docx(path, paragraph(*runs), **parts)


def in_rtf(body):
    return lambda path: rtf(path, body)


def in_epub(body, **more):
    page = f'<html><head><title/><link rel="stylesheet" href="a.css"/></head><body>{body}</body>'
    return lambda path: documents.epub(path, **{"one.xhtml": page + "</html>"}, **more)


BOX = '<w:checkBox><w:default w:val="0"/>{}</w:checkBox>'
WARDS = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="North"/><w:listEntry w:val="South"/>'
TEXT_BOX = f"<w:txbxContent>{paragraph(run('Box 7'))}</w:txbxContent>"
NUMBERED = '<a:pPr><a:buAutoNum type="arabicPeriod" startAt="4"/></a:pPr>'
SHOWN = {
    "word scripts": (
        in_word(run("5 × 10"), run("6", UP), run("; H"), run("2", DOWN), run("O")),
        "5 × 10<sup>6</sup>; H<sub>2</sub>O",
    ),
    "word raised by a style or a shift": (
        in_word(
            run("$400"),
            run("2", '<w:rStyle w:val="Mark"/>'),
            run(" m"),
            run("3", '<w:position w:val="8"/>'),
            styles=style("Up", f"<w:rPr>{UP}</w:rPr>") + style("Mark", '<w:basedOn w:val="Up"/>'),
        ),
        "$400<sup>2</sup> m<sup>3</sup>",
    ),
    "word symbols": (
        in_word(
            run("50 "),
            run("m", '<w:rFonts w:ascii="Symbol"/>'),
            run("g; 20"),
            sym("Symbol", "F0B1"),
            run("2; "),
            sym("Symbol", "F02D"),
            run("80 C"),
        ),
        "50 μg; 20±2; −80 C",
    ),
    "word forms": (
        in_word(
            field("FORMCHECKBOX", BOX.format("<w:checked/>")),
            run(" yes "),
            field("FORMCHECKBOX", BOX.format("")),
            run(" no; "),
            field("FORMDROPDOWN", WARDS + "</w:ddList>"),
            f"<w:sdt><w:sdtPr/><w:sdtContent>{run(', bed 4')}</w:sdtContent></w:sdt>",
        ),
        "☒ yes ☐ no; South, bed 4",
    ),
    "word struck": (
        in_word(run("9", "<w:strike/>"), run("0", "<w:dstrike/>"), run("80")),
        "~~90~~80",
    ),
    "word fields": (
        in_word(
            field('HYPERLINK "https://example.com/"', result=run("here")),
            field("PAGE", result=run("7")),
        ),
        "[here](https://example.com/)",
    ),
    "word equation": (in_word(run("Take "), FRACTION), r"Take $\frac{1}{2}$"),
    "word footnote": (
        in_word(
            run("$400"),
            '<w:r><w:footnoteReference w:id="5"/></w:r>',
            footnotes=f'<w:footnote w:id="5">{paragraph(run("Net."))}</w:footnote>',
        ),
        "$400[^1]\n\n[^1]: Net.",
    ),
    "word numbers": (
        lambda path: docx(
            path,
            item("a") + item("b", 1) + paragraph(run("Aside")) + item("c") + item("d", key=2),
            numbering=numbering((3, "decimal", "%1."), (1, "lowerRoman", "%1(%2)")),
        ),
        "3. a\n   - 3(i) b\n\nAside\n\n4. c\n\n1. d",
    ),
    "word Chinese numbers": (
        lambda path: docx(
            path, item("总则"), numbering=numbering((21, "chineseCounting", "第%1条"))
        ),
        "- 第二十一条 总则",
    ),
    "word text box, once": (
        in_word(
            f'<w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing>{TEXT_BOX}</w:drawing>'
            f"</mc:Choice><mc:Fallback><w:pict>{TEXT_BOX}</w:pict></mc:Fallback>"
            "</mc:AlternateContent></w:r>"
        ),
        "Box 7",
    ),
    "word chart": (
        in_word('<w:r><w:drawing><c:chart r:id="chart"/></w:drawing></w:r>', chart=SCATTER),
        SCATTER_DATA,
    ),
    "word chart without data": (
        in_word(run("See"), '<w:r><w:drawing><c:chart r:id="chart"/></w:drawing></w:r>', chart=""),
        "See\n\n[Left out: 1 chart]",
    ),
    "slide scripts and symbols": (
        lambda path: pptx(
            path,
            shape(
                line("9", 'baseline="30000"') + line("\uf0b1m", "", '<a:sym typeface="Symbol"/>')
            ),
        ),
        "## Slide 1\n\n<sup>9</sup>\n\n±m",
    ),
    "slide numbers and equation": (
        lambda path: pptx(
            path, shape(line("a", first=NUMBERED) + line(" b", first=NUMBERED + FRACTION))
        ),
        "## Slide 1\n\n4. a\n5. $\\frac{1}{2}$ b",
    ),
    "slide scatter chart": (
        lambda path: pptx(path, graphic('<c:chart r:id="chart"/>'), chart=SCATTER),
        f"## Slide 1\n\n{SCATTER_DATA}",
    ),
    "slide SmartArt": (
        lambda path: pptx(
            path,
            graphic('<a:relIds r:dm="diagramData"/>'),
            diagramData=f'<a:pt modelId="2"><a:t>{line("Sales")}</a:t></a:pt>'
            f'<a:pt modelId="1"><a:t>{line("Board")}</a:t></a:pt><a:pt modelId="0" type="doc"/>'
            '<a:cxn srcId="0" destId="1"/><a:cxn srcId="1" destId="2"/>',
        ),
        "## Slide 1\n\n- Board\n   - Sales",
    ),
    "odt formula, note and list": (
        lambda path: odf(
            path,
            '<text:list text:style-name="L"><text:list-item text:start-value="3"><text:p>'
            '<draw:frame><draw:object xlink:href="./f"/></draw:frame><text:note>'
            "<text:note-citation>1</text:note-citation><text:note-body><text:p>Net.</text:p>"
            "</text:note-body></text:note></text:p></text:list-item></text:list>",
            '<text:list-style style:name="L"><text:list-level-style-number text:level="1" '
            'style:num-format="a" style:num-suffix=")"/></text:list-style>',
            **{"f/content.xml": "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"},
        ),
        "- c) $\\frac{1}{2}$[^1]\n\n[^1]: Net.",
    ),
    "rtf symbols and code pages": (
        in_rtf(r"50 {\f1 m}g {\f2\'d6\'d0\'ce\'c4} Caf\'e9 \u8722?80 \u-10179?\u-8704?"),
        "50 μg 中文 Café −80 😀",
    ),
    "rtf forms": (
        in_rtf(
            r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\ffres25\ffdefres1}}}{\fldrslt}} "
            r"{\field{\*\fldinst FORMDROPDOWN{\*\formfield{\ffres1{\*\ffl N}{\*\ffl South}}}}}"
        ),
        "☒ South",
    ),
    "rtf notes, comments and margins": (
        in_rtf(
            r"{\stylesheet{\s1 heading 1;}}{\header Draft 7\par}\pard\s1 Fees\par\pard "
            r"$400{\super\chftn}{\footnote Net.}{\*\atnauthor Auditor}{\*\annotation Why?}"
        ),
        "# Fees\n\n$400[^1] [Comment by Auditor: Why?]\n\n[^1]: Net.\n\n[Page header: Draft 7]",
    ),
    "rtf equation": (
        in_rtf(r"{\mmath{\*\moMath{\mf{\mnum{\mr 1}}{\mden{\mr 2}}}}{\mmathPict{\pict 00}}}"),
        r"$\frac{1}{2}$",
    ),
    "doc scripts and symbols": (
        lambda path: doc(
            path,
            [
                ("(", old_office.symbol(0xF02D), b""),
                ("10", b"", b""),
                ("6", RAISED, b""),
                ("9", STRUCK, b""),
                ("\r", b"", b""),
            ],
        ),
        "−10<sup>6</sup>~~9~~",
    ),
    "doc table": (
        lambda path: doc(
            path,
            [
                ("Out\aIn\a", b"", IN_TABLE),
                ("\a", b"", old_office.row_end(0, 900, 1800)),
                ("15\a", b"", IN_TABLE),
                ("\a", b"", old_office.row_end(900, 1800)),
                ("\r", b"", b""),
            ],
        ),
        "| Out | In |\n| --- | --- |\n| | 15 |",
    ),
    "ppt scripts": (
        lambda path: ppt(path, [(False, old_office.text_shape("10", "9"))], halves()),
        "## Slide 1\n\n10<sup>9</sup>",
    ),
    "epub scripts": (in_epub("<p><a id='x'/>10<sup>6</sup></p>"), "10<sup>6</sup>"),
}


@pytest.mark.parametrize("case", SHOWN)
def test_the_text_is_what_the_page_shows(tmp_path, attach, case):
    make, expected = SHOWN[case]
    assert attach(make(tmp_path / "a"))[1].decode() == expected


PAGE = '<draw:page draw:style-name="{}"><draw:frame><text:p>{}</text:p></draw:frame></draw:page>'
SECRETS = {
    "word text": in_word(run("Seen"), run("secret", "<w:vanish/>")),
    "word style": lambda path: docx(
        path,
        paragraph(run("Seen")) + paragraph(run("secret"), properties='<w:pStyle w:val="H"/>'),
        styles=style("H", "<w:rPr><w:vanish/></w:rPr>"),
    ),
    "word note of hidden text": in_word(
        run("Seen"),
        '<w:r><w:rPr><w:vanish/></w:rPr><w:footnoteReference w:id="1"/></w:r>',
        footnotes=f'<w:footnote w:id="1">{paragraph(run("secret"))}</w:footnote>',
    ),
    "word shape": in_word(
        run("Seen"),
        f'<w:r><w:pict><v:shape style="visibility:hidden"><w:txbxContent>{paragraph(run("secret"))}'
        "</w:txbxContent></v:shape></w:pict></w:r>",
    ),
    "slide shape": lambda path: pptx(
        path, shape(line("Seen")) + shape(line("secret"), 'hidden="1"')
    ),
    "beside the slide": lambda path: pptx(
        path, shape(line("Seen")) + shape(line("secret"), left=1200)
    ),
    "odt text": lambda path: odf(
        path,
        '<text:p>Seen<text:span text:style-name="H">secret</text:span></text:p>',
        odf_style("H", 'text:display="none"'),
    ),
    "odt section": lambda path: odf(
        path,
        '<text:p>Seen</text:p><text:section text:display="none"><text:p>secret</text:p>'
        "</text:section>",
    ),
    "odp slide": lambda path: odf(
        path,
        PAGE.format("", "Seen") + PAGE.format("H", "secret"),
        odf_style("H", 'presentation:visibility="hidden"', "drawing-page"),
        "presentation",
    ),
    "rtf text": in_rtf(r"Seen{\v secret}"),
    "doc text": lambda path: doc(
        path, [("Seen", b"", b""), ("secret", HIDDEN, b""), ("\r", b"", b"")]
    ),
    "ppt slide": lambda path: ppt(
        path,
        [(False, old_office.text_shape("Seen")), (True, old_office.text_shape("secret"))],
        halves(),
    ),
    "epub text": in_epub("<p>Seen</p><p class='h'>secret</p>", **{"a.css": ".h {display: none}"}),
}


@pytest.mark.parametrize("case", SECRETS)
def test_what_was_hidden_goes_only_when_asked_for(tmp_path, attach, case):
    path = SECRETS[case](tmp_path / "a")
    attachment, sent = attach(path)
    assert b"Seen" in sent and b"secret" not in sent
    assert sent.endswith(b"(hidden by its author)]") and attachment.has_hidden
    attachment, sent = attach(path, target=Target(with_hidden=True))
    assert b"secret" in sent and not attachment.has_hidden


FILL = '<a:blip r:embed="image"/><a:srcRect r="50000"/>'
CROPPED = {
    "docx": in_word(f"<w:r><w:drawing><a:blipFill>{FILL}</a:blipFill></w:drawing></w:r>"),
    "old docx": in_word(
        '<w:r><w:pict><v:imagedata r:id="image" cropright="32768f"/></w:pict></w:r>'
    ),
    "pptx": lambda path: pptx(path, f"<p:pic><p:blipFill>{FILL}</p:blipFill></p:pic>"),
    "odt": lambda path: odf(
        path,
        documents.ODF_PICTURE.replace("<draw:frame", '<draw:frame draw:style-name="C"'),
        odf_style("C", 'style:clip="rect(0cm, 1.27cm, 0cm, 0cm)"', "graphic"),
    ),
    "rtf": in_rtf(rf"{{\pict\pngblip\picwgoal1440\pichgoal720\piccropr720 {halves().hex()}}}"),
    "ppt": lambda path: ppt(path, [(False, old_office.picture_shape(0.5))], halves()),
}


@pytest.mark.parametrize("case", CROPPED)
def test_the_cropped_part_of_a_picture_goes_only_when_asked_for(tmp_path, attach, blobs, case):
    path = CROPPED[case](tmp_path / "a")
    attachment, sent = attach(path)
    picture = Image.open(io.BytesIO(blobs.read(attachment.more[0].sha256)))
    assert picture.convert("RGB").getcolors() == [(48 * 48, samples.RED)]
    assert b"the cropped parts of pictures (hidden by its author)" in sent
    attachment, _ = attach(path, target=Target(with_hidden=True))
    assert blobs.read(attachment.more[0].sha256) == halves()


def test_the_description_of_a_cropped_picture_stays_home_too(tmp_path, attach):
    names = '<p:nvPicPr><p:cNvPr id="2" descr="Both halves"/></p:nvPicPr>'
    path = pptx(tmp_path / "a", f"<p:pic>{names}<p:blipFill>{FILL}</p:blipFill></p:pic>")
    assert b"Both halves" not in attach(path)[1]
    assert b"Both halves" in attach(path, target=Target(with_hidden=True))[1]


# A random table, written in each format. A cell is its pieces of text, and each piece's mark.
MARKS = {"": "{}", "up": "<sup>{}</sup>", "down": "<sub>{}</sub>", "struck": "~~{}~~", "hidden": ""}


def random_table(rng):
    """Rows of (pieces, columns, rows, is a continuation), with one merged cell of any shape."""
    height, width = rng.randint(2, 5), rng.randint(3, 5)
    top, left = rng.randrange(1, height), rng.randrange(width - 1)
    down, across = rng.randint(1, height - top), rng.randint(1, width - left)

    def pieces():
        marks = rng.sample(list(MARKS), rng.randint(0, 3))
        return [(rng.choice(["", "−", "£", "万"]) + str(rng.randrange(999)), one) for one in marks]

    rows = [[([("Head", "")], 1, 1, False)] * width]
    for row in range(1, height):
        rows.append([(pieces(), 1, 1, False) for _ in range(width)])
        if top <= row < top + down:
            merged = (pieces(), across, down, False) if row == top else ([], across, 1, True)
            rows[-1][left : left + across] = [merged]
    return rows


def table_in_word(path, rows):
    marks = {"": "", "up": UP, "down": DOWN, "struck": "<w:strike/>", "hidden": "<w:vanish/>"}

    def cell(pieces, columns, down, continues):
        merge = "<w:vMerge/>" * continues + '<w:vMerge w:val="restart"/>' * (down > 1)
        # An editor may split a run anywhere.
        text = paragraph(*(run(one, marks[mark]) for text, mark in pieces for one in text))
        return f'<w:tc><w:tcPr><w:gridSpan w:val="{columns}"/>{merge}</w:tcPr>{text}</w:tc>'

    xml = "".join(f"<w:tr>{''.join(cell(*one) for one in row)}</w:tr>" for row in rows)
    return docx(path, f"<w:tbl>{xml}</w:tbl>")


def table_in_slide(path, rows):
    marks = {"": "/>", "up": 'baseline="30000"/>', "down": 'baseline="-25000"/>'}
    marks |= {"struck": 'strike="sngStrike"/>', "hidden": "><a:noFill/></a:rPr>"}

    def cell(pieces, columns, down, continues):
        runs = "".join(f"<a:r><a:rPr {marks[mark]}<a:t>{text}</a:t></a:r>" for text, mark in pieces)
        first = f'<a:tc vMerge="{continues:d}"><a:txBody><a:p>{runs}</a:p></a:txBody></a:tc>'
        return first + f'<a:tc hMerge="1" vMerge="{continues:d}"/>' * (columns - 1)

    xml = "".join(f"<a:tr>{''.join(cell(*one) for one in row)}</a:tr>" for row in rows)
    return pptx(path, graphic(f"<a:tbl>{xml}</a:tbl>"))


def table_in_odt(path, rows):
    styles = odf_style("up", 'style:text-position="super 58%"')
    styles += odf_style("down", 'style:text-position="-33% 58%"')
    styles += odf_style("struck", 'style:text-line-through-style="solid"')
    styles += odf_style("hidden", 'text:display="none"')

    def cell(pieces, columns, down, continues):
        covered = "<table:covered-table-cell/>"
        if continues:
            return covered * columns
        spans = "".join(f'<text:span text:style-name="{b}">{a}</text:span>' for a, b in pieces)
        size = f'table:number-columns-spanned="{columns}" table:number-rows-spanned="{down}"'
        first = f"<table:table-cell {size}><text:p>{spans}</text:p></table:table-cell>"
        return first + covered * (columns - 1)

    cells = ("".join(cell(*one) for one in row) for row in rows)
    xml = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    return odf(path, f"<table:table>{xml}</table:table>", styles)


def table_in_rtf(path, rows):
    marks = {"": "plain", "up": "super", "down": "sub", "struck": "strike", "hidden": "v"}
    body = ""
    for row in rows:
        layout, cells, right = r"\trowd", "", 0
        for pieces, columns, down, continues in row:
            right += 900 * columns
            layout += r"\clvmrg" * continues + r"\clvmgf" * (down > 1) + rf"\cellx{right}"
            for text, mark in pieces:
                cells += rf"{{\{marks[mark]}" + "".join(rf"\u{ord(one)}?" for one in text) + "}"
            cells += r"\cell"
        body += rf"{layout}\pard\intbl{cells}\row"
    return rtf(path, body + r"\pard")


@pytest.mark.parametrize("write", [table_in_word, table_in_slide, table_in_odt, table_in_rtf])
def test_a_random_table_comes_back_cell_for_cell(tmp_path, attach, write):
    for seed in range(25):
        rows = random_table(random.Random(seed))
        expected = []
        for row in rows:
            expected.append([])
            for pieces, columns, _, continues in row:
                text = "".join(MARKS[mark].format(text) for text, mark in pieces)
                expected[-1] += ["↑"] * columns if continues else [text, *"←" * (columns - 1)]
        sent = attach(write(tmp_path / "a", rows))[1].decode()
        lines = re.findall(r"^\|(?! ---)(.*)\|$", sent, re.MULTILINE)
        assert [[cell.strip() for cell in one.split("|")] for one in lines] == expected, seed
