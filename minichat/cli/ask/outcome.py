"""What `ask` says once the answer has ended: its JSON, its sources and the exit status."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import msgspec

from minichat.chat.chat import Chat
from minichat.cli.output import complain
from minichat.core.language import joined, phrase
from minichat.core.parts import Json, parse_arguments
from minichat.core.searches import Search, searches_in
from minichat.core.searches import sources_of as pages_of
from minichat.core.turns import Turn, Usage
from minichat.wording.problems import explain

if TYPE_CHECKING:
    from minichat.cli.ask.schema import Schema

# Exit statuses, as docs/scripts.md lists them.
COMPLETE = 0
FAILED = 1
NOT_SENT = 2
INCOMPLETE = 3


def exit_status(last: Turn) -> int:
    too_large = last.problem and last.problem.cause in ("size", "count", "context")
    if too_large and not last.exchange:
        return NOT_SENT
    if last.status == "complete":
        return COMPLETE
    if last.status == "failed":
        return FAILED
    return INCOMPLETE


def new_answer(chat: Chat, earlier: Collection[str] = ()) -> list[Turn]:
    """The turns after the last prompt, unless that is one of the `earlier` turns."""
    prompt = chat.conversation.prompt_of(chat.conversation.tip)
    if not prompt or prompt.id in earlier:
        return []
    return chat.branch[chat.branch.index(prompt) + 1 :]


def json_report(
    chat: Chat, schema: "Schema | None", *, earlier: Collection[str] = (), error: str | None = None
) -> Json:
    """`error` is one that was raised, and so is in no turn."""
    turns = new_answer(chat, earlier)
    status = "failed"
    if turns and not error:
        status = turns[-1].status
        if turns[-1].problem:
            error = explain(turns[-1].problem, "shell")
    formatted: Json = {}
    if schema:
        formatted["value"] = None
        if not error:
            formatted["value"], error = _value_in(turns[-1], schema)
    # Answers that didn't fit the schema were paid for too.
    paid = [turn for turn in chat.branch if turn.id not in earlier]
    usages = [turn.usage for turn in paid if turn.usage]
    costs = [turn.cost for turn in paid if turn.cost is not None]
    models = [turn.model or turn.origin.model for turn in turns if turn.origin]
    return {
        "conversation": chat.conversation.id if chat.workspace.save else None,
        "status": status,
        "model": models[-1] if models else None,
        "text": "\n\n".join(turn.text for turn in turns if turn.text.strip()),
        **formatted,
        "reasoning": "\n\n".join(filter(None, (turn.reasoning for turn in turns))),
        "tool_calls": [
            {"id": call.id, "name": call.name, "arguments": parse_arguments(call.arguments) or {}}
            for turn in turns
            for call in turn.calls
        ],
        "sources": [{"title": page.title, "url": page.url} for page in pages_of(_searches(turns))],
        "usage": {name: sum(getattr(u, name) for u in usages) for name in Usage.__struct_fields__},
        "cost": round(sum(costs), 10) if costs else None,
        "error": error,
    }


def _value_in(last: Turn, schema: "Schema") -> tuple[msgspec.Raw | None, str | None]:
    from minichat.cli.ask.formats import fitting_json

    text, misfit = fitting_json(last, schema)
    if misfit:
        return None, misfit
    # As the model wrote it, so that no number is rounded. JSON has line ends only as spacing.
    return msgspec.Raw("".join(line.strip() for line in text.replace("\r", "\n").split("\n"))), None


def name_failed_searches(turns: list[Turn]) -> None:
    for search in _searches(turns):
        if search.state == "failed":
            what = f"{search.query} {search.error}".strip()
            complain(phrase("A search failed: {what}", what=what))


def list_sources(turns: list[Turn]) -> None:
    pages = pages_of(_searches(turns))
    lines = [f"{number}. {page.title} <{page.url}>" for number, page in enumerate(pages, 1)]
    if lines:
        complain(joined("\n  ", [phrase("Sources:"), *lines]))


def _searches(turns: list[Turn]) -> list[Search]:
    return searches_in(part for turn in turns for part in turn.parts)
