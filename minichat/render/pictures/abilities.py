"""What a terminal can do with pictures, from its answers to a few queries, or from tmux's."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Way = Literal["kitty", "sixel", "blocks", "off"]

# The size of a cell, the terminal's name, and its features. kitty's own query is of no use: some
# terminals print it, and some that say yes to it can't show placeholders.
QUERIES = "\x1b[16t\x1b[>0q\x1b[c"
# How many colours and how large. Only for a terminal with Sixel: others scroll at these.
SIXEL_QUERIES = "\x1b[?1;1;0S\x1b[?2;1;0S"
# A query passed through tmux would be answered to whichever pane is active, so tmux is asked.
TMUX_FORMAT = (
    "#{client_cell_width}|#{client_cell_height}|#{allow-passthrough}|#{sixel_support}"
    "|#{client_termfeatures}|#{client_termtype}"
)
ANSWER = re.compile(
    r"""\x1b(?: \[6;(?P<height>\d{1,4});(?P<width>\d{1,4})t
              | P>\|(?P<name>[ -~]*)\x1b\\
              | \[\?(?P<features>[\d;]*)c
              | \[\?1;0;(?P<colours>\d{1,6})S
              | \[\?2;0;(?P<most_width>\d{1,6});(?P<most_height>\d{1,6})S )""",
    re.VERBOSE,
)
_KITTY = re.compile(r"kitty\((\d{1,4})\.(\d{1,4})")
_FIRST_WITH_PLACEHOLDERS = 0, 28
_LARGEST_CELL = 200


class Abilities(Struct, frozen=True):
    colours: bool = True  # 256 or more
    placeholders: bool = False
    sixel: bool = False
    cell: tuple[int, int] = (10, 20)  # in pixels; a VT340's, until the terminal tells
    sixel_colours: int = 256
    sixel_size: tuple[int, int] = (4096, 4096)
    tmux: bool = False
    blocked_by_tmux: bool = False  # the terminal has placeholders, and passthrough is off

    def way(self, setting: str) -> Way:
        """How the viewer draws under the `pictures` setting."""
        if setting == "kitty" or (setting == "auto" and self.placeholders):
            return "kitty"
        if setting == "sixel" or (setting == "auto" and self.sixel):
            return "sixel"
        return "blocks" if self.colours and setting != "off" else "off"

    def inline_way(self, setting: str) -> Way:
        """Sixel can't scroll or clip, so among text it gives way to half blocks."""
        way = self.way(setting)
        return self.way("blocks") if way == "sixel" else way

    def after(self, answer: str) -> "Abilities":
        """With what one answer to the queries adds."""
        found = ANSWER.fullmatch(answer)
        if not found:
            return self
        if found["width"]:
            return self.with_cell(int(found["width"]), int(found["height"]))
        if found["name"]:
            return replace(self, placeholders=_has_placeholders(found["name"]))
        if found["features"]:
            return replace(self, sixel="4" in found["features"].split(";")[1:])
        if found["colours"]:
            return replace(self, sixel_colours=max(int(found["colours"]), 2))
        if found["most_width"]:
            size = int(found["most_width"]), int(found["most_height"])
            return replace(self, sixel_size=size) if all(size) else self
        return self

    def after_tmux(self, answer: str) -> "Abilities":
        """With what `tmux display-message` prints for TMUX_FORMAT."""
        if answer.count("|") < 5:
            return self
        width, height, passthrough, sixel, features, name = answer.strip().split("|", 5)
        blocked = passthrough in ("0", "off")  # before 3.3 there is no such option
        sized = self
        if width.isdecimal() and height.isdecimal():
            sized = self.with_cell(int(width), int(height))
        return replace(
            sized,
            placeholders=_has_placeholders(name) and not blocked,
            blocked_by_tmux=_has_placeholders(name) and blocked,
            sixel=sixel == "1" and "sixel" in features.split(","),
        )

    def with_cell(self, width: int, height: int) -> "Abilities":
        """A terminal that doesn't know gives zeros."""
        is_known = all(0 < side <= _LARGEST_CELL for side in (width, height))
        return replace(self, cell=(width, height)) if is_known else self


def _has_placeholders(name: str) -> bool:
    kitty = _KITTY.match(name)
    if kitty:
        return (int(kitty[1]), int(kitty[2])) >= _FIRST_WITH_PLACEHOLDERS
    return name.lower().startswith("ghostty")
