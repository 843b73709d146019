"""The row of tabs at the top, and the status line at the bottom."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from textual import events

from minichat.chat.figures import Pace
from minichat.core.language import tr
from minichat.core.text import clock, one_line
from minichat.render.buttons import action_at, clickable
from minichat.render.layout import BLANK, spread
from minichat.render.rows import Row, Span
from minichat.render.transcript.turns import spinner
from minichat.render.wrap import cells, fit
from minichat.ui.base_app import Perform, app_of
from minichat.ui.widgets.hints import action_hints
from minichat.ui.widgets.rows import RowsWidget

TabState = Literal["idle", "working", "unread", "failed", "approval"]

_MARKS: dict[TabState, Span] = {
    "unread": Span("● ", "success"),
    "failed": Span("✗ ", "error"),
    "approval": Span("? ", "warning bold"),
}
_NARROWEST_TAB, _ROOMY_TAB, _WIDEST_TAB, _ONLY_TAB = 9, 16, 30, 60


class Tab(NamedTuple):
    title: str
    state: TabState
    seconds: float  # for which it has been working


class Tabs(RowsWidget):
    """With more chats than fit, it shows those around the present one."""

    margin = "  "

    def __init__(self) -> None:
        super().__init__()
        self._twin: Tabs | None = None
        self._tabs: Sequence[Tab] = [Tab("", "idle", 0)]
        self._shown = 0
        self._flags: Sequence[str] = ()
        self._remark = ""
        self._row = BLANK

    def show(self, tabs: Sequence[Tab], shown: int) -> None:
        self._tabs = tabs
        self._shown = shown
        self.update()
        if self._twin:
            self._twin.show(tabs, shown)

    def show_flags(self, flags: Sequence[str], remark: str) -> None:
        """The remark gives way to the tabs."""
        self._flags = flags
        self._remark = remark
        self.update()

    def twin(self) -> "Tabs":
        """A row that keeps showing the same, for a dialog that covers this one."""
        self._twin = Tabs()
        self._twin.show(self._tabs, self._shown)
        return self._twin

    def rows(self, width: int, height: int) -> Sequence[Row]:
        is_crowded = len(self._tabs) > 1 and width // (len(self._tabs) + 1) < _ROOMY_TAB
        words = self._flags if is_crowded else filter(None, (self._remark, *self._flags))
        flags = [Span(" · ".join(words), "warning")]
        room = max(width - cells(flags) - 1, _NARROWEST_TAB)
        new = clickable([Span("+" if is_crowded else " + ", "muted")], "new")
        has_more = len(self._tabs) > room // _NARROWEST_TAB
        room = max(room - cells(new) - (3 if has_more else 0), _NARROWEST_TAB)
        count = min(len(self._tabs), room // _NARROWEST_TAB)
        first = min(max(self._shown - count // 2, 0), len(self._tabs) - count)
        widest = _WIDEST_TAB if len(self._tabs) > 1 else _ONLY_TAB
        spans = clickable([Span("‹", "muted")], "chat", str(first)) if first else []
        for index in range(first, first + count):
            tab = self._tab(index, min(room // count, widest) - 1, is_crowded=is_crowded)
            spans += [*clickable(tab, "chat", str(index + 1)), Span(" ")]
        if first + count < len(self._tabs):
            spans += clickable([Span("› ", "muted")], "chat", str(first + count + 1))
        self._row = spread([*spans, *new], flags, width)
        return [self._row]

    def on_click(self, event: events.Click) -> None:
        action, number = action_at(self._row, event.x - len(self.margin)) or ("", "")
        if action == "chat" and event.button == 2:
            action = "close"
        if action:
            self.post_message(Perform(action, number))

    def _tab(self, index: int, width: int, *, is_crowded: bool) -> list[Span]:
        tab = self._tabs[index]
        name = one_line(tab.title) or tr("New chat")
        if len(self._tabs) == 1:  # there is nothing to choose among, so it stays quiet
            return [*fit([Span(f" {name}", "band bold")], width - 1).spans, Span(" ", "band")]
        state = []
        if tab.state == "working":
            state.append(Span(f"{spinner(tab.seconds)} {clock(int(tab.seconds))} ", "muted"))
        elif tab.state in _MARKS:
            state.append(_MARKS[tab.state])
        edge = "▎" if index == self._shown else " "
        after = [Span(" "), *state]
        if is_crowded:  # every cell goes to the name, and a clock is cut down to its spinner
            edge = edge.strip()
            after = [span._replace(text=span.text[0]) for span in state]
        words = fit(
            [Span(f"{edge}{index + 1} {name}", "muted")], max(width - cells(after), 2)
        ).spans
        ground = "selected" if index == self._shown else "band"
        spans = [*words, *after]
        return [span._replace(style=f"{ground} {span.style}") for span in spans]


class Status(RowsWidget):
    margin = "  "
    _pace: Pace | None = None
    _keys: Sequence[tuple[str, str]] = ()
    _row = BLANK

    def show(self, pace: Pace | None, keys: Sequence[tuple[str, str]]) -> None:
        """`keys` are pairs of an action, or a key's own name, and a verb."""
        self._pace = pace
        self._keys = keys
        self.update()

    def rows(self, width: int, height: int) -> Sequence[Row]:
        keymap = app_of(self).keymap
        pace = [Span(" · ".join(_pace_facts(self._pace)), "muted")]
        pairs = list(self._keys)
        while len(pairs) > 1 and cells([*action_hints(keymap, pairs), *pace]) + 2 > width:
            pairs.pop()
        self._row = spread(action_hints(keymap, pairs), pace, width)
        return [self._row]

    def on_click(self, event: events.Click) -> None:
        self.perform_at(self._row, event.x)


def _pace_facts(pace: Pace | None) -> list[str]:
    """Waiting and thinking are shown where the answer will come."""
    if not pace:
        return []
    facts = []
    if pace.state == "silent":
        facts.append(tr("silent for {seconds:.0f} s", seconds=pace.seconds))
    elif pace.state == "writing":
        facts.append(tr("writing {seconds:.0f} s", seconds=pace.seconds))
    if pace.rate:
        facts.append(f"~{pace.rate:.0f} tok/s")
    return facts
