"""How well two colours stand apart, and a theme fitted to a terminal with 256 of them."""

import math
from functools import cache

from msgspec.structs import replace
from rich.color import Color

from minichat.config.themes import COLOURS, Theme

READABLE = 4.5  # WCAG's least contrast for text
_DARKEST_GREY, _GREY_STEP = 8, 10  # of the 24 greys at the end of the palette
_FILLS = ("background", "surface", "band", "selection", "selected", "border")


def contrast(one: str, other: str) -> float:
    """WCAG's ratio between two colours, from 1 to 21."""
    darker, lighter = sorted([_luminance(one), _luminance(other)])
    return (lighter + 0.05) / (darker + 0.05)


def in_256_colours(theme: Theme) -> Theme:
    """Rich's own rounding turns a dark tint black, and takes no care of contrast."""
    if theme.ansi:
        return theme
    background = _nearest_first(theme.background)[0]
    fitted = {"background": background}
    for key in _FILLS[1:]:
        colour = getattr(theme, key)
        fitted[key] = background
        if colour != theme.background:
            fitted[key] = next(each for each in _nearest_first(colour) if each != background)
    behind = [background, fitted["surface"], fitted["band"]]
    for key in COLOURS:
        if key not in _FILLS:
            fitted[key] = _readable(getattr(theme, key), behind)
    return replace(theme, **{key: _spelled_for_rich(each) for key, each in fitted.items()})


def _readable(ink: str, behind: list[str]) -> str:
    candidates = _nearest_first(ink)
    for candidate in candidates:
        if all(contrast(candidate, fill) >= READABLE for fill in behind):
            return candidate
    return candidates[0]


def _nearest_first(colour: str) -> list[str]:
    wanted, palette = _as_seen(*Color.parse(colour).get_truecolor()), _palette()
    return sorted(palette, key=lambda each: math.dist(wanted, palette[each]))


def _as_seen(red: int, green: int, blue: int) -> tuple[float, float, float]:
    """Lightness and two axes of hue. Near in these, a grey stays grey and doesn't turn green."""
    return (red + green + blue) / 3, red - green, (red + green) / 2 - blue


@cache
def _palette() -> dict[str, tuple[float, float, float]]:
    """Without the first 16, which users change."""
    palette = {}
    for number in range(16, 256):
        triplet = Color.from_ansi(number).get_truecolor()
        # Rich never picks the few greys that lie among the colours.
        if not (16 < number < 231 and len(set(triplet)) == 1):
            palette[triplet.hex] = _as_seen(*triplet)
    return palette


def _spelled_for_rich(colour: str) -> str:
    """Rich finds a grey by its lightness in 25ths, which is a step off for the lighter ones."""
    red, green, blue = Color.parse(colour).get_truecolor()
    step, remainder = divmod(red - _DARKEST_GREY, _GREY_STEP)
    if red == green == blue and not remainder:
        return "#" + f"{round((step + 1) / 25 * 255):02x}" * 3
    return colour


@cache
def _luminance(colour: str) -> float:
    red, green, blue = map(_linear, Color.parse(colour).get_truecolor().normalized)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _linear(channel: float) -> float:
    """Undo sRGB's gamma."""
    if channel <= 0.04045:
        return channel / 12.92
    return math.pow((channel + 0.055) / 1.055, 2.4)
