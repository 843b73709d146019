"""What the gateway can be told to reply."""

from dataclasses import dataclass, field
from typing import Any, Literal

Finish = Literal["stop", "length", "filter", "pause"]
PIECE = 4


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Think:
    """Reasoning. It is left out when the request has thinking off."""

    text: str


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str | dict[str, Any]
    id: str = ""


@dataclass(frozen=True)
class FoundPage:
    title: str
    url: str
    content: str = ""
    age: str = "2026/10/17 06:59:24"


@dataclass(frozen=True)
class WebSearch:
    """A search that the server runs itself. It is left out unless the request declares the tool."""

    query: str
    pages: tuple[FoundPage, ...] = ()
    error: str = ""  # a code such as "unavailable", in place of the pages


@dataclass(frozen=True)
class Unknown:
    """A block or item of a type that no client knows. Chat has no place for it."""

    block: dict[str, Any]


Step = Say | Think | Call | WebSearch | Unknown


class Answer:
    """A model's turn, in whichever protocol asks for it.

    `rate` is deltas a second (0 for at once) and `piece` characters a delta. The faults count
    every event of the stream, not only deltas: `cut_after` drops the connection, `stall_after`
    goes silent until the client closes, and `error_after` is (events, MiniMax code). Without
    streaming, a cut or stall comes halfway through the body and an error replaces it.
    Only Messages can finish with a pause.

    As in MiniMax's streams, a call's arguments come in one delta, and on Chat the last delta
    carries the finish reason. With a fault, a `rate` or another `piece` they come apart, as other
    servers send them, so that a fault or a stop can fall between.
    """

    def __init__(
        self,
        *steps: Step,
        finish: Finish = "stop",
        rate: float = 0,
        piece: int = PIECE,
        cut_after: int | None = None,
        stall_after: int | None = None,
        error_after: tuple[int, int] | None = None,
    ) -> None:
        self.steps = steps
        self.finish = finish
        self.rate = rate
        self.piece = piece
        self.cut_after = cut_after
        self.stall_after = stall_after
        self.error_after = error_after


@dataclass(frozen=True)
class Raw:
    """Sent verbatim. Each entry of a list is one write."""

    body: bytes | list[bytes]
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    content_type: str = "text/event-stream"


@dataclass(frozen=True)
class Refuse:
    """An error in the protocol's own form; `code` is MiniMax's."""

    status: int
    code: int | None = None
    message: str = ""
    headers: dict[str, str] = field(default_factory=dict)
