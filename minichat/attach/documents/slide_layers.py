"""What lies under and over the text of a slide, in any format. Lengths are in points."""

import math
from typing import NamedTuple

from minichat.attach.documents.colours import BLACK, CLEAR, COVERED, UNKNOWN
from minichat.attach.documents.rich_text.writer import Writer
from minichat.core.language import phrase

_MOST_PAIRS = 250_000  # of a text and a shape. A slide with more is a map or a plot
_FAR = 1e9
_BLACK_BOX = phrase("a black box may cover some text, which is sent all the same")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, other: "Box") -> bool:
        is_across = self.left <= other.left and other.right <= self.right
        return is_across and self.top <= other.top and other.bottom <= self.bottom

    def overlaps(self, other: "Box") -> bool:
        is_beside = other.right <= self.left or other.left >= self.right
        return not is_beside and other.bottom > self.top and other.top < self.bottom

    def grown(self, across: float, down: float) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def inside(self, left: float, top: float, right: float, bottom: float) -> "Box":
        return Box(self.left + left, self.top + top, self.right - right, self.bottom - bottom)

    def turned(self, degrees: float) -> "Box":
        """What it reaches when it is turned about its middle."""
        if not degrees or self == ANYWHERE:
            return self
        cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
        width, height = self.width * cos + self.height * sin, self.width * sin + self.height * cos
        return self.grown((width - self.width) / 2, (height - self.height) / 2)

    def placed(self, inner: "Box", outer: "Box") -> "Box":
        """A group's members are measured in its `inner` box, which is drawn as `outer`."""
        if ANYWHERE in (self, inner, outer) or not (inner.width and inner.height):
            return ANYWHERE
        across, down = outer.width / inner.width, outer.height / inner.height
        left = outer.left + (self.left - inner.left) * across
        top = outer.top + (self.top - inner.top) * down
        return Box(left, top, left + self.width * across, top + self.height * down)


ANYWHERE = Box(-_FAR, -_FAR, _FAR, _FAR)
Line = tuple[str, float]  # a paragraph's text, and the size of its largest letters


class Layer(NamedTuple):
    """One shape. By default nothing is known of it, as of one that is animated."""

    box: Box = ANYWHERE
    fill: str = UNKNOWN  # any known colour is opaque
    is_rectangle: bool = False  # its fill reaches all of its box
    text: Box | None = None  # where its text may be


def text_area(frame: Box, lines: list[Line], *, wraps: bool, is_fitted: bool) -> Box | None:
    """The frame, and as far as its text may run over it. Only the fonts could tell exactly."""
    if not any(text.strip() for text, _ in lines):
        return None
    # Scripts say that a frame fits its text without measuring it, so that only earns some trust.
    scale = 0.75 if is_fitted else 1
    width, height = 0.0, -0.3 * scale * lines[0][1]  # no spacing comes above the first line
    for text, size in lines:
        for line in text.split("\n"):
            length = scale * size * sum(map(_letter_width, line))
            rows = 1 + length // max(frame.width, 1) if wraps else 1
            width = max(width, length / rows)
            height += 1.5 * scale * size * rows
    return frame.grown(max(width - frame.width, 0), max(height - frame.height, 0))


def _letter_width(letter: str) -> float:
    if letter in "mwMW" or letter > "\u10ff":
        return 1
    return 0.75 if letter.isupper() else 0.55


def grounds(layers: list[Layer], paper: str, writer: Writer) -> list[str]:
    """For each layer, from the bottom up, the colour behind its text, or COVERED."""
    found = [UNKNOWN] * len(layers)
    texts = {index: one.text for index, one in enumerate(layers) if one.text}
    if len(texts) * len(layers) > _MOST_PAIRS:
        return found
    for index, area in texts.items():
        covers = [one for one in layers[index + 1 :] if _is_opaque(one) and one.box.overlaps(area)]
        if any(one.box.holds(area) for one in covers):
            found[index] = COVERED
            continue
        if area != ANYWHERE and any(one.fill == BLACK and not one.text for one in covers):
            writer.change(_BLACK_BOX)
        # A shape of any outline keeps its own text inside its fill.
        own = layers[index]._replace(is_rectangle=True)
        found[index] = _ground(area, [*layers[:index], own], paper)
    return found


def _is_opaque(layer: Layer) -> bool:
    return layer.is_rectangle and layer.fill not in (CLEAR, UNKNOWN) and layer.box != ANYWHERE


def _ground(area: Box, layers: list[Layer], paper: str) -> str:
    colours = set()
    for one in reversed(layers):
        if one.fill != CLEAR and one.box.overlaps(area):
            colours.add(one.fill)
            if _is_opaque(one) and one.box.holds(area):
                break
    else:
        colours.add(paper)
    return colours.pop() if len(colours) == 1 else UNKNOWN
