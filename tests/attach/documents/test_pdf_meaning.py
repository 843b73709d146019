"""A PDF's text says what its page shows: no less, no more, and in the same columns."""

import pytest

from minichat.attach.target import Target
from tests.support import pdfs
from tests.support.pdfs import SCAN, lines, placed


@pytest.fixture
def read(tmp_path, attach):
    def read(content, with_hidden=False, **more):
        path = pdfs.write(tmp_path / "a.pdf", content, **more)
        attachment, sent = attach(path, target=Target(with_hidden=with_hidden))
        return attachment, sent.decode()

    return read


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        (
            "(5 x 10) Tj /Plain 7 Tf 5 Ts (6) Tj /Plain 10 Tf 0 Ts ( cells) Tj",
            "5 x 10<sup>6</sup> cells",
        ),
        ("($400) Tj 4 Ts (2) Tj", "$400<sup>2</sup>"),
        ("(H) Tj /Plain 7 Tf -2 Ts (2) Tj /Plain 10 Tf 0 Ts (O) Tj", "H<sub>2</sub>O"),
        ("/Plain 6 Tf 4 Ts (14) Tj /Plain 10 Tf 0 Ts (C) Tj", "<sup>14</sup>C"),
        ("(S) Tj /Plain 7 Tf (MALL) Tj", "SMALL"),
    ],
)
def test_raised_and_lowered_text_is_marked(read, shown, text):
    assert read(f"BT /Plain 10 Tf 72 700 Td {shown} ET")[1] == text


HEAD = [(72, 700, "Item"), (200, 700, "Paid out"), (300, 700, "Paid in")]
ROWS = [(72, 682, "Rent"), (205, 682, "250.00"), (72, 664, "Wage"), (302, 664, "250.00")]
STATEMENT = """| Item | Paid out | Paid in |
| --- | --- | --- |
| Rent | 250.00 |  |
| Wage |  | 250.00 |"""


@pytest.mark.parametrize(
    "content",
    [
        placed(*HEAD, *ROWS),
        placed(*sorted(HEAD + ROWS, key=lambda cell: (cell[0], -cell[1]))),
        "BT /Plain 10 Tf 72 700 Td [(Item) -10800 (Paid out) -6300 (Paid in)] TJ "
        "0 -18 Td [(Rent) -11000 (250.00)] TJ 0 -18 Td [(Wage) -20400 (250.00)] TJ ET",
    ],
    ids=["by cell", "by column", "by row"],
)
def test_an_empty_cell_keeps_its_column(read, content):
    attachment, text = read(content)
    assert (text, attachment.more) == (STATEMENT, ())


LONG_COLUMNS = [(x, 700 - 14 * row, x + row) for x in (72, 300) for row in range(12)]


@pytest.mark.parametrize(
    "cells",
    [
        [*HEAD, (72, 682, "Rent"), (262, 682, "250")],
        [
            (72, 700, "Item"),
            (200, 700, "Paid out and paid in this year"),
            (72, 682, "Rent"),
            (200, 682, "1"),
            (300, 682, "2"),
        ],
        ROWS,
        LONG_COLUMNS,
    ],
    ids=["between two headings", "under a wide heading", "no headings", "long columns"],
)
def test_a_page_with_doubtful_columns_goes_as_an_image_too(read, cells):
    attachment, text = read(placed(*cells))
    assert text.startswith("[Page 1: its text may not keep its columns; see its image]")
    assert len(attachment.more) == 1


def test_lists_and_columns_of_prose_are_not_tables(read):
    prose = "words that go on for the whole width of a column"
    columns = [(x, 600 - 12 * row, f"{x} {prose}") for x in (50, 320) for row in range(3)]
    items = [(72, 700, "1."), (99, 700, "Mix"), (72, 688, "2."), (99, 688, "Bake")]
    attachment, text = read(placed(*items, *columns))
    assert text.splitlines() == ["1. Mix", "2. Bake", *(cell[2] for cell in columns)]
    assert not attachment.more


