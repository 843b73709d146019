"""One frame of a recording, in the forms in which it is compared with others.

Distances are in pixels of `Sample.grey`, which is at most 1,000 long. Levels are out of 255.
"""

import math
from functools import cached_property

import av
from PIL import Image, ImageChops

from minichat.attach.video.stills.mask import Box, Mask

CHANGE = 24  # a smaller difference is taken for the noise of compression

_LONGEST_SIDE = 1000
_INK, _STRONG_INK = 28, 56  # the contrast of an edge
_COLOUR_CELL = 4
_THIRDS = [level // 3 for level in range(256)]
_LARGE_PRINT = 8  # half the height of a line that is surely legible
# A screen is nearly all of flat colour, or partly so and with text on that.
_ALL_FLAT, _SOME_FLAT, _SOME_TEXT = 0.8, 0.12, 0.002


class Sample:
    def __init__(
        self, time: float, frame: av.VideoFrame, luma: Image.Image, redness: Image.Image
    ) -> None:
        self.time = time
        self.frame = frame
        self.luma = luma
        self.factor = math.ceil(max(luma.size) / _LONGEST_SIDE)
        self._redness = redness
        width = max(luma.width // self.factor // 8 * 8, 8)
        self.size = width, max(luma.height // self.factor, 1)
        self.unit = max(max(self.size) // 64, 4)  # about three letters of small print

    @cached_property
    def grey(self) -> Image.Image:
        return self.shifted(0, 0)

    def shifted(self, right: int, down: int) -> Image.Image:
        """`grey` as it would be if the frame were moved by this many of its own pixels."""
        width, height = (side * self.factor for side in self.size)
        box = -right, -down, width - right, height - down
        if right or down or width > self.luma.width or height > self.luma.height:
            return self.luma.crop(box).reduce(self.factor)
        return self.luma.reduce(self.factor, box)

    @cached_property
    def redness(self) -> Image.Image:
        """Red and green can have the same grey."""
        return self._redness.reduce(_COLOUR_CELL)

    @cached_property
    def edges(self) -> Image.Image:
        return edges_of(self.grey)

    def unlike(self, grey: Image.Image) -> Mask:
        """Where another picture differs by more than a fraction of a pixel's shift explains."""
        return Mask.above(
            ImageChops.subtract(ImageChops.difference(grey, self.grey), self._slack), CHANGE
        )

    @cached_property
    def _slack(self) -> Image.Image:
        either_side = ImageChops.lighter(self.edges, ImageChops.offset(self.edges, -1, -1))
        return either_side.point(_THIRDS)

    @cached_property
    def text(self) -> Mask:
        return text_of(self._strong)

    @cached_property
    def photos(self) -> Mask:
        """Stretches of faint texture, such as a face has, and all that is close to them."""
        faint = Mask.full(self.size) - self._flat - self._strong.grown(3, 3)
        return faint.shrunk(3, 3).grown(self.unit, self.unit)

    @cached_property
    def is_screen(self) -> bool:
        flat = self._flat.share
        if flat < _SOME_FLAT or flat >= _ALL_FLAT:
            return flat >= _ALL_FLAT
        return wide_parts(self.text - self.photos, self.unit).share >= _SOME_TEXT

    def smallest_print(self, box: Box) -> int:
        """The height of the lowest line of text in a box, in the frame's own pixels."""
        ink = (ink_of(self.edges) & Mask.of_box(self.size, box)) - (self.photos - self.text)
        lines = ink.grown(2, 0).shrunk(2, 1).grown(0, 1)  # without rules, which are thinner
        for reach in range(2, _LARGE_PRINT):
            taller = lines.shrunk(0, reach).grown(self.unit, 2 * reach)
            if wide_parts(lines - taller, self.unit):
                break
        return (2 * reach - 2) * self.factor

    @cached_property
    def _strong(self) -> Mask:
        return strong_edges(self.edges)

    @cached_property
    def _flat(self) -> Mask:
        """A camera's picture has noise and shading nearly everywhere."""
        return Mask.full(self.size) - Mask.above(self.edges, 1).grown(2, 2)


def edges_of(grey: Image.Image) -> Image.Image:
    """How much each pixel differs from the one to its left, or from the one above."""
    across = ImageChops.difference(grey, ImageChops.offset(grey, 1, 0))
    down = ImageChops.difference(grey, ImageChops.offset(grey, 0, 1))
    edges = ImageChops.lighter(across, down)
    # The first column and row were compared with the last.
    edges.paste(0, (0, 0, 1, grey.height))
    edges.paste(0, (0, 0, grey.width, 1))
    return edges


def ink_of(edges: Image.Image) -> Mask:
    """All that there is to see: text, lines and the detail of pictures."""
    return Mask.above(edges, _INK)


def strong_edges(edges: Image.Image) -> Mask:
    return Mask.above(edges, _STRONG_INK)


def text_of(strong: Mask) -> Mask:
    """Where strong edges lie close together. An outline is too thin for that."""
    return strong.grown(2, 0).shrunk(2, 1).grown(2, 2)


def differing(one: Image.Image, other: Image.Image, level: int = CHANGE) -> Mask:
    return Mask.above(ImageChops.difference(one, other), level)


def wide_parts(mask: Mask, length: int) -> Mask:
    """The runs that are about this wide or more, as a word is and a pointer is not."""
    gap = max(length // 5, 2)
    reach = length // 2 + gap
    return mask & mask.grown(gap, 1).shrunk(reach, 0).grown(reach, 2)


def line_count(mask: Mask) -> int:
    """How many bands of rows it lies in."""
    width = mask.size[0]
    rows = mask.grown(width, 1)
    return (rows - rows.moved(0, 1)).count // width


def tall_parts(mask: Mask, length: int) -> Mask:
    gap = length // 4
    reach = length // 2 + gap
    return mask & mask.grown(1, gap).shrunk(0, reach).grown(2, reach)
