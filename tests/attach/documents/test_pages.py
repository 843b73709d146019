"""What a reader sees of a web page, a mail and text in a doubtful encoding."""

from email.message import EmailMessage

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from minichat.attach.room import Room
from minichat.attach.speech import cues
from minichat.attach.target import Target
from minichat.core.work import Work
from tests.support.documents import png
from tests.support.old_office import compound_file
from tests.support.sites import Site

PROSE = "<p>" + "The harbour was rebuilt after the storm. " * 20
MENU = "".join(f"<li><a href='/{n}'>Section {n}</a>" for n in range(60))


@pytest.fixture
def page(tmp_path, attach):
    def page(body, **more):
        (tmp_path / "a.html").write_text(f"<!doctype html><html><body>{body}", "utf-8")
        attachment, sent = attach(tmp_path / "a.html", **more)
        return attachment, sent.decode()

    return page


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("5 × 10<sup>6</sup> H<sub>2</sub>O", "5 × 10<sup>6</sup> H<sub>2</sub>O"),
        ("<style>.c{vertical-align:super}</style>4<span class=c>2</span>", "4<sup>2</sup>"),
        ("<s>80</s><span style='text-decoration:line-through'> 70</span> 6", "~~80~~ ~~70~~ 6"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", r"$\frac{1}{2}$"),
        ("<math><msup><mn>10</mn><mn>3</mn></msup></math>", "$10^{3}$"),
        ("<span class=MathJax>a2</span><script type='math/tex'>a^2</script>", "$a^2$"),
        ("<input type=checkbox checked>Insured<input value=Oslo>", "[x] Insured [Oslo]"),
        ("<select><option>Small<option selected>Large</select>", "[Large]"),
        ("<span>12</span><button>3</button><input type=password value=x>", "12 [3]"),
        ("<ol type=i start=4><li>a<li value=9>b</ol>", "iv. a\nix. b"),
        ("<a href='/a?id=2&utm_source=x'>b</a>", "[b](/a?id=2)"),
        ("<pre>if a:\n    b</pre>", "```\nif a:\n    b\n```"),
        ("<table><tr><td><div>a|b<td>c</table>", "| a\\|b | c |\n| --- | --- |"),
        ("<style>.t{display:none}.t.on{display:block}</style><p class='t on'>a", "a"),
        (
            "<table><tr><th>A<tr><td><table><tr><td>b<td>1</table></table>",
            "A\n\n| b | 1 |\n| --- | --- |",
        ),
        ("a</body></html><p>b", "a\n\nb"),
    ],
)
def test_text_keeps_its_meaning(page, body, text):
    assert page(body)[1] == text


@pytest.mark.parametrize("how", ["hidden", "style='display: none'", "class=h"])
def test_hidden_text_stays_home_until_it_is_asked_for(page, how):
    body = f"<style>.h {{display:none}}</style><p><span {how}>0007</span>49"
    attachment, sent = page(body)
    assert attachment.has_hidden and sent == "49\n\n[Left out: text (hidden by its author)]"
    assert page(body, target=Target(with_hidden=True))[1] == "[Hidden: 0007]49"


def test_menus_go_and_that_is_said(page):
    attachment, sent = page(f"<nav><ul>{MENU}</ul></nav><p>One.<footer><ul>{MENU}</ul></footer>")
    assert sent == "One."
    assert "without menus" in attachment.changes[0] and "menus" in attachment.note


@pytest.mark.parametrize("wrapper", ["nav", "div class=sidebar", "div style='visibility:hidden'"])
def test_an_article_stays_whatever_it_is_wrapped_in(page, wrapper):
    sent = page(f"<script></script><ul>{MENU}</ul><{wrapper}>{PROSE}")[1]
    assert sent.count("harbour") == 20 and "Section" not in sent


spans = st.tuples(st.integers(1, 3), st.integers(1, 3))


@settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(spans, min_size=16, max_size=16))
def test_every_cell_is_in_its_column(page, sizes):
    free = {(row, column) for row in range(4) for column in range(4)}
    html, places = "<table>", []
    for row in range(4):
        html += "<tr>"
        for column in range(4):
            if (row, column) not in free:
                continue
            height, width = sizes[row * 4 + column]
            area = {(row + r, column + c) for r in range(height) for c in range(width)}
            if not area <= free:
                height, width, area = 1, 1, {(row, column)}
            free -= area
            html += f"<th rowspan={height} colspan={width}>{row}.{column}"
            places.append((row, column))
    header, _, *rest = page(html)[1].split("\n")
    grid = [line.strip("| ").split(" | ") for line in (header, *rest)]
    assert [grid[row][column] for row, column in places] == [f"{r}.{c}" for r, c in places]


def test_a_declared_encoding_is_honoured(tmp_path, attach):
    word = "Środa".encode("iso-8859-2")
    (tmp_path / "a.html").write_bytes(b"<html><meta charset=iso-8859-2>" + word)
    assert attach(tmp_path / "a.html")[1].decode() == "Środa"
    with Site() as site:
        for media_type in ("text/html", "text/plain"):
            site.pages["/a"] = (200, {"content-type": f"{media_type}; charset=iso-8859-2"}, word)
            assert attach(f"{site.url}/a")[1].decode() == "Środa"


def test_a_cut_character_costs_only_itself(tmp_path, attach):
    line = "今天的测试已经全部通过，请大家在周五之前回复邮件\n"
    (tmp_path / "a.log").write_bytes(line.encode()[:4] + b"\n" + line.encode() * 5)
    assert attach(tmp_path / "a.log")[1].decode() == "今\ufffd\n" + line * 5


