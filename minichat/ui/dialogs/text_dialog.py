"""A dialog that asks for text of several lines, with the composer's keys."""

from collections.abc import Callable, Sequence

from textual.app import ComposeResult

from minichat.core.language import tr, translated
from minichat.core.text import printable, well_formed
from minichat.render.layout import BLANK
from minichat.render.rows import Row, Span
from minichat.render.wrap import wrap
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.keymap import Keymap
from minichat.ui.patches.text_area import PatchedTextArea
from minichat.ui.text_input import edit_by_binding


class TextDialog(Dialog[str]):
    DEFAULT_CSS = """
    TextDialog TextArea, TextDialog TextArea:focus {
        height: auto; min-height: 6; max-height: 60vh; margin: 0 1; padding: 0 1;
        border: none; background: $band; scrollbar-size-vertical: 1;
    }
    TextDialog TextArea:focus .text-area--cursor {
        color: $foreground; background: $background; text-style: reverse;
    }
    """

    def __init__(
        self, title: str, advice: str, value: str, accept: Callable[[str], object], keymap: Keymap
    ) -> None:
        keys = [(keymap.label("send"), tr("save")), (keymap.label("newline"), tr("new line"))]
        super().__init__(title, [*keys, ("Esc", tr("cancel"))])
        self._advice = advice
        self._accept = accept
        self._keymap = keymap
        self._area = PatchedTextArea(printable(value), highlight_cursor_line=False)
        self._area.cursor_blink = self._area.match_cursor_bracket = False

    def body(self) -> ComposeResult:
        yield self._area

    def head_rows(self, width: int) -> Sequence[Row]:
        advice = wrap([Span(translated(self._advice), "muted")], width)
        return [*super().head_rows(width), *advice, BLANK]

    def on_mount(self) -> None:
        self._area.move_cursor(self._area.document.end)

    def paste(self, text: str) -> None:
        lines = well_formed(text).replace("\r\n", "\n").replace("\r", "\n")
        self._area.replace(printable(lines), *self._area.selection, maintain_selection_offset=False)

    async def own_key(self, key: str, text: str) -> bool:
        if text:
            self.paste(text)
        elif key in self._keymap.keys["newline"]:
            self.paste("\n")
        elif key in self._keymap.keys["send"]:
            value = self._area.text.strip()
            self._accept(value)
            self.close(value)
        else:
            await edit_by_binding(self._area, key)
        return True
