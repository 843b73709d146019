"""Leaves a slow reply to gather in its socket, since each read costs as much as a frame's paint.

It follows private names of httpcore and anyio. If one is gone, every read is made at once.
"""

import asyncio

import httpx


class ReadThrottle:
    """While it is shut, a read that is already waiting goes on waiting. A new one opens it."""

    def __init__(self, response: httpx.Response) -> None:
        self._transport = _socket_transport(response)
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


def _socket_transport(response: httpx.Response) -> asyncio.ReadTransport | None:
    try:
        stream = response.extensions["network_stream"]._stream
        while hasattr(stream, "transport_stream"):  # TLS, and twice through an HTTPS proxy
            stream = stream.transport_stream
        transport: asyncio.ReadTransport = stream._transport
    except (KeyError, AttributeError):  # the demo has no socket, or a name is gone
        return None
    return transport
