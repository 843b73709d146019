"""`list_files` and `search_files`, as a program: a request on stdin, lines on stdout.

A regular expression that backtracks holds the GIL and cannot be stopped in a thread.
A process can be killed.
"""

import atexit
import faulthandler
import os
import re
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
from pathspec import GitIgnoreSpec

from minichat.files.names import as_stored, as_typed
from minichat.files.private import WORDING, why_private
from minichat.files.regular import is_binary, open_regular
from minichat.files.walk import walk
from minichat.tools.arguments import ListArguments, SearchArguments
from minichat.tools.outcome import ToolError
from minichat.tools.paths import confine

ENTRY_LIMIT = 2000
MATCH_LIMIT = 200
LINE_LIMIT = 300  # characters shown of a matching line
FILE_LIMIT = 10_000_000  # bytes in a file that is searched
GLANCE = 16_000  # bytes in which listing looks for a key: it gives away only the name


def list_files(root: Path, request: ListArguments) -> Iterator[str]:
    count = 0
    for count, (path, name) in enumerate(_chosen(root, request, request.depth, GLANCE), 1):
        if count > ENTRY_LIMIT:
            yield f"[The list was cut at {ENTRY_LIMIT:,} entries. Narrow path, glob or depth.]"
            return
        yield f"{name}/" if os.path.isdir(path) else name
    if not count:
        yield "No files found."


def search_files(root: Path, request: SearchArguments) -> Iterator[str]:
    try:
        pattern = re.compile(request.pattern, re.IGNORECASE if request.ignore_case else 0)
    except (re.error, OverflowError, RecursionError) as error:
        raise ToolError(
            f"The pattern is not a regular expression: {error}. Escape special characters."
        ) from error
    count = 0
    unread: list[str] = []
    for path, name in _chosen(root, request, None, FILE_LIMIT):
        text = _text(path)
        if text is None:
            unread.append(name)
        if not text:
            continue
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            if match := pattern.search(line.removesuffix("\r")):
                if count == MATCH_LIMIT:
                    yield f"[The result was cut at {count} matches. Narrow pattern, path or glob.]"
                    return
                count += 1
                yield f"{name}:{number}:{_around(match)}"
    if not count:
        yield "No matches."
    if unread:
        names = ", ".join(unread[:10]) + (f" and {len(unread) - 10} more" if unread[10:] else "")
        yield f"[Not searched, being unreadable or over {FILE_LIMIT // 10**6} MB: {names}]"


def _chosen(
    root: Path, request: ListArguments | SearchArguments, depth: int | None, searched: int
) -> Iterator[tuple[Path, str]]:
    try:
        glob = GitIgnoreSpec.from_lines([as_typed(request.glob).removeprefix("./") or "*"])
    except (ValueError, re.error) as error:
        raise ToolError(f"The glob is malformed: {error}. Try one like *.py.") from error
    start = confine(root, request.path)
    if reason := why_private(as_stored(root / request.path), root, gitignore=True):
        raise ToolError(
            f"{request.path} is {WORDING[reason]}, so it is not listed or searched. "
            "Choose another path."
        )

    def wanted(path: Path) -> bool:
        # A glob may be meant from the working folder or from `path`.
        names = (str(path.relative_to(base)) for base in {root, start} - {path})
        return any(glob.match_file(as_typed(name)) for name in names)

    paths: Iterator[Path] = filter(wanted, [start])
    if start.is_dir():
        paths = walk(start, root, depth=depth, wanted=wanted, searched=searched)
    for path in paths:
        yield path, path.relative_to(root).as_posix()


def _text(path: Path) -> str | None:
    """Empty for what holds no text of its own, None for what might but was not read."""
    try:
        if path.is_symlink() or not path.is_file():
            return ""
        with open_regular(path) as file:
            data = b"" if is_binary(file) else file.read(FILE_LIMIT + 1)
    except OSError:
        return None
    return None if len(data) > FILE_LIMIT else data.decode("utf-8-sig", "replace")


def _around(match: re.Match[str]) -> str:
    line = match.string
    start = max(0, min(match.start() - LINE_LIMIT // 3, len(line) - LINE_LIMIT))
    end = start + LINE_LIMIT
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")


def _end_with(parent: int, seconds: float) -> None:
    """Don't run on when minichat is killed. Both ways work in the middle of a match."""
    faulthandler.dump_traceback_later(seconds + 1, exit=True)
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, lambda *_: None if os.getppid() == parent else os._exit(1))
        signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
        # Python drops the handler as it exits, and a tick after that would kill the process.
        atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)


def _say(line: str) -> None:
    sys.stdout.buffer.write(f"{line}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()


def main() -> int:
    root = Path(sys.argv[1])
    _end_with(int(sys.argv[2]), float(sys.argv[3]))
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=ListArguments | SearchArguments)
    lines = (
        list_files(root, request)
        if isinstance(request, ListArguments)
        else search_files(root, request)
    )
    try:
        for line in lines:
            _say(line)
    except ToolError as error:
        _say(str(error))
        return 1
    except OSError as error:
        _say(f"{request.path} cannot be read: {error.strerror}. Choose another path.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
