"""Spending as a small chart, and what the provider says is left."""

import re
from collections.abc import Awaitable, Callable, Sequence

from textual.app import ComposeResult

from minichat.chat.history.usage import Remaining, Report
from minichat.chat.history.usage_text import remaining_lines, spending_lines
from minichat.core.language import tr, translated
from minichat.render.layout import BLANK
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn
from minichat.render.wrap import wrap
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.widgets.pane import Pane

_BARS = re.compile("([█▉▊▋▌▍▎▏░]+)")


class UsageDialog(Dialog[None]):
    def __init__(self, report: Report, ask: Callable[[], Awaitable[Remaining | None]]) -> None:
        super().__init__(tr("Usage"), [("↑↓", tr("scroll")), ("Esc", tr("close"))], "large")
        self._report = report
        self._ask = ask
        self.pane = self._pane = Pane()
        self._pane.margin = " "
        self._fill(None)

    def body(self) -> ComposeResult:
        yield self._pane

    def head_rows(self, width: int) -> Sequence[Row]:
        return [*super().head_rows(width), BLANK]

    def on_mount(self) -> None:
        self.run_worker(self._add_remaining)  # type: ignore[arg-type]

    async def _add_remaining(self) -> None:
        self._fill(await self._ask())

    def _fill(self, remaining: Remaining | None) -> None:
        def draw(width: int) -> list[Row]:
            lines = [*remaining_lines(remaining), ""] if remaining else []
            lines += spending_lines(self._report, width)
            return [
                row for line in lines for row in wrap(_spans(translated(line)), width) or [BLANK]
            ]

        self._pane.show([Drawn(draw)], from_top=True)


def _spans(line: str) -> list[Span]:
    return [Span(text, "accent" if n % 2 else "") for n, text in enumerate(_BARS.split(line))]
