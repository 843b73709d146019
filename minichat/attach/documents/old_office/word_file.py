"""The streams of a .doc: its text, and the formatting of each place in it."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from minichat.attach.documents.old_office.records import i32, u16, utf16

Properties = dict[int, bytes]  # each operand, by its code

TABLE_LAYOUT = 0xD608
STYLE = 0x4600
_CHARACTER_STYLE = 0x4A30
_KEPT_ELSEWHERE = (0x6646, 0x646B)  # properties that were too long for their page
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # by a code's top three bits; 0 if it says its own
_AS_STYLE, _AGAINST_STYLE = b"\x80", b"\x81"
_NARROW = 1 << 30  # in a piece's offset
_PAGE = 512
_MOST_CHARACTERS = 10_000_000


class Part(IntEnum):
    """Where the file's head lists each structure of the table stream."""

    STYLES = 1
    FOOTNOTE_MARKS = 2
    FOOTNOTE_TEXTS = 3
    COMMENT_MARKS = 4
    COMMENT_TEXTS = 5
    MARGINS = 11
    CHARACTER_PAGES = 12
    PARAGRAPH_PAGES = 13
    FONTS = 15
    PIECES = 33
    AUTHORS = 36
    SHAPE_MARKS = 40
    MARGIN_SHAPE_MARKS = 41
    ENDNOTE_MARKS = 46
    ENDNOTE_TEXTS = 47
    DRAWINGS = 50
    LISTS = 73
    LIST_USES = 74


class _Piece(NamedTuple):
    start: int  # in the text
    offset: int  # in the stream
    width: int  # of a character


