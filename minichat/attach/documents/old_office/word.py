"""Word's old format. RTF is the same model spelled out, so it is restated as RTF's groups."""

import re
import struct
from itertools import accumulate, islice, pairwise

from minichat.attach.documents.old_office import records as drawing
from minichat.attach.documents.old_office.records import BinaryRecord, i16, i32, u16, utf16
from minichat.attach.documents.old_office.word_file import (
    STYLE,
    TABLE_LAYOUT,
    Part,
    Properties,
    WordFile,
    strings,
)
from minichat.attach.documents.old_office.word_lists import numbering_of
from minichat.attach.documents.rich_text.cropping import Crop
from minichat.attach.documents.rich_text.spans import as_drawn, check_box
from minichat.attach.documents.rich_text.writer import HIDDEN_SHAPES, Writer
from minichat.attach.documents.rtf.groups import Group, Item, Word
from minichat.attach.documents.rtf.reader import read_groups
from minichat.attach.reading import Reading
from minichat.core.parts import Attachment

# Properties of characters, and then of paragraphs.
_HIDDEN = 0x083C
_SWITCHES = {0x0835: "b", 0x0836: "i", 0x0837: "strike", 0x2A53: "striked", _HIDDEN: "v"}
_SWITCHES |= {0x0800: "deleted", 0x0801: "revised"}
_SCRIPT, _SHIFT, _FONT, _SYMBOL = 0x2A48, 0x4845, 0x4A4F, 0x6A09
_SIZE, _IS_RIGHT_TO_LEFT = 0x4A43, 0x085A
_LOCATION, _IS_FORM, _IS_OBJECT = 0x6A03, 0x0806, 0x080A
_IN_TABLE, _ENDS_ROW, _DEPTH, _ENDS_INNER_CELL, _ENDS_INNER_ROW = (
    0x2416,
    0x2417,
    0x6649,
    0x244B,
    0x244C,
)
_LIST, _LIST_LEVEL, _OUTLINE_LEVEL = 0x460B, 0x260A, 0x2640
_ON = b"\1"
_COLOUR, _OLD_COLOUR = 0x6870, 0x2A42
# Shading, highlights and effects, with any of which white letters may show.
_PAINT = (0x442D, 0xC64D, 0x4866, 0xCA71, 0x2A0C, 0x0838, 0x0839, 0x0854, 0x0858)
_NO_SHADING = b"\0\0\0\xff\0\0\0\xff\0\0"

_PICTURE, _SHAPE, _FIELD_START, _FIELD_RESULT, _FIELD_END = "\1", "\x08", "\x13", "\x14", "\x15"
_CHARACTERS = {"\t": "\t", "\v": "\n", "\x0e": "\n", "\x1e": "-"}
_PARAGRAPH = re.compile("[^\r\a\f]*[\r\a\f]")
_PIECE = re.compile("[^\0-\x1f]+|.", re.DOTALL)
_MOST_RUNS = 500_000  # each takes about a kilobyte
_UNSET = 25  # as a form's result, which then has its default


def read_old_word(reading: Reading, main: bytes, table: bytes, data: bytes) -> list[Attachment]:
    writer = Writer(reading)
    document = _Document(WordFile(main, table, data), writer)
    return read_groups(writer, document.root(), document.fonts)


