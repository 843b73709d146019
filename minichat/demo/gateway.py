"""The demo's gateway: routes a request, and gives the default answer. It has no I/O."""

import json
import re
import threading
from dataclasses import dataclass, field

from minichat.core.params import Protocol
from minichat.core.parts import Json
from minichat.demo import chat, delivery, messages, responses, speech
from minichat.demo.delivery import Dialect, HttpResponse
from minichat.demo.prompt import Prompt, Span
from minichat.demo.reply import ScriptedReply
from minichat.demo.script import Answer, Refuse
from minichat.demo.tour import default_answer

LIVELY_RATE = 300  # deltas a second, which looks like a model
MODELS = ("MiniMax-M3.1-Flash", "MiniMax-M4", "MiniMax-M4-Highspeed", "MiniMax-M3")
DIALECTS: dict[Protocol, Dialect] = {"chat": chat, "responses": responses, "messages": messages}
PATHS: dict[Protocol, str] = {
    "chat": r"/v1(/ai/[^/]+)?/chat/completions",
    "responses": r"/v1(/ai/[^/]+)?/responses|/v1/responses/input_tokens",
    # A doubled /v1 is a mistake, not an endpoint named v1.
    "messages": r"(/(?!v1/)[^/]+)?/v1/messages|(/anthropic)?/v1/messages/count_tokens",
}


@dataclass
class HttpRequest:
    method: str
    path: str
    headers: dict[str, str]  # with lower-case names
    raw: bytes = field(repr=False)
    body: Json = field(default_factory=dict, repr=False)
    protocol: Protocol | None = None
    status: int = 0
    closed_early: threading.Event = field(default_factory=threading.Event, repr=False)


class DemoGateway:
    """Speaks all three protocols, and takes any request that it can read."""

    def __init__(self, rate: float = LIVELY_RATE) -> None:
        self.rate = rate  # of the default answer, in deltas a second; 0 is at once
        self._cache: list[Span] = []  # of the last request
        self._lock = threading.Lock()

    def handle(self, request: HttpRequest) -> HttpResponse:
        path = request.path.partition("?")[0]
        request.protocol = next((p for p in PATHS if re.fullmatch(PATHS[p], path)), None)
        if request.protocol:
            request.body = json_of(request.raw)
        return self._route(request, path)

    def _route(self, request: HttpRequest, path: str) -> HttpResponse:
        dialect = DIALECTS[request.protocol or "chat"]
        try:
            if request.method == "POST" and request.protocol:
                return self._answer(request, request.protocol, path)
            if request.method == "POST" and path in (speech.MINIMAX_PATH, speech.OPENAI_PATH):
                return speech.scripted(speech.seconds_of(form_of(request)["file"]))
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            return delivery.refusal(dialect, Refuse(400, 2013, f"invalid params, {error!r}"))
        if (request.method, path) == ("GET", "/v1/models"):
            models = [{"id": name, "object": "model", "owned_by": "minimax"} for name in MODELS]
            return delivery.document({"object": "list", "data": models})
        return delivery.refusal(dialect, Refuse(404, None, f"no route for {request.method} {path}"))

    def _answer(self, request: HttpRequest, protocol: Protocol, path: str) -> HttpResponse:
        model = request.body["model"]
        prompt = Prompt(protocol, model, thinks_by_default(protocol, path, model))
        DIALECTS[protocol].read(request.body, prompt)
        if path.endswith("_tokens"):
            return delivery.document({"input_tokens": prompt.tokens})
        answer = default_answer(prompt, self.rate)
        reply = ScriptedReply(answer, prompt, self._cached_tokens(prompt))
        return self._deliver(request, protocol, answer, reply)

    def _cached_tokens(self, prompt: Prompt) -> int:
        """Those of the start that it shares with the request before it."""
        spans = [(hash(prompt.model), 0), *prompt.spans]
        with self._lock:
            earlier = self._cache
            self._cache = spans
        shared = 0
        for old, new in zip(earlier, spans, strict=False):
            if old != new:
                break
            shared += new[1]
        return shared

    def _deliver(
        self, request: HttpRequest, protocol: Protocol, answer: Answer, reply: ScriptedReply
    ) -> HttpResponse:
        dialect = DIALECTS[protocol]
        if request.body.get("stream"):
            return delivery.streamed(dialect, answer, reply, request.body, named=protocol != "chat")
        return delivery.unstreamed(dialect, answer, reply)


def thinks_by_default(protocol: Protocol, path: str, model: str) -> bool:
    """M3 does on Chat. At ModelSite, known by its path and its spelling, also on Messages."""
    return protocol == "chat" or (path, model) == ("/v1/messages", "minimax-m3")


def json_of(raw: bytes) -> Json:
    try:
        body = json.loads(raw.decode())
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def form_of(request: HttpRequest) -> dict[str, bytes]:
    content_type = request.headers.get("content-type", "")
    boundary = re.match(r'multipart/form-data;.*boundary="?([^";]+)', content_type)
    if not boundary:
        raise ValueError("the body must be multipart/form-data")
    form = {}
    for part in request.raw.split(b"--" + boundary[1].encode())[1:-1]:
        head, _, content = part.partition(b"\r\n\r\n")
        if name := re.search(rb'\bname="(\w+)"', head):
            form[name[1].decode()] = content.removesuffix(b"\r\n")
    return form
