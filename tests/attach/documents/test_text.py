"""Text in any encoding, line ranges, notebooks and saved web pages."""

import quopri

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minichat.attach.documents.encoding import decode
from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.source import Source
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.work import Work
from tests.support import documents, samples
from tests.support.documents import in_base64, png

TEXT = "The free café\n你好\n"


@pytest.fixture
def lines_of(blobs):
    def lines_of(path, first, last):
        attachment = prepare(
            Source(path, lines=(first, last)), Conversion(Target(), Room(), blobs, Work())
        )
        return attachment, blobs.read(attachment.sha256).decode()

    return lines_of


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "changes"),
    [
        ("utf-8", ()),
        ("utf-8-sig", ()),
        ("utf-16", ("read as UTF-16",)),
        ("utf-16-be", ("read as utf-16-be",)),
        ("utf-32", ("read as UTF-32",)),
    ],
)
def test_text_is_the_same_however_it_was_saved(tmp_path, attach, encoding, changes, newline):
    (tmp_path / "a.png").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    attachment, sent = attach(tmp_path / "a.png")
    assert (attachment.kind, attachment.changes, sent) == ("text", changes, TEXT.encode())


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "名称,数量\n苹果,五个\n"),
        ("big5", "名稱,數量\n蘋果,五個\n"),
        ("cp932", "名前,住所\nりんご,東京都\n"),
        ("cp949", "이름,주소\n사과,서울특별시\n"),
        ("cp1251", "название;цена\nчайник;сорок рублей\n"),
        ("cp1252", "dish;price\nCrème brûlée – très bon;7 €\n"),
    ],
)
def test_a_csv_from_any_excel_is_read_and_its_encoding_named(tmp_path, attach, encoding, text):
    (tmp_path / "a.csv").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    attachment, sent = attach(tmp_path / "a.csv")
    assert sent.decode() == text
    named = attachment.changes[0].split()[2].removesuffix(":")
    assert text.encode(encoding).decode(named) == text


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cf"])))
def test_utf8_is_never_changed(text):
    assert decode(text.encode()) == (text, (), "")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.binary())
def test_any_bytes_give_text_that_can_be_stored_and_no_guess_is_silent(data):
    text, changes, _ = decode(data)
    assert changes or text.encode().replace(b"\r", b"").replace(b"\n", b"") == data.removeprefix(
        b"\xef\xbb\xbf"
    ).replace(b"\r", b"").replace(b"\n", b"")


@pytest.mark.parametrize("text", ["@@ -1 +1 @@\n-same\r\n+same\n", "\x1b[31mfail\x1b[0m\x08\x07\n"])
def test_mixed_line_ends_and_colours_survive(text):
    assert decode(text.encode()) == (text, (), "")


def test_a_stray_byte_is_guessed_or_replaced_and_said():
    assert decode(b"-na\xefve\n+na\xc3\xafve\n").text == "-na\ufffdve\n+naïve\n"
    cut = decode("é\ufffd 你好".encode()[:-1])
    assert cut.text == "é\ufffd 你\ufffd"
    assert cut.changes[0].startswith("1 unreadable character replaced")


def test_utf8_after_a_long_plain_start_is_read():
    text = ("plain words\n" * 50 + "\x1b[0m") * 1000 + "测试已经全部通过\n"
    assert decode(text.encode()) == (text, (), "")


@pytest.mark.parametrize(
    ("first", "last", "text", "said"),
    [
        (2, 3, "2\tb\fb\n3\t\n", "lines 2–3 of 4"),
        (4, None, "4\td\n", "line 4 of 4"),
        (4, 99, "4\td\n", "line 4 of 4"),
    ],
)
def test_a_line_range_is_numbered(tmp_path, lines_of, first, last, text, said):
    (tmp_path / "a.py").write_bytes(b"a\r\nb\fb\r\n\r\nd\r\n")
    attachment, sent = lines_of(tmp_path / "a.py", first, last)
    assert (sent, attachment.changes, attachment.note) == (text, (said,), said)


def test_a_line_range_that_has_no_lines_is_refused(tmp_path, lines_of):
    (tmp_path / "a.py").write_text("a\nb\n")
    for first, last in [(3, None), (2, 1), (0, 1)]:
        with pytest.raises(AttachmentError, match=r"^a.py has 2 lines.*:1-2"):
            lines_of(tmp_path / "a.py", first, last)
    with pytest.raises(AttachmentError, match=r"^a.pdf isn't a text file"):
        lines_of(samples.pdf(tmp_path / "a.pdf", "a"), 1, 1)


def test_a_line_range_gives_the_source_of_a_page_or_a_notebook(tmp_path, lines_of):
    assert lines_of(documents.web_page(tmp_path / "a"), 2, 2)[1] == "2\t<!DOCTYPE html>\n"
    assert lines_of(documents.notebook(tmp_path / "b"), 1, None)[1].startswith('1\t{\n2\t "cells"')


