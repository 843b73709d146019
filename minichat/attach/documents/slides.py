"""PowerPoint files (.pptx): each slide's shapes, and then its comments and speaker notes."""

import re
from xml.etree.ElementTree import Element

from minichat.attach.documents.drawings import Drawings, description
from minichat.attach.documents.numerals import numeral
from minichat.attach.documents.rich_text.blocks import (
    BULLET,
    Cell,
    HtmlBlock,
    bullet,
    paragraph,
    quote,
    table,
)
from minichat.attach.documents.rich_text.spans import TextRun, plain_text
from minichat.attach.documents.rich_text.tree import child, integer, is_true, load
from minichat.attach.documents.rich_text.writer import HIDDEN_SHAPES, Writer
from minichat.attach.documents.slide_colours import (
    NOT_BODY,
    TITLES,
    SlideLooks,
    frame_of,
    lineage,
    list_styles,
    role,
    shown_pages,
)
from minichat.attach.documents.zip_package import ZipPackage
from minichat.attach.reading import Reading
from minichat.core.parts import Attachment

_BULLETS = ("buNone", "buAutoNum", "buChar", "buBlip")
# A scheme of numbering is named for its series and then its punctuation, as in alphaLcParenR.
_SERIES = {
    "alphaLc": "a",
    "alphaUc": "A",
    "romanLc": "i",
    "romanUc": "I",
    "circleNum": "①",
    "ea1": "一",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}
_GENERATED_WORDS = re.compile(r"[\w .-]+\.(?:png|jpe?g|gif|bmp|tiff?|[ew]mf)", re.IGNORECASE)


def read_slides(reading: Reading, package: ZipPackage, main: str) -> list[Attachment]:
    deck = _Deck(reading, package, main)
    members = package.related(main, "slide")
    blocks = []
    for number, listed in enumerate(deck.root.iterfind("sldIdLst/sldId"), 1):
        blocks += deck.slide(number, members[listed.get("r:id", "")])
    return deck.writer.finish(blocks)


class _Deck:
    def __init__(self, reading: Reading, package: ZipPackage, main: str) -> None:
        self.writer = Writer(reading, package)
        self.root = load(package, main)
        self._package = package
        self._templates: dict[str, Element] = {}  # layouts, masters and themes, by their member
        self._shown_templates: set[str] = set()
        self._authors = {
            author.get("id"): author.get("name", "")
            for name in package.related(main, "commentAuthors", "authors").values()
            for author in load(package, name)
        }

    def slide(self, number: int, name: str) -> list[HtmlBlock]:
        if name not in self._package.names:
            raise KeyError(name)
        root = load(self._package, name)
        blocks = self.writer.start_slide(number, hidden=not is_true(root.get("show", "1")))
        if not blocks:
            return []
        layout = self._related(name, "slideLayout")
        master = self._related(layout, "slideMaster")
        shapes = self._shapes(name, self._template(layout), self._template(master))
        pages = [root, self._template(layout), self._template(master)]
        theme = self._template(self._related(master, "theme"))
        shapes.drawings.unseen_runs.update(SlideLooks(pages, theme).unseen_runs(self.writer))
        blocks += paragraph(shapes.drawings.picture(child(root, "cSld/bg/bgPr/blipFill")))
        blocks += self._on_slide(root, shapes)
        for template, _ in zip((layout, master), shown_pages(pages)[1:], strict=False):
            self._add_template_text(template)
        return blocks + self._comments(name) + self._notes(self._related(name, "notesSlide"))

    def _related(self, name: str, kind: str) -> str:
        return next(iter(self._package.related(name, kind).values()), "")

    def _template(self, name: str) -> Element:
        if name not in self._templates:
            self._templates[name] = load(self._package, name)
        return self._templates[name]

    def _shapes(self, name: str, *templates: Element) -> "_Shapes":
        return _Shapes(self.writer, Drawings(self._package, name, self.writer), templates)

    def _on_slide(self, root: Element, shapes: "_Shapes") -> list[HtmlBlock]:
        blocks = []
        for shape in sorted(child(root, "cSld/spTree"), key=lambda one: not _is_title(one)):
            if not self._is_off_slide(shape) or self.writer.builder.hidden(HIDDEN_SHAPES):
                blocks += shapes.blocks(shape)
        return blocks

    def _is_off_slide(self, shape: Element) -> bool:
        """Authors park things beside the slide, where no audience sees them."""
        frame = frame_of(shape)
        size = self.root.find("sldSz")
        if size is None or integer(frame.get("rot")):
            return False
        for axis in "xy":
            start = integer(child(frame, "off").get(axis))
            end = start + integer(child(frame, "ext").get(f"c{axis}"))
            if end < 0 or start > integer(size.get(f"c{axis}")):
                return True
        return False

    def _add_template_text(self, name: str) -> None:
        """Fixed words, such as "Confidential". A placeholder holds only a prompt."""
        if name in self._shown_templates:
            return
        self._shown_templates.add(name)
        shapes = self._shapes(name)
        for shape in self._template(name).iterfind("cSld/spTree/sp"):
            if shape.find("*/nvPr/ph") is None and not self._is_off_slide(shape):
                self.writer.margin("On the slides' background", shapes.blocks(shape))

    def _comments(self, slide: str) -> list[HtmlBlock]:
        blocks = []
        for name in self._package.related(slide, "comments").values():
            shapes = self._shapes(name)
            for one in load(self._package, name).iterfind("cm"):
                for entry in [one, *one.iter("reply")]:
                    text = paragraph([TextRun(entry.findtext("text", ""))]) + shapes.text(entry)
                    author = self._authors.get(entry.get("authorId"), "")
                    blocks += paragraph(self.writer.comment(author, text))
        return blocks

    def _notes(self, name: str) -> list[HtmlBlock]:
        shapes = self._shapes(name)
        blocks = []
        for shape in load(self._package, name).iterfind("cSld/spTree/*"):
            if role(shape) not in ("sldImg", *NOT_BODY):
                blocks += shapes.blocks(shape)
        return quote(blocks)