def test_struck_text_goes_as_an_image_and_underlined_text_does_not(read):
    assert "may be struck out" in read(lines("Was 400") + "99 724 m 120 724 l S")[1]
    assert read(lines("Now 300") + "99 718 m 120 718 l S")[1] == "Now 300"


def test_a_page_of_too_many_objects_goes_as_its_image(read, monkeypatch):
    monkeypatch.setattr("minichat.attach.documents.pdf.objects.MOST_OBJECTS", 2)
    assert read(placed(*HEAD))[1] == "[Page 1: too intricate to read as text; see its image]"


OPEN = placed((72, 700, "Account"))
SECRET = placed((200, 500, "12345678"))
BAR = "198 497 50 12 re f "
BOX = [198, 497, 248, 509]
HIDING = {
    "black bar": (SECRET + BAR, {}),
    "white box": (SECRET + f"1 g {BAR}", {}),
    "white box with new text": (SECRET + f"1 g {BAR} 0 g" + placed((200, 500, "withheld")), {}),
    "thick line": (SECRET + "12 w 198 503 m 248 503 l S", {}),
    "picture": (SECRET + "q 50 0 0 12 198 497 cm /Photo Do Q", {}),
    "black on black": (BAR + SECRET, {}),
    "white on white": ("1 g " + SECRET, {}),
    "unpainted": ("3 Tr " + SECRET, {}),
    "layer": (f"/OC /Off BDC {SECRET} EMC", {}),
    "crop box": (SECRET, {"crop": [0, 600, 612, 792]}),
    "cropped group": ("0 600 612 192 re W n /Group Do", {"group": SECRET}),
    "bar over a scan": (SCAN + " 3 Tr " + SECRET + BAR, {}),
    "annotation": (
        SECRET,
        {"annotations": [{"Subtype": "/Square", "Rect": [190, 490, 260, 515], "IC": [0, 0, 0]}]},
    ),
    "black highlight": (
        SECRET,
        {
            "annotations": [
                {
                    "Subtype": "/Highlight",
                    "Rect": BOX,
                    "C": [0, 0, 0],
                    "QuadPoints": [198, 509, 248, 509, 198, 497, 248, 497],
                }
            ]
        },
    ),
    "hidden comment": (
        "",
        {"annotations": [{"Subtype": "/Text", "Rect": BOX, "F": 2, "Contents": "12345678"}]},
    ),
}


@pytest.mark.parametrize("case", HIDING)
def test_hidden_text_stays_home_unless_it_is_asked_for(read, case):
    content, more = HIDING[case]
    attachment, text = read(OPEN + content, **more)
    assert "Account" in text and not set("2345678") & set(text)
    assert text.endswith("[Left out: text on page 1 (hidden by its author)]")
    assert attachment.has_hidden
    assert "12345678" in read(OPEN + content, with_hidden=True, **more)[1]


def test_a_bar_takes_only_the_letters_under_it(read):
    text = read(lines("Account: 12345678 belongs to Ann", 700) + "119 696 58 14 re f")[1]
    assert text.startswith("Account: [hidden] belongs to Ann\n")


SHOWN = placed((200, 500, "-1,234.5"))
SHOWING = {
    "white on black": BAR + "1 g " + SHOWN,
    "in a frame": SHOWN + "198 497 50 12 re S",
    "layer": f"/OC /On BDC {SHOWN} EMC",
    "group": "/Group Do",
    "recognised in a scan": SCAN + " 3 Tr " + SHOWN,
    "behind a scan": SHOWN + SCAN,
    "drawn again over its cover": SHOWN + f"0.9 g {BAR} 0 g " + SHOWN,
}


@pytest.mark.parametrize("case", SHOWING)
def test_text_that_only_seems_hidden_is_sent(read, case):
    attachment, text = read(SHOWING[case], group=SHOWN)
    assert text.endswith("-1,234.5") and not attachment.has_hidden


def test_a_number_that_is_drawn_in_overlapping_pieces_is_whole(read):
    digits = "BT /Plain 10 Tf 72 700 Td [(12) -278 (9)] TJ ET "
    assert read(digits + placed((83.12, 700, ".")))[1] == "12.9"
