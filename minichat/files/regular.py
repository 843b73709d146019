"""Finding where a file really is, and opening it only if reading won't wait."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

# If the file is swapped after the check, neither wait for a pipe's writer nor follow a link.
_CAREFUL = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)
_SMALL = 1_000_000


def real_inside(root: Path, path: Path) -> Path | None:
    """The real place of `path`, if that is in the real folder `root`."""
    real = Path(os.path.realpath(path))
    # At a loop of links realpath gives up and leaves the rest of the path unresolved.
    if real.is_relative_to(root) and real == Path(os.path.realpath(real)):
        return real
    return None


def open_regular(path: Path) -> BinaryIO:
    """Raises OSError for a link, a pipe, a device or a folder."""
    if not stat.S_ISREG(path.lstat().st_mode):
        raise OSError(0, "it is not a regular file")
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | _CAREFUL))


def small_text(path: Path) -> str:
    """The text of a file of settings, or nothing if it can't be read."""
    try:
        with open_regular(Path(os.path.realpath(path))) as file:
            return file.read(_SMALL).decode("utf-8-sig", "surrogateescape")
    except (OSError, ValueError):
        return ""


def is_binary(file: BinaryIO) -> bool:
    """Git's rule: a NUL among the first 8,000 bytes."""
    head = file.read(8000)
    file.seek(0)
    return b"\0" in head
