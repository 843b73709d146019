"""The one most useful thing to do about a reply that didn't end well, or a full context."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from minichat.chat.chat import Chat
from minichat.chat.context import ContextItem, context_used, items
from minichat.core.language import phrase, translated
from minichat.core.problems import Problem
from minichat.core.text import one_line, short_count
from minichat.core.turns import Turn

_NEARLY_FULL = 0.8  # of the window


class Remedy(Struct, frozen=True):
    label: str
    apply: Callable[[], None] | None  # None for /compact, which has questions of its own
    to_reword: Turn | None = None  # a prompt that should go back into the composer


def remedy(chat: Chat) -> Remedy | None:
    tip = chat.conversation.tip
    if chat.busy or not tip:
        return None
    turn = chat.conversation.turns[tip]
    prompt = chat.conversation.prompt_of(tip)
    if not prompt or prompt.id in chat.conversation.left_out:
        return None
    if _lacks_answer_after_summary(chat, turn, prompt) or _has_made_room(chat, turn):
        return Remedy(phrase("ask again"), partial(_ask_again, chat, prompt))
    if turn.role == "user" and not turn.summary:
        return Remedy(phrase("answer this prompt"), chat.carry_on)
    if not turn.problem:
        return _compacting(chat, turn, prompt)
    named = _named(chat, turn.problem)
    if named:
        return _leave_out(chat, named)
    match turn.problem.cause:
        case "key" | "plan":
            return None
        case "cap" if turn.role == "assistant" and not turn.text.strip():
            return _more_room(chat, turn)
        case "input_filter":
            return _leave_out(chat, _likely_blocked(chat))
        case "context":
            return _leave_out(chat, max(_sent(chat), key=lambda item: item.tokens))
        case "size":
            return _leave_out(chat, max(_sent(chat), key=lambda item: item.size))
        case "count":
            oldest = _oldest(chat, turn.problem.kind)
            return _leave_out(chat, oldest) if oldest else None
        case "output_filter" | "loop":
            return Remedy(phrase("ask again"), chat.retry)
    if turn.text.strip() or turn.reasoning.strip() or turn.parent != prompt.id:
        return Remedy(phrase("continue"), chat.carry_on)
    return Remedy(phrase("ask again"), chat.retry)


def _compacting(chat: Chat, answer: Turn, prompt: Turn) -> Remedy | None:
    window = chat.route.window
    if not (window and answer.usage and answer.exchange and prompt.parent):
        return None
    if answer.usage.input + answer.usage.output < _NEARLY_FULL * window:
        return None
    share = context_used(chat.conversation, answer.id, chat.route).tokens / window
    if share < _NEARLY_FULL:  # the user has left something out since
        return None
    label = phrase(
        "compact the earlier turns: the context is {share:.0%} full", share=min(share, 1)
    )
    return Remedy(label, None)


def _lacks_answer_after_summary(chat: Chat, turn: Turn, prompt: Turn) -> bool:
    follows_summary = prompt.parent and chat.conversation.turns[prompt.parent].summary
    return bool(follows_summary) and turn.role != "assistant" and not turn.problem


def _has_made_room(chat: Chat, turn: Turn) -> bool:
    """Whether the user has acted on a refusal since, so that the request is no longer the same."""
    problem = turn.problem
    left_out = chat.conversation.left_out
    if not problem or not (problem.items or problem.cause in ("context", "size", "input_filter")):
        return False
    if turn.params and turn.params.model != chat.route.params.model:
        return True
    if turn.exchange:
        return bool(left_out - turn.exchange.recipe.left_out)
    # It was never sent. The items that it names were still in it, and so were their turns.
    keys = [item.key for item in problem.items]
    return any(key in left_out or key.partition("/")[0] in left_out for key in keys)


def _ask_again(chat: Chat, prompt: Turn) -> None:
    if prompt.id in (chat.branch[-1].id, chat.branch[-1].parent):
        chat.retry()
    else:  # tool rounds that went well are kept
        chat.carry_on()


def _more_room(chat: Chat, turn: Turn) -> Remedy:
    """For a reply whose thinking used up the output cap."""
    had = turn.params and turn.params.max_tokens
    family = chat.route.family
    room = min(max((had or 0) * 4, family.default_cap or 0), family.largest_cap or 524_288)
    if not had or room <= had or had < (chat.route.params.max_tokens or 0):
        return Remedy(phrase("answer from the thinking so far"), chat.answer_now)
    label = phrase("go on with room for {room} tokens", room=short_count(room))
    return Remedy(label, partial(chat.carry_on, {"max_tokens": room}))


def _sent(chat: Chat) -> list[ContextItem]:
    return [item for item in items(chat.conversation) if not item.left_out]


def _named(chat: Chat, problem: Problem) -> ContextItem | None:
    """The first of the problem's own culprits that is still sent."""
    if not problem.items:
        return None
    sent = {item.key: item for item in _sent(chat)}
    return next((sent[item.key] for item in problem.items if item.key in sent), None)


def _oldest(chat: Chat, kind: str | None) -> ContextItem | None:
    for item in _sent(chat):
        if item.attachment and any(part.kind == kind for part in item.attachment.parts):
            return item
    return None


def _likely_blocked(chat: Chat) -> ContextItem:
    """What moderation most likely blocked. All before the last good answer has passed it."""
    sent = _sent(chat)
    good = {t.id for t in chat.branch if t.role == "assistant" and t.status == "complete"}
    start = max((n + 1 for n, item in enumerate(sent) if item.key in good), default=0)
    new = sent[start:] or sent
    return next((item for item in reversed(new) if item.attachment), new[0])


def _leave_out(chat: Chat, item: ContextItem) -> Remedy:
    prompt = chat.prompt_to_answer()

    def apply() -> None:
        chat.toggle_left_out(item.key)
        _ask_again(chat, prompt)

    if item.key == prompt.id:
        return Remedy(
            phrase("leave this prompt out and reword it"),
            partial(chat.toggle_left_out, item.key),
            prompt,
        )
    name = one_line(translated(item.label), 30)
    return Remedy(phrase("leave “{name}” out and ask again", name=name), apply)
