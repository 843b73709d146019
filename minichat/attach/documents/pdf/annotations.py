"""A page's form values, comments and marks."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from minichat.attach.documents.pdf.objects import Rectangle

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_NO_COMMENT = {raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP}
_MARKS = {
    raw.FPDF_ANNOT_HIGHLIGHT: "Highlight",
    raw.FPDF_ANNOT_UNDERLINE: "Underline",
    raw.FPDF_ANNOT_SQUIGGLY: "Underline",
    raw.FPDF_ANNOT_STRIKEOUT: "Strike-out",
}
_DRAWINGS = {
    raw.FPDF_ANNOT_INK,
    raw.FPDF_ANNOT_STAMP,
    raw.FPDF_ANNOT_LINE,
    raw.FPDF_ANNOT_SQUARE,
    raw.FPDF_ANNOT_CIRCLE,
    raw.FPDF_ANNOT_POLYGON,
    raw.FPDF_ANNOT_POLYLINE,
}


class Annotations(NamedTuple):
    lines: list[str]
    needs_image: bool  # one of them must be seen in its place
    has_hidden: bool


def covering_boxes(page: pdfium.PdfPage) -> list[Rectangle]:
    """Of the annotations that may be drawn over text."""
    return [
        _box(annotation)
        for annotation in _each_annotation(page)
        if raw.FPDFAnnot_GetSubtype(annotation) not in (*_NO_COMMENT, raw.FPDF_ANNOT_WIDGET)
    ]


def read_annotations(
    page: pdfium.PdfPage, letters: pdfium.PdfTextPage | None, *, with_hidden: bool
) -> Annotations:
    """With `letters`, a highlight quotes the text under it."""
    lines: list[str] = []
    needs_image = has_hidden = False
    for annotation in _each_annotation(page):
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind in _NO_COMMENT:
            continue
        if kind == raw.FPDF_ANNOT_WIDGET:
            line = _field(page, annotation)
            # Fields often have names like "f1_07", so only their place says what they mean.
            is_drawn = bool(line)
        else:
            line = _comment(annotation, kind, letters)
            is_drawn = kind in _DRAWINGS
        box = _box(annotation)
        is_cropped = Rectangle(*page.get_mediabox()).overlaps(box) and not Rectangle(
            *page.get_bbox()
        ).overlaps(box)
        if is_cropped or raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            has_hidden = has_hidden or bool(line)
            if not with_hidden:
                continue
        needs_image = needs_image or is_drawn
        if line:
            lines.append(line)
    return Annotations(lines, needs_image, has_hidden)


def _box(annotation: Any) -> Rectangle:
    found = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, found)
    left, right = sorted((found.left, found.right))
    bottom, top = sorted((found.bottom, found.top))
    return Rectangle(left, bottom, right, top)


def _each_annotation(page: pdfium.PdfPage) -> Iterator[Any]:
    handle = page.raw
    for index in range(raw.FPDFPage_GetAnnotCount(handle)):
        annotation = raw.FPDFPage_GetAnnot(handle, index)
        try:
            if annotation:
                yield annotation
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _field(page: pdfium.PdfPage, annotation: Any) -> str:
    form = page.formenv
    if form:
        label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        label = label or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
        value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
        kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
        is_box = kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
        if is_box:
            value = f"checked ({value})" if raw.FPDFAnnot_IsChecked(form, annotation) else ""
    else:  # merging PDFs often drops the form and keeps its fields
        label, value = _entry(annotation, b"T"), _entry(annotation, b"V")
    return f"[Form field {label}: {value}]" if value else ""


def _comment(annotation: Any, kind: int, letters: pdfium.PdfTextPage | None) -> str:
    words, author = _entry(annotation, b"Contents"), _entry(annotation, b"T")
    if not (words or kind in _MARKS):
        return ""
    line = _MARKS.get(kind, "Comment") + (f" by {author}" if author else "")
    if kind in _MARKS and letters:
        marked = letters.get_text_bounded(*_box(annotation))
        line += f" on “{' '.join(marked.split())}”"
    return f"[{line}: {words}]" if words else f"[{line}]"


def _entry(annotation: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(function: Callable[..., int], *arguments: object) -> str:
    """PDFium gives a string's size on a first call, and its UTF-16 on a second."""
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return "\n".join(buffer.raw[:-2].decode("utf-16-le", "replace").splitlines()).strip()
