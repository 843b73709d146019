"""The gateway: routes a request, checks it, and picks the reply. No I/O."""

import json
import re
import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass, field

from minichat.core.params import Protocol
from minichat.core.parts import Json
from minichat.demo import chat, delivery, messages, responses, speech, vendors
from minichat.demo.checks import Invalid, require, required
from minichat.demo.delivery import Dialect, Response
from minichat.demo.media import sniff
from minichat.demo.prompt import Prompt
from minichat.demo.reply import Reply
from minichat.demo.script import Answer, Raw, Refuse
from minichat.demo.tour import default_answer

LIVELY_RATE = 300
BODY_LIMIT = 64_000_000
UPLOAD_LIMIT = 512_000_000
MODELS = ("MiniMax-M3.1-Flash", "MiniMax-M4", "MiniMax-M4-Highspeed", "MiniMax-M3")
DIALECTS: dict[Protocol, Dialect] = {"chat": chat, "responses": responses, "messages": messages}
PATHS: dict[Protocol, str] = {
    "chat": r"/v1(/ai/[^/]+)?/chat/completions",
    "responses": r"/v1(/ai/[^/]+)?/responses|/v1/responses/input_tokens",
    # A doubled /v1 is a mistake, not an endpoint named v1.
    "messages": r"(/(?!v1/)[^/]+)?/v1/messages|(/anthropic)?/v1/messages/count_tokens",
}
_FINE = {"status_code": 0, "status_msg": ""}


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]  # with lower-case names
    raw: bytes = field(repr=False)
    body: Json = field(default_factory=dict, repr=False)
    protocol: Protocol | None = None
    status: int = 0
    closed_early: threading.Event = field(default_factory=threading.Event, repr=False)


