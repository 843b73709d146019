"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB."""

import random
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

from minichat.attach.describe import estimate_tokens
from minichat.attach.room import Room
from minichat.core.errors import AttachmentError
from tests.support import documents, samples
from tests.support.documents import ODF_COMMENT, ODF_PICTURE, open_document, png, rezipped


@pytest.fixture
def read(attach, blobs):
    """The changes, the text, and each picture's bytes by its note."""

    def read(path, **room):
        attachment, sent = attach(path, room=Room(**room))
        pictures = {part.note: blobs.read(part.sha256) for part in attachment.more}
        return attachment.changes, sent.decode(), pictures

    return read


def test_word_has_its_tables_comments_header_and_pictures(tmp_path, read):
    changes, text, pictures = read(documents.word(tmp_path / "a"))
    assert text.startswith("# Results\n\nSales rose. \\[Comment by Auditor: Costs & tax \\<too>?]")
    assert text.endswith("| --- | --- |\n| North | 417 |\n\n[Page header: Draft 7]")
    ((note, data),) = pictures.items()
    assert note.startswith("picture 1, under “Results”, after “Sales rose.") and data == png()
    assert changes == ("as Markdown",)


def test_tracked_changes_are_shown_as_accepted_and_that_is_said(tmp_path, read):
    def track(members):
        edit = b"<w:del w:id='8'><w:r><w:delText>Fell. </w:delText></w:r></w:del>"
        edit += b"<w:ins w:id='9'><w:r><w:t>Rose.</w:t></w:r></w:ins>"
        body = members["word/document.xml"]
        members["word/document.xml"] = body.replace(b"<w:body>", b"<w:body><w:p>%b</w:p>" % edit)

    changes, text, _ = read(rezipped(documents.word(tmp_path / "a"), track))
    assert text.startswith("Rose.\n") and "tracked changes shown as accepted" in changes


def test_slides_are_numbered_and_have_their_notes(tmp_path, read):
    _, text, pictures = read(documents.slides(tmp_path / "a"))
    assert text.startswith(
        "## Slide 1\n\n## Plan\n\n> Speak slowly\n\n## Slide 2 (hidden)\n\nNo title here"
    )
    assert pictures == {"picture 1, under “Slide 2 (hidden)”, after “No title here”": png()}


def test_the_chip_says_that_hidden_slides_are_sent(tmp_path, read):
    assert "with hidden slides" in read(documents.slides(tmp_path / "a"))[0]
    shown = open_document(tmp_path / "b", "presentation", OPEN_DOCUMENTS["presentation"][0])
    assert "with hidden slides" not in read(shown)[0]
    style = '<style:drawing-page-properties presentation:visibility="hidden"/>'
    hidden = open_document(
        tmp_path / "c", "presentation", style + OPEN_DOCUMENTS["presentation"][0]
    )
    assert "with hidden slides" in read(hidden)[0]


def test_a_workbook_has_every_sheet_row_formula_comment_and_picture(tmp_path, read):
    changes, text, pictures = read(documents.workbook(tmp_path / "a"))
    assert "| Teapot | 417.5 |\n| Filtered | 2 |\n| Sum | =SUM(B2:B3) |\n\n## Rates" in text
    assert text.endswith("| 汇率 | 7.25 |\n\nSales!B2: [Comment: Before tax]")
    assert list(pictures) == ["picture 1, on sheet Sales"]
    assert changes[1:] == (
        "with hidden sheet Rates",
        "with hidden rows or columns",
        "1 formula without a result",
    )


def test_a_stored_result_shows_and_a_placeholder_does_not(tmp_path, read):
    with xlsxwriter.Workbook(tmp_path / "a") as book:
        sheet = book.add_worksheet()
        sheet.write_formula("A1", "=6*7", value=42)
        sheet.write_formula("B1", '=IF(A1<5,"a","b")')  # stored as 0
        sheet.write_number("C1", 0)
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sheet1!A1:C1"})
        sheet.insert_chart("A3", chart)
    changes, text, _ = read(tmp_path / "a")
    assert '| 42 | =IF(A1<5,"a","b") | 0 |' in text
    assert changes[0] == "left out: 1 chart" and text.endswith("[Left out: 1 chart]")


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
    assert 2500 < estimate_tokens(attachment) < 3050


def test_text_and_pictures_past_the_room_are_named(tmp_path, read):
    path = documents.word(tmp_path / "a", samples.COLOURS)
    changes, text, pictures = read(path, images=1)
    assert changes[0] == "left out: pictures 2–4 (no room)" and len(pictures) == 1
    assert text.endswith("[Left out: pictures 2–4 (no room)]")
    changes, text, pictures = read(path, tokens=25)
    assert "% of the text (no room); pictures 1–4 (no room)" in changes[0]
    assert text.startswith("# Results") and "North" not in text and not pictures


