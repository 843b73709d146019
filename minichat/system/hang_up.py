"""Hearing that the terminal has gone, in time for a last save."""

import asyncio
import signal
import sys
import time
from collections.abc import Callable

_CLOSED, _LOGGED_OFF, _SHUT_DOWN = 2, 5, 6
_GRACE = 20  # seconds; Windows usually ends the process after five
_handlers: list[object] = []  # Windows holds no reference to them


def on_hang_up(callback: Callable[[], object]) -> None:
    """Call it in the running loop when the window closes or the link drops. It should exit."""
    loop = asyncio.get_running_loop()
    if sys.platform == "win32":
        import ctypes

        def handle(event: int) -> bool:
            if event not in (_CLOSED, _LOGGED_OFF, _SHUT_DOWN):
                return False
            if not loop.is_closed():
                loop.call_soon_threadsafe(callback)
            time.sleep(_GRACE)  # the process is ended as soon as this returns
            return True

        _handlers.append(ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(handle))
        ctypes.windll.kernel32.SetConsoleCtrlHandler(_handlers[-1], True)
    else:
        loop.add_signal_handler(signal.SIGHUP, callback)
