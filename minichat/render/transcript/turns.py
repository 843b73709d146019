"""How the pieces of a turn look: its header, files, tool calls and problems."""

import json
from collections.abc import Sequence

from minichat.core.language import phrase, tr, translated
from minichat.core.params import Params
from minichat.core.parts import ToolResult, parse_arguments
from minichat.core.text import one_line, short_time
from minichat.core.turns import Turn
from minichat.render.layout import indented, spread
from minichat.render.rows import Span
from minichat.render.sections import Drawn
from minichat.render.wrap import wrap
from minichat.wording.models import answerer, model_label, rerouted
from minichat.wording.problems import explain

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


def header(turn: Turn, place: tuple[int, int], *, left_out: bool, scripted: bool) -> Drawn:
    """`place` is the turn's number among its siblings, and how many they are."""
    if turn.role == "user":
        left = [Span(tr("Summary") if turn.summary else tr("You"), "accent bold")]
    else:
        left = _who_answered(turn, scripted=scripted)
    right = []
    if left_out:
        right.append(Span(tr("left out") + " ", "warning", ""))
    number, siblings = place
    if siblings > 1:
        right.append(Span(f"‹ {number}/{siblings} ›", "accent", ""))
    return Drawn(lambda width: [spread(left, right, width)])


def _who_answered(turn: Turn, *, scripted: bool) -> list[Span]:
    spans = [Span(answerer(turn) or tr("Assistant"), "bold")]
    if turn.origin and rerouted(turn):
        warning = tr("answered in place of {model}", model=model_label(turn.origin.model))
        spans.append(Span(f" · {warning}", "warning"))
    facts = []
    if scripted:
        facts.append(tr("scripted demo"))
    if turn.origin:
        facts.append(turn.origin.protocol)
    if turn.params:
        facts.append(depth_label(turn.params))
    if turn.timing.thought >= 0.05:
        facts.append(tr("thought {time}", time=short_time(turn.timing.thought)))
    spans.append(Span("".join(f" · {fact}" for fact in facts if fact), "muted"))
    return spans


def fold_mark(*, is_open: bool) -> Span:
    return Span("▾ " if is_open else "▸ ", "accent", "")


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
        right.append(Span(f" {short_time(result.seconds)}", "muted"))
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
        return note([Span(elsewhere, "muted")], "muted")
    role = "error" if turn.status in ("failed", "filtered") else "warning"
    status = translated(_STATUSES.get(turn.status, phrase("Interrupted.")))
    label = Span(status + " ", f"{role} bold")
    words = explain(turn.problem, advises=advises) if turn.problem else ""
    return note([label, Span(one_line(translated(words), 900))], role)


def note(spans: Sequence[Span], role: str) -> Drawn:
    bar = Span("┃ ", role, "")
    return Drawn(lambda width: indented(wrap(spans, width - 2), bar))
