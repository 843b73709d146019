"""The bytes of a reply, in any pieces, to a turn. No I/O."""

import codecs
from collections import deque

from minichat.core.builder import TurnBuilder
from minichat.core.parts import Json
from minichat.core.problems import Problem
from minichat.core.text import one_line, well_formed
from minichat.wire import sse
from minichat.wire.codec import Codec
from minichat.wire.errors import WireError, error_for, error_in, server_failed
from minichat.wire.loose import as_object, as_text, loads

EVENT_LIMIT = 32_000_000
EVENTS_KEPT = 2000


class ReplyReader:
    """Tells a stream from a whole body by its first character, since labels are often wrong."""

    def __init__(self, codec: Codec) -> None:
        self.turn = TurnBuilder()
        self.events: deque[str] = deque(maxlen=EVENTS_KEPT)  # the latest ones, as received
        self.http_status = 0
        self.reply_id = ""
        self.model = ""  # the one that the server says is answering
        self._decoder = codec.decoder(self.turn)
        self._text = codecs.getincrementaldecoder("utf-8-sig")("replace").decode
        self._split_lines, self._take_line = sse.decoders()
        self._streaming: bool | None = None  # None until the first character has come
        self._unparsed: list[str] = []  # all that came before the first event
        self._pending = 0  # bytes since the last event
        self._done = False  # [DONE] has come
        self._over = False  # the body has ended
        self._damaged = False  # an event was not JSON, so some of the answer is lost

    @property
    def ended(self) -> bool:
        return self._done or self._decoder.ended

    def feed(self, data: bytes) -> None:
        self._pending += len(data)
        if self._pending > EVENT_LIMIT:
            raise WireError(Problem("server", reason="huge_event", limit=EVENT_LIMIT))
        text = self._text(data)
        if not self.events:
            self._unparsed.append(text)
            if self._streaming is None and (text := text.lstrip()):
                self._streaming = text[0] not in "{[<"
            if not self._streaming:
                return
        for line in self._split_lines(text):
            if (event := self._take_line(line)) is not None:
                self._event(event.event, event.data)
            elif line and line[0] == "{":  # an error as plain JSON, after the stream has begun
                self._inspect(as_object(loads(line)))

    def end(self) -> None:
        """The body is over, cleanly or not."""
        if self._streaming:
            self._over = True
            self.feed(b"\n\n")  # the last event may lack its blank line
        if self._done and self.turn.has_output:  # some servers give no finish reason
            self.turn.finish = self.turn.finish or "complete"
        body = "".join(self._unparsed).strip()
        if self.events or not body or body.startswith((":", "data", "event", "id:", "retry:")):
            return
        self.events.append(body)
        if not (payload := as_object(loads(body))):
            if body.startswith("{"):
                return  # cut off, which the missing finish reason shows
            raise error_for(200, body)
        try:
            self._decoder.whole(payload)
        finally:
            self._inspect(payload)
        if not (self.turn.finish or self.turn.has_output):
            raise error_for(200, body)
        self.turn.finish = self.turn.finish or "complete"

    def close(self) -> None:
        self._decoder.close()
        if self._damaged and self.turn.finish == "complete":
            self.turn.finish = "interrupted"

    def _event(self, name: str, data: str) -> None:
        self._pending = 0
        if not data:
            return
        self.events.append(data)
        payload = loads(data)
        if type(payload) is dict:
            try:
                self._decoder.event(name, payload)
            finally:
                self._inspect(payload | {"type": name} if name == "error" else payload)
        elif name == "error":
            raise server_failed(data)
        elif data.strip() == "[DONE]":
            self._done = True
        elif "\n" in data:  # events that lack the blank line between them
            for line in data.split("\n"):
                self._event(name, line)
        elif data.startswith("{") and not self._over:
            self._damaged = True

    def _inspect(self, payload: Json) -> None:
        """After the decoder, since text can come with an error. Its code has the last word."""
        if not (self.reply_id and self.model):
            inner = as_object(payload.get("message") or payload.get("response")) or payload
            self.reply_id = self.reply_id or well_formed(as_text(inner.get("id")))
            self.model = self.model or one_line(as_text(inner.get("model")))
        if error := error_in(payload):
            raise error
