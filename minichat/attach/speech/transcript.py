"""Transcribing a span of a file's sound. Only what was never transcribed before is sent."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import av

from minichat.attach.containers import open_container
from minichat.attach.kinds import HEAD_BYTES, identify
from minichat.attach.reading import Reading
from minichat.attach.speech import audio, cues
from minichat.attach.target import Transcriber
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.moments import Span
from minichat.core.text import clock
from minichat.store.transcripts import Cue, Stretch

_SLIVER = 0.25  # seconds that hold no word, and aren't worth a request


class Transcript(NamedTuple):
    key: str  # under which it is kept
    cues: list[Cue]
    is_whole: bool  # False only where nothing may be sent


def transcribe(
    reading: Reading, transcriber: Transcriber, origin: float, span: Span, owner: str = ""
) -> Transcript:
    """`owner` is the hash of a stored part with whose chat even an unfinished result must go."""
    key = _key(reading, transcriber)
    if owner:
        transcriber.kept.tie(key, span, owner)
    known = transcriber.kept.find(key)
    gaps = _gaps(known, span)
    for gap in gaps if transcriber.service else ():
        for stretch in _stretches(reading, transcriber, origin, gap, span):
            transcriber.kept.add(key, stretch)
            known.append(stretch)
    heard = cues.within((cue for stretch in known for cue in stretch.cues), span)
    return Transcript(key, heard, bool(transcriber.service) or not gaps)


@contextmanager
def opened(reading: Reading) -> Iterator[av.AudioStream]:
    try:
        with open_container(reading.file, _demuxer(reading)) as container:
            yield audio.main_track(reading.name, container)
    except (av.FFmpegError, ValueError) as error:
        raise AttachmentError(
            "The sound of {name} is broken or incomplete. Download or export it again.",
            name=reading.name,
        ) from error


def _demuxer(reading: Reading) -> str:
    """An ID3 tag mostly leads an MP3, but AAC and FLAC can have one too."""
    reading.file.seek(0)
    head = reading.file.read(10)
    if head.startswith(b"ID3"):
        tag_size = 0
        for byte in head[6:10]:  # ID3v2 writes it with seven bits in each byte
            tag_size = tag_size << 7 | byte
        reading.file.seek(tag_size, io.SEEK_CUR)
        behind = identify(reading.file.read(HEAD_BYTES))
        if behind.kind == "audio":
            return behind.container
    return reading.format.container


def _key(reading: Reading, transcriber: Transcriber) -> str:
    """By content, so that a copy or a renamed file is known too."""
    digest = hashlib.sha256(f"{transcriber.name}\0".encode())
    reading.file.seek(0)
    while chunk := reading.file.read(1 << 20):
        reading.report()
        digest.update(chunk)
    return digest.hexdigest()


def _gaps(known: list[Stretch], span: Span) -> list[Span]:
    gaps, at = [], span[0]
    for stretch in sorted(known):
        if stretch.start < span[1] and stretch.end > at:
            gaps.append((at, stretch.start))
            at = stretch.end
    gaps.append((at, span[1]))
    return [gap for gap in gaps if gap == span or gap[1] > gap[0] + _SLIVER]


def _stretches(
    reading: Reading, transcriber: Transcriber, origin: float, gap: Span, span: Span
) -> Iterator[Stretch]:
    """They cover the whole gap, also where the file has no sound."""
    assert transcriber.service
    work, done = reading.work, gap[0]
    with opened(reading) as track:
        for piece in audio.pieces(track, origin, gap, work, seconds=transcriber.piece_seconds):
            part = f"{clock(round(piece.start))}–{clock(round(piece.end))}"
            fraction = (piece.start - span[0]) / (span[1] - span[0])
            work.report(
                phrase("Transcribing {name}, {part}", name=reading.name, part=part), fraction
            )
            srt = transcriber.service.transcribe(reading.name, piece.wav)
            heard = [_placed(cue, piece) for cue in cues.parse(srt, "srt", work)]
            stretch = Stretch(done, min(piece.end, gap[1]), heard)
            yield stretch
            done = stretch.end
    if done < gap[1]:
        yield Stretch(done, gap[1], [])


def _placed(cue: Cue, piece: audio.AudioPiece) -> Cue:
    """In the file's time. Whisper may let a piece's last cue run past its end."""
    start, end = (min(piece.start + max(time, 0), piece.end) for time in (cue.start, cue.end))
    return Cue(min(start, max(piece.start, piece.end - _SLIVER)), end, cue.text)
