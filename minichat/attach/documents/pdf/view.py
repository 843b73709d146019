"""A PDF's pages as pictures, for the viewer."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import pypdfium2 as pdfium
from PIL import Image

from minichat.attach.documents.pdf.reader import PDFIUM_LOCK, opened
from minichat.core.errors import AttachmentError


class PdfPages:
    """Pages are numbered from 1."""

    def __init__(self, name: str, document: pdfium.PdfDocument) -> None:
        self._name, self._document = name, document
        with PDFIUM_LOCK:
            self.count = len(document)

    def size(self, number: int) -> tuple[int, int]:
        with self._page(number) as page:
            width, height = page.get_size()
        return max(round(width), 1), max(round(height), 1)

    def picture(self, number: int, side: int) -> Image.Image:
        with self._page(number) as page:
            scale = (side - 0.5) / max(*page.get_size(), 1)
            with closing(page.render(scale=scale)) as bitmap:
                picture: Image.Image = bitmap.to_pil().convert("RGB")
        return picture

    @contextmanager
    def _page(self, number: int) -> Iterator[pdfium.PdfPage]:
        try:
            with PDFIUM_LOCK, closing(self._document[number - 1]) as page:
                yield page
        except pdfium.PdfiumError as error:
            raise AttachmentError(
                "Page {number} of {name} is damaged.", number=number, name=self._name
            ) from error


@contextmanager
def open_pages(name: str, file: BinaryIO) -> Iterator[PdfPages]:
    with opened(name, file) as document:
        yield PdfPages(name, document)
