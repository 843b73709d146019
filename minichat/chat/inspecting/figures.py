"""The times, reasoning tokens and cost of one answer, over all its rounds, live or finished."""

from collections.abc import Sequence

from msgspec import Struct

from minichat.chat.chat import Chat
from minichat.core.tokens import estimate_tokens
from minichat.core.turns import Turn


class Figures(Struct):
    state: str = "waiting"
    first_token: float = 0
    thought: float = 0
    total: float = 0
    reasoning: int = 0
    exact: bool = True  # the server counted the reasoning
    cost: float | None = None


def figures_of(chat: Chat, turns: Sequence[Turn]) -> Figures:
    figures = Figures()
    for turn in turns:
        live = reply.live if (reply := chat.replies.get(turn.id)) else None
        timing = live.timing if live else turn.timing
        counted = turn.usage.reasoning if turn.usage else 0
        tokens = live.reasoning_tokens if live else counted or estimate_tokens(turn.reasoning)
        figures.first_token = figures.first_token or timing.first_token
        figures.thought += timing.thought
        figures.total += timing.total
        figures.reasoning += tokens
        figures.exact &= tokens == counted
        figures.state = "thinking" if live and live.thinking else turn.status
        if turn.cost is not None:
            figures.cost = (figures.cost or 0) + turn.cost
    return figures
