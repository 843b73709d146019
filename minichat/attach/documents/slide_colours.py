"""Finding the text of a .pptx slide that is tiny, covered, or the colour of its background."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import (
    BLACK,
    CLEAR,
    COVERED,
    GRADIENT,
    UNKNOWN,
    WHITE,
    blends,
    is_tiny,
)
from minichat.attach.documents.rich_text.tree import child, integer, is_true, number
from minichat.attach.documents.rich_text.writer import Writer
from minichat.attach.documents.slide_layers import ANYWHERE, Box, Layer, Line, grounds, text_area

TITLES = ("title", "ctrTitle")
NOT_BODY = (*TITLES, "dt", "ftr", "hdr", "sldNum")
_FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_NOT_SHAPES = ("nvGrpSpPr", "grpSpPr", "extLst")
_EFFECTS = ("ln/solidFill", "ln/gradFill", "effectLst/*", "highlight", "hlinkClick")
_SHAPE_EFFECTS = ("spPr/effectLst/*", "spPr/scene3d", "txBody/bodyPr/scene3d")
_CLEAR_TABLES = ("", "{2D5ABB26", "{5940675A")  # no style, and Office's two without a fill
_PER_POINT = 12_700
_INSETS = {"lIns": 91_440, "tIns": 45_720, "rIns": 91_440, "bIns": 45_720}
_THICK_LINE = 6 * _PER_POINT
_USUAL_SIZE = 18


def role(shape: Element) -> str:
    """The kind of placeholder that it is, or nothing."""
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else placeholder.get("type", "body")


def lineage(shape: Element, layout: Element, master: Element) -> list[Element]:
    """The shape, and then the placeholders that it takes its settings from."""
    if not role(shape):
        return [shape]
    index = child(shape, "*/nvPr/ph").get("idx", "0")
    offered = (one for one in layout.iterfind("cSld/spTree/sp") if role(one))
    found = [one for one in offered if child(one, "*/nvPr/ph").get("idx", "0") == index]
    found += (one for one in master.iterfind("cSld/spTree/sp") if _kind(one) == _kind(shape))
    return [shape, *found]


def list_styles(shapes: list[Element], master: Element) -> list[Element]:
    """Where the text of a lineage may get its look, the nearest first."""
    styles = [child(one, "txBody/lstStyle") for one in shapes]
    return [*styles, child(master, f"txStyles/{_kind(shapes[0])}Style")]


def _kind(shape: Element) -> str:
    """The role of the master's placeholder for it."""
    name = role(shape)
    if name in TITLES:
        return "title"
    return name if name in ("", *NOT_BODY) else "body"


def shown_pages(pages: list[Element]) -> list[Element]:
    """Of a slide, its layout and its master, those whose shapes are drawn."""
    for count, page in enumerate(pages, 1):
        if not is_true(page.get("showMasterSp", "1")):
            return pages[:count]
    return pages


def box_of(frame: Element, start: str = "off", size: str = "ext") -> Box:
    """`frame` is an xfrm. Its angle is left to the caller."""
    if frame.find(start) is None:
        return ANYWHERE
    left, top = (number(child(frame, start).get(axis)) / _PER_POINT for axis in "xy")
    width, height = (number(child(frame, size).get(f"c{axis}")) / _PER_POINT for axis in "xy")
    return Box(left, top, left + width, top + height)


def frame_of(*shapes: Element) -> Element:
    return _first(shapes, "spPr/xfrm", "grpSpPr/xfrm", "xfrm")


def _first(elements: Iterable[Element], *paths: str) -> Element:
    """An empty element if none of them has any of these."""
    found = (one for element in elements for path in paths for one in element.iterfind(path))
    return next(found, Element("nothing"))


