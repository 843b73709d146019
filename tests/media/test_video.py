import io

import av
import pytest

from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.media.remake import shrink
from minichat.media.work import Cancelled, Work
from tests.support import samples
from tests.support.samples import BLUE, COLOURS, GREEN, RED, YELLOW

PLACE = {"location": "+48.8580+002.2944/"}


def nearest(colour):
    choices = [*COLOURS, (255, 255, 255)]
    return min(choices, key=lambda c: sum(abs(a - b) for a, b in zip(c, colour, strict=True)))


def frames(data):
    with av.open(io.BytesIO(data)) as container:
        return list(container.decode(video=0))


def colours(data):
    return [nearest(frame.to_image().getpixel((100, 100))) for frame in frames(data)]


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
        ("avi", "video/avi"),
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
    assert attach(path)[1] == path.read_bytes()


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


@pytest.mark.parametrize(
    "line",
    [
        "[latitude: 48.858012] [longitude: 2.294481]",
        "GPS(2.2944,48.8580,19)",
        "$GPRMC,120000,A,4851.48,N,00217.66,E",
    ],
)
def test_subtitles_that_log_a_position_are_removed(tmp_path, attach, line):
    path = subtitled(tmp_path, "No fix", "No fix", line)
    attachment, sent = attach(path)
    assert attachment.changes == ("location removed",)
    assert tracks(sent) == ["video"]
    assert pixels(sent) == pixels(path.read_bytes())


def test_other_subtitles_stay(tmp_path, attach):
    path = subtitled(tmp_path, "The GPS is broken.", "Pi is 3.14159.")
    assert attach(path)[1] == path.read_bytes()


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
    assert (attachment.media_type, attachment.changes) == ("video/mp4", ("re-encoded at 1 fps",))
    assert colours(sent) == [RED, GREEN, BLUE]


@pytest.mark.parametrize("form", ["mp4", "matroska", "avi", "mpegts", "flv"])
def test_only_the_range_is_sent(tmp_path, attach, form):
    path = samples.video(tmp_path / "a", form, seconds=5, fps=25)
    attachment, sent = attach(path, clip=(1.4, 3.4), fps=2)
    assert colours(sent) == [GREEN, GREEN, BLUE, BLUE]
    assert (attachment.duration, attachment.changes[0]) == (2, "0:01.4–0:03.4 only")
    assert colours(attach(path, clip=(3.4, 99))[1]) == [YELLOW, RED]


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
    assert [(frame.width, frame.height) for frame in frames(sent)] == [(112, 84)] * 6
    assert tracks(sent) == ["video"] and b"loci" not in sent
    assert attachment.changes[1:] == (
        "re-encoded at 3 fps",
        "scaled from 160×120",
        "no audio",
        "location removed",
    )


@pytest.mark.parametrize(("rotation", "corner"), [(90, (5, -5)), (-90, (-5, 5)), (180, (-5, -5))])
def test_encoding_turns_the_picture_upright(tmp_path, attach, rotation, corner):
    _, sent = attach(samples.mp4(tmp_path / "a.mp4", rotation=rotation), clip=(0, 0.5))
    (frame,) = frames(sent)
    assert frame.rotation == 0
    assert frame.width == (160 if rotation == 180 else 120)
    assert nearest(frame.to_image().getpixel(corner)) == (255, 255, 255)
    assert frame.to_image().getpixel((60, 80 if rotation == 180 else 5))[0] > 200


def test_shrinking_stops_before_the_video_is_useless(tmp_path, attach, blobs):
    original, _ = attach(samples.mp4(tmp_path / "a.mp4", 1, True, size=(640, 480), fps=5), fps=5)
    smaller = shrink(original, 20_000, blobs, Work())
    assert smaller.size <= 20_000 and 336 <= smaller.width < 640
    assert len(frames(blobs.read(smaller.sha256))) == 5
    assert [change.split()[0] for change in smaller.changes] == ["shrunk", "re-encoded", "scaled"]
    with pytest.raises(AttachmentError, match=r"a\.mp4 is too long"):
        shrink(original, 2_000, blobs, Work())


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
