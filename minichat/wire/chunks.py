"""A transport that reads all the chunks of a response that have arrived in one step.

Servers send a chunk for each token. Alone, each would climb through six generators of httpcore and
httpx, which is most of the cost of reading a fast reply. Only the responses of this transport are
affected.

It follows private names of httpx, httpcore and h11. If one is gone, h11 reads each chunk itself:
either the response is left alone, or this module can't be imported and `transport.py` does without.
"""

import re
from functools import lru_cache
from operator import attrgetter

import httpx
from h11 import Data, EndOfMessage
from h11._readers import ChunkedReader
from h11._receivebuffer import ReceiveBuffer

_PLAIN_SIZE_LINE = re.compile(rb"([0-9A-Fa-f]{1,8})\r\n")
_H11_CONNECTION = attrgetter("stream._httpcore_stream._stream._connection._h11_state")
# All that `_JoiningReader` needs of a connection.
_USED_NAMES = attrgetter(
    "_reader._bytes_to_discard",
    "_reader._bytes_in_chunk",
    "_reader._reading_trailer",
    "_receive_buffer._data",
    "_receive_buffer.maybe_extract_at_most",
)
_size_line = lru_cache(maxsize=1024)(b"%x".__mod__)  # a chunk's size, as it is written before it


class JoiningTransport(httpx.AsyncHTTPTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response = await super().handle_async_request(request)
        try:
            connection = _H11_CONNECTION(response)
            _USED_NAMES(connection)
        except AttributeError:  # the body is not chunked, or a name is gone
            return response
        # h11 has read the head and chosen a reader for this one body, but has not used it yet.
        if isinstance(connection._reader, ChunkedReader):
            connection._reader = _JoiningReader()
        return response


class _JoiningReader(ChunkedReader):
    """Joins whole, plain chunks. h11 reads the rest: part chunks, extensions, faults, the end."""

    def __init__(self) -> None:
        super().__init__()
        self._may_split = True  # until it fails once, so that no buffer is split over and over

    def __call__(self, buf: ReceiveBuffer) -> Data | EndOfMessage | None:
        line_end = self._bytes_to_discard  # of a chunk that h11 has read
        if self._bytes_in_chunk or self._reading_trailer or not buf._data.startswith(line_end):
            return super().__call__(buf)
        split = _split(bytes(buf._data[len(line_end) :])) if self._may_split else None
        self._may_split = split is not None
        pieces, size = split or _walk(buf._data, len(line_end))
        if not pieces:
            return super().__call__(buf)
        self._bytes_to_discard = b""
        buf.maybe_extract_at_most(len(line_end) + size)
        return Data(b"".join(pieces))


def _split(data: bytes) -> tuple[list[bytes], int] | None:
    """The whole chunks and the bytes that they span, if sizes and contents simply alternate.

    This has no loop in Python. It fails where a chunk holds a CRLF, and at the last chunk.
    """
    lines = data.split(b"\r\n")
    whole = (len(lines) - 1) // 2 * 2  # lines of whole chunks: two each, and the last is unended
    sizes = lines[0:whole:2]
    pieces = lines[1:whole:2]
    if not all(pieces) or sizes != list(map(_size_line, map(len, pieces))):
        return None
    return pieces, len(data) - len(b"\r\n".join(lines[whole:]))


def _walk(data: bytearray, first: int) -> tuple[list[bytearray], int]:
    """The same as `_split`, one chunk at a time, up to the first that isn't whole and plain."""
    pieces = []
    at = first
    while size_line := _PLAIN_SIZE_LINE.match(data, at):
        start = size_line.end()
        stop = start + int(size_line[1], 16)
        if stop == start or not data.startswith(b"\r\n", stop):
            break
        pieces.append(data[start:stop])
        at = stop + 2
    return pieces, at - first
