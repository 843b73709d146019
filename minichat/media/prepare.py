"""Turning a file, a URL or some bytes into an attachment that the API takes.

A reader is imported when a file needs it, since each loads a large library.
"""

import io
import os
import stat
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from minichat.core.errors import AttachmentError
from minichat.core.parts import Attachment, Original
from minichat.core.text import well_formed
from minichat.media import formats
from minichat.media.reading import Reader, Reading, Target
from minichat.media.source import WEB_URL, Clip, Lines, Source, display_name
from minichat.media.work import Work
from minichat.store.blobs import Blobs

# By the kind of file: the module of its reader, and the reader.
READERS = {
    "image": ("image", "read_image"),
    "video": ("video", "read_video"),
    "audio": ("speech.timed_text", "read_audio"),
    "pdf": ("documents.pdf", "read_pdf"),
    "office": ("documents.office", "read_office"),
    "notebook": ("documents.notebook", "read_notebook"),
    "page": ("documents.web_page", "read_web_page"),
    "text": ("documents.text", "read_text"),
    "unknown": ("documents.text", "read_text"),  # UTF-16 without a mark, or else refused there
}
_REFUSALS = {"archive": formats.IS_ARCHIVE}
_HAS_LINES = {"text", "page", "notebook", "unknown"}


def prepare(source: Source, target: Target, blobs: Blobs, work: Work) -> Attachment:
    if isinstance(source.location, str):
        return _linked(source, source.location, target)
    try:
        with _open(source.location, source.name) as file:
            attachment = prepare_file(
                source.name, file, target, blobs, work, source.clip, source.lines, source.location
            )
            facts = os.fstat(file.fileno())
    except FileNotFoundError as error:
        raise AttachmentError(f"{source.name} is no longer there. Attach it again.") from error
    except OSError as error:
        raise AttachmentError(
            f"Can't read {source.name}: {error.strerror or error}. "
            "Check its permissions, or attach a copy."
        ) from error
    path = os.path.abspath(source.location)
    if attachment.kind == "text" or path != well_formed(path):
        return attachment
    return replace(
        attachment, original=Original(path, facts.st_size, facts.st_mtime_ns, source.clip)
    )


def prepare_bytes(name: str, data: bytes, target: Target, blobs: Blobs, work: Work) -> Attachment:
    return prepare_file(display_name(name), io.BytesIO(data), target, blobs, work)


def prepare_file(
    name: str,
    file: BinaryIO,
    target: Target,
    blobs: Blobs,
    work: Work,
    clip: Clip | None = None,
    lines: Lines | None = None,
    path: Path | None = None,
) -> Attachment:
    """All the parts that the file's reader makes of it, as one attachment."""
    work.report(f"Reading {name}", None)
    head = file.read(formats.HEAD_BYTES)
    file.seek(0)
    if not head:
        raise AttachmentError(f"{name} {formats.IS_EMPTY}")
    found = formats.identify(head)
    if found.kind in _REFUSALS:
        raise AttachmentError(f"{name} {_REFUSALS[found.kind]}")
    if clip and found.kind not in ("video", "audio", "pdf") and found.reader != "TIFF":
        raise AttachmentError(
            f"{name} isn't a video, audio, a PDF or a TIFF, so it has no range. Remove the #range."
        )
    if lines and found.kind not in _HAS_LINES:
        raise AttachmentError(f"{name} isn't a text file, so it has no lines. Remove the :range.")
    module, function = READERS["text" if lines else found.kind]
    reader: Reader = getattr(import_module(f"minichat.media.{module}"), function)
    first, *more = reader(Reading(name, file, found, target, blobs, work, clip, lines, path))
    return replace(first, more=tuple(more))


def _open(path: Path, name: str) -> BinaryIO:
    mode = path.stat().st_mode  # before opening, which on a pipe would wait for a writer
    if stat.S_ISDIR(mode):
        raise AttachmentError(f"{name} is a folder. To attach the files in it, add /* to its path.")
    if not stat.S_ISREG(mode):
        raise AttachmentError(
            f"{name} is a device or a pipe. Save its content to a file and attach that."
        )
    return path.open("rb")


def _linked(source: Source, url: str, target: Target) -> Attachment:
    """The server fetches a URL, so only its extension says what it is."""
    name, options = source.name, target.options
    if not (parts := WEB_URL.fullmatch(url)) or not url.isprintable():
        raise AttachmentError(f"{name} isn't a valid http or https URL. Check the address.")
    _, dot, extension = parts["path"].rpartition("/")[2].lower().rpartition(".")
    extension = extension if dot else ""
    media_type = formats.TYPE_OF_EXTENSION.get(extension, "")
    if extension in formats.AUDIO_EXTENSIONS:
        cause = "audio is transcribed only from a file"
    elif extension in formats.DOCUMENT_EXTENSIONS | formats.TEXT_EXTENSIONS:
        cause = "only images and videos attach by URL"
    elif extension in formats.ATTACHED_EXTENSIONS and not media_type:
        cause = f"the API doesn't read {extension.upper()}, and a URL can't be converted"
    elif source.clip or source.lines:
        cause = "a range can't be cut from a URL"
    elif extension in formats.VIDEO_EXTENSIONS:
        changes = ("not transcribed, since it is a URL",) if target.speech else ()
        return Attachment("video", name, media_type, url=url, options=options, changes=changes)
    else:
        return Attachment("image", name, media_type, url=url, options=replace(options, fps=None))
    raise AttachmentError(f"Can't attach {name}: {cause}. Download it and attach the file.")
