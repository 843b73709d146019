"""Where each move in the viewer leads. Reads no media."""

import math
from collections.abc import Sequence

from minichat.attach.viewing.drawing import Drawing, Spot, Viewable
from minichat.core.moments import Moment

_MOST_ZOOM = 8
_NEAR = 0.05  # seconds within which the viewer is at a cited moment


def to_item(spot: Spot, items: Sequence[Viewable], step: int, at: float = 0) -> Spot:
    number = spot.item + step
    return Spot(number, at, as_model=spot.as_model) if 0 <= number < len(items) else spot


def stepped(spot: Spot, items: Sequence[Viewable], shown: Drawing | None, count: int) -> Spot:
    """On by some seconds in a video or pages in a PDF, and else to the next picture."""
    kind, step = items[spot.item].kind, 1 if count > 0 else -1
    known = shown if shown and shown.spot.item == spot.item else None
    first, last = (known.first, known.last) if known else (0, math.inf)
    spot = spot._replace(at=max(spot.at, 1)) if kind == "pdf" else spot
    is_at_edge = spot.at >= last if step > 0 else spot.at <= first
    if kind == "image" or (kind == "pdf" and is_at_edge):
        before = items[spot.item - 1].kind if step < 0 else ""
        return to_item(spot, items, step, math.inf if before == "pdf" else 0)
    return spot._replace(at=min(max(spot.at + count, first), last))


def to_cited(spot: Spot, cited: Sequence[Moment], step: int) -> Spot:
    beyond = [moment.start for moment in cited if (moment.start - spot.at) * step > _NEAR]
    return spot._replace(at=min(beyond) if step > 0 else max(beyond), frames=0) if beyond else spot


def zoomed(spot: Spot, step: int) -> Spot:
    return spot._replace(zoom=min(max(int(spot.zoom * 2.0**step), 1), _MOST_ZOOM))


def panned(spot: Spot, shown: Drawing | None, across: float, down: float) -> Spot:
    """Moved by fractions of what is in view."""
    width, height = shown.window if shown else (1, 1)
    return spot._replace(centre=(spot.centre[0] + across * width, spot.centre[1] + down * height))


def settled(wanted: Spot, asked: Spot, drawn: Spot) -> Spot:
    """`wanted` once `asked` has turned out to be `drawn`. Keys may have moved it on since."""
    if wanted == asked:
        return drawn
    if wanted[:2] == asked[:2]:
        return wanted._replace(at=drawn.at, frames=wanted.frames - asked.frames)
    return wanted
