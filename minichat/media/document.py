"""Text, source files and PDFs, all of which are sent as UTF-8 text."""

import io
import logging
from typing import BinaryIO

from minichat.core.errors import AttachmentError, MinichatError
from minichat.core.parts import Attachment
from minichat.core.text import short_size, well_formed
from minichat.media.formats import IS_EMPTY, UTF16_BOMS
from minichat.media.reading import Reading
from minichat.media.work import Work

TEXT_LIMIT = 8_000_000
PDF_LIMIT = 200_000_000


def read_text(reading: Reading) -> list[Attachment]:
    name, file = reading.name, reading.file
    # UTF-16 with CRLF takes up to four times the bytes of the same text in clean UTF-8.
    data = file.read(4 * TEXT_LIMIT + 1)
    if len(data) > 4 * TEXT_LIMIT:
        raise _too_long(name)
    try:
        text = data.decode("utf-16" if data.startswith(UTF16_BOMS) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise AttachmentError(
            f"{name} isn't UTF-8 text (see line {line}). Save it as UTF-8 and attach it again."
        ) from error
    if "\0" in text:
        raise AttachmentError(f"{name} holds binary data. Save it as UTF-8 text.")
    if not text.strip():
        raise AttachmentError(f"{name} {IS_EMPTY}")
    return [reading.keep(*_as_attachment(name, text, ()))]


def read_pdf(reading: Reading) -> list[Attachment]:
    name, file, work = reading.name, reading.file, reading.work
    if file.seek(0, io.SEEK_END) > PDF_LIMIT:
        raise AttachmentError(
            f"{name} is larger than {short_size(PDF_LIMIT)}. Export the pages that matter."
        )
    pages = _pages(name, file, work)
    if not any(pages):
        raise AttachmentError(
            f"{name} has no text: it is probably a scan. Run OCR on it, "
            "or attach its pages as images."
        )
    changes: tuple[str, ...] = ("text only",)
    if blank := pages.count(""):
        changes += (f"no text on {blank} of {len(pages)} pages",)
    if len(pages) > 1:
        pages = [f"[Page {number}]\n{page}" for number, page in enumerate(pages, 1) if page]
    return [reading.keep(*_as_attachment(name, "\n\n".join(pages), changes))]


def _pages(name: str, file: BinaryIO, work: Work) -> list[str]:
    import pypdf

    # Its notes on each repair would be written over the screen.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    pages: list[str] = []
    characters = 0
    try:
        reader = pypdf.PdfReader(file)
        for number, page in enumerate(reader.pages):
            work.report(f"Reading {name}", number / len(reader.pages))
            pages.append(well_formed(page.extract_text()).replace("\0", "").strip())
            characters += len(pages[-1])
            if characters > TEXT_LIMIT:
                raise _too_long(name)
    except MinichatError:
        raise
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError) as error:
        raise AttachmentError(
            f"{name} is encrypted. Print it to a new PDF without a password and attach that."
        ) from error
    except Exception as error:  # a damaged PDF makes pypdf raise almost any built-in error
        raise AttachmentError(
            f"{name} is a broken or incomplete PDF. Download or export it again."
        ) from error
    return pages


def _as_attachment(name: str, text: str, changes: tuple[str, ...]) -> tuple[Attachment, BinaryIO]:
    data = text.replace("\r\n", "\n").replace("\r", "\n").encode()
    if len(data) > TEXT_LIMIT:
        raise _too_long(name)
    return Attachment("text", name, "text/plain", changes=changes), io.BytesIO(data)


def _too_long(name: str) -> AttachmentError:
    return AttachmentError(
        f"{name} has more than {short_size(TEXT_LIMIT)} of text. Attach the part that matters."
    )