class WordFile:
    def __init__(self, main: bytes, table: bytes, data: bytes) -> None:
        self.main, self.table, self.data = memoryview(main), memoryview(table), memoryview(data)
        self._pieces: list[_Piece] = []
        self.text = self._read_pieces()
        self._styles = self._read_styles()
        self._characters = self._read_pages(Part.CHARACTER_PAGES, 1)
        self._paragraphs = self._read_pages(Part.PARAGRAPH_PAGES, 13)

    def offset(self, part: Part) -> int:
        return i32(self.main, 0x9A + 8 * part)

    def part(self, part: Part) -> memoryview:
        return self.table[self.offset(part) :][: i32(self.main, 0x9E + 8 * part)]

    def places(self, part: Part, size: int = 0) -> tuple[list[int], list[memoryview]]:
        """A list of places in the text, and an entry of this size for each but the last."""
        return _places(self.part(part), size)

    def _read_pieces(self) -> str:
        data = self.part(Part.PIECES)
        while data[0] == 1:  # the formatting of a fast save
            data = data[3 + u16(data, 1) :]
        starts, entries = _places(data[5 : 5 + i32(data, 1)], 8)
        if starts[-1] > len(self.main) or starts != sorted(starts):
            raise ValueError("more text than bytes")
        if starts[-1] > _MOST_CHARACTERS:
            raise MemoryError
        texts = []
        for (start, end), entry in zip(pairwise(starts), entries, strict=True):
            offset = i32(entry, 2)
            if offset & _NARROW:
                self._pieces.append(_Piece(start, (offset - _NARROW) // 2, 1))
                raw = self.main[self._pieces[-1].offset :][: end - start]
                texts.append(str(raw, "cp1252", "replace"))
            else:
                self._pieces.append(_Piece(start, offset, 2))
                texts.append(utf16(self.main[offset:][: 2 * (end - start)]))
        return "".join(texts)

    def _read_pages(self, part: Part, entry_size: int) -> list[tuple[int, memoryview]]:
        """Each run's end in the stream, with its properties."""
        runs = []
        for number in {i32(entry) for entry in self.places(part, 4)[1]}:
            page = self.main[number * _PAGE :][:_PAGE]
            count = page[-1]
            for index in range(count):
                at = 2 * page[4 * (count + 1) + index * entry_size]
                found = page[:0]
                if at and part == Part.CHARACTER_PAGES:
                    found = page[at + 1 :][: page[at]]
                elif at and page[at]:
                    found = page[at + 1 :][: 2 * page[at] - 1]
                elif at:
                    found = page[at + 2 :][: 2 * page[at + 1]]
                runs.append((i32(page, 4 * index + 4), found))
        return sorted(runs, key=lambda run: run[0])

    def _read_styles(self) -> dict[int, tuple[int, Properties]]:
        """Each style's parent, and its own properties."""
        data, styles = self.part(Part.STYLES), {}
        at = 2 + u16(data)
        for index in range(u16(data, 2)):
            style = data[at + 2 :][: u16(data, at)]
            at += 2 + len(style)
            if not style:
                continue
            parent, kind = divmod(u16(style, 2), 16)
            rest = style[u16(data, 4) :]
            rest = rest[4 + 2 * u16(rest) :]  # after its name
            own: Properties = {}
            if kind == 1 and len(rest) >= 2:  # of paragraphs, whose characters' properties follow
                own |= properties(rest[4 : 2 + u16(rest)])
                rest = rest[2 + u16(rest) + u16(rest) % 2 :]
            if kind in (1, 2) and len(rest) >= 2:
                own |= properties(rest[2 : 2 + u16(rest)])
            styles[index] = parent, own
        return styles

    def style(self, index: int) -> Properties:
        found: Properties = {}
        seen = set()
        while index in self._styles and index not in seen:
            seen.add(index)
            index, own = self._styles[index]
            found = own | found
        return {code: b"\1" if on == _AGAINST_STYLE else on for code, on in found.items()}

    def _run_at(self, runs: list[tuple[int, memoryview]], place: int) -> tuple[memoryview, int]:
        """Its properties, and the place where it ends."""
        following = bisect_right(self._pieces, place, key=lambda piece: piece.start)
        start, offset, width = self._pieces[following - 1]
        end = self._pieces[following].start if following < len(self._pieces) else len(self.text)
        index = bisect_right(runs, offset + (place - start) * width, key=lambda run: run[0])
        if index == len(runs):
            return self.main[:0], end
        run_end, found = runs[index]
        return found, max(min(end, start + (run_end - offset) // width), place + 1)

    def paragraph(self, mark: int) -> Properties:
        """Of the one that ends here, on top of those of its style."""
        found, _ = self._run_at(self._paragraphs, mark)
        own = properties(found[2:])
        for code in _KEPT_ELSEWHERE:
            if code in own:
                at = i32(own[code])
                own |= properties(self.data[at + 2 :][: u16(self.data, at)])
        style = bytes(found[:2]) or b"\0\0"
        return self.style(u16(style)) | own | {STYLE: style}

    def runs(
        self, start: int, end: int, inherited: Properties
    ) -> Iterator[tuple[range, Properties]]:
        while start < end:
            found, run_end = self._run_at(self._characters, start)
            own = properties(found)
            merged = dict(inherited)
            if _CHARACTER_STYLE in own:
                merged |= self.style(u16(own[_CHARACTER_STYLE]))
            for code, operand in own.items():
                if operand == _AGAINST_STYLE:
                    merged[code] = bytes([merged.get(code) != b"\1"])
                elif operand != _AS_STYLE:
                    merged[code] = operand
            yield range(start, min(run_end, end)), merged
            start = run_end


def properties(data: memoryview) -> Properties:
    found, at = {}, 0
    while at + 3 <= len(data):
        code = u16(data, at)
        at += 2
        size = _OPERAND_SIZES[code >> 13]
        if code == TABLE_LAYOUT:
            size, at = max(u16(data, at) - 1, 0), at + 2
        elif not size:
            size, at = data[at], at + 1
        found[code] = bytes(data[at : at + size])
        at += size
    return found


def _places(data: memoryview, size: int) -> tuple[list[int], list[memoryview]]:
    if not data:
        return [], []
    count = (len(data) - 4) // (4 + size)
    entries = data[4 * (count + 1) :]
    places = list(struct.unpack_from(f"<{count + 1}i", data))
    return places, [entries[size * index :][:size] for index in range(count)]


def strings(data: memoryview, *, ending: int = 0) -> Iterator[tuple[str, memoryview]]:
    """Texts that each begin with their length, and what is left after each."""
    while len(data) >= 2:
        end = 2 + 2 * u16(data)
        text, data = utf16(data[2:end]), data[end + ending :]
        yield text, data
