"""Finding the text of a .pptx slide that has the colour of its background."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import UNKNOWN, WHITE, blends
from minichat.attach.documents.rich_text.tree import child, integer

_FILLS = ("solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_NOT_SHAPES = ("nvGrpSpPr", "grpSpPr", "extLst")
_EFFECTS = ("ln/solidFill", "ln/gradFill", "effectLst/*", "highlight", "hlinkClick")


def blending_runs(pages: list[Element], theme: Element) -> Iterator[Element]:
    """`pages` are the slide, its layout and its master. Groups and tables are left in doubt."""
    scheme = _scheme(pages, theme)
    shapes = (one for page in pages for one in child(page, "cSld/spTree"))
    painted = [one for one in shapes if _paints(one)]
    for shape in pages[0].iterfind("cSld/spTree/sp"):
        runs = shape.findall("txBody/p/r/rPr/solidFill/../..")
        if not runs or shape.find("spPr/effectLst/*") is not None:
            continue
        if any(_may_overlap(shape, one) for one in painted if one is not shape):
            continue
        ground = _background(pages, theme, scheme)
        if _paints(shape):
            ground = _colour(child(shape, "spPr/solidFill"), scheme)
        for run in runs:
            has_effect = any(run.find(f"rPr/{path}") is not None for path in _EFFECTS)
            if not has_effect and blends(_colour(child(run, "rPr/solidFill"), scheme), ground):
                yield run


def _scheme(pages: list[Element], theme: Element) -> dict[str, str]:
    if any(page.find("clrMapOvr/overrideClrMapping") is not None for page in pages):
        return {}
    colours = {one.tag: _colour(one, {}) for one in child(theme, "themeElements/clrScheme")}
    roles = child(pages[-1], "clrMap").items()
    return colours | {role: colours.get(name, UNKNOWN) for role, name in roles}


def _colour(holder: Element, scheme: dict[str, str]) -> str:
    colour = child(holder, "*")
    if len(colour):  # lightened, darkened or see-through
        return UNKNOWN
    if colour.tag == "srgbClr":
        return colour.get("val", UNKNOWN).lower()
    return scheme.get(colour.get("val", ""), colour.get("lastClr", UNKNOWN).lower())


def _background(pages: list[Element], theme: Element, scheme: dict[str, str]) -> str:
    for background in (one for page in pages for one in page.iterfind("cSld/bg/*")):
        if background.get("idx") == "1001":  # the first of the theme's backgrounds
            fill = child(theme, "themeElements/fmtScheme/bgFillStyleLst/*")
            if fill.tag == "solidFill" and fill.find("*/*") is None:
                return _colour(background, scheme)
        return _colour(child(background, "solidFill"), scheme)
    return scheme.get("bg1", WHITE)


def _paints(shape: Element) -> bool:
    if shape.tag != "sp":
        return shape.tag not in _NOT_SHAPES
    if any(one.tag in _FILLS for one in child(shape, "spPr")):
        return True
    is_styled = integer(child(shape, "style/fillRef").get("idx")) > 0
    return is_styled and shape.find("spPr/noFill") is None


def _may_overlap(shape: Element, other: Element) -> bool:
    if all(one.find("*/nvPr/ph") is not None for one in (shape, other)):
        return True  # a placeholder takes its fill from the layout, wherever it is moved
    frames = [
        child(one, "xfrm" if one.tag == "graphicFrame" else "*/xfrm") for one in (shape, other)
    ]
    if any(frame.find("off") is None or integer(frame.get("rot")) for frame in frames):
        return True
    for axis in "xy":
        starts = [integer(child(frame, "off").get(axis)) for frame in frames]
        sizes = [integer(child(frame, "ext").get(f"c{axis}")) for frame in frames]
        if starts[0] > starts[1] + sizes[1] or starts[1] > starts[0] + sizes[0]:
            return False
    return True
