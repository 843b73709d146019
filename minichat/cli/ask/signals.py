"""Ending `ask` on Ctrl+C, a kill or a closed terminal."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable

from minichat.system.hang_up import on_hang_up

INTERRUPTED = 130  # the exit status that shells give after Ctrl+C
_OUTPUT_PATIENCE = 2  # seconds


def on_signals(stop: Callable[[], object]) -> None:
    if sys.platform == "win32":
        on_hang_up(stop)  # asyncio itself turns Ctrl+C into a cancellation
    else:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
                asyncio.get_running_loop().add_signal_handler(number, stop)


async def wait_for_output(
    printed: "asyncio.Future[None]", signalled: "asyncio.Future[None]"
) -> None:
    """All is saved by now, so after a signal a reader that has stalled isn't waited for."""
    await asyncio.wait([printed, signalled], return_when=asyncio.FIRST_COMPLETED)
    await asyncio.wait([printed], timeout=_OUTPUT_PATIENCE)
    if not printed.done():
        os._exit(INTERRUPTED)  # an ordinary exit would wait to flush the stream
    printed.result()