def test_a_weak_guess_quotes_a_line_and_can_be_overruled(tmp_path, attach):
    (tmp_path / "a.csv").write_bytes("item,price\ntea,£3.50\ncake,£4.20\n".encode("cp1252"))
    attachment, sent = attach(tmp_path / "a.csv")
    assert f"“{sent.decode().split()[1]}” is wrong, give --encoding" in attachment.changes[0]
    assert "guessed" in attachment.note
    assert "£3.50" in attach(tmp_path / "a.csv", target=Target(encoding="cp1252"))[1].decode()


def test_a_mail_goes_with_its_attachments_while_there_is_room(tmp_path, attach, blobs):
    inner, mail = EmailMessage(), EmailMessage()
    inner["Subject"] = "Earlier"
    inner.set_content("See below.")
    mail["From"], mail["Subject"] = "a@example.com", "报价"
    mail.set_content("plain")
    mail.add_alternative("<p>三万元<sup>2</sup>", subtype="html", charset="gbk", cte="base64")
    mail.add_attachment(png(), "image", "png", filename="plot.png")
    mail.add_attachment("word " * 9000, filename="long.txt")
    mail.add_attachment(bytes(99), "application", "octet-stream", filename="a.bin")
    mail.add_attachment(inner)
    (tmp_path / "a.eml").write_bytes(mail.as_bytes())
    attachment, sent = attach(tmp_path / "a.eml", room=Room(tokens=5000))
    assert sent.decode().split("\n\n") == [
        "From: a@example.com\nSubject: 报价\nAttached: plot.png, long.txt, a.bin, forwarded.eml",
        "三万元<sup>2</sup>",
        "[Left out: long.txt (no room); a.bin (can't be read)]",
    ]
    picture, forwarded = attachment.more
    assert (picture.kind, picture.name) == ("image", "a.eml/plot.png")
    assert blobs.read(forwarded.sha256) == b"Subject: Earlier\n\nSee below."


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n"])
def test_a_mail_is_read_however_its_lines_end(tmp_path, attach, ending):
    head = "From: a@example.com\nContent-Type: text/plain; charset=utf-8\n"
    head += "Content-Transfer-Encoding: base64\n"
    (tmp_path / "a.eml").write_bytes(
        (head.replace("\n", ending) + ending[-1] + "5oql5Lu3").encode()
    )
    assert attach(tmp_path / "a.eml")[1].decode() == "From: a@example.com\n\n报价"


def test_a_mail_from_outlook_is_read(tmp_path, attach):
    streams = {
        "__properties_version1.0": bytes(32),
        "__substg1.0_0C1A001F": "Sales".encode("utf-16-le"),
        "__substg1.0_5D01001F": "a@example.com".encode("utf-16-le"),
        "__substg1.0_0037001F": "报价".encode("utf-16-le"),
        "__substg1.0_1000001F": "三万元".encode("utf-16-le"),
    }
    compound_file(tmp_path / "a.msg", streams)
    sent = attach(tmp_path / "a.msg")[1].decode()
    assert sent == "From: Sales <a@example.com>\nSubject: 报价\n\n三万元"


def test_a_mail_from_outlook_goes_with_its_files_and_forwarded_mails(tmp_path, attach, blobs):
    def text(key, value):
        return {f"__substg1.0_{key}001F": value.encode("utf-16-le")}

    def file(name, data):
        return text("3707", name) | {"__substg1.0_37010102": data}

    prices = b"tea,3.5\n" * 512
    table = {"__properties_version1.0": bytes(32)}
    inner = table | text("0037", "Earlier") | text("1000", "See the plot.")
    inner["__attach_version1.0_#00000000"] = file("plot.png", png())
    streams = table | text("0037", "Fwd") | text("1000", "Both attached.")
    streams["__recip_version1.0_#00000000"] = text("3001", "Sales")
    streams["__attach_version1.0_#00000000"] = file("价格.csv", prices)
    streams["__attach_version1.0_#00000001"] = text("3001", "Old") | {"__substg1.0_3701000D": inner}
    attachment, sent = attach(compound_file(tmp_path / "a.msg", streams))
    assert sent.decode() == "To: Sales\nSubject: Fwd\nAttached: 价格.csv, Old\n\nBoth attached."
    csv, old, picture = attachment.more
    assert (csv.name, blobs.read(csv.sha256)) == ("a.msg/价格.csv", prices)
    assert blobs.read(old.sha256) == b"Subject: Earlier\nAttached: plot.png\n\nSee the plot."
    assert (picture.kind, picture.name) == ("image", "a.msg/Old/plot.png")


def test_subtitles_are_read_past_a_stray_block_and_with_their_speakers():
    webvtt = "WEBVTT\n\n1\n00:01.000 --> 00:03.000\nOne,\n\nand more.\n\nNOTE x\n\n"
    webvtt += "2\n00:04.000 --> 00:06.000\n<v Ann>Two.\n"
    texts = [cue.text for cue in cues.parse(webvtt, "webvtt", Work())]
    assert texts == ["One,\nand more.", "Ann: Two."]
    ass = "[Script Info]\n[Events]\nDialogue: 0,0:00:00.00,0:00:01.00,Default,Bo,0,0,0,,Hi\n"
    assert cues.parse(ass, "ass", Work())[0].text == "Bo: Hi"
