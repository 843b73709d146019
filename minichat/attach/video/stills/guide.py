"""What the model is told ahead of a recording's stills."""

from itertools import pairwise

from minichat.core.moments import Span
from minichat.core.text import clock

TOKENS = 250  # about what it takes

_MOST_LISTED = 60
_SAME_GAP = 30  # seconds within which stills that were left out are named as one stretch

_STILLS = (
    "Stills follow in order, each labelled with the file's own time. Cite those times. A still of "
    "a screen was taken just before something on it went away, so it shows what had appeared "
    "since the one before. A crop shows only the part that was new. Typing, scrolling, a pointer, "
    "a clock and a meter have no stills of their own, and what lasted under half a second may be "
    "missing. Don't conclude that something never happened only because no still shows it."
)


def write(
    span: Span,
    size: tuple[int, int],
    *,
    returns: list[tuple[float, float]],
    dropped: list[float],
    has_sound: bool,
) -> str:
    start, end = (clock(round(time)) for time in span)
    lines = [f"A video of {size[0]}×{size[1]} pixels, from {start} to {end}.", _STILLS]
    if has_sound:
        lines.append("It has sound, which you can't hear.")
    for time, earlier in returns[:_MOST_LISTED]:
        lines.append(f"At {clock(round(time))} the screen of {clock(earlier)} is shown again.")
    if dropped:
        stretches = ", ".join(_stretches(sorted(dropped))[:_MOST_LISTED])
        lines.append(f"{len(dropped)} stills were left out for lack of room, from: {stretches}.")
    return "\n".join(lines)


def _stretches(times: list[float]) -> list[str]:
    breaks = [(before, after) for before, after in pairwise(times) if after - before > _SAME_GAP]
    starts = [times[0], *(after for _, after in breaks)]
    ends = [*(before for before, _ in breaks), times[-1]]
    named = (
        dict.fromkeys([clock(int(a)), clock(int(b))]) for a, b in zip(starts, ends, strict=True)
    )
    return ["–".join(both) for both in named]
