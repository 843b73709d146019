"""The inside of a worker process: it runs the jobs that `workers.py` sends, one at a time.

Each message is a pickle after its length. The chat sends a job, and then only answers calls. The
worker sends reports and calls, and last the job's outcome.
"""

import io
import os
import pickle
import queue
import signal
import struct
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from minichat.core.errors import MinichatError
from minichat.core.work import Work

LENGTH = struct.Struct(">Q")
_PR_SET_PDEATHSIG = 1


class ProgressReport(NamedTuple):
    label: str
    fraction: float | None


class RemoteCall(NamedTuple):
    """Of a method of a `Shared` object, which is known by its number in the job."""

    number: int
    method: str
    arguments: tuple[Any, ...]


class Returned(NamedTuple):
    value: Any


class Raised(NamedTuple):
    error: MinichatError


class Crashed(NamedTuple):
    cause: str


def framed(data: bytes) -> bytes:
    return LENGTH.pack(len(data)) + data


class _Channel:
    """Both pipes to the chat."""

    def __init__(self) -> None:
        # Libraries print, so the pipes move out of their reach.
        self._output = open(os.dup(1), "wb")  # noqa: SIM115
        incoming = open(os.dup(0), "rb")  # noqa: SIM115
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        self._received: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(incoming,), daemon=True).start()

    def send(self, message: object) -> None:
        self._output.write(framed(pickle.dumps(message)))
        self._output.flush()

    def receive(self) -> bytes:
        return self._received.get()

    def _listen(self, incoming: BinaryIO) -> None:
        while header := incoming.read(LENGTH.size):
            [length] = LENGTH.unpack(header)
            self._received.put(incoming.read(length))
        os._exit(0)  # the pipe closes however the chat ends


class _Proxy:
    def __init__(self, channel: _Channel, number: int) -> None:
        self._channel = channel
        self._number = number

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        self._channel.send(RemoteCall(self._number, method, arguments))
        answer = pickle.loads(self._channel.receive())
        if isinstance(answer, Raised):
            raise answer.error
        return answer.value


class _JobReader(pickle.Unpickler):
    def __init__(self, channel: _Channel) -> None:
        super().__init__(io.BytesIO(channel.receive()))
        self._channel = channel

    def persistent_load(self, number: int) -> _Proxy:
        return _Proxy(self._channel, number)


def main() -> None:
    _die_with_parent()
    channel = _Channel()
    while True:
        channel.send(_run_next_job(channel))


def _run_next_job(channel: _Channel) -> Returned | Raised | Crashed:
    work = Work(lambda label, fraction: channel.send(ProgressReport(label, fraction)))
    try:
        job = _JobReader(channel).load()
        return Returned(job(work))
    except MinichatError as error:
        return Raised(error)
    except Exception as error:
        return Crashed(type(error).__name__)


def _die_with_parent() -> None:
    """The thread that notices a closed pipe can't run while native code holds the GIL."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
