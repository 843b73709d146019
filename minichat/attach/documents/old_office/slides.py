"""PowerPoint's old format: each slide's shapes, and then its comments and speaker notes."""

import struct
from collections.abc import Iterator

from minichat.attach.documents.colours import UNKNOWN, blends, is_tiny
from minichat.attach.documents.old_office import records as drawing
from minichat.attach.documents.old_office.records import (
    BinaryRecord,
    i16,
    i32,
    record_at,
    u16,
    utf16,
)
from minichat.attach.documents.old_office.slide_colours import (
    EXTENSION,
    PLACE_IN_GROUP,
    SLIDE_FACTS,
    SlideColours,
)
from minichat.attach.documents.rich_text.blocks import (
    BULLET,
    Cell,
    HtmlBlock,
    paragraph,
    quote,
    table,
)
from minichat.attach.documents.rich_text.spans import Style, TextRun, private_as_drawn, script_at
from minichat.attach.documents.rich_text.writer import HIDDEN_SHAPES, Writer
from minichat.attach.documents.slide_layers import Line
from minichat.attach.errors import locked
from minichat.attach.reading import Reading
from minichat.core.language import phrase
from minichat.core.parts import Attachment

_LISTED_SLIDE, _TRANSITION, _OBJECT, _SLIDE_NUMBER, _LINK = 1011, 1017, 3009, 4056, 4063
_TEXT_REFERENCE, _TEXT_START, _WIDE_TEXT, _TEXT_STYLES, _NARROW_TEXT = 3998, 3999, 4000, 4001, 4008
_AUTOMATIC_NUMBERS, _FONT, _STRING, _LIST, _COMMENT = 4012, 4023, 4026, 4080, 12000
_TEXT_BOX, _IS_TABLE = 0xF00D, 0x39F
_SLIDES, _MASTERS, _NOTES = 0, 1, 2  # the instances of their lists
_TITLES, _BODIES = (0, 6), (1, 7, 8)  # kinds of text
_MOST_TEXT_BYTES = 4_000_000
_ENCRYPTED = b"\xdf\xc4\xd1\xf3"
# A run's mask says which fields follow it. Here is each field's bits and size, in their order.
_BULLET_FLAGS, _TAB_STOPS = 0xF, 0x100000
_PARAGRAPH_FIELDS = {_BULLET_FLAGS: 2, 0x80: 2, 0x10: 2, 0x40: 2, 0x20: 4, 0x800: 2, 0x1000: 2}
_PARAGRAPH_FIELDS |= {0x2000: 2, 0x4000: 2, 0x100: 2, 0x400: 2, 0x8000: 2, _TAB_STOPS: 2}
_PARAGRAPH_FIELDS |= {0x10000: 2, 0xE0000: 2, 0x200000: 2}
_WEIGHT, _FACE, _SYMBOL_FACE, _POSITION = 0xFFFF, 0x10000, 0x800000, 0x80000
_SIZE, _COLOUR = 0x20000, 0x40000
_RELIEF = 0x210  # among the bits of the weight: shadowed or embossed
_USUAL_SIZE = 32  # a master's, for the body
_CHARACTER_FIELDS = {_WEIGHT: 2, _FACE: 2, 0x200000: 2, 0x400000: 2, _SYMBOL_FACE: 2}
_CHARACTER_FIELDS |= {_SIZE: 2, _COLOUR: 4, _POSITION: 2}
_NO_NUMBERS = phrase("any automatic numbers of lists (save it as .pptx)")


def read_old_slides(
    reading: Reading, user: bytes, main: bytes, pictures: bytes
) -> list[Attachment]:
    if user[12:16] == _ENCRYPTED:
        raise locked(reading.name)
    writer = Writer(reading)
    document, parts = _current_parts(memoryview(main), i32(user, 16))
    deck = _Deck(writer, document, memoryview(pictures))
    notes = {i32(entry.body, 12): entry for entry, _ in _listed(document, _NOTES)}
    masters = {i32(one.body, 12): parts[i32(one.body)] for one, _ in _listed(document, _MASTERS)}
    blocks, has_numbers = [], False
    for number, (entry, texts) in enumerate(_listed(document, _SLIDES), 1):
        slide = parts[i32(entry.body)]
        is_hidden = any(u16(one.body, 10) & 4 for one in slide.children(_TRANSITION))
        heading = writer.start_slide(number, hidden=is_hidden)
        if not heading:
            continue
        blocks += heading + deck.page(_with_masters(slide, masters), texts)
        for extension in slide.find(EXTENSION):
            for comment in extension.children(_COMMENT):
                strings = {one.instance: utf16(one.body) for one in comment.children(_STRING)}
                text = paragraph([TextRun(strings.get(1, ""))])
                blocks += paragraph(writer.comment(strings.get(0, ""), text))
            has_numbers |= any(any(one.body) for one in extension.children(_AUTOMATIC_NUMBERS))
        listed_notes = notes.get(i32(slide.children(SLIDE_FACTS)[0].body, 16))
        if listed_notes:
            blocks += quote(deck.page([parts[i32(listed_notes.body)]], []))
    if has_numbers:
        writer.builder.leave_out(_NO_NUMBERS)
    return writer.finish(blocks)


