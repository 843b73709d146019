"""Decoders for server-sent events that can be fed a piece at a time.

httpx-sse has them under private names. Its public reader wants a whole response, trusts the content
type, and loses the first event after a BOM. If the names go, that reader is given each event alone.
"""

import io
from collections.abc import Callable

import httpx
from httpx_sse import EventSource, ServerSentEvent

SplitLines = Callable[[str], list[str]]  # text to the lines that it completes
TakeLine = Callable[[str], ServerSentEvent | None]  # a line to the event that it completes


def decoders() -> tuple[SplitLines, TakeLine]:
    """A fresh pair, for one stream."""
    try:
        from httpx_sse._decoders import SSEDecoder, SSELineDecoder

        return SSELineDecoder().decode, SSEDecoder().decode
    except (ImportError, AttributeError):
        public = _PublicDecoder()
        return public.split_lines, public.take_line


class _PublicDecoder:
    def __init__(self) -> None:
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._unfinished_line = ""
        self._event_lines: list[str] = []

    def split_lines(self, text: str) -> list[str]:
        lines = (self._unfinished_line + self._newlines.decode(text)).split("\n")
        self._unfinished_line = lines.pop()
        return lines

    def take_line(self, line: str) -> ServerSentEvent | None:
        self._event_lines.append(line + "\n")
        if line:
            return None
        text = "".join(self._event_lines)
        self._event_lines.clear()
        response = httpx.Response(200, headers={"content-type": "text/event-stream"}, text=text)
        return next(EventSource(response).iter_sse(), None)
