"""Converting an attachment again: smaller, acceptable to the server, or with other options."""

import os
from pathlib import Path

from msgspec.structs import replace

from minichat.attach import errors
from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion, read
from minichat.attach.sources.source import Source
from minichat.config.vision import MINIMAX_VISION, Vision
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment

_NO_ORIGINAL = phrase("no sharper than before, since its original is gone or changed")


def may_be_refused(part: Attachment, vision: Vision | None) -> bool:
    """Reads no media."""
    if part.kind == "text" or part.url:
        return False
    if not part.frames:  # it was stored without being checked, and may hold metadata too
        return True
    if not vision:
        return False
    size = part.width, part.height
    if part.kind == "image":
        return vision.image_fault(size) is not None
    return vision.video_fault(size, part.duration, part.frames, part.options) is not None


def exceeds_max_side(part: Attachment) -> bool:
    """Pages and stills are drawn to the nearest side that MiniMax takes, which is near enough."""
    if part.kind != "image" or not part.options.max_side:
        return False
    nearest = MINIMAX_VISION.longest_side("image", part.options)
    return max(part.width, part.height) > max(part.options.max_side, nearest)


def mend(part: Attachment, conversion: Conversion) -> Attachment:
    """What goes in the place of a part that is refused or too large. It may have the same bytes."""
    if part.kind == "video" and not part.frames:
        # Such a clip has no span: only its list of changes says which range it is.
        part = replace(part, note=", ".join(part.changes))
    return _from_stored(part, conversion.with_target(original=True))


def as_stills(clip: Attachment, conversion: Conversion) -> Attachment:
    """One stored clip, for a model that takes no video. The times become the user's file's."""
    conversion = conversion.with_target(video="stills", takes_video=False, options=MediaOptions())
    with conversion.blobs.open(clip.sha256) as file:
        head = read(conversion.reading(clip.name, file))
    start = clip.span[0] if clip.span else 0
    first, *more = (replace(still, at=start + (still.at or 0), note="") for still in head.stills)
    why = phrase("stills, since the model isn't known to take video")
    return replace(first, more=tuple(more)).with_changes(why)


def shrink(part: Attachment, max_bytes: int, conversion: Conversion) -> Attachment:
    """One image or video in at most max_bytes. One that is small enough comes back as it is."""
    if part.size <= max_bytes:
        return part
    if part.kind == "text" or part.url:
        raise AttachmentError(
            "{name} can't be made smaller. Leave it out, or attach a part.", name=part.name
        )
    limited = conversion.with_target(image_bytes=max_bytes, video_bytes=max_bytes)
    smaller = _from_stored(part, limited)
    return smaller.with_changes(*part.worded_changes, *smaller.worded_changes)


def with_options(chip: Attachment, options: MediaOptions, conversion: Conversion) -> Attachment:
    """A chip under other options, from the user's own file where that is unchanged."""
    conversion = conversion.with_target(options=options, speech=chip.sound == "transcribed")
    if again := _from_original(chip, conversion):
        return again
    first, *more = (_with_only_options(part, options) for part in chip.parts)
    if chip.changes and not chip.url:
        first = first.with_changes(*chip.worded_changes, _NO_ORIGINAL)
    return replace(first, more=tuple(more))


def with_transcript(chip: Attachment, conversion: Conversion) -> Attachment:
    """A video's chip with a transcript added. Only the user's own file still has the sound."""
    path = original_of(chip)
    if not (path and chip.original):
        raise AttachmentError(
            "The file of {name} is gone or changed, and its sound with it. Attach it again.",
            name=chip.name,
        )
    conversion.work.require_worker()
    from minichat.attach.video.reader import add_transcript

    try:
        with path.open("rb") as file:
            reading = replace(conversion.reading(chip.name, file), clip=chip.original.clip)
            first, *more = add_transcript(chip, reading)
    except OSError as error:
        raise errors.unreadable(chip.name, error) from error
    return replace(first, more=tuple(more))


def with_hidden(chip: Attachment, conversion: Conversion) -> Attachment:
    """A document's chip with what its author hid."""
    again = _from_original(chip, conversion.with_target(with_hidden=True))
    if not again:
        raise AttachmentError(
            "{name} can't be read again from here. Turn on /with-hidden, and attach it again.",
            name=chip.name,
        )
    return again


def original_of(chip: Attachment) -> Path | None:
    """The user's own file, if it is as it was when it was attached."""
    if not chip.original:
        return None
    try:
        facts = os.stat(chip.original.path)
    except (OSError, ValueError):
        return None
    if (facts.st_size, facts.st_mtime_ns) != (chip.original.size, chip.original.modified):
        return None
    return Path(chip.original.path)


def _from_original(chip: Attachment, conversion: Conversion) -> Attachment | None:
    """None if the user's file is gone or changed."""
    path = original_of(chip)
    if not (path and chip.original):
        return None
    made = prepare(Source(path, chip.original.clip), conversion)
    return replace(made, name=chip.name, source=chip.source)


def _with_only_options(part: Attachment, options: MediaOptions) -> Attachment:
    if part.kind == "text":
        return part
    if part.kind == "image":
        options = replace(options, fps=None)
    return replace(part, options=options, asked=None)


def _from_stored(part: Attachment, conversion: Conversion) -> Attachment:
    """The new parts keep the name, the note and the place in the user's file of the old one."""
    with conversion.blobs.open(part.sha256) as file:
        made = read(conversion.with_target(options=part.options).reading(part.name, file))
    start = part.span[0] if part.span else 0
    parts = []
    for new in made.parts:
        if part.kind == "image":
            new = replace(new, at=part.at, region=part.region, page=part.page)
        span = (start + new.span[0], start + new.span[1]) if new.span else part.span
        parts.append(replace(new, note=part.note or new.note, span=span, preview=None, more=()))
    return replace(parts[0], sound=part.sound, more=tuple(parts[1:]))
