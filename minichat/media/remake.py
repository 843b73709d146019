"""Making a stored attachment again: smaller, acceptable to the server, or with other options."""

import os
from pathlib import Path

from msgspec.structs import replace

from minichat.config.sight import Sight
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.media.formats import HEAD_BYTES, identify
from minichat.media.prepare import prepare
from minichat.media.readers import prepare_file
from minichat.media.reading import Reading, Target
from minichat.media.source import Source
from minichat.media.work import Work
from minichat.store.blobs import Blobs

_NO_ORIGINAL = phrase("no sharper than before, since its original is gone or changed")


def may_be_refused(part: Attachment, sight: Sight | None) -> bool:
    """Reads no media. A part that was never checked is in doubt, and may hold metadata too."""
    size = part.width, part.height
    if part.kind == "text" or part.url:
        return False
    if not (part.frames and sight):
        return not part.frames
    if part.kind == "image":
        return sight.image_fault(size) is not None
    return sight.video_fault(size, part.duration, part.frames, part.options) is not None


def mend(part: Attachment, target: Target, blobs: Blobs, work: Work) -> Attachment:
    """What goes in the place of one part that `may_be_refused`. It may have the same bytes."""
    if part.kind == "video" and not part.frames:
        # Such a clip has no span: only its list of changes says which range it is.
        part = replace(part, note=", ".join(part.changes))
    return _from_stored(part, replace(target, original=True), blobs, work)


def shrink(
    part: Attachment, max_bytes: int, blobs: Blobs, work: Work, sight: Sight | None = None
) -> Attachment:
    """One image or video in at most max_bytes. One that is small enough comes back as it is."""
    if part.size <= max_bytes:
        return part
    if part.kind == "text" or part.url:
        raise AttachmentError(
            phrase("{name} can't be made smaller. Leave it out, or attach a part.", name=part.name)
        )
    target = Target(sight, image_bytes=max_bytes, video_bytes=max_bytes)
    smaller = _from_stored(part, target, blobs, work)
    return smaller.with_changes(*part.worded_changes, *smaller.worded_changes)


def with_options(chip: Attachment, target: Target, blobs: Blobs, work: Work) -> Attachment:
    """A chip under the target's options, from the user's own file where that is unchanged."""
    path = original_of(chip)
    if path:
        assert chip.original
        target = replace(target, speech=chip.sound == "transcribed")
        remade = prepare(Source(path, chip.original.clip), target, blobs, work)
        return replace(remade, name=chip.name)
    first, *more = (_optioned(part, target.options) for part in chip.parts)
    if chip.changes and not chip.url:
        first = first.with_changes(*chip.worded_changes, _NO_ORIGINAL)
    return replace(first, more=tuple(more))


def with_transcript(chip: Attachment, target: Target, blobs: Blobs, work: Work) -> Attachment:
    """A video's chip with a transcript added. Only the user's own file still has the sound."""
    from minichat.media.video import add_transcript

    path = original_of(chip)
    if not (path and chip.original):
        raise AttachmentError(
            phrase(
                "The file of {name} is gone or changed, and its sound with it. Attach it again.",
                name=chip.name,
            )
        )
    try:
        with path.open("rb") as file:
            found = identify(file.read(HEAD_BYTES))
            reading = Reading(chip.name, file, found, target, blobs, work, chip.original.clip)
            first, *more = add_transcript(chip, reading)
    except OSError as error:
        raise AttachmentError(
            phrase(
                "Can't read {name}: {reason}. Check its permissions.",
                name=chip.name,
                reason=error.strerror or error,
            )
        ) from error
    return replace(first, more=tuple(more))


def original_of(chip: Attachment) -> Path | None:
    if not chip.original:
        return None
    try:
        facts = os.stat(chip.original.path)
    except (OSError, ValueError):
        return None
    unchanged = (facts.st_size, facts.st_mtime_ns) == (chip.original.size, chip.original.modified)
    return Path(chip.original.path) if unchanged else None


def _optioned(part: Attachment, options: MediaOptions) -> Attachment:
    if part.kind == "text":
        return part
    sent = options if part.kind == "video" else replace(options, fps=None)
    return replace(part, options=sent, asked=None)


def _from_stored(part: Attachment, target: Target, blobs: Blobs, work: Work) -> Attachment:
    """The new parts keep the name, the note and the place in the user's file of the old one."""
    with blobs.open(part.sha256) as file:
        made = prepare_file(part.name, file, replace(target, options=part.options), blobs, work)
    start = part.span[0] if part.span else 0
    parts = [
        replace(
            new,
            note=part.note or new.note,
            span=(start + new.span[0], start + new.span[1]) if new.span else part.span,
            preview=None,
            more=(),
        )
        for new in made.parts
    ]
    return replace(parts[0], sound=part.sound, more=tuple(parts[1:]))
