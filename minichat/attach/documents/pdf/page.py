"""What one PDF page says, and whether the model must also see it. The caller holds the lock."""

import re
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium

from minichat.attach.documents.pdf import calls
from minichat.attach.documents.pdf.annotations import covering_boxes, read_annotations
from minichat.attach.documents.pdf.figures import has_figure
from minichat.attach.documents.pdf.hidden import hidden_characters
from minichat.attach.documents.pdf.lines import gather_lines, has_struck_text, without_hidden
from minichat.attach.documents.pdf.objects import PageObjects, TooManyObjects
from minichat.attach.documents.pdf.overprint import without_overprint
from minichat.attach.documents.pdf.runs import PageText
from minichat.attach.documents.pdf.tables import write_lines

_SAMPLES = 100  # asking about every character would take as long as reading the page
_NO_LETTER = re.compile("[\x00-\x08\x0b\x0e-\x1f\ue000-\uefff\ufffd]")


class PdfPage(NamedTuple):
    text: str
    needs_image: bool
    remark: str = ""  # for the model, on why the text is missing or doubtful
    has_hidden: bool = False


def read_page(page: pdfium.PdfPage, *, with_hidden: bool) -> PdfPage:
    try:
        objects = PageObjects(page)
    except TooManyObjects:
        return PdfPage("", needs_image=True, remark="too intricate to read as text")
    with closing(page.get_textpage()) as letters:
        stored = letters.get_text_range()
        doubt = _unreadable_share(letters, stored)
        page_text = PageText(letters, stored)
        runs = page_text.runs()
        hidden = hidden_characters(page, page_text, runs, objects, covering_boxes(page))
        withholds = bool(hidden) and not with_hidden
        if withholds:
            runs = without_hidden(page_text, runs, hidden)
        lines = gather_lines(page_text.characters, without_overprint(page_text, runs))
        text, has_doubtful_table = write_lines(lines)
        added = read_annotations(page, None if withholds else letters, with_hidden=with_hidden)

        needs_image, remark = True, ""
        if not text:
            needs_image = bool(objects.graphics or (objects.texts and not hidden))
            remark = "no text" if needs_image or added.needs_image or added.lines else "blank"
        elif doubt > 0.5 and len(stored.encode("ascii", "ignore")) < 0.8 * len(stored):
            text, remark = "", "its text can't be read"
        elif doubt > 0.02:
            # An unmapped code is often the right letter all the same, as in older TeX files.
            remark = "some of its text may be wrong"
        elif has_doubtful_table:
            remark = "its text may not keep its columns"
        elif has_struck_text(runs, objects.graphics):
            remark = "some of its text may be struck out"
        else:
            needs_image = has_figure(page, letters, objects.graphics)
    return PdfPage(
        text="\n".join([text, *added.lines]).strip(),
        needs_image=needs_image or added.needs_image,
        remark=remark,
        has_hidden=bool(hidden) or added.has_hidden,
    )


def _unreadable_share(letters: pdfium.PdfTextPage, text: str) -> float:
    """Of the characters, those whose font doesn't say which letter they are."""
    if not text:
        return 0
    count, handle = letters.count_chars(), letters.raw
    sample = range(0, count, count // _SAMPLES + 1)
    unmapped = [calls.is_unmapped(handle, index) for index in sample].count(1)
    return float(max(unmapped / len(sample), len(_NO_LETTER.findall(text)) / len(text)))
