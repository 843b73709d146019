"""Makes h11 hand over all the HTTP chunks that have arrived as one piece.

Servers send a chunk for each token. Alone, each would climb through h11's state machine and six
generators of httpcore and httpx, which is half the cost of reading a fast reply. The names used
here are private to h11, so its version is capped.
"""

from h11 import SEND_BODY, Data, EndOfMessage, ProtocolError
from h11._readers import READERS, ChunkedReader
from h11._receivebuffer import ReceiveBuffer


class _JoiningReader(ChunkedReader):
    _ending: EndOfMessage | ProtocolError | None = None

    def __call__(self, buf: ReceiveBuffer) -> Data | EndOfMessage | None:
        pieces = []
        read = super().__call__
        try:
            while not self._ending and (event := read(buf)):
                if type(event) is Data:
                    pieces.append(event.data)
                elif isinstance(event, EndOfMessage):
                    self._ending = event
        except ProtocolError as error:
            self._ending = error
        # What came before the end, or before a fault, is delivered first.
        if pieces:
            return Data(b"".join(pieces))
        if isinstance(self._ending, ProtocolError):
            raise self._ending
        return self._ending


def join_chunks() -> None:
    readers = READERS[SEND_BODY]
    assert isinstance(readers, dict)
    readers["chunked"] = _JoiningReader
