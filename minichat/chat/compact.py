"""A new branch on which a summary stands for all but the last exchange."""

from msgspec.structs import replace

from minichat.chat.answering.reply import Reply
from minichat.chat.chat import Chat
from minichat.config.catalog import answering_model
from minichat.config.route import Route
from minichat.core.errors import UsageError
from minichat.core.events import Notice, Progress
from minichat.core.language import phrase
from minichat.core.parts import Text
from minichat.core.problems import Problem
from minichat.core.turns import Turn, new_id
from minichat.wording.problems import explain

_REQUEST = (
    "Summarise our conversation so far, so that it can go on from the summary alone. Keep the "
    "goals, decisions, facts, names, numbers, code that still matters and open questions. Write "
    "in the conversation's language, and reply with nothing but the summary."
)


def compact(chat: Chat, focus: str = "") -> None:
    if chat.busy:
        raise UsageError(
            phrase("A reply is still coming. Wait for it or stop it, then use /compact.")
        )
    route, last_prompt = chat.checked(), chat.conversation.prompt_of(chat.conversation.tip)
    if not last_prompt or not last_prompt.parent:
        raise UsageError(phrase("There are no earlier turns to summarise yet."))
    chat.start(_compact(chat, route, last_prompt, focus))


async def _summarise(chat: Chat, route: Route, tip: str | None, request: str) -> Turn:
    """Asked on the side, so that the request leaves no trace in the conversation."""
    record, aside = chat.record, chat.record.aside()
    prompt = Turn("user", (Text(request),), tip)
    aside.add(prompt)
    route = replace(route, params=replace(route.params, tools=False, web=False))
    record.emit(Progress(phrase("Summarising the earlier turns")))
    try:
        answer = await Reply(aside, route, Turn("assistant", parent=prompt.id)).run()
    finally:
        record.emit(Progress())
    if answer.problem or not answer.text.strip():
        cause = explain(answer.problem or Problem("empty"))
        raise UsageError(phrase("Nothing was compacted. {cause}", cause=cause))
    return answer


async def _compact(chat: Chat, route: Route, last_prompt: Turn, focus: str) -> Turn:
    record, conversation = chat.record, chat.conversation
    kept = chat.branch[len(conversation.branch(last_prompt.parent)) :]
    answer = await _summarise(chat, route, last_prompt.parent, f"{_REQUEST} {focus}".strip())
    summary = Text(f"A summary of our conversation so far:\n\n{answer.text}")
    last = Turn("user", (summary,), summary=True, usage=answer.usage, cost=answer.cost)
    last = replace(
        last, params=answer.params, model=answering_model(route.params.model, answer.model)
    )
    record.add(last)
    marks = set(conversation.left_out)
    for turn in kept:
        # A copy's usage would count the old context, and its cost would be paid twice.
        last = replace(turn, id=new_id(), parent=last.id, usage=None, cost=None, exchange=None)
        own = [key for key in conversation.left_out if key.partition("/")[0] == turn.id]
        marks.update(key.replace(turn.id, last.id, 1) for key in own)
        record.add(last)
    record.set_left_out(frozenset(marks))
    record.move_tip(last.id)
    record.emit(
        Notice(phrase("Compacted. The full conversation is the first turn's other branch."))
    )
    return last
