"""Telling a figure from a page's furniture: rules, tables, shaded boxes, bullets and logos.

A wrong yes costs one image, and a wrong no hides a chart, so a doubt counts as a figure.
Lengths are in points.
"""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

_LEAST_IMAGE_SHARE = 0.02  # of the page, which a logo stays under
_RULE = 3  # anything thinner is a line of a table, or an underline
_LEAST_SIDE = 40  # of a figure
_LEAST_SHAPES = 3
_PLOT_SEGMENTS = 30  # more than a box with round corners has
_AREA_PER_LETTER = 1500  # a box with less room than this for each letter is there for its text


class _Box(NamedTuple):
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

    def joined(self, other: "_Box") -> "_Box":
        return _Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


def has_figure(page: pdfium.PdfPage, letters: pdfium.PdfTextPage) -> bool:
    """A large image, a plotted line, or several shapes that are not boxes around text."""
    width, height = page.get_size()
    image_area, shapes = 0.0, 0
    extent: _Box | None = None
    for kind, item, box in _graphics(page.raw, pdfium.PdfMatrix(), in_form=False):
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            image_area += box.area  # a scanner may cut one image into many strips
            if image_area > _LEAST_IMAGE_SHARE * width * height:
                return True
        elif box.shorter_side > _RULE:
            segments = raw.FPDFPath_CountSegments(item)
            is_plotted = segments >= _PLOT_SEGMENTS or _has_slope(item, segments)
            if is_plotted and box.shorter_side > _LEAST_SIDE:
                return True
            is_thick_rule = segments == 2 and not is_plotted
            if not is_thick_rule and not _is_around_text(box, letters):
                shapes += 1
                extent = extent.joined(box) if extent else box
                if shapes >= _LEAST_SHAPES and extent.shorter_side > _LEAST_SIDE:
                    return True
    return False


def _has_slope(path: Any, segments: int) -> bool:
    """No box or table has a sloping line."""
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(segments):
        before = x.value, y.value
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        is_line = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
        if is_line and min(abs(x.value - before[0]), abs(y.value - before[1])) > _RULE:
            return True
    return False


def _is_around_text(box: _Box, letters: pdfium.PdfTextPage) -> bool:
    edges = box.left, box.top, box.right, box.bottom
    count: int = raw.FPDFText_GetBoundedText(letters.raw, *edges, None, 0)
    return count * _AREA_PER_LETTER > box.area


def _graphics(holder: Any, to_page: Any, in_form: bool) -> Iterator[tuple[int, Any, _Box]]:
    """Everything but text, with its box on the page. A form is a group with its own scale."""
    count = raw.FPDFFormObj_CountObjects if in_form else raw.FPDFPage_CountObjects
    get = raw.FPDFFormObj_GetObject if in_form else raw.FPDFPage_GetObject
    edges = [ctypes.c_float() for _ in _Box._fields]
    for index in range(count(holder)):
        item = get(holder, index)
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            continue
        if kind == raw.FPDF_PAGEOBJ_FORM:
            matrix = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(item, matrix)
            yield from _graphics(item, pdfium.PdfMatrix.from_raw(matrix).multiply(to_page), True)
        elif raw.FPDFPageObj_GetBounds(item, *edges):
            box = [edge.value for edge in edges]
            yield kind, item, _Box(*(to_page.on_rect(*box) if in_form else box))
