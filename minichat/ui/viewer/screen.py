"""The full-screen viewer: a chat's pictures, a PDF's pages and a video's frames."""

import asyncio
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial

from textual import events
from textual.app import ComposeResult

from minichat.attach.viewing.drawing import Drawer, Drawing, Spot, Viewable
from minichat.core.errors import MinichatError
from minichat.core.language import phrase, tr
from minichat.core.moments import Moment, extent
from minichat.core.parts import Attachment
from minichat.render.pictures.timeline import Timeline
from minichat.render.pictures.viewer_heading import heading_rows
from minichat.render.rows import Row
from minichat.ui.patches.app import PaintsOver
from minichat.ui.screens.dialog import Dialog
from minichat.ui.viewer import moves
from minichat.ui.viewer.canvas import Canvas, Encoded, Surface, encode
from minichat.ui.widgets.rows import Label
from minichat.wording.problems import explain

_CLIP_SECONDS = 4
_REST = 0.25  # seconds without a key, after which a frame gets all its colours
_STEPS = {"left": -1, "right": 1, "space": 1, "shift+left": -10, "shift+right": 10}
_STEPS |= {"pageup": -10, "pagedown": 10}
_PANS = {"h": (-0.4, 0), "l": (0.4, 0), "k": (0, -0.4), "j": (0, 0.4)}
_NO_PICTURES = phrase(
    "Pictures are off, or this terminal has too few colours for them. See `pictures` in "
    "config.toml, or use /open for the system viewer."
)
_ONLY_TEXT = phrase("The model gets no picture of this page, only its text.")

