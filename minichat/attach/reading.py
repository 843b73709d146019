"""What a reader is given, and giving it to the right one."""

import hashlib
import io
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, Self

from msgspec import Struct
from msgspec.structs import replace

from minichat.attach import errors
from minichat.attach.kinds import KINDS, Format, format_of
from minichat.attach.room import Room
from minichat.attach.sources.source import Clip, Lines
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.core.text import clock
from minichat.core.work import Work
from minichat.store.blobs import Blobs


class Conversion(Struct, frozen=True):
    """What all the files of one job are read with."""

    target: Target
    room: Room
    blobs: Blobs
    work: Work
    ca_bundle: str = ""  # for a file that is fetched

    def with_target(self, **changes: object) -> Self:
        return replace(self, target=replace(self.target, **changes))

    def reading(self, name: str, file: BinaryIO) -> "Reading":
        """Of the whole file, as what its first bytes say that it is."""
        return Reading(
            target=self.target,
            room=self.room,
            blobs=self.blobs,
            work=self.work,
            name=name,
            file=file,
            format=format_of(file),
        )


def run_conversion(
    make: Callable[[Conversion], Attachment], work: Work, **fields: Any
) -> Attachment:
    """As a job for `Workers`, which supplies the `work`. The fields are those of a Conversion."""
    return make(Conversion(work=work, **fields))


class Reading(Conversion, frozen=True, kw_only=True):
    """One open file."""

    name: str
    file: BinaryIO
    format: Format
    clip: Clip | None = None  # the seconds of a video, or the pages of a document, that are wanted
    lines: Lines | None = None  # of a text file
    path: Path | None = None  # of the user's file, where it has one

    @property
    def size(self) -> int:
        size = self.file.seek(0, io.SEEK_END)
        self.file.seek(0)
        return size

    def text_as(self, kind: str) -> "Reading":
        """HTML may be a "page" or "text", which the caller may know better than its first bytes."""
        if self.format in (Format("text"), Format("page")):
            return replace(self, format=Format(kind))
        return self

    def report(self, fraction: float | None = None) -> None:
        self.work.report(phrase("Reading {name}", name=self.name), fraction)

    def pages(self, count: int) -> range:
        """The numbers, from 1, of the pages that are wanted out of this many."""
        start, end = self.clip or (1, None)
        first = max(start, 1)  # "#-5" starts at 0
        last = count if end is None else min(end, count)
        if first > last or first % 1 or last % 1:
            raise AttachmentError(
                "{name} has no such pages. Give whole numbers within #1-{count}.",
                name=self.name,
                count=count,
            )
        return range(int(first), int(last) + 1)

    def seconds(self, duration: float) -> tuple[float, float]:
        """The start and the end of what is wanted out of this many seconds."""
        start, end = self.clip or (0, None)
        if end is not None and end <= start:
            raise AttachmentError(
                "The range of {name} must end after it starts. Write it as #1:10-1:40.",
                name=self.name,
            )
        if start >= duration:
            raise AttachmentError(
                "{name} ends at {duration}, before {start}. Choose an earlier range.",
                name=self.name,
                duration=clock(duration),
                start=clock(start),
            )
        return start, min(end or duration, duration)

    def keep(self, part: Attachment, content: BinaryIO) -> Attachment:
        """Store the bytes of one part, and return the part with their hash and size."""
        sha256, size = self.blobs.put(content)
        frames = 1 if part.kind == "image" else part.frames
        return replace(part, sha256=sha256, size=size, frames=frames)

    def keep_text(self, data: bytes, changes: tuple[str, ...] = (), note: str = "") -> Attachment:
        part = Attachment("text", self.name, "text/plain", note=str(note)).with_changes(*changes)
        return self.keep(part, io.BytesIO(data))


# A reader returns what the model gets, in order. The first part's name and changes make the chip.
Reader = Callable[[Reading], list[Attachment]]


def read(reading: Reading) -> Attachment:
    """All the parts that the file's reader makes of it, as one attachment."""
    name, size, kind = reading.name, reading.size, KINDS[reading.format.kind]
    reading.report()
    if not size:
        raise errors.empty(name)
    if reading.clip and not kind.takes_range:
        raise AttachmentError(
            "{name} isn't a video, audio, a PDF or a TIFF, so it has no range. Remove the #range.",
            name=name,
        )
    if reading.lines:
        if not kind.takes_lines:
            raise AttachmentError(
                "{name} isn't a text file, so it has no lines. Remove the :range.", name=name
            )
        kind = KINDS["text"]
    if size > kind.quick_bytes:
        reading.work.require_worker()
    # The caller's room stays whole if the file is refused, or isn't wanted after all.
    first, *more = read_with(kind.reader, replace(reading, room=reading.room.copy()))
    chip = replace(first, more=tuple(more))
    if not (reading.clip or (first.kind == "text" and more)):
        return chip
    # Two scans or recordings can begin with the same text, and two ranges can look alike.
    facts = ascii([reading.clip, *(part.sha256 for part in chip.parts)])
    return replace(chip, digest=hashlib.sha256(facts.encode()).hexdigest())


def read_with(reader_name: str, reading: Reading) -> list[Attachment]:
    """The reader is named as in a row of `KINDS`, and is imported only now."""
    module, function = reader_name.split(":")
    reader: Reader = getattr(import_module(f"minichat.attach.{module}"), function)
    return reader(reading)
