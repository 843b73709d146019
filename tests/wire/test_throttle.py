"""A shut throttle holds back a real connection, plain or encrypted, and loses nothing."""

import asyncio

import httpx
import pytest

from minichat.wire.throttle import ReadThrottle
from tests.support.network import certify


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_what_comes_while_it_is_shut_is_read_once_it_opens(scheme, tmp_path):
    loop, go, order = asyncio.get_running_loop(), asyncio.Event(), []

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\n")
        await go.wait()
        writer.write(b"hello")
        writer.close()

    def shut():
        throttle.shut_until(when := loop.time() + 0.1)
        loop.call_at(when, order.append, "open")
        go.set()

    context = certify(tmp_path) if scheme == "https" else None
    server = await asyncio.start_server(answer, "127.0.0.1", 0, ssl=context)
    url = f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    async with (
        server,
        httpx.AsyncClient(verify=False, trust_env=False) as client,
        client.stream("GET", url) as response,
    ):
        throttle = ReadThrottle(response)
        loop.call_soon(shut)  # once the read below is waiting
        order.append(await response.aread())
    assert order == ["open", b"hello"]