def _current_parts(stream: memoryview, offset: int) -> tuple[BinaryRecord, dict[int, BinaryRecord]]:
    """Each save may append to the file, so it can hold slides that were since deleted."""
    document = i32(record_at(stream, offset).body, 16)
    parts: dict[int, BinaryRecord] = {}
    seen = {0}
    while offset not in seen:
        seen.add(offset)
        edit = record_at(stream, offset).body
        directory, at = record_at(stream, i32(edit, 12)).body, 0
        while at < len(directory):
            count, first = divmod(i32(directory, at) % 2**32, 2**20)
            for index in range(count):
                where = i32(directory, at + 4 + 4 * index)
                parts.setdefault(first + index, record_at(stream, where))
            at += 4 + 4 * count
        offset = i32(edit, 8)
    return parts[document], parts


def _with_masters(slide: BinaryRecord, masters: dict[int, BinaryRecord]) -> list[BinaryRecord]:
    pages = [slide]
    for _ in range(2):  # a title's master follows the main one
        keys = [i32(one.body, 12) for one in pages[-1].children(SLIDE_FACTS)]
        pages += [masters[key] for key in keys[:1] if key in masters]
    return pages


def _listed(
    document: BinaryRecord, instance: int
) -> list[tuple[BinaryRecord, list[list[BinaryRecord]]]]:
    """Each page's entry, with the records of each of its placeholders' texts."""
    pages: list[tuple[BinaryRecord, list[list[BinaryRecord]]]] = []
    lists = (one for one in document.children(_LIST) if one.instance == instance)
    for record in (record for one in lists for record in one.children()):
        if record.kind == _LISTED_SLIDE:
            pages.append((record, []))
        elif record.kind == _TEXT_START:
            pages[-1][1].append([record])
        elif pages and pages[-1][1]:
            pages[-1][1][-1].append(record)
    return pages


