"""The base of nearly every widget: it says which rows it has, and only changed ones are sent."""

from collections.abc import Callable, Sequence

from textual.geometry import Region, Size
from textual.strip import Strip

from minichat.render.buttons import action_at
from minichat.render.layout import BLANK
from minichat.render.rows import Row
from minichat.ui.base_app import Perform, app_of
from minichat.ui.painter import TracksChanges


class RowsWidget(TracksChanges):
    """It has no border or padding of its own, which lets it skip Textual's styling pass."""

    ALLOW_SELECT = False
    margin = " "

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._strips: list[Strip] = []
        self._drawn_at = Size()
        self._stale = True
        self._changed: set[int] = set()

    def rows(self, width: int, height: int) -> Sequence[Row]:
        raise NotImplementedError

    def strips(self, width: int, height: int) -> list[Strip]:
        strip, margin = app_of(self).painter.strip, self.margin
        rows = self.rows(max(width - 2 * len(margin), 1), height)
        return [strip(row, width, margin) for row in rows[:height]]

    def update(self) -> None:
        self._stale = True
        if self.is_mounted:
            app_of(self).painter.soon(self)

    def perform_at(self, row: Row, x: int) -> bool:
        """Do what a click in that row stands for. False if it stands for nothing."""
        action = action_at(row, x - len(self.margin))
        if action:
            self.post_message(Perform(*action))
        return action is not None

    def set_height(self, height: int) -> None:
        self.display = height > 0
        if height and (not self.styles.height or self.styles.height.value != height):
            self.styles.height = height

    def take_changes(self) -> list[tuple[int, Strip]]:
        """The rows that the terminal doesn't have yet."""
        self._redraw()
        changed, self._changed = self._changed, set()
        return [(y, strip) for y, strip in enumerate(self._strips) if y in changed]

    def _redraw(self) -> None:
        size = self.outer_size
        if not (self.display and size) or (size == self._drawn_at and not self._stale):
            return
        # At a new size, Textual paints all of it.
        old = self._strips if size == self._drawn_at else []
        self._stale = False
        self._drawn_at = size
        new = self.strips(*size)
        blank = app_of(self).painter.strip(BLANK, size.width)
        self._strips = new + [blank] * (size.height - len(new))
        self._changed.update(y for y, strip in enumerate(old) if strip is not self._strips[y])

    def render_lines(self, crop: Region) -> list[Strip]:
        self._redraw()
        strips = self._strips[crop.y : crop.bottom]
        if crop.width == self._drawn_at.width:
            return strips
        return [strip.crop(crop.x, crop.right) for strip in strips]


class Label(RowsWidget):
    """Rows from a function of the width, as many as it gives."""

    def __init__(self, draw: Callable[[int], Sequence[Row]], likely_height: int = 1) -> None:
        super().__init__()
        self._draw = draw
        self.styles.height = likely_height

    def rows(self, width: int, height: int) -> Sequence[Row]:
        rows = self._draw(width)
        if max(len(rows), 1) != height:
            self.call_later(self.set_height, max(len(rows), 1))
        return rows
