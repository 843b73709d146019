"""Word, PowerPoint, OpenDocument, RTF and EPUB."""

import subprocess
import sys
import zipfile

import pytest

from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from tests.support import documents, formatted, old_office, samples
from tests.support.damage import count_refusals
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
    assert text.startswith("# Results\n\nSales rose. [Comment by Auditor: Costs & tax <too>?]")
    assert "\n\n[Picture 1]\n\n" in text and pictures == {"picture 1": png()}
    assert text.endswith("| --- | --- |\n| North | 417 |\n\n[Page header: Draft 7]")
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
    assert text == (
        "## Slide 1\n\n### Plan\n\n> Speak slowly\n\n## Slide 2\n\nNo title here\n\n[Picture 1]"
    )
    assert pictures == {"picture 1, on slide 2": png()}


def test_a_hidden_slide_stays_home_with_its_pictures(tmp_path, attach):
    path = documents.slides(tmp_path / "a", hide_second=True)
    attachment, sent = attach(path)
    assert attachment.changes[0] == "left out: slide 2 (hidden by its author)"
    assert b"No title" not in sent and not attachment.more
    attachment, sent = attach(path, target=Target(with_hidden=True))
    assert b"## Slide 2 (hidden)\n\nNo title here" in sent and len(attachment.more) == 1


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


OPEN_DOCUMENTS = {
    "text": (
        f"<text:p>Sales{ODF_COMMENT}rose.</text:p><text:p>{ODF_PICTURE}</text:p>",
        ["Sales [Comment by Auditor: Check this] rose."],
    ),
    "presentation": (
        f"<draw:page>{ODF_COMMENT}</draw:page><draw:page>{ODF_PICTURE}</draw:page>",
        ["## Slide 1\n\n[Comment by Auditor: Check this]\n\n## Slide 2"],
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
    assert text == "# The voyage\n\nIt began at dawn.\n\n[Picture 1]"
    assert pictures == {"picture 1, under “The voyage”": png()}


DRM = {"META-INF/encryption.xml": '<encryption><CipherReference URI="one.xhtml"/></encryption>'}
ENDLESS_TABLE = """<table:table><table:table-row table:number-rows-repeated="999999999"/>
</table:table>"""
REFUSED = {
    "zip": (lambda path: documents.zipped(path, {"a.txt": "a"}), "is an archive"),
    "cut": (lambda path: path.write_bytes(documents.word(path).read_bytes()[:9000]), "broken"),
    "hollow": (lambda path: documents.zipped(path, {"[Content_Types].xml": "<a/>"}), "broken"),
    "old": (
        lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)),
        "broken",
    ),
    "locked": (lambda path: open_document(path, "text", "", "<encryption-data/>"), "is encrypted"),
    "password": (
        lambda path: old_office.compound_file(path, {"EncryptedPackage": b""}),
        "is encrypted",
    ),
    "old password": (
        lambda path: old_office.compound_file(path, {"WordDocument": bytes(11) + b"\1"}),
        "is encrypted",
    ),
    "cut rtf": (lambda path: path.write_bytes(rb"{\rtf1 {\b Half"), "broken"),
    "deep": (lambda path: formatted.rtf(path, "{" * 5000 + "}" * 5000), "too complex"),
    "repeated": (lambda path: open_document(path, "text", ENDLESS_TABLE), "too complex"),
    "drm": (lambda path: documents.epub(path, **DRM), "is encrypted"),
    "blank": (lambda path: open_document(path, "text", "<text:p/>"), "is empty"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, attach, case):
    make, cause = REFUSED[case]
    make(tmp_path / "thing")
    with pytest.raises(AttachmentError, match=f"^thing .*{cause}"):
        attach(tmp_path / "thing")


def old_word(path):
    return old_office.doc(path, [("Some words\r", old_office.RAISED, old_office.IN_TABLE)])


@pytest.mark.parametrize("make", [documents.workbook, documents.epub, old_word])
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, attach, make):
    assert count_refusals(make(tmp_path / "thing"), attach, tries=60)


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
        link = '<Relationship Type="/officeDocument" Target="word/document.xml"/>'
        archive.writestr("_rels/.rels", link)
        with archive.open("word/document.xml", "w") as member:
            for _ in range(210):
                member.write(b" " * 1_000_000)
    stated = (210_000_000).to_bytes(4, "little")
    lying.write_bytes(honest.read_bytes().replace(stated, (99).to_bytes(4, "little")))
    said = subprocess.check_output([sys.executable, "-c", UNDER_A_CAP, honest, lying], text=True)
    first, second = said.splitlines()
    assert first.startswith("honest.docx unpacks to more than 200 MB")
    assert second.startswith("lying.docx is a broken")
