"""What the next request holds, by tokens and bytes, and what the conversation has cost."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from minichat.core.conversation import Conversation
from minichat.core.parts import Attachment, Opaque, Part, ToolCall
from minichat.core.text import one_line
from minichat.core.tokens import estimate_tokens
from minichat.core.turns import Turn
from minichat.media import describe

_SPEAKERS = {"user": "You", "assistant": "Model", "tool": "Tool results"}


class Used(Struct, frozen=True):
    tokens: int
    estimated: int  # the share of `tokens` that no server has counted


class Item(Struct, frozen=True):
    """A turn without its attachments, or one attachment."""

    key: str
    label: str
    tokens: int
    size: int
    left_out: bool
    attachment: Attachment | None = None


def part_tokens(parts: Iterable[Part]) -> int:
    return sum(
        describe.estimate_tokens(part)
        if isinstance(part, Attachment)
        else estimate_tokens(_words(part))
        for part in parts
    )


def context_used(branch: Sequence[Turn], left_out: frozenset[str], system: str) -> Used:
    """The server's last count, corrected by an estimate of what has changed since."""
    for n in reversed(range(len(branch))):
        usage, exchange = branch[n].usage, branch[n].exchange
        if not (usage and usage.input and exchange and branch[n].status == "complete"):
            continue
        change = _estimate(branch[n + 1 :], left_out)
        if (then := exchange.recipe.left_out) != left_out:
            change += _estimate(branch[: n + 1], left_out) - _estimate(branch[: n + 1], then)
        return Used(max(usage.input + usage.output + change, 0), abs(change))
    estimate = _estimate(branch, left_out) + estimate_tokens(system)
    return Used(estimate, estimate)


def items(conversation: Conversation) -> list[Item]:
    found, left_out = [], conversation.left_out
    for turn in conversation.branch(conversation.tip):
        if _is_unsent(turn):
            continue
        words = "".join(map(_words, turn.parts))
        gist = turn.text or " ".join(call.name for call in turn.calls) or words
        label = f"{_SPEAKERS[turn.role]}: {one_line(gist, 100)}"
        out = turn.id in left_out
        found.append(Item(turn.id, label, estimate_tokens(words), len(words.encode()), out))
        for file in turn.attachments:
            key, size = turn.item(file), conversation.stand_ins.get(file.sha256, file).size
            tokens = describe.estimate_tokens(file)
            found.append(Item(key, file.name, tokens, size, out or key in left_out, file))
    return found


def total_cost(conversation: Conversation) -> float | None:
    """Of all branches, since each was paid for."""
    costs = [turn.cost for turn in conversation.turns.values() if turn.cost is not None]
    return sum(costs) if costs else None


def _estimate(turns: Sequence[Turn], left_out: frozenset[str]) -> int:
    return sum(
        part_tokens(part for part in turn.parts if not isinstance(part, Attachment))
        + part_tokens(file for file in turn.attachments if turn.item(file) not in left_out)
        for turn in turns
        if turn.id not in left_out and not _is_unsent(turn)
    )


def _is_unsent(turn: Turn) -> bool:
    return turn.role == "assistant" and not (turn.calls or turn.text.strip())


def _words(part: Part) -> str:
    if isinstance(part, ToolCall):
        return part.name + part.arguments
    return "" if isinstance(part, Attachment | Opaque) else part.text
