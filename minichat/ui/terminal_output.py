"""Writes to a Unix terminal without ever waiting for it.

A terminal stops reading when an SSH link drops. A blocked write would then hold up the event
loop, and with it every reply.
"""

import asyncio
import os
import select
import sys
import time
from contextlib import suppress

assert sys.platform != "win32"

_BEHIND_AFTER = 0.1  # seconds; a working terminal takes even a whole screen sooner
_PATIENCE = 2.0  # seconds without progress, after which a terminal counts as gone


class TerminalOutput:
    """What the terminal doesn't take at once waits in a backlog, and follows in order."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._loop = asyncio.get_running_loop()
        self._backlog = bytearray()
        self._backlog_since = 0.0

    @property
    def has_backlog(self) -> bool:
        return bool(self._backlog)

    @property
    def is_behind(self) -> bool:
        return self.has_backlog and time.monotonic() - self._backlog_since > _BEHIND_AFTER

    def write(self, data: bytes) -> None:
        was_waiting = self.has_backlog
        self._backlog += data
        if was_waiting:
            return
        self._send()
        if self._backlog:
            self._backlog_since = time.monotonic()
            self._loop.add_writer(self._descriptor, self._send_more)

    def drain(self) -> None:
        """Wait for the backlog, before another program gets the terminal."""
        while self._backlog:
            _, writable, _ = select.select([], [self._descriptor], [], _PATIENCE)
            if not writable:
                return
            self._send_more()

    def _send_more(self) -> None:
        self._send()
        if not self._backlog:
            self._loop.remove_writer(self._descriptor)

    def _send(self) -> None:
        # The shell and the editor expect a blocking terminal, and they share this flag.
        try:
            os.set_blocking(self._descriptor, False)
            sent = os.write(self._descriptor, self._backlog)
        except BlockingIOError:
            sent = 0
        except OSError:  # the terminal is gone, which a signal tells
            sent = len(self._backlog)
        finally:
            with suppress(OSError):
                os.set_blocking(self._descriptor, True)
        del self._backlog[:sent]
