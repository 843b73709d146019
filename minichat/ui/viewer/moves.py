"""Where each move in the viewer leads. Reads no media."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from minichat.attach.viewing.drawing import Drawing, Spot, Viewable
from minichat.core.moments import Moment, still_beyond

_MOST_ZOOM = 8
_NEAR = 0.05  # seconds within which the viewer is at a cited moment


class Context(NamedTuple):
    """What a move may depend on, besides the spot that it starts from."""

    items: Sequence[Viewable]
    shown: Drawing | None
    cited: Sequence[Moment]  # in the present item


def to_item(spot: Spot, context: Context, step: int, at: float = 0) -> Spot:
    number = spot.item + step
    if not 0 <= number < len(context.items):
        return spot
    return Spot(number, at, as_model=spot.as_model)


def to_still(spot: Spot, context: Context, step: int) -> Spot:
    return to_position(spot, context, still_beyond(context.items[spot.item].file, spot.at, step))


def to_position(spot: Spot, context: Context, at: float) -> Spot:
    return spot._replace(at=at, frames=0)


def by_frames(spot: Spot, context: Context, count: int) -> Spot:
    return spot._replace(frames=spot.frames + count)


def toggle_as_model(spot: Spot, context: Context) -> Spot:
    return spot._replace(as_model=not spot.as_model)


def stepped(spot: Spot, context: Context, count: int) -> Spot:
    """On by some seconds in a video or pages in a PDF, and else to the next picture."""
    kind = context.items[spot.item].kind
    first, last = 0.0, math.inf  # until the item has been drawn
    if context.shown and context.shown.spot.item == spot.item:
        first, last = context.shown.first, context.shown.last
    if kind == "pdf":
        spot = spot._replace(at=max(spot.at, 1))  # pages count from 1
    if count > 0 and (kind == "image" or (kind == "pdf" and spot.at >= last)):
        return to_item(spot, context, 1)
    if count < 0 and (kind == "image" or (kind == "pdf" and spot.at <= first)):
        if context.items[spot.item - 1].kind == "pdf":
            return to_item(spot, context, -1, at=math.inf)  # its last page
        return to_item(spot, context, -1)
    return spot._replace(at=min(max(spot.at + count, first), last))


def to_cited(spot: Spot, context: Context, step: int) -> Spot:
    beyond = [moment.start for moment in context.cited if (moment.start - spot.at) * step > _NEAR]
    if not beyond:
        return spot
    nearest = min(beyond) if step > 0 else max(beyond)
    return to_position(spot, context, nearest)


def zoomed(spot: Spot, context: Context, step: int) -> Spot:
    return spot._replace(zoom=min(max(int(spot.zoom * 2.0**step), 1), _MOST_ZOOM))


def panned(spot: Spot, context: Context, across: float = 0, down: float = 0) -> Spot:
    """Moved by fractions of what is in view."""
    width, height = context.shown.window if context.shown else (1, 1)
    x, y = spot.centre
    return spot._replace(centre=(x + across * width, y + down * height))


def settled(wanted: Spot, asked: Spot, drawn: Spot) -> Spot:
    """`wanted` once `asked` has turned out to be `drawn`. Keys may have moved it on since."""
    if wanted == asked:
        return drawn
    if wanted.item == asked.item and wanted.at == asked.at:
        return wanted._replace(at=drawn.at, frames=wanted.frames - asked.frames)
    return wanted
