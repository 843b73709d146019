"""Marks for tests that can't run on every system, each with its reason."""

import ctypes
import os
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.cdll.ntdll, "wine_get_version")
_LACKS_PRIVILEGE = 1314
_NO_TERMINAL = "needs a Unix terminal"

windows_only = pytest.mark.skipif(not WINDOWS, reason="needs Windows")
unix_terminal = pytest.mark.skipif(WINDOWS, reason=_NO_TERMINAL)
unix_signals = pytest.mark.skipif(WINDOWS, reason="needs Unix signals or resource limits")
unix_shell = pytest.mark.skipif(WINDOWS, reason="needs a Unix shell")
unix_files = pytest.mark.skipif(WINDOWS, reason="needs Unix file modes, links, pipes or names")


def wine_breaks(fault):
    """For a test that should pass on Windows itself."""
    return pytest.mark.skipif(WINE, reason=f"Wine {fault}")


def open_terminal(columns, rows):
    """Both ends of a new pseudo-terminal. Where there are none, the test is skipped."""
    if WINDOWS:
        pytest.skip(_NO_TERMINAL)
    ours, theirs = os.openpty()
    resize_terminal(ours, columns, rows)
    return ours, theirs


def resize_terminal(descriptor, columns, rows):
    import termios

    termios.tcsetwinsize(descriptor, (rows, columns))


def set_user_folder(monkeypatch, folder):
    """What ~ stands for."""
    monkeypatch.setenv("USERPROFILE" if WINDOWS else "HOME", str(folder))


def skip_at_links(monkeypatch):
    """End a test as skipped at its first symbolic link, where none can be made."""
    make = os.symlink

    def symlink(target, path, *more, **named):
        if WINE:
            pytest.skip("Wine makes no symbolic links")
        try:
            make(target, path, *more, **named)
        except OSError as error:
            if error.winerror != _LACKS_PRIVILEGE:
                raise
            pytest.skip("needs Developer Mode, for symbolic links")

    if WINDOWS:
        monkeypatch.setattr(os, "symlink", symlink)
