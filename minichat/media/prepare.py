"""Turning a file, a URL or some bytes into an attachment that the API takes.

The modules that load Pillow, PyAV and pypdf are imported where a file needs them.
"""

import io
import stat
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.core.text import short_size
from minichat.media import document, formats
from minichat.media.source import WEB_URL, Clip, Source, display_name
from minichat.media.work import Work
from minichat.store.blobs import Blobs

IMAGE_LIMIT = 10_000_000
INLINE_VIDEO_LIMIT = 47_000_000  # as base64, just under the limit of a whole request
UPLOAD_VIDEO_LIMIT = 100_000_000

_REFUSALS = {
    "audio": formats.IS_AUDIO,
    "archive": "is an archive or an office document. Unpack it, or export it as PDF or text.",
    "unknown": "holds binary data and isn't an image, a video or a PDF. Convert it to one of them.",
}


def prepare(
    source: Source, options: MediaOptions, blobs: Blobs, work: Work, video_limit: int
) -> Attachment:
    if isinstance(source.location, str):
        return _linked(source, source.location, options)
    try:
        with _open(source.location, source.name) as file:
            return _prepare(source.name, file, source.clip, options, blobs, work, video_limit)
    except FileNotFoundError as error:
        raise AttachmentError(f"{source.name} is no longer there. Attach it again.") from error
    except OSError as error:
        raise AttachmentError(
            f"Can't read {source.name}: {error.strerror or error}. "
            "Check its permissions, or attach a copy."
        ) from error


def prepare_bytes(
    name: str, data: bytes, options: MediaOptions, blobs: Blobs, work: Work
) -> Attachment:
    file = io.BytesIO(data)
    return _prepare(display_name(name), file, None, options, blobs, work, INLINE_VIDEO_LIMIT)


def shrink(attachment: Attachment, max_bytes: int, blobs: Blobs, work: Work) -> Attachment:
    """The same image or video in at most max_bytes. One that is small enough comes back as is."""
    if attachment.size <= max_bytes:
        return attachment
    name = attachment.name
    if attachment.kind == "text" or attachment.url:
        raise AttachmentError(f"{name} can't be made smaller. Leave it out, or attach a part.")
    with blobs.open(attachment.sha256) as file:
        smaller = _prepare(name, file, None, attachment.options, blobs, work, max_bytes, max_bytes)
    changes = (*attachment.changes, f"shrunk from {short_size(attachment.size)}", *smaller.changes)
    # After two rounds the first "scaled from" is the one that describes the user's file.
    firsts = {change.partition(" from ")[0]: change for change in reversed(changes)}
    return replace(smaller, changes=tuple(sorted(firsts.values(), key=changes.index)))


def _open(path: Path, name: str) -> BinaryIO:
    mode = path.stat().st_mode  # before opening, which on a pipe would wait for a writer
    if stat.S_ISDIR(mode):
        raise AttachmentError(f"{name} is a folder. To attach the files in it, add /* to its path.")
    if not stat.S_ISREG(mode):
        raise AttachmentError(
            f"{name} is a device or a pipe. Save its content to a file and attach that."
        )
    return path.open("rb")


def _prepare(
    name: str,
    file: BinaryIO,
    clip: Clip | None,
    options: MediaOptions,
    blobs: Blobs,
    work: Work,
    video_limit: int,
    image_limit: int = IMAGE_LIMIT,
) -> Attachment:
    work.report(f"Reading {name}", None)
    head = file.read(formats.HEAD_BYTES)
    file.seek(0)
    if not head:
        raise AttachmentError(f"{name} {formats.IS_EMPTY}")
    found = formats.identify(head)
    if found.kind in _REFUSALS:
        raise AttachmentError(f"{name} {_REFUSALS[found.kind]}")
    if clip and found.kind != "video":
        raise AttachmentError(f"{name} isn't a video, so it has no time range. Remove the #range.")

    if found.kind == "video":
        from minichat.media.video import fit_video

        attachment, content = fit_video(name, file, found, clip, options, video_limit, work)
        attachment = replace(attachment, options=options)
    elif found.kind == "image":
        from minichat.media.image import fit_image

        attachment, content = fit_image(name, file, found, min(image_limit, IMAGE_LIMIT), work)
        attachment = replace(attachment, options=replace(options, fps=None))
    elif found.kind == "pdf":
        attachment, content = document.read_pdf(name, file, work)
    else:
        attachment, content = document.read_text(name, file)

    work.report(f"Reading {name}", None)
    sha256, size = blobs.put(content)
    return replace(attachment, sha256=sha256, size=size)


def _linked(source: Source, url: str, options: MediaOptions) -> Attachment:
    """The server fetches a URL, so only its extension says what it is."""
    name = source.name
    if not (parts := WEB_URL.fullmatch(url)) or not url.isprintable():
        raise AttachmentError(f"{name} isn't a valid http or https URL. Check the address.")
    _, dot, extension = parts["path"].rpartition("/")[2].lower().rpartition(".")
    extension = extension if dot else ""
    media_type = formats.TYPE_OF_EXTENSION.get(extension, "")
    if extension in formats.AUDIO_EXTENSIONS:
        raise AttachmentError(f"{name} {formats.IS_AUDIO}")
    if extension in formats.DOCUMENT_EXTENSIONS | formats.TEXT_EXTENSIONS:
        cause = "only images and videos attach by URL"
    elif extension in formats.ATTACHED_EXTENSIONS and not media_type:
        cause = f"the API doesn't read {extension.upper()}, and a URL can't be converted"
    elif source.clip:
        cause = "a range can't be cut from a URL"
    elif extension in formats.VIDEO_EXTENSIONS:
        return Attachment("video", name, media_type, url=url, options=options)
    else:
        return Attachment("image", name, media_type, url=url, options=replace(options, fps=None))
    raise AttachmentError(f"Can't attach {name}: {cause}. Download it and attach the file.")
