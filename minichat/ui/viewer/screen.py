"""The full-screen viewer: a chat's pictures, a PDF's pages and a video's frames."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from textual import events
from textual.app import ComposeResult

from minichat.attach.viewing.drawing import Drawer, Drawing, Spot, Viewable
from minichat.core.errors import MinichatError
from minichat.core.language import phrase
from minichat.core.moments import Moment, extent, time_of
from minichat.core.parts import Attachment
from minichat.render.pictures.timeline import Timeline
from minichat.render.pictures.viewer_heading import heading_rows
from minichat.render.rows import Row
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.patches.app import PaintsOver
from minichat.ui.viewer import keys, moves
from minichat.ui.viewer.canvas import Canvas, Encoded, Surface, encode
from minichat.ui.widgets.rows import Label
from minichat.wording.problems import explain

_CLIP_SECONDS = 4
_REST = 0.25  # seconds without a key, after which a frame gets all its colours
_NO_PICTURES = phrase(
    "Pictures are off, or this terminal has too few colours for them. See `pictures` in "
    "config.toml, or use /open for the system viewer."
)
_ONLY_TEXT = phrase("The model gets no picture of this page, only its text.")

Rendered = tuple[Drawing, Encoded | None]


class Viewer(Dialog[tuple[Attachment, Moment]], PaintsOver):
    """Owns the place that is wanted, and a thread that draws it. It may give a moment to attach."""

    answers_by_letter = True
    returns_to_composer = False

    def __init__(
        self,
        drawer: Drawer,
        spot: Spot,
        cited: Callable[[Attachment], Sequence[Moment]],
    ) -> None:
        super().__init__("", [], "full")
        self._drawer = drawer
        self.spot = spot
        self._cited = cache(lambda number: cited(drawer.items[number].file))
        self.drawing: Drawing | None = None
        self._canvas = Canvas()
        self._timeline = Label(self._timeline_rows)
        self._thread = ThreadPoolExecutor(1, "viewer")
        if self.item.kind == "video":  # find the frame while the screen is being built
            self._thread.submit(drawer.draw, spot, (16, 16))
        self._on_canvas: tuple[Spot, Surface] | None = None
        self._prefetched: dict[tuple[Spot, Surface], Rendered] = {}
        # The moves that are drawn ahead, in this order. Later, it is the last one that was made.
        first_moves = (keys.move_for(key, self.item.kind) for key in (".", "right"))
        self._likely_moves = [move for move in first_moves if move]
        self._is_drawing = False
        self._lacks_colours = False
        self._moved = asyncio.Event()
        self.key_hints = self._hints()
        # At their true heights from the start, so that the first picture is drawn only once.
        self.head.styles.height = 2
        self.foot.styles.height = len(self.foot_rows(self.app.size.width - 2))

    @property
    def item(self) -> Viewable:
        return self._drawer.items[self.spot.item]

    @property
    def _move_context(self) -> moves.Context:
        cited: Sequence[Moment] = ()
        if self.item.kind == "video":
            cited = self._cited(self.spot.item)
        return moves.Context(self._drawer.items, self.drawing, cited)

    def body(self) -> ComposeResult:
        yield self._canvas
        yield self._timeline

    def head_rows(self, width: int) -> Sequence[Row]:
        drawing = self.drawing
        if drawing and drawing.spot.item != self.spot.item:
            drawing = None
        abilities = self._canvas.surface.abilities
        return heading_rows(self._drawer, self.spot, drawing, abilities.blocked_by_tmux, width)

    async def own_key(self, key: str, text: str) -> bool:
        pressed = text.strip() or key
        move = keys.move_for(pressed, self.item.kind)
        if move:
            self._go(move(self.spot, self._move_context), move)
        elif pressed == keys.CLOSE:
            self.close()
        elif pressed == keys.ATTACH_FRAME and self.item.kind == "video":
            self.close((self.item.file, Moment(self._time())))
        elif pressed == keys.ATTACH_CLIP and self.item.kind == "video":
            self.close((self.item.file, self._clip()))
        else:
            return False
        return True

    def redraw(self) -> None:
        self._moved.set()
        if not self._is_drawing:
            self._is_drawing = True
            self.spawn(self._keep_up())

    def pictures_changed(self) -> None:
        self.redraw()

    def repainted(self) -> None:
        self._canvas.paint_over()

    def on_canvas_resized(self) -> None:
        self.redraw()

    def on_canvas_clicked(self, message: Canvas.Clicked) -> None:
        if self.spot.zoom > 1:
            self._go(self.spot._replace(zoom=1))
        else:
            moved = moves.panned(self.spot, self._move_context, message.across, message.down)
            self._go(moves.zoomed(moved, self._move_context, 1))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._timeline and self.item.kind == "video":
            line = Timeline(*extent(self.item.file), self._timeline.outer_size.width - 2)
            at = line.time_at(event.screen_x - 1, self._cited(self.spot.item))
            self._go(self.spot._replace(at=at, frames=0))

    def on_unmount(self) -> None:
        self._drawer.work.cancel()
        self._thread.submit(self._drawer.close)
        self._thread.shutdown(wait=False)

    def _go(self, spot: Spot, move: keys.Move | None = None) -> None:
        self.spot = spot
        self._likely_moves = [move] if move else []
        self._update_labels()
        self.redraw()

    def _time(self) -> float:
        first, last = extent(self.item.file)
        return min(max(self.spot.at, first), last)

    def _clip(self) -> Moment:
        """The cited range that the viewer is in, or else the seconds around it."""
        at = self._time()
        for moment in self._cited(self.spot.item):
            if moment.end and moment.start <= at <= moment.end:
                return moment
        first, last = extent(self.item.file)
        start = max(min(at - _CLIP_SECONDS / 2, last - _CLIP_SECONDS), first)
        return Moment(start, start + _CLIP_SECONDS)

    async def _keep_up(self) -> None:
        """Keys that come while a picture is drawn only change what is drawn next."""
        try:
            while self.is_attached and not self.outcome.done():
                surface = self._canvas.surface
                if (self.spot, surface) != self._on_canvas and surface.lines:
                    await self._show(self.spot, surface)
                elif self._likely_moves and self.drawing:
                    move = self._likely_moves.pop(0)
                    await self._prefetch(move(self.spot, self._move_context), surface)
                elif self._lacks_colours:
                    await self._add_colours(surface)
                else:
                    return
        finally:
            self._is_drawing = False

    async def _show(self, spot: Spot, surface: Surface) -> None:
        shown: Encoded | str = _NO_PICTURES
        self._on_canvas = spot, surface
        if surface.way != "off":
            try:
                rendered = self._prefetched.get((spot, surface))
                self.drawing, encoded = rendered or await self._draw(spot, surface)
                shown = encoded or _ONLY_TEXT
                self._on_canvas = self.drawing.spot, surface
                self.spot = moves.settled(self.spot, spot, self.drawing.spot)
            except MinichatError as error:
                self.drawing = None
                shown = explain(error)
        self._prefetched = {}
        self._lacks_colours = self._is_quick(spot, surface)
        if self.is_attached and not self.outcome.done():
            self._canvas.show(shown)
            self._update_labels()

    async def _prefetch(self, spot: Spot, surface: Surface) -> None:
        if spot != self.spot:
            with suppress(MinichatError):  # it is reported if the user goes there
                self._prefetched[spot, surface] = await self._draw(spot, surface)

    def _is_quick(self, spot: Spot, surface: Surface) -> bool:
        """A frame in full colour is megabytes, too much to send for each step of a held key."""
        return surface.way == "kitty" and self._drawer.items[spot.item].kind == "video"

    async def _add_colours(self, surface: Surface) -> None:
        self._moved.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._moved.wait(), _REST)
            return
        self._lacks_colours = False
        if self.drawing and self.drawing.picture:
            encoded = await asyncio.to_thread(encode, self.drawing.picture, surface)
            if self.is_attached and not self.outcome.done():
                self._canvas.show(encoded)

    async def _draw(self, spot: Spot, surface: Surface) -> Rendered:
        def make() -> Rendered:
            drawing = self._drawer.draw(spot, surface.room)
            if not drawing.picture:
                return drawing, None
            return drawing, encode(drawing.picture, surface, quick=self._is_quick(spot, surface))

        return await asyncio.get_running_loop().run_in_executor(self._thread, make)

    def _update_labels(self) -> None:
        self.key_hints = self._hints()
        for label in (self.head, self._timeline, self.foot):
            label.update()

    def _timeline_rows(self, width: int) -> Sequence[Row]:
        if self.item.kind != "video":
            return []
        line = Timeline(*extent(self.item.file), width)
        stills = map(time_of, self.item.file.stills)
        return [line.row(self.spot.at, self._cited(self.spot.item), stills)]

    def _hints(self) -> list[tuple[str, str]]:
        return keys.hints(
            self.spot,
            self.item.kind,
            len(self._drawer.items),
            has_stills=bool(self.item.file.stills),
        )
