"""Chunked replies from a real socket, read by our transport and by stock httpx."""

import asyncio
import subprocess
import sys
from contextlib import closing

import h11
import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.wire.chunks import JoiningTransport
from tests.support.systems import unix_terminal

HEAD = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"
END = b"0\r\n\r\n"


async def fetch(transport, *writes):
    """The pieces of the body as they came, and whether the body was broken."""

    async def answer(reader, writer):
        with closing(writer):
            await reader.readuntil(b"\r\n\r\n")
            for data in (HEAD + writes[0], *writes[1:]):
                writer.write(data)
                await asyncio.sleep(0.001)

    pieces = []
    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    async with server, httpx.AsyncClient(transport=transport(verify=False)) as client:
        try:
            async with client.stream("GET", url) as response:
                async for piece in response.aiter_raw():
                    pieces.append(piece)
        except httpx.RemoteProtocolError:
            return pieces, True
    return pieces, False


@pytest.mark.parametrize("chunk", [b"ab", b"a\r\n\r\n"])
async def test_chunks_come_as_one_piece_on_our_connections_only(chunk):
    body = b"%x\r\n%s\r\n" % (len(chunk), chunk) * 3
    assert await fetch(JoiningTransport, body, END) == ([chunk * 3], False)
    assert await fetch(httpx.AsyncHTTPTransport, body, END) == ([chunk] * 3, False)


@pytest.mark.parametrize("size", [b"5; a=b", b"5;a = b", b"5;", b"5 ", b"005", b'5;a="b c"'])
async def test_padding_extensions_and_trailers_are_read_past(size):
    body = b"2\r\nab\r\n" + size + b"\r\nhello\r\n1\r\nc\r\n0\r\nx: y\r\n\r\n"
    for writes in [body], [bytes([byte]) for byte in body]:
        pieces, broken = await fetch(JoiningTransport, *writes)
        assert (b"".join(pieces), broken) == (b"abhelloc", False)


async def test_good_chunks_are_delivered_before_a_broken_one_is_reported():
    assert await fetch(JoiningTransport, b"2\r\nab\r\n1\r\nc\r\nzz\r\n") == ([b"abc"], True)


CHUNKS = st.builds(
    lambda form, parts: form % (len(b"".join(parts)), b"".join(parts)),
    st.sampled_from([*[b"%x\r\n%s\r\n"] * 6, b"%X\r\n%s\r\n", b"%x; a\r\n%s\r\n", b"%x\r\n%s..."]),
    st.lists(st.sampled_from([b"1", b"\r\n", b"0\r\n", b"some words"]), min_size=1, max_size=4),
)


@given(st.lists(CHUNKS, max_size=6), st.sampled_from([END, b""]), st.integers(3, 60))
def test_any_body_reads_as_it_does_in_stock_httpx(chunks, end, step):
    body = b"".join(chunks) + end
    writes = [body[at : at + step] for at in range(0, len(body) + 1, step)]
    ours = asyncio.run(fetch(JoiningTransport, *writes))
    stock = asyncio.run(fetch(httpx.AsyncHTTPTransport, body))
    assert (b"".join(ours[0]), ours[1]) == (b"".join(stock[0]), stock[1])


async def test_an_h11_server_in_this_process_keeps_a_pipelined_request():
    await fetch(JoiningTransport, END)
    server = h11.Connection(h11.SERVER)
    following = b"GET / HTTP/1.1\r\nhost: a\r\n\r\n"
    head = b"POST / HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\n"
    server.receive_data(head + END + following)
    server.next_event()
    assert isinstance(server.next_event(), h11.EndOfMessage)
    assert server.trailing_data[0] == following


@unix_terminal
def test_importing_our_packages_leaves_the_libraries_as_they_are():
    script = """
import sys, minichat.wire.client, minichat.ui.app, minichat.ui.patches.unix_driver
from textual.command import Provider
from textual.drivers import linux_driver
assert Provider is not object and linux_driver.KITTY_REPORT_ALL_KEYS
assert sys.modules.get("httpx._main", "not loaded") is not None
"""
    subprocess.run([sys.executable, "-c", script], check=True)
