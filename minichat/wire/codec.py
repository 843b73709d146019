"""What each protocol provides: one pure encoder and one decoder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from msgspec import Struct

from minichat.config.route import Route
from minichat.core.builder import TurnBuilder
from minichat.core.parts import Json
from minichat.core.turns import Recipe, Status
from minichat.wire.errors import server_failed
from minichat.wire.loose import as_text, present
from minichat.wire.replay import ReadyTurn

_FINISHES: dict[str, Status] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "max_output_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "content_filter": "filtered",
    "refusal": "filtered",
    "sensitive": "filtered",
    "abort": "interrupted",
}
_MOST_COST = 10_000  # US dollars; a larger number is in some other unit


class Decoder(ABC):
    def __init__(self, turn: TurnBuilder) -> None:
        self.turn = turn
        self.ended = False  # the protocol's own last event has come

    @abstractmethod
    def event(self, name: str, payload: Json) -> None:
        """Take one event of a stream."""

    @abstractmethod
    def whole(self, payload: Json) -> None:
        """Take a reply that was not streamed."""

    def close(self) -> None:  # noqa: B027
        """Hand over anything that was held back, however the stream ended."""

    def take_cost(self, usage: Json) -> None:
        """OpenRouter tells what a reply really cost."""
        cost = usage.get("cost")
        if isinstance(cost, int | float) and not isinstance(cost, bool) and 0 <= cost < _MOST_COST:
            self.turn.cost = float(cost)

    def finish(self, reason: object) -> None:
        if reason == "error":
            raise server_failed()
        self.turn.paused |= reason == "pause_turn"
        # A later, milder reason doesn't make a cut answer whole.
        if as_text(reason) and self.turn.finish in (None, "complete"):
            self.turn.finish = _FINISHES.get(as_text(reason), "complete")


class Codec(Struct, frozen=True):
    encode: Callable[[Sequence[ReadyTurn], Route, Recipe], Json]
    decoder: Callable[[TurnBuilder], Decoder]
    history_field: str
    headers: dict[str, str] = {}


def common_fields(route: Route) -> Json:
    params = route.params
    sampling = present({"temperature": params.temperature, "top_p": params.top_p})
    return {"model": params.model, "stream": params.stream, **sampling}


def thinking_switch(route: Route) -> Json | None:
    """Always said where it may be, since M3's default differs between protocols."""
    thinking = route.params.thinking
    if thinking is None or (thinking and not route.provider.says_thinking_on):
        return None
    return {"type": "adaptive" if thinking else "disabled"}