class _Deck:
    def __init__(self, writer: Writer, document: BinaryRecord, pictures: memoryview) -> None:
        self._writer = writer
        self._pictures = drawing.PictureStore(list(document.find(drawing.STORED_PICTURE)), pictures)
        fonts = (utf16(one.body[:64]).partition("\0")[0] for one in document.find(_FONT))
        self._fonts = dict(enumerate(fonts))
        self._text_bytes = 0
        self._texts: list[list[BinaryRecord]] = []
        self._colours = SlideColours([document])
        self._grounds: dict[BinaryRecord, str] = {}

    def page(self, pages: list[BinaryRecord], texts: list[list[BinaryRecord]]) -> list[HtmlBlock]:
        """`pages` are the page and then its masters."""
        self._texts = texts
        self._colours = SlideColours(pages)
        self._grounds = self._colours.grounds(self._lines, self._writer) if pages[1:] else {}
        return [block for group in pages[0].find(drawing.GROUP) for block in self._shape(group)]

    def _shape(self, shape: BinaryRecord) -> list[HtmlBlock]:
        members = shape.children(drawing.GROUP, drawing.SHAPE)
        own = members[0] if members else shape  # a group's first shape has its settings
        if drawing.is_hidden(own) and not self._writer.builder.hidden(HIDDEN_SHAPES):
            return []
        if members and drawing.settings(own).get(_IS_TABLE):
            return self._table(members[1:])
        if members:
            return [block for one in members[1:] for block in self._shape(one)]
        if any(shape.find(_OBJECT)):
            self._writer.omit("object")
        blocks = []
        if picture := self._pictures.of(shape):
            blocks += paragraph(self._writer.picture(picture, crop=drawing.crop_of(shape)))
        return blocks + self._text(shape)

    def _table(self, shapes: list[BinaryRecord]) -> list[HtmlBlock]:
        """It is a group of boxes and lines, which only their places make a grid."""
        boxes = {}
        for shape in shapes:
            for place in shape.children(PLACE_IN_GROUP):
                left, top, right, bottom = struct.unpack_from("<4i", place.body)
                if left < right and top < bottom:
                    boxes[left, top] = right, bottom, self._shape(shape)
        lefts, tops = sorted({left for left, _ in boxes}), sorted({top for _, top in boxes})
        above: dict[int, tuple[int, int]] = {}  # by its left, the right and bottom of a box
        rows = []
        for top in tops:
            cells, covered = [], lefts[0]
            for left in lefts:
                if left < covered:
                    continue
                covered, bottom = above.get(left, (left + 1, top))
                blocks: list[HtmlBlock] = []
                continues = (left, top) not in boxes and bottom > top
                if (left, top) in boxes:
                    covered, bottom, blocks = boxes[left, top]
                    above[left] = covered, bottom
                columns = sum(left <= each < covered for each in lefts)
                cells.append(Cell(blocks, columns, continues=continues))
            rows.append(cells)
        return table(rows)

    def _stored_text(self, shape: BinaryRecord) -> tuple[str, dict[int, memoryview]]:
        """With the records that describe it."""
        parts = [one for box in shape.children(_TEXT_BOX) for one in box.children()]
        bodies = {one.kind: one.body for one in parts}
        if _TEXT_REFERENCE in bodies:
            bodies = {one.kind: one.body for one in self._texts[i32(bodies[_TEXT_REFERENCE])]}
        self._text_bytes += sum(map(len, bodies.values()))
        if self._text_bytes > 2 * _MOST_TEXT_BYTES:  # each is read twice
            raise MemoryError
        text = utf16(bodies.get(_WIDE_TEXT, b"")) + str(bodies.get(_NARROW_TEXT, b""), "latin-1")
        return text, bodies

    def _lines(self, shape: BinaryRecord) -> list[Line]:
        text, bodies = self._stored_text(shape)
        _, looks = _formats(bodies.get(_TEXT_STYLES), len(text) + 1)
        size = max(look.get(_SIZE, _USUAL_SIZE) for look in looks)
        return [(text.replace("\r", "\n").replace("\v", "\n"), size)]

    def _text(self, shape: BinaryRecord) -> list[HtmlBlock]:
        text, bodies = self._stored_text(shape)
        if not text or (text == "*" and _SLIDE_NUMBER in bodies):
            return []
        kind = i32(bodies[_TEXT_START])
        ground = UNKNOWN if _LINK in bodies else self._grounds.get(shape, UNKNOWN)
        paragraphs, characters = _formats(bodies.get(_TEXT_STYLES), len(text) + 1)
        blocks, spans = [], []
        for character, layout, look in zip(text + "\r", paragraphs, characters, strict=False):
            if character != "\r":
                spans += self._character(character.replace("\v", "\n"), look, ground)
                continue
            has_bullet = layout.get(_BULLET_FLAGS, kind in _BODIES) & 1
            label = BULLET if has_bullet else ""
            heading = 3 if kind in _TITLES else 0
            blocks += paragraph(spans, heading=heading, label=label, level=layout.get(0, 0))
            spans = []
        return blocks

    def _character(self, character: str, look: dict[int, int], ground: str) -> list[TextRun]:
        is_plain = _COLOUR in look and not look.get(_WEIGHT, 0) & _RELIEF
        ink = self._colours.ink(look[_COLOUR]) if is_plain else UNKNOWN
        style = Style(
            bold=bool(look.get(_WEIGHT, 0) & 1),
            italic=bool(look.get(_WEIGHT, 0) & 2),
            script=script_at(look.get(_POSITION, 0)),
            unseen=blends(ink, ground) or is_tiny(look.get(_SIZE, 0)),
            font=self._fonts.get(look.get(_FACE, -1), ""),
        )
        symbol_font = self._fonts.get(look.get(_SYMBOL_FACE, -1), "")
        return self._writer.text(private_as_drawn(character, symbol_font), style)


def _formats(data: memoryview | None, length: int) -> Iterator[list[dict[int, int]]]:
    """The fields of each character's paragraph, and then its own. Under 0 is the level."""
    at = 0
    for fields in (_PARAGRAPH_FIELDS, _CHARACTER_FIELDS):
        each: list[dict[int, int]] = []
        while data and at < len(data) and len(each) < length:
            count, values = i32(data, at), {}
            at += 4
            if fields is _PARAGRAPH_FIELDS:
                values[0] = u16(data, at)
                at += 2
            mask = i32(data, at)
            at += 4
            for bits, size in fields.items():
                if mask & bits:
                    values[bits] = i32(data, at) if size == 4 else i16(data, at)
                    at += size + 4 * values[bits] * (bits == _TAB_STOPS)
            each += [values] * min(count, length - len(each))
        yield each + [{}] * (length - len(each))
