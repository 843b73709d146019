import io
import math
from functools import partial

import av
import pytest

from minichat.attach.reading import Conversion
from minichat.attach.reconvert import shrink, with_options
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.attach.video.decode import open_video
from minichat.attach.video.sampling import sampled
from minichat.config.vision import MINIMAX_VISION
from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.core.work import Cancelled, Work
from tests.support import samples
from tests.support.samples import BLUE, COLOURS, GREEN, RED

PLACE = {"location": "+48.8580+002.2944/"}
SECRET = b"at 48 deg 51 min north"
KNOWN = Target(MINIMAX_VISION)


def nearest(colour):
    choices = [*COLOURS, (255, 255, 255)]
    return min(choices, key=lambda c: sum(abs(a - b) for a, b in zip(c, colour, strict=True)))


def frames(data):
    with av.open(io.BytesIO(data)) as container:
        return list(container.decode(video=0))


def colours(data, fps=1):
    """What the server samples."""
    shown = frames(data)
    count = round(len(shown) * shown[1].time * fps)
    picked = (shown[int((n + 0.5) * len(shown) / count)] for n in range(count))
    return [nearest(frame.to_image().getpixel((-9, -9))) for frame in picked]


def tracks(data):
    with av.open(io.BytesIO(data)) as container:
        return [stream.type for stream in container.streams]


def pixels(data):
    return [frame.to_image().tobytes() for frame in frames(data)]


@pytest.mark.parametrize(
    ("form", "media_type"),
    [
        ("mp4", "video/mp4"),
        ("mov", "video/mov"),
        ("matroska", "video/x-matroska"),
    ],
)
def test_a_video_that_fits_goes_byte_for_byte(tmp_path, attach, form, media_type):
    path = samples.video(tmp_path / "a.png", form, seconds=4)
    attachment, sent = attach(path, fps=2)
    assert sent == path.read_bytes()
    assert (attachment.kind, attachment.media_type, attachment.changes) == ("video", media_type, ())
    assert (attachment.width, attachment.height, attachment.duration) == (160, 120, 4)
    assert attachment.options == MediaOptions(fps=2)
    strip = attachment.preview
    assert (strip.width, strip.height) == (87, 16)
    bottom = strip.rgb[-3 * strip.width :]
    assert tuple(nearest(bottom[3 * x : 3 * x + 3]) for x in (10, 32, 54, 76)) == COLOURS


@pytest.mark.parametrize(
    ("form", "metadata", "settings"),
    [
        ("mp4", PLACE, None),
        ("mov", PLACE, None),
        ("matroska", PLACE, None),
        (
            "mov",
            {"com.apple.quicktime.location.ISO6709": PLACE["location"]},
            {"movflags": "use_metadata_tags"},
        ),
    ],
)
def test_location_is_removed_losslessly(tmp_path, attach, form, metadata, settings):
    path = samples.video(
        tmp_path / "a", form, audio="aac", rotation=90, metadata=metadata, settings=settings
    )
    attachment, sent = attach(path)
    assert attachment.changes == ("location removed",)
    assert not any(trace in sent for trace in (b"48.858", b"loci", b"xyz"))
    assert pixels(sent) == pixels(path.read_bytes())
    assert tracks(sent) == ["video", "audio"]
    assert frames(sent)[0].rotation == 90
    assert (attachment.width, attachment.height) == (120, 160)


def test_a_tag_that_is_not_utf_8_does_no_harm(tmp_path, attach):
    path = samples.mp4(tmp_path / "a.mp4", metadata={"title": "cafe"})
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert b"caf" not in attach(path)[1]


def subtitled(folder, *lines):
    """An MKV with one line of subtitles a second."""
    cues = (f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n},900\n{s}\n\n" for n, s in enumerate(lines))
    (folder / "a.srt").write_text("".join(cues))
    with (
        av.open(samples.mp4(folder / "a.mp4", len(lines))) as video,
        av.open(folder / "a.srt") as subtitles,
        av.open(folder / "a.mkv", "w") as output,
    ):
        copies = {s: output.add_stream_from_template(s.streams[0]) for s in (video, subtitles)}
        for source, copy in copies.items():
            for packet in source.demux():
                if packet.size:
                    packet.stream = copy
                    output.mux(packet)
    return folder / "a.mkv"


