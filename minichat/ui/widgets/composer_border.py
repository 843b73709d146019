"""The composer's lower border: where the next message goes, and what the chat has used."""

from collections.abc import Sequence

from textual import events

from minichat.chat.figures import Spending
from minichat.config.providers_and_models import FIRST_PROVIDER
from minichat.config.route import Route
from minichat.core.conversation import Conversation
from minichat.core.language import tr, translated
from minichat.core.text import one_line, short_cost, short_count
from minichat.render.buttons import clickable
from minichat.render.layout import BLANK, dotted
from minichat.render.rows import Row, Span
from minichat.render.transcript.turns import depth_label
from minichat.render.wrap import cells, fit
from minichat.ui.widgets.rows import RowsWidget
from minichat.wording.models import model_label

_FRAME = len("╭─ " + " ─ " + " ─╮")
_SHORTEST_NAME = 5
_NEARLY_FULL = 0.8

_Fact = tuple[Span, str]  # with the action of a click on it


class ComposerBorder(RowsWidget):
    margin = ""

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Conversation, Route, Spending] | None = None
        self._has_keys = True
        self._row = BLANK

    def show(
        self, conversation: Conversation, route: Route, spending: Spending, *, has_keys: bool
    ) -> None:
        self._shown = conversation, route, spending
        self._has_keys = has_keys
        self.update()

    def rows(self, width: int, height: int) -> Sequence[Row]:
        if not self._shown:
            return []
        conversation, route, spending = self._shown
        for is_terse in (False, True):
            names = _names(conversation, route, is_terse=is_terse)
            right = _joined(_usage(spending, is_terse=is_terse))
            room = width - _FRAME - cells(right)
            if cells(_joined([*names, *_way(route)])) <= room:
                break
        left = fit(_shortened(names, _way(route), room), max(room, 1)).spans
        role = "accent" if self._has_keys else "border"
        rule = Span(f" {'─' * (room - cells(left) + 1)} ", role)
        self._row = Row((Span("╰─ ", role), *left, rule, *right, Span(" ─╯", role)))
        return [self._row]

    def on_click(self, event: events.Click) -> None:
        self.perform_at(self._row, event.x)


def _names(conversation: Conversation, route: Route, *, is_terse: bool) -> list[_Fact]:
    names = []
    if conversation.project:
        name = one_line(conversation.project.name, 20)
        names.append((Span(name if is_terse else tr("project {name}", name=name)), "project"))
    if conversation.params.preset:
        name = one_line(conversation.params.preset.name, 20)
        names.append((Span(name if is_terse else tr("preset {preset}", preset=name)), "preset"))
    names.append((Span(model_label(route.params.model) or tr("no model")), "model"))
    if route.params.provider != FIRST_PROVIDER and not route.provider.scripted:
        names.append((Span(one_line(translated(route.provider.label), 20), "muted"), "model"))
    return names


def _way(route: Route) -> list[_Fact]:
    facts = [
        (Span(route.protocol, "muted"), "protocol"),
        (Span(depth_label(route.params) or tr("auto effort"), "muted"), "effort"),
    ]
    if route.params.web:
        facts.append((Span(tr("web"), "muted"), "web"))
    return facts


def _usage(spending: Spending, *, is_terse: bool) -> list[_Fact]:
    share = spending.tokens / spending.window if spending.window else 0
    amount = "<1%" if 0 < share < 0.01 else f"{share:.0%}"
    if not spending.window:
        amount = short_count(spending.tokens)
    if not is_terse:
        amount = tr("context {amount}", amount=amount)
    is_notable = share >= _NEARLY_FULL or spending.doubling
    facts = [(Span(amount, "warning" if is_notable else "muted"), "context")]
    if spending.cost is not None:
        facts.append((Span(short_cost(spending.cost), "muted"), "usage"))
    return facts


def _shortened(names: list[_Fact], others: list[_Fact], room: int) -> list[Span]:
    """The longest names are cut first, so that every fact keeps a place."""
    longest = max(cells([name]) for name, _ in names)
    spans = _joined([*names, *others])
    while cells(spans) > room and longest > _SHORTEST_NAME:
        longest -= 1
        cut = [(name._replace(text=fit([name], longest).text), action) for name, action in names]
        spans = _joined([*cut, *others])
    return spans


def _joined(facts: Sequence[_Fact]) -> list[Span]:
    return dotted(clickable([fact], action) for fact, action in facts)
