"""The input driver, crash reports, the first theme and painting."""

import asyncio
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rich.console import RenderableType
from textual import on
from textual._ansi_sequences import SYNC_END, SYNC_START
from textual.app import App
from textual.driver import Driver
from textual.screen import Screen
from textual.strip import Strip
from textual.theme import Theme
from textual.widget import Widget

_CATCH_UP_EVERY = 0.1  # seconds


class PaintsOver:
    """A screen that writes something of its own on top of what Textual paints."""

    def repainted(self) -> None:
        raise NotImplementedError


class PatchedApp(App[None]):
    error: BaseException | None = None
    rewrite_output: Callable[[str], str] = str
    _catching_up: asyncio.TimerHandle | None = None

    def __init__(self, ansi_color: bool | None) -> None:
        super().__init__(ansi_color=ansi_color)
        # We use neither, and Textual would mount a widget for each of them on every screen.
        self._disable_tooltips = self._disable_notifications = True

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            from minichat.ui.patches.windows_driver import WindowsDriver

            return WindowsDriver
        from minichat.ui.patches.driver import UnixDriver

        return UnixDriver

    def _build_driver(self, *arguments: Any, **options: Any) -> Driver:
        """Textual has no hook on what it writes, and pictures need one."""
        driver = super()._build_driver(*arguments, **options)
        write = driver.write
        driver.write = lambda data: write(self.rewrite_output(data))  # type: ignore[method-assign]
        return driver

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if renderable is not None and self.drops_frame():
            renderable = None
        super()._display(screen, renderable)
        if renderable is not None and not self._batch_count and isinstance(screen, PaintsOver):
            screen.repainted()

    @property
    def terminal_is_behind(self) -> bool:
        """Whether it has stopped reading, as on a dropped SSH link."""
        return getattr(self._driver, "is_behind", False)  # Textual's headless driver doesn't say

    def drops_frame(self) -> bool:
        """Frames don't pile up for a terminal that is behind. It gets the whole screen later."""
        if self.terminal_is_behind and not self._catching_up:
            self._catch_up_later()
        return self._catching_up is not None

    def _catch_up_later(self) -> None:
        self._catching_up = asyncio.get_running_loop().call_later(_CATCH_UP_EVERY, self._repaint)

    def _repaint(self) -> None:
        if self.terminal_is_behind:
            self._catch_up_later()
        else:
            self._catching_up = None
            self.refresh(layout=True)

    @property
    def has_many_colours(self) -> bool:
        """256 or more."""
        has_many = self.is_headless or self.console.color_system in ("256", "truecolor")
        return has_many and not os.environ.get("NO_COLOR")

    def _handle_exception(self, error: Exception) -> None:
        self.error = self.error or error
        super()._handle_exception(error)

    @on(Driver.SignalResume)
    def _repaint_on_resume(self) -> None:
        """Textual leaves the screen blank when a stopped process is continued."""
        self.refresh(layout=True)

    async def _close_all(self) -> None:
        """Textual crashes if a job or an event reaches a screen while it closes them."""
        self.stop_updates()
        await super()._close_all()

    def stop_updates(self) -> None:
        raise NotImplementedError

    def _fatal_error(self) -> None:
        """Textual would print every local variable, including the API key."""
        self._close_messages_no_wait()

    def _print_error_renderables(self) -> None:
        self._exit_renderables.clear()

    def fail(self, error: Exception) -> None:
        self._handle_exception(error)

    def start_in(self, theme: Theme) -> None:
        """Assigning the first theme would have every style parsed and applied twice."""
        self.register_theme(theme)
        self.set_reactive(App.theme, theme.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self._refresh_truecolor_filter(self.ansi_theme)

    def write_terminal(self, sequence: str) -> None:
        if self._driver and not self.is_headless:
            self._driver.write(sequence)


def paint_now(
    screen: Screen[Any], changes: Mapping[Widget, Sequence[tuple[int, Strip]] | None]
) -> None:
    """Write changed rows straight to the terminal.

    A plain refresh goes through three message queues, a timer and the compositor. Skipping them is
    safe on the top screen, since our widgets never overlap. None in the place of a widget's rows
    means that it is one of Textual's, which tracks its own changes.
    """
    app, compositor = screen.app, screen._compositor
    assert isinstance(app, PatchedApp)
    if app.drops_frame():
        return
    if not screen.is_active or screen._layout_required or app._batch_count:
        for widget in changes:
            widget.refresh()
        return
    # A widget that is about to appear must wait for the layout, or its neighbours won't move.
    shown = compositor.visible_widgets
    written = []
    for widget in changes.keys() & shown.keys():
        region, clip = shown[widget]
        if (rows := changes[widget]) and not clip.contains_region(region):
            widget.refresh()
        elif rows is None:
            compositor.update_widgets({widget})
            screen._compositor_refresh()
        else:
            x, top = region.x + 1, region.y + 1
            written += [f"\x1b[{top + y};{x}H{strip.render(app.console)}" for y, strip in rows]
    if written and app._driver and not app.is_headless:
        x, y = screen.outer_size.clamp_offset(app.cursor_position)  # an IME's window goes there
        frame = f"{''.join(written)}\x1b[{y + 1};{x + 1}H"
        app._driver.write(SYNC_START + frame + SYNC_END if app._sync_available else frame)
