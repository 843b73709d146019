"""Videos with odd clocks and colours, and parts that are made again, judged by the gateway."""

import base64
import io

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minichat.attach.reading import Conversion
from minichat.attach.reconvert import may_be_refused, mend, with_options
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.attach.video.decode import open_video
from minichat.attach.video.sampling import sampled
from minichat.config.vision import MINIMAX_VISION
from minichat.core.params import MediaOptions
from minichat.core.work import Work
from tests.support import samples
from tests.support.gateway.media import read_media

KNOWN = Target(MINIMAX_VISION)


def accepted(part, blobs):
    """Raises if the gateway would refuse it."""
    data = base64.b64encode(blobs.read(part.sha256)).decode()
    source = {"type": "base64", "media_type": part.media_type, "data": data}
    options = {"fps": part.options.fps, "detail": part.options.detail}
    return read_media("video", source | options, {}, MINIMAX_VISION)


def flat(form, level):
    frame = av.VideoFrame(64, 64, form)
    for plane in frame.planes:
        plane.update(level * (plane.buffer_size // len(level)))
    return frame


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([1, 1, 1, 4, 30]), min_size=8, max_size=40),
    st.floats(0, 0.9),
    st.sampled_from([("mp4", "mov"), ("matroska", "matroska"), ("mpegts", "mpegts")]),
)
def test_an_uneven_video_shows_what_was_on_screen(holds, share, form):
    """Each frame is held for some seconds, and its grey level tells its number."""
    times, file = [sum(holds[:n]) for n in range(len(holds))], io.BytesIO()
    options = {"g": "12", "x264-params": "b-adapt=0:scenecut=0"}
    with av.open(file, "w", form[0]) as container:
        stream = container.add_stream("libx264", 1, options, width=64, height=64)
        for number, time in enumerate(times):
            frame = flat("yuv420p", bytes([20 + 5 * number]))
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    start, end = int(share * times[-1]), times[-1] + 1
    with open_video("a", file, form[1], Work()) as decoder:
        shown = [round((bytes(f.planes[0])[0] - 20) / 5) for f in sampled(decoder, start, end, 1)]
    assert shown == [sum(time <= second for time in times) - 1 for second in range(start, end)]


@pytest.mark.parametrize("clip", [None, (1, None)])
def test_a_clock_that_starts_late_adds_no_time(tmp_path, attach, blobs, clip):
    path = samples.video(tmp_path / "a.mkv", "matroska", times=[3600 + n / 10 for n in range(40)])
    chip, _ = attach(path, clip, target=KNOWN)
    assert (chip.duration, chip.more) == (3 if clip else 4, ())
    assert accepted(chip, blobs)


def test_joined_recordings_go_whole(tmp_path, attach, blobs):
    path = samples.video(tmp_path / "a.ts", "mpegts", seconds=3, audio="aac")
    path.write_bytes(path.read_bytes() * 2)
    chip, _ = attach(path, target=KNOWN)
    assert chip.duration == pytest.approx(6, abs=0.3) and accepted(chip, blobs)
    assert attach(path, (4, 5), target=KNOWN)[0].span == (4, 5)


def test_hdr_is_not_washed_out(tmp_path, attach):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 1, width=64, height=64, pix_fmt="yuv420p10le")
        codec = stream.codec_context
        codec.color_primaries, codec.color_trc, codec.colorspace = 9, 16, 9
        # In PQ this level is a light grey. Read as ordinary video, it would be 130.
        container.mux(stream.encode(flat("yuv420p10le", (512).to_bytes(2, "little"))))
        container.mux(stream.encode(None))
    chip, sent = attach(tmp_path / "a.mp4", target=KNOWN)
    with av.open(io.BytesIO(sent)) as container:
        assert min(next(container.decode(video=0)).to_image().getpixel((9, 9))) > 170
    assert "converted from HDR" in chip.changes


def test_the_parts_of_a_split_video_still_pass_when_made_again(tmp_path, attach, blobs):
    path = samples.video(tmp_path / "a.mp4", times=[0, 60, 1859], fps=1, size=(32, 18))
    chip, _ = attach(path, target=Target(MINIMAX_VISION, MediaOptions(fps=0.2)))
    assert [part.span for part in chip.parts] == [(0, 960), (960, 1860)]
    path.unlink()
    faster = Target(MINIMAX_VISION, MediaOptions("high", fps=2))
    second = with_options(chip, faster.options, Conversion(faster, Room(), blobs, Work())).more[0]
    assert may_be_refused(second, MINIMAX_VISION)
    mended = mend(second, Conversion(faster, Room(), blobs, Work()))
    assert accepted(mended, blobs) and (mended.span, mended.options.fps) == ((960, 1860), 2)