class _Document:
    def __init__(self, file: WordFile, writer: Writer) -> None:
        self._file = file
        self._writer = writer
        self._numbering = numbering_of(file)
        self._runs = 0
        self.fonts = _fonts(file.part(Part.FONTS))
        # The text has the body, footnotes, margins, macros, comments and endnotes, and then the
        # text boxes of the body and of the margins.
        self._starts = [0, *accumulate(struct.unpack_from("<8i", file.main, 0x4C))]
        self._asides: dict[int, tuple[str, str, int, int]] = {}  # by the place of their mark
        self._find_asides("footnote", Part.FOOTNOTE_MARKS, Part.FOOTNOTE_TEXTS, self._starts[1])
        self._find_asides("annotation", Part.COMMENT_MARKS, Part.COMMENT_TEXTS, self._starts[4])
        self._find_asides("footnote", Part.ENDNOTE_MARKS, Part.ENDNOTE_TEXTS, self._starts[5])
        self._pictures, self._shapes, self._is_paper_white = _drawings(file)

    def _find_asides(self, kind: str, marks: Part, texts: Part, start: int) -> None:
        is_comment = kind == "annotation"
        places, entries = self._file.places(marks, 30 if is_comment else 2)
        authors = dict(enumerate(name for name, _ in strings(self._file.part(Part.AUTHORS))))
        ranges = pairwise(self._file.places(texts)[0])
        for place, entry, (first, last) in zip(places, entries, ranges, strict=False):
            author = authors.get(u16(entry, 20), "") if is_comment else ""
            self._asides[place] = kind, author, start + first, start + last

    def root(self) -> Group:
        root = self._story("rtf", 0, self._starts[1])
        root.items += self._story("", self._starts[6], self._starts[7]).items
        root.items.append(self._story("header", self._starts[7], self._starts[8]))
        # After six separators of notes, each section has these six.
        kinds = ("header", "header", "footer", "footer", "header", "footer")
        for index, (first, last) in enumerate(pairwise(self._file.places(Part.MARGINS)[0][6:-1])):
            start = self._starts[2]
            root.items.append(self._story(kinds[index % 6], start + first, start + last))
        return root

    def _story(self, name: str, start: int, end: int) -> Group:
        story = Group(name)
        fields: list[Group] = []  # that are open; each holds its instruction, and then its result
        for found in _PARAGRAPH.finditer(self._file.text, start, end):
            self._count_run()
            mark = found.end() - 1
            layout = self._file.paragraph(mark)
            depth = i32(layout[_DEPTH]) if _DEPTH in layout else int(layout.get(_IN_TABLE) == _ON)
            story.items += [Word("pard", None), Word("itap", depth)]
            if _ON in (layout.get(_ENDS_ROW), layout.get(_ENDS_INNER_ROW)):
                story.items.append(_row_end(layout.get(TABLE_LAYOUT, b"\0\0\0"), depth))
                continue
            for places, look in self._file.runs(found.start(), mark, layout):
                self._add_run(story, fields, places, look)
            looks = [look for _, look in self._file.runs(found.start(), mark + 1, layout)]
            story.items.append(self._paragraph_end(layout, looks, found[0][-1]))
        return story

    def _count_run(self) -> None:
        self._runs += 1
        if self._runs > _MOST_RUNS:
            raise MemoryError

    def _paragraph_end(self, layout: Properties, looks: list[Properties], mark: str) -> Group:
        items = _formatting(looks[-1])
        style = u16(layout[STYLE])  # the styles 1 to 9 are the headings
        outline = style - 1 if 1 <= style <= 9 else layout.get(_OUTLINE_LEVEL, b"\x09")[0]
        items.append(Word("outlinelevel", outline))
        is_shown = self._writer.with_hidden or any(look.get(_HIDDEN) != _ON for look in looks)
        if _LIST in layout and is_shown and Word("deleted", 1) not in items:
            level = layout.get(_LIST_LEVEL, b"\0")[0]
            label, _ = self._numbering.next_item(str(i16(layout[_LIST])), str(level), "")
            items += [Word("ilvl", level), Group("listtext", items=[Word("plain", None), label])]
        if mark == "\a":
            return Group(items=[*items, Word("cell", None)])
        ending = "nestcell" if layout.get(_ENDS_INNER_CELL) == _ON else "par"
        return Group(items=[*items, Word(ending, None)])

    def _add_run(self, story: Group, fields: list[Group], places: range, look: Properties) -> None:
        for piece in _PIECE.finditer(self._file.text, places.start, places.stop):
            self._count_run()
            if piece[0] == _FIELD_START:
                fields.append(Group("fldinst"))
            elif piece[0] == _FIELD_RESULT and fields and fields[-1].name == "fldinst":
                # Each run of the result is given the instruction, which may hold a link.
                fields[-1] = Group(items=[fields[-1]])
            elif piece[0] == _FIELD_END and fields:
                fields.pop()
            else:
                self._add_piece(story, fields, piece, look)

    def _add_piece(
        self, story: Group, fields: list[Group], piece: re.Match[str], look: Properties
    ) -> None:
        if piece[0] == _PICTURE and look.get(_IS_FORM) == _ON:
            if fields and "FORM" in fields[-1].text():
                value = self._form_value(i32(look[_LOCATION]))
                story.items.append(Group(items=[*_formatting(look), Word("f", -1), value]))
            return
        if any(field.name == "fldinst" for field in fields):
            if fields[-1].name == "fldinst":
                fields[-1].items.append(piece[0])
            return
        run = Group(items=_formatting(look) + self._content(piece, look))
        if self._is_paper_white and _is_plain_white(look):
            run.items.insert(0, Word("white", 1))
        if fields and fields[-1].text().split()[:1] in (["HYPERLINK"], ["PAGE"]):
            run = Group("field", items=[fields[-1], run])
        story.items.append(run)

    def _content(self, piece: re.Match[str], look: Properties) -> list[Item]:
        if piece.start() in self._asides:
            kind, author, start, end = self._asides.pop(piece.start())
            return [Group("atnauthor", items=[author]), self._story(kind, start, end), piece[0][1:]]
        if piece[0] == _PICTURE and look.get(_IS_OBJECT) == _ON:
            return [Group("object")]
        if piece[0] == _PICTURE and _LOCATION in look:
            return self._inline_picture(self._file.data[i32(look[_LOCATION]) :])
        if piece[0] == _SHAPE and piece.start() in self._shapes:
            return self._shape(self._shapes[piece.start()])
        if _SYMBOL in look:
            font, code = struct.unpack("<HH", look[_SYMBOL])
            return [Word("f", -1), as_drawn(chr(code), self.fonts.get(font, "")) * len(piece[0])]
        return [piece[0] if piece[0] >= " " else _CHARACTERS.get(piece[0], "")]

    def _inline_picture(self, data: memoryview) -> list[Item]:
        body = data[u16(data, 4) : i32(data)]
        if u16(data, 6) == 0x66:  # the name of a file comes first
            body = body[1 + body[0] :]
        whole = BinaryRecord(0, 0, body, is_container=True)
        shapes, stored = whole.children(drawing.SHAPE), whole.children(drawing.STORED_PICTURE)
        if not (shapes and stored):
            return [] if shapes else [_picture(drawing.UNREADABLE, Crop())]
        crop = drawing.crop_of(shapes[0])
        width, height, _, _, left, top, right, bottom = struct.unpack_from("<8h", data, 28)
        if not crop.cuts and width and height:
            crop = Crop(left / width, top / height, right / width, bottom / height)
        return [_picture(drawing.PictureStore(stored, self._file.main).file(1), crop)]

    def _shape(self, shape: BinaryRecord) -> list[Item]:
        members = shape.children(drawing.GROUP, drawing.SHAPE)
        own = members[0] if members else shape  # a group's first shape has its settings
        if drawing.is_hidden(own) and not self._writer.builder.hidden(HIDDEN_SHAPES):
            return []
        if members:
            return [item for one in members[1:] for item in self._shape(one)]
        file = self._pictures.of(shape)
        return [_picture(file, drawing.crop_of(shape))] if file else []

    def _form_value(self, location: int) -> str:
        data = self._file.data[location + u16(self._file.data, location + 4) :]
        chosen, kind = divmod(data[4] & 0x7F, 4)
        if kind == 0:  # text, which is the field's result
            return ""
        _, rest = next(strings(data[10:], ending=2))  # after its name
        if chosen == _UNSET:
            chosen = u16(rest)
        if kind == 1:
            return check_box(ticked=chosen == 1)
        *_, (_, rest) = islice(strings(rest[2:], ending=2), 5)  # after its help and its macros
        entries = dict(enumerate(text for text, _ in islice(strings(rest[6:]), u16(rest, 2))))
        return entries.get(chosen, "")


