"""The choice of driver, what is written to the terminal, crash reports and the first theme."""

import asyncio
import os
import sys
from collections.abc import Callable
from typing import Any

from rich.console import RenderableType
from textual import on
from textual.app import App
from textual.driver import Driver
from textual.screen import Screen
from textual.theme import Theme

from minichat.ui.patches.private_names import can_patch

DRIVER_PATCH = "windows_driver" if sys.platform == "win32" else "unix_driver"

_CATCH_UP_EVERY = 0.1  # seconds


class PaintsOver:
    """A screen that writes something of its own on top of what Textual paints."""

    def repainted(self) -> None:
        raise NotImplementedError


class PatchedApp(App[None]):
    error: BaseException | None = None
    rewrite_output: Callable[[str], str] = str
    _catching_up: asyncio.TimerHandle | None = None

    def __init__(self, *, ansi_color: bool | None) -> None:
        super().__init__(ansi_color=ansi_color)
        # We use neither, and Textual would mount a widget for each of them on every screen.
        self._disable_tooltips = self._disable_notifications = True
        # Textual's crash report has every local variable, including the API key. We print our own.
        self.error_console.quiet = True

    @property
    def can_send_pictures(self) -> bool:
        """Sharp pictures need our hook on the output, and our parser for the terminal's answers."""
        return can_patch("output") and can_patch(DRIVER_PATCH)

    def get_driver_class(self) -> type[Driver]:
        if not can_patch(DRIVER_PATCH):
            return super().get_driver_class()
        if sys.platform == "win32":
            from minichat.ui.patches.windows_driver import WindowsDriver

            return WindowsDriver
        else:  # noqa: RET505 (so that mypy skips it for Windows)
            from minichat.ui.patches.unix_driver import UnixDriver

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
        if renderable is None or not isinstance(screen, PaintsOver):
            return
        if can_patch("output") and not self._batch_count:
            screen.repainted()

    @property
    def terminal_is_behind(self) -> bool:
        """Whether it has stopped reading, as on a dropped SSH link."""
        if not can_patch("output"):
            return False
        return getattr(self._driver, "is_behind", False)  # Textual's own drivers don't say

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
        """Textual would spend time on a report that is never printed."""
        self.error = self.error or sys.exception()
        self.panic()

    def fail(self, error: Exception) -> None:
        """End the app with a crash report."""
        if can_patch("crash"):
            self._handle_exception(error)
        else:
            self.error = self.error or error
            self.exit(return_code=1)

    def start_in(self, theme: Theme) -> None:
        """Assigning the first theme would have every style parsed and applied twice."""
        self.register_theme(theme)
        if not can_patch("first_theme"):
            self.theme = theme.name
            return
        self.set_reactive(App.theme, theme.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self._refresh_truecolor_filter(self.ansi_theme)

    def write_terminal(self, sequence: str) -> None:
        if self.is_headless:
            return
        if not can_patch("output"):
            print(sequence, end="", file=sys.__stdout__, flush=True)
        elif self._driver:
            self._driver.write(sequence)
