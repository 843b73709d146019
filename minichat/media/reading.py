"""What a reader is given: one open file, and what the request has room for."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.sight import Sight
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.core.text import clock
from minichat.media.formats import Format
from minichat.media.source import Clip, Lines
from minichat.media.work import Work
from minichat.store.blobs import Blobs
from minichat.store.transcripts import Transcripts

IMAGE_LIMIT = 10_000_000
INLINE_VIDEO_LIMIT = 47_000_000  # as base64, just under the limit of a whole request
UPLOAD_VIDEO_LIMIT = 100_000_000


class Transcriber(Struct, frozen=True):
    """A speech server, as a reader's thread uses it."""

    name: str  # of the server and its model
    kept: Transcripts
    # From a file's name and a WAV to SRT. None in a dry run, which uses only what is kept.
    send: Callable[[str, bytes, Work], str] | None


class Target(Struct, frozen=True):
    """The model that a file is made ready for, and the room that is left in its request."""

    sight: Sight | None = None  # None for an unknown model, whose files change as little as can be
    options: MediaOptions = MediaOptions()
    original: bool = False  # reduce nothing that the server would take as it is
    tokens: int = 500_000  # what one file should stay under, so that the chat can go on
    images: int = 200  # how many more the request may hold
    videos: int = 20
    image_bytes: int = IMAGE_LIMIT  # of one image
    video_bytes: int = INLINE_VIDEO_LIMIT  # of one video, all its parts together
    transcriber: Transcriber | None = None
    speech: bool = False  # transcribe the sound of videos too, not only audio files


class Reading(Struct, frozen=True):
    name: str
    file: BinaryIO
    format: Format
    target: Target
    blobs: Blobs
    work: Work
    clip: Clip | None = None  # the seconds of a video, or the pages of a document, that are wanted
    lines: Lines | None = None  # of a text file
    path: Path | None = None  # of the user's file, where it has one

    def pages(self, count: int) -> range:
        """The numbers, from 1, of the pages that are wanted out of this many."""
        start, end = self.clip or (1, None)
        first = max(start, 1)  # "#-5" starts at 0
        last = count if end is None else min(end, count)
        if first > last or first % 1 or last % 1:
            raise AttachmentError(
                phrase(
                    "{name} has no such pages. Give whole numbers within #1-{count}.",
                    name=self.name,
                    count=count,
                )
            )
        return range(int(first), int(last) + 1)

    def seconds(self, duration: float) -> tuple[float, float]:
        """The start and the end of what is wanted out of this many seconds."""
        start, end = self.clip or (0, None)
        if end is not None and end <= start:
            raise AttachmentError(
                phrase(
                    "The range of {name} must end after it starts. Write it as #1:10-1:40.",
                    name=self.name,
                )
            )
        if start >= duration:
            raise AttachmentError(
                phrase(
                    "{name} ends at {duration}, before {start}. Choose an earlier range.",
                    name=self.name,
                    duration=clock(duration),
                    start=clock(start),
                )
            )
        return start, min(end or duration, duration)

    def keep(self, part: Attachment, content: BinaryIO) -> Attachment:
        """Store the bytes of one part, and return the part with their hash and size."""
        sha256, size = self.blobs.put(content)
        frames = 1 if part.kind == "image" else part.frames
        return replace(part, sha256=sha256, size=size, frames=frames)


# A reader returns what the model gets, in order. The first part's name and changes make the chip.
Reader = Callable[[Reading], list[Attachment]]
