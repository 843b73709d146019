"""What the next request holds, by tokens and bytes, and what the conversation has cost."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from minichat.attach import describe
from minichat.config.route import Route
from minichat.config.vision import Vision
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.parts import Attachment, Opaque, Part, ToolCall
from minichat.core.searches import search_id
from minichat.core.text import one_line
from minichat.core.tokens import estimate_tokens
from minichat.core.turns import Recipe, Turn

_PREVIEWED = 300  # characters of Markdown, which are enough for a row
_SPEAKERS = {"user": phrase("You"), "assistant": phrase("Model"), "tool": phrase("Tool results")}


class Used(Struct, frozen=True):
    tokens: int
    estimated: int  # the share of `tokens` that no server has counted


class ContextItem(Struct, frozen=True):
    """A turn without its attachments, or one attachment."""

    key: str
    label: str
    tokens: int
    size: int
    left_out: bool
    attachment: Attachment | None = None


def part_tokens(parts: Iterable[Part], vision: Vision | None) -> int:
    return sum(
        describe.estimate_tokens(part, vision)
        if isinstance(part, Attachment)
        else estimate_tokens(_words(part))
        for part in parts
    )


def sent_files(conversation: Conversation, tip: str | None) -> dict[str, Attachment]:
    """The attachments on a branch that are not left out, by the key that would leave each out."""
    branch = conversation.branch(tip)
    return {turn.item(file): file for turn in branch for file in _files(turn, conversation)}


def own_files(conversation: Conversation, tip: str | None) -> list[Attachment]:
    """Those of `sent_files` that the user attached, and no tool."""
    prompts = (turn for turn in conversation.branch(tip) if turn.role == "user")
    return [file for prompt in prompts for file in _files(prompt, conversation)]


def context_used(conversation: Conversation, tip: str | None, route: Route) -> Used:
    """The server's last count, corrected by an estimate of what has changed since."""
    branch, vision = conversation.branch(tip), route.family.vision
    # Any answer counts all that came before it, even one that was stopped or is on another branch.
    answers = {t.parent: t for t in conversation.turns.values() if _has_count(t)}
    answers |= {turn.parent: turn for turn in branch if _has_count(turn)}
    for end in range(len(branch), 0, -1):
        answer = answers.get(branch[end - 1].id)
        if not (answer and answer.usage and answer.exchange):
            continue
        counted, then = answer.usage.input, answer.exchange.recipe
        if branch[end : end + 1] == [answer] and answer.status == "complete":
            counted, end = counted + answer.usage.output, end + 1
        change = _estimate(branch[end:], conversation, vision)
        if (then.left_out, then.stand_ins) != (conversation.left_out, conversation.stand_ins):
            before = branch[:end]
            change += _estimate(before, conversation, vision) - _estimate(before, then, vision)
        return Used(max(counted + change, 0), abs(change))
    estimate = _estimate(branch, conversation, vision) + estimate_tokens(route.params.system)
    return Used(estimate, estimate)


def items(conversation: Conversation) -> list[ContextItem]:
    from minichat.render.plain_text import plain_text

    found, left_out = [], conversation.left_out
    for turn in conversation.branch(conversation.tip):
        if _is_unsent(turn):
            continue
        words = "".join(map(_words, turn.parts))
        start = one_line(turn.text or " ".join(call.name for call in turn.calls) or words, 100)
        if turn.role == "assistant":  # the others are not shown as Markdown
            start = one_line(plain_text(turn.text[:_PREVIEWED]), 100) or start
        label = phrase("{speaker}: {gist}", speaker=_SPEAKERS[turn.role], gist=start)
        out = turn.id in left_out
        found.append(ContextItem(turn.id, label, estimate_tokens(words), len(words.encode()), out))
        for file in turn.attachments:
            key, sent = turn.item(file), file.as_sent(conversation.stand_ins)
            tokens, size = part_tokens(sent, None), sum(part.size for part in sent)
            found.append(ContextItem(key, file.name, tokens, size, out or key in left_out, file))
    return found


def shares(listed: Sequence[ContextItem], total: int) -> tuple[dict[str, int], int]:
    """Each item's tokens, and a rest, so that what is sent adds up to a better count of it all.

    The rest is the system prompt, the tools, and whatever else the estimates miss.
    """
    tokens = {item.key: item.tokens for item in listed}
    sent = [item for item in listed if not item.left_out]
    estimate = sum(item.tokens for item in sent)
    if estimate <= total:
        return tokens, total - estimate
    for item in sent:  # each takes its part of what remains, so that rounding loses nothing
        tokens[item.key] = round(item.tokens * total / max(estimate, 1))
        estimate, total = estimate - item.tokens, total - tokens[item.key]
    return tokens, 0


def named_items(conversation: Conversation, name: str) -> frozenset[str]:
    """The keys of a file's name, or of "last": the newest prompt still sent, and all after it."""
    turns = [t for t in conversation.branch(conversation.tip) if t.id not in conversation.left_out]
    files = {turn.item(file): file.name for turn in turns for file in turn.attachments}
    keys = {key for key, path in files.items() if path == name}
    # A file may be named by its path, and a folder's name ends in a slash.
    keys = keys or {
        key for key, path in files.items() if f"/{path}".rstrip("/").endswith(f"/{name}")
    }
    prompts = [n for n, turn in enumerate(turns) if turn.role == "user"]
    if not keys and name == "last" and prompts:
        keys = {turn.id for turn in turns[prompts[-1] :]}
    if not keys:
        raise UsageError(
            "--leave-out: {name!r} is no attachment here. Give a file name, or last.", name=name
        )
    return frozenset(keys)


def total_cost(conversation: Conversation) -> float | None:
    """Of all branches, since each was paid for."""
    costs = [turn.cost for turn in conversation.turns.values() if turn.cost is not None]
    return sum(costs) if costs else None


def _has_count(turn: Turn) -> bool:
    return bool(turn.usage and turn.usage.input and turn.exchange)


def _files(turn: Turn, sending: Conversation | Recipe) -> list[Attachment]:
    files = [] if turn.id in sending.left_out else turn.attachments
    return [file for file in files if turn.item(file) not in sending.left_out]


def _estimate(turns: Sequence[Turn], sending: Conversation | Recipe, vision: Vision | None) -> int:
    parts: list[Part] = []
    resumed = {turn.parent for turn in turns if turn.resumes}
    for turn in turns:
        if turn.id not in sending.left_out and (turn.id in resumed or not _is_unsent(turn)):
            parts += [part for part in turn.parts if not isinstance(part, Attachment)]
            parts += [p for file in _files(turn, sending) for p in file.as_sent(sending.stand_ins)]
    return part_tokens(parts, vision)


def _is_unsent(turn: Turn) -> bool:
    return turn.role == "assistant" and not (turn.calls or turn.text.strip() or turn.paused)


def _words(part: Part) -> str:
    if isinstance(part, ToolCall):
        return part.name + part.arguments
    if isinstance(part, Opaque):
        return str(part.native) if search_id(part) else ""
    return "" if isinstance(part, Attachment) else part.text