def test_a_picture_that_cannot_be_read_is_named(tmp_path, read):
    path = documents.word(tmp_path / "a", samples.COLOURS[:2])
    rezipped(path, lambda members: members.update({"word/media/image1.png": b"\1\0\0\0 EMF"}))
    changes, _, pictures = read(path)
    assert changes[0] == "left out: picture 1 (can't be read)"
    assert list(pictures.values()) == [png(samples.GREEN)]


def sheet(name, cells):
    row = f"<table:table-row>{cells}</table:table-row>"
    return f'<table:table table:name="{name}">{row}</table:table>'


OPEN_DOCUMENTS = {
    "text": (
        f"<text:p>Sales{ODF_COMMENT}rose.</text:p><text:p>{ODF_PICTURE}</text:p>",
        ["Sales \\[Comment by Auditor: Check this] rose."],
    ),
    "presentation": (
        f"<draw:page>{ODF_COMMENT}</draw:page><draw:page>{ODF_PICTURE}</draw:page>",
        ["## Slide 1\n\n## Slide 2", "Slide 1: [Comment by Auditor: Check this]"],
    ),
    "spreadsheet": (
        sheet("Sums", '<table:table-cell table:formula="of:=1+2"/>')
        + sheet("Art", f"<table:table-cell>{ODF_COMMENT}{ODF_PICTURE}</table:table-cell>"),
        ["| =1+2 |", "Art: [Comment by Auditor: Check this]"],
    ),
}


@pytest.mark.parametrize("kind", OPEN_DOCUMENTS)
def test_an_open_document_is_read_like_its_office_twin(tmp_path, read, kind):
    body, expected = OPEN_DOCUMENTS[kind]
    _, text, pictures = read(open_document(tmp_path / "a", kind, body))
    assert [phrase for phrase in expected if phrase not in text] == []
    assert list(pictures.values()) == [png()]


def test_an_epub_has_its_chapters_and_pictures(tmp_path, read):
    _, text, pictures = read(documents.epub(tmp_path / "a"))
    assert text == "# The voyage\n\nIt began at dawn."
    assert pictures == {"picture 1, under “The voyage”, after “It began at dawn.”": png()}


def test_an_older_format_says_what_it_may_lack(tmp_path, read):
    (tmp_path / "a").write_bytes(rb"{\rtf1\ansi Caf\'e9 {\b open}\par}")
    changes, text, _ = read(tmp_path / "a")
    assert text.startswith("Café **open**\n\n[Left out: any comments")
    assert changes[0].startswith("left out: any comments")


DRM = {"META-INF/encryption.xml": '<encryption><CipherReference URI="one.xhtml"/></encryption>'}
LOCKED = b"\xd0\xcf\x11\xe0" + bytes(508) + "EncryptedPackage".encode("utf-16-le")
REFUSED = {
    "zip": (lambda path: documents.zipped(path, {"a.txt": "a"}), "is an archive"),
    "cut": (lambda path: path.write_bytes(documents.word(path).read_bytes()[:9000]), "broken"),
    "hollow": (lambda path: documents.zipped(path, {"[Content_Types].xml": "<a/>"}), "broken"),
    "old": (
        lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)),
        "broken",
    ),
    "locked": (lambda path: open_document(path, "text", "", "<encryption-data/>"), "is encrypted"),
    "password": (lambda path: path.write_bytes(LOCKED), "is encrypted"),
    "drm": (lambda path: documents.epub(path, **DRM), "is encrypted"),
    "blank": (lambda path: open_document(path, "text", "<text:p/>"), "is empty"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, attach, case):
    make, cause = REFUSED[case]
    make(tmp_path / "thing")
    with pytest.raises(AttachmentError, match=f"^thing .*{cause}"):
        attach(tmp_path / "thing")


@pytest.mark.parametrize("make", [documents.workbook, documents.epub])
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, attach, make):
    rng, path = random.Random(1), make(tmp_path / "thing")
    whole, refusals = path.read_bytes(), 0
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[rng.randrange(8, len(whole))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            attach(path)
        except AttachmentError as error:
            assert str(error).startswith("thing ")
            refusals += 1
    assert refusals


UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (150_000_000, 150_000_000))
from pathlib import Path
from minichat.core.errors import AttachmentError
from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.attach.sources.source import Source
from minichat.core.work import Work
for path in sys.argv[1:]:
    try:
        prepare(Source(Path(path)), Conversion(Target(), Room(), None, Work()))
    except AttachmentError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_file_that_unpacks_too_far_is_refused_in_little_memory(tmp_path):
    honest, lying = tmp_path / "honest.docx", tmp_path / "lying.docx"
    with zipfile.ZipFile(honest, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        with archive.open("word/document.xml", "w") as member:
            for _ in range(210):
                member.write(b" " * 1_000_000)
    stated = (210_000_000).to_bytes(4, "little")
    lying.write_bytes(honest.read_bytes().replace(stated, (99).to_bytes(4, "little")))
    said = subprocess.check_output([sys.executable, "-c", UNDER_A_CAP, honest, lying], text=True)
    first, second = said.splitlines()
    assert first.startswith("honest.docx unpacks to more than 200 MB")
    assert second.startswith("lying.docx is a broken")