def box(kind, content):
    return (8 + len(content)).to_bytes(4) + kind + content


def with_a_message_between_frames(folder):
    """H.264 with user data in an SEI unit, where camcorders log their position."""
    message = bytes(range(1, 17)) + SECRET
    unit = b"\x06\x05" + bytes([len(message)]) + message + b"\x80"
    with av.open(samples.mp4(folder / "a.mp4")) as plain, av.open(folder / "b.mp4", "w") as output:
        copy = output.add_stream_from_template(plain.streams[0])
        for packet in plain.demux():
            if packet.size:
                marked = av.Packet(len(unit).to_bytes(4) + unit + bytes(packet))
                marked.pts, marked.dts, marked.time_base = packet.pts, packet.dts, packet.time_base
                marked.is_keyframe, marked.stream = packet.is_keyframe, copy
                output.mux(marked)
    return folder / "b.mp4"


def with_a_box(kind, folder):
    path = samples.mp4(folder / "a.mp4")
    path.write_bytes(path.read_bytes() + box(kind, SECRET))
    return path


@pytest.mark.parametrize("target", [Target(), KNOWN, Target(MINIMAX_VISION, original=True)])
@pytest.mark.parametrize(
    "make",
    [
        lambda folder: subtitled(folder, "No fix", SECRET.decode()),
        lambda folder: samples.video(folder / "a", "avi", metadata={"comment": SECRET.decode()}),
        lambda folder: samples.mp4(folder / "a.mp4", metadata={"comment": SECRET.decode()}),
        partial(with_a_box, b"free"),
        partial(with_a_box, b"uuid"),
        with_a_message_between_frames,
    ],
)
def test_only_the_picture_goes_wherever_a_camera_logs(tmp_path, attach, make, target):
    path = make(tmp_path)
    assert SECRET in path.read_bytes()
    attachment, sent = attach(path, target=target)
    assert SECRET not in sent and tracks(sent) == ["video"]
    assert attachment.changes[0] == "metadata removed" and not attachment.more
    assert pixels(sent) == pixels(path.read_bytes())


def test_sound_goes_only_to_a_model_that_may_hear_or_with_original(tmp_path, attach):
    path = samples.mp4(tmp_path / "a.mp4", audio="aac")
    attachment, sent = attach(path, target=KNOWN)
    assert tracks(sent) == ["video"] and attachment.sound == "unheard"
    for target in (Target(), Target(MINIMAX_VISION, original=True)):
        assert attach(path, target=target)[1] == path.read_bytes()


def test_a_large_video_is_reduced_to_what_a_known_model_sees(tmp_path, attach, monkeypatch):
    monkeypatch.setattr("minichat.attach.video.clip.REDUCE_ABOVE", 1000)
    path = samples.mp4(tmp_path / "a.mp4", 2, size=(1280, 720))
    attachment, sent = attach(path, target=KNOWN)
    assert {(frame.width, frame.height) for frame in frames(sent)} == {(672, 378)}
    assert colours(sent) == [RED, GREEN] and attachment.changes[0].startswith("reduced from")
    for target in (Target(), Target(MINIMAX_VISION, original=True)):
        assert attach(path, target=target)[1] == path.read_bytes()


def test_where_key_frames_will_do_nothing_else_is_decoded(tmp_path):
    path = samples.mp4(tmp_path / "a.mp4", 8, fps=30)
    with path.open("rb") as file, open_video("a", file, "mov", Work()) as decoder:
        decoded, all_frames = [], decoder.frames
        decoder.frames = lambda *how: (decoded.append(f) or f for f in all_frames(*how))
        assert len(list(sampled(decoder, 0, 8, 0.25))) == len(decoded) == 2


