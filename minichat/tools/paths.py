"""Keeping to the working folder, and to files that can be read without waiting."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from minichat.tools.outcome import ToolError

# If the file is swapped after the check, neither wait for a pipe's writer nor follow a link.
_CAREFUL = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)


def confine(root: Path, path: str) -> Path:
    """The real place of `path`, which must exist under `root`, itself a real path."""
    if "\0" in path:
        raise ToolError("The path holds a NUL character. Give a path that list_files shows.")
    real = Path(os.path.realpath(root / path))
    # At a loop of links realpath gives up and leaves the rest of the path unresolved.
    if not real.is_relative_to(root) or real != Path(os.path.realpath(real)):
        raise ToolError(f"{path} is outside the working folder. Give a path inside it.")
    if not real.exists():
        raise ToolError(f"{path} does not exist. Use list_files to see what does.")
    return real


def open_regular(path: Path) -> BinaryIO:
    if not stat.S_ISREG(path.lstat().st_mode):
        raise OSError(0, "it is not a regular file")
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | _CAREFUL))


def is_binary(file: BinaryIO) -> bool:
    """Git's rule: a NUL among the first 8,000 bytes."""
    head = file.read(8000)
    file.seek(0)
    return b"\0" in head
