"""Two or three answers to one prompt, side by side as they stream."""

from collections.abc import Callable, Sequence
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from minichat.attach.describe import about_tokens
from minichat.chat.chat import Chat
from minichat.chat.compare import Comparison, Lane
from minichat.chat.figures import figures_of
from minichat.core.events import Event, Grew
from minichat.core.language import tr, translated
from minichat.core.text import one_line, short_cost, short_time
from minichat.core.turns import Turn
from minichat.render.buttons import action_at
from minichat.render.layout import BLANK, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Section
from minichat.render.transcript.branch import TurnViews
from minichat.render.viewport import START
from minichat.render.wrap import fit
from minichat.ui.base_app import reporting
from minichat.ui.dialogs.dialog import Clickable, Dialog
from minichat.ui.widgets.bars import Tabs
from minichat.ui.widgets.pane import Pane
from minichat.wording.states import STATES


class _Column(Pane):
    margin = " "

    def __init__(self, copy_code: Callable[[str], None]) -> None:
        super().__init__()
        self._copy_code = copy_code

    def clicked(self, section: Section, event: events.Click) -> None:
        _, row = self._point(event)
        action, number = action_at(row, event.x - len(self.margin)) or ("", "")
        if action == "copy_code":
            self._copy_code(number)


class Compare(Dialog[Lane]):
    DEFAULT_CSS = "Compare Horizontal { height: 1fr; }"

    def __init__(
        self,
        chat: Chat,
        views: TurnViews,
        comparison: Comparison,
        prompt: Turn,
        tabs: Tabs,
        copy_code: Callable[[Sequence[Turn], str], None],
    ) -> None:
        picking = " ".join([*"123"[: len(comparison.lanes)], "Enter"])
        keys = [(picking, tr("go on with it")), ("←→", tr("move")), ("t", tr("reasoning"))]
        title = prompt.text or ", ".join(file.name for file in prompt.attachments)
        super().__init__(title, [*keys, ("Esc", tr("close"))], "full")
        self._chat = chat
        self._views = views
        self.head.set_height(2)  # known in advance, so that the columns don't jump
        self._tabs = tabs
        self._comparison = comparison
        self._lanes = comparison.lanes
        self._copy_code = copy_code
        self._panes: list[Pane] = [_Column(partial(self._copy, lane)) for lane in self._lanes]
        self._heads = [
            Clickable(partial(self._figures, lane), self._move_to, likely_height=6)
            for lane in self._lanes
        ]
        self.pane = self._panes[0]
        self._reasoning = False
        self._rewound: set[Pane] = set()  # finished, and put at its beginning

    def body(self) -> ComposeResult:
        yield self._tabs
        yield Horizontal(*map(Vertical, self._heads, self._panes))

    def head_rows(self, width: int) -> Sequence[Row]:
        title = [Span(tr("Compare"), "bold"), Span(f" · {one_line(self.heading)}", "muted")]
        return [fit(title, width), BLANK]

    def on_mount(self) -> None:
        self._sync()
        self._ticker = self.set_interval(0.25, self._tick)

    def on_screen_resume(self) -> None:
        self._sync()

    def show(self, event: Event) -> None:
        if self._chat.watched:
            self._sync(with_figures=not isinstance(event, Grew))
        super().show(event)

    async def own_key(self, key: str, text: str) -> bool:
        here = self._panes.index(self.pane or self._panes[0])
        step = {"left": -1, "right": 1, "tab": 1}.get(key)
        if step:
            self.pane = self._panes[(here + step) % len(self._panes)]
        elif key == "enter":
            self.close(self._lanes[here])
        elif text in ("1", "2", "3")[: len(self._lanes)]:
            self.close(self._lanes[int(text) - 1])
        elif text == "t":
            self._reasoning = not self._reasoning
            self._rewound.clear()
            for pane in self._panes:
                pane.go(None)
        else:
            return False
        self._sync()
        return True

    def _move_to(self, number: str) -> None:
        self.pane = self._panes[int(number)]
        self._sync()

    def _copy(self, lane: Lane, number: str) -> None:
        with reporting(self.set_notice):
            self._copy_code(self._comparison.turns(lane), number)

    def _tick(self) -> None:
        self._sync()
        if not self._chat.busy:
            self._ticker.stop()

    def _sync(self, *, with_figures: bool = True) -> None:
        for lane, pane, head in zip(self._lanes, self._panes, self._heads, strict=True):
            turns = self._comparison.turns(lane)
            if not turns:
                continue
            live = turns[-1].status == "streaming"
            thinking = live and len(turns) == 1 and not self._views.answer(turns[0]).size
            if self._reasoning or thinking:
                pane.show(self._views.reasoning(turns))
            else:
                pane.show(list(self._views.body(turns, live)))
            if lane.task and lane.task.done() and pane not in self._rewound:
                self._rewound.add(pane)
                if pane.viewport.following:  # otherwise the user is reading it
                    pane.go(START)
            if with_figures:
                head.update()

    def _figures(self, lane: Lane, width: int) -> Sequence[Row]:
        n = self._lanes.index(lane)
        figures = figures_of(self._chat, self._comparison.turns(lane))
        chosen = self.pane is self._panes[n]
        name = f"{n + 1} {one_line(translated(lane.label))}"
        title = Span(f" {name} ", f"{'selected' if chosen else 'band'} key:{n}")
        thought = translated(about_tokens(figures.reasoning, exact=figures.exact))
        facts = (
            (tr("First token"), short_time(figures.first_token) if figures.first_token else "…"),
            (tr("Total"), short_time(figures.total)),
            (tr("Reasoning"), thought),
            (tr("Cost"), "–" if figures.cost is None else short_cost(figures.cost)),
        )
        width = min(width, 30)
        return [
            spread(
                [title],
                [Span(translated(STATES.get(figures.state, figures.state)), "muted")],
                width,
            ),
            *(
                spread([Span(label, "muted")], [Span(translated(value))], width)
                for label, value in facts
            ),
            Row((Span("─" * width, "accent" if chosen else "border"),)),
        ]