class SlideLooks:
    """`pages` are the slide, its layout and its master."""

    def __init__(self, pages: list[Element], theme: Element) -> None:
        self._pages = pages
        self._theme = child(theme, "themeElements")
        self._animated = {one.get("spid") for one in pages[0].iterfind("timing//spTgt")}
        self._scheme = {"white": WHITE, "black": BLACK}
        self._scheme |= {one.tag: self._colour(one) for one in child(self._theme, "clrScheme")}
        roles = _first(pages, "clrMapOvr/overrideClrMapping", "clrMap").items()
        self._scheme |= {name: self._scheme.get(colour, UNKNOWN) for name, colour in roles}

    def unseen_runs(self, writer: Writer) -> Iterator[Element]:
        shapes: list[list[Element]] = []
        layers: list[Layer] = []
        for page in reversed(shown_pages(self._pages)):
            is_template = page is not self._pages[0]
            for shape, groups in _members(child(page, "cSld/spTree"), []):
                if not (is_template and role(shape)):  # which only lends its settings
                    shapes.append(lineage(shape, *self._pages[1:]))
                    layers += self._layers(shapes[-1], groups)
        # Each shape has two layers, and its text is in the first.
        for family, ground in zip(shapes, grounds(layers, self._paper(), writer)[::2], strict=True):
            for table in family[0].iter("tbl"):
                yield from self._unseen_in_table(table, ground)
            if family[0].tag == "sp" and not self._is_animated(family[0]):
                has_effect = _first(family, *_SHAPE_EFFECTS).tag != "nothing"
                is_in_doubt = has_effect and ground != COVERED
                yield from self._unseen(family, UNKNOWN if is_in_doubt else ground)

    def _unseen_in_table(self, table: Element, ground: str) -> Iterator[Element]:
        """Which cells a table's style fills is not worked out."""
        is_clear = table.findtext("tblPr/tableStyleId", "")[:9] in _CLEAR_TABLES
        if self._fill(child(table, "tblPr"), CLEAR) != CLEAR:
            ground = UNKNOWN
        for cell in table.iterfind("tr/tc"):
            fill = self._fill(child(cell, "tcPr"), CLEAR if is_clear else UNKNOWN)
            yield from self._unseen([cell], ground if fill == CLEAR else fill)

    def _unseen(self, family: list[Element], ground: str) -> Iterator[Element]:
        for paragraph in family[0].iterfind("txBody/p"):
            for run, looks in self._runs(family, paragraph):
                if blends(self._ink(looks), ground) or is_tiny(_size(looks)):
                    yield run

    def _runs(
        self, family: list[Element], paragraph: Element
    ) -> Iterator[tuple[Element, list[Element]]]:
        """Each with the elements that may set its look, the nearest first."""
        path = f"lvl{integer(child(paragraph, 'pPr').get('lvl')) + 1}pPr/defRPr"
        own, *inherited = (child(one, path) for one in list_styles(family, self._pages[-1]))
        outer = [child(paragraph, "pPr/defRPr"), own, _first(family, "style/fontRef"), *inherited]
        for run in paragraph:
            if run.tag in ("r", "fld", "br"):
                yield run, [child(run, "rPr"), *outer]

    def _ink(self, looks: list[Element]) -> str:
        if _first(looks, *_EFFECTS).tag != "nothing":
            return UNKNOWN
        for look in looks:
            if look.tag == "fontRef" and len(look):
                return self._colour(look)
            if any(one.tag in _FILLS for one in look):
                # Programs disagree on whether a paragraph's own default counts.
                return UNKNOWN if look is looks[1] else self._colour(child(look, "solidFill"))
        return UNKNOWN

    def _is_animated(self, shape: Element) -> bool:
        return child(shape, "*/cNvPr").get("id", "") in self._animated

    def _layers(self, family: list[Element], groups: list[Element]) -> tuple[Layer, Layer]:
        """Its fill with its text, and whatever else it draws."""
        shape, frame = family[0], frame_of(*family)
        box = box_of(frame)
        for group in map(frame_of, reversed(groups)):
            box = box.placed(box_of(group, "chOff", "chExt"), box_of(group))
            if any(integer(group.get("rot")) or is_true(group.get(f"flip{at}")) for at in "HV"):
                box = ANYWHERE
        if any(map(self._is_animated, [shape, *groups])):  # it may come, go or move
            is_clear = shape.tag == "sp" and self._shape_fill(family) == CLEAR
            return Layer(fill=CLEAR), Layer(fill=CLEAR if is_clear else UNKNOWN)
        is_turned = bool(integer(frame.get("rot")))
        reach = box.turned(number(frame.get("rot")) / 60_000)
        if shape.find("graphic/graphicData/tbl") is not None:
            reach = reach._replace(bottom=ANYWHERE.bottom)  # its rows grow with their text
            return Layer(reach, CLEAR, text=reach), Layer(reach)
        if shape.tag != "sp":
            return Layer(fill=CLEAR), Layer(reach)
        area = self._text_area(family, box)
        if area and is_turned:
            area = reach if box.holds(area) else ANYWHERE
        is_rectangle = _first(family, "spPr/prstGeom", "spPr/custGeom").get("prst") == "rect"
        is_blurred = _first(family, "spPr/effectLst/softEdge", "spPr/scene3d").tag != "nothing"
        is_rectangle = is_rectangle and not (is_turned or is_blurred)
        line = integer(_first(family, "spPr/ln").get("w"))
        outline = Layer(reach.grown(line / _PER_POINT, line / _PER_POINT))
        return (
            Layer(reach, self._shape_fill(family), is_rectangle, area),
            outline if line > _THICK_LINE else Layer(fill=CLEAR),
        )

    def _text_area(self, family: list[Element], box: Box) -> Box | None:
        bodies = [child(one, "txBody/bodyPr") for one in family]
        settings = {key: value for body in reversed(bodies) for key, value in body.items()}
        lines: list[Line] = []
        for paragraph in family[0].iterfind("txBody/p"):
            runs = list(self._runs(family, paragraph))
            size = max((_size(looks) for _, looks in runs), default=0) or _USUAL_SIZE
            lines.append(("".join(run.findtext("t", "\n") for run, _ in runs), size))
        insets = (number(settings.get(name), usual) / _PER_POINT for name, usual in _INSETS.items())
        fitting = _first(bodies, "noAutofit", "spAutoFit", "normAutofit").tag
        area = text_area(
            box.inside(*insets),
            lines,
            wraps=settings.get("wrap") != "none",
            is_fitted=fitting in ("spAutoFit", "normAutofit"),
        )
        is_turned = settings.get("vert", "horz") != "horz" or integer(settings.get("rot"))
        return ANYWHERE if area and (is_turned or box == ANYWHERE) else area

    def _paper(self) -> str:
        background = _first(self._pages, "cSld/bg/*")
        if background.tag == "nothing":
            return self._scheme.get("bg1", WHITE)
        return self._fill(background, self._theme_fill(background))

    def _shape_fill(self, family: list[Element]) -> str:
        for shape in family:
            if is_true(shape.get("useBgFill")):
                return UNKNOWN
            if any(one.tag in _FILLS for one in child(shape, "spPr")):
                return self._fill(child(shape, "spPr"), UNKNOWN)
            if integer(child(shape, "style/fillRef").get("idx")):
                return self._theme_fill(child(shape, "style/fillRef"))
        return CLEAR

    def _theme_fill(self, reference: Element) -> str:
        """The theme's fills count from 1, and its backgrounds from 1001."""
        is_background, index = divmod(integer(reference.get("idx")), 1000)
        name = "bgFillStyleLst" if is_background else "fillStyleLst"
        for fill in child(self._theme, f"fmtScheme/{name}")[index - 1 : index]:
            if fill.tag == "solidFill" and fill.find("*[@val='phClr']") is not None:
                return UNKNOWN if len(fill[0]) else self._colour(reference)
            if self._colour(reference):
                return _gradient(fill)
        return UNKNOWN

    def _fill(self, properties: Element, otherwise: str) -> str:
        for one in properties:
            if one.tag == "noFill":
                return CLEAR
            if one.tag in _FILLS:
                return self._colour(one) if one.tag == "solidFill" else _gradient(one)
        return otherwise

    def _colour(self, holder: Element) -> str:
        colour = child(holder, "*")
        name = self._scheme.get(colour.get("val", ""), colour.get("lastClr", UNKNOWN))
        if colour.tag == "srgbClr":
            name = colour.get("val", UNKNOWN)
        changes = "".join(f" {one.tag}{one.get('val')}" for one in colour)  # such as a darkening
        changes = changes.replace(" alpha100000", "")
        return UNKNOWN if not name or "alpha" in changes else name.lower() + changes


def _gradient(fill: Element) -> str:
    is_opaque = fill.tag == "gradFill" and fill.find(".//alpha") is None
    return GRADIENT if is_opaque else UNKNOWN


def _size(looks: list[Element]) -> float:
    return next((number(one.get("sz")) / 100 for one in looks if one.get("sz")), 0)


def _members(group: Element, groups: list[Element]) -> Iterator[tuple[Element, list[Element]]]:
    """The shapes that are drawn, each with the groups around it from the outside in."""
    for one in group:
        if one.tag in _NOT_SHAPES or is_true(child(one, "*/cNvPr").get("hidden")):
            continue
        if one.tag == "grpSp":
            yield from _members(one, [*groups, one])
        elif one.tag == "AlternateContent":
            yield from _members(one, groups)
        else:
            yield one, groups
