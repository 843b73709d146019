"""The table of readers. One is imported when a file needs it, since each loads a large library."""

from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.media import formats, refusals
from minichat.media.reading import Reader, Reading, Target
from minichat.media.source import Clip, Lines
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
_HAS_LINES = {"text", "page", "notebook", "unknown"}


def prepare_file(
    name: str,
    file: BinaryIO,
    target: Target,
    blobs: Blobs,
    work: Work,
    clip: Clip | None = None,
    lines: Lines | None = None,
    path: Path | None = None,
    as_page: bool | None = None,
) -> Attachment:
    """All the parts that the file's reader makes of it, as one attachment.

    `as_page` says whether text is a web page or source code, where the caller knows.
    """
    work.report(phrase("Reading {name}", name=name), None)
    head = file.read(formats.HEAD_BYTES)
    file.seek(0)
    if not head:
        raise refusals.empty(name)
    found = formats.identify(head)
    if as_page is not None and found in (formats.Format("text"), formats.Format("page")):
        found = formats.Format("page" if as_page else "text")
    if found.kind == "archive":
        raise refusals.archive(name)
    if clip and found.kind not in ("video", "audio", "pdf") and found.reader != "TIFF":
        raise AttachmentError(
            phrase(
                "{name} isn't a video, audio, a PDF or a TIFF, so it has no range. "
                "Remove the #range.",
                name=name,
            )
        )
    if lines and found.kind not in _HAS_LINES:
        raise AttachmentError(
            phrase("{name} isn't a text file, so it has no lines. Remove the :range.", name=name)
        )
    module, function = READERS["text" if lines else found.kind]
    reader: Reader = getattr(import_module(f"minichat.media.{module}"), function)
    first, *more = reader(Reading(name, file, found, target, blobs, work, clip, lines, path))
    return replace(first, more=tuple(more))