def _formatting(look: Properties) -> list[Item]:
    words: list[Item] = [Word(name, 1) for code, name in _SWITCHES.items() if look.get(code) == _ON]
    if script := {b"\1": "super", b"\2": "sub"}.get(look.get(_SCRIPT, b"")):
        words.append(Word(script, None))
    if shift := i16(look.get(_SHIFT, b"\0\0")):
        words.append(Word("up" if shift > 0 else "dn", abs(shift)))
    if _SIZE in look and _IS_RIGHT_TO_LEFT not in look:  # which has a size of its own
        words.append(Word("fs", u16(look[_SIZE])))
    if _FONT in look:
        words.append(Word("f", u16(look[_FONT])))
    return words


def _is_plain_white(look: Properties) -> bool:
    is_white = look.get(_OLD_COLOUR) == b"\x08"
    if _COLOUR in look:
        is_white = look[_COLOUR] == b"\xff\xff\xff\0"
    paints = (look[code] for code in _PAINT if code in look)
    return is_white and not any(any(paint) and paint != _NO_SHADING for paint in paints)


def _row_end(layout: bytes, depth: int) -> Group:
    """The layout has the count of cells, their edges, and then 20 bytes for each."""
    left, *rights = struct.unpack_from(f"<{layout[0] + 1}h", layout, 1)
    cells = layout[3 + 2 * len(rights) :]
    items: list[Item] = [Word("trowd", None), Word("trleft", left)]
    for index, right in enumerate(rights):
        if 20 * index < len(cells) and cells[20 * index] & 0x60 == 0x20:
            items.append(Word("clvmrg", None))
        items.append(Word("cellx", right))
    if depth > 1:
        return Group("nesttableprops", items=[*items, Word("nestrow", None)])
    return Group(items=[*items, Word("row", None)])


