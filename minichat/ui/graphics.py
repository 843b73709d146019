"""Finds out what the terminal can do with pictures, and sends it those that come into view."""

import asyncio
import os
import struct
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from importlib import import_module

from msgspec.structs import replace

from minichat.chat.workspace import Workspace
from minichat.render.pictures import kitty
from minichat.render.pictures.abilities import QUERIES, SIXEL_QUERIES, TMUX_FORMAT, Abilities
from minichat.render.pictures.placement import STRIP_FRAMES, Pictures, Placement
from minichat.system.programs import ProgramFailed, output_of
from minichat.system.workers import WorkerCrash
from minichat.ui.painter import TracksChanges
from minichat.ui.patches.app import PatchedApp

_ENTER_SCREEN, _LEAVE_SCREEN = "\x1b[?1049h", "\x1b[?1049l"
_SETTLE = 0.15  # seconds after a resize, since a drag makes many
_TMUX_WAIT = 2


class Graphics:
    """Owns what the terminal holds. Nothing waits for it: pictures appear when they are ready."""

    def __init__(self, app: PatchedApp, workspace: Workspace, changed: Callable[[], None]) -> None:
        """`changed` is called when pictures have to be laid out or drawn again."""
        self._app = app
        self._blobs = workspace.blobs
        self._workers = workspace.workers
        self._changed = changed
        setting = workspace.settings.preferences.pictures
        if setting != "off" and not app.can_send_pictures:
            setting = "blocks"
        self.pictures = Pictures(setting, Abilities(tmux="TMUX" in os.environ))
        self._drawn: dict[int, tuple[bytes, int, int]] = {}  # by the viewer, with their cells
        self._on_screen = False
        self._has_used_kitty = False
        self._sending: asyncio.Task[None] | None = None
        self._asking: asyncio.Task[None] | None = None
        app.rewrite_output = self._rewrite

    def start(self) -> None:
        """Before the first screen is made."""
        self.pictures.screen_lines = self._app.size.height
        self._adopt(replace(self.pictures.abilities, colours=self._app.has_many_colours))

    def ask(self, wait: float = 0) -> None:
        """The answers come as input, in their own time."""
        if self._asking:
            self._asking.cancel()
        if self.pictures.setting not in ("off", "blocks") and not self._app.is_headless:
            self._asking = self._started(self._ask(wait))

    def hear(self, answer: str) -> None:
        earlier = self.pictures.abilities
        self._adopt(earlier.after(answer))
        if self.pictures.abilities.sixel and not earlier.sixel:
            self._app.write_terminal(SIXEL_QUERIES)

    def resized(self, lines: int) -> None:
        """The size of a cell may have changed with the font, and under tmux the terminal itself."""
        earlier = self.pictures.look
        self.pictures.screen_lines = lines
        if self.pictures.look != earlier:
            self._changed()
        if self._asking and (self.pictures.abilities.tmux or self._is_sharp):
            self.ask(_SETTLE)

    def regained_focus(self) -> None:
        """tmux drops what a hidden pane passes through, and may have a new terminal by now."""
        if self._asking and self.pictures.abilities.tmux:
            self.ask()
            self._app.write_terminal(self.pictures.free())
            self._send_soon()

    def show(self, number: int, png: bytes, columns: int, lines: int) -> None:
        """Send a picture that the caller has drawn. It is kept until `drop`."""
        self._has_used_kitty = True
        self._drawn[number] = png, columns, lines
        self._app.write_terminal(self.pictures.send(number, png, columns, lines))

    def drop(self, number: int) -> None:
        self._drawn.pop(number, None)
        freeing = self.pictures.free([number])
        if self._on_screen:
            self._app.write_terminal(freeing)

    def stop(self) -> None:
        for task in filter(None, (self._sending, self._asking)):
            task.cancel()

    @property
    def _is_sharp(self) -> bool:
        return self.pictures.abilities.way(self.pictures.setting) in ("kitty", "sixel")

    async def _ask(self, wait: float) -> None:
        await asyncio.sleep(wait)
        self._adopt(self.pictures.abilities.with_cell(*_cell_of_window()))
        if self.pictures.abilities.tmux:
            answer = await asyncio.to_thread(_ask_tmux)
            self._adopt(self.pictures.abilities.after_tmux(answer))
        elif self._on_screen and _takes_queries():
            self._app.write_terminal(QUERIES)

    def _adopt(self, abilities: Abilities) -> None:
        if abilities != self.pictures.abilities:
            self.pictures.abilities = abilities
            self._changed()

    def _rewrite(self, output: str) -> str:
        """Everything that is written to the terminal passes through here."""
        if output == _ENTER_SCREEN:
            self._on_screen = True
        elif output == _LEAVE_SCREEN:  # at the end, after a crash, and for an editor
            self._on_screen = False
            return self.pictures.free() + output
        self._has_used_kitty |= self.pictures.way == "kitty"
        if not self._has_used_kitty or output.isascii():
            return output
        placed = kitty.with_placeholders(output)
        if placed != output:
            self._send_soon()
        return placed

    def _send_soon(self) -> None:
        if self.pictures.way == "kitty" and (not self._sending or self._sending.done()):
            self._sending = self._started(self._send_missing())

    async def _send_missing(self) -> None:
        pictures, write = self.pictures, self._app.write_terminal
        while self._on_screen:
            in_view = self._in_view()
            for number in self._drawn.keys() & in_view:
                if not pictures.holds(number):
                    write(pictures.send(number, *self._drawn[number]))
            missing = pictures.unsent(in_view)
            if not missing:
                write(pictures.trim(in_view))
                return
            number, placement = next(iter(missing.items()))
            png = await self._thumbnail(placement)
            if self._on_screen and number in self._in_view():
                write(pictures.send(number, png, placement.columns, placement.lines))

    async def _thumbnail(self, placement: Placement) -> bytes:
        thumbnails = await asyncio.to_thread(import_module, "minichat.attach.viewing.thumbnails")
        chip, box = placement.chip, placement.pixels
        job = partial(thumbnails.thumbnail, chip, box, STRIP_FRAMES, self._blobs.for_one_job())
        try:
            png: bytes = await self._workers.run(job)
        except WorkerCrash:
            png = thumbnails.from_preview(chip, box)
        return png

    def _in_view(self) -> list[int]:
        texts = []
        for screen in reversed(self._app.screen_stack):
            for widget in screen.query(TracksChanges):
                if widget.display and widget.outer_size:
                    texts += [strip.text for strip in widget.render_lines(widget.outer_size.region)]
            if screen.styles.background.a == 1:
                break
        return kitty.numbers_in("\n".join(texts))

    def _started(self, work: Coroutine[None, None, None]) -> "asyncio.Task[None]":
        def report(task: "asyncio.Task[None]") -> None:
            if task.cancelled():
                return
            error = task.exception()
            if isinstance(error, Exception):
                self._app.fail(error)

        task = asyncio.create_task(work)
        task.add_done_callback(report)
        return task


def _takes_queries() -> bool:
    """False for terminals with no pictures that may print part of a query, or misread it."""
    is_plain = os.environ.get("TERM", "") in ("linux", "dumb") or "STY" in os.environ
    return not is_plain and os.environ.get("TERM_PROGRAM") != "Apple_Terminal"


def _cell_of_window() -> tuple[int, int]:
    """For terminals that don't answer that query, such as xterm. Zeros if it isn't known."""
    if sys.platform != "win32":
        import fcntl
        import termios

        with suppress(OSError, ZeroDivisionError):
            size = fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))
            lines, columns, width, height = struct.unpack("4H", size)
            return width // columns, height // lines
    return 0, 0


def _ask_tmux() -> str:
    try:
        printed = output_of(["tmux", "display-message", "-p", TMUX_FORMAT], timeout=_TMUX_WAIT)
    except ProgramFailed:
        return ""
    return printed.decode(errors="replace")
