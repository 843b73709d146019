"""Turning a file, a folder, a URL or some bytes into an attachment that the API takes."""

import io
import os
import re
import stat
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from minichat.attach import errors
from minichat.attach.kinds import KINDS
from minichat.attach.media_types import TYPE_OF_EXTENSION
from minichat.attach.on_disk import disk_file, how_to_read, was_cut, with_rest
from minichat.attach.phrases import NO_ROOM
from minichat.attach.reading import Conversion, Reading, read
from minichat.attach.sources.source import WEB_URL, Source, display_name
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment, DiskFile, Original
from minichat.core.text import well_formed
from minichat.files.private import why_private

_UNREAD = {"video", "audio", "archive"}  # by the tools
_MEDIA = {"image", "tiff", "video", "audio"}
_PAGE_TYPES = {"text/html", "application/xhtml+xml"}
# With no login, query or fragment, any of which may be a secret that the provider must not get.
_PLAIN_URL = re.compile(r"https?://(\[[^]]*\]|[^:@/?#]+)(:[0-9]+)?/[^?#]*", re.IGNORECASE)


def prepare(source: Source, conversion: Conversion, *, only_name: bool = False) -> Attachment:
    """One chip. This reads, walks and fetches, so call it off the event loop."""
    location = source.location
    if isinstance(location, str):
        if only_name:
            return _only_named(source.name, None, conversion)
        return _link(source, location, conversion.target) or _fetch(source, conversion)
    try:
        if location.is_dir():
            conversion.work.require_worker()
            from minichat.attach.folders.reader import read_folder

            return read_folder(source, conversion)
        return _read_file(source, location, conversion, only_name=only_name)
    except FileNotFoundError as error:
        raise AttachmentError(
            "{name} is no longer there. Attach it again.", name=source.name
        ) from error
    except OSError as error:
        raise errors.unreadable(source.name, error) from error


def prepare_bytes(name: str, data: bytes, conversion: Conversion) -> Attachment:
    return read(conversion.reading(display_name(name), io.BytesIO(data)))


def unsent(source: Source, conversion: Conversion) -> Attachment:
    """A small chip in place of a file or a folder that has no room. The model may read it later."""
    return prepare(source, replace(conversion, room=conversion.room.copy(tokens=0)), only_name=True)


def _read_file(
    source: Source, path: Path, conversion: Conversion, *, only_name: bool = False
) -> Attachment:
    with _open(path, source.name) as file:
        whole = conversion.reading(source.name, file)
        is_media = whole.format.kind in _MEDIA
        if only_name or (conversion.room.tokens <= 0 and not is_media):
            rest = _readable(source, path, whole.format.kind)
            attachment = _only_named(source.name, rest, conversion)
            if not rest or is_media:
                return attachment
        else:
            attachment = read(replace(whole, clip=source.clip, lines=source.lines, path=path))
            if was_cut(attachment) and (rest := _readable(source, path, whole.format.kind)):
                attachment = with_rest(attachment, rest)
        facts = os.fstat(file.fileno())
    absolute = os.path.abspath(path)
    is_picture = attachment.kind != "text" or attachment.is_recording
    can_be_viewed = is_picture or absolute.lower().endswith(".pdf")
    hides_something = attachment.has_hidden
    can_be_stored = absolute == well_formed(absolute)
    if not (can_be_stored and (can_be_viewed or hides_something)):
        return attachment
    original = Original(absolute, facts.st_size, facts.st_mtime_ns, source.clip)
    return replace(attachment, original=original)


def _readable(source: Source, path: Path, kind: str) -> DiskFile | None:
    """None unless the tools can keep to its range. A private file gives only what was sent."""
    has_odd_range = (source.clip and kind != "pdf") or (
        source.lines and not KINDS[kind].takes_lines
    )
    if kind in _UNREAD or has_odd_range or why_private(path, Path.cwd(), gitignore=True):
        return None
    file = disk_file(source.name, path)
    return file and replace(file, clip=source.clip, lines=source.lines)


def _only_named(name: str, rest: DiskFile | None, conversion: Conversion) -> Attachment:
    text = f"[{name} had no room, so you can't see it.]"
    if rest:
        text = f"[{name} had no room. To see it, {how_to_read(name)}]"
    sha256, size = conversion.blobs.put(io.BytesIO(text.encode()))
    chip = Attachment("text", name, "text/plain", sha256, size=size, incomplete=True)
    return replace(chip, on_disk=(rest,) if rest else ()).with_changes(NO_ROOM)


def _open(path: Path, name: str) -> BinaryIO:
    mode = path.stat().st_mode  # before opening, which on a pipe would wait for a writer
    if not stat.S_ISREG(mode):
        raise AttachmentError(
            "{name} is a device or a pipe. Save its content to a file and attach that.", name=name
        )
    return path.open("rb")


def _link(source: Source, url: str, target: Target) -> Attachment | None:
    """For an image or a video that the API takes as it is, and that its server will fetch."""
    name, options = source.name, target.options
    parts = WEB_URL.fullmatch(url)
    if not (parts and url.isprintable()):
        raise AttachmentError(
            "{name} isn't a valid http or https URL. Check the address.", name=name
        )
    if source.clip or source.lines or not _PLAIN_URL.fullmatch(url):
        return None
    extension = os.path.splitext(parts["path"])[1].removeprefix(".").lower()
    media_type = TYPE_OF_EXTENSION.get(extension, "")
    if media_type.startswith("image/"):
        return Attachment("image", name, media_type, url=url, options=replace(options, fps=None))
    if not (media_type.startswith("video/") and (target.takes_video or target.wants_clip)):
        return None
    link = Attachment("video", name, media_type, url=url, options=options)
    if target.speech:
        return link.with_changes(phrase("not transcribed, since it is a URL"))
    return link


def _fetch(source: Source, conversion: Conversion) -> Attachment:
    conversion.work.require_worker()
    from minichat.attach.sources.download import download

    with conversion.blobs.scratch() as file:
        address, media_type, charset = download(source, file, conversion.ca_bundle, conversion.work)
        reading = replace(conversion.reading(source.name, file), lines=source.lines)
        if reading.format.kind not in ("page", "text"):  # there, #3 is an anchor
            reading = replace(reading, clip=source.clip)
        if media_type in _PAGE_TYPES:
            reading = reading.text_as("page")
        reading = replace(reading, format=reading.format._replace(charset=charset))
        made = _read_with_its_video(source, reading, conversion)
    return made.with_note(f"from {address}")


def _read_with_its_video(source: Source, reading: Reading, conversion: Conversion) -> Attachment:
    """A page that is there for its video goes as that video, or says that it doesn't."""
    from minichat.attach.sources import video_page

    if reading.format.kind != "page" or reading.lines:
        return read(reading)
    html = reading.file.read(video_page.HEAD_BYTES)
    page = read(reading)
    if not video_page.is_video_page(html, page.size):
        return page
    try:
        if source.public_only:  # yt-dlp would follow the page to any address
            raise AttachmentError("attach the link with -a to send it")
        url, speech = str(source.location), conversion.target.speech
        with video_page.fetched(source.name, url, conversion.work, with_sound=speech) as found:
            path, title = found
            video = _read_file(Source(path, source.clip, label=source.name), path, conversion)
    except AttachmentError as error:
        missing = phrase("its video isn't sent: {why}", why=error.args[0])
        return page.with_changes(missing, *page.worded_changes).with_note(missing)
    return replace(video, original=None).with_note(f"Its title: {title}")
