"""The viewer's keys, and their hints. A new key is a row in one of the tables, and a hint."""

import math
from collections.abc import Callable
from functools import partial

from minichat.attach.viewing.drawing import Spot
from minichat.core.language import tr
from minichat.ui.viewer import moves
from minichat.ui.viewer.moves import Context

Move = Callable[[Spot, Context], Spot]

CLOSE, ATTACH_FRAME, ATTACH_CLIP = "q", "c", "s"
_PAN = 0.4  # of what is in view

_MOVES: dict[str, Move] = {
    "left": partial(moves.stepped, count=-1),
    "right": partial(moves.stepped, count=1),
    "space": partial(moves.stepped, count=1),
    "shift+left": partial(moves.stepped, count=-10),
    "shift+right": partial(moves.stepped, count=10),
    "pageup": partial(moves.stepped, count=-10),
    "pagedown": partial(moves.stepped, count=10),
    "up": partial(moves.to_item, step=-1),
    "down": partial(moves.to_item, step=1),
    "home": partial(moves.to_position, at=0),
    "end": partial(moves.to_position, at=math.inf),
    "+": partial(moves.zoomed, step=1),
    "=": partial(moves.zoomed, step=1),
    "-": partial(moves.zoomed, step=-1),
    "h": partial(moves.panned, across=-_PAN),
    "l": partial(moves.panned, across=_PAN),
    "k": partial(moves.panned, down=-_PAN),
    "j": partial(moves.panned, down=_PAN),
    "m": moves.toggle_as_model,
}
_VIDEO_MOVES: dict[str, Move] = _MOVES | {
    ",": partial(moves.by_frames, count=-1),
    ".": partial(moves.by_frames, count=1),
    "[": partial(moves.to_cited, step=-1),
    "]": partial(moves.to_cited, step=1),
    "p": partial(moves.to_still, step=-1),
    "n": partial(moves.to_still, step=1),
}


def move_for(key: str, kind: str) -> Move | None:
    """`key` is the character that it types, or else its name."""
    if kind == "video":
        return _VIDEO_MOVES.get(key)
    return _MOVES.get(key)


def hints(spot: Spot, kind: str, file_count: int, *, has_stills: bool) -> list[tuple[str, str]]:
    pairs = []
    if kind == "pdf":
        pairs.append(("←→", tr("page")))
    elif kind == "video":
        pairs += [("←→", tr("second")), (", .", tr("frame")), ("[ ]", tr("cited"))]
        if has_stills:
            pairs.append(("p n", tr("still")))
        pairs += [(ATTACH_FRAME, tr("attach frame")), (ATTACH_CLIP, tr("attach clip"))]
    if file_count > 1 and kind == "image":
        pairs.append(("←→", tr("picture")))
    elif file_count > 1:
        pairs.append(("↑↓", tr("file")))
    if spot.as_model:
        pairs.append(("m", tr("as it is")))
    else:
        pairs.append(("m", tr("as the model gets it")))
    pairs.append(("- +", tr("zoom")))
    if spot.zoom > 1:
        pairs.append(("h j k l", tr("move")))
    return [*pairs, ("Esc", tr("close"))]
