"""The figures that the screen shows: of one answer, of a reply's pace, and of the context."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from minichat.chat.chat import Chat
from minichat.chat.context import context_used, part_tokens, total_cost
from minichat.core.parts import Part
from minichat.core.tokens import estimate_tokens
from minichat.core.turns import Turn, Usage

_NOTABLE_SILENCE = 5  # seconds
_SHORTEST_RATE = 0.3  # seconds of writing, below which a rate is noise
_NEAR_TIER = 0.9  # of the input size above which prices double


class Figures(Struct):
    """One answer over all its rounds, live or finished."""

    state: str = "waiting"
    first_token: float = 0
    thought: float = 0
    total: float = 0
    reasoning: int = 0
    exact: bool = True  # the server counted the reasoning
    cost: float | None = None


class Pace(Struct, frozen=True):
    """What a reply is doing, and for how long."""

    state: Literal["waiting", "silent", "thinking", "writing"]
    seconds: float
    rate: float = 0  # tokens a second


class Spending(Struct, frozen=True):
    """What the next request will hold, and what the chat has used."""

    tokens: int
    estimated: bool
    window: int | None
    doubling: Literal["near", "past"] | None  # of the input size above which prices double
    last: Usage | None
    cost: float | None
    project_tokens: int | None

    @property
    def cached_share(self) -> float:
        if not self.last:
            return 0
        return self.last.cached / max(self.last.input, 1)


def figures_of(chat: Chat, turns: Sequence[Turn]) -> Figures:
    figures = Figures()
    for turn in turns:
        reply = chat.rounds.replies.get(turn.id)
        live = reply.live if reply else None
        counted = turn.usage.reasoning if turn.usage else 0
        if live:
            timing = live.timing
            tokens = live.reasoning_tokens
        else:
            timing = turn.timing
            tokens = counted or estimate_tokens(turn.reasoning)
        figures.first_token = figures.first_token or timing.first_token
        figures.thought += timing.thought
        figures.total += timing.total
        figures.reasoning += tokens
        figures.exact &= tokens == counted
        figures.state = "thinking" if live and live.thinking else turn.status
        if turn.cost is not None:
            figures.cost = (figures.cost or 0) + turn.cost
    return figures


def pace_of(chat: Chat) -> Pace | None:
    """Of the live reply."""
    reply = next(iter(chat.rounds.replies.values()), None)
    if not reply:
        return None
    live = reply.live
    timing = live.timing
    if not timing.first_token:
        return Pace("waiting", timing.total)
    if live.silence > _NOTABLE_SILENCE:
        return Pace("silent", live.silence)
    rate = rate_of(live.tokens, timing.total - timing.first_token)
    return Pace("thinking" if live.thinking else "writing", timing.total, rate)


def spending_of(chat: Chat, draft: Sequence[Part]) -> Spending:
    route = chat.route
    conversation = chat.conversation
    used = context_used(conversation, conversation.tip, route)
    if chat.project_files.are_due:
        draft = [*chat.project_files.chips, *draft]
    new = part_tokens(draft, route.family.vision)
    tokens = used.tokens + new
    tier = route.family.doubles_above
    doubling: Literal["near", "past"] | None = None
    if tier and tokens > tier * _NEAR_TIER:
        doubling = "past" if tokens > tier else "near"
    last = next((turn.usage for turn in reversed(chat.branch) if turn.usage), None)
    return Spending(
        tokens=tokens,
        estimated=bool(used.estimated or new),
        window=route.window,
        doubling=doubling,
        last=last,
        cost=total_cost(conversation),
        project_tokens=project_tokens(chat),
    )


def project_tokens(chat: Chat) -> int | None:
    """Of the instructions and files that it gives. None until the files are ready."""
    project, files = chat.conversation.project, chat.project_files
    if not project or files.busy:
        return None
    chips = files.chips
    if chat.branch:
        chips = [chip for chip in chat.branch[0].attachments if chip.fingerprint]
    instructions = project.after.system.removeprefix(project.before.system)
    return estimate_tokens(instructions) + part_tokens(chips, chat.route.family.vision)


def rate_of(tokens: int, seconds: float) -> float:
    if seconds <= _SHORTEST_RATE:
        return 0
    return tokens / seconds
