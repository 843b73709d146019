"""Finding the text of an .odp slide that is tiny, covered, or the colour of its background."""

import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import CLEAR, UNKNOWN, WHITE
from minichat.attach.documents.open_document.styles import DocumentStyles, filled, points
from minichat.attach.documents.rich_text.tree import child, number
from minichat.attach.documents.rich_text.writer import Writer
from minichat.attach.documents.slide_layers import ANYWHERE, Box, Layer, grounds, text_area

_NOT_DRAWN = ("notes", "forms", "par", "seq", "animations", "annotation", "title", "desc", "theme")
_NOT_DRAWN_IN_MASTER = ("title", "subtitle", "outline")  # classes, which only lend their styles
_CONTENT = ("image", "object", "object-ole", "plugin", "table")
_RECTANGLES = ("rectangle", "ooxml-rect", "mso-spt202")
_TURN = re.compile(r"rotate ?\((\S+)\) translate ?\((\S+) (\S+)\)")
_THICK_LINE = 6
_USUAL_SIZE = 18


def unseen_text(
    page: Element,
    styles: DocumentStyles,
    master: Element,
    master_styles: DocumentStyles,
    writer: Writer,
) -> Iterator[Element]:
    paper, layers = WHITE, []
    for one, sheet in ((master, master_styles), (page, styles)):
        look = sheet.properties("drawing-page", one.get("style-name", ""))
        paper = filled(look, paper)
    if look.get("background-visible") == "false":
        paper = UNKNOWN
    for shape, _ in _members(master, set()):
        if shape.get("class") not in _NOT_DRAWN_IN_MASTER:
            # A slide may switch these off, so none of them is sure to hide the paper.
            layers.append(_layer(shape, master_styles)._replace(is_rectangle=False, text=None))

    targets = {one.get("targetElement") or one.get("shape-id") for one in page.iter()} - {None}
    shapes, first = [], len(layers)
    for shape, is_animated in _members(page, targets):
        layer = _layer(shape, styles)
        if is_animated:  # it may come, go or move
            layer = Layer(fill=CLEAR if layer.fill == CLEAR else UNKNOWN)
        shapes.append(shape)
        layers.append(layer)
    for shape, layer, ground in zip(
        shapes, layers[first:], grounds(layers, paper, writer)[first:], strict=True
    ):
        if layer.box != ANYWHERE or layer.text:
            yield from styles.unseen_in_shape(shape, ground)


def _members(group: Element, targets: set[str | None]) -> Iterator[tuple[Element, bool]]:
    """The shapes that are drawn, and whether each is animated."""
    for one in group:
        if one.tag in ("g", "a"):
            for shape, is_animated in _members(one, targets):
                yield shape, is_animated or one.get("id") in targets
        elif one.tag not in _NOT_DRAWN and one.get("display") not in ("none", "printer"):
            yield one, any(part.get("id") in targets for part in one.iter())


def _layer(shape: Element, styles: DocumentStyles) -> Layer:
    look = styles.of_shape(shape)
    box = _box(shape)
    line = 0 if look.get("stroke") == "none" else points(look.get("stroke-width"))
    if line > _THICK_LINE or any(one.tag in _CONTENT for one in shape):
        return Layer(box.grown(line, line))

    sizes = (styles.of_element(one).get("font-size") for one in shape.iter())
    size = max(map(points, sizes)) or points(look.get("font-size")) or _USUAL_SIZE
    sides = ("left", "top", "right", "bottom")
    is_fitted = "true" in (look.get("auto-grow-height"), look.get("shrink-to-fit"))
    area = text_area(
        box.inside(*(points(look.get(f"padding-{at}", look.get("padding"))) for at in sides)),
        [(_words(one), size) for one in shape.iter() if one.tag in ("p", "h")],
        wraps=look.get("wrap-option") != "no-wrap",
        is_fitted=is_fitted,
    )
    geometry = child(shape, "enhanced-geometry")
    is_turned = shape.get("transform") or look.get("writing-mode", "").startswith(("tb", "bt"))
    if area and (box == ANYWHERE or is_turned or geometry.get("text-rotate-angle", "0") != "0"):
        area = ANYWHERE
    is_rectangle = shape.tag in ("rect", "frame") or geometry.get("type") in _RECTANGLES
    is_rounded = points(shape.get("corner-radius")) or points(look.get("softedge-radius"))
    is_shown = shape.get("layer", "layout") == "layout"  # another layer may be off
    fill = filled(look | {"background-color": "transparent"}, CLEAR)
    if "fill" not in look or look.get("fill-use-slide-background") == "true":
        fill = UNKNOWN
    return Layer(box, fill, is_rectangle and is_shown and not (is_rounded or is_turned), area)


def _box(shape: Element) -> Box:
    left, top, width, height = (points(shape.get(at)) for at in ("x", "y", "width", "height"))
    if turn := _TURN.fullmatch(shape.get("transform", "")):  # about its first corner
        angle = number(turn[1])
        x, y = left + width / 2, top + height / 2
        across = points(turn[2]) + x * math.cos(angle) + y * math.sin(angle)
        down = points(turn[3]) - x * math.sin(angle) + y * math.cos(angle)
        box = Box(across, down, across, down).grown(width / 2, height / 2)
        return box.turned(math.degrees(angle))
    if shape.get("transform"):
        return ANYWHERE
    if shape.get("x1"):  # a line
        xs, ys = (sorted(points(shape.get(axis + end)) for end in "12") for axis in "xy")
        return Box(xs[0], ys[0], xs[1], ys[1])
    return Box(left, top, left + width, top + height) if shape.get("x") else ANYWHERE


def _words(element: Element) -> str:
    gap = {"line-break": "\n", "tab": " " * 8, "s": " "}.get(element.tag, "")
    return gap + (element.text or "") + "".join(_words(one) + (one.tail or "") for one in element)
