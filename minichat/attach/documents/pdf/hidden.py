"""Finding the text of a page that no reader sees.

Colours, layers, clipping and the order of drawing can each hide text, or only seem to. So they
merely make text a suspect. The page is then drawn with it and without it, and a character that
changes no pixel is hidden.
"""

import ctypes
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from minichat.attach.documents.colours import TINY
from minichat.attach.documents.pdf import calls
from minichat.attach.documents.pdf.objects import Graphic, PageObjects, Rectangle
from minichat.attach.documents.pdf.painter import PixelCheck
from minichat.attach.documents.pdf.runs import PageText, Run

_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_LEAST_COVER = 3  # anything thinner is a rule
_BAND = 24  # covers are filed by their height on the page, in bands of this many points
_NEAR_COLOUR = 24
_PALE = 255 - _NEAR_COLOUR
_SMALL_PAGE = 400  # points. A smaller one is enlarged to be read
_MOST_CORNERS = 40  # of a clipping path. Fewer than all only make more suspects
_ON_TOP = 2**31  # the order of an annotation


def hidden_characters(
    page: pdfium.PdfPage,
    text: PageText,
    runs: list[Run],
    objects: PageObjects,
    marks: list[Rectangle],
) -> set[int]:
    """`marks` are the boxes of the annotations, which are drawn over everything."""
    shown = Rectangle(*page.get_bbox())
    covers = _Covers(shown, objects.graphics, marks)
    hidden: set[int] = set()
    suspects: list[Run] = []
    scanned: list[Run] = []
    groups: dict[tuple[int, str], list[Run]] = defaultdict(list)
    colour = _ColourReader()
    tiny = TINY * min(max(page.get_size()) / _SMALL_PAGE, 1)
    for run in runs:
        source = objects.texts.get(run.source)
        if not shown.contains(run.box):
            places = range(run.start, run.end)
            hidden.update(at for at in places if not shown.holds(*text.box(at).middle))
            if not shown.overlaps(run.box):
                continue
        if not source:
            continue
        handle, order, form = source
        near = covers.near(run.box)
        ink = colour.of(handle)
        opacity = ink[3]
        mode = calls.render_mode(handle)
        is_unpainted = mode in _UNPAINTED or (opacity == 0 and mode == raw.FPDF_TEXTRENDERMODE_FILL)
        # A scan's recognised text is unpainted, or lies behind the picture of the page.
        if near and _has_image(near) and (is_unpainted or covers.is_behind_scan(order)):
            if len(near) > 1:
                scanned.append(run)
        elif mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or _is_tiny(text, run, tiny):
            hidden.update(range(run.start, run.end))
        elif (
            _is_faint(ink) or (near and _may_hide(near, order, ink, colour)) or _is_clipped(handle)
        ):
            suspects.append(run)
        elif form or calls.count_marks(handle):
            layer = _layer(handle)
            if form or layer:
                groups[form, layer].append(run)

    if not (suspects or scanned or groups or hidden):
        return hidden
    painter = PixelCheck(page, text, objects, runs)
    hidden |= painter.unseen(suspects) | painter.blacked_out(scanned)
    for group in groups.values():
        # A layer is off as a whole, and a form is cropped from its edges.
        outermost = {min(group, key=lambda run: run.box[side]) for side in (0, 1)}
        outermost |= {max(group, key=lambda run: run.box[side]) for side in (2, 3)}
        if any(painter.unseen([run]) for run in outermost):
            hidden |= painter.unseen(group)
    return {index for index in hidden if not text.characters[index].isspace()}


