"""The reasoning pane and its heading: the live turn's thinking, or else the selected answer's."""

from collections.abc import Sequence
from itertools import islice

from minichat.attach.describe import about_tokens
from minichat.chat.figures import Figures
from minichat.core.language import tr, translated
from minichat.render.finder import Finder
from minichat.render.layout import spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Prose, Section
from minichat.render.viewport import START
from minichat.ui.base_app import Perform, app_of
from minichat.ui.widgets.hints import action_hints
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.rows import RowsWidget


class ReasoningPane(Pane):
    has_badge = False
    has_match = False  # the transcript's find has stopped in this text
    _answer_id = ""
    _outer_find: Finder | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(each.source for each in self._thoughts())

    @property
    def has_text(self) -> bool:
        return bool(self._thoughts())

    def show_answer(self, answer_id: str, sections: Sequence[Section], *, live: bool) -> None:
        another = answer_id != self._answer_id
        self._answer_id = answer_id
        if another:
            self.dismiss()
            self.viewport.follow()
        self.show(sections, from_top=another and not live)

    def show_find(self, finder: Finder | None) -> None:
        """Mark the words of the transcript's find, and go to its match if that is here."""
        if not (finder or self._outer_find):
            return
        earlier = self.highlights.found if self.highlights else None
        found = finder.found if finder else None
        self._outer_find = finder
        self.highlights = finder.seen_in(self.viewport) if finder and found else None
        self.has_match = bool(found and found.section in self.viewport.sections)
        if found != earlier:
            self.seek_match()
        self.update()

    def rows_needed(self, width: int, most: int) -> int:
        self.viewport.width = max(width - 2 * len(self.margin), 4)
        return sum(1 for _ in islice(self.viewport.forward(START), most))

    def _thoughts(self) -> list[Prose]:
        return [each for each in self.viewport.sections if isinstance(each, Prose) and each.size]


class ReasoningHeading(RowsWidget):
    margin = "  "
    question = ""  # that the reasoning is about
    is_apart = False  # the pane isn't under its turn, and so says which that is
    _figures = Figures()
    _has_focus = False

    def show(self, figures: Figures) -> None:
        self._figures = figures
        self.update()

    def show_focus(self, *, has_focus: bool) -> None:
        self._has_focus = has_focus
        self.update()

    def rows(self, width: int, height: int) -> Sequence[Row]:
        figures = self._figures
        left = [Span("▾ " + tr("Reasoning"), "accent bold" if self._has_focus else "muted")]
        if figures.reasoning:
            count = about_tokens(figures.reasoning, exact=figures.exact)
            left.append(Span(f" · {translated(count)}", "muted"))
        if self.is_apart and self.question:
            left.append(Span(f" · {self.question}", "muted"))
        right = action_hints(app_of(self).keymap, [("reasoning", tr("fold"))])
        return [spread(left, right, width, "─")]

    def on_click(self) -> None:
        self.post_message(Perform("reasoning"))
