"""The files of a project, each converted only if no earlier chip was made from the same file."""

import hashlib
import io
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from minichat import __version__
from minichat.attach.folders.find import Skips, find_files
from minichat.attach.prepare import prepare, unsent
from minichat.attach.reading import Conversion
from minichat.attach.sources.paths import resolve
from minichat.attach.sources.source import Source, display_name
from minichat.core.errors import AttachmentError
from minichat.core.parts import Attachment
from minichat.files.private import WORDING, why_private

_LEFT_OUT = "none"  # the fingerprint of a file that could not be sent
_LEAST_TOKENS = 500  # with less room, a file is only named


def project_file(
    written: str, base: Path, earlier: Mapping[str, Attachment], conversion: Conversion
) -> Attachment:
    """`earlier` has chips by their fingerprint. A file that can't be sent gives a chip too."""
    try:
        source = _source(written, base)
        fingerprint = _fingerprint(source, conversion)
        chip = earlier.get(fingerprint)
        if not (chip and conversion.blobs.hold_stored(part.sha256 for part in chip.parts)):
            chip = _converted(source, conversion)
    except AttachmentError as error:
        return _left_out(written, error, conversion)
    return replace(chip, source=source.written, fingerprint=fingerprint)


def is_left_out(chip: Attachment) -> bool:
    return chip.fingerprint == _LEFT_OUT


def _source(written: str, base: Path) -> Source:
    source, *more = resolve(written, base)
    if more or isinstance(source.location, str):
        raise AttachmentError("Give one path or glob for each of a project's files.")
    if reason := why_private(source.location, base):
        raise AttachmentError(
            "{name} is {private}. To send it, attach it to a message.",
            name=source.name,
            private=WORDING[reason],
        )
    return source


def _fingerprint(source: Source, conversion: Conversion) -> str:
    """Of all that a chip is made from. It reads no file's content."""
    target = conversion.target
    transcriber = target.transcriber.name if target.transcriber else ""
    # A little more or less room, as when a file ahead of this one has grown, changes nothing.
    room = max(conversion.room.tokens, 0).bit_length()
    facts: list[object] = [
        __version__,
        source,
        replace(target, transcriber=None),
        transcriber,
        room,
    ]
    path = Path(os.path.realpath(source.location))
    try:
        if path.is_dir():
            skips = Skips()
            files = find_files(source, path, skips, conversion.work)
            facts += [(file.name, _version(file.entry.stat())) for file in files]
            facts.append(skips.groups())
        else:
            # A video's subtitles lie beside it.
            stem = path.stem + "."
            beside = (each for each in os.scandir(path.parent) if each.name.startswith(stem))
            facts += sorted((each.name, _version(each.stat())) for each in beside if each.is_file())
            facts.append(_version(path.stat()))
    except OSError:
        facts.append(os.urandom(8))  # the reader will say what is wrong
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def _version(facts: os.stat_result) -> tuple[int, int, int]:
    """A program that restores a file's time can't restore the time of that change."""
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


def _converted(source: Source, conversion: Conversion) -> Attachment:
    room = conversion.room
    if room.tokens >= _LEAST_TOKENS:
        chip = prepare(source, conversion)
        # A folder may take a little more than its room, in order to go whole.
        if chip.skipped is not None or chip.incomplete or room.holds(chip):
            return chip
    return unsent(source, conversion)


def _left_out(written: str, error: AttachmentError, conversion: Conversion) -> Attachment:
    """The model is told its name. Its one change is the reason, for the user."""
    name = display_name(os.path.basename(written.rstrip("/\\")))
    text = f"[{name} belongs to this project, but is missing or could not be sent.]"
    sha256, size = conversion.blobs.put(io.BytesIO(text.encode()))
    chip = Attachment("text", name, "text/plain", sha256, size=size, fingerprint=_LEFT_OUT)
    return chip.with_changes(error.args[0])
