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


@pytest.mark.parametrize(
    "rest", [b"1 \r\nd\r\n0\r\n\r\n", b"1;x=y\r\nd\r\n0\r\n\r\n", b"01\r\nd\r\n0\r\nx: y\r\n\r\n"]
)
def test_padding_extensions_and_trailers_are_read_past_a_byte_at_a_time(rest):
    connection, events = reading(HEAD), []
    for byte in rest:
        connection.receive_data(bytes([byte]))
        while (event := connection.next_event()) is not h11.NEED_DATA:
            events.append(getattr(event, "data", b"."))
    assert b"".join(events) == b"abcd."
