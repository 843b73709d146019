"""Files with sound and subtitles."""

import io
import math
import wave
from array import array
from fractions import Fraction

import av

from tests.support import samples

RATE = 16_000


def stamp(seconds):
    return f"00:{int(seconds // 60):02}:{int(seconds % 60):02},{round(seconds % 1 * 1000):03}"


def srt(*cues):
    """Each cue is its start, its end and its text."""
    return "".join(
        f"{number}\n{stamp(start)} --> {stamp(end)}\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def tone(seconds, quiet=()):
    """Samples of a steady note, which is silent between each pair of times in `quiet`."""
    period = array("h", (round(8000 * math.sin(n * math.tau / 40)) for n in range(40)))
    sound = period * round(seconds * RATE / 40)
    for start, end in quiet:
        first, last = round(start * RATE), round(end * RATE)
        sound[first:last] = array("h", bytes(2 * (last - first)))
    return sound


def samples_of(wav):
    with wave.open(io.BytesIO(wav)) as file:
        assert (file.getnchannels(), file.getframerate()) == (1, RATE)
        return array("h", file.readframes(file.getnframes()))


def recording(path, seconds=3, form="wav", codec="pcm_s16le", quiet=()):
    with av.open(str(path), "w", form) as container:
        _write(container, container.add_stream(codec, RATE, layout="mono"), tone(seconds, quiet))
    return path


def film(path, seconds=4, form="matroska", subtitles=(), sound=None, starts=0):
    """`subtitles` are pairs of a language and an SRT document, and `sound` is samples.

    The pictures begin at `starts` on the file's clock, and the other tracks at 0.
    """
    with av.open(str(path), "w", form) as container:
        pictures = container.add_stream("libx264", 5, width=64, height=48)
        track = sound and container.add_stream("aac", RATE, layout="mono")
        texts = []
        for language, document in subtitles:
            source = av.open(io.BytesIO(document.encode()), format="srt")
            stream = container.add_stream_from_template(source.streams[0], opaque=True)
            stream.metadata["language"] = language
            texts.append((source, stream))
        for index in range(seconds * 5):
            frame = av.VideoFrame.from_image(samples.picture())
            frame.pts, frame.time_base = starts * 5 + index, Fraction(1, 5)
            container.mux(pictures.encode(frame))
        container.mux(pictures.encode(None))
        if track:
            _write(container, track, sound)
        for source, stream in texts:
            with source:
                for packet in source.demux():
                    if packet.size:
                        packet.stream = stream
                        container.mux(packet)
    return path


def _write(container, stream, sound):
    frame = av.AudioFrame("s16", "mono", len(sound), align=1)
    frame.planes[0].update(sound.tobytes())
    frame.sample_rate, frame.pts = RATE, 0
    container.mux(stream.encode(frame) + stream.encode(None))
