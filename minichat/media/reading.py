"""What a reader is given: one open file, and what the request has room for."""

from collections.abc import Callable
from typing import BinaryIO

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.sight import Sight
from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.media.formats import Format
from minichat.media.source import Clip, Lines
from minichat.media.work import Work
from minichat.store.blobs import Blobs

IMAGE_LIMIT = 10_000_000
INLINE_VIDEO_LIMIT = 47_000_000  # as base64, just under the limit of a whole request
UPLOAD_VIDEO_LIMIT = 100_000_000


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


class Reading(Struct, frozen=True):
    name: str
    file: BinaryIO
    format: Format
    target: Target
    blobs: Blobs
    work: Work
    clip: Clip | None = None  # the seconds of a video, or the pages of a document, that are wanted
    lines: Lines | None = None  # of a text file

    def pages(self, count: int) -> range:
        """The numbers, from 1, of the pages that are wanted out of this many."""
        start, end = self.clip or (1, None)
        first = max(start, 1)  # "#-5" starts at 0
        last = count if end is None else min(end, count)
        if first > last or first % 1 or last % 1:
            raise AttachmentError(
                f"{self.name} has no such pages. Give whole numbers within #1-{count}."
            )
        return range(int(first), int(last) + 1)

    def keep(self, part: Attachment, content: BinaryIO) -> Attachment:
        """Store the bytes of one part, and return the part with their hash and size."""
        sha256, size = self.blobs.put(content)
        return replace(part, sha256=sha256, size=size)


# A reader returns what the model gets, in order. The first part's name and changes make the chip.
Reader = Callable[[Reading], list[Attachment]]
