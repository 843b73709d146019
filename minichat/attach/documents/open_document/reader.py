"""Walks the XML of OpenDocument text or slides in the order in which the page shows it."""

import posixpath
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from minichat.attach.documents.open_document.objects import chart_as_table, formula_as_html
from minichat.attach.documents.open_document.slides import unseen_text
from minichat.attach.documents.open_document.styles import Counter, DocumentStyles
from minichat.attach.documents.rich_text.blocks import (
    BULLET,
    MOST_COLUMNS,
    Cell,
    HtmlBlock,
    paragraph,
    quote,
    table,
)
from minichat.attach.documents.rich_text.spans import PLAIN, Style, TextRun, check_box
from minichat.attach.documents.rich_text.tree import child, integer, is_true, load
from minichat.attach.documents.rich_text.writer import (
    HIDDEN_SHAPES,
    HIDDEN_TEXT,
    TRACKED_CHANGES,
    Writer,
)
from minichat.attach.documents.zip_package import ZipPackage
from minichat.attach.reading import Reading
from minichat.core.parts import Attachment

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_SHAPES = {"frame", "custom-shape", "g", "rect", "ellipse", "circle", "line", "connector"}
_SHAPES |= {"polygon", "polyline", "path", "caption", "measure"}
_NOT_SHOWN = {"tracked-changes", "forms", "notes", "number", "script", "desc", "binary-data"}
_NOT_SHOWN |= {"page-number"}  # that of whichever page was drawn last
_ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
_MARGIN = re.compile("(header|footer)(-left|-first)?")
_SPACES = re.compile(r"[ \t\r\n]+")
_MOST_CELLS = 1_000_000  # a few bytes can repeat a row or a cell any number of times


def read_open_document(reading: Reading, package: ZipPackage) -> list[Attachment]:
    writer = Writer(reading, package)
    content, common = load(package, "content.xml"), load(package, "styles.xml")
    if content.find("body") is None:
        raise ValueError("no body")
    if content.find(".//changed-region") is not None:
        writer.change(TRACKED_CHANGES)
    styles, common_styles = DocumentStyles(common, content), DocumentStyles(common)
    body = _Walker(package, writer, styles, content)
    blocks = body.blocks(content.iterfind("body/text"))
    masters = {one.get("name"): one for one in common.iterfind("master-styles/master-page")}
    for number, page in enumerate(content.iterfind("body/*/page"), 1):
        master = masters.get(page.get("master-page-name"), Element("master-page"))
        blocks += body.slide(number, page, master, common_styles)

    margins = _Walker(package, writer, common_styles, common)
    for one in common.iterfind("master-styles/master-page/*"):
        found = _MARGIN.fullmatch(one.tag)
        if found and one.get("display") != "false":
            writer.margin(f"Page {found[1]}", margins.blocks(one))
    return writer.finish(blocks)


