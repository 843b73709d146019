"""Pixels to look at: an image, a PDF's pages or a video's frames, as they are and as sent."""

import math
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, BinaryIO

from PIL import Image

from minichat.attach.image import decode
from minichat.attach.image.decode import Size
from minichat.attach.kinds import format_of
from minichat.attach.reconvert import original_of
from minichat.config.vision import DEFAULT_FPS
from minichat.core.errors import AttachmentError
from minichat.core.moments import extent, part_at, still_beyond, still_for, time_of
from minichat.core.parts import Attachment
from minichat.core.work import Work
from minichat.store.blobs import Blobs

if TYPE_CHECKING:
    from minichat.attach.video.seek import FrameSeeker

_BACKDROP = (128, 128, 128)  # shows both black and white line art on a clear ground
_PAGE_SIDE = 4000  # pixels; a page has no size of its own, and this leaves room to zoom
_PAST_A_FRAME = 0.34  # seconds; a stored copy has at least three frames a second


class OpenFile(ExitStack):
    """One open file. `at` is a time in a video and a page in a PDF. Not safe across threads."""

    first = last = 0.0  # the range of `at`
    is_original = False  # the pixels come from the user's own file

    def __init__(self, chip: Attachment, blobs: Blobs, work: Work) -> None:
        super().__init__()
        self.chip, self._blobs, self._work = chip, blobs, work
        self._seekers: dict[str, FrameSeeker] = {}

    def size(self, at: float) -> Size:
        raise NotImplementedError

    def picture(self, at: float, size: Size) -> Image.Image:
        """In RGB, at a size no larger than its own."""
        raise NotImplementedError

    def neighbour(self, at: float, step: int) -> float:
        return at

    def sent(self, at: float, stand_ins: Mapping[str, Attachment]) -> Attachment | None:
        """The part that the model gets for this place, if it gets a picture of it."""
        raise NotImplementedError

    def sent_picture(self, part: Attachment, at: float, size: Size) -> Image.Image:
        with self._blobs.open(part.sha256) as file:
            return _decoded(part.name, file, size)

    def _open_original(self) -> BinaryIO | None:
        path = original_of(self.chip)
        with suppress(OSError):
            return self.enter_context(path.open("rb")) if path else None
        return None


class OpenImage(OpenFile):
    def __init__(
        self, chip: Attachment, blobs: Blobs, work: Work, *, use_original: bool = True
    ) -> None:
        super().__init__(chip, blobs, work)
        self._last: Image.Image | None = None  # so that panning decodes nothing
        original = self._open_original() if use_original else None
        if original:
            with suppress(AttachmentError):
                self._file, self._size = original, _size_of(chip.name, original)
                self.is_original = True
        if not self.is_original:
            self._file = self.enter_context(blobs.open(chip.sha256))
            self._size = _size_of(chip.name, self._file)

    def size(self, at: float) -> Size:
        return self._size

    def picture(self, at: float, size: Size) -> Image.Image:
        if not self._last or self._last.size != size:
            self._last = _decoded(self.chip.name, self._file, size)
        return self._last

    def sent(self, at: float, stand_ins: Mapping[str, Attachment]) -> Attachment:
        return self.chip.as_sent(stand_ins)[0]


class OpenPdf(OpenFile):
    is_original = True

    def __init__(self, chip: Attachment, blobs: Blobs, work: Work) -> None:
        from minichat.attach.documents.pdf.view import open_pages

        super().__init__(chip, blobs, work)
        original = self._open_original()
        if not original or not chip.original:
            raise AttachmentError("{name} was moved or changed. Attach it again.", name=chip.name)
        self._pdf = self.enter_context(open_pages(chip.name, original))
        start, end = chip.original.clip or (1, None)
        self.first, self.last = max(start, 1), min(end or math.inf, self._pdf.count)

    def size(self, at: float) -> Size:
        points = self._pdf.size(int(at))
        return decode.scaled(points, _PAGE_SIDE / max(points))

    def picture(self, at: float, size: Size) -> Image.Image:
        return decode.resized(self._pdf.picture(int(at), max(size)), size)

    def sent(self, at: float, stand_ins: Mapping[str, Attachment]) -> Attachment | None:
        return next((p.as_sent(stand_ins)[0] for p in self.chip.more if p.page == at), None)


