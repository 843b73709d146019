"""The gateway in process, behind the real HTTP client: the `demo` provider."""

import asyncio
import time
from collections.abc import AsyncIterator

import httpx

from minichat.demo.delivery import HttpResponse
from minichat.demo.gateway import DemoGateway, HttpRequest


def transport() -> httpx.AsyncBaseTransport:
    return _Transport(DemoGateway())


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, gateway: DemoGateway) -> None:
        self._gateway = gateway

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        raw = await request.aread()
        received = HttpRequest(request.method, request.url.path, dict(request.headers), raw)
        # Checking a video takes long enough to freeze the screen.
        response = await asyncio.to_thread(self._gateway.handle, received)
        return httpx.Response(response.status, headers=response.headers, stream=_Body(response))


class _Body(httpx.AsyncByteStream):
    """Only the default answer comes this way, and it has no faults to act out."""

    def __init__(self, response: HttpResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        start = time.monotonic()
        for due, data in self._response.writes:
            await asyncio.sleep(max(0, start + due - time.monotonic()))
            yield data
