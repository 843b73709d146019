"""Screen recordings as stills: nothing that stayed is missed, and nothing is sent twice."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from minichat.attach.describe import describe, details, estimate_tokens
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.config.vision import MINIMAX_VISION
from minichat.core.params import MediaOptions
from tests.support import samples, screens
from tests.support.screens import ROWS, line, lines_in, lines_that_stayed, page, screen
from tests.support.speech import srt

AUTO = Target(MINIMAX_VISION, video="auto")
NO_VIDEO = Target(video="auto", takes_video=False)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.mp4"


def clips(chip):
    return [part for part in (chip, *chip.more) if part.kind == "video"]


def pages_after(steps):
    """What a terminal shows after each step, by time, and the length of the whole."""
    pages, time, written = {0: page(0, 5)}, 1, 5
    lines = pages[0]
    for action, count, seconds in steps:
        kept = () if action == "clear" else lines
        if action == "replace":
            kept = lines[:-count]
        lines = (*kept, *page(written, count))[-ROWS:]
        pages[time] = lines
        written += count
        time = round(time + seconds, 2)
    return pages, time


STEP = st.tuples(
    st.sampled_from(["print", "print", "clear", "replace"]),
    st.integers(1, ROWS),
    st.sampled_from([0.5, 0.55, 0.8, 1.35]),
)


@settings(max_examples=8)
@given(steps=st.lists(STEP, min_size=3, max_size=8), dark=st.booleans())
def test_every_line_that_stayed_half_a_second_is_in_a_still(attach, blobs, path, steps, dark):
    pages, seconds = pages_after(steps)
    chip, _ = attach(screens.record_pages(path, pages, seconds, dark=dark), target=AUTO)
    assert lines_in(chip, blobs, pages, dark=dark) >= lines_that_stayed(pages, seconds)
    assert len(chip.stills) <= len(pages)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(
            lambda n, row: f"Disk {row} has used {(n + row) % 10} of its quota", id="table"
        ),
        pytest.param(lambda n, row: f"Errors so far: {n + 2}" if row == 3 else "", id="one value"),
        pytest.param(
            lambda n, row: f"Tests: {n + 2} passed and {5 - n} failed" if row == 3 else "",
            id="two values in a line",
        ),
        pytest.param(
            lambda n, row: {1: f"Errors so far: {n + 2}", 5: f"Left: {8 - n}"}.get(row),
            id="two values in two lines",
        ),
        pytest.param(
            lambda n, row: (
                f"Line {row * n} of the lease, clause {7 * n + row} " * (1 + (row + n) % 2)
            ),
            id="as if scrolled",
        ),
    ],
)
def test_screens_that_differ_only_in_their_figures_each_have_a_still(attach, blobs, path, text):
    pages = {2 * n: tuple(filter(None, (text(n + 1, row) for row in range(8)))) for n in range(3)}
    chip, _ = attach(screens.record_pages(path, pages, 6), target=AUTO)
    assert lines_in(chip, blobs, pages) >= lines_that_stayed(pages, 6)


@pytest.mark.parametrize("times", [(0, 5, 10, 15, 20, 25, 30), (0, 2, 4, 6, 8), (0, 3, 4, 19, 22)])
@pytest.mark.parametrize(
    "text",
    [
        pytest.param(lambda n: f"Errors so far: {n}", id="one digit"),
        pytest.param(lambda n: f"The total is {481207 + 913 * n}", id="several digits"),
        pytest.param(lambda n: f"Step {n} has a total of {481207 + 913 * n}", id="two figures"),
    ],
)
def test_a_figure_that_keeps_changing_has_each_value_in_a_still(attach, blobs, path, text, times):
    pages = {time: (*page(0, 5), text(n)) for n, time in enumerate(times)}
    chip, _ = attach(screens.record_pages(path, pages, times[-1] + 2), target=AUTO)
    assert lines_in(chip, blobs, pages) >= lines_that_stayed(pages, times[-1] + 2)


@pytest.mark.parametrize(("every", "count", "most"), [(1, 30, 3), (60, 7, 3), (3, 50, 21)])
def test_a_clock_or_a_meter_soon_stops_taking_stills(attach, path, every, count, most):
    shown = [(every * n, screen(page(0), clock=n)) for n in range(count)]
    screens.record(path, shown, every * count)
    assert len(attach(path, target=AUTO)[0].stills) <= most


def test_a_brief_error_has_a_crop_with_its_time(attach, blobs, path):
    calm = page(0, 12)
    pages = {0: page(50), 1: calm, 4.1: (*calm, line(99)), 4.6: calm, 6: (*calm, line(98))}
    pages[6.5] = calm
    chip, _ = attach(screens.record_pages(path, pages, 8), target=AUTO)
    assert {line(98), line(99)} <= lines_in(chip, blobs, pages)
    last = chip.stills[-1]
    assert 6 <= last.at < 6.5 and last.region and last.height < screens.SIZE[1] / 4


@pytest.mark.parametrize(
    ("shown", "most"),
    [
        pytest.param(lambda n: screen((*page(0, 5), line(9)[: n + 1])), 1, id="typing"),
        pytest.param(lambda n: screen(page(0, 1 + n // 2)), 1, id="a build"),
        pytest.param(lambda n: screen(page(n)), 3, id="scrolling down"),
        pytest.param(lambda n: screen(page(40 - n)), 3, id="scrolling up"),
        pytest.param(lambda n: screen(page(abs(n % 10 - 5))), 3, id="scrolling to and fro"),
        pytest.param(lambda n: screen(page(0), pointer=(20 * n, 12 * n)), 1, id="a pointer"),
        pytest.param(lambda n: screen(page(0), clock=n), 3, id="a clock"),
    ],
)
def test_small_changes_do_not_multiply_the_stills(attach, path, shown, most):
    screens.record(path, [(n / 2, shown(n)) for n in range(30)], 15)
    assert 1 <= len(attach(path, target=AUTO)[0].stills) <= most


def test_a_dim_line_that_a_bright_one_pushes_out_has_a_still(attach, path):
    with_error = screen((*page(1, ROWS - 1), "7" + line(ROWS - 1)[1:])).copy()
    last_row = (0, screens.MARGIN + (ROWS - 1) * screens.ROW_HEIGHT, *screens.SIZE)
    dimmed = with_error.crop(last_row).point(lambda level: 20 + (level - 20) * 0.45)
    with_error.paste(dimmed, last_row)
    shown = [(0, screen(page(50))), (1, screen(page(1, ROWS - 1))), (3, with_error)]
    screens.record(path, [*shown, (4, screen(page(0)))], 6)
    assert any(3 <= still.at < 4 for still in attach(path, target=AUTO)[0].stills)


def test_a_speakers_inset_adds_no_stills(attach, path):
    shown = []
    for number in range(48):
        picture = screen(page(100 * (number // 16), 6)).copy()
        picture.paste(screens.footage(number).crop((0, 0, 140, 100)), (640, 330))
        shown.append((number / 4, picture))
    chip, _ = attach(screens.record(path, shown, 12), target=AUTO)
    assert [int(still.at // 4) for still in chip.stills] == [0, 1, 2]


def test_a_slide_that_returns_is_named_and_not_sent_again(attach, path):
    pages = {0: page(0, 6), 3: page(100, 6), 6: page(0, 6)}
    chip, guide = attach(screens.record_pages(path, pages, 9), target=AUTO)
    assert len(chip.stills) == 2
    assert b"At 0:06 the screen of 0:02.8 is shown again." in guide


def test_a_short_recording_has_a_cheap_clip_and_a_long_one_has_none(attach, path):
    short, _ = attach(screens.slides(path), target=AUTO)
    [clip] = clips(short)
    assert max(clip.width, clip.height) <= 308 and clip.duration == pytest.approx(9, abs=0.3)
    long, _ = attach(screens.slides(path, each=50), target=AUTO)
    assert not clips(long)
    assert describe(long) == "a.mp4 · 2:30 · 3 stills"
    assert {"800×450", "stills at 0:49, 1:39, 2:29"} <= set(details(long))


def test_a_range_keeps_the_files_own_times(attach, path):
    chip, _ = attach(screens.slides(path, 4), clip=(3, 9), target=AUTO)
    assert [int(still.at // 3) for still in chip.stills] == [1, 2]
    assert chip.span == (3, 9) and "0:03–0:09 only" in chip.changes


def camera(start, end):
    return [(number / 4, screens.footage(number)) for number in range(4 * start, 4 * end)]


def test_camera_footage_goes_as_the_same_clip_as_ever(attach, path):
    screens.record(path, camera(0, 3), 3)
    assert attach(path, target=AUTO) == attach(path, target=Target(MINIMAX_VISION, video="clip"))


@pytest.mark.parametrize("key_every", [1, 1000])
def test_a_meeting_has_clips_of_faces_and_stills_of_its_screen(attach, blobs, path, key_every):
    pages = {0: (), 4: page(0, 8), 12: page(100, 8)}
    shared = [(time, screen(pages[time])) for time in (4, 12)]
    screens.record(path, [*camera(0, 4), *shared, *camera(20, 24)], 24, key_every)
    chip, _ = attach(path, target=AUTO)
    assert [part.kind for part in chip.more] == ["video", "image", "image", "video"]
    assert [clip.span for clip in clips(chip)] == [(0, 4), (20, 24)]
    assert lines_in(chip, blobs, pages) == {*pages[4], *pages[12]}


@pytest.mark.parametrize(
    "wish", [{"video": "clip"}, {"original": True}, {"options": MediaOptions(fps=2)}]
)
def test_a_clip_can_still_be_asked_for(attach, path, wish):
    chip, _ = attach(
        screens.slides(path), target=Target(MINIMAX_VISION, **{"video": "auto"} | wish)
    )
    assert chip.kind == "video" and not chip.more


def test_a_model_without_video_gets_timed_stills_of_a_camera(attach, path):
    chip, _ = attach(screens.record(path, camera(0, 8), 8), target=NO_VIDEO)
    assert [still.at // 2 for still in chip.stills] == [0, 1, 2, 3] and not clips(chip)
    assert "no clip, since the model isn't known to take video" in chip.changes


def test_what_has_no_room_is_said_and_half_is_left_for_another(attach, path):
    room = Room(images=8)
    chip, guide = attach(screens.slides(path, 10, each=1), target=AUTO, room=room)
    times = [still.at for still in chip.stills]
    assert len(times) == 4 and times[0] < 3 and times[-1] > 7
    assert "6 stills left out (no room)" in chip.changes and chip.incomplete
    assert b"6 stills were left out for lack of room" in guide


def test_the_stills_stay_within_the_tokens(attach, path):
    chip, _ = attach(screens.slides(path, 10, each=1), target=AUTO, room=Room(tokens=1500))
    assert chip.stills and estimate_tokens(chip) <= 1500


def test_subtitles_follow_the_picture_that_they_were_spoken_over(attach, blobs, path):
    path.with_suffix(".srt").write_text(
        srt((1, 2, "first"), (51, 52, "second"), (120, 122, "third"))
    )
    chip, _ = attach(screens.slides(path, each=50), target=AUTO)
    assert [part.kind for part in chip.more] == ["image", "text"] * 3
    said = [blobs.read(part.sha256).decode() for part in chip.more[1::2]]
    assert [text.split()[-1] for text in said] == ["first", "second", "third"]


def test_a_dithered_gif_of_a_screen_has_stills(attach, tmp_path):
    grain = screens.footage(0).convert("1").convert("RGB")
    first, *more = (Image.blend(screen(page(100 * n, 6)), grain, 0.04) for n in range(3))
    first.save(tmp_path / "a.gif", save_all=True, append_images=more, duration=3000)
    assert len(attach(tmp_path / "a.gif", target=AUTO)[0].stills) == 3


def test_an_animated_gif_is_a_recording(attach, blobs, tmp_path):
    pages = {0: page(0, 6), 1: page(100, 6), 2: page(200, 6)}
    first, *more = map(screen, pages.values())
    first.save(tmp_path / "a.gif", save_all=True, append_images=more, duration=1000)
    chip, _ = attach(tmp_path / "a.gif", target=AUTO)
    assert lines_in(chip, blobs, pages) == lines_that_stayed(pages, 3)
    assert attach(samples.image(tmp_path / "b.gif", "GIF"), target=AUTO)[0].kind == "image"