class _Shapes:
    """Reads those of one member. `templates` are its layout and master, if it has them."""

    def __init__(self, writer: Writer, drawings: Drawings, templates: tuple[Element, ...]) -> None:
        self.drawings = drawings
        self._writer = writer
        self._templates = templates

    def blocks(self, shape: Element) -> list[HtmlBlock]:
        names = child(shape, "*/cNvPr")
        if is_true(names.get("hidden")) and not self._writer.builder.hidden(HIDDEN_SHAPES):
            return []
        if shape.tag in ("grpSp", "AlternateContent"):
            return [block for one in shape for block in self.blocks(one)]
        if shape.tag == "graphicFrame":
            return self._graphic(child(shape, "graphic/graphicData"))
        if shape.tag not in ("sp", "pic") or role(shape) == "sldNum":
            return []
        words = description(names)
        if _GENERATED_WORDS.fullmatch(words):  # only the name of the file that it came from
            words = ""
        blocks = []
        for fill in shape.findall("blipFill") + shape.findall("spPr/blipFill"):
            blocks += paragraph(self.drawings.picture(fill, words))
        return blocks + self.text(shape)

    def _graphic(self, data: Element) -> list[HtmlBlock]:
        if data.find("tbl") is not None:
            return table([self._row(row) for row in data.iterfind("tbl/tr")])
        if data.find("chart") is not None:
            return self.drawings.chart(child(data, "chart"))
        if data.find("relIds") is not None:
            return self.drawings.diagram(child(data, "relIds"))
        self._writer.omit("object")
        return paragraph(self.drawings.picture(child(data, ".//blipFill")))

    def _row(self, row: Element) -> list[Cell]:
        cells: list[Cell] = []
        for cell in row.iterfind("tc"):
            if is_true(cell.get("hMerge")) and cells:
                cells[-1].columns += 1
            elif is_true(cell.get("vMerge")):
                cells.append(Cell([], continues=True))
            else:
                cells.append(Cell(self.text(cell)))
        return cells

    def text(self, shape: Element) -> list[HtmlBlock]:
        blocks = []
        styles = [child(shape, "txBody/lstStyle")]
        if self._templates:
            styles = list_styles(lineage(shape, *self._templates), self._templates[-1])
        counts: dict[int, tuple[dict[str, str], int]] = {}  # by level: the scheme, and its count
        for one in shape.iterfind("txBody/p"):
            spans = self.drawings.spans(one)
            if not plain_text(spans).strip():
                continue
            if _is_title(shape):
                blocks += paragraph(spans, heading=3)
                continue
            level = integer(child(one, "pPr").get("lvl"))
            inherited = [child(style, f"lvl{level + 1}pPr") for style in styles]
            counts = {at: count for at, count in counts.items() if at <= level}
            label = _label([child(one, "pPr"), *inherited], level, counts)
            blocks += paragraph(spans, label=label, level=level)
        return blocks


def _label(
    properties: list[Element], level: int, counts: dict[int, tuple[dict[str, str], int]]
) -> str:
    """It counts a numbered paragraph in `counts`. Any other ends its level's run of numbers."""
    scheme, count = counts.pop(level, ({}, 0))
    rule = next((one for each in properties for one in each if one.tag in _BULLETS), None)
    if rule is None or rule.tag == "buNone":
        return ""
    if rule.tag == "buBlip":
        return BULLET
    if rule.tag == "buChar":
        font = child(properties[0], "buFont").get("typeface", "")
        return bullet(rule.get("char", ""), font)
    count = count + 1 if scheme == rule.attrib else integer(rule.get("startAt"), 1)
    counts[level] = rule.attrib, count
    name = rule.get("type", "")
    first = next((first for start, first in _SERIES.items() if name.startswith(start)), "1")
    template = next((form for end, form in _PUNCTUATION.items() if name.endswith(end)), "{}")
    return template.format(numeral(count, first))


def _is_title(shape: Element) -> bool:
    return role(shape) in TITLES