def test_raising_the_detail_goes_back_to_the_original(tmp_path, attach, blobs):
    path = samples.mp4(tmp_path / "a.mp4", 3, size=(1280, 720))
    chip, _ = attach(path, clip=(1, 3), target=KNOWN)
    high = Target(MINIMAX_VISION, MediaOptions("high"))
    sharper = with_options(chip, high.options, Conversion(high, Room(), blobs, Work()))
    assert (chip.width, sharper.width, sharper.span) == (672, 1280, (1, 3))
    samples.mp4(path, 1)
    stale = with_options(chip, high.options, Conversion(high, Room(), blobs, Work()))
    assert (stale.sha256, stale.options.detail) == (chip.sha256, "high")
    assert "original is gone" in stale.changes[-1]


@pytest.mark.parametrize("fps", [0.2, 0.5, 1, 3])
@pytest.mark.parametrize(
    ("codec", "options"),
    [
        ("libx264", {"g": "10"}),
        ("libx264", {"g": "47", "sc_threshold": "0"}),
        ("libx264", {"g": "1000", "sc_threshold": "0"}),
        ("libx264", {"g": "20", "x264-params": "open-gop=1:scenecut=0"}),
        ("libx264", {"g": "20", "x264-params": "intra-refresh=1:scenecut=0"}),
        ("libx265", {"g": "20", "x265-params": "log-level=none:scenecut=0"}),
    ],
)
def test_each_sample_is_from_its_own_interval(tmp_path, codec, options, fps):
    """Each frame's grey level is its number."""
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream(codec, 20, options | {"qp": "4"}, width=64, height=64)
        for n in range(200):
            frame = av.VideoFrame(64, 64, "yuv420p")
            for plane in frame.planes:
                plane.update(bytes([n + 20]) * plane.buffer_size)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    with (tmp_path / "a.mp4").open("rb") as file, open_video("a", file, "mov", Work()) as decoder:
        times = [(bytes(f.planes[0])[0] - 20) / 20 for f in sampled(decoder, 1.5, 10, fps)]
    assert len(times) == math.ceil(8.5 * fps)
    for n, time in enumerate(times):
        assert n / fps - 0.11 <= time - 1.5 < (n + 1) / fps + 0.06


@pytest.mark.parametrize(
    ("form", "codec", "media_type", "settings"),
    [
        ("webm", "libvpx", "video/x-matroska", None),
        ("webm", "libvpx", "video/x-matroska", {"live": "1"}),
        ("flv", "libx264", "video/mp4", None),
        ("mpegts", "libx264", "video/mp4", None),
    ],
)
def test_other_containers_are_repacked(tmp_path, attach, form, codec, media_type, settings):
    path = samples.video(tmp_path / "a", form, codec, seconds=2, settings=settings)
    attachment, sent = attach(path)
    assert attachment.media_type == media_type
    assert b"webm" not in sent[:64]
    assert attachment.duration == pytest.approx(2, abs=0.25)
    assert pixels(sent) == pixels(path.read_bytes())


@pytest.mark.parametrize(("form", "codec"), [("asf", "wmv2"), ("mpeg", "mpeg2video")])
def test_old_codecs_are_encoded_anew(tmp_path, attach, form, codec):
    attachment, sent = attach(samples.video(tmp_path / "a", form, codec, seconds=3, fps=25))
    assert (attachment.media_type, attachment.changes) == ("video/mp4", ("re-encoded",))
    assert colours(sent) == [RED, GREEN, BLUE]


@pytest.mark.parametrize("form", ["mp4", "matroska", "avi", "mpegts", "flv"])
def test_only_the_range_is_sent(tmp_path, attach, form):
    path = samples.video(tmp_path / "a", form, seconds=5, fps=25)
    attachment, sent = attach(path, clip=(1.4, 3.4), fps=2)
    first, _, third, _ = colours(sent, fps=2)  # the others' intervals hold two colours
    assert (first, third, attachment.span) == (GREEN, BLUE, (1.4, 3.4))
    assert (attachment.duration, attachment.changes[0]) == (2, "0:01.4–0:03.4 only")
    assert colours(attach(path, clip=(3.2, 99))[1])[1:] == [RED]


