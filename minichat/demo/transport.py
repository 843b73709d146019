"""The gateway in process, behind the real HTTP client: the `demo` provider."""

import asyncio
import time
from collections.abc import AsyncIterator

import httpx

from minichat.demo.delivery import Response
from minichat.demo.gateway import Gateway, Request, lively_gateway


def transport() -> httpx.AsyncBaseTransport:
    return _Transport(lively_gateway())


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        raw = await request.aread()
        received = Request(request.method, request.url.path, dict(request.headers), raw)
        # Checking a video takes long enough to freeze the screen.
        response = await asyncio.to_thread(self._gateway.handle, received)
        return httpx.Response(response.status, headers=response.headers, stream=_Body(response))


class _Body(httpx.AsyncByteStream):
    """Only the default answer comes this way, and it has no faults to act out."""

    def __init__(self, response: Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        start = time.monotonic()
        for due, data in self._response.writes:
            await asyncio.sleep(max(0, start + due - time.monotonic()))
            yield data
