"""A page's text in runs: stretches of one line that have one font, size and baseline.

Asking PDFium about every character would take ten times as long as reading the page, so a run
is measured at its two ends.
"""

import ctypes
import math
import re
import struct
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from minichat.attach.documents.pdf import calls
from minichat.attach.documents.pdf.objects import Rectangle

LINE_END_HYPHEN = "\ufffe"  # PDFium's stand-in, where it has joined the two lines
COLUMN_GAP = 0.9  # times the font's size. Spaces between words stay under it
_LINE = re.compile(r"\ufffe|\S(?:[^\r\n\ufffe]*\S)?")
_SPACE = re.compile(r"\s+")
_DIGIT = re.compile(r"\d")
_BOX, _TURN = struct.Struct("4f"), struct.Struct("4f8x")  # quicker than reading each field
_LETTER_WIDTH = 0.52  # times the font's size. Prose averages less


class Run(NamedTuple):
    start: int  # in the page's characters
    end: int
    text: str
    source: bytes  # its key in `PageObjects.texts`
    box: Rectangle  # on the page
    size: float
    # The rest are measured along and across its own direction, which may be turned.
    angle: int
    left: float
    right: float
    baseline: float


class PageText:
    def __init__(self, letters: pdfium.PdfTextPage, text: str) -> None:
        self._handle = letters.raw
        count = letters.count_chars()
        # PDFium leaves some characters out of its text, and places must match its numbers.
        self.characters = text if len(text) == count else "".join(map(self._at, range(count)))
        self._rectangle, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._to_rectangle, self._to_matrix = map(ctypes.byref, (self._rectangle, self._matrix))
        self._to_x, self._to_y = ctypes.byref(self._x), ctypes.byref(self._y)

    def runs(self) -> list[Run]:
        found = []
        for line in _LINE.finditer(self.characters):
            for start, end, source in self._stretches(*line.span()):
                found += self._split_at_gaps(self.run(start, end, source))
        return found

    def run(self, start: int, end: int, source: bytes) -> Run:
        """Most of a book's time goes here, so it avoids `min`, `max` and needless objects."""
        handle = self._handle
        calls.character_matrix(handle, start, self._to_matrix)
        a, b, c, d = _TURN.unpack(self._matrix)
        calls.character_origin(handle, start, self._to_x, self._to_y)
        calls.character_box(handle, start, self._to_rectangle)
        left, top, right, bottom = _BOX.unpack(self._rectangle)
        size = abs(calls.font_size(handle, start)) * math.hypot(c, d)
        if size < 2:  # a font of drawn shapes has a scale of its own
            size = max(top - bottom, right - left, 1)
        calls.character_box(handle, end - 1, self._to_rectangle)
        last_left, last_top, last_right, last_bottom = _BOX.unpack(self._rectangle)
        if last_left < left:
            left = last_left
        if last_right > right:
            right = last_right
        if last_bottom < bottom:
            bottom = last_bottom
        if last_top > top:
            top = last_top
        box = Rectangle(left, bottom, right, top)
        angle = round(math.degrees(math.atan2(b, a))) if b or a < 0 else 0
        baseline = self._y.value
        if angle:
            cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
            along = [x * cos + y * sin for x in (left, right) for y in (bottom, top)]
            left, right, baseline = min(along), max(along), baseline * cos - self._x.value * sin
        text = self.characters[start:end]
        return Run(start, end, text, source, box, size, angle, left, right, baseline)

    def box(self, index: int) -> Rectangle:
        """The room that a character takes in its line."""
        found = self._rectangle
        calls.character_box(self._handle, index, self._to_rectangle)
        return Rectangle(found.left, found.bottom, found.right, found.top)

    def ink(self, index: int) -> Rectangle:
        left, right, bottom, top = (ctypes.c_double() for _ in range(4))
        raw.FPDFText_GetCharBox(self._handle, index, left, right, bottom, top)
        return Rectangle(left.value, bottom.value, right.value, top.value)

    def _at(self, index: int) -> str:
        code = raw.FPDFText_GetUnicode(self._handle, index)
        if code == 2 and raw.FPDFText_IsHyphen(self._handle, index):
            return LINE_END_HYPHEN
        return chr(code) if code < 0x110000 else "\ufffd"

    def _source(self, index: int) -> bytes:
        # A space may be PDFium's own, which belongs to no object.
        while self.characters[index].isspace():
            index -= 1
        return bytes(calls.character_object(self._handle, index))

    def _stretches(self, start: int, end: int) -> list[tuple[int, int, bytes]]:
        """The parts of a line that each come from one object, found by halving."""
        last = self._source(end - 1)
        found: list[tuple[int, int, bytes]] = []
        while start < end:
            source = self._source(start)
            if source == last:
                return [*found, (start, end, source)]
            inside, outside = start, end - 1
            step = 1  # many programs write an object for each word or letter
            while outside - inside > 1:
                middle = min(inside + step, (inside + outside) // 2)
                step *= 4
                if self._source(middle) == source:
                    inside = middle
                else:
                    outside = middle
            found.append((start, start + len(self.characters[start:outside].rstrip()), source))
            start = outside
        return found

    def _split_at_gaps(self, run: Run) -> list[Run]:
        """One object may hold a whole row of a table."""
        is_loose = run.right - run.left > _LETTER_WIDTH * run.size * len(run.text)
        if " " not in run.text or not (is_loose or _DIGIT.search(run.text)):
            return [run]
        pieces, start = [], run.start
        for space in _SPACE.finditer(self.characters, run.start, run.end):
            before, after = self.box(space.start() - 1), self.box(space.end())
            gap = max(after.left - before.right, after.bottom - before.top)
            gap = max(gap, before.left - after.right, before.bottom - after.top)
            if gap > COLUMN_GAP * run.size:
                pieces.append(self.run(start, space.start(), run.source))
                start = space.end()
        return [*pieces, self.run(start, run.end, run.source)] if pieces else [run]
