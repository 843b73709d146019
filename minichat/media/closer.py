"""One moment of an attached video as a new attachment, in all the detail that there is."""

import io

from msgspec.structs import replace

from minichat.core.language import phrase
from minichat.core.moments import Moment, extent, part_at
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.core.text import clock
from minichat.media.formats import Format
from minichat.media.image import picture_part
from minichat.media.prepare import prepare
from minichat.media.readers import prepare_file
from minichat.media.reading import Reading, Target
from minichat.media.remake import original_of
from minichat.media.sheets import Frames
from minichat.media.source import Source
from minichat.media.wording import only_between
from minichat.media.work import Work
from minichat.store.blobs import Blobs

_NO_ORIGINAL = phrase("from the stored copy, since its original is gone or changed")


def closer(
    video: Attachment, moment: Moment, target: Target, blobs: Blobs, work: Work
) -> Attachment:
    """A frame for a time, and a clip for a range."""
    work.report(phrase("Reading {name}", name=video.name), None)
    target = replace(target, options=MediaOptions("high", target.options.fps))
    with Frames(video, blobs, work) as frames:
        is_original = frames.is_original
        if moment.end is None:
            made = _frame(frames, moment.start, target, blobs, work)
        else:
            made = _clip(frames, moment.start, moment.end, target, blobs, work)
    return made if is_original else made.with_changes(_NO_ORIGINAL, *made.worded_changes)


def _frame(frames: Frames, time: float, target: Target, blobs: Blobs, work: Work) -> Attachment:
    name = frames.chip.name
    picture = frames.picture(time, frames.size(time))
    reading = Reading(name, io.BytesIO(), Format("image"), target, blobs, work)
    note = f"One frame of that video, at {clock(time)}"
    return picture_part(reading, picture, f"{name}#{clock(time)}", note, with_preview=True)


def _clip(
    frames: Frames, start: float, end: float, target: Target, blobs: Blobs, work: Work
) -> Attachment:
    video, path = frames.chip, original_of(frames.chip)
    if path and frames.is_original:
        return replace(prepare(Source(path, (start, end)), target, blobs, work), name=video.name)
    part, time = part_at(video, min(start, extent(video)[1] - 0.5))
    with blobs.open(part.sha256) as file:
        made = prepare_file(video.name, file, target, blobs, work, (time, time + end - start))
    # The part has a clock of its own, and the model must be told the file's.
    offset = part.span[0] if part.span else 0
    first, last = made.span or (0, made.duration)
    span = offset + first, offset + last
    return replace(made, span=span).with_changes(only_between(*span))
