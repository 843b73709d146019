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

_BARS = re.compile("([█▉▊▋▌▍▎▏]+|░+)")
# Blocks fill a row's height, so those of two rows would run together.
_AS_LINES = str.maketrans("█▉▊▋▌▍▎▏░", "━━━╸╸╸╸╸─")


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
    spans = []
    for place, text in enumerate(_BARS.split(line)):
        if place % 2:
            spans.append(Span(text.translate(_AS_LINES), "border" if "░" in text else "heading"))
        else:
            spans.append(Span(text))
    return spans