def test_a_notebook_goes_by_cell_with_its_plot(tmp_path, attach, blobs):
    attachment, sent = attach(documents.notebook(tmp_path / "a.ipynb"))
    assert sent.decode() == (
        "[Cell 1: markdown]\n# Growth\nBy year\n\n"
        "[Cell 2: code]\n```python\nplot(years)\n```\n\n[Output]\n[Picture 1]"
    )
    (plot,) = attachment.more
    assert (plot.note, blobs.read(plot.sha256)) == ("picture 1, cell 2", png())


@pytest.mark.parametrize(
    ("output", "ending"),
    [
        ({"text": ["10%\r", "100%\n"]}, "[Output]\n100%"),
        ({"traceback": ["\x1b[0;31mKeyError\x1b[0m: 'x'"]}, "[Output]\nKeyError: 'x'"),
        ({"data": {"text/plain": "a  1", "text/html": "<table>…"}}, "[Output]\na  1"),
        ({"data": {"text/plain": "<HTML object>", "text/html": "<b>Done</b>"}}, "\n**Done**"),
        ({"data": {"application/vnd.plotly.v1+json": {}}}, "vector output of cell 2]"),
        ({"data": {"image/png": "not a picture"}}, "[Left out: picture 1 (can't be read)]"),
    ],
)
def test_a_cell_shows_its_output_or_says_that_it_is_missing(tmp_path, attach, output, ending):
    assert attach(documents.notebook(tmp_path / "a.ipynb", output))[1].decode().endswith(ending)


def test_json_that_only_looks_like_a_notebook_is_text_unless_named_as_one(tmp_path, attach):
    for name in ("a.json", "a.ipynb"):
        (tmp_path / name).write_text('{"cell_type": "neuron"}')
    assert attach(tmp_path / "a.json")[1] == b'{"cell_type": "neuron"}'
    with pytest.raises(AttachmentError, match=r"^a.ipynb is a broken notebook.*a.ipynb:1-"):
        attach(tmp_path / "a.ipynb")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_saved_page_is_its_text(tmp_path, attach, encoding):
    assert attach(documents.web_page(tmp_path / "a", "<p>你好 世界", encoding))[1].decode() == (
        "你好 世界"
    )


def test_a_page_keeps_its_structure_and_its_own_pictures(tmp_path, attach, blobs):
    plot = png(noisy=True)
    body = (
        "<title>Report</title><h2>Area</h2><table><tr><th>m<sup>2</sup></th></tr>"
        "<tr><td>a_b</td></tr></table><p><img src='files/map.png' alt='Map'></p>"
        f"<p><img src='data:image/png;base64,{in_base64(plot)}'></p>"
    )
    attachment, sent = attach(documents.web_page(tmp_path / "a.html", body))
    assert sent.decode().split("\n\n") == [
        "[Title: Report]",
        "## Area",
        "| m<sup>2</sup> |\n| --- |\n| a_b |",
        "[Picture: Map]",
        "[Picture 1]",
        "[Left out: 1 linked picture]",
    ]
    assert [blobs.read(part.sha256) for part in attachment.more] == [plot]


def test_a_page_with_unclosed_tags_is_read(tmp_path, attach):
    body = "<ul>" + "<li>item" * 2000 + "</ul><table><tr><td>a<td>b<tr><td>c<td>d</table>"
    sent = attach(documents.web_page(tmp_path / "a.html", body))[1].decode()
    assert sent.startswith("- item\n" * 2000) and sent.endswith(
        "| a | b |\n| --- | --- |\n| c | d |"
    )


def test_a_long_numbered_list_keeps_its_numbers(tmp_path, attach):
    sent = attach(documents.web_page(tmp_path / "a.html", "<ol start=5>" + "<li>x" * 600))[1]
    assert sent.startswith(b"5. x\n") and sent.endswith(b"\n604. x")


def test_a_very_large_script_or_picture_hides_nothing(tmp_path, attach):
    filler = "A" * 10_100_000
    body = f"<script>{filler}</script><img src='data:image/png;base64,{filler}'><p>After"
    sent = attach(documents.web_page(tmp_path / "a.html", body))[1].decode()
    assert sent == "[Picture 1]\n\nAfter\n\n[Left out: picture 1 (can't be read)]"


def test_a_page_saved_as_a_single_file_is_read(tmp_path, attach):
    head = 'From: <Saved by Blink>\r\nContent-Type: multipart/related; boundary="B"\r\n\r\n--B\r\n'
    head += "Content-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
    page = quopri.encodestring("<html><p class=a>Café</p>".encode())
    (tmp_path / "a.mhtml").write_bytes(head.encode() + page + b"\r\n--B--\r\n")
    assert attach(tmp_path / "a.mhtml")[1].decode() == "Café"


def test_a_page_without_text_goes_as_its_source(tmp_path, attach):
    path = documents.web_page(tmp_path / "index.html", "<div id=app></div>")
    assert attach(path)[1] == path.read_bytes()