def _picture(file: bytes, crop: Crop) -> Group:
    whole = 100_000
    words: list[Item] = [Word("picwgoal", whole), Word("pichgoal", whole)]
    words += [
        Word(f"piccrop{side}", round(cut * whole)) for side, cut in zip("ltrb", crop, strict=False)
    ]
    return Group("pict", items=[*words, file])


def _fonts(data: memoryview) -> dict[int | None, str]:
    fonts: dict[int | None, str] = {}
    at = 4
    while at < len(data):
        fonts[len(fonts)] = utf16(data[at + 40 : at + 1 + data[at]]).partition("\0")[0]
        at += 1 + data[at]
    return fonts


def _drawings(file: WordFile) -> tuple[drawing.PictureStore, dict[int, BinaryRecord], bool]:
    """The store of pictures, the body's floating shapes by the place of their mark, and whether
    all text is sure to have white paper behind it.
    """
    data = file.part(Part.DRAWINGS)
    if not data:
        return drawing.PictureStore([], file.main), {}, True
    store = drawing.record_at(data, 0)
    by_id = {}
    is_white = not (file.part(Part.SHAPE_MARKS) or file.part(Part.MARGIN_SHAPE_MARKS))
    at = 8 + len(store.body)
    while at + 9 <= len(data):
        layer = drawing.record_at(data, at + 1)  # after a byte for the body or the margins
        at += 9 + len(layer.body)
        for background in map(drawing.settings, layer.children(drawing.SHAPE)):
            colour = background.get(drawing.FILL_COLOUR, 0xFFFFFF)
            if background.get(drawing.FILL_KIND) or colour != 0xFFFFFF:
                is_white = False
        for group in layer.children(drawing.GROUP):
            for shape in group.children():
                for name in islice(shape.find(0xF00A), 1):
                    by_id[i32(name.body)] = shape
    places, entries = file.places(Part.SHAPE_MARKS, 26)
    marks = zip(places, map(i32, entries), strict=False)
    shapes = {place: by_id[key] for place, key in marks if key in by_id}
    return (
        drawing.PictureStore(list(store.find(drawing.STORED_PICTURE)), file.main),
        shapes,
        is_white,
    )
