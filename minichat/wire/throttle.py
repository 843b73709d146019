"""Leaves a slow reply to gather in its socket, since each read costs as much as a frame's paint.

It uses private names of httpcore and anyio, so their versions are capped.
"""

import asyncio

import httpx


class ReadThrottle:
    """While it is shut, a read that is already waiting goes on waiting. A new one opens it."""

    def __init__(self, response: httpx.Response) -> None:
        self._transport: asyncio.ReadTransport | None = None  # the demo has no socket
        if network := response.extensions.get("network_stream"):
            stream = network._stream
            while hasattr(stream, "transport_stream"):  # TLS, and twice through an HTTPS proxy
                stream = stream.transport_stream
            self._transport = stream._transport
        self._opening: asyncio.TimerHandle | None = None

    def shut_until(self, when: float) -> None:
        self._stop_timer()
        if self._transport:
            self._transport.pause_reading()
            self._opening = asyncio.get_running_loop().call_at(when, self._transport.resume_reading)

    def let_go(self) -> None:
        """The connection may go on to another request."""
        self._transport = None
        self._stop_timer()

    def _stop_timer(self) -> None:
        if self._opening:
            self._opening.cancel()
