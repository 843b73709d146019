"""Pictures and times in rows, and what terminals are sent and answer."""

import io
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops

from minichat.core.moments import Moment
from minichat.core.parts import Attachment, Preview
from minichat.render.markdown.document import Document
from minichat.render.pictures import kitty
from minichat.render.pictures.abilities import Abilities
from minichat.render.pictures.placement import Pictures
from minichat.render.pictures.sixel import sixel
from minichat.render.pictures.timeline import Timeline
from minichat.render.rows import Span
from minichat.render.time_links import links_in
from minichat.render.transcript.attachments import galleries
from minichat.render.wrap import cells
from tests.support import graphics, samples


def still(number, size=(1280, 720)):
    facts = {"sha256": f"{number}", "width": size[0], "height": size[1]}
    return Attachment("image", f"{number}.png", preview=Preview(28, 16, bytes(1344)), **facts)


def laid_out(files, pictures, width=80):
    sections = galleries([(file, Span("")) for file in files], pictures)
    return [row for section in sections for row in section.rows(width)]


@pytest.mark.parametrize(
    ("answers", "inline", "viewer"),
    [
        (["\x1bP>|kitty(0.41.1)\x1b\\", "\x1b[?62;c"], "kitty", "kitty"),
        (["\x1bP>|ghostty 1.1.0\x1b\\"], "kitty", "kitty"),
        (["\x1bP>|kitty(0.26.5)\x1b\\"], "blocks", "blocks"),
        (["\x1bP>|XTerm(379)\x1b\\", "\x1b[?63;1;2;4;6;9;15;16;22;28c"], "blocks", "sixel"),
        (["\x1b[?65;1;9c", "\x1b[6;0;0t"], "blocks", "blocks"),
    ],
)
def test_the_answers_choose_the_way(answers, inline, viewer):
    abilities = reduce(Abilities.after, answers, Abilities())
    assert (abilities.inline_way("auto"), abilities.way("auto")) == (inline, viewer)
    assert abilities.cell == (10, 20) and abilities.way("off") == "off"


def test_tmux_needs_passthrough():
    allowed, blocked = (
        Abilities(tmux=True).after_tmux(f"9|18|{setting}||RGB|kitty(0.41.1)\n")
        for setting in ("on", "off")
    )
    assert (allowed.way("auto"), allowed.cell) == ("kitty", (9, 18))
    assert blocked.way("auto") == "blocks" and blocked.blocked_by_tmux
    assert kitty.delete(0, tmux=True).replace("\x1b\x1b", "\x1b")[7:-2] == kitty.delete(
        0, tmux=False
    )


def test_too_few_colours_give_a_plain_chip():
    (row,) = laid_out([still(1)], Pictures("auto", Abilities(colours=False)))
    assert row.text.startswith("▣ 1.png · 1280×720")


@given(
    st.lists(st.tuples(st.integers(1, 9000), st.integers(1, 9000)), min_size=1, max_size=7),
    st.integers(8, 400),
    st.sampled_from(["kitty", "blocks", "off"]),
)
def test_any_pictures_fit_the_width(sizes, width, setting):
    rows = laid_out([still(*each) for each in enumerate(sizes)], Pictures(setting), width)
    assert max(cells(row.spans) for row in rows) <= width
    assert len(kitty.numbers_in("".join(r.text for r in rows))) == len(sizes) * (setting == "kitty")


def test_several_pictures_stand_side_by_side():
    rows = laid_out([still(n) for n in range(3)], Pictures("kitty"))
    assert len(kitty.numbers_in(rows[0].text)) == 3
    assert any(all(f"{n}.png" in row.text for n in range(3)) for row in rows)


def test_placeholders_name_the_picture_that_was_sent_until_it_is_freed():
    pictures, png = Pictures("kitty"), io.BytesIO()
    samples.picture(noisy=True).save(png, "PNG")
    text = laid_out([still(1)], pictures)[0].text
    ((number, placement),) = pictures.unsent(kitty.numbers_in(text)).items()
    output = pictures.send(number, png.getvalue(), placement.columns, placement.lines)
    ((image_id, image),) = graphics.held_by_kitty(output).items()
    assert image.tobytes() == samples.picture(noisy=True).tobytes()
    assert graphics.placed(kitty.with_placeholders(text)) == {image_id}
    assert not pictures.unsent([number])
    assert not graphics.held_by_kitty(output + pictures.free())


def test_the_terminal_holds_only_so_many_pictures_beyond_those_in_view():
    pictures, output = Pictures("kitty"), ""
    for number in range(100):
        output += pictures.send(number, b"\0", 100, 30) + pictures.trim([0, number])
    assert output.count("a=d") == 80 and kitty.delete(0, tmux=False) not in output


@given(st.integers(1, 40), st.integers(1, 20), st.booleans())
def test_sixel_draws_every_pixel(width, height, noisy):
    picture = samples.picture((width, height), noisy)
    expected = picture.quantize(256, Image.Quantize.FASTOCTREE).convert("RGB")
    difference = ImageChops.difference(graphics.from_sixel(sixel(picture)), expected)
    assert max(high for _, high in difference.getextrema()) <= 2


def test_times_are_links_in_prose_within_the_video():
    document = Document()
    document.append(
        "At **4:32**, `4:33`, [4:34](http://a.b/4:35) or 9:59.\n\n```\n4:36\n```\n\n"
        "|When|\n|-|\n|7:15–7:40|"
    )
    video = [Attachment("video", "a.mp4", sha256="a", duration=500)]
    rows = [row for block in document.blocks for row in block.rows(80)]
    found = [(row.text[a:b], moment) for row in rows for a, b, moment in links_in(row, video)]
    assert found == [("4:32", Moment(272)), ("7:15–7:40", Moment(435, 460))]


def test_the_timeline_marks_what_was_cited_and_a_click_finds_it():
    timeline, cited = Timeline(0, 100, 21), [Moment(21), Moment(60, 80)]
    assert timeline.row(40, cited).text == "0:00 ━━◆━●─◆══── 1:40"
    assert [timeline.time_at(column, cited) for column in (0, 7, 10, 99)] == [0, 21, 50, 100]
