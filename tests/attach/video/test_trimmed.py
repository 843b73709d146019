"""An editor that cuts without re-encoding leaves the rest in the file, behind an edit list."""

import io
import struct
from fractions import Fraction

import av
import pytest

from minichat.attach.speech import audio
from minichat.attach.speech.cues import start_of
from minichat.attach.target import Target
from minichat.config.vision import MINIMAX_VISION
from minichat.core.work import Work
from tests.support.speech import RATE, recording, samples_of, tone

FPS, SECONDS = 10, 8
TARGETS = {
    "known": Target(MINIMAX_VISION),
    "original": Target(MINIMAX_VISION, original=True),
    "unknown": Target(),
}


def numbered(path, key_interval, **tags):
    """The grey level of each frame tells its number."""
    options = {"g": str(key_interval), "x264-params": "scenecut=0"}
    with av.open(str(path), "w") as container:
        container.metadata.update(tags)
        pictures = container.add_stream("libx264", FPS, options, width=128, height=128)
        track = container.add_stream("aac", RATE, layout="mono")
        for number in range(FPS * SECONDS):
            frame = av.VideoFrame(128, 128, "yuv420p")
            for plane, level in zip(frame.planes, (30 + 2 * number, 128, 128), strict=True):
                plane.update(bytes([level]) * plane.buffer_size)
            frame.pts, frame.time_base = number, Fraction(1, FPS)
            container.mux(pictures.encode(frame))
        note = av.AudioFrame("s16", "mono", RATE * SECONDS, align=1)
        note.planes[0].update(tone(SECONDS).tobytes())
        note.sample_rate, note.pts = RATE, 0
        container.mux(pictures.encode(None) + track.encode(note) + track.encode(None))
    return path


def trim(path, track, start, end):
    """Rewrite the one edit of a track, as ISO 14496-12 lays it out."""
    with av.open(str(path)) as container:
        tick = container.streams[track].time_base
    data, at = bytearray(path.read_bytes()), 0
    for _ in range(track + 1):
        at = data.index(b"elst", at) + 12
    [movie_scale] = struct.unpack_from(">I", data, data.index(b"mvhd") + 16)
    _, offset = struct.unpack_from(">II", data, at)
    length = round((end - start) * movie_scale)
    struct.pack_into(">II", data, at, length, offset + round(start / tick))
    path.write_bytes(data)


def all_in(data):
    """The numbers of the frames and the seconds of sound, whether or not they would play."""
    options = {"ignore_editlist": "1"}
    with av.open(io.BytesIO(data), options=options) as container:
        decoded = list(container.decode())
    frames = [each for each in decoded if isinstance(each, av.VideoFrame)]
    samples = sum(each.samples for each in decoded if isinstance(each, av.AudioFrame))
    return [round((bytes(frame.planes[0])[0] - 30) / 2) for frame in frames], samples / RATE


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("key_interval", "start", "end", "tags"),
    [(100, 4, 8, {}), (100, 4, 8, {"title": "remuxed"}), (100, 0, 4, {}), (10, 3, 6, {})],
)
def test_only_the_frames_that_play_are_sent(
    tmp_path, attach, target, key_interval, start, end, tags
):
    path = numbered(tmp_path / "a.mp4", key_interval, **tags)
    for track in (0, 1):
        trim(path, track, start, end)
    chip, sent = attach(path, target=TARGETS[target])
    numbers, heard = all_in(sent)
    assert {number // FPS for number in numbers} == set(range(start, end))
    assert chip.duration == end - start and heard < end - start + 0.3
    assert "trimmed parts removed" in chip.changes


def test_a_fragmented_file_is_trimmed_by_times_before_zero(tmp_path, attach):
    path, flags = tmp_path / "b.mp4", {"movflags": "frag_keyframe+delay_moov"}
    with (
        av.open(str(numbered(tmp_path / "a.mp4", 100))) as source,
        av.open(str(path), "w", container_options=flags) as container,
    ):
        stream = container.add_stream_from_template(source.streams.video[0], opaque=True)
        for packet in source.demux(video=0):
            if packet.size:
                cut = round(3 / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts - cut, packet.dts - cut, stream
                container.mux(packet)
    chip, sent = attach(path)
    assert {number // FPS for number in all_in(sent)[0]} == {3, 4, 5, 6, 7}
    assert chip.duration == 5
    with av.open(str(path)) as container:
        assert start_of(container.streams.video[0]) == 0  # so its sound begins there too


def test_a_range_counts_from_where_it_begins_to_play(tmp_path, attach):
    trim(path := numbered(tmp_path / "a.mp4", 100), 0, 4, 8)
    numbers, _ = all_in(attach(path, (0, 2))[1])
    assert {number // FPS for number in numbers} == {4, 5}


@pytest.mark.parametrize(("start", "end"), [(0, 3), (0.8, 8), (5, 8)])
def test_sound_that_was_trimmed_away_stays(tmp_path, attach, start, end):
    trim(path := numbered(tmp_path / "a.mp4", 100), 1, start, end)
    numbers, heard = all_in(attach(path)[1])
    assert len(numbers) == FPS * SECONDS and heard == pytest.approx(end - start, abs=0.2)


def test_a_video_that_plays_whole_goes_as_it_is(tmp_path, attach):
    path = numbered(tmp_path / "a.mp4", 10)
    assert attach(path)[1] == path.read_bytes()


def test_only_the_sound_that_plays_is_transcribed(tmp_path):
    path = recording(tmp_path / "a.m4a", 8, "mp4", "aac", quiet=[(2.8, 6.2)])
    trim(path, 0, 3, 6)
    with av.open(str(path)) as container:
        duration = audio.duration(container.streams.audio[0], 0, Work())
    with av.open(str(path)) as container:
        [piece] = audio.pieces(container.streams.audio[0], 0, (0, duration), Work(), seconds=300)
    assert duration == pytest.approx(3, abs=0.1) and max(samples_of(piece.wav)) < 500
