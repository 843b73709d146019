"""Telling a figure from a page's furniture: rules, tables, shaded boxes, bullets and logos.

A wrong yes costs one image, and a wrong no hides a chart, so a doubt counts as a figure.
"""

import ctypes
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from minichat.attach.documents.pdf.objects import Graphic, Rectangle

_LEAST_IMAGE_SHARE = 0.02  # of the page, which a logo stays under
_RULE = 3  # anything thinner is a line of a table, or an underline
_LEAST_SIDE = 40  # of a figure
_LEAST_SHAPES = 3
_PLOT_SEGMENTS = 30  # more than a box with round corners has
_AREA_PER_LETTER = 1500  # a box with less room than this for each letter is there for its text


def has_figure(page: pdfium.PdfPage, letters: pdfium.PdfTextPage, graphics: list[Graphic]) -> bool:
    """A large image, a plotted line, or several shapes that are not boxes around text."""
    width, height = page.get_size()
    image_area, shapes = 0.0, 0
    extent: Rectangle | None = None
    for kind, item, box, _ in graphics:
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


def _is_around_text(box: Rectangle, letters: pdfium.PdfTextPage) -> bool:
    edges = box.left, box.top, box.right, box.bottom
    count: int = raw.FPDFText_GetBoundedText(letters.raw, *edges, None, 0)
    return count * _AREA_PER_LETTER > box.area
