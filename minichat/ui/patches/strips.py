"""Every row, ours or a Textual widget's, becomes escape codes in `Strip.render`."""

from rich.console import Console
from rich.segment import Segment
from textual.strip import Strip

from minichat.render.widths import is_disputed, pinned
from minichat.ui.patches.private_names import can_patch

_stock_render = Strip.render


def pin_disputed_text() -> None:
    """Textual writes a row whole, and trusts the terminal to measure it as Rich does."""
    if can_patch("strips"):
        Strip.render = _render  # type: ignore[method-assign]


def _render(self: Strip, console: Console) -> str:
    if self._render_cache is None:
        shown = self
        if is_disputed(self.text):
            texts = pinned([segment.text for segment in self], self.cell_length)
            shown = Strip(map(Segment, texts, [segment.style for segment in self]))
        self._render_cache = _stock_render(shown, console)
    return self._render_cache
