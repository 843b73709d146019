"""The title line with the row of tabs, and the status line."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from textual import events

from minichat.chat.figures import Pace
from minichat.core.language import tr
from minichat.core.text import clock, one_line, short_time
from minichat.render.layout import hints, spread
from minichat.render.rows import Row, Span
from minichat.render.wrap import cells, fit
from minichat.ui.base_app import Perform, app_of
from minichat.ui.widgets.rows import RowsWidget

TabState = Literal["idle", "working", "unread", "failed", "approval"]

_MARKS: dict[TabState, Span] = {
    "idle": Span(""),
    "working": Span("◌", "accent"),
    "unread": Span("●", "success"),
    "failed": Span("✗", "error"),
    "approval": Span("?", "warning bold"),
}
_WIDEST_TAB, _NARROWEST_TAB = 30, 9


class Tab(NamedTuple):
    title: str
    state: TabState
    seconds: float  # for which it has been working


class Title(RowsWidget):
    margin = "  "
    _title = ""
    _flags = ""
    _under_tabs = False

    def show(self, title: str, flags: Sequence[str]) -> None:
        self._title = one_line(title)
        self._flags = " · ".join(flags)
        self.update()

    def make_way(self, *, for_tabs: bool) -> None:
        """The tabs name the chat already. Only the flags stay, in the gap below them."""
        self._under_tabs = for_tabs
        self.set_height(1 if for_tabs else 2)
        self.update()

    def rows(self, width: int, height: int) -> Sequence[Row]:
        title = Span(f" · {self._title}" if self._title else "", "muted")
        left = [] if self._under_tabs else [Span("minichat", "accent bold"), title]
        return [spread(left, [Span(self._flags, "warning")], width)]


class Tabs(RowsWidget):
    """With one chat it takes no room. With more than fit, it shows those around the present one."""

    def __init__(self) -> None:
        super().__init__()
        self._twin: Tabs | None = None
        self._tabs: Sequence[Tab] = ()
        self._shown = 0
        self._ends: list[tuple[int, int]] = []  # each tab's number, and the column where it ends
        self.display = False

    def show(self, tabs: Sequence[Tab], shown: int) -> None:
        self._tabs = tabs
        self._shown = shown
        self.set_height(1 if len(tabs) > 1 else 0)
        self.update()
        if self._twin:
            self._twin.show(tabs, shown)

    def twin(self) -> "Tabs":
        """A row that keeps showing the same, for a dialog that covers this one."""
        self._twin = Tabs()
        self._twin.show(self._tabs, self._shown)
        return self._twin

    def rows(self, width: int, height: int) -> Sequence[Row]:
        count = min(len(self._tabs), max(width // _NARROWEST_TAB, 1))
        first = min(max(self._shown - count // 2, 0), len(self._tabs) - count)
        spans: list[Span] = []
        self._ends = []
        for index in range(first, first + count):
            spans += self._tab(index, min(width // count, _WIDEST_TAB))
            self._ends.append((index + 1, cells(spans)))
        return [fit(spans, width)]

    def on_click(self, event: events.Click) -> None:
        number = next((n for n, end in self._ends if event.x - len(self.margin) < end), None)
        if number:
            self.post_message(Perform("close" if event.button == 2 else "chat", str(number)))

    def _tab(self, index: int, width: int) -> list[Span]:
        tab = self._tabs[index]
        here = index == self._shown
        mark = _MARKS[tab.state]
        state = []
        if tab.state == "working":
            state.append(mark._replace(text=f" {mark.text}{clock(int(tab.seconds))}"))
        elif mark.text:
            state.append(mark._replace(text=f" {mark.text}"))
        name = f"{index + 1} {one_line(tab.title) or tr('New chat')}"
        room = width - 2 - cells(state)
        words = fit([Span(name, "accent bold" if here else "muted")], max(room, 1)).spans
        edges = ("[", "]") if here else (" ", " ")
        return [Span(edges[0], "accent"), *words, *state, Span(edges[1], "accent")]


class Status(RowsWidget):
    _facts: Sequence[str] = ()
    _pace: Pace | None = None
    _keys: Sequence[tuple[str, str]] = ()

    def show(
        self, facts: Sequence[str], pace: Pace | None, keys: Sequence[tuple[str, str]]
    ) -> None:
        """`keys` are pairs of an action, or a key's own name, and a verb."""
        self._facts = facts
        self._pace = pace
        self._keys = keys
        self.update()

    def rows(self, width: int, height: int) -> Sequence[Row]:
        label = app_of(self).keymap.label
        left = [Span(" " + " · ".join(filter(None, self._facts)), "accent")]
        left += [Span(f" · {fact}", "muted") for fact in _pace_facts(self._pace)]
        pairs = [(label(action) or action, verb) for action, verb in self._keys]
        while pairs and cells(left) + cells(hints(pairs)) + 3 > width:
            # The first key matters most, and is worth the last of the figures.
            if len(pairs) == 1 and len(left) > 1:
                left.pop()
            else:
                pairs.pop()
        gap = Span(" " * (width - cells(left) - cells(hints(pairs))))
        return [fit([*left, gap, *hints(pairs)], width)]


def _pace_facts(pace: Pace | None) -> list[str]:
    if not pace:
        return []
    if pace.state == "done":
        rate = [f"{pace.rate:.0f} tok/s"] if pace.rate else []
        return [*rate, tr("first token {time}", time=short_time(pace.seconds))]
    rate = [f"~{pace.rate:.0f} tok/s"] if pace.rate else []
    doing = {
        "waiting": tr("waiting {seconds:.0f} s", seconds=pace.seconds),
        "silent": tr("silent for {seconds:.0f} s", seconds=pace.seconds),
        "thinking": tr("thinking {seconds:.0f} s", seconds=pace.seconds),
        "writing": tr("writing {seconds:.0f} s", seconds=pace.seconds),
    }
    return [doing[pace.state], *rate]
