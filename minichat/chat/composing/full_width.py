"""What a Chinese input method types for / and !, which may also start an ordinary sentence."""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

SLASHES = "／、"
BANG = "！"
_BUILT_IN = ("cd", "dir", "echo", "type")  # into the shell, so perhaps not on the PATH


def means_slash(text: str, commands: Collection[str]) -> bool:
    """Whether the text starts with such a slash, and a command's name or a path follows."""
    found = re.match(rf"[{SLASHES}](\S+)", text)
    if not found:
        return False
    return found[1].lower() in commands or ("/" in found[1] and os.path.exists("/" + found[1]))


def reads_as_command(text: str, cwd: Path) -> bool:
    """Whether it names a program, and has no Chinese but names of files, as a question would."""
    words = text.split()
    if not words or not all(word.isascii() or os.path.exists(cwd / word) for word in words):
        return False
    program = str(cwd / words[0]) if os.path.dirname(words[0]) else words[0]
    return program in _BUILT_IN or shutil.which(program) is not None
