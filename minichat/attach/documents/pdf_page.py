"""What one PDF page says, and whether the model must also see it. The caller holds the lock."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from minichat.attach.documents.pdf_figures import has_figure

_SAMPLES = 100  # asking about every character would take as long as reading the page
_NO_LETTER = re.compile("[\x00-\x08\x0b\x0e-\x1f\ue000-\uefff\ufffd]")
_LINE_END_HYPHEN = "\ufffe"  # PDFium's stand-in, where it has joined the two lines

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


class PdfPage(NamedTuple):
    text: str
    needs_image: bool
    remark: str = ""  # for the model, on why the text is missing or doubtful


def read_page(page: pdfium.PdfPage) -> PdfPage:
    with closing(page.get_textpage()) as letters:
        text = letters.get_text_range().replace("\r\n", "\n").replace(_LINE_END_HYPHEN, "-").strip()
        added, is_marked = _annotations(page, letters)
        doubt = _unreadable_share(letters, text)
        if not text:
            needs_image = raw.FPDFPage_CountObjects(page) > 0 or is_marked
            remark = "no text" if needs_image or added else "blank"
        elif doubt > 0.5 and len(text.encode("ascii", "ignore")) < 0.8 * len(text):
            text, needs_image, remark = "", True, "its text can't be read"
        elif doubt > 0.02:
            # An unmapped code is often the right letter all the same, as in older TeX files.
            needs_image, remark = True, "some of its text may be wrong"
        else:
            needs_image, remark = is_marked or has_figure(page, letters), ""
    return PdfPage("\n".join([text, *added]).strip(), needs_image, remark)


def _unreadable_share(letters: pdfium.PdfTextPage, text: str) -> float:
    """Of the characters, those whose font doesn't say which letter they are."""
    if not text:
        return 0
    count, handle = letters.count_chars(), letters.raw
    sample = range(0, count, count // _SAMPLES + 1)
    unmapped = sum(raw.FPDFText_HasUnicodeMapError(handle, index) == 1 for index in sample)
    return float(max(unmapped / len(sample), len(_NO_LETTER.findall(text)) / len(text)))


def _annotations(page: pdfium.PdfPage, letters: pdfium.PdfTextPage) -> tuple[list[str], bool]:
    """Form values and comments as lines, and whether one of them must be seen in its place."""
    lines: list[str] = []
    is_marked = False
    for annotation in _each_annotation(page):
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            line = _field(page, annotation)
            # Fields often have names like "f1_07", so only their place says what they mean.
            is_marked = is_marked or bool(line)
        elif kind in _NO_COMMENT:
            continue
        else:
            line = _comment(annotation, kind, letters)
            is_marked = is_marked or kind in _DRAWINGS
        if line:
            lines.append(line)
    return lines, is_marked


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


def _comment(annotation: Any, kind: int, letters: pdfium.PdfTextPage) -> str:
    words, author = _entry(annotation, b"Contents"), _entry(annotation, b"T")
    if not (words or kind in _MARKS):
        return ""
    line = _MARKS.get(kind, "Comment") + (f" by {author}" if author else "")
    box = raw.FS_RECTF()
    if kind in _MARKS and raw.FPDFAnnot_GetRect(annotation, box):
        marked = letters.get_text_bounded(box.left, box.bottom, box.right, box.top)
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
