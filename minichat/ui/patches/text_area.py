"""Textual's text area, without the work that it repeats at every key."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widgets import TextArea

from minichat.ui.patches.private_names import can_patch


class PatchedTextArea(TextArea):
    """The stock one works its colours out from the CSS for each paint: a third of a key's echo."""

    _coloured: object = None  # the theme that holds the present CSS's colours

    def notify_style_update(self) -> None:
        self._coloured = None
        super().notify_style_update()

    def render_lines(self, crop: Region) -> list[Strip]:
        if not can_patch("text_area"):
            return super().render_lines(crop)
        if self._coloured is self._theme:
            return super(TextArea, self).render_lines(crop)
        self._coloured = self._theme
        return super().render_lines(crop)
