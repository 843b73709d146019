"""One line of input in a dialog."""

from textual.widgets import Input

from minichat.core.text import printable, well_formed
from minichat.ui.text_input import edit_by_binding


class Field(Input):
    DEFAULT_CSS = """
    Field, Field:focus {
        height: 2; padding: 0; margin: 0 1; border: none; border-bottom: solid $line;
        background: $background; background-tint: 0%;
        & > .input--cursor { text-style: reverse; }
        & > .input--placeholder { color: $quiet; }
    }
    """

    def __init__(self, value: str = "", placeholder: str = "", *, secret: bool = False) -> None:
        super().__init__(printable(value), placeholder, password=secret, select_on_focus=False)
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.cursor_position = len(self.value)

    def enter(self, text: str) -> None:
        one_row = " ".join(printable(well_formed(text).replace("\r", "\n")).splitlines())
        self.replace(one_row, *sorted(self.selection))

    async def press(self, key: str, text: str) -> None:
        if text:
            self.enter(text)
        else:
            await edit_by_binding(self, key)
