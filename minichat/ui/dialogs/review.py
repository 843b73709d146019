"""A dialog with text to read, and perhaps a step to accept after reading it."""

from collections.abc import Sequence

from textual.app import ComposeResult

from minichat.core.language import tr
from minichat.render.sections import Section
from minichat.ui.base_app import app_of
from minichat.ui.dialogs.dialog import FRAME_COLUMNS, FRAME_ROWS, WIDTH, Dialog
from minichat.ui.widgets.pane import Pane

_SHORT = 2000  # characters; a text that may fit in a box doesn't take the whole screen


class Review(Dialog[bool]):
    """No letter and no Enter accepts, so that typing ahead can't."""

    def __init__(
        self,
        title: str,
        sections: Sequence[Section],
        accept: tuple[str, str] | None = None,
        escape: str = "",
    ) -> None:
        """`accept` is the label of the key that accepts an offer, and its verb here.

        `escape` is the verb for Esc, if that does more than close the dialog.
        """
        super().__init__(
            title,
            [*filter(None, [accept]), ("↑↓", tr("scroll")), ("Esc", escape or tr("close"))],
            "large",
        )
        self._sections = sections
        self._can_accept = accept is not None
        self.pane = self._pane = Pane()
        self._pane.margin = " "
        self._pane.show(sections, from_top=True)

    def body(self) -> ComposeResult:
        if sum(section.size for section in self._sections) < _SHORT:
            width = min(self.app.size.width, WIDTH) - FRAME_COLUMNS
            blocks = (block for section in self._sections for block in section.blocks)
            rows = sum(len(block.rows(width)) for block in blocks)
            if rows <= self.app.size.height - FRAME_ROWS:
                self.remove_class("large")
                self._pane.set_height(rows)
        yield self._pane

    async def own_key(self, key: str, text: str) -> bool:
        accepted = self._can_accept and key in app_of(self).keymap.keys["remedy"]
        if accepted:
            self.close(True)
        return accepted
