"""Walks a Word file's XML in the order in which the page shows it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import UNKNOWN
from minichat.attach.documents.drawings import Drawings, description
from minichat.attach.documents.rich_text.blocks import Cell, HtmlBlock, paragraph, quote, table
from minichat.attach.documents.rich_text.cropping import Crop
from minichat.attach.documents.rich_text.spans import PLAIN, Style, TextRun
from minichat.attach.documents.rich_text.tree import child, integer, is_true, load, number
from minichat.attach.documents.rich_text.writer import (
    HIDDEN_SHAPES,
    HIDDEN_TEXT,
    TRACKED_CHANGES,
    Writer,
)
from minichat.attach.documents.word.fields import WordField, form_value, is_page_number, link_of
from minichat.attach.documents.word.numbering import Numbering
from minichat.attach.documents.word.paper import has_floating_shape, on_bare_paper, paper_colour
from minichat.attach.documents.word.styles import WordStyles, is_on, shaded, value
from minichat.attach.documents.zip_package import ZipPackage
from minichat.attach.reading import Reading
from minichat.core.parts import Attachment

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REMOVED = ("del", "moveFrom")
_SETTINGS = ("pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "trPr", "tblPr", "sectPr")
_QUOTES = ("quote", "intense quote", "block text")
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes"}
_INVISIBLE = re.compile(r"visibility\s*:\s*hidden")


def read_word(reading: Reading, package: ZipPackage, main: str) -> list[Attachment]:
    document = _Document(reading, package, main)
    root = load(package, main)
    if root.find("body") is None:
        raise ValueError("no body")
    if any(one.tag in ("ins", "moveTo", *_REMOVED) for one in root.iter()):
        document.writer.change(TRACKED_CHANGES)
    margins = [(kind, name, load(package, name)) for kind, name in _shown_margins(document, root)]
    margin_roots = [margin for _, _, margin in margins]
    paper = paper_colour(root, document.settings)
    document.papers = dict.fromkeys(on_bare_paper(root, margin_roots), paper)
    if not any(map(has_floating_shape, [root, *margin_roots])):
        document.paper = paper
    blocks = _Story(document, main).blocks(root)
    for kind, name, margin in margins:
        document.writer.margin(f"Page {kind}", _Story(document, name).blocks(margin))
    return document.writer.finish(blocks)


class _Document:
    """What the body, the notes, the comments and the margins of one file share."""

    def __init__(self, reading: Reading, package: ZipPackage, main: str) -> None:
        self.package = package
        self.main = main
        self.paper = UNKNOWN  # its colour, if that is known everywhere
        self.papers: dict[Element, str] = {}  # and behind each of the body's blocks
        self.settings = load(package, self.member("settings"))
        self.writer = Writer(reading, package)
        self.styles = WordStyles(load(package, self.member("styles")))
        self.numbering = Numbering(load(package, self.member("numbering")))
        self._entries: dict[str, tuple[_Story, dict[str | None, Element]]] = {}

    def member(self, kind: str) -> str:
        return next(iter(self.package.related(self.main, kind).values()), "")

    def take(self, kind: str, key: str | None) -> tuple[str, list[HtmlBlock]]:
        """The author and the text of one of the "footnotes", "endnotes" or "comments"."""
        if kind not in self._entries:
            name = self.member(kind)
            entries = {one.get("id"): one for one in load(self.package, name)}
            self._entries[kind] = _Story(self, name), entries
        story, entries = self._entries[kind]
        entry = entries.pop(key, None)
        if entry is None:
            return "", []
        return entry.get("author", ""), story.blocks(entry)


def _shown_margins(document: _Document, root: Element) -> list[tuple[str, str]]:
    """A file keeps the headers of first and even pages after they are switched off."""
    package = document.package
    members = package.related(document.main, "header", "footer")
    shown = {"default"}
    if any(map(is_on, root.iterfind(".//sectPr/titlePg"))):
        shown.add("first")
    if is_on(document.settings.find("evenAndOddHeaders")):
        shown.add("even")
    found = (
        (kind, members.get(reference.get("r:id", ""), ""))
        for kind in ("header", "footer")
        for reference in root.iterfind(f".//sectPr/{kind}Reference")
        if reference.get("type", "default") in shown
    )
    return list(dict.fromkeys(found))


class _Story:
    """Reads the text of one member."""

    def __init__(self, document: _Document, name: str) -> None:
        self._document = document
        self._writer = document.writer
        self._styles = document.styles
        self._drawings = Drawings(document.package, name, document.writer)
        self._fields: list[WordField] = []  # that are open, from the outside in
        self._floating: list[HtmlBlock] = []  # text boxes and charts, which follow their paragraph
        self._ground = document.paper  # the colour behind the text that is being read

    @contextmanager
    def _on(self, ground: str) -> Iterator[None]:
        outer, self._ground = self._ground, ground
        yield
        self._ground = outer

    def blocks(self, container: Element) -> list[HtmlBlock]:
        outer_floating, self._floating = self._floating, []
        blocks: list[HtmlBlock] = []
        spans: list[TextRun] = []
        for one in _find(container, "p", "tbl", "altChunk", "oMath"):
            ground = self._document.papers.get(one, self._ground)
            if one.tag == "p":
                with self._on(self._styles.paragraph_ground(child(one, "pPr"), ground)):
                    spans += self._spans(one, value(one, "pPr/pStyle"), "")
                if not self._has_end(one, spans):
                    continue
                blocks += self._paragraph(child(one, "pPr"), spans)
            elif one.tag == "tbl":
                blocks += paragraph(spans) + self._table(one, ground)
            elif one.tag == "oMath":
                blocks += paragraph(spans + self._drawings.equation(one))
            else:
                self._writer.omit("object")
                continue
            blocks += self._floating
            spans, self._floating = [], []
        blocks += paragraph(spans) + self._floating
        self._floating = outer_floating
        return blocks

    def _has_end(self, element: Element, spans: list[TextRun]) -> bool:
        """One whose mark is deleted runs on into the next. Neither it nor a hidden one counts."""
        mark = child(element, "pPr/rPr")
        if any(one.tag in _REMOVED for one in mark):
            return False
        is_hidden = self._styles.of_run(mark, value(element, "pPr/pStyle")).hidden
        return bool(spans) or not is_hidden or self._writer.with_hidden

    def _paragraph(self, own: Element, spans: list[TextRun]) -> list[HtmlBlock]:
        key, level_text = self._styles.numbering(own)
        label, level = self._document.numbering.next_item(key, level_text, value(own, "pStyle"))
        blocks = paragraph(spans, heading=self._styles.heading(own), label=label, level=level)
        return quote(blocks) if self._styles.name(own) in _QUOTES else blocks

    def _table(self, element: Element, outer: str) -> list[HtmlBlock]:
        rows = []
        ground = self._styles.table_ground(child(element, "tblPr"), outer)
        for row in _find(element, "tr"):
            if row.find("trPr/del") is not None:
                continue
            if is_on(row.find("trPr/hidden")) and not self._writer.builder.hidden(HIDDEN_TEXT):
                continue
            skipped = integer(value(row, "trPr/gridBefore"))
            cells = [Cell([], skipped)] if skipped else []
            for cell in _find(row, "tc"):
                merge = cell.find("tcPr/vMerge")
                continues = merge is not None and merge.get("val") != "restart"
                columns = integer(value(cell, "tcPr/gridSpan"), 1)
                with self._on(
                    shaded(cell.find("tcPr/shd"), shaded(row.find("tblPrEx/shd"), ground))
                ):
                    cells.append(Cell(self.blocks(cell), columns, continues=continues))
            rows.append(cells)
        return table(rows)

    def _spans(self, container: Element, paragraph_style: str, link: str) -> list[TextRun]:
        spans = []
        for one in container:
            if one.tag == "r":
                style = self._styles.of_run(child(one, "rPr"), paragraph_style, self._ground)
                spans += self._run(one, style._replace(link=link or self._field_link()))
            elif one.tag == "oMath":
                spans += self._drawings.equation(one)
            elif one.tag == "hyperlink":
                address = self._drawings.address(one.get("r:id"))
                if address and one.get("anchor"):
                    address += f"#{one.get('anchor')}"
                spans += self._spans(one, paragraph_style, address)
            elif one.tag == "fldSimple":
                instruction = one.get("instr", "")
                if not is_page_number(instruction):
                    spans += self._spans(one, paragraph_style, link_of(instruction) or link)
            elif one.tag not in _REMOVED + _SETTINGS:
                spans += self._spans(one, paragraph_style, link)
        return spans

    def _run(self, run: Iterable[Element], style: Style) -> list[TextRun]:
        spans = []
        for one in run:
            if one.tag == "fldChar":
                spans += self._field_mark(one, style)
            elif one.tag == "instrText" and self._fields:
                self._fields[-1].instruction += one.text or ""
            elif one.tag == "rPr" or not all(field.in_result for field in self._fields):
                continue
            elif one.tag == "t":
                spans += self._writer.text(one.text or "", style)
            elif one.tag in _CHARACTERS:
                spans += self._writer.text(_CHARACTERS[one.tag], style)
            elif one.tag == "sym":
                character = chr(int(one.get("char", "FFFD"), 16))
                spans += self._writer.text(character, style._replace(font=one.get("font", "")))
            elif one.tag == "AlternateContent":
                spans += self._run(one, style)
            elif not style.hidden or self._writer.builder.hidden(HIDDEN_TEXT):
                spans += self._inset(one)
        return spans

    def _field_mark(self, mark: Element, style: Style) -> list[TextRun]:
        kind = mark.get("fldCharType")
        if kind == "begin":
            self._fields.append(WordField(child(mark, "ffData")))
            return self._writer.text(form_value(self._fields[-1].form), style._replace(font=""))
        if kind == "separate" and self._fields:
            # Some programs write a form's value a second time, as the result.
            field = self._fields[-1]
            field.in_result = not (form_value(field.form) or is_page_number(field.instruction))
        elif self._fields:
            self._fields.pop()
        return []

    def _field_link(self) -> str:
        return link_of(self._fields[-1].instruction) if self._fields else ""

    def _inset(self, element: Element) -> list[TextRun]:
        """Whatever a run holds that isn't text."""
        if element.tag in _NOTES:
            _, blocks = self._document.take(_NOTES[element.tag], element.get("id"))
            return self._writer.note(blocks)
        if element.tag == "commentReference":
            author, blocks = self._document.take("comments", element.get("id"))
            return self._writer.comment(author, blocks) if blocks else []
        if element.tag == "ruby":  # a reading, printed above its characters
            base, reading = (self._spans(child(element, tag), "", "") for tag in ("rubyBase", "rt"))
            return [*base, TextRun("("), *reading, TextRun(")")]
        return self._drawing(element, "")

    def _drawing(self, element: Element, words: str) -> list[TextRun]:
        if _is_hidden(element) and not self._writer.builder.hidden(HIDDEN_SHAPES):
            return []
        words = description(child(element, "docPr")) or element.get("alt") or words
        if element.tag == "blipFill":
            return self._drawings.picture(element, words)
        if element.tag == "imagedata":
            member = self._drawings.member(element.get("r:id"))
            has_source = element.get("r:id") or element.get("src")
            return self._writer.picture(member, words, _old_crop(element)) if has_source else []
        if element.tag == "textpath":  # WordArt, such as a watermark
            return self._writer.text(element.get("string", ""), PLAIN)
        if element.tag == "txbxContent":
            with self._on(UNKNOWN):
                blocks = self.blocks(element)
            self._floating += blocks
        elif element.tag == "chart":
            self._floating += self._drawings.chart(element)
        elif element.tag == "relIds":
            self._floating += self._drawings.diagram(element)
        elif element.tag == "p":  # in a shape that was pasted from a slide
            self._floating += paragraph(self._drawings.spans(element))
        elif element.tag in ("OLEObject", "control", "contentPart"):
            self._writer.omit("object")
        else:
            return [span for one in element for span in self._drawing(one, words)]
        return []


def _find(container: Element, *tags: str) -> Iterator[Element]:
    """The nearest elements with these names, through wrappers such as content controls."""
    for one in container:
        if one.tag in tags:
            yield one
        elif one.tag not in _REMOVED + _SETTINGS:
            yield from _find(one, *tags)


def _is_hidden(shape: Element) -> bool:
    names = (child(shape, path) for path in ("docPr", "cNvPr", "nvPicPr/cNvPr"))
    if any(is_true(one.get("hidden")) for one in names):
        return True
    return bool(_INVISIBLE.search(shape.get("style", "")))


def _old_crop(image: Element) -> Crop:
    """Each side is a fraction, a percentage, or with an "f" a count of 65,536ths."""
    sides = (image.get(f"crop{side}", "") for side in ("left", "top", "right", "bottom"))
    left, top, right, bottom = (
        number(side) / {"f": 65536, "%": 100}.get(side[-1:], 1) for side in sides
    )
    return Crop(left, top, right, bottom)
