"""The colour of the paper behind a Word file's text, where no shape can lie between them."""

import re
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import UNKNOWN, WHITE
from minichat.attach.documents.rich_text.tree import child, integer, is_true
from minichat.attach.documents.word.styles import is_on

_PER_TWIP = 635  # drawings have a finer unit than pages
_FLOATS = re.compile(r"position\s*:\s*absolute")
_IS_BEHIND = re.compile(r"z-index\s*:\s*-")


def paper_colour(root: Element, settings: Element) -> str:
    colour = child(root, "background").get("color", WHITE).lower()
    is_shown = colour == WHITE or is_on(settings.find("displayBackgroundShape"))
    return colour if is_shown and root.find("background//fill") is None else UNKNOWN


def has_floating_shape(root: Element) -> bool:
    return any(map(_floats, root.iter()))


def on_bare_paper(root: Element, margins: list[Element]) -> set[Element]:
    """The body's paragraphs and tables that no shape lies behind.

    A shape stays on the page of its anchor, and only the breaks in the file tell the pages apart.
    """
    if any(_reaches_body(margin, root) for margin in margins):
        return set()
    pages: list[list[Element]] = [[]]
    for block in child(root, "body"):
        if is_on(block.find("pPr/pageBreakBefore")):
            pages.append([])
        pages[-1].append(block)
        if any(map(_breaks_page, block.iter())):
            pages.append([block])
    painted = (page for page in pages if any(_is_behind(one) for at in page for one in at.iter()))
    doubtful = {block for page in painted for block in page}
    return {one for block in child(root, "body") if block not in doubtful for one in _parts(block)}


def _parts(block: Element) -> list[Element]:
    """Through wrappers such as content controls."""
    if block.tag in ("p", "tbl"):
        return [block]
    return [part for one in block for part in _parts(one)]


def _breaks_page(element: Element) -> bool:
    is_typed = element.tag == "br" and element.get("type") == "page"
    return is_typed or element.tag == "lastRenderedPageBreak"


def _floats(element: Element) -> bool:
    return element.tag in ("anchor", "framePr") or bool(_FLOATS.search(element.get("style", "")))


def _is_behind(element: Element) -> bool:
    if element.tag == "anchor":
        return is_true(element.get("behindDoc")) and element.find("wrapTopAndBottom") is None
    return element.tag == "framePr" or bool(_IS_BEHIND.search(element.get("style", "")))


def _reaches_body(margin: Element, root: Element) -> bool:
    """All shapes of a header lie behind the body, but a logo stays above it."""
    edges = list(root.iterfind(".//sectPr/pgMar"))
    room = min((integer(one.get("top")) - integer(one.get("header")) for one in edges), default=0)
    first_line = set(child(margin, "*").iter()) if margin.tag == "hdr" else set()
    for shape in filter(_floats, margin.iter()):
        if shape.find("textpath") is not None:  # a watermark's thin letters are no background
            continue
        offset = shape.findtext("positionV[@relativeFrom='paragraph']/posOffset")
        bottom = integer(offset) + integer(child(shape, "extent").get("cy"))
        if offset is None or shape not in first_line or bottom > room * _PER_TWIP:
            return True
    return False
