"""A loopback server that streams prepared replies, as Chat Completions or Responses."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from minichat.core.params import Protocol
from minichat.demo import delivery, reply
from minichat.demo.gateway import DIALECTS
from minichat.demo.prompt import Prompt
from minichat.demo.script import Answer, Say, Think

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}


def gateway_chunks(protocol: Protocol, said: str, thought: str) -> list[tuple[float, bytes]]:
    """The demo gateway's events as HTTP chunks, each with the number of tokens up to it."""
    # At a rate of one, an event's due time is that number.
    answer = Answer(*[Think(thought)] * bool(thought), Say(said), rate=1)
    made = reply.ScriptedReply(answer, Prompt(protocol, "bench"), 0)
    body = {"stream_options": {"include_usage": True}}
    stream = delivery.streamed(DIALECTS[protocol], answer, made, body, named=protocol == "messages")
    return [(tokens, b"%x\r\n%b\r\n" % (len(event), event)) for tokens, event in stream.writes]


def http_chunk(data: str) -> bytes:
    body = f"data: {data}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(body), body)


def event(delta: dict[str, Any], finish: str | None = None, **extra: Any) -> bytes:
    head = {"id": "bench", "object": "chat.completion.chunk", "created": 1, "model": "bench"}
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return http_chunk(json.dumps({**head, "choices": choices, **extra}, ensure_ascii=False))


def split(text: str) -> list[str]:
    return [text[i : i + 4] for i in range(0, len(text), 4)]


class Reply:
    """One reply, encoded in advance so that serving it costs next to nothing."""

    def __init__(
        self, protocol: Protocol, text: str, sentinel: str, reasoning: str = "", rate: float = 0
    ) -> None:
        self.path, self.sentinel, self.rate = PATHS[protocol], sentinel, rate
        self.sent_at: float | None = None  # when the last write of deltas began
        if protocol != "chat":
            chunks = gateway_chunks(protocol, f"{text}\n\n{sentinel}", reasoning)
            last = next(n for n, (tokens, _) in enumerate(chunks) if tokens == chunks[-1][0]) + 1
            self.deltas = [chunk for _, chunk in chunks[:last]]
            self.tail = b"".join(chunk for _, chunk in chunks[last:]) + b"0\r\n\r\n"
            return
        # The gateway's reasoning on Chat is in MiniMax's own form, which the peers don't read.
        self.deltas = [event({"role": "assistant", "content": ""})]
        self.deltas += [event({"content": None, "reasoning_content": t}) for t in split(reasoning)]
        self.deltas += [event({"content": t}) for t in [*split(text), "\n\n", sentinel]]
        count = len(self.deltas)
        usage = {"prompt_tokens": 10, "completion_tokens": count, "total_tokens": count + 10}
        self.tail = (
            event({"content": ""}, "stop", usage=usage) + http_chunk("[DONE]") + b"0\r\n\r\n"
        )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        with suppress(ConnectionError):  # clients are killed at the cap
            super().handle()

    def send_json(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        model = {"id": "bench", "object": "model", "created": 1, "owned_by": "bench"}
        self.send_json(
            200 if self.path == "/v1/models" else 404, {"object": "list", "data": [model]}
        )

    def do_POST(self) -> None:
        self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def answer(self, request: dict[str, Any]) -> None:
        reply = self.server.reply
        if not (reply and self.path == reply.path and request.get("stream")):
            self.send_json(400, {"error": {"message": "no streamed reply is waiting"}})
            return
        self.server.reply = None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        began = time.monotonic()
        for n, data in enumerate(reply.deltas if reply.rate else [b"".join(reply.deltas)]):
            if reply.rate:
                time.sleep(max(0, began + n / reply.rate - time.monotonic()))
            writing = time.monotonic()
            self.wfile.write(data)
        reply.sent_at = writing
        self.wfile.write(reply.tail)


class Server(ThreadingHTTPServer):
    """Set `reply`; the next streaming request takes it."""

    def __init__(self, handler: type[Handler] = Handler) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.reply: Reply | None = None
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
