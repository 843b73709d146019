"""The colours of a .ppt slide, and what lies under and over its text."""

import struct
from collections.abc import Callable, Iterator

from minichat.attach.documents.colours import CLEAR, UNKNOWN
from minichat.attach.documents.old_office import records as drawing
from minichat.attach.documents.old_office.records import BinaryRecord, u16
from minichat.attach.documents.rich_text.writer import Writer
from minichat.attach.documents.slide_layers import ANYWHERE, Box, Layer, Line, grounds, text_area

SLIDE_FACTS, PLACE_IN_GROUP, EXTENSION = 1007, 0xF00F, 5003
_SCHEME, _OLD_ANIMATION, _ANIMATED_SHAPE = 2032, 4116, 0x2AFB
_DRAWING, _GROUP_SPACE, _SHAPE_FACTS, _PLACE = 0xF002, 0xF009, 0xF00A, 0xF010
_MASTER_SHAPES, _MASTER_SCHEME, _MASTER_BACKGROUND = 1, 2, 4  # what a slide takes over
_ANGLE, _WRAP, _TEXT_FLOW, _OPACITY, _FILL_FLAGS, _LINE_WIDTH = 4, 0x85, 0x88, 0x182, 0x1BF, 0x1CB
_TEXT_FLAGS, _SHADOW_FLAGS = 0xBF, 0x23F
_IS_FILLED, _SAYS_IF_FILLED, _FLIPPED, _NO_WRAP, _OPAQUE = 0x10, 0x100000, 0xC0, 2, 0x10000
_RECTANGLES, _PICTURE_FRAME = (1, 202), 75  # kinds of shape
_THICK_LINE = 76_200  # six points
_PER_POINT = 8


class SlideColours:
    """`pages` are the slide and then its masters."""

    def __init__(self, pages: list[BinaryRecord]) -> None:
        self._pages = pages
        schemes = self._inherited(_MASTER_SCHEME)[-1].children(_SCHEME)
        self._scheme = next((bytes(one.body) for one in schemes if one.instance == 1), b"")

    def ink(self, colour: int) -> str:
        """Its last byte is a place in the scheme, or says that the others are the colour."""
        data = struct.pack("<i", colour)
        return data[:3].hex() if data[3] == 0xFE else self._from_scheme(data[3])

    def grounds(
        self, lines_of: Callable[[BinaryRecord], list[Line]], writer: Writer
    ) -> dict[BinaryRecord, str]:
        """For each shape, the colour behind its text."""
        slide, *masters = self._inherited(_MASTER_SHAPES)
        timing = (one for part in slide.find(EXTENSION) for one in part.find(_ANIMATED_SHAPE))
        if any(timing) or any(slide.find(_OLD_ANIMATION)):
            return {}  # any shape may come, go or move
        layers = [
            self._layer(shape, box, [])._replace(is_rectangle=False)  # a placeholder isn't drawn
            for master in reversed(masters)
            for shape, box in _shapes(master)
        ]
        first, shapes = len(layers), list(_shapes(slide))
        layers += (self._layer(shape, box, lines_of(shape)) for shape, box in shapes)
        page = self._inherited(_MASTER_BACKGROUND)[-1]
        backgrounds = (one for part in page.find(_DRAWING) for one in part.children(drawing.SHAPE))
        paper = next(map(self._fill, backgrounds), UNKNOWN)
        found = grounds(layers, paper, writer)[first:]
        return {shape: ground for (shape, _), ground in zip(shapes, found, strict=True)}

    def _inherited(self, flag: int) -> list[BinaryRecord]:
        """The slide, and the masters that it follows in this."""
        for count, page in enumerate(self._pages, 1):
            if not any(u16(one.body, 20) & flag for one in page.children(SLIDE_FACTS)):
                return self._pages[:count]
        return self._pages

    def _from_scheme(self, index: int) -> str:
        return self._scheme[4 * index : 4 * index + 3].hex()

    def _fill(self, shape: BinaryRecord) -> str:
        found = drawing.settings(shape)
        if drawing.PICTURE in found or found.get(_LINE_WIDTH, 0) > _THICK_LINE:
            return UNKNOWN
        flags = found.get(_FILL_FLAGS, 0)
        if flags & _SAYS_IF_FILLED and not flags & _IS_FILLED:
            return CLEAR
        is_plain = not found.get(drawing.FILL_KIND) and found.get(_OPACITY, _OPAQUE) == _OPAQUE
        if not (is_plain and flags & _IS_FILLED):
            return UNKNOWN
        data = struct.pack("<i", found.get(drawing.FILL_COLOUR, 0xFFFFFF))
        if data[3] == 8:
            return self._from_scheme(data[0])
        return data[:3].hex() if data[3] in (0, 2, 4) else UNKNOWN

    def _layer(self, shape: BinaryRecord, box: Box, lines: list[Line]) -> Layer:
        found = drawing.settings(shape)
        kinds = [one.instance for one in shape.children(_SHAPE_FACTS)]
        if found.get(_ANGLE) or found.get(_TEXT_FLOW):
            angle = (found.get(_ANGLE, 0) / 65_536 + 45) % 90 - 45  # its box has the quarter turns
            return Layer(box.turned(angle), CLEAR if self._fill(shape) == CLEAR else UNKNOWN)
        if _PICTURE_FRAME in kinds:
            return Layer(box)
        area = text_area(
            box.grown(-7.2, -3.6) if found.keys().isdisjoint(range(0x81, 0x85)) else box,  # insets
            lines,
            wraps=found.get(_WRAP) != _NO_WRAP,
            is_fitted=bool(found.get(_TEXT_FLAGS, 0) & 2),
        )
        if area and found.get(_SHADOW_FLAGS, 0) & 2:  # which letters cast too
            area = None
        return Layer(box, self._fill(shape), any(kind in _RECTANGLES for kind in kinds), area)


def _shapes(page: BinaryRecord) -> Iterator[tuple[BinaryRecord, Box]]:
    for group in page.find(drawing.GROUP):
        yield from _members(group, ANYWHERE, ANYWHERE)


def _members(group: BinaryRecord, inner: Box, outer: Box) -> Iterator[tuple[BinaryRecord, Box]]:
    """The shapes that are drawn, each with its place on the slide."""
    for shape in group.children(drawing.GROUP, drawing.SHAPE)[1:]:
        own = next(iter(shape.children(drawing.SHAPE)), shape)  # a group's first has its settings
        if drawing.is_hidden(own):
            continue
        box = _box(own, PLACE_IN_GROUP).placed(inner, outer)
        for place in own.children(_PLACE):
            edges = struct.unpack_from("<4h" if len(place.body) < 16 else "<4i", place.body)
            top, left, right, bottom = (edge / _PER_POINT for edge in edges)
            box = Box(left, top, right, bottom)
        if shape.kind == drawing.SHAPE:
            yield shape, box
            continue
        is_flipped = any(u16(one.body, 4) & _FLIPPED for one in own.children(_SHAPE_FACTS))
        is_turned = is_flipped or drawing.settings(own).get(_ANGLE)
        yield from _members(shape, _box(own, _GROUP_SPACE), ANYWHERE if is_turned else box)


def _box(shape: BinaryRecord, kind: int) -> Box:
    boxes = (Box(*struct.unpack_from("<4i", one.body)) for one in shape.children(kind))
    return next(boxes, ANYWHERE)
