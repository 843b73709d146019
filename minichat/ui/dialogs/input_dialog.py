"""A dialog that asks for one line, and stays open until the answer is good."""

from collections.abc import Awaitable, Callable, Sequence

from textual.app import ComposeResult

from minichat.core.errors import MinichatError
from minichat.core.events import Notice
from minichat.core.language import tr, translated
from minichat.core.text import one_line
from minichat.render.layout import BLANK
from minichat.render.rows import Row, Span
from minichat.render.wrap import wrap
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.widgets.field import Field
from minichat.wording.problems import explain


class InputDialog(Dialog[str]):
    def __init__(
        self,
        title: str,
        advice: str = "",
        value: str = "",
        accept: Callable[[str], Awaitable[object] | object] = str,
        *,
        secret: bool = False,
    ) -> None:
        super().__init__(title, [("Enter", tr("accept")), ("Esc", tr("cancel"))])
        self._advice = advice
        self._accept = accept
        self._field = Field(value, secret=secret)
        self._checking = False

    def body(self) -> ComposeResult:
        yield self._field

    def head_rows(self, width: int) -> Sequence[Row]:
        lines = (
            [Span(one_line(line, 500), "muted")] for line in translated(self._advice).splitlines()
        )
        advice = [row for line in lines for row in wrap(line, width)]
        return [*super().head_rows(width), *advice, BLANK]

    def paste(self, text: str) -> None:
        self._field.enter(text)

    async def own_key(self, key: str, text: str) -> bool:
        if key != "enter":
            await self._field.press(key, text)
        elif not self._checking:
            value = self._field.value.strip()
            checking = self._accept(value)
            if isinstance(checking, Awaitable):
                self._checking = True
                self.run_worker(self._wait_for(checking, value))
            else:
                self.close(value)
        return True

    async def _wait_for(self, checking: Awaitable[object], value: str) -> None:
        try:
            await checking
        except MinichatError as error:
            self.set_notice(Notice(explain(error), "error"))
        else:
            self.close(value)
        self._checking = False
