"""Running the readers of `attach` for the tools. Nothing that they make is stored."""

from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from minichat.attach.phrases import page_numbers
from minichat.attach.reading import Conversion, Reading, read
from minichat.attach.room import Room
from minichat.attach.sources.source import Clip
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.parts import DiskFile
from minichat.core.work import Work
from minichat.store.blobs import Blobs
from minichat.tools.outcome import IMAGES_LIMIT, Outcome

_WHOLE_TOKENS = 5_000_000
_RESULT_TOKENS = 25_000  # as text, this stays under the limit of one result
_LEFT_OUT = "[Left out: "


def whole_text(
    file: DiskFile, content: BinaryIO, kind: str, with_hidden: bool, encoding: str
) -> tuple[dict[int, str], str, str]:
    """The fields of an `Extract`."""
    target = Target(with_hidden=with_hidden, encoding=encoding)
    reading = _reading(file, content, target, Room(_WHOLE_TOKENS, images=0))
    try:
        if kind == "pdf":
            return *_pdf_text(replace(reading, clip=file.clip)), ""
        if kind == "text":
            from minichat.attach.documents.text import decoded

            return {0: decoded(reading).text}, "", ""
        first, *attached = read(reading).parts
    except AttachmentError as error:
        return {}, "", str(error)
    text = reading.blobs.read(first.sha256).decode()
    last_line = text.rpartition("\n")[2]
    left_out = last_line[len(_LEFT_OUT) : -1] if last_line.startswith(_LEFT_OUT) else ""
    for part in attached:  # to a mail
        if part.kind == "text":
            text += f"\n\n[{part.note}]\n{reading.blobs.read(part.sha256).decode()}"
    return {0: text}, left_out, ""


def pdf_pages(file: DiskFile, content: BinaryIO, pages: Clip, *, with_hidden: bool) -> Outcome:
    """As they would be attached: the text, and an image of each page that needs one."""
    room = Room(_RESULT_TOKENS, images=IMAGES_LIMIT)
    reading = _reading(file, content, Target(with_hidden=with_hidden), room)
    first, *pictures = read(replace(reading, clip=pages)).parts
    text = (
        f"[{file.name}: {first.note or 'all pages'}]\n{reading.blobs.read(first.sha256).decode()}"
    )
    if pictures:
        text += f"\n[The images are of {page_numbers([part.page for part in pictures])}.]"
    if "(no room)" in text.rpartition(_LEFT_OUT)[2] and first.incomplete:
        text += "\n[Read on by giving the pages that were left out.]"
    return Outcome(text, images=tuple(reading.blobs.read(part.sha256) for part in pictures))


def _reading(file: DiskFile, content: BinaryIO, target: Target, room: Room) -> Reading:
    return Conversion(target, room, Blobs(Path(), save=False), Work()).reading(file.name, content)


def _pdf_text(reading: Reading) -> tuple[dict[int, str], str]:
    """Page by page, since a page's own words may look like the heading of another."""
    from pypdfium2 import PdfiumError

    from minichat.attach.documents.pdf.page import read_page
    from minichat.attach.documents.pdf.reader import PDFIUM_LOCK, opened

    texts = {}
    missed: dict[str, list[int]] = {"no text, see it with read_file": [], "damaged": []}
    scans, damaged = missed.values()
    hiding = missed["only what its author hid"] = []
    with opened(reading.name, reading.file) as document, PDFIUM_LOCK:
        for number in reading.pages(len(document)):
            try:
                with closing(document[number - 1]) as raw_page:
                    page = read_page(raw_page, with_hidden=reading.target.with_hidden)
            except PdfiumError:
                damaged.append(number)
                continue
            texts[number] = page.text
            if page.needs_image and len(page.text) < 100:  # a scan may have a stamp as its text
                scans.append(number)
            if page.has_hidden and not reading.target.with_hidden:
                hiding.append(number)
    return texts, "; ".join(
        f"{page_numbers(pages)} ({why})" for why, pages in missed.items() if pages
    )
