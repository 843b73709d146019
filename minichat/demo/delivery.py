"""A reply as timed bytes, for the socket server and the in-process transport to send."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from http.client import responses as STATUS_PHRASES
from itertools import chain, islice
from typing import Literal, Protocol

import msgspec

from minichat.core.parts import Json
from minichat.demo.prompt import Prompt
from minichat.demo.reply import ScriptedReply
from minichat.demo.script import Answer, Raw, Refuse

Ending = Literal["finish", "cut", "stall"]

BATCH = 200  # events in one write when nothing paces them
CODE_MESSAGES = {
    1001: "request timed out",
    1002: "rate limit reached",
    1004: "the API key is missing or wrong",
    1008: "insufficient balance",
    1026: "the input was flagged as sensitive",
    1027: "the output was flagged as sensitive",
    2013: "invalid params",
    2049: "invalid API key",
    2056: "usage limit reached",
}


class Dialect(Protocol):
    """What the modules `chat`, `responses` and `messages` each provide."""

    def read(self, body: Json, prompt: Prompt) -> None: ...
    def whole(self, reply: ScriptedReply) -> Json: ...
    def events(self, reply: ScriptedReply, body: Json) -> Iterator[Json | str]: ...
    def error(self, status: int, code: int | None, message: str) -> Json: ...
    def error_event(self, reply: ScriptedReply, code: int, message: str) -> Json: ...


@dataclass
class HttpResponse:
    status: int
    headers: dict[str, str]
    writes: Iterable[tuple[float, bytes]]  # each is due that many seconds after the headers
    ending: Ending = "finish"


def verbatim(raw: Raw) -> HttpResponse:
    headers = {"content-type": raw.content_type} | {k.lower(): v for k, v in raw.headers.items()}
    pieces = [raw.body] if isinstance(raw.body, bytes) else raw.body
    return HttpResponse(raw.status, headers, [(0, piece) for piece in pieces if piece])


def document(value: Json) -> HttpResponse:
    return verbatim(Raw(_encode(value), content_type="application/json"))


def refusal(dialect: Dialect, refuse: Refuse) -> HttpResponse:
    message = refuse.message or _explain(refuse.code, refuse.status)
    body = _encode(dialect.error(refuse.status, refuse.code, message))
    return verbatim(Raw(body, refuse.status, refuse.headers, "application/json"))


def unstreamed(dialect: Dialect, answer: Answer, reply: ScriptedReply) -> HttpResponse:
    if answer.error_after:
        return refusal(dialect, Refuse(200, answer.error_after[1]))
    data = _encode(dialect.whole(reply))
    ending, _ = _fault(answer)
    if ending != "finish":
        data = data[: len(data) // 2]
    deltas = reply.output_tokens * 4 / answer.piece  # that a stream would have had
    due = deltas / answer.rate if answer.rate else 0
    return HttpResponse(200, {"content-type": "application/json"}, [(due, data)], ending)


def streamed(
    dialect: Dialect, answer: Answer, reply: ScriptedReply, body: Json, *, named: bool
) -> HttpResponse:
    """With `named`, each event has a line that says its type."""
    events = dialect.events(reply, body)
    if answer.error_after:
        count, code = answer.error_after
        events = chain(islice(events, count), [dialect.error_event(reply, code, _explain(code))])
    ending, limit = _fault(answer)
    frames = (_frame(event, named=named) for event in islice(events, limit))
    if answer.rate:
        writes = ((reply.deltas / answer.rate, frame) for frame in frames)
    else:
        writes = ((0, batch) for batch in iter(lambda: b"".join(islice(frames, BATCH)), b""))
    return HttpResponse(200, {"content-type": "text/event-stream; charset=utf-8"}, writes, ending)


def _fault(answer: Answer) -> tuple[Ending, int | None]:
    if answer.cut_after is not None:
        return "cut", answer.cut_after
    if answer.stall_after is not None:
        return "stall", answer.stall_after
    return "finish", None


def _explain(code: int | None, status: int = 500) -> str:
    if code:
        return CODE_MESSAGES.get(code, "the request failed")
    return STATUS_PHRASES.get(status, "the request failed")


def _frame(event: Json | str, *, named: bool) -> bytes:
    if isinstance(event, str):
        return b"data: %b\n\n" % event.encode()
    if named:
        return b"event: %b\ndata: %b\n\n" % (event["type"].encode(), _encode(event))
    return b"data: %b\n\n" % _encode(event)


def _encode(value: Json) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # half a surrogate pair can only travel escaped
        return json.dumps(value).encode()
