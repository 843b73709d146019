"""A new branch on which a summary stands for all but the last exchange."""

from collections.abc import Sequence

from msgspec.structs import replace

from minichat.chat.answering.aside import ask_aside, without_tools
from minichat.chat.chat import Chat
from minichat.chat.context import sent_files
from minichat.config.providers_and_models import answering_model
from minichat.config.route import Route
from minichat.core.draft import Draft
from minichat.core.errors import UsageError
from minichat.core.events import Notice, Progress
from minichat.core.language import joined, phrase
from minichat.core.parts import Attachment, Text
from minichat.core.problems import Problem
from minichat.core.text import one_line
from minichat.core.turns import Turn, new_id
from minichat.wording.problems import explain

_REQUEST = (
    "Summarise our conversation so far, so that it can go on from the summary alone. Keep the "
    "goals, decisions, facts, names, numbers, code that still matters and open questions. Write "
    "in the conversation's language, and reply with nothing but the summary."
)


def compact(chat: Chat, focus: str = "", keep: Sequence[Attachment] = ()) -> None:
    """Of the `earlier_files`, those to `keep` are attached to the summary."""
    last_prompt = _last_prompt(chat)
    dropped = [file for file in earlier_files(chat) if file not in keep]
    chat.start(_compact(chat, chat.checked(), last_prompt, focus, keep=keep, dropped=dropped))


def earlier_files(chat: Chat) -> list[Attachment]:
    """The attachments that are still sent with the turns that a summary would stand for."""
    files = sent_files(chat.conversation, _last_prompt(chat).parent).values()
    return list(Draft().with_files(files).attachments)  # each only once


def _last_prompt(chat: Chat) -> Turn:
    if chat.busy:
        raise UsageError("A reply is still coming. Wait for it or stop it, then use /compact.")
    last_prompt = chat.conversation.prompt_of(chat.conversation.tip)
    if not last_prompt or not last_prompt.parent:
        raise UsageError("There are no earlier turns to summarise yet.")
    return last_prompt


async def _summarise(chat: Chat, route: Route, tip: str | None, request: str) -> Turn:
    prompt = Turn("user", (Text(request),), tip)
    await chat.cost_check.confirm(prompt, [without_tools(route)], is_aside=True)
    chat.emit(Progress(phrase("Summarising the earlier turns")))
    try:
        answer = await ask_aside(chat.workspace, chat.conversation, prompt, route)
    finally:
        chat.emit(Progress())
    if answer.problem or not answer.text.strip():
        cause = explain(answer.problem or Problem("empty"))
        raise UsageError("Nothing was compacted. {cause}", cause=cause)
    return answer


async def _compact(
    chat: Chat,
    route: Route,
    last_prompt: Turn,
    focus: str,
    *,
    keep: Sequence[Attachment],
    dropped: Sequence[Attachment],
) -> Turn:
    kept = chat.branch[len(chat.conversation.branch(last_prompt.parent)) :]
    if kept[-1].role == "assistant" and kept[-1].status == "failed" and not kept[-1].parts:
        kept.pop()  # it tells of a request that this branch won't make
    answer = await _summarise(chat, route, last_prompt.parent, f"{_REQUEST} {focus}".strip())
    summary = f"A summary of our conversation so far:\n\n{answer.text}"
    names = ", ".join(one_line(file.name) for file in dropped)
    if dropped:
        summary += f"\n\nNo longer attached: {names}."
    first = Turn(
        "user",
        (*keep, Text(summary)),
        summary=True,
        usage=answer.usage,
        cost=answer.cost,
        params=answer.params,
        model=answering_model(route.params.model, answer.model),
    )
    branch = [first]
    left_out = set()
    for turn in kept:
        # A copy's usage would count the old context, and its cost would be paid twice.
        copy = replace(
            turn, id=new_id(), parent=branch[-1].id, usage=None, cost=None, exchange=None
        )
        branch.append(copy)
        # What is left out of a turn is left out of its copy. A key starts with the turn's id.
        for key in chat.conversation.left_out:
            if key.partition("/")[0] == turn.id:
                left_out.add(key.replace(turn.id, copy.id, 1))
    chat.add_branch(branch, left_out)
    said = [phrase("Compacted. The full conversation is the first turn's other branch.")]
    if dropped:
        said.append(phrase("No longer sent: {names}.", names=one_line(names, 200)))
    chat.emit(Notice(joined(" ", said)))
    return branch[-1]
