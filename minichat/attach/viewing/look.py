"""A closer look that the model asks for: frames of a video, pages of a PDF, or part of an image."""

import io
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from minichat.attach.reading import Conversion
from minichat.config.vision import MINIMAX_VISION
from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment, Region
from minichat.core.text import clock

if TYPE_CHECKING:
    from PIL.Image import Image

    from minichat.attach.viewing.opened_files import OpenFile

MOST_PICTURES = 6  # of one look

_PAGE_SIDE = 1600  # pixels, at which the small print of a page is clear
_FRAME_SIDE = 1008  # of each of several frames, which show motion rather than print
_BEFORE_THE_END = 0.005  # seconds; the frame at the very end of a range is outside it
_WHOLE: Region = (0, 0, 1000, 1000)


class Look(NamedTuple):
    chip: Attachment
    start: float | None = None  # a time or a page
    end: float | None = None
    region: Region | None = None


def take_look(look: Look, conversion: Conversion) -> Attachment:
    """The first picture, with the others in `more`. The errors are for the model."""
    conversion.work.require_worker()
    from minichat.attach.image.reader import fit_pixels
    from minichat.attach.viewing.opened_files import OpenImage, OpenPdf, OpenVideo

    chip, room = look.chip, conversion.room
    reading = conversion.reading(chip.name, io.BytesIO())
    reading.report()
    opened: OpenFile
    if chip.is_video:
        opened = OpenVideo(chip, conversion.blobs, conversion.work)
    elif chip.kind == "image":
        opened = OpenImage(chip, conversion.blobs, conversion.work)
    else:
        opened = OpenPdf(chip, conversion.blobs, conversion.work)
    parts: list[Attachment] = []
    with opened:
        if chip.is_video and not opened.is_original and chip.is_recording:
            raise AttachmentError(f"Only the stills that you have are kept of {chip.name}.")
        places = _places(look, opened)
        for at in places:
            fitted = fit_pixels(reading, _picture(look, opened, at, is_one=len(places) == 1))
            part = _labelled(fitted.part, look, at)
            if not room.holds(part):
                break
            room.spend(part)
            parts.append(fitted._replace(part=part).keep(reading, with_preview=True))
    if not parts:
        raise AttachmentError("There is no room for another look. Answer from what you have seen.")
    return replace(parts[0], more=tuple(parts[1:]), incomplete=len(parts) < len(places))


def _places(look: Look, opened: "OpenFile") -> list[float]:
    chip, first, last = look.chip, opened.first, opened.last
    if chip.kind == "image":
        return [0]
    start = look.start
    if start is None or not int(first) <= start <= last + 0.5:
        within = f"{clock(first)} to {clock(last)}" if chip.is_video else f"{first:g} to {last:g}"
        raise AttachmentError(f"Give a start within what was attached of {chip.name}: {within}.")
    if chip.is_video:
        last = max(last - _BEFORE_THE_END, first)
    start = min(max(start, first), last)
    end = min(max(look.end or start, start), last)
    if not chip.is_video:
        return [float(page) for page in range(int(start), int(end) + 1)][:MOST_PICTURES]
    if end == start:
        return [start]
    return [start + (end - start) * step / (MOST_PICTURES - 1) for step in range(MOST_PICTURES)]


def _picture(look: Look, opened: "OpenFile", at: float, *, is_one: bool) -> "Image":
    """The region, with as many of the source's pixels as the model takes in."""
    from minichat.attach.image.decode import crop, scaled

    side = MINIMAX_VISION.longest_side("image", MediaOptions())
    if look.chip.is_video and not is_one:
        side = _FRAME_SIDE
    elif look.chip.kind == "text" and not look.chip.is_video:
        side = _PAGE_SIDE
    left, top, right, bottom = region = look.region or _WHOLE
    width, height = size = opened.size(at)
    longest = max(width * (right - left), height * (bottom - top)) / 1000
    return crop(opened.picture(at, scaled(size, min(side / longest, 1))), region)


def _labelled(part: Attachment, look: Look, at: float) -> Attachment:
    part = replace(part, region=look.region)
    if look.chip.is_video:
        return replace(part, at=round(at, 3))
    if look.chip.kind == "text":
        return replace(part, page=int(at)).with_note(f"page {at:g}")
    return part
