"""One picture, as large as the widget, in the best way that the terminal has."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from textual import events
from textual.message import Message

from minichat.core.language import translated
from minichat.core.parts import Preview
from minichat.render.layout import BLANK, indented
from minichat.render.pictures import kitty
from minichat.render.pictures.abilities import Abilities, Way
from minichat.render.pictures.half_blocks import thumbnail
from minichat.render.pictures.sixel import sixel
from minichat.render.rows import Row, Span
from minichat.render.wrap import cells, wrap
from minichat.ui.base_app import app_of
from minichat.ui.widgets.rows import RowsWidget

if TYPE_CHECKING:
    from PIL.Image import Image


class Surface(NamedTuple):
    """What a picture is drawn for."""

    way: Way
    abilities: Abilities
    columns: int
    lines: int

    @property
    def cell(self) -> tuple[int, int]:
        """In pixels. A cell of half blocks shows two, one above the other."""
        if self.way in ("kitty", "sixel"):
            return self.abilities.cell
        return 1, 2

    @property
    def room(self) -> tuple[int, int]:
        """In pixels."""
        across, down = self.cell
        most = len(kitty.MARKS)  # cells that kitty's placeholders can number
        width, height = min(self.columns, most) * across, min(self.lines, most) * down
        if self.way == "sixel":  # which draws whole bands of six rows
            most_width, most_height = self.abilities.sixel_size
            width, height = min(width, most_width), min(height, most_height) // 6 * 6
        return max(width, 1), max(height, 1)


class Encoded(NamedTuple):
    columns: int
    lines: int
    content: bytes | str | list[Row]  # a PNG for kitty, Sixel, or half blocks


def encode(picture: "Image", surface: Surface, *, quick: bool = False) -> Encoded:
    """Slow enough to belong in a thread."""
    from minichat.attach.viewing.thumbnails import png

    across, down = surface.cell
    columns, lines = math.ceil(picture.width / across), math.ceil(picture.height / down)
    if surface.way == "kitty":
        box = columns * across, lines * down
        # The terminal centres one that fills a side, and it is quicker to send with no margin.
        is_full = picture.width == box[0] or picture.height == box[1]
        is_even = (box[0] - picture.width) % 2 == (box[1] - picture.height) % 2 == 0
        if is_full and is_even:
            box = picture.size
        return Encoded(columns, lines, png(picture, box, quick=quick))
    if surface.way == "sixel":
        return Encoded(columns, lines, sixel(picture, surface.abilities.sixel_colours))
    rows = thumbnail(Preview(*picture.size, picture.tobytes()), columns, lines)
    return Encoded(columns, len(rows), rows)


class Canvas(RowsWidget):
    DEFAULT_CSS = "Canvas { height: 1fr; }"

    class Resized(Message):
        pass

    class Clicked(Message):
        """How far from the picture's centre, in its widths and heights."""

        def __init__(self, across: float, down: float) -> None:
            super().__init__()
            self.across, self.down = across, down

    def __init__(self) -> None:
        super().__init__()
        self._shown: Encoded | str = ""
        self._numbers: list[int] = []  # kitty's two, used in turn so that no frame is blank

    @property
    def surface(self) -> Surface:
        pictures, (width, height) = app_of(self).graphics.pictures, self.outer_size
        way = pictures.abilities.way(pictures.setting)
        return Surface(way, pictures.abilities, max(width - 2 * len(self.margin), 0), height)

    def show(self, shown: Encoded | str) -> None:
        """A picture, or words in its place."""
        earlier, self._shown = self._shown, shown
        graphics = app_of(self).graphics
        if isinstance(shown, Encoded) and isinstance(shown.content, bytes):
            if not self._numbers:
                self._numbers = [graphics.pictures.new_number(), graphics.pictures.new_number()]
            self._numbers.reverse()
            graphics.show(self._numbers[0], shown.content, shown.columns, shown.lines)
        self.update()
        was_sixel = isinstance(earlier, Encoded) and isinstance(earlier.content, str)
        if was_sixel and shown[:2] != earlier[:2]:
            self.refresh()  # only text rubs out Sixel, and `paint_over` follows it
        else:
            self.paint_over()

    def paint_over(self) -> None:
        """Sixel lies over the blank rows, so it is sent again whenever those are painted."""
        shown, surface = self._shown, self.surface
        if not (isinstance(shown, Encoded) and isinstance(shown.content, str)):
            return
        fits = shown.columns <= surface.columns and shown.lines <= surface.lines
        if self.screen.is_active and fits:
            x, y = self.region.offset + self._corner(shown)
            app_of(self).write_terminal(f"\x1b7\x1b[{y + 1};{x + 1}H{shown.content}\x1b8")

    def rows(self, width: int, height: int) -> Sequence[Row]:
        shown = self._shown
        if isinstance(shown, str):
            rows = wrap([Span(translated(shown), "muted")], min(width, 70))
            shown = Encoded(max(cells(row.spans) for row in rows), len(rows), rows)
        if isinstance(shown.content, str):
            return []
        left, top = self._corner(shown)
        if isinstance(shown.content, bytes):
            rows = kitty.rows(self._numbers[0], min(shown.columns, width), shown.lines)
        else:
            rows = shown.content
        return [*[BLANK] * top, *indented(rows, Span(" " * (left - len(self.margin))))]

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def on_click(self, event: events.Click) -> None:
        if isinstance(self._shown, Encoded):
            left, top = self._corner(self._shown)
            across = (event.x + 0.5 - left) / self._shown.columns
            down = (event.y + 0.5 - top) / self._shown.lines
            self.post_message(self.Clicked(across - 0.5, down - 0.5))

    def on_unmount(self) -> None:
        for number in self._numbers:
            app_of(self).graphics.drop(number)

    def _corner(self, shown: Encoded) -> tuple[int, int]:
        width, height = self.outer_size
        return max((width - shown.columns) // 2, 1), max((height - shown.lines) // 2, 0)
