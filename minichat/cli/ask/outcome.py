"""What `ask` says once the answer has ended: its JSON, its sources and the exit status."""

from minichat.chat.chat import Chat
from minichat.cli.output import complain
from minichat.core.language import joined, phrase
from minichat.core.parts import Json, parse_arguments
from minichat.core.searches import Search, searches_in
from minichat.core.searches import sources_of as pages_of
from minichat.core.turns import Turn, Usage

# Exit statuses, as docs/scripting.md lists them.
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


def json_report(chat: Chat, turns: list[Turn], error: str | None) -> Json:
    usages = [turn.usage for turn in turns if turn.usage]
    models = [turn.model or turn.origin.model for turn in turns if turn.origin]
    return {
        "conversation": chat.conversation.id if chat.workspace.save else None,
        "status": turns[-1].status,
        "model": models[-1] if models else None,
        "text": "\n\n".join(turn.text for turn in turns if turn.text.strip()),
        "reasoning": "\n\n".join(filter(None, (turn.reasoning for turn in turns))),
        "tool_calls": [
            {"id": call.id, "name": call.name, "arguments": parse_arguments(call.arguments) or {}}
            for turn in turns
            for call in turn.calls
        ],
        "sources": [{"title": page.title, "url": page.url} for page in pages_of(_searches(turns))],
        "usage": {name: sum(getattr(u, name) for u in usages) for name in Usage.__struct_fields__},
        "error": error,
    }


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