class _Covers:
    """The graphics that could lie over or under a letter."""

    def __init__(self, shown: Rectangle, graphics: list[Graphic], marks: list[Rectangle]) -> None:
        self._shown = shown
        self._bands: dict[int, list[Graphic]] = defaultdict(list)
        solid = [one for one in graphics if one.box.shorter_side > _LEAST_COVER and _is_solid(one)]
        for one in solid + [Graphic(0, None, box, _ON_TOP) for box in marks]:
            for band in self._bands_of(one.box):
                self._bands[band].append(one)
        self._scan_order = 0  # before it, images that are still to come fill half of the page
        area = 0.0
        for one in reversed(graphics):
            if one.kind == raw.FPDF_PAGEOBJ_IMAGE:
                area += one.box.area
                if area > shown.area / 2:
                    self._scan_order = one.order
                    break

    def near(self, box: Rectangle) -> list[Graphic]:
        if not self._bands:
            return []
        # The room above and below the letters may well reach into the next row's shading.
        margin = box.shorter_side / 4
        core = Rectangle(
            box.left + margin, box.bottom + margin, box.right - margin, box.top - margin
        )
        bands = (self._bands.get(band, ()) for band in self._bands_of(core))
        return list(
            {id(one): one for band in bands for one in band if core.overlaps(one.box)}.values()
        )

    def is_behind_scan(self, order: int) -> bool:
        return order < self._scan_order

    def _bands_of(self, box: Rectangle) -> range:
        bottom, top = max(box.bottom, self._shown.bottom), min(box.top, self._shown.top)
        return range(int(bottom // _BAND), int(top // _BAND) + 1)


class _ColourReader:
    def __init__(self) -> None:
        self._channels = (ctypes.c_uint * 4)()
        self._pointers = [ctypes.byref(self._channels, 4 * index) for index in range(4)]

    def of(self, handle: Any) -> list[int]:
        """Red, green, blue and opacity."""
        if not calls.fill_colour(handle, *self._pointers):
            return [0, 0, 0, 255]
        return self._channels[:]


def _is_solid(graphic: Graphic) -> bool:
    """A frame or a table's grid has a large box too, but covers nothing."""
    if graphic.kind != raw.FPDF_PAGEOBJ_PATH:
        return True
    fill, stroke, width = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(graphic.handle, fill, stroke)
    raw.FPDFPageObj_GetStrokeWidth(graphic.handle, width)
    return bool(fill.value) or width.value > _LEAST_COVER


def _has_image(graphics: list[Graphic]) -> bool:
    return any(one.kind == raw.FPDF_PAGEOBJ_IMAGE for one in graphics)


def _is_faint(ink: list[int]) -> bool:
    """Whether it is nearly the white of the paper, or nearly clear."""
    red, green, blue, opacity = ink
    return opacity < _NEAR_COLOUR or (red > _PALE and green > _PALE and blue > _PALE)


def _may_hide(near: list[Graphic], order: int, ink: list[int], colour: _ColourReader) -> bool:
    """Whether a graphic lies over the text, or behind it in its colour."""
    if any(one.order > order for one in near):
        return True
    grounds = (colour.of(one.handle) for one in near if one.kind == raw.FPDF_PAGEOBJ_PATH)
    return any(
        all(abs(one - other) < _NEAR_COLOUR for one, other in zip(ink[:3], ground, strict=False))
        for ground in grounds
    )


def _is_tiny(text: PageText, run: Run, limit: float) -> bool:
    """Only the letters' own shapes are sure, since a font may have any scale."""
    if run.size > 1.5 * limit:
        return False
    inks = (text.ink(at) for at in range(run.start, run.end))
    return 0 < max(max(one.right - one.left, one.top - one.bottom) for one in inks) <= limit


def _is_clipped(handle: Any) -> bool:
    """Whether it reaches out of a path that clips it."""
    clip = calls.clip_path(handle)
    for path in range(calls.count_clip_paths(clip)):
        x, y = ctypes.c_float(), ctypes.c_float()
        xs, ys = [], []
        for index in range(min(raw.FPDFClipPath_CountPathSegments(clip, path), _MOST_CORNERS)):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, index), x, y)
            xs.append(x.value)
            ys.append(y.value)
        edges = [ctypes.c_float() for _ in Rectangle._fields]
        raw.FPDFPageObj_GetBounds(handle, *edges)
        left, bottom, right, top = (edge.value for edge in edges)
        if not xs or max(min(xs) - left, min(ys) - bottom, right - max(xs), top - max(ys)) > 1:
            return True
    return False


def _layer(handle: Any) -> str:
    names = ""
    for index in range(raw.FPDFPageObj_CountMarks(handle)):
        mark = raw.FPDFPageObj_GetMark(handle, index)
        if _mark_string(raw.FPDFPageObjMark_GetName, mark) == "OC":
            names += "/" + _mark_string(raw.FPDFPageObjMark_GetParamStringValue, mark, b"Name")
    return names


def _mark_string(function: Callable[..., int], *arguments: object) -> str:
    """Empty if it is longer than any name should be."""
    buffer = (raw.FPDF_WCHAR * 128)()
    function(*arguments, buffer, ctypes.sizeof(buffer), ctypes.c_ulong())
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
