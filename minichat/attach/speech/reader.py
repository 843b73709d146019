"""Subtitles and transcripts as parts of an attachment, and the reader of audio files."""

from bisect import bisect_left
from collections import defaultdict
from itertools import groupby

from msgspec.structs import replace

from minichat.attach.describe import text_tokens
from minichat.attach.errors import NoTranscriber, empty
from minichat.attach.phrases import NO_ROOM, only_between, with_reason
from minichat.attach.reading import Reading
from minichat.attach.speech import audio, cues, subtitles, transcript
from minichat.core.errors import AttachmentError
from minichat.core.language import joined, phrase
from minichat.core.moments import Span, time_of
from minichat.core.parts import Attachment
from minichat.core.text import clock
from minichat.store.transcripts import Cue

_Line = tuple[float, str]  # with the time at which it is spoken


class TimedText:
    """Owns the words found in one span of a file, until they join the file's other parts."""

    def __init__(self, reading: Reading, origin: float, span: Span) -> None:
        self._reading, self._origin, self._span = reading, origin, span
        self._tracks: list[subtitles.Track] = []
        self._transcript: transcript.Transcript | None = None
        self._changes: list[str] = []
        self._room = reading.room.copy()
        self._breaks: list[float] = []  # the times of the pictures that words go between

    def find_subtitles(self) -> None:
        self._tracks = subtitles.find(self._reading, self._origin, self._span)

    def transcribe(self, owner: str = "") -> None:
        reading = self._reading
        transcriber = reading.target.transcriber
        if not transcriber:
            raise AttachmentError(
                "The sound of {name} can't be transcribed: this provider has no speech "
                "service. "
                "Name a server under [transcription] in config.toml, or turn speech off.",
                name=reading.name,
            )
        with transcript.opened(reading) as track:
            tracks = list(track.container.streams.audio)
            if len(tracks) > 1:
                self._changes.append(
                    phrase(
                        "sound track {number} of {total}",
                        number=tracks.index(track) + 1,
                        total=len(tracks),
                    )
                )
        self._transcript = transcript.transcribe(
            reading, transcriber, self._origin, self._span, owner
        )

    def after(self, parts: list[Attachment]) -> list[Attachment]:
        """The parts and then the words. The first part's changes say what was added.

        In a recording, each picture is followed by the words that were spoken over it.
        """
        is_recording = bool(parts) and parts[0].is_recording
        self._breaks = [time_of(part) for part in parts if is_recording and part.kind != "text"]
        # Words are cheap beside pictures, so they get some room even where those took it all.
        least = self._room.tokens // 4
        for part in parts:
            self._room.spend(part)
        self._room.tokens = max(self._room.tokens, least)
        first, *more = *parts, *self._transcript_part(), *self._subtitle_parts()
        if is_recording:
            more.sort(key=time_of)
        first = first.with_changes(*first.worded_changes, *self._changes)
        transcriber = self._reading.target.transcriber
        if self._transcript and self._transcript.is_whole and transcriber:
            first = replace(first, sound="transcribed")
            transcriber.kept.tie(self._transcript.key, self._span, first.sha256)
        return [first, *more]

    def _transcript_part(self) -> list[Attachment]:
        if not self._transcript:
            return []
        note = "An automatic transcript of the sound, which may mishear. Times are the file's own"
        start = self._span[0]
        if not self._transcript.is_whole:
            self._changes.append(phrase("not transcribed in a dry run"))
            return self._parts([(start, "[The transcript would be here]")], note)
        if not self._transcript.cues:
            self._changes.append(phrase("no speech found"))
            return self._parts([(start, "[No speech was found]")], note)
        lines, cut = self._fitting(self._transcript.cues)
        if cut:
            self._changes.append(phrase("transcript left out from {cut} (no room)", cut=cut))
        return self._parts(lines, note)

    def _subtitle_parts(self) -> list[Attachment]:
        parts: list[Attachment] = []
        sent = []
        left_out = defaultdict(list)
        for track in self._tracks:
            # A second language goes whole or not at all.
            needed = sum(text_tokens(cues.line(cue)) for cue in track.cues)
            if track.fault or (parts and needed > self._room.tokens):
                left_out[track.fault or NO_ROOM].append(track.name)
                continue
            lines, cut = self._fitting(track.cues)
            changes = list(track.changes)
            if cut:
                changes.append(phrase("left out from {cut}, no room", cut=cut))
            name = with_reason(track.name, joined(", ", changes)) if changes else track.name
            sent.append(name)
            parts += self._parts(lines, f"The video's subtitles: {name}. Times are the file's own")
        if sent:
            self._changes.append(phrase("with subtitles: {names}", names=joined(", ", sent)))
        for reason, names in left_out.items():
            self._changes.append(
                phrase(
                    "subtitles left out: {names} ({reason})",
                    names=joined(", ", names),
                    reason=reason,
                )
            )
        return parts

    def _fitting(self, found: list[Cue]) -> tuple[list[_Line], str]:
        """The lines that there is room for, and the time of the first that was left out."""
        lines: list[_Line] = []
        for cue in found:
            line = cues.line(cue)
            if not self._room.take_text(line):
                cut = clock(round(cue.start))
                return [*lines, (cue.start, f"[Left out from {cut} on, for lack of room]")], cut
            lines.append((cue.start, line))
        return lines, ""

    def _parts(self, lines: list[_Line], note: str) -> list[Attachment]:
        """One for each picture that words were spoken over. Only the first has the note."""
        parts: list[Attachment] = []
        for at, run in groupby(lines, lambda line: self._picture_after(line[0])):
            text = "\n".join(line for _, line in run)
            part = self._reading.keep_text(text.encode(), note="speech" if parts else note)
            parts.append(replace(part, at=at))
        return parts

    def _picture_after(self, time: float) -> float | None:
        """A still is taken at the end of what it shows."""
        if not self._breaks:
            return None
        return self._breaks[min(bisect_left(self._breaks, time), len(self._breaks) - 1)]


def read_audio(reading: Reading) -> list[Attachment]:
    """An audio file goes as its transcript."""
    if not reading.target.transcriber:
        raise NoTranscriber(
            "{name} is audio, which the model can't hear, and this provider can't transcribe "
            "it. Name a speech server under [transcription] in config.toml, or attach a "
            "transcript.",
            name=reading.name,
        )
    with transcript.opened(reading) as track:
        origin = cues.start_of(track)
        duration = audio.duration(track, origin, reading.work)
    if not duration:
        raise empty(reading.name)
    start, end = reading.seconds(duration)
    text = TimedText(reading, origin, (start, end))
    text.transcribe()
    [part] = text.after([])
    if end - start < duration:
        only = only_between(start, end)
        part = replace(part, note=f"{part.note}: {only}").with_changes(only, *part.worded_changes)
    return [replace(part, duration=round(end - start, 3))]
