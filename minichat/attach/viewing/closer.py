"""One moment of an attached video as a new attachment, in all the detail that there is."""

import io
from typing import TYPE_CHECKING

from msgspec.structs import replace

from minichat.attach.phrases import only_between
from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion, read
from minichat.attach.reconvert import original_of
from minichat.attach.sources.source import Source
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.moments import Moment, extent, part_at, still_for
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.core.text import clock

if TYPE_CHECKING:
    from minichat.attach.viewing.opened_files import OpenVideo

_NO_ORIGINAL = phrase("from the stored copy, since its original is gone or changed")


def closer(video: Attachment, moment: Moment, conversion: Conversion) -> Attachment:
    """A frame for a time, and for a range a clip, or stills if the model takes no video."""
    conversion.work.require_worker()
    from minichat.attach.viewing.opened_files import OpenVideo

    conversion.work.report(phrase("Reading {name}", name=video.name), None)
    conversion = conversion.with_target(options=MediaOptions("high", conversion.target.options.fps))
    if conversion.target.takes_video:
        conversion = conversion.with_target(video="clip")
    with OpenVideo(video, conversion.blobs, conversion.work) as opened:
        if moment.end is None:
            made = _frame(opened, moment.start, conversion)
        else:
            made = _clip(opened, moment.start, moment.end, conversion)
        if opened.is_original:
            return made
    return made.with_changes(_NO_ORIGINAL, *made.worded_changes)


def _frame(opened: "OpenVideo", time: float, conversion: Conversion) -> Attachment:
    from minichat.attach.image.reader import fit_pixels

    reading = conversion.reading(f"{opened.chip.name}#{clock(time)}", io.BytesIO())
    fitted = fit_pixels(reading, opened.picture(time, opened.size(time)))
    return fitted.keep(reading, f"One frame of that video, at {clock(time)}", with_preview=True)


def _clip(opened: "OpenVideo", start: float, end: float, conversion: Conversion) -> Attachment:
    video, path = opened.chip, original_of(opened.chip)
    if path and opened.is_original:
        return replace(prepare(Source(path, (start, end)), conversion), name=video.name)
    if still_for(video, start):
        raise AttachmentError(
            "The file of {name} is gone or changed, and only stills of it are kept. "
            "Attach it again.",
            name=video.name,
        )
    part, time = part_at(video, min(start, extent(video)[1] - 0.5))
    with conversion.blobs.open(part.sha256) as file:
        made = read(replace(conversion.reading(video.name, file), clip=(time, time + end - start)))
    # The part has a clock of its own, and the model must be told the file's.
    offset = part.span[0] if part.span else 0
    first, last = made.span or (0, made.duration)
    span = offset + first, offset + last
    return replace(made, span=span).with_changes(only_between(*span))
