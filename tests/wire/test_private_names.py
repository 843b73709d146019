"""Speed-ups that follow private names: today they apply, and a lost name does no harm."""

import sys

import h11._readers
import httpx
import httpx_sse._decoders
import pytest
from httpcore._backends.anyio import AnyIOStream

from minichat.demo.script import Answer, Say
from minichat.wire import sse, throttle, transport
from minichat.wire.chunks import JoiningTransport
from tests.support.wire import ask, decode, says, stops
from tests.support.wire import sse as stream_of
from tests.wire.test_chunks import END, fetch


def rename(monkeypatch, owner, name):
    """As a new release would: its own methods go on finding the attribute, and nobody else does."""
    library = owner.__module__.partition(".")[0]

    def get(self):
        if sys._getframe(1).f_globals["__name__"].partition(".")[0] != library:
            raise AttributeError(name)
        return self.__dict__[name]

    def set_(self, value):
        self.__dict__[name] = value

    monkeypatch.setattr(owner, name, property(get, set_), raising=False)


async def answered(gateway):
    gateway.script(Answer(Say("one, two, three"), rate=200))
    return (await ask(gateway.url)).text


async def test_todays_versions_take_every_speed_up(gateway):
    assert transport._transport_class() is JoiningTransport
    assert await fetch(JoiningTransport, b"1\r\na\r\n" * 2, END) == ([b"aa"], False)
    assert isinstance(sse.decoders()[1].__self__, httpx_sse._decoders.SSEDecoder)
    async with httpx.AsyncClient() as client, client.stream("GET", gateway.url) as response:
        assert throttle._socket_transport(response)


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (h11.Connection, "_reader"),
        (h11._readers.ChunkedReader, "_bytes_in_chunk"),
        (h11._readers.ChunkedReader, "_bytes_to_discard"),
        (h11._readers.ReceiveBuffer, "_data"),
        (httpx._transports.default.AsyncResponseStream, "_httpcore_stream"),
    ],
)
async def test_chunks_come_one_by_one_without_a_name(monkeypatch, owner, name):
    rename(monkeypatch, owner, name)
    assert await fetch(JoiningTransport, b"1\r\na\r\n" * 2, END) == ([b"a", b"a"], False)


async def test_a_reply_comes_without_h11s_reader_class(gateway, monkeypatch):
    monkeypatch.delitem(sys.modules, "minichat.wire.chunks")
    monkeypatch.setitem(sys.modules, "h11._readers", None)
    assert transport._transport_class() is httpx.AsyncHTTPTransport
    assert await answered(gateway) == "one, two, three"


async def test_a_reply_comes_without_the_sockets_name(gateway, monkeypatch):
    rename(monkeypatch, AnyIOStream, "_stream")
    async with httpx.AsyncClient() as client, client.stream("GET", gateway.url) as response:
        assert throttle._socket_transport(response) is None
    assert await answered(gateway) == "one, two, three"


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_events_are_read_without_the_private_decoders(monkeypatch, protocol, line_end):
    events = stream_of(says(protocol, "né\u2028e"), says(protocol, "!"), stops(protocol))
    data = b"\xef\xbb\xbf" + (b": ping\n\n" + events).rstrip().replace(b"\n", line_end)
    usual = decode(protocol, data)
    monkeypatch.delattr(httpx_sse._decoders, "SSELineDecoder")
    assert isinstance(sse.decoders()[1].__self__, sse._PublicDecoder)
    for pieces in [data], [bytes([byte]) for byte in data]:
        turn = decode(protocol, *pieces)
        assert (turn.text, turn.status) == (usual.text, usual.status) == ("né\u2028e!", "complete")
