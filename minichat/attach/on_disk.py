"""Noting which of the user's files had no room, so that the model can read them with its tools."""

import os
from pathlib import Path

from msgspec.structs import replace

from minichat.attach.phrases import NO_ROOM
from minichat.core.parts import ATTACHED, Attachment, DiskFile
from minichat.core.text import well_formed


def disk_file(name: str, path: Path) -> DiskFile | None:
    """As it is now. None if it is gone, or has a path that can't be stored."""
    real = os.path.realpath(path)
    try:
        facts = os.stat(real)
    except OSError:
        return None
    if real != well_formed(real):
        return None
    return DiskFile(name, real, (facts.st_size, facts.st_mtime_ns))


def was_cut(document: Attachment) -> bool:
    """For want of room. One that is `incomplete` may only have links or damaged pages."""
    changes = (change for part in document.parts for change in part.changes)
    return document.incomplete and any(f"({NO_ROOM})" in change for change in changes)


def how_to_read(name: str) -> str:
    """For the model. A chat that was imported, or moved to an unknown model, has no such tools."""
    return f"use search_files and read_file, if you have them, with the path `{ATTACHED}{name}`"


def with_rest(chip: Attachment, file: DiskFile) -> Attachment:
    """A document that was cut, with the way to the rest."""
    return replace(chip, on_disk=(file,)).with_note(f"for its whole text, {how_to_read(file.name)}")
