"""Finding a video's subtitles: in the files beside it, and in its own tracks."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
from av.stream import Discard, Disposition, Stream

from minichat.attach.containers import open_container, packets
from minichat.attach.kinds import extensions_of
from minichat.attach.phrases import UNREADABLE
from minichat.attach.reading import Reading
from minichat.attach.sources.source import display_name
from minichat.attach.speech import cues, gps_lines
from minichat.core.language import phrase
from minichat.core.moments import Span
from minichat.core.text import one_line
from minichat.files.names import as_typed
from minichat.files.private import why_private
from minichat.store.transcripts import Cue

MOST_TRACKS = 3  # a film may have thirty, which all say the same
FILE_LIMIT = 64_000_000

_VIDEO_EXTENSIONS = extensions_of("video")
_DEMUXERS = {"srt": "srt", "vtt": "webvtt", "ass": "ass", "ssa": "ass"}
_PICTURE_EXTENSIONS = ("sup", "idx")
# What may stand between the video's name and the extension: talk.zh-Hans.forced.srt
_TAG = (
    r"[a-z]{2,3}(?:[-_][a-z0-9]{2,8}){0,2}|forced|default|transcript|english|chinese|spanish"
    r"|french|german|japanese|korean|portuguese|russian|italian|arabic|[简繁中英日双][\w&]{0,5}"
)
_PICTURES = phrase("they are pictures")


class Track(NamedTuple):
    name: str  # a file's, or a language
    cues: list[Cue]
    fault: str = ""  # why it can't be sent
    changes: tuple[str, ...] = ()


def find(reading: Reading, origin: float, span: Span) -> list[Track]:
    """Each distinct track with words in the span or with a fault, the most wanted first.

    `origin` is the time of the first picture on the container's clock.
    """
    found: list[Track] = []
    for whole in (*_beside(reading), *_embedded(reading, origin)):
        track = _cut(whole, span)
        sent = [other.cues for other in found if not other.fault]
        if track.fault:
            found.append(track)
        elif track.cues and track.cues not in sent:
            extra = len(sent) >= MOST_TRACKS
            found.append(
                Track(track.name, [], phrase("only {count} are sent", count=MOST_TRACKS))
                if extra
                else track
            )
    return found


def _cut(track: Track, span: Span) -> Track:
    if gps_lines.is_log([cue.text for cue in track.cues]):
        return Track(track.name, [], phrase("a device's log, which may hold its position"))
    shown = cues.within(track.cues, span)
    safe = [cue for cue in shown if not gps_lines.is_bare_position(cue.text)]
    if len(safe) < len(shown):
        if not safe:
            return Track(track.name, [], phrase("a position"))
        track = track._replace(changes=(*track.changes, phrase("lines with a position removed")))
    return track._replace(cues=cues.without_repeats(safe))


def _beside(reading: Reading) -> Iterator[Track]:
    video = reading.path
    if not video:
        return
    try:
        names = os.listdir(video.parent)
    except OSError:
        return
    extensions = "|".join([*_DEMUXERS, *_PICTURE_EXTENSIONS])
    own = Path(as_typed(video.name).lower())
    stems = f"{re.escape(own.name)}|{re.escape(own.stem)}"
    pattern = re.compile(rf"(?:{stems})(?:\.(?:{_TAG})){{0,3}}\.({extensions})")
    plain = {name: as_typed(name).lower() for name in names}
    # talk.old.srt belongs to talk.old.mp4, if there is one.
    others = tuple(
        f"{stem}."
        for stem, _, extension in (name.rpartition(".") for name in plain.values())
        if extension in _VIDEO_EXTENSIONS and stem.startswith(f"{own.stem}.")
    )
    matching = [name for name in names if pattern.fullmatch(plain[name])]
    for name in sorted(matching, key=lambda name: (name.count("."), name)):
        if not plain[name].startswith(others) and os.path.isfile(video.parent / name):
            yield _from_file(video.parent / name, video, reading)


def _from_file(path: Path, video: Path, reading: Reading) -> Track:
    from minichat.attach.documents.encoding import decode  # chardet is slow to load

    name, extension, cwd = display_name(path.name), path.suffix[1:].lower(), Path.cwd()
    # Where git ignores the video too, that says only that media isn't kept in git.
    gitignore = why_private(video, cwd, gitignore=True) != "ignored"
    if why_private(path, cwd, gitignore=gitignore):
        return Track(name, [], phrase("a private file"))
    if extension in _PICTURE_EXTENSIONS:
        return Track(name, [], _PICTURES)
    reading.work.report(phrase("Reading {name}", name=name), None)
    try:
        if path.stat().st_size > FILE_LIMIT:
            return Track(name, [], phrase("too large"))
        text, changes, _ = decode(path.read_bytes(), reading.target.encoding)
        found = cues.parse(text, _DEMUXERS[extension], reading.work)
    except (OSError, ValueError, av.FFmpegError):
        found, changes = [], ()
    return Track(name, found, "" if found else UNREADABLE, changes)


def _embedded(reading: Reading, origin: float) -> list[Track]:
    with open_container(reading.file, reading.format.container) as container:
        streams: list[Stream] = list(container.streams.subtitles)
        texts = [stream for stream in streams if not _fault(stream)]
        found: dict[int, list[Cue]] = {stream.index: [] for stream in streams}
        for stream in container.streams:
            if stream not in texts:
                stream.discard = Discard.all  # so that the pictures are skipped, not read
        for packet in packets(container, texts) if texts else ():
            reading.work.report(phrase("Reading the subtitles of {name}", name=reading.name), None)
            found[packet.stream_index] += cues.cues_in(packet, origin)
        return [
            Track(
                _language(stream) or phrase("track {number}", number=number),
                found[stream.index],
                _fault(stream),
            )
            for number, stream in sorted(enumerate(streams, 1), key=lambda pair: _rank(pair[1]))
        ]


def _fault(stream: Stream) -> str:
    if not stream.codec_context:
        return UNREADABLE
    return "" if stream.codec_context.codec.text_sub else _PICTURES


def _language(stream: Stream) -> str:
    return "" if stream.language == "und" else one_line(stream.language or "", 20)


def _rank(stream: Stream) -> tuple[bool, bool]:
    """A forced track has only the few lines that are in a foreign language."""
    flags = stream.disposition
    return bool(flags & Disposition.forced), not flags & Disposition.default
