"""Turning a file, a folder, a URL or some bytes into an attachment that the API takes."""

import io
import os
import re
import stat
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment, Original
from minichat.core.text import well_formed
from minichat.media import formats
from minichat.media.readers import prepare_file
from minichat.media.reading import Target
from minichat.media.source import WEB_URL, Source, display_name
from minichat.media.work import Work
from minichat.store.blobs import Blobs

_PAGE_TYPES = {"text/html", "application/xhtml+xml"}
# With no login, query or fragment, any of which may be a secret that the provider must not get.
_PLAIN_URL = re.compile(r"https?://(\[[^]]*\]|[^:@/?#]+)(:[0-9]+)?/[^?#]*", re.IGNORECASE)


def prepare(
    source: Source, target: Target, blobs: Blobs, work: Work, ca_bundle: str = ""
) -> Attachment:
    """One chip. This reads, walks and fetches, so call it off the event loop."""
    if isinstance(source.location, str):
        link = _linked(source, source.location, target)
        return link or _fetched(source, target, blobs, work, ca_bundle)
    try:
        if source.location.is_dir():
            from minichat.media.folders.reader import read_folder

            return read_folder(source, target, blobs, work)
        with _open(source.location, source.name) as file:
            attachment = prepare_file(
                source.name, file, target, blobs, work, source.clip, source.lines, source.location
            )
            facts = os.fstat(file.fileno())
    except FileNotFoundError as error:
        raise AttachmentError(
            phrase("{name} is no longer there. Attach it again.", name=source.name)
        ) from error
    except OSError as error:
        raise AttachmentError(
            phrase(
                "Can't read {name}: {reason}. Check its permissions, or attach a copy.",
                name=source.name,
                reason=error.strerror or error,
            )
        ) from error
    path = os.path.abspath(source.location)
    can_be_viewed = attachment.kind != "text" or path.lower().endswith(".pdf")
    if not can_be_viewed or path != well_formed(path):
        return attachment
    return replace(
        attachment, original=Original(path, facts.st_size, facts.st_mtime_ns, source.clip)
    )


def prepare_bytes(name: str, data: bytes, target: Target, blobs: Blobs, work: Work) -> Attachment:
    return prepare_file(display_name(name), io.BytesIO(data), target, blobs, work)


def _open(path: Path, name: str) -> BinaryIO:
    mode = path.stat().st_mode  # before opening, which on a pipe would wait for a writer
    if not stat.S_ISREG(mode):
        raise AttachmentError(
            phrase(
                "{name} is a device or a pipe. Save its content to a file and attach that.",
                name=name,
            )
        )
    return path.open("rb")


def _linked(source: Source, url: str, target: Target) -> Attachment | None:
    """For an image or a video that the API takes as it is, and that its server will fetch."""
    name, options = source.name, target.options
    if not (parts := WEB_URL.fullmatch(url)) or not url.isprintable():
        raise AttachmentError(
            phrase("{name} isn't a valid http or https URL. Check the address.", name=name)
        )
    _, dot, extension = parts["path"].rpartition("/")[2].lower().rpartition(".")
    extension = extension if dot else ""
    media_type = formats.TYPE_OF_EXTENSION.get(extension, "")
    kind = media_type.partition("/")[0]
    if source.clip or source.lines or kind not in ("image", "video"):
        return None
    if not _PLAIN_URL.fullmatch(url):
        return None
    if kind == "video":
        link = Attachment("video", name, media_type, url=url, options=options)
        unheard = phrase("not transcribed, since it is a URL")
        return link.with_changes(unheard) if target.speech else link
    return Attachment("image", name, media_type, url=url, options=replace(options, fps=None))


def _fetched(
    source: Source, target: Target, blobs: Blobs, work: Work, ca_bundle: str
) -> Attachment:
    from minichat.media.download import download

    with blobs.scratch() as file:
        address, media_type = download(source, file, ca_bundle, work)
        file.seek(0)
        kind = formats.identify(file.read(formats.HEAD_BYTES)).kind
        file.seek(0)
        clip = None if kind in ("page", "text") else source.clip  # there, #3 is an anchor
        as_page = True if media_type in _PAGE_TYPES else None
        made = prepare_file(
            source.name, file, target, blobs, work, clip, source.lines, as_page=as_page
        )
    return replace(made, note="; ".join(filter(None, (made.note, f"from {address}"))))
