"""Whatever is attached gives parts that pass the server's rules, or a refusal with a way out."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.source import Source
from minichat.attach.target import Target
from minichat.attach.video.plan import plan_video
from minichat.config.vision import MINIMAX_VISION as VISION
from minichat.core.errors import AttachmentError
from minichat.core.params import DETAILS, MediaOptions
from minichat.core.work import Work
from minichat.store.blobs import Blobs
from tests.support import samples
from tests.support.gateway.media import read_media

options = st.builds(
    MediaOptions,
    st.none() | st.sampled_from(DETAILS),
    st.none() | st.floats(0.2, 5),
    st.none() | st.integers(1, 16_384),
)
sizes = st.tuples(st.integers(1, 8192), st.integers(1, 8192))
HD = (1920, 1080)


def tokens(plan):
    return sum(
        VISION.video_tokens(plan.canvas, plan.frames(span) / plan.rate, plan.options)
        for span in plan.spans
    )


@settings(max_examples=1500)
@given(
    sizes,
    st.floats(0, 9000),
    st.floats(0.01, 5) | st.floats(5, 34_000),
    options,
    st.integers(310_000, 500_000),
)
def test_any_video_is_planned_to_pass(size, start, seconds, asked, room):
    plan = plan_video("a", size, (start, start + seconds), Target(VISION, asked), Room(tokens=room))
    for span in plan.spans:
        frames = plan.frames(span)
        assert not VISION.video_fault(plan.canvas, frames / plan.rate, frames, plan.options)
    assert (plan.spans[0][0], plan.spans[-1][1]) == pytest.approx((start, start + seconds))
    assert all(one[1] == pytest.approx(other[0]) for one, other in pairwise(plan.spans))
    assert len(plan.spans) <= 20 and 0.2 <= plan.fps <= (asked.fps or 1)
    assert tokens(plan) <= room * 1.05


@settings(max_examples=25)
@given(
    st.sampled_from([(2, 2), (2020, 4), (6, 1400), (64, 48)]),
    st.integers(1, 12),
    st.sampled_from([1, 2, 3, 30]),
    options,
    st.booleans(),
)
def test_any_real_file_passes_the_gateway(tmp_path_factory, size, frames, rate, asked, original):
    folder = tmp_path_factory.mktemp("video")
    path = samples.mp4(folder / "a.mp4", frames / rate, size=size, fps=rate)
    blobs = Blobs(folder, save=False)
    part = prepare(Source(path), Conversion(Target(VISION, asked, original), Room(), blobs, Work()))
    side = VISION.side_option("video", part.options.max_side)
    source = {"url": "mm_file://1", "fps": part.options.fps, "max_long_side_pixel": side}
    assert read_media("video", source, {"1": blobs.read(part.sha256)}, VISION).tokens > 0


def test_a_short_video_keeps_the_users_options():
    plan = plan_video("a", HD, (0, 300), Target(VISION), Room())
    assert (plan.options, plan.size, len(plan.spans)) == (MediaOptions(), (672, 378), 1)


def test_the_rate_gives_way_before_the_size():
    high = plan_video("a", HD, (0, 600), Target(VISION, MediaOptions("high")), Room())
    assert (high.fps, high.size, high.spans) == (0.3, HD, ((0, 300), (300, 600)))
    lecture = plan_video("a", HD, (0, 7200), Target(VISION), Room())
    assert (lecture.fps, lecture.size, len(lecture.spans)) == (0.2, (672, 378), 5)
    longer = plan_video("a", HD, (0, 4 * 3600), Target(VISION), Room())
    assert longer.fps == 0.2 and longer.smaller and tokens(longer) < 500_000


@pytest.mark.parametrize(
    ("seconds", "room", "words"),
    [
        (11 * 3600, Room(), r"as 23 videos.*a\.mp4#0:00-5:00"),
        (10, Room(videos=0), "21 videos in this chat.*/context"),
        (7200, Room(tokens=1000), "even at its smallest.*new chat"),
    ],
)
def test_what_cannot_fit_is_refused_with_the_way_out(seconds, room, words):
    with pytest.raises(AttachmentError, match=words):
        plan_video("a.mp4", HD, (0, seconds), Target(VISION), room)
