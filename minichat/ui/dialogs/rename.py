"""A prompt for a title, with one that the model offers."""

from collections.abc import Awaitable, Callable

from minichat.core.errors import MinichatError
from minichat.core.events import Notice
from minichat.core.language import tr
from minichat.ui.dialogs.input_dialog import InputDialog
from minichat.wording.problems import explain


class Rename(InputDialog):
    """It is usable at once. The offer fills the field only if nothing was typed before it came."""

    def __init__(self, title: str, suggest: Callable[[], Awaitable[str]]) -> None:
        super().__init__(tr("Title"), tr("Asking the model for a title…"), title)
        self._title = title
        self._suggest = suggest
        self._offer = ""
        self._untouched = True

    def on_mount(self) -> None:
        self.run_worker(self._ask)  # type: ignore[arg-type]

    def paste(self, text: str) -> None:
        self._untouched = False
        super().paste(text)

    async def own_key(self, key: str, text: str) -> bool:
        self._untouched = False
        if key == "tab" and self._offer:
            self._fill(self._title if self._field.value == self._offer else self._offer)
            return True
        return await super().own_key(key, text)

    async def _ask(self) -> None:
        try:
            self._offer = await self._suggest()
        except MinichatError as error:
            self._advice = tr("The model offered no title, but you can type one.")
            self.set_notice(Notice(explain(error), "warning"))
        else:
            self._advice = tr(
                "The model offers “{title}”. Tab swaps it with the old title.", title=self._offer
            )
            if self._untouched:
                self._fill(self._offer)
        self.head.update()

    def _fill(self, title: str) -> None:
        self._field.value = title
        self._field.cursor_position = len(title)
