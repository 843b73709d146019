"""How the pieces of a turn look: its thinking, tool calls, problems and last line."""

import json
from collections.abc import Sequence

from minichat.core.language import phrase, tr, translated
from minichat.core.params import Params
from minichat.core.parts import ToolResult, parse_arguments
from minichat.core.text import one_line, short_cost, short_time
from minichat.core.turns import Origin, Turn
from minichat.render.buttons import button, clickable
from minichat.render.layout import MARKS, dotted_rows, marked_rows, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn, line
from minichat.render.wrap import cells, wrap
from minichat.wording.models import answerer, model_label, rerouted
from minichat.wording.problems import explain

_SHORTEST_TIME = 0.05  # seconds; less would be shown as none
_SPINNER = "⣾⣽⣻⢿⡿⣟⣯⣷"
_STATES: dict[str, tuple[str, str]] = {
    "pending": (phrase("waiting"), "muted"),
    "done": ("✓", "success"),
    "failed": (phrase("✗ failed"), "error"),
    "declined": (phrase("✗ declined"), "warning"),
}
_STATUSES = {
    "truncated": phrase("Cut short."),
    "filtered": phrase("Filtered."),
    "failed": phrase("Failed."),
}


def depth_label(params: Params) -> str:
    if params.effort or params.thinking is None:
        return params.effort or ""
    return tr("thinking on") if params.thinking else tr("thinking off")


def way_of(params: Params | None, origin: Origin | None) -> list[str]:
    """The protocol and the effort that an answer is asked for with."""
    return [origin.protocol if origin else "", depth_label(params) if params else ""]


def marks(place: tuple[int, int], *, left_out: bool) -> Drawn | None:
    """`place` is the turn's number among its siblings, and how many they are."""
    spans = _branch_arrows(place)
    if left_out:
        spans.insert(0, Span(tr("left out") + " ", "warning", ""))
    return line(*spans) if spans else None


def answer_footer(
    rounds: Sequence[Turn], remarks: Sequence[str], place: tuple[int, int], *, left_out: bool
) -> Drawn:
    """Who answered, in what time and at what cost, and then the buttons."""
    first = rounds[0]
    facts = [answerer(first) or tr("Assistant"), *remarks]
    seconds = sum(turn.timing.total for turn in rounds)
    if seconds >= _SHORTEST_TIME:
        facts.append(translated(short_time(seconds)))
    costs = [turn.cost for turn in rounds if turn.cost is not None]
    if costs:
        facts.append(short_cost(sum(costs)))
    words = [Span(fact, "muted", "") for fact in facts if fact]
    if first.origin and rerouted(first):
        warning = tr("answered in place of {model}", model=model_label(first.origin.model))
        words.append(Span(warning, "warning", ""))
    if left_out:
        words.append(Span(tr("left out"), "warning", ""))
    space = Span(" ", "", "")
    buttons = [*button(tr("copy"), "copy_code"), space, *button(tr("retry"), "again"), space]
    buttons += _branch_arrows(place)

    def draw(width: int) -> list[Row]:
        *rows, last = dotted_rows([[fact] for fact in words], width)
        together = [*last.spans, space, space, *buttons]
        if cells(together) <= width:
            return [*rows, Row(tuple(together), "")]
        return [*rows, last, *wrap(buttons, width)]

    return Drawn(draw)


def _branch_arrows(place: tuple[int, int]) -> list[Span]:
    number, siblings = place
    if siblings == 1:
        return []
    count = Span(f"{number}/{siblings}", "band", "")
    return [*button("‹", "previous_branch"), count, *button("›", "next_branch")]


def thought_line(seconds: float) -> Drawn:
    """What is left of the thinking once it has ended. A click opens the reasoning pane."""
    words = tr("Thought")
    if seconds >= _SHORTEST_TIME:
        words = tr("Thought for {time}", time=translated(short_time(seconds)))
    return line(*clickable([Span(f"▸ {words}", "muted", "")], "reasoning"))


def spinner(seconds: float) -> str:
    return _SPINNER[int(seconds * 2) % len(_SPINNER)]


def fold_mark(*, is_open: bool) -> Span:
    return Span("▾ " if is_open else "▸ ", "muted", "")


def call_line(
    name: str, arguments: str, result: ToolResult | None, *, busy: bool, is_open: bool
) -> Drawn:
    state = result.state if result else "pending"
    label, role = _STATES[state]
    if state == "pending" and not busy:
        right = [Span(tr("✗ no result"), "warning")]
    else:
        right = [Span(translated(label), role)]
    if result and state == "done":
        right.append(Span(f" {translated(short_time(result.seconds))}", "muted"))
    left = [
        fold_mark(is_open=is_open),
        Span(one_line(name, 64), "bold"),
        Span(" " + one_line(arguments, 300), "muted"),
    ]
    return Drawn(lambda width: [spread(left, right, width)], name)


def pretty_arguments(arguments: str) -> str:
    parsed = parse_arguments(arguments)
    return arguments if parsed is None else json.dumps(parsed, indent=2, ensure_ascii=False)


def problem(turn: Turn, *, ours: bool, advises: bool = True) -> Drawn | None:
    """Why a turn is incomplete. `ours` tells that this window is the one writing it."""
    if turn.status == "complete" or (turn.status == "streaming" and ours):
        return None
    if turn.status == "streaming":
        elsewhere = tr("Another minichat window is still writing this reply.")
        return note(MARKS["information"], [Span(elsewhere, "muted")])
    role = "error" if turn.status in ("failed", "filtered") else "warning"
    status = translated(_STATUSES.get(turn.status, phrase("Interrupted.")))
    label = Span(status + " ", f"{role} bold")
    words = explain(turn.problem, advises=advises) if turn.problem else ""
    return note(MARKS[role], [label, Span(one_line(translated(words), 900))])


def note(mark: Span, spans: Sequence[Span]) -> Drawn:
    return Drawn(lambda width: marked_rows(mark, spans, width))
