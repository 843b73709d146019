"""The reasoning pane: the live turn's thinking, or else the selected answer's."""

from collections.abc import Sequence
from itertools import islice

from minichat.chat.inspecting.figures import figures_of
from minichat.core.text import short_count, short_time
from minichat.render.layout import hints, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Prose
from minichat.render.transcript import Message
from minichat.render.viewport import START
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.rows import RowsWidget

_LEAST_ROOM = 15  # rows


class Reasoning(Pane):
    has_badge = False

    def __init__(self) -> None:
        super().__init__()
        self.heading = _Heading(self)
        self.is_open, self.is_full = True, False
        self.message: Message = []
        self._at_limit = False

    @property
    def text(self) -> str:
        prose = (each for each in self.viewport.sections if isinstance(each, Prose) and each.size)
        return "\n\n".join(each.source for each in prose)

    def sync(self) -> None:
        message = self.chat_app.main.transcript.current_answer
        another = [turn.id for turn in message[:1]] != [turn.id for turn in self.message[:1]]
        live = any(turn.id in self.chat_app.chat.replies for turn in message)
        self.message = message
        if another:
            self.dismiss()
            self.viewport.follow()
        self.show(self.chat_app.views.reasoning(message), from_top=another and not live)
        self._at_limit = False
        self.fit()

    def grew(self) -> None:
        super().grew()
        if not self._at_limit:
            self.fit()

    def fit(self) -> None:
        """As tall as its text, up to a fifth of the screen: the answer has the room."""
        self.heading.update()
        main = self.chat_app.main
        if self.is_full:
            self.display, self.styles.height = True, "1fr"
            return
        room = main.size.height - main.tray.height
        limit = room // 5 if room >= _LEAST_ROOM else 0
        self.viewport.width = max(main.column_width - 2 * len(self.margin), 4)
        has_text = any(isinstance(each, Prose) and each.size for each in self.viewport.sections)
        shown = self.is_open and has_text and limit > 0
        height = sum(1 for _ in islice(self.viewport.forward(START), limit)) if shown else 0
        self._at_limit = height == limit or not self.is_open
        self.set_height(limit if shown and main.focus_on is self else height)
        if main.focus_on is self and not shown:
            main.move_focus(main.transcript if self.is_open else main.composer)


class _Heading(RowsWidget):
    margin = "  "

    def __init__(self, pane: Reasoning) -> None:
        super().__init__("reasoning-heading")
        self._pane = pane

    def rows(self, width: int, height: int) -> Sequence[Row]:
        pane, app = self._pane, self.chat_app
        figures = figures_of(app.chat, pane.message)
        thinking = figures.state == "thinking"
        tokens = f"{'' if figures.exact else '~'}{short_count(figures.reasoning)} token"
        tokens += "" if figures.reasoning == 1 else "s"
        facts = [tokens] if figures.reasoning else []
        if facts and figures.thought >= 0.05:
            facts.append(short_time(figures.thought))
        if any(turn.signed for turn in pane.message):
            facts.append("signed")
        if pane.message and not facts and not app.chat.busy:
            facts.append("none")
        role = "accent bold" if app.main.focus_on is pane else "accent" if thinking else "muted"
        name = f"{'▾' if pane.is_open else '▸'} {'Thinking' if thinking else 'Reasoning'}"
        left = [Span(name, role), Span("".join(f" · {fact}" for fact in facts), "muted")]
        right = [Span(app.keymap.label("reasoning"), "muted")]
        if thinking:
            right = [*hints([(app.keymap.label("answer_now"), "answer now")]), Span("  "), *right]
        return [spread(left, right, width, "─")]

    def on_click(self) -> None:
        self.chat_app.perform("reasoning")
