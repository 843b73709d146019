"""Telling from a page's pixels which of its characters can be seen."""

import ctypes
from contextlib import closing
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from pypdfium2 import raw

from minichat.attach.documents.pdf.objects import PageObjects, Rectangle
from minichat.attach.documents.pdf.runs import PageText, Run

if TYPE_CHECKING:
    from PIL.Image import Image

_SCALE = 2  # pixels to a point
_MOST_PIXELS = 3000  # along a side
_FAINT = 6  # of 255. No eye reads a smaller difference
_DARK = 48
_WHITE = (255, 255, 255, 255)
_LAST_ALPHABET = "\u052f"  # Latin, Greek and Cyrillic letters all have ink at half their height


class PixelCheck:
    """Draws just the part of the page that some runs take."""

    def __init__(
        self, page: pdfium.PdfPage, text: PageText, objects: PageObjects, runs: list[Run]
    ) -> None:
        self._page, self._text, self._objects = page, text, objects
        # Of text that is drawn twice in one place, PDFium reports only the first.
        self._doubles = objects.texts.keys() - {run.source for run in runs}
        width, height = page.get_size()
        scale = min(_SCALE, _MOST_PIXELS / max(width, height, 1))
        self._size = max(round(width * scale), 1), max(round(height * scale), 1)

    def unseen(self, runs: list[Run]) -> set[int]:
        if not runs:
            return set()
        from PIL import ImageChops  # ordinary text never loads Pillow

        region = self._region(runs)
        with_text = self._drawn(region)
        sources = self._doubles | {run.source for run in runs}
        handles = [self._objects.texts[source].handle for source in sources]
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, False)
        change = ImageChops.difference(with_text, self._drawn(region))
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, True)
        return self._darker_than(_FAINT, change, region, runs)

    def blacked_out(self, runs: list[Run]) -> set[int]:
        """A scan's text changes no pixel anyway, so it is hidden where the page is all dark."""
        if not runs:
            return set()
        region = self._region(runs)
        return self._darker_than(_DARK, self._drawn(region), region, runs, is_scan=True)

    def _darker_than(
        self,
        level: int,
        picture: "Image",
        region: Rectangle,
        runs: list[Run],
        *,
        is_scan: bool = False,
    ) -> set[int]:
        lit = picture.point(([0] * level + [255] * (256 - level)) * 3)
        found = set()
        for run in runs:
            for index in range(run.start, run.end):
                letter = self._text.characters[index]
                if letter.isspace():
                    continue
                box = self._text.ink(index)
                if is_scan or box.shorter_side < 0.01:
                    box = self._text.box(index)
                if letter.isalnum() and letter <= _LAST_ALPHABET and not run.angle:
                    # The tips of letters may show past a bar, and still nobody can read them.
                    across, up = (box.right - box.left) / 10, (box.top - box.bottom) / 4
                    box = Rectangle(
                        box.left + across, box.bottom + up, box.right - across, box.top - up
                    )
                left, upper, right, lower = self._pixels(box)
                x, y = region[:2]
                if not lit.crop((left - x, upper - y, right - x, lower - y)).getbbox():
                    found.add(index)
        return found

    def _pixels(self, box: Rectangle) -> Rectangle:
        """As Pillow orders the edges, with y running down. The page may be turned."""
        x, y = ctypes.c_int(), ctypes.c_int()
        xs, ys = [], []
        for corner in (box[:2], box[2:]):
            raw.FPDF_PageToDevice(self._page, 0, 0, *self._size, 0, *corner, x, y)
            xs.append(min(max(x.value, 0), self._size[0]))
            ys.append(min(max(y.value, 0), self._size[1]))
        # A hyphen or a full stop may be thinner than a pixel.
        thin_x, thin_y = abs(xs[0] - xs[1]) < 3, abs(ys[0] - ys[1]) < 3
        return Rectangle(min(xs) - thin_x, min(ys) - thin_y, max(xs) + thin_x, max(ys) + thin_y)

    def _region(self, runs: list[Run]) -> Rectangle:
        whole = runs[0].box
        for run in runs:
            left, bottom, right, top = run.box
            whole = whole.joined(Rectangle(left - 2, bottom - run.size, right + 2, top + run.size))
        return self._pixels(whole)

    def _drawn(self, region: Rectangle) -> "Image":
        left, upper, right, lower = map(int, region)
        width, height = right - left, lower - upper
        with closing(pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)) as bitmap:
            bitmap.fill_rect(_WHITE, 0, 0, width, height)
            raw.FPDF_RenderPageBitmap(
                bitmap, self._page, -left, -upper, *self._size, 0, raw.FPDF_ANNOT
            )
            picture: Image = bitmap.to_pil().convert("RGB")  # a copy, which outlives the bitmap
        return picture
