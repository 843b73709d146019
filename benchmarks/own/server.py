"""Replies in any protocol, encoded in advance and sent a stage at a time."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from benchmarks.rig import server
from minichat.core.params import Protocol
from minichat.demo.prompt import count_tokens

LONGEST_HOLD = 600


@dataclass
class Stage:
    """Part of a reply. Each but the first is held back until `go` is set."""

    text: str
    rate: float = 0  # tokens a second, or 0 for all at once
    reasoning: bool = False
    go: threading.Event = field(default_factory=threading.Event)
    writes: list[bytes] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.text += " " * (-len(self.text) % 4)  # so that no token spans two stages

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)


class Script:
    """One reply, and what the server saw of the request that took it."""

    def __init__(self, protocol: Protocol, stages: Sequence[Stage], sentinel: str) -> None:
        self.path, self.stages, self.sentinel = server.PATHS[protocol], stages, sentinel
        self.first_byte = self.last_byte = 0.0
        self.request = b""
        stages[0].go.set()
        thought = "".join(stage.text for stage in stages if stage.reasoning)
        said = "".join(stage.text for stage in stages if not stage.reasoning)
        ends, current = list(accumulate(stage.tokens for stage in stages)), 0
        for tokens, chunk in server.gateway_chunks(protocol, said, thought):
            current += tokens > ends[current]
            stages[current].writes.append(chunk)
        stages[-1].writes.append(b"0\r\n\r\n")
        for stage in stages:
            if not stage.rate:
                stage.writes = [b"".join(stage.writes)]


class Handler(server.Handler):
    """It never parses a request: that would take CPU from the client being timed."""

    def do_POST(self) -> None:
        self.rfile.peek(1)  # headers can go out before the body is ready
        first_byte, request = time.monotonic(), self.read_body()
        script = self.server.reply
        if not (isinstance(script, Script) and self.path == script.path):
            return self.send_json(400, {"error": {"message": "no reply is waiting here"}})
        self.server.reply = None
        script.first_byte, script.last_byte, script.request = first_byte, time.monotonic(), request
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for stage in script.stages:
            if not stage.go.wait(LONGEST_HOLD):
                raise ConnectionAbortedError
            began = time.monotonic()
            for n, data in enumerate(stage.writes):
                if stage.rate:
                    time.sleep(max(0, began + n / stage.rate - time.monotonic()))
                self.wfile.write(data)
        return None

    def read_body(self) -> bytes:
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)
