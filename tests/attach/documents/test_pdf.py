import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from minichat.attach.describe import brief
from minichat.attach.room import Room
from minichat.attach.sources.source import find
from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.core.work import Cancelled, Work
from tests.support import pdfs, samples
from tests.support.pdfs import SCAN, lines

PROSE = lines("A line of ordinary words that goes on for a while.\n" * 4)


def notes(attachment):
    return [part.note for part in attachment.more]


def test_text_goes_by_page(tmp_path, attach):
    attachment, sent = attach(samples.pdf(tmp_path / "a", "Café\nmenu\f\fEnd"))
    assert sent.decode() == "[Page 1]\nCafé\nmenu\n\n[Page 2: blank]\n\n[Page 3]\nEnd"
    assert (attachment.changes, attachment.more) == (("3 pages", "text only"), ())
    assert brief(attachment) == (["3 pages", "text only"], [])


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("BT /Plain 24 Tf 200 700 Td (Sum 40) Tj -160 -19 Td (2 cups) Tj ET", "Sum 40\n2 cups"),
        ("BT 72 700 Td /Plain 9 Tf (x) Tj /Maths 9 Tf (2fg) Tj ET", "x∈{}"),
        (lines("a well-\nknown fact"), "a well-known fact"),
    ],
)
def test_letters_and_lines_are_the_ones_that_are_shown(tmp_path, attach, content, text):
    assert attach(pdfs.write(tmp_path / "a.pdf", content))[1].decode() == text


def test_a_pdf_that_opens_without_a_password_is_read(tmp_path, attach):
    assert attach(samples.pdf(tmp_path / "a.pdf", "Open", password=""))[1] == b"Open"


def test_form_values_and_comments_are_read(tmp_path, attach):
    field = {"Subtype": "/Widget", "Rect": [200, 600, 300, 620]}
    box = field | {"FT": "/Btn", "AP": {"N": {"Yes": {}}}}
    annotations = [
        field | {"FT": "/Tx", "T": "f1_07", "TU": "Item", "V": "蓝色 teapot"},
        field | {"FT": "/Tx", "T": "empty"},
        box | {"T": "insured", "V": "/Yes", "AS": "/Yes"},
        box | {"T": "urgent", "V": "/Off", "AS": "/Off"},
        {"Subtype": "/Text", "Rect": [0, 0, 9, 9], "T": "Clerk", "Contents": "Ask\ragain"},
        {"Subtype": "/StrikeOut", "Rect": [70, 715, 200, 732]},
    ]
    attachment, sent = attach(pdfs.write(tmp_path / "a", lines("Claim"), annotations=annotations))
    assert sent.decode().splitlines()[1:] == [
        "Claim",
        "[Form field Item: 蓝色 teapot]",
        "[Form field insured: checked (Yes)]",
        "[Comment by Clerk: Ask",
        "again]",
        "[Strike-out on “Claim”]",
    ]
    assert notes(attachment) == ["page 1"]


def test_scans_go_as_images_beside_the_text(tmp_path, attach, blobs):
    attachment, sent = attach(pdfs.write(tmp_path / "a.pdf", lines("Cover"), SCAN, SCAN, SCAN))
    assert notes(attachment) == ["page 2", "page 3", "page 4"]
    assert attachment.changes == ("4 pages",)
    assert sent.startswith(b"[Page 1]\nCover\n\n[Page 2: no text; see its image]")
    page = Image.open(io.BytesIO(blobs.read(attachment.more[0].sha256)))
    assert page.height == 1600
    assert page.getpixel((1000, 1400)) == pytest.approx(samples.RED, abs=8)


@pytest.mark.parametrize(("detail", "side"), [("low", 672), ("high", 3584)])
def test_detail_sets_the_size_of_a_page(tmp_path, attach, detail, side):
    (page,) = attach(pdfs.write(tmp_path / "a.pdf", SCAN), detail=detail)[0].more
    assert (page.height, page.options) == (side, MediaOptions(detail=detail))


def test_unreadable_text_is_replaced_by_the_image(tmp_path, attach):
    content = "BT /Unmapped 12 Tf 72 700 Td <13b117241b230cc8> Tj ET"
    attachment, sent = attach(pdfs.write(tmp_path / "a.pdf", content))
    assert (sent, notes(attachment)) == (
        b"[Page 1: its text can't be read; see its image]",
        ["page 1"],
    )


