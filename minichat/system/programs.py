"""Other programs: their command lines, finding them, and running the short ones."""

import errno
import os
import re
import shlex
import sys
from collections.abc import Sequence

from minichat.core.language import phrase


class ProgramFailed(Exception):
    """`status` is the exit status, or None with a `reason` if it didn't start or didn't end."""

    def __init__(self, *, status: int | None = None, reason: str | None = None) -> None:
        super().__init__(reason or status)
        self.status = status
        self.reason = reason


def output_of(command: Sequence[str], *, timeout: float) -> bytes:
    """What a short command prints, given no input and `timeout` seconds. Raises ProgramFailed."""
    import subprocess

    try:
        done = subprocess.run(
            located(command), stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
        )
    except OSError as error:
        raise ProgramFailed(reason=error.strerror) from None
    except ValueError as error:  # a NUL in an argument
        raise ProgramFailed(reason=str(error)) from None
    except subprocess.TimeoutExpired:
        raise ProgramFailed(reason=phrase("it timed out")) from None
    if done.returncode:
        raise ProgramFailed(status=done.returncode)
    return done.stdout


def split_command(line: str) -> list[str]:
    """The words of a command that a user wrote. Raises ValueError for an unclosed quote."""
    if sys.platform != "win32":
        return shlex.split(line)
    words = shlex.shlex(line, posix=True)
    words.whitespace_split = True
    words.commenters = ""
    words.escape = ""  # a backslash belongs to a path there
    words.quotes = '"'  # and an apostrophe to a name
    return list(words)


def quoted(word: str) -> str:
    """One argument, for a command that the user is told to type."""
    if sys.platform != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"[\w.:/\\-]+", word):
        return word
    if re.search('["“”„$`%]', word):  # these have a meaning even inside double quotes
        return powershell_quoted(word)
    return f'"{word}"'  # the only quotes that cmd knows too


def powershell_quoted(text: str) -> str:
    """PowerShell takes typographic quotes for plain ones."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def located(command: Sequence[str]) -> list[str]:
    """The command, ready to be started. Raises OSError on Windows if there is no such program."""
    if sys.platform != "win32":
        return list(command)
    program = find_program(command[0]) if command else None
    if program is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    return [program, *command[1:]]


def find_program(program: str, path: str | None = None) -> str | None:
    """As `shutil.which`.

    Windows by itself finds no `.cmd` file, such as `code`, and looks first in the working folder,
    where a downloaded project could hold a program of the same name.
    """
    if sys.platform != "win32":
        import shutil

        return shutil.which(program, path=path)
    listed_endings = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    endings = [ending for ending in listed_endings if ending]
    names = [program + ending for ending in endings]
    if os.path.splitext(program)[1].lower() in endings:
        names.insert(0, program)
    if os.path.dirname(program):
        folders = [""]
    else:
        listed = [folder.strip('"') for folder in (path or os.environ.get("PATH", "")).split(";")]
        folders = [folder for folder in listed if os.path.isabs(folder)]
    for folder in folders:
        for name in names:
            place = os.path.join(folder, name)
            if os.path.isfile(place):
                return os.path.abspath(place)
    return None
