"""Writes changed rows straight to the terminal.

A plain refresh goes through three message queues, a timer and the compositor. Skipping them is safe
on the top screen, since our widgets never overlap.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from minichat.ui.patches.app import PatchedApp
from minichat.ui.patches.private_names import can_patch

# Each widget's changed rows. None for one of Textual's widgets, which tracks its own changes.
Changes = Mapping[Widget, Sequence[tuple[int, Strip]] | None]


def paint_now(screen: Screen[Any], changes: Changes) -> None:
    app = screen.app
    assert isinstance(app, PatchedApp)
    if app.drops_frame():
        return
    if not _can_paint_directly(screen):
        for widget in changes:
            widget.refresh()
        return
    # A widget that is about to appear must wait for the layout, or its neighbours won't move.
    shown = screen._compositor.visible_widgets
    written = []
    for widget in changes.keys() & shown.keys():
        region, clip = shown[widget]
        rows = changes[widget]
        if rows is None:
            screen._compositor.update_widgets({widget})
            screen._compositor_refresh()
        elif rows and not clip.contains_region(region):
            widget.refresh()
        else:
            for y, strip in rows:
                written.append(_move_to(region.x, region.y + y) + strip.render(app.console))
    if written and app._driver and not app.is_headless:
        from textual._ansi_sequences import SYNC_END, SYNC_START

        cursor = screen.outer_size.clamp_offset(app.cursor_position)  # an IME's window goes there
        frame = "".join(written) + _move_to(*cursor)
        if app._sync_available:
            frame = SYNC_START + frame + SYNC_END
        app._driver.write(frame)


def _can_paint_directly(screen: Screen[Any]) -> bool:
    if not (can_patch("painting") and screen.is_active):
        return False
    return not (screen._layout_required or screen.app._batch_count)


def _move_to(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"
