"""The demo's gateway, made as strict as MiniMax and its gateways document, and scriptable."""

import secrets
import time
from collections import deque

from minichat.core.params import Protocol
from minichat.core.parts import Json
from minichat.demo import delivery
from minichat.demo.delivery import HttpResponse
from minichat.demo.gateway import (
    DIALECTS,
    MODELS,
    DemoGateway,
    HttpRequest,
    form_of,
    json_of,
    thinks_by_default,
)
from minichat.demo.reply import ScriptedReply
from minichat.demo.script import Answer, Raw, Refuse
from minichat.demo.speech import scripted
from minichat.demo.tour import default_answer
from tests.support.gateway import chat, messages, responses, speech, vendors
from tests.support.gateway.checks import Invalid, require, required
from tests.support.gateway.media import sniff
from tests.support.gateway.prompt import StrictPrompt

BODY_LIMIT = 64_000_000
UPLOAD_LIMIT = 512_000_000
_READERS = {"chat": chat.read, "responses": responses.read, "messages": messages.read}
_FINE = {"status_code": 0, "status_msg": ""}


class Gateway(DemoGateway):
    """Speaks all three protocols, as strictly as MiniMax and its gateways document them."""

    def __init__(self, key: str | None = None) -> None:
        super().__init__(rate=0)
        self.key = key
        self.window = 1_000_000  # of input and output together
        self.models = list(MODELS)
        self.self_hosted = False  # like vLLM, it then lists its window, and refuses in its words
        self.vendor = ""  # one of those in `vendors`, whose refusals it then makes too
        self.cost: float | None = None  # that each reply's usage reports, as OpenRouter's does
        self.reroutes: dict[str, str] = {}  # the model that answers, by the one asked for
        self.recording = True
        self.requests: list[HttpRequest] = []
        self.uploads: dict[str, bytes] = {}
        self.account = _account()  # what the paths for the quota and the balance answer
        self._script: deque[Answer | Raw | Refuse] = deque()
        # Replies to the next valid speech requests. None is the usual one.
        self.speech_script: deque[Raw | Refuse | None] = deque()

    def script(self, *replies: Answer | Raw | Refuse) -> None:
        """Queue replies, one for each valid model request. The default answer follows them."""
        with self._lock:
            self._script.extend(replies)

    def handle(self, request: HttpRequest) -> HttpResponse:
        response = super().handle(request)
        request.status = response.status
        if self.recording:
            self.requests.append(request)
        return response

    def _route(self, request: HttpRequest, path: str) -> HttpResponse:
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

    def _answer(self, request: HttpRequest, protocol: Protocol, path: str) -> HttpResponse:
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
        cached = self._cached_tokens(prompt)
        if isinstance(answer, Raw):
            return delivery.verbatim(answer)
        reply = ScriptedReply(answer, prompt, cached)
        reply.model = self.reroutes.get(prompt.model, prompt.model)
        reply.billing = {} if self.cost is None else {"cost": self.cost}
        return self._deliver(request, protocol, answer, reply)

    def _read(self, request: HttpRequest, protocol: Protocol, path: str) -> StrictPrompt:
        require(len(request.raw) <= BODY_LIMIT, "the request body exceeds 64 MB")
        is_json = request.headers.get("content-type", "").startswith("application/json")
        require(is_json, "content-type must be application/json")
        require(request.body, "the body must be a JSON object with a model")
        if protocol == "messages":
            require(request.headers.get("anthropic-version"), "anthropic-version is required")
        model = required(request.body, "model", str)
        require(model, "model is required")
        prompt = StrictPrompt(protocol, model, uploads=self.uploads)
        prompt.thinks_by_default = thinks_by_default(protocol, path, model)
        prompt.can_search = path.startswith(("/anthropic/", "/v1/responses"))
        prompt.vendor = self.vendor
        _READERS[protocol](request.body, prompt)
        prompt.require_results()
        if self.vendor:
            vendors.check(self.vendor, request.body)
        return prompt

    def _transcribe(self, request: HttpRequest, path: str) -> HttpResponse:
        form = _form(request)
        if len(form.get("file", b"")) > speech.BYTE_LIMITS[path]:
            return delivery.refusal(DIALECTS["chat"], Refuse(413, None, "the file is too large"))
        seconds = speech.check(path, form)
        with self._lock:
            reply = self.speech_script.popleft() if self.speech_script else None
        if isinstance(reply, Refuse):
            return delivery.refusal(DIALECTS["chat"], reply)
        return delivery.verbatim(reply) if reply else scripted(seconds)

    def _upload(self, request: HttpRequest) -> HttpResponse:
        form = _form(request)
        purpose, data = form.get("purpose"), form.get("file", b"")
        require(purpose == b"video_understanding", "purpose must be video_understanding")
        require(sniff(data).startswith("video/"), "file must be MP4, AVI, MOV or MKV")
        require(len(data) <= UPLOAD_LIMIT, "file exceeds 512 MB")
        file_id = 10**14 + secrets.randbelow(10**14)
        self.uploads[str(file_id)] = data
        file = {"file_id": file_id, "bytes": len(data), "purpose": "video_understanding"}
        return delivery.document({"file": file, "base_resp": _FINE})

    def _delete_upload(self, request: HttpRequest) -> HttpResponse:
        is_json = request.headers.get("content-type", "").startswith("application/json")
        require(is_json, "content-type must be application/json")
        file_id = str(json_of(request.raw).get("file_id"))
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


def _form(request: HttpRequest) -> dict[str, bytes]:
    try:
        return form_of(request)
    except ValueError as error:
        raise Invalid(str(error)) from None
