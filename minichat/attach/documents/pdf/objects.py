"""What is drawn on a page, in the order in which it is drawn."""

import ctypes
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from minichat.attach.documents.pdf import calls

MOST_OBJECTS = 500_000  # each takes nearly a kilobyte, and a detailed map has millions


class TooManyObjects(Exception):
    pass


class Rectangle(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.top - self.bottom)

    @property
    def shorter_side(self) -> float:
        return min(self.right - self.left, self.top - self.bottom)

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def joined(self, other: "Rectangle") -> "Rectangle":
        return Rectangle(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def contains(self, other: "Rectangle") -> bool:
        left, bottom, right, top = other
        return (
            self.left <= left and right <= self.right and self.bottom <= bottom and top <= self.top
        )

    def overlaps(self, other: "Rectangle") -> bool:
        is_beside = other.right <= self.left or other.left >= self.right
        return not is_beside and other.top > self.bottom and other.bottom < self.top


class Graphic(NamedTuple):
    kind: int
    handle: Any
    box: Rectangle
    order: int


class TextObject(NamedTuple):
    handle: Any
    order: int
    form: int  # the order of the innermost form that holds it, or 0


class PageObjects:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self.graphics: list[Graphic] = []
        self.texts: dict[bytes, TextObject] = {}  # by the bytes of their handle
        self._order = 0
        self._add(page.raw, pdfium.PdfMatrix(), form=0)

    def _add(self, holder: Any, to_page: Any, form: int) -> None:
        """A form is a group of objects, with its own scale."""
        count = raw.FPDFFormObj_CountObjects if form else raw.FPDFPage_CountObjects
        get = raw.FPDFFormObj_GetObject if form else calls.page_object
        edges = [ctypes.c_float() for _ in Rectangle._fields]
        if self._order + count(holder) > MOST_OBJECTS:
            raise TooManyObjects
        for index in range(count(holder)):
            item = get(holder, index)
            kind = calls.object_type(item)
            self._order += 1
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.texts[bytes(item)] = TextObject(item, self._order, form)
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                matrix = raw.FS_MATRIX()
                raw.FPDFPageObj_GetMatrix(item, matrix)
                self._add(item, pdfium.PdfMatrix.from_raw(matrix).multiply(to_page), self._order)
            elif raw.FPDFPageObj_GetBounds(item, *edges):
                box = [edge.value for edge in edges]
                if form:
                    box = to_page.on_rect(*box)
                self.graphics.append(Graphic(kind, item, Rectangle(*box), self._order))