class _Walker:
    def __init__(
        self, package: ZipPackage, writer: Writer, styles: DocumentStyles, root: Element
    ) -> None:
        self._package = package
        self._writer = writer
        self._styles = styles
        self._controls = {one.get("id"): one for one in root.iterfind(".//form/*")}
        self._unseen = set(styles.unseen(child(root, "body/text"), {}, styles.paper))
        self._cell_count = 0
        self._headings = Counter(styles.outline)
        self._lists: dict[str | None, Counter] = {}  # by id, and the last of each style by its name
        self._floating: list[HtmlBlock] = []  # text boxes and charts, which follow their paragraph

    def slide(
        self, number: int, page: Element, master: Element, master_styles: DocumentStyles
    ) -> list[HtmlBlock]:
        look = self._styles.properties("drawing-page", page.get("style-name", ""))
        heading = self._writer.start_slide(number, hidden=look.get("visibility") == "hidden")
        if not heading:
            return []
        self._unseen = set(unseen_text(page, self._styles, master, master_styles, self._writer))
        shapes = sorted(page, key=lambda shape: shape.get("class") != "title")
        return heading + self.blocks(shapes) + quote(self.blocks(child(page, "notes")))

    def blocks(self, elements: Iterable[Element]) -> list[HtmlBlock]:
        outer_floating, self._floating = self._floating, []
        blocks = []
        for one in elements:
            blocks += self._block(one)
            blocks += self._floating
            self._floating = []
        self._floating = outer_floating
        return blocks

    def _block(self, element: Element) -> list[HtmlBlock]:
        if element.tag in _NOT_SHOWN or element.tag.endswith("-source"):
            return []
        if element.tag in ("p", "h"):
            return self._paragraph(element)
        if element.tag == "list":
            return self._list(element, self._counter(element), 0)
        if element.tag == "table":
            return table(list(self._rows(element, {})))
        if element.tag in _SHAPES or element.tag in ("annotation", "control"):
            return paragraph(self._inline(element, PLAIN))
        is_hidden = element.get("display") == "none" or is_true(element.get("is-hidden"))
        if is_hidden and not self._writer.builder.hidden(HIDDEN_TEXT):
            return []
        return self.blocks(element)

    def _paragraph(self, element: Element, label: str = "", level: int = 0) -> list[HtmlBlock]:
        style = self._styles.of_text("paragraph", element, PLAIN)
        if any(is_true(one.get("is-hidden")) for one in element.iter("hidden-paragraph")):
            style = style._replace(hidden=True)
        heading = 0
        if element.tag == "h":
            heading = max(integer(element.get("outline-level")), 1)
            style = style._replace(bold=False, italic=False)
            if not (label or is_true(element.get("is-list-header"))):
                label = self._headings.next_label(heading - 1, element.get("start-value"))
        spans = self._spans(element, style)
        if style.hidden and not spans:
            return []
        label = element.findtext("number", label)  # as its program drew it
        return paragraph(spans, heading=heading, label=label, level=level)

    def _counter(self, element: Element) -> Counter:
        name = element.get("style-name")
        counter = self._lists.get(element.get("continue-list", ""))
        if is_true(element.get("continue-numbering")):
            counter = counter or self._lists.get(name)
        counter = counter or Counter(self._styles.list_style(name))
        self._lists[name] = self._lists[element.get("id")] = counter
        return counter

    def _list(self, element: Element, counter: Counter, level: int) -> list[HtmlBlock]:
        blocks = []
        for item in element:
            for place, one in enumerate(item):
                if one.tag == "list":
                    blocks += self._list(one, counter, level + 1)
                elif one.tag in ("p", "h") and place == 0 and item.tag == "list-item":
                    label = counter.next_label(level, item.get("start-value"))
                    blocks += self._paragraph(one, label or BULLET, level)
                else:
                    blocks += self._block(one)
        return blocks

    def _rows(self, element: Element, widths: dict[int, int]) -> Iterator[list[Cell]]:
        for row in element:
            if row.tag in _ROW_GROUPS:
                yield from self._rows(row, widths)
            elif row.tag == "table-row":
                is_hidden = row.get("visibility") == "collapse"
                if is_hidden and not self._writer.builder.hidden(HIDDEN_TEXT):
                    continue
                repeats = integer(row.get("number-rows-repeated"), 1)
                if repeats > _MOST_CELLS:
                    raise MemoryError
                for _ in range(repeats):
                    yield self._cells(row, widths)

    def _cells(self, row: Element, widths: dict[int, int]) -> list[Cell]:
        """Every column has an element. `widths` has that of the last cell to start in each."""
        elements = [
            one
            for one in row
            if one.tag in ("table-cell", "covered-table-cell")
            for _ in range(min(integer(one.get("number-columns-repeated"), 1), MOST_COLUMNS))
        ]
        self._cell_count += len(elements) + 1
        if self._cell_count > _MOST_CELLS:
            raise MemoryError
        cells: list[Cell] = []
        free_column = 0
        for column, one in enumerate(elements):
            if one.tag == "table-cell":
                widths[column] = integer(one.get("number-columns-spanned"), 1)
                cells.append(Cell(self.blocks(one), widths[column]))
            elif column >= free_column:
                cells.append(Cell([], widths.get(column, 1), continues=True))
            else:
                continue
            free_column = column + cells[-1].columns
        return cells

    def _spans(self, element: Element, style: Style) -> list[TextRun]:
        style = style._replace(unseen=element in self._unseen)
        spans = self._text(element.text, style)
        for one in element:
            spans += self._inline(one, style) + self._text(one.tail, style)
        return spans

    def _text(self, text: str | None, style: Style) -> list[TextRun]:
        return self._writer.text(_SPACES.sub(" ", text), style) if text else []

    def _inline(self, element: Element, style: Style) -> list[TextRun]:
        if element.tag in _NOT_SHOWN:
            return []
        if element.tag in _CHARACTERS:
            return self._writer.text(_CHARACTERS[element.tag], style)
        if element.tag == "span":
            return self._spans(element, self._styles.of_text("text", element, style))
        if element.tag == "a":
            address = element.get("href", "")
            link = "" if address.startswith("#") else address
            return self._spans(element, style._replace(link=link))
        if element.tag == "hidden-text":
            if is_true(element.get("is-hidden")):
                style = style._replace(hidden=True)
            return self._text(element.text or element.get("string-value"), style)
        if element.tag in ("fieldmark", "fieldmark-start"):
            return self._text(_field_value(element), style)
        if element.tag == "ruby-text":
            return self._text(f"({element.text or ''})", style)
        if element.tag not in _SHAPES and element.tag not in ("note", "annotation", "control"):
            return self._spans(element, style)
        if style.hidden and not self._writer.builder.hidden(HIDDEN_TEXT):
            return []
        return self._inset(element)

    def _inset(self, element: Element) -> list[TextRun]:
        if element.tag == "note":
            return self._writer.note(self.blocks(child(element, "note-body")))
        if element.tag == "annotation":
            text = self.blocks(one for one in element if one.tag in ("p", "list"))
            return self._writer.comment(element.findtext("creator", ""), text)
        is_hidden = element.get("display") in ("none", "printer")
        if is_hidden and not self._writer.builder.hidden(HIDDEN_SHAPES):
            return []
        if element.tag == "control":
            control = self._controls.get(element.get("control"))
            return [] if control is None else [TextRun(_control_value(control))]
        if element.get("class") == "page-number":
            return []
        return self._shape(element)

    def _shape(self, shape: Element) -> list[TextRun]:
        """A frame holds its content, and after that pictures for programs that can't show it."""
        if shape.find("object") is not None:
            return self._object(child(shape, "object"))
        if shape.find("object-ole") is not None:
            self._writer.omit("object")
        if shape.get("class") == "title":
            spans = [span for one in shape.iter("p") for span in [*self._spans(one, PLAIN), _GAP]]
            return self._float(paragraph(spans, heading=3))
        spans = []
        images = shape.findall("image")
        if images and shape.find("table") is None:
            image = min(images, key=lambda one: one.get("href", "").endswith((".svg", ".svm")))
            source = self._member(image) or b64decode(image.findtext("binary-data", ""))
            if source not in self._package.names and isinstance(source, str):
                source = ""
            words = shape.findtext("desc") or shape.findtext("title", "")
            spans = self._writer.picture(source, words, self._styles.crop(shape))
        self._float(self.blocks(shape))
        return spans

    def _float(self, blocks: list[HtmlBlock]) -> list[TextRun]:
        self._floating += blocks
        return []

    def _member(self, element: Element) -> str:
        address = element.get("href")
        return posixpath.normpath(unquote(address)) if address else ""

    def _object(self, element: Element) -> list[TextRun]:
        root = element.find("math")
        if root is None:
            root = load(self._package, f"{self._member(element)}/content.xml")
        if root.tag == "math":
            return [self._writer.verbatim(self._writer.markdown(formula_as_html(root)))]
        chart = chart_as_table(root)
        if chart:
            return self._float(paragraph([self._writer.verbatim(chart)]))
        self._writer.omit("object")
        return []


_GAP = TextRun(" ")


def _control_value(control: Element) -> str:
    if control.tag in ("checkbox", "radio"):
        ticked = control.get("current-state") == "checked" or is_true(
            control.get("current-selected")
        )
        return f"{check_box(ticked=ticked)} {control.get('label', '')} "
    if control.tag == "listbox":
        options = control.iterfind("option[@current-selected='true']")
        return ", ".join(option.get("label", "") for option in options)
    if control.tag in ("password", "hidden"):
        return ""
    return control.get("current-value") or control.get("label", "")


def _field_value(mark: Element) -> str:
    """A form field that came from Word."""
    settings = [(one.get("name"), one.get("value", "")) for one in mark]
    if mark.get("type", "").endswith("FORMCHECKBOX"):
        return check_box(ticked=is_true(dict(settings).get("Checkbox_Checked")))
    entries = [value for name, value in settings if name == "Dropdown_ListEntry"]
    chosen = integer(dict(settings).get("Dropdown_Selected"))
    return entries[chosen] if 0 <= chosen < len(entries) else ""