def test_a_still_screen_is_held_until_it_changes(tmp_path, attach):
    path = samples.video(tmp_path / "a", "webm", "libvpx", times=[0, 1, 6, 7])
    assert colours(attach(path, clip=(3, 7))[1]) == [GREEN, GREEN, GREEN, BLUE]


@pytest.mark.parametrize(("clip", "message"), [((5, None), "ends at 0:01"), ((1, 0), "must end")])
def test_an_impossible_range_is_refused(tmp_path, attach, clip, message):
    with pytest.raises(AttachmentError, match=message):
        attach(samples.mp4(tmp_path / "a.mp4"), clip=clip)


def test_a_large_video_is_encoded_toward_what_the_model_sees(tmp_path, attach):
    path = samples.mp4(tmp_path / "a.mp4", 2, noisy=True, audio="aac", metadata=PLACE)
    attachment, sent = attach(path, limit=30_000, fps=3, max_side=112)
    assert len(sent) <= 30_000
    assert [(frame.width, frame.height) for frame in frames(sent)] == [(112, 84)] * 16
    assert tracks(sent) == ["video"] and b"loci" not in sent
    assert attachment.changes[1:] == (
        "scaled from 160×120",
        "location removed",
    )


@pytest.mark.parametrize(("rotation", "corner"), [(90, (5, -5)), (-90, (-5, 5)), (180, (-5, -5))])
def test_encoding_turns_the_picture_upright(tmp_path, attach, rotation, corner):
    _, sent = attach(samples.mp4(tmp_path / "a.mp4", rotation=rotation), clip=(0, 0.5))
    frame = frames(sent)[0]
    assert frame.rotation == 0
    assert frame.width == (160 if rotation == 180 else 120)
    assert nearest(frame.to_image().getpixel(corner)) == (255, 255, 255)
    assert frame.to_image().getpixel((60, 80 if rotation == 180 else 5))[0] > 200


def test_shrinking_stops_before_the_video_is_useless(tmp_path, attach, blobs):
    original, _ = attach(samples.mp4(tmp_path / "a.mp4", 1, True, size=(640, 480), fps=5), fps=5)
    smaller = shrink(original, 20000, Conversion(Target(), Room(), blobs, Work()))
    assert smaller.size <= 20_000 and 336 <= smaller.width < 640
    assert len(frames(blobs.read(smaller.sha256))) == 13
    assert smaller.changes[0].startswith("reduced from")
    with pytest.raises(AttachmentError, match=r"a\.mp4 is too long"):
        shrink(original, 2000, Conversion(Target(), Room(), blobs, Work()))


@pytest.mark.parametrize(("form", "codec"), [("webm", "libvpx"), ("asf", "wmv2")])
def test_converting_reports_progress_and_can_be_cancelled(tmp_path, attach, form, codec):
    def on_progress(label, fraction):
        if label == "Converting a" and 0 <= fraction < 1:
            work.cancel()

    work = Work(on_progress)
    with pytest.raises(Cancelled):
        attach(samples.video(tmp_path / "a", form, codec, seconds=2), work=work)


@pytest.mark.parametrize(
    ("form", "settings"),
    [("mp4", None), ("mp4", {"movflags": "faststart"}), ("matroska", None), ("avi", None)],
)
def test_a_cut_off_video_is_refused(tmp_path, attach, form, settings):
    path = samples.video(tmp_path / "cut", form, noisy=True, settings=settings)
    path.write_bytes(path.read_bytes()[:300_000])
    with pytest.raises(AttachmentError, match="cut is a broken or incomplete video"):
        attach(path)


@pytest.mark.parametrize(
    "playlist", ["ffconcat version 1.0\nfile other.mp4\n", "#EXTM3U\n#EXTINF:1,\nother.mp4\n"]
)
def test_a_playlist_never_leads_to_another_file(tmp_path, attach, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    samples.mp4(tmp_path / "other.mp4")
    path = tmp_path / "list.mp4"
    path.write_text(playlist)
    assert attach(path)[1].decode() == playlist
    path.write_text(playlist + "\0")
    with pytest.raises(AttachmentError, match="isn't an image"):
        attach(path)
