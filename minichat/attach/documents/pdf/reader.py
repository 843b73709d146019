"""PDFs: the text of each page, and an image of each page whose text isn't all of it."""

import io
import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import pypdfium2 as pdfium
from msgspec.structs import replace
from pypdfium2 import raw

from minichat.attach.documents.builder import DocumentBuilder, check_size
from minichat.attach.documents.pdf.page import PdfPage, read_page
from minichat.attach.errors import broken, locked
from minichat.attach.phrases import NO_ROOM, page_numbers, with_reason
from minichat.attach.preview import preview
from minichat.attach.reading import Reading
from minichat.config.vision import MINIMAX_VISION
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase, plural
from minichat.core.parts import Attachment, Preview

PDF_LIMIT = 500_000_000
_PAGE_SIDE = 1600  # pixels, at which the small print of a letter-sized page is clear
_THUMBNAIL_SIDE = 128
_STAMP_LETTERS = 100  # a scan may carry a page number or its scanner's name as text

# PDFium isn't thread-safe, even across documents. Hold this for every call, and close each
# object before letting go, or the garbage collector will close it on some other thread.
PDFIUM_LOCK = threading.Lock()

# Its warnings would be written over the screen.
logging.getLogger("pypdfium2").setLevel(logging.CRITICAL)


def read_pdf(reading: Reading) -> list[Attachment]:
    check_size(reading, PDF_LIMIT, phrase("Export the pages that matter."))
    parts = DocumentBuilder(reading, pictures_are_pages=True)
    with opened(reading.name, reading.file) as document:
        with PDFIUM_LOCK:
            count = len(document)
            _name_what_is_not_read(document, parts)
        wanted = reading.pages(count)
        pages = _read_pages(reading, document, wanted, parts)
        _add_images(reading, document, pages, parts)
        thumbnail = _thumbnail(document, min(pages))
    if not (parts.pictures or any(page.text or page.has_hidden for page in pages.values())):
        raise _nothing_to_send(reading.name, pages)

    note = (
        phrase("{pages} of {total}", pages=page_numbers(wanted), total=count)
        if len(wanted) < count
        else ""
    )
    changes = [note or plural("{count:,} page", "{count:,} pages", count)]
    if not parts.pictures:
        changes.append(phrase("text only"))
    texts = [
        _with_heading(number, count, page, number in parts.pictures)
        for number, page in pages.items()
    ]
    first, *pictures = parts.finish("\n\n".join(texts), changes, note)
    return [replace(first, preview=thumbnail), *pictures]


def _thumbnail(document: pdfium.PdfDocument, number: int) -> Preview:
    with PDFIUM_LOCK, closing(document[number - 1]) as page:
        scale = _THUMBNAIL_SIDE / max(*page.get_size(), 1)
        with closing(page.render(scale=scale)) as bitmap:
            return preview([bitmap.to_pil().convert("RGB")])


@contextmanager
def opened(name: str, file: BinaryIO) -> Iterator[pdfium.PdfDocument]:
    try:
        with PDFIUM_LOCK:
            document = pdfium.PdfDocument(file)
        try:
            with PDFIUM_LOCK:
                document.init_forms()
            yield document
        finally:
            with PDFIUM_LOCK:
                document.close()
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise locked(name) from error
        raise broken(name, "PDF") from error


def _name_what_is_not_read(document: pdfium.PdfDocument, parts: DocumentBuilder) -> None:
    files = document.count_attachments()
    if files:
        parts.leave_out(plural("{count:,} embedded file", "{count:,} embedded files", files))
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        parts.leave_out(phrase("an XFA form (print it to a new PDF)"))


def _read_pages(
    reading: Reading, document: pdfium.PdfDocument, wanted: range, parts: DocumentBuilder
) -> dict[int, PdfPage]:
    pages: dict[int, PdfPage] = {}
    damaged: list[int] = []
    for number in wanted:
        reading.work.report(
            phrase("Reading {name}", name=reading.name), (number - wanted.start) / len(wanted)
        )
        try:
            with PDFIUM_LOCK, closing(document[number - 1]) as opened:
                page = read_page(opened, with_hidden=reading.target.with_hidden)
        except pdfium.PdfiumError:
            damaged.append(number)
            continue
        if reading.room.take_text(_with_heading(number, wanted.stop, page, False)):
            pages[number] = page
        elif pages:
            parts.leave_out(with_reason(page_numbers(range(number, wanted.stop)), NO_ROOM))
            break
        else:
            pages[number] = page._replace(text=parts.fit_text(page.text))
    if not pages:
        raise broken(reading.name, "PDF")
    hiding = [number for number, page in pages.items() if page.has_hidden]
    if hiding:
        parts.hidden(phrase("text on {pages}", pages=page_numbers(hiding)))
    if damaged:
        parts.leave_out(with_reason(page_numbers(damaged), phrase("damaged")))
    return pages


def _add_images(
    reading: Reading,
    document: pdfium.PdfDocument,
    pages: dict[int, PdfPage],
    parts: DocumentBuilder,
) -> None:
    numbers = [number for number, page in pages.items() if page.needs_image]
    # Where room runs out, a scan comes before a page whose text says most of it.
    numbers.sort(key=lambda number: len(pages[number].text) > _STAMP_LETTERS)
    for index, number in enumerate(numbers):
        reading.work.report(
            phrase("Drawing pages of {name}", name=reading.name), index / len(numbers)
        )
        if not parts.has_picture_room:
            parts.skip_picture(number)
            continue
        to_come = len(numbers) - index
        data = _drawn(reading, document, number, reading.room.image_share(to_come))
        parts.add_picture(number, data, f"page {number}", to_come)
        if number in parts.pictures:
            parts.pictures[number] = replace(parts.pictures[number], page=number)


def _drawn(reading: Reading, document: pdfium.PdfDocument, number: int, limit: int) -> bytes:
    """As a JPEG, which for a scan is several times smaller and quicker than a PNG."""
    options = reading.target.options
    side = (reading.target.vision or MINIMAX_VISION).longest_side("image", options)
    with PDFIUM_LOCK, closing(document[number - 1]) as page:
        points = max(*page.get_size(), 1)
        if options.detail != "high" and not options.max_side:
            side = min(side, max(_PAGE_SIDE, round(2 * points)))
        with closing(page.render(scale=(side - 0.5) / points)) as bitmap:
            picture = bitmap.to_pil().convert("RGB")  # a copy, which outlives the bitmap
    for quality in (85, 60, 40):
        output = io.BytesIO()
        picture.save(output, "JPEG", quality=quality)
        if output.tell() <= limit:
            break
    return output.getvalue()


def _with_heading(number: int, count: int, page: PdfPage, has_image: bool) -> str:
    remarks = [page.remark] if page.remark else []
    if page.needs_image:
        remarks.append("see its image" if has_image else "its image was left out")
    if not remarks:
        return page.text if count == 1 else f"[Page {number}]\n{page.text}"
    return f"[Page {number}: {'; '.join(remarks)}]\n{page.text}".rstrip()


def _nothing_to_send(name: str, pages: dict[int, PdfPage]) -> AttachmentError:
    if any(page.needs_image for page in pages.values()):
        return AttachmentError(
            "{name} has no text, and there is no room for its pages as images. "
            "Attach it in a new conversation.",
            name=name,
        )
    return AttachmentError(
        "{name} has only blank pages there. Check the file and the range.", name=name
    )