class Gateway:
    """Speaks all three protocols, as strictly as MiniMax and its gateways document them."""

    def __init__(self, key: str | None = None) -> None:
        self.key = key
        self.rate: float = 0  # of the default answer, in deltas a second
        self.window = 1_000_000  # of input and output together
        self.models = list(MODELS)
        self.self_hosted = False  # like vLLM, it then lists its window, and refuses in its words
        self.vendor = ""  # one of those in `vendors`, whose refusals it then makes too
        self.cost: float | None = None  # that each reply's usage reports, as OpenRouter's does
        self.reroutes: dict[str, str] = {}  # the model that answers, by the one asked for
        self.recording = True
        self.requests: list[Request] = []
        self.uploads: dict[str, bytes] = {}
        self.account = _account()  # what the paths for the quota and the balance answer
        self._script: deque[Answer | Raw | Refuse] = deque()
        # Replies to the next valid speech requests. None is the usual one.
        self.speech_script: deque[Raw | Refuse | None] = deque()
        self._cache: list[tuple[int, int]] = []
        self._lock = threading.Lock()

    def script(self, *replies: Answer | Raw | Refuse) -> None:
        """Queue replies, one for each valid model request. The default answer follows them."""
        with self._lock:
            self._script.extend(replies)

    def handle(self, request: Request) -> Response:
        path = request.path.partition("?")[0]
        request.protocol = next((p for p in PATHS if re.fullmatch(PATHS[p], path)), None)
        if request.protocol:
            request.body = _parse(request.raw)
        response = self._route(request, path)
        request.status = response.status
        if self.recording:
            self.requests.append(request)
        return response

    def _route(self, request: Request, path: str) -> Response:
        dialect = DIALECTS[request.protocol or "chat"]
        if self.key and request.headers.get("authorization") != f"Bearer {self.key}":
            return delivery.refusal(dialect, Refuse(401, 1004))
        try:
            if request.method == "POST" and request.protocol:
                return self._answer(request, request.protocol, path)
            if (request.method, path) == ("POST", "/v1/files/upload"):
                return self._upload(request)
            if (request.method, path) == ("POST", "/v1/files/delete"):
                return self._delete_upload(request)
            if request.method == "GET" and path in self.account:
                return delivery.document(self.account[path] | {"base_resp": _FINE})
            if request.method == "POST" and path in speech.BYTE_LIMITS:
                return self._transcribe(request, path)
        except Invalid as fault:
            # The File API reports its faults in base_resp alone, under HTTP 200.
            status = 400 if request.protocol or path in speech.BYTE_LIMITS else 200
            return delivery.refusal(dialect, Refuse(status, 2013, f"invalid params, {fault}"))
        if (request.method, path) == ("GET", "/v1/models"):
            row = {"max_model_len": self.window} if self.self_hosted else {"owned_by": "minimax"}
            models = [{"id": name, "object": "model", **row} for name in self.models]
            return delivery.document({"object": "list", "data": models})
        return delivery.refusal(dialect, Refuse(404, None, f"no route for {request.method} {path}"))

    def _answer(self, request: Request, protocol: Protocol, path: str) -> Response:
        dialect = DIALECTS[protocol]
        prompt = self._read(request, protocol, path)
        if path.endswith("_tokens"):
            return delivery.document({"input_tokens": prompt.tokens})
        # MiniMax and vLLM count the whole cap against the window. Other servers may not.
        needed = prompt.tokens + ((prompt.cap or 0) if prompt.family or self.self_hosted else 0)
        if self.self_hosted and needed > self.window:
            message = (
                f"This model's maximum context length is {self.window} tokens. "
                f"However, you requested {needed} tokens."
            )
            return delivery.refusal(dialect, Refuse(400, None, message))
        require(needed <= self.window, "context window exceeds limit")
        with self._lock:
            answer = self._script.popleft() if self._script else default_answer(prompt, self.rate)
            if isinstance(answer, Refuse):
                return delivery.refusal(dialect, answer)
            earlier, self._cache = self._cache, [(hash(prompt.model), 0), *prompt.spans]
            cached = _shared_tokens(earlier, self._cache)
        if isinstance(answer, Raw):
            return delivery.verbatim(answer)
        reply = Reply(answer, prompt, cached)
        reply.model = self.reroutes.get(prompt.model, prompt.model)
        reply.billing = {} if self.cost is None else {"cost": self.cost}
        if request.body.get("stream"):
            return delivery.streamed(dialect, answer, reply, request.body, protocol != "chat")
        return delivery.unstreamed(dialect, answer, reply)

    def _read(self, request: Request, protocol: Protocol, path: str) -> Prompt:
        require(len(request.raw) <= BODY_LIMIT, "the request body exceeds 64 MB")
        is_json = request.headers.get("content-type", "").startswith("application/json")
        require(is_json, "content-type must be application/json")
        require(request.body, "the body must be a JSON object with a model")
        if protocol == "messages":
            require(request.headers.get("anthropic-version"), "anthropic-version is required")
        model = required(request.body, "model", str)
        require(model, "model is required")
        # ModelSite, known by its path and its spelling of M3, also thinks by default on Messages.
        thinks = protocol == "chat" or (path, model) == ("/v1/messages", "minimax-m3")
        prompt = Prompt(protocol, model, self.uploads, thinks)
        prompt.can_search = path.startswith(("/anthropic/", "/v1/responses"))
        prompt.vendor = self.vendor
        DIALECTS[protocol].read(request.body, prompt)
        prompt.require_results()
        if self.vendor:
            vendors.check(self.vendor, request.body)
        return prompt

    def _transcribe(self, request: Request, path: str) -> Response:
        form = _form(request)
        if len(form.get("file", b"")) > speech.BYTE_LIMITS[path]:
            return delivery.refusal(chat, Refuse(413, None, "the file is too large"))
        seconds = speech.check(path, form)
        with self._lock:
            reply = self.speech_script.popleft() if self.speech_script else None
        if isinstance(reply, Refuse):
            return delivery.refusal(chat, reply)
        return delivery.verbatim(reply) if reply else speech.scripted(seconds)

    def _upload(self, request: Request) -> Response:
        form = _form(request)
        purpose, data = form.get("purpose"), form.get("file", b"")
        require(purpose == b"video_understanding", "purpose must be video_understanding")
        require(sniff(data).startswith("video/"), "file must be MP4, AVI, MOV or MKV")
        require(len(data) <= UPLOAD_LIMIT, "file exceeds 512 MB")
        file_id = 10**14 + secrets.randbelow(10**14)
        self.uploads[str(file_id)] = data
        file = {"file_id": file_id, "bytes": len(data), "purpose": "video_understanding"}
        return delivery.document({"file": file, "base_resp": _FINE})

    def _delete_upload(self, request: Request) -> Response:
        is_json = request.headers.get("content-type", "").startswith("application/json")
        require(is_json, "content-type must be application/json")
        file_id = str(_parse(request.raw).get("file_id"))
        require(self.uploads.pop(file_id, None), "file not found")
        return delivery.document({"file_id": int(file_id), "base_resp": _FINE})


def _account() -> dict[str, Json]:
    now = int(time.time() * 1000)
    plan = {
        "model_name": "general",
        "current_interval_status": 1,
        "current_weekly_status": 1,
        "current_interval_remaining_percent": 72,
        "end_time": now + 3 * 3_600_000,
        "current_weekly_remaining_percent": 91,
        "weekly_end_time": now + 4 * 86_400_000,
    }
    return {
        "/v1/token_plan/remains": {"model_remains": [plan]},
        "/account/query_balance": {"available_amount": "24.50"},
    }


def lively_gateway() -> Gateway:
    """For people to watch: paced like a model, and keeping no requests."""
    gateway = Gateway()
    gateway.rate, gateway.recording = LIVELY_RATE, False
    return gateway


def _parse(raw: bytes) -> Json:
    try:
        body = json.loads(raw.decode())
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _form(request: Request) -> dict[str, bytes]:
    content_type = request.headers.get("content-type", "")
    boundary = re.match(r'multipart/form-data;.*boundary="?([^";]+)', content_type)
    if not boundary:
        raise Invalid("the body must be multipart/form-data")
    form = {}
    for part in request.raw.split(b"--" + boundary[1].encode())[1:-1]:
        head, _, content = part.partition(b"\r\n\r\n")
        if name := re.search(rb'\bname="(\w+)"', head):
            form[name[1].decode()] = content.removesuffix(b"\r\n")
    return form


def _shared_tokens(earlier: list[tuple[int, int]], later: list[tuple[int, int]]) -> int:
    shared = 0
    for old, new in zip(earlier, later, strict=False):
        if old != new:
            break
        shared += new[1]
    return shared
