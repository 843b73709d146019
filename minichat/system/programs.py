"""Other programs' command lines, as this system writes and reads them."""

import errno
import os
import re
import shlex
import sys
from collections.abc import Sequence


def split_command(line: str) -> list[str]:
    """The words of a command that a user wrote. Raises ValueError for an unclosed quote."""
    if sys.platform != "win32":
        return shlex.split(line)
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    # A backslash belongs to a path there, and an apostrophe to a name.
    words.escape, words.quotes = "", '"'
    return list(words)


def quoted(word: str) -> str:
    """One argument, for a command that the user is told to type."""
    if sys.platform != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"[\w.:/\\-]+", word):
        return word
    # cmd knows only double quotes, inside which PowerShell expands some characters.
    return powershell_quoted(word) if re.search('["“”„$`%]', word) else f'"{word}"'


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
    endings = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    names = [program + ending for ending in endings if ending]
    if os.path.splitext(program)[1].lower() in filter(None, endings):
        names.insert(0, program)
    listed = (folder.strip('"') for folder in (path or os.environ.get("PATH", "")).split(";"))
    folders = [""] if os.path.dirname(program) else filter(os.path.isabs, listed)
    places = (os.path.join(folder, name) for folder in folders for name in names)
    return next((os.path.abspath(place) for place in places if os.path.isfile(place)), None)
