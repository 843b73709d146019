"""What the Markdown and HTML exports say about the current branch, before any markup."""

from collections.abc import Container, Iterator
from datetime import datetime
from itertools import groupby

import msgspec
from msgspec import Struct

from minichat.attach.describe import describe
from minichat.core.conversation import Conversation
from minichat.core.parts import Attachment, ToolCall, ToolResult, parse_arguments
from minichat.core.searches import Search, WebSource, is_query, searches_in, sources_of
from minichat.core.text import clock, one_line, printable, short_cost, short_count, short_time
from minichat.core.turns import Role, Turn
from minichat.wording.models import answerer, model_label, rerouted

_STATES = {"done": "", "pending": "stopped", "failed": "failed", "declined": "declined"}
_ENDINGS = {
    "truncated": "it reached a limit",
    "filtered": "moderation stopped it",
    "interrupted": "it was interrupted",
    "failed": "the request failed",
}


class Fold(Struct, frozen=True):
    """Exact text behind a label: a call's arguments or its result."""

    label: str
    text: str
    language: str = ""


class OutlineEntry(Struct, frozen=True, kw_only=True):
    """One turn."""

    role: Role
    speaker: str  # empty where the turn goes on with the answer above
    answerer: str  # the model, even there
    facts: str
    reasoning_label: str
    reasoning: str
    text: str
    folds: list[Fold]
    files: list[tuple[Attachment, str]]  # each with its caption; a chip is followed by its `more`
    warning: str
    searches: list[str]  # a line for each query
    sources: list[WebSource]  # those of the whole answer, at its last turn


def title_of(conversation: Conversation) -> str:
    return one_line(conversation.title) or "Untitled conversation"


def subtitle_of(conversation: Conversation) -> str:
    shown = len(conversation.branch(conversation.tip))
    facts = [f"{datetime.fromtimestamp(conversation.created):%Y-%m-%d %H:%M}"]
    facts.append("1 turn" if shown == 1 else f"{shown} turns")
    others = len(conversation.turns) - shown
    if others:
        facts.append(f"{others} more on other branches, which a JSON export includes")
    return " · ".join(facts)


def outline(conversation: Conversation) -> Iterator[OutlineEntry]:
    children = conversation.children()
    left_out = conversation.left_out
    before = Turn("user")
    branch = conversation.branch(conversation.tip)
    searches, sources = _found_by_turn(branch)
    for turn in branch:
        facts = _facts(turn)
        siblings = children[turn.parent]
        if len(siblings) > 1:
            facts.append(f"branch {siblings.index(turn.id) + 1} of {len(siblings)}")
        if turn.id in left_out:
            facts.append("left out of the context")
        names = {call.id: call.name for call in before.calls}
        folds = [_call(call) for call in turn.calls]
        folds += [_result(result, names) for result in turn.results]
        goes_on = turn.role != "user" and ("tool" in (turn.role, before.role) or before.paused)
        yield OutlineEntry(
            role=turn.role,
            speaker="" if goes_on else _speaker(turn),
            answerer=answerer(turn),
            facts=" · ".join(facts),
            reasoning_label=_reasoning_label(turn),
            reasoning=printable(turn.reasoning),
            text=printable(turn.text),
            folds=folds,
            files=list(_captioned_files(turn, left_out)),
            warning=_warning(turn),
            searches=[_search_line(search) for search in searches.get(turn.id, ())],
            sources=sources.get(turn.id, []),
        )
        before = turn


def _reasoning_label(turn: Turn) -> str:
    if turn.timing.thought < 0.05:
        return "Reasoning"
    return f"Reasoning · {short_time(turn.timing.thought)}"


def _warning(turn: Turn) -> str:
    """Not the problem's own message, which is advice for the chat and may name a private host."""
    if turn.status not in _ENDINGS:
        return ""
    return f"This turn is incomplete: {_ENDINGS[turn.status]}."


def _captioned_files(turn: Turn, left_out: Container[str]) -> Iterator[tuple[Attachment, str]]:
    for file in turn.attachments:
        mark = " · left out" if turn.item(file) in left_out else ""
        for part in file.parts:
            yield part, _caption(part) + mark


def _found_by_turn(
    branch: list[Turn],
) -> tuple[dict[str, list[Search]], dict[str, list[WebSource]]]:
    searches: dict[str, list[Search]] = {}
    sources: dict[str, list[WebSource]] = {}
    for _, run in groupby(branch, lambda turn: turn.role == "user"):
        answer = list(run)
        found = searches_in(part for turn in answer for part in turn.parts)
        sources[answer[-1].id] = sources_of(found)
        in_order = iter(found)
        for turn in answer:
            searches[turn.id] = [next(in_order) for part in turn.parts if is_query(part)]
    return searches, sources


def _search_line(search: Search) -> str:
    if search.state == "done":
        return f"Searched the web: {search.query}"
    return f"A web search gave no results: {search.query}"


def _caption(part: Attachment) -> str:
    span = "–".join(map(clock, part.span or ()))
    return " · ".join(filter(None, (describe(part), span, one_line(part.note))))


def _speaker(turn: Turn) -> str:
    if turn.role == "user":
        return "Summary" if turn.summary else "You"
    return answerer(turn) or "Assistant"


def _facts(turn: Turn) -> list[str]:
    facts: list[str] = [turn.origin.protocol] if turn.origin else []
    if turn.origin and rerouted(turn):
        facts.append(f"in place of {model_label(turn.origin.model)}")
    if turn.params and turn.params.effort:
        facts.append(turn.params.effort)
    if turn.usage:
        facts.append(f"{short_count(turn.usage.input)} in, {short_count(turn.usage.output)} out")
    if turn.cost:
        facts.append(short_cost(turn.cost))
    return facts


def _call(call: ToolCall) -> Fold:
    label = f"Call {one_line(call.name)}"
    arguments = call.arguments.strip() or "{}"
    if parse_arguments(arguments) is None:
        return Fold(label, printable(arguments))
    label = f"{label} {one_line(arguments, 60)}"
    return Fold(label, printable(msgspec.json.format(arguments)), "json")


def _result(result: ToolResult, names: dict[str, str]) -> Fold:
    facts = [f"Result of {one_line(names.get(result.call_id, 'a call'))}", _STATES[result.state]]
    if result.seconds >= 0.05:
        facts.append(short_time(result.seconds))
    return Fold(" · ".join(filter(None, facts)), printable(result.text))