Move = Callable[[Spot], Spot]
Made = tuple[Drawing, Encoded | None]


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
        self._drawer, self.spot = drawer, spot
        self._cited = cache(lambda number: cited(drawer.items[number].file))
        self.drawing: Drawing | None = None
        self._canvas, self._timeline = Canvas(), Label(self._timeline_rows)
        self._thread = ThreadPoolExecutor(1, "viewer")
        if self.item.kind == "video":  # find the frame while the screen is being built
            self._thread.submit(drawer.draw, spot, (16, 16))
        self._done: tuple[Spot, Surface] | None = None  # what the canvas shows
        self._ahead: dict[tuple[Spot, Surface], Made] = {}
        # What is drawn ahead, in this order: the last key is the likeliest next one.
        self._likely = [move for move in (self._move("", "."), self._move("right", "")) if move]
        self._is_drawing = self._lacks_colours = False
        self._moved = asyncio.Event()
        self.key_hints = self._hints()
        # At their true heights from the start, so that the first picture is drawn only once.
        self.head.styles.height = 2
        self.foot.styles.height = len(self._foot_rows(self.app.size.width - 2))

    @property
    def item(self) -> Viewable:
        return self._drawer.items[self.spot.item]

    def body(self) -> ComposeResult:
        yield self._canvas
        yield self._timeline

    def head_rows(self, width: int) -> Sequence[Row]:
        drawing = (
            self.drawing if self.drawing and self.drawing.spot.item == self.spot.item else None
        )
        abilities = self._canvas.surface.abilities
        return heading_rows(self._drawer, self.spot, drawing, abilities.blocked_by_tmux, width)

    async def own_key(self, key: str, text: str) -> bool:
        if text == "q":
            self.close()
        elif text in ("c", "s") and self.item.kind == "video":
            self.close((self.item.file, self._moment(text == "s")))
        else:
            move = self._move(key, text)
            if not move:
                return False
            self._go(move(self.spot), move)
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
            moved = moves.panned(self.spot, self.drawing, message.across, message.down)
            self._go(moves.zoomed(moved, 1))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._timeline and self.item.kind == "video":
            line = Timeline(*extent(self.item.file), self._timeline.outer_size.width - 2)
            at = line.time_at(event.screen_x - 1, self._cited(self.spot.item))
            self._go(self.spot._replace(at=at, frames=0))

    def on_unmount(self) -> None:
        self._drawer.work.cancel()
        self._thread.submit(self._drawer.close)
        self._thread.shutdown(wait=False)

    def _move(self, key: str, text: str) -> Move | None:
        items, is_video = self._drawer.items, self.item.kind == "video"
        if key in _STEPS:
            return lambda spot: moves.stepped(spot, items, self.drawing, _STEPS[key])
        if key in ("up", "down"):
            return partial(moves.to_item, items=items, step=1 if key == "down" else -1)
        if key in ("home", "end"):
            return lambda spot: spot._replace(at=math.inf if key == "end" else 0, frames=0)
        if text in (",", ".") and is_video:
            return lambda spot: spot._replace(frames=spot.frames + (1 if text == "." else -1))
        if text in ("[", "]") and is_video:
            cited = self._cited(self.spot.item)
            return partial(moves.to_cited, cited=cited, step=1 if text == "]" else -1)
        if text in ("+", "=", "-"):
            return partial(moves.zoomed, step=-1 if text == "-" else 1)
        if text in _PANS:
            return lambda spot: moves.panned(spot, self.drawing, *_PANS[text])
        if text == "m":
            return lambda spot: spot._replace(as_model=not spot.as_model)
        return None

    def _go(self, spot: Spot, move: Move | None = None) -> None:
        self.spot, self._likely = spot, [move] if move else []
        self._update_labels()
        self.redraw()

    def _moment(self, is_clip: bool) -> Moment:
        """A clip is the cited range that the viewer is in, or else the seconds around it."""
        first, last = extent(self.item.file)
        at = min(max(self.spot.at, first), last)
        if not is_clip:
            return Moment(at)
        start = max(min(at - _CLIP_SECONDS / 2, last - _CLIP_SECONDS), first)
        ranges = (m for m in self._cited(self.spot.item) if m.end and m.start <= at <= m.end)
        return next(ranges, Moment(start, start + _CLIP_SECONDS))

    async def _keep_up(self) -> None:
        """Keys that come while a picture is drawn only change what is drawn next."""
        try:
            while self.is_attached and not self.outcome.done():
                wanted = self.spot, self._canvas.surface
                if wanted != self._done and wanted[1].lines:
                    await self._show(*wanted)
                elif self._likely and self.drawing:
                    await self._draw_ahead(self._likely.pop(0)(self.spot), wanted[1])
                elif self._lacks_colours:
                    await self._add_colours(wanted[1])
                else:
                    return
        finally:
            self._is_drawing = False

    async def _show(self, spot: Spot, surface: Surface) -> None:
        shown: Encoded | str = _NO_PICTURES
        self._done = spot, surface
        if surface.way != "off":
            try:
                self.drawing, encoded = self._ahead.get(self._done) or await self._made(*self._done)
                shown, self._done = encoded or _ONLY_TEXT, (self.drawing.spot, surface)
                self.spot = moves.settled(self.spot, spot, self.drawing.spot)
            except MinichatError as error:
                self.drawing, shown = None, explain(error)
        self._ahead, self._lacks_colours = {}, self._is_quick(spot, surface)
        if self.is_attached and not self.outcome.done():
            self._canvas.show(shown)
            self._update_labels()

    async def _draw_ahead(self, spot: Spot, surface: Surface) -> None:
        if spot != self.spot:
            with suppress(MinichatError):  # it is reported if the user goes there
                self._ahead[spot, surface] = await self._made(spot, surface)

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

    async def _made(self, spot: Spot, surface: Surface) -> Made:
        def make() -> Made:
            drawing = self._drawer.draw(spot, surface.room)
            quick = self._is_quick(spot, surface)
            return drawing, encode(drawing.picture, surface, quick) if drawing.picture else None

        return await asyncio.get_running_loop().run_in_executor(self._thread, make)

    def _update_labels(self) -> None:
        self.key_hints = self._hints()
        for label in (self.head, self._timeline, self.foot):
            label.update()

    def _timeline_rows(self, width: int) -> Sequence[Row]:
        if self.item.kind != "video":
            return []
        line = Timeline(*extent(self.item.file), width)
        return [line.row(self.spot.at, self._cited(self.spot.item))]

    def _hints(self) -> list[tuple[str, str]]:
        kind, has_others = self.item.kind, len(self._drawer.items) > 1
        pairs = [("←→", tr("picture"))] if kind == "image" and has_others else []
        if kind == "pdf":
            pairs = [("←→", tr("page"))]
        elif kind == "video":
            pairs = [("←→", tr("second")), (", .", tr("frame")), ("[ ]", tr("cited"))]
            pairs += [("c", tr("attach frame")), ("s", tr("attach clip"))]
        if kind != "image" and has_others:
            pairs.append(("↑↓", tr("file")))
        pairs.append(("m", tr("as it is") if self.spot.as_model else tr("as the model gets it")))
        pairs += [("+ -", tr("zoom")), ("hjkl" if self.spot.zoom > 1 else "", tr("move"))]
        return [*pairs, ("Esc", tr("close"))]
