"""Has httptools undo chunked encoding for h11, all the chunks that have arrived at a time.

Servers send a chunk for each token. Alone, each would be parsed in Python and climb through six
generators of httpcore and httpx, which is most of the cost of reading a fast reply. The names used
here are private to h11, so its version is capped.
"""

from h11 import SEND_BODY, Data, EndOfMessage, LocalProtocolError
from h11._readers import READERS, ChunkedReader
from h11._receivebuffer import ReceiveBuffer
from httptools import HttpParserError, HttpResponseParser


class _Body:
    """What the parser reports to."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []
        self.on_body = self.pieces.append
        self.complete = False

    def on_message_complete(self) -> None:
        self.complete = True


class _JoiningReader(ChunkedReader):
    def __init__(self) -> None:
        self._body, self._broken = _Body(), False
        self._parser = HttpResponseParser(self._body)
        self._parser.set_dangerous_leniencies(lenient_spaces_after_chunk_size=True)  # as h11 does
        # h11 has read the real head.
        self._parser.feed_data(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")

    def __call__(self, buf: ReceiveBuffer) -> Data | EndOfMessage | None:
        body = self._body
        if not (body.complete or self._broken) and (data := buf.maybe_extract_at_most(len(buf))):
            try:
                self._parser.feed_data(data)
            except HttpParserError:
                self._broken = True
        # What came before the end, or before a fault, is delivered first.
        if joined := b"".join(body.pieces):
            body.pieces.clear()
            return Data(joined)
        if body.complete:
            return EndOfMessage()
        if self._broken:
            raise LocalProtocolError("malformed chunk")  # h11 reports it as the peer's fault
        return None


def join_chunks() -> None:
    readers = READERS[SEND_BODY]
    assert isinstance(readers, dict)
    readers["chunked"] = _JoiningReader
