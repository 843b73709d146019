"""Making the standard streams and the terminal behave alike on every system."""

import os
import sys
from typing import TextIO

_OBEYS_ESCAPES = 0x1 | 0x4  # ENABLE_PROCESSED_OUTPUT and ENABLE_VIRTUAL_TERMINAL_PROCESSING


def prepare() -> None:
    for name in ("stdout", "stderr"):
        if not getattr(sys, name):  # closed, as by 2>&-
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        getattr(sys, name).reconfigure(encoding="utf-8", errors="replace", newline="")
    if _in_gnu_screen():
        # It was set for the terminal outside. Screen reads 24-bit colours as other codes.
        os.environ.pop("COLORTERM", None)
    if sys.platform == "win32":
        _turn_on_escapes(sys.stdout)
        _turn_on_escapes(sys.stderr)


def is_terminal(stream: TextIO | None) -> bool:
    if not (stream and stream.isatty()):
        return False
    if sys.platform == "win32":  # where NUL and printers say yes too
        return _console_mode(stream) is not None
    return True


def _in_gnu_screen() -> bool:
    named_so = os.environ.get("TERM", "").startswith("screen")  # tmux may use that name too
    return "STY" in os.environ or (named_so and "TMUX" not in os.environ)


if sys.platform == "win32":
    import atexit
    import msvcrt
    from ctypes import byref, windll, wintypes

    def _handle(stream: TextIO) -> wintypes.HANDLE:
        return wintypes.HANDLE(msvcrt.get_osfhandle(stream.fileno()))

    def _console_mode(stream: TextIO) -> int | None:
        mode = wintypes.DWORD()
        return mode.value if windll.kernel32.GetConsoleMode(_handle(stream), byref(mode)) else None

    def _turn_on_escapes(stream: TextIO) -> None:
        """The classic console prints them as text until it is asked."""
        mode = _console_mode(stream)
        if mode is not None:
            windll.kernel32.SetConsoleMode(_handle(stream), mode | _OBEYS_ESCAPES)
            atexit.register(windll.kernel32.SetConsoleMode, _handle(stream), mode)
