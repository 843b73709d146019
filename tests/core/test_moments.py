import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.core.errors import UsageError
from minichat.core.moments import Moment, cited, part_at, read_moment, require_video_at, video_at
from minichat.core.parts import Attachment
from minichat.core.text import clock


def clip(start, end, name="talk.mp4", **more):
    return Attachment("video", name, sha256=f"{start}", span=(start, end), **more)


@pytest.mark.parametrize(
    ("text", "words", "moment"),
    [
        ("It fails at 4:32.", "4:32", (272, None)),
        ("(1:02:10)", "1:02:10", (3730, None)),
        ("[00:04:32]: a dialog", "00:04:32", (272, None)),
        ("See 7:15–7:40, then", "7:15–7:40", (435, 460)),
        ("7:15 - 7:40", "7:15 - 7:40", (435, 460)),
        ("错误出现在4分32秒左右", "4分32秒", (272, None)),
        ("在1小时2分10秒", "1小时2分10秒", (3730, None)),
        ("时间：4：32到4：40。", "4：32到4：40", (272, 280)),
        ("at 0:02.5", "0:02.5", (2.5, None)),
    ],
)
def test_a_time_is_found(text, words, moment):
    assert [(text[a:b], found) for a, b, found in cited(text)] == [(words, moment)]


@pytest.mark.parametrize(
    "text",
    ["16:9", "1:100", "4:61", "a.py:10:20", "10.0.0.1:22", "4:32 PM", "得了8分", "12:34:56:07"],
)
def test_other_numbers_are_not_times(text):
    assert not list(cited(text))


@given(st.integers(0, 99 * 36_000))
def test_what_is_written_reads_back(tenths):
    written = clock(tenths / 10)
    assert read_moment(f" {written} ").start == pytest.approx(tenths / 10)
    assert [moment for *_, moment in cited(f"At {written}.")] == [read_moment(written)]


def test_typed_times():
    assert read_moment("90") == read_moment("90S") == read_moment("#1:30") == Moment(90)
    assert read_moment("4:30 - 4:35") == Moment(270, 275)
    for typed, cause in (("soon", "isn't a time"), ("4:35-4:30", "end after it starts")):
        with pytest.raises(UsageError, match=cause):
            read_moment(typed)


def test_a_time_means_the_last_video_that_holds_it():
    split = clip(0, 1800, more=(clip(1800, 3600),))
    other, detail = clip(0, 60, "other.mp4"), clip(270, 275)
    chips = [split, other, detail]
    assert [video_at(chips, time) for time in (30, 272, 3600, 3602)] == [other, split, split, None]
    assert part_at(split, 1810) == (split.more[0], 10)
    with pytest.raises(UsageError, match="within 4:30–4:35"):
        require_video_at([detail], 10)
