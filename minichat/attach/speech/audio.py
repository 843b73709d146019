"""A sound track as pieces that every speech server takes: WAV, 16 kHz, one channel."""

import io
import wave
from array import array
from collections.abc import Iterator
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from minichat.attach.containers import packets
from minichat.core.errors import AttachmentError
from minichat.core.moments import Span
from minichat.core.work import Work

RATE = 16_000

_PAUSE = RATE // 5  # samples of the quiet stretch in which a piece ends
_DRIFT = RATE // 10  # timestamps are rounded, so a smaller hole is none
_LONGEST_HOLE = 30 * RATE  # that is filled with silence, which has to be paid for
_MOST_BAD_PACKETS = 100


class AudioPiece(NamedTuple):
    start: float
    end: float
    wav: bytes


def main_track(name: str, container: InputContainer) -> av.AudioStream:
    """The one that a player would play."""
    known = [stream for stream in container.streams.audio if stream.codec_context]
    if not known:
        raise AttachmentError(
            "The sound of {name} uses an unknown codec. Export it as AAC.", name=name
        )
    return next((each for each in known if each.disposition & Disposition.default), known[0])


def duration(track: av.AudioStream, origin: float, work: Work) -> float:
    """From its packets: an MP3 only guesses at its length, and a recorder may state none."""
    assert isinstance(track.container, InputContainer)
    ticks, end = 0, 0
    for packet in packets(track.container, [track]):
        work.check()
        if packet.is_discard:  # an editor trimmed it away
            continue
        ticks += packet.duration or 0  # where files were joined, the timestamps begin again
        end = max(end, (packet.pts or 0) + (packet.duration or 0))
    tick = float(track.time_base or 0)
    return max(ticks * tick, end * tick - origin)


def pieces(
    track: av.AudioStream, origin: float, span: Span, work: Work, *, seconds: int
) -> Iterator[AudioPiece]:
    """The sound within the span, cut where it is quiet. Only one piece is in memory at a time."""
    longest = seconds * RATE
    first, held = 0, array("h")  # `first` is the number of the first sample that is held
    for at, samples in _within(_samples(track, origin, span[0], work), span):
        hole = at - first - len(held)
        if held and hole > _LONGEST_HOLE:
            yield _piece(first, held)
            del held[:]
        if not held:
            first = at
        elif hole > _DRIFT:
            held.frombytes(bytes(2 * hole))
        held += samples
        while len(held) > longest:
            # At least a second is left for the next piece.
            cut = _quietest(held, longest * 9 // 10, longest - RATE)
            yield _piece(first, held[:cut])
            first += cut
            del held[:cut]
    if held:
        yield _piece(first, held)


def _samples(
    track: av.AudioStream, origin: float, start: float, work: Work
) -> Iterator[tuple[int, "array[int]"]]:
    """Runs of samples, each with the number of its first. They never go back in time."""
    assert isinstance(track.container, InputContainer)
    resampler, form, bad = av.AudioResampler(), None, 0
    at: int | None = None
    # Not a seek, which in an MP3 or a raw stream only guesses at the time.
    for packet in packets(track.container, [track]):
        work.check()
        stamp = None if packet.pts is None else float(packet.pts * packet.time_base) - origin
        if at is None and stamp is not None and stamp < start - 2:
            continue
        try:
            frames = track.decode(packet)
        except av.FFmpegError:
            bad += 1
            if bad > _MOST_BAD_PACKETS:
                raise
            continue
        for frame in frames:
            if form != (frame.format.name, frame.layout.name, frame.rate):  # broadcasts switch
                form = frame.format.name, frame.layout.name, frame.rate
                resampler = av.AudioResampler("s16", "mono", RATE)
            stated = (at or 0) if frame.time is None else round((frame.time - origin) * RATE)
            if at is None or stated > at + _DRIFT:
                at = stated
            frame.pts = None
            for mono in resampler.resample(frame):
                yield at, array("h", bytes(mono.planes[0])[: 2 * mono.samples])
                at += mono.samples
    if bad and at is None:
        raise ValueError("no packet could be decoded")


def _within(
    runs: Iterator[tuple[int, "array[int]"]], span: Span
) -> Iterator[tuple[int, "array[int]"]]:
    start, end = round(span[0] * RATE), span[1] * RATE
    for at, samples in runs:
        if at >= end:
            return
        wanted = samples[max(start - at, 0) : round(min(end - at, len(samples)))]
        if wanted:
            yield max(at, start), wanted


def _quietest(samples: "array[int]", first: int, last: int) -> int:
    starts = range(last - _PAUSE, min(first, last - 2 * _PAUSE), -_PAUSE // 2)
    return min(starts, key=lambda at: sum(map(abs, samples[at : at + _PAUSE : 4]))) + _PAUSE // 2


def _piece(first: int, samples: "array[int]") -> AudioPiece:
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, RATE, 0, "NONE", ""))
        wav.writeframes(samples.tobytes().ljust(2 * RATE, b"\0"))  # servers refuse a mere blip
    return AudioPiece(first / RATE, (first + len(samples)) / RATE, file.getvalue())