class OpenVideo(OpenFile):
    def __init__(
        self, chip: Attachment, blobs: Blobs, work: Work, *, use_original: bool = True
    ) -> None:
        from minichat.attach.video.seek import open_seeker

        super().__init__(chip, blobs, work)
        self.first, self.last = extent(chip)
        original = self._open_original() if use_original else None
        if original:
            with suppress(AttachmentError):  # such as a GIF that was made a video
                self._seekers[""] = self.enter_context(open_seeker(chip.name, original, work))
                self.is_original = True

    def size(self, at: float) -> Size:
        if still := self._only_still(at):
            return still.width, still.height
        return self._best(at)[0].size

    def picture(self, at: float, size: Size) -> Image.Image:
        if still := self._only_still(at):
            return self.sent_picture(still, at, size)
        seeker, time = self._best(at)
        return seeker.picture(time, size)

    def neighbour(self, at: float, step: int) -> float:
        if self._only_still(at):
            return still_beyond(self.chip, at, step)
        seeker, time = self._best(at)
        moved = seeker.neighbour(time, step) - time
        if moved * step <= 0 and not self.is_original:  # on into the next part
            moved = step * _PAST_A_FRAME
        return min(max(at + moved, self.first), self.last)

    def sent(self, at: float, stand_ins: Mapping[str, Attachment]) -> Attachment:
        if still := still_for(self.chip, at):
            return still
        parts = part_at(self.chip, at)[0].as_sent(stand_ins)
        pictures = [part for part in parts if part.kind != "text"]
        return next((part for part in pictures if at < time_of(part)), pictures[-1])

    def sent_picture(self, part: Attachment, at: float, size: Size) -> Image.Image:
        if part.kind == "image":
            return super().sent_picture(part, at, size)
        fps = part.options.fps or DEFAULT_FPS
        time = at - (part.span[0] if part.span else 0)
        sampled = math.floor(time * fps + 0.001) / fps
        # A reduced copy shows each sample from its first frame after that time.
        frame = part.duration / part.frames if part.frames else 0
        return self._stored(part).picture(sampled + 0.99 * frame, size)

    def _only_still(self, at: float) -> Attachment | None:
        """The best that there is of this time, once the user's own file is gone."""
        return None if self.is_original else still_for(self.chip, at)

    def _best(self, at: float) -> "tuple[FrameSeeker, float]":
        if self.is_original:
            return self._seekers[""], at
        part, time = part_at(self.chip, at)
        return self._stored(part), time

    def _stored(self, part: Attachment) -> "FrameSeeker":
        from minichat.attach.video.seek import open_seeker

        if part.sha256 not in self._seekers:
            file = self.enter_context(self._blobs.open(part.sha256))
            self._seekers[part.sha256] = self.enter_context(
                open_seeker(part.name, file, self._work)
            )
        return self._seekers[part.sha256]


def _size_of(name: str, file: BinaryIO) -> Size:
    reader = _reader(file)
    with decode.decoding(name, reader):
        image = decode.open_image(file, reader)
        decode.check_size(name, image)
        return decode.upright_size(image)


def _decoded(name: str, file: BinaryIO, size: Size) -> Image.Image:
    reader = _reader(file)
    with decode.decoding(name, reader):
        image = decode.open_image(file, reader)
        decode.check_size(name, image)
        picture = decode.resized(decode.decode(image, min(max(size) / max(image.size), 1)), size)
    if picture.mode == "RGBA":
        picture = Image.alpha_composite(Image.new("RGBA", size, _BACKDROP), picture)
    picture.info = {}
    return picture.convert("RGB")


def _reader(file: BinaryIO) -> str:
    found = format_of(file)
    return found.container if found.is_image else "PNG"
