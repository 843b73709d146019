"""Every use of Textual's private names, each with the fault that it mends."""

import codecs
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from textual import events
from textual._ansi_sequences import SYNC_END, SYNC_START
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.app import App
from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip
from textual.theme import Theme
from textual.widget import Widget

_LINES = re.compile(r"[^\r\n][\r\n]+[^\r\n]")
_PATH = re.compile(r"""(& )?['"]?(~?/[^/\s]+/|file://|[A-Za-z]:\\)[^\r\n]*""")
_KEYS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_QUIET = 0.05  # an unmarked paste is over after this long
_LOST_END = 5.0


class PasteParser(XTermParser):
    """Cuts pastes out before Textual's parser, which is slow on them and obeys an ESC in one.

    Several lines or a path in a single read are a paste too: nobody types that fast.
    """

    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        self._paste: list[str] | None = None
        self._marked = False
        self._held = ""  # perhaps the start of a marker
        self._last_read = 0.0

    def feed(self, data: str) -> Iterable[Message]:
        if not data:
            return super().feed(data)
        self._last_read = time.monotonic()
        data, self._held = self._held + data, ""
        return self._split(data)

    def tick(self) -> Iterable[Message]:
        if time.monotonic() - self._last_read > (_LOST_END if self._marked else _QUIET):
            held, self._held = self._held, ""
            yield from self._end_paste()
            if held:
                yield from super().feed(held)
        yield from super().tick()

    def _split(self, data: str) -> Iterator[Message]:
        while data:
            marker = BRACKETED_PASTE_END if self._marked else BRACKETED_PASTE_START
            text, found, data = data.partition(marker)
            cut = text.rfind("\x1b", -len(marker))
            # A lone ESC outside a paste is the Esc key, which must not wait.
            may_wait = not found and cut >= 0 and (self._marked or cut < len(text) - 1)
            if may_wait and marker.startswith(text[cut:]):
                text, self._held = text[:cut], text[cut:]
            if self._marked or self._is_unmarked_paste(text):
                self._paste = self._paste or []
                self._paste.append(text)
            elif text:
                yield from self._end_paste()
                yield from super().feed(text)
            if found:
                marked = not self._marked
                yield from self._end_paste()
                self._marked = marked

    def _is_unmarked_paste(self, text: str) -> bool:
        if not text or _KEYS.search(text):
            return False
        lines = ("\r" in text and _LINES.search(text)) or text.count("\n") > 1
        return bool(self._paste or lines or _PATH.fullmatch(text))

    def _end_paste(self) -> Iterator[Message]:
        if self._paste is not None:
            yield events.Paste("".join(self._paste))
        self._paste, self._marked = None, False


def mend_input() -> None:
    if sys.platform == "win32":
        from textual.drivers import win32

        vars(win32).update(XTermParser=PasteParser)
        return
    from textual.drivers import linux_driver

    vars(linux_driver).update(
        XTermParser=PasteParser,
        # With these two flags, an IME commit of five characters or more arrives as garbage.
        KITTY_REPORT_ALL_KEYS=0,
        KITTY_REPORT_ASSOCIATED_TEXT=0,
        # One byte that is not UTF-8 would end the program.
        getincrementaldecoder=lambda name: partial(codecs.getincrementaldecoder(name), "replace"),
    )


class PatchedApp(App[None]):
    error: BaseException | None = None

    def _handle_exception(self, error: Exception) -> None:
        self.error = self.error or error
        super()._handle_exception(error)

    def _fatal_error(self) -> None:
        """Textual would print every local variable, and so the key."""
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
    """A plain refresh goes through three message queues, a timer and the compositor.

    Widgets here never overlap, so the top screen's changed rows can go straight out. A widget
    with None for its rows has told Textual what changed.
    """
    app, compositor = screen.app, screen._compositor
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
