"""Cues, the timed lines of subtitles and transcripts: reading them, and writing them out."""

import html
import io
import re
from collections.abc import Iterable
from typing import Any

import av
from av.stream import Stream
from av.subtitles.subtitle import AssSubtitle

from minichat.attach.containers import first_tick, open_container, packets
from minichat.core.moments import Span
from minichat.core.text import clock, printable
from minichat.core.work import Work
from minichat.store.transcripts import Cue

_SPEAKER = re.compile(r"<v(?:\.[\w.-]+)?[ \t]([^<>]{1,80})>")
_STYLING = re.compile(
    r"</?(?:[biuscv]|font|lang|ruby|rt)(?:[ .][^<>]{0,200})?>|<[\d:.]{9,14}>|\{\\[^{}]{0,200}\}",
    re.IGNORECASE,
)
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_TIMES = re.compile(r"^( *\d+:[\d:]+[.,]\d+[ \t]*-->[ \t]*\d+:[\d:]+[.,]\d.*)", re.MULTILINE)
_DRAWING = re.compile(rb"\\p[1-9]")
_TOUCHING = 0.05  # seconds between two cues, of which the second carries on the first


def parse(text: str, demuxer: str, work: Work) -> list[Cue]:
    """A document in FFmpeg's format `srt`, `webvtt` or `ass`."""
    text = text.replace("\0", "").lstrip()
    if demuxer == "webvtt":
        text = _only_cues(text)
    with open_container(io.BytesIO(text.encode()), demuxer) as container:
        cues = []
        for packet in packets(container, list(container.streams)):
            work.check()
            cues += cues_in(packet)
        return cues


def _only_cues(webvtt: str) -> str:
    """FFmpeg stops at the first block without times. Such a block joins the cue before it."""
    cues: list[str] = []
    for block in re.split(r"\n\n+", webvtt.replace("\r", "").strip()):
        if _NOT_A_CUE.match(block) and "-->" not in block:
            continue
        before, *timed = _TIMES.split(block)
        if cues and not timed:
            cues[-1] += f"\n{before}"
        for times, words in zip(timed[::2], timed[1::2], strict=True):
            cues.append(times.strip().replace(",", ".") + words.rstrip())
    return "\n\n".join(["WEBVTT", *cues]) + "\n"


def cues_in(packet: "av.Packet[Any]", origin: float = 0) -> list[Cue]:
    """The cue of one packet of a text track, unless it is blank or damaged."""
    if not packet.size or packet.pts is None:
        return []
    try:
        lines = [" ".join(line.split()) for line in printable(_text(packet)).split("\n")]
    except av.FFmpegError:
        return []
    start = float(packet.pts * packet.time_base) - origin
    end = start + max(float((packet.duration or 0) * packet.time_base), 0)
    return [Cue(start, end, "\n".join(filter(None, lines)))] if any(lines) else []


def _text(packet: "av.Packet[Any]") -> str:
    assert packet.stream is not None
    codec = packet.stream.codec_context
    # FFmpeg's decoders for these drop the speaker, and take {x} or C:\new for styling.
    if codec.name in ("srt", "subrip", "webvtt"):
        text = _STYLING.sub("", _SPEAKER.sub(r"\1: ", bytes(packet).decode(errors="replace")))
        return html.unescape(text) if codec.name == "webvtt" else text
    events = [each for each in packet.decode() if isinstance(each, AssSubtitle)]
    spoken = [_with_speaker(each) for each in events if not _DRAWING.search(each.ass)]
    return b"\n".join(spoken).decode(errors="replace")


def _with_speaker(event: AssSubtitle) -> bytes:
    _order, _layer, _style, speaker, *_ = [*event.ass.split(b","), b"", b"", b""]
    if speaker.strip() and event.dialogue.strip():
        return speaker.strip() + b": " + event.dialogue
    return event.dialogue


def start_of(stream: Stream) -> float:
    """When a track begins, on the clock that all the tracks of its file share."""
    return float(first_tick(stream) * (stream.time_base or 0))


def within(cues: Iterable[Cue], span: Span) -> list[Cue]:
    """Those that are shown during the span, in order, with their times cut to it."""
    start, end = span
    shown = [cue for cue in cues if cue.start < end and (cue.end > start or cue.start >= start)]
    shown.sort(key=lambda cue: cue.start)
    return [Cue(max(cue.start, start), min(cue.end, end), cue.text) for cue in shown]


def without_repeats(cues: Iterable[Cue]) -> list[Cue]:
    """Automatic captions roll upward, so each cue begins with the last line of the one before."""
    kept: list[Cue] = []
    for cue in cues:
        first, _, rest = cue.text.partition("\n")
        last = kept[-1] if kept and cue.start - kept[-1].end < _TOUCHING else None
        if not last or first != last.text.rpartition("\n")[2]:
            kept.append(cue)
        elif rest:
            kept.append(cue._replace(text=rest))
        else:
            kept[-1] = last._replace(end=max(last.end, cue.end))
    return kept


def line(cue: Cue) -> str:
    return f"[{clock(round(cue.start))}–{clock(round(cue.end))}] {' '.join(cue.text.split())}"
