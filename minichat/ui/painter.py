"""Rows to Textual's strips in the present theme, and one write to the terminal for each frame."""

import asyncio
from collections import defaultdict
from functools import lru_cache
from typing import Any

from rich.segment import Segment
from rich.style import Style
from textual.screen import Screen
from textual.strip import Strip
from textual.theme import Theme as TextualTheme
from textual.widget import Widget

from minichat.config.themes import Theme
from minichat.render.colours import in_256_colours
from minichat.render.rows import Row
from minichat.render.styles import Styles
from minichat.render.wrap import cells, fit
from minichat.ui.patches.painting import paint_now
from minichat.ui.patches.strips import pin_disputed_text


class TracksChanges(Widget):
    """A widget that knows which of its rows the terminal doesn't have yet."""

    def take_changes(self) -> list[tuple[int, Strip]]:
        raise NotImplementedError


class Painter:
    def __init__(self, theme: Theme, *, colour: bool, only_256: bool = False) -> None:
        pin_disputed_text()
        self._colour = colour
        self._only_256 = only_256
        self._dirty: set[Widget] = set()
        # A strip remembers its escape codes, so a row that only moved costs next to nothing.
        self.strip = lru_cache(maxsize=600)(self._strip)
        self._style = lru_cache(maxsize=4096)(self._combine)
        self.use(theme)

    def use(self, theme: Theme) -> None:
        self.theme = theme
        self.shown = in_256_colours(theme) if self._only_256 else theme
        self._styles = Styles(self.shown)
        self.strip.cache_clear()
        self._style.cache_clear()

    def soon(self, widget: Widget) -> None:
        if not self._dirty:
            asyncio.get_running_loop().call_soon(self._paint)
        self._dirty.add(widget)

    def _paint(self) -> None:
        screens: defaultdict[Screen[Any], dict[Widget, Any]] = defaultdict(dict)
        dirty, self._dirty = self._dirty, set()
        for widget in dirty:
            if widget.is_attached:
                rows = widget.take_changes() if isinstance(widget, TracksChanges) else None
                screens[widget.screen][widget] = rows
        for screen, changes in screens.items():
            paint_now(screen, changes)

    def _strip(self, row: Row, width: int, left: str = "") -> Strip:
        """`left` is the margin, which may hold a mark."""
        room = width - len(left)
        if (length := cells(row.spans)) > room:
            row = fit(row.spans, room)
            length = cells(row.spans)
        style = self._style
        segments = [Segment(left, style("accent"))] if left else []
        segments += [Segment(text, style(role)) for text, role, _ in row.spans if text]
        segments.append(Segment(" " * (room - length), style("")))
        return Strip(segments, width)

    def _combine(self, role: str) -> Style:
        style = Style(bgcolor=self.shown.background) + self._styles.get(role)
        if self._colour:
            return style
        is_marked = not {"selection", "selected", "chosen"}.isdisjoint(role.split())
        return style.without_color + Style(reverse=is_marked or None)


def textual_theme(theme: Theme) -> TextualTheme:
    def css(colour: str) -> str:
        return colour if colour.startswith("#") else f"ansi_{colour}"

    background, foreground, accent = map(css, (theme.background, theme.foreground, theme.accent))
    return TextualTheme(
        name=f"minichat {theme.name}",
        dark=theme.dark,
        ansi=theme.ansi,
        primary=accent,
        accent=accent,
        foreground=foreground,
        background=background,
        surface=background,
        panel=background,
        variables={
            "ansi-background": background,
            "ansi-foreground": foreground,
            "line": css(theme.border),
            "band": css(theme.band),
            "quiet": css(theme.muted),
            "veil": "transparent" if theme.ansi else f"{background} 65%",
            "input-cursor-background": background,
            "input-cursor-foreground": foreground,
            "input-cursor-text-style": "reverse",
            "input-selection-background": css(theme.selection),
            "input-selection-foreground": foreground,
        },
    )
