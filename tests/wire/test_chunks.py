import h11
import pytest

from minichat.wire.chunks import join_chunks

HEAD = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n"


def reading(data):
    join_chunks()
    connection = h11.Connection(h11.CLIENT)
    connection.send(h11.Request(method="GET", target="/", headers=[("host", "localhost")]))
    connection.receive_data(data)
    connection.next_event()
    return connection


def test_chunks_that_have_arrived_come_as_one_piece_before_the_end():
    connection = reading(HEAD + b"0\r\n\r\n")
    assert connection.next_event().data == b"abc"
    assert isinstance(connection.next_event(), h11.EndOfMessage)


def test_good_chunks_are_delivered_before_a_broken_one_is_reported():
    connection = reading(HEAD + b"zz\r\n")
    assert connection.next_event().data == b"abc"
    with pytest.raises(h11.RemoteProtocolError):
        connection.next_event()