BARS = "100 100 30 90 re f 150 100 30 140 re f 200 100 30 60 re f"
DRAWINGS = {
    "photo": ("q 200 0 0 150 72 300 cm /Photo Do Q", True),
    "bars": (BARS, True),
    "line chart": ("100 100 m 200 180 l 300 140 l S", True),
    "bars in a group": ("/Group Do", True),
    "logo": ("q 60 0 0 30 500 750 cm /Photo Do Q", False),
    "logo in a group": ("q 0.1 0 0 0.1 0 0 cm /Group Do Q", False),
    "table": (
        " ".join(f"72 {y} m 500 {y} l S {y} 99 m {y} 400 l S" for y in (99, 200, 400)),
        False,
    ),
    "thick rules": ("3 w " + " ".join(f"72 {y} m 500 {y} l S" for y in (99, 200, 400)), False),
    "shaded lines": (" ".join(f"70 {y} 400 14 re S" for y in (717, 703, 689, 675)), False),
    "bullets": (" ".join(f"60 {y} 5 5 re f" for y in (720, 690, 660, 630)), False),
}


@pytest.mark.parametrize("case", DRAWINGS)
def test_a_figure_is_seen_and_furniture_is_not(tmp_path, attach, case):
    drawing, is_figure = DRAWINGS[case]
    attachment, sent = attach(pdfs.write(tmp_path / "a.pdf", PROSE + drawing, group=BARS))
    assert b"ordinary words" in sent
    assert notes(attachment) == (["page 1"] if is_figure else [])


@pytest.mark.parametrize(
    ("fragment", "pages", "said"),
    [
        ("#2-3", "bc", "pages 2–3 of 4"),
        ("#3", "c", "page 3 of 4"),
        ("#3-", "cd", "pages 3–4 of 4"),
        ("#-2", "ab", "pages 1–2 of 4"),
        ("#4-90", "d", "page 4 of 4"),
    ],
)
def test_a_range_picks_pages(tmp_path, attach, fragment, pages, said):
    path = samples.pdf(tmp_path / "a.PDF", "a\fb\fc\fd")
    attachment, sent = attach(path, find(f"a.PDF{fragment}", tmp_path).clip)
    expected = [f"[Page {'abcd'.index(page) + 1}]\n{page}" for page in pages]
    assert (sent.decode(), attachment.changes[0]) == ("\n\n".join(expected), said)
    assert attachment.note == said


@pytest.mark.parametrize("clip", [(3, None), (2, 1), (1.5, 2), (0, 0)])
def test_a_range_outside_the_file_is_refused(tmp_path, attach, clip):
    with pytest.raises(AttachmentError, match=r"^a.pdf has no such pages.*#1-2"):
        attach(samples.pdf(tmp_path / "a.pdf", "a\fb"), clip)


def test_scans_come_before_figures_and_the_rest_is_named(tmp_path, attach):
    path = pdfs.write(tmp_path / "a.pdf", PROSE + BARS, SCAN, SCAN, SCAN)
    attachment, sent = attach(path, room=Room(images=2))
    assert notes(attachment) == ["page 2", "page 3"]
    assert attachment.changes[0] == "left out: the image of pages 1, 4 (no room)"
    assert sent.endswith(b"[Left out: the image of pages 1, 4 (no room)]")
    with pytest.raises(AttachmentError, match=r"^a.pdf has no text, and there is no room"):
        attach(path, (2, 4), room=Room(images=0))


def test_pages_past_the_tokens_are_named(tmp_path, attach):
    path = pdfs.write(tmp_path / "a.pdf", *[PROSE] * 5, embedded=b"1,2")
    attachment, sent = attach(path, room=Room(tokens=150))
    assert attachment.changes[0] == "left out: 1 embedded file; pages 3–5 (no room)"
    assert sent.count(b"[Page ") == 2 and "pages 3–5".encode() in sent


def test_images_share_the_bytes_of_a_request(tmp_path, attach, monkeypatch):
    path = pdfs.write(tmp_path / "a.pdf", *[SCAN] * 3, photo=samples.picture((600, 800), True))
    attachment, _ = attach(path, room=Room(bytes=1_000_000))
    assert len(attachment.more) == 3
    assert sum(part.size for part in attachment.more) <= 1_000_000


def test_several_are_read_at_once(tmp_path, attach):
    paths = [pdfs.write(tmp_path / f"{n}", *[lines(f"File {n}")] * 40, SCAN) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(attach, paths * 2)) == [attach(path) for path in paths] * 2


def test_a_cancelled_reading_lets_the_next_one_run(tmp_path, attach):
    path = samples.pdf(tmp_path / "a.pdf", "a\fb")
    work = Work(lambda label, fraction: work.cancel())
    with pytest.raises(Cancelled):
        attach(path, work=work)
    assert attach(path)[1].endswith(b"b")
