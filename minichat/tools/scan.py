"""`list_files` and `search_files`. They run in a worker process.

A regular expression that backtracks holds the GIL and cannot be stopped in a thread.
A process can be killed.
"""

import faulthandler
import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from minichat.core.work import Shared, Work
from minichat.files.names import as_stored
from minichat.files.patterns import WILDCARD, Pattern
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
_BATCH = 100  # lines


class FoundLines(Shared):
    """A scan's result so far. It stays in the chat's process, and so outlasts a killed worker."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    async def add(self, lines: list[str]) -> None:  # async, which spares each call a thread
        self.lines += lines


def scan(
    root: Path,
    request: ListArguments | SearchArguments,
    found: FoundLines,
    seconds: float,
    work: Work,
) -> None:
    """The worker's job. Raises ToolError."""
    if isinstance(request, ListArguments):
        lines = list_files(root, request)
    else:
        lines = search_files(root, request)
    add: Callable[[list[str]], object] = found.add  # here it is a proxy's, with nothing to await
    # The chat ends a late scan. Should the chat be killed, this does, even in the midst of a match.
    faulthandler.dump_traceback_later(seconds + 1, exit=True)
    try:
        # Each match goes at once, since the next may never end. A long listing goes on in batches,
        # since every call waits for the chat.
        for line in islice(lines, MATCH_LIMIT):
            add([line])
        while batch := list(islice(lines, _BATCH)):
            add(batch)
    except OSError as error:
        raise ToolError(
            f"{request.path} cannot be read: {error.strerror}. Choose another path."
        ) from error
    finally:
        faulthandler.cancel_dump_traceback_later()


def list_files(root: Path, request: ListArguments) -> Iterator[str]:
    count = 0
    for path, name in _chosen(root, request, depth=request.depth, searched=GLANCE):
        count += 1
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
    for path, name in _chosen(root, request, depth=None, searched=FILE_LIMIT):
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
        names = ", ".join(unread[:10])
        if len(unread) > 10:
            names += f" and {len(unread) - 10} more"
        yield f"[Not searched, being unreadable or over {FILE_LIMIT // 10**6} MB: {names}]"


def _patterns_for(glob: str) -> list[Pattern]:
    """A glob as in attaching, but one with no folder in it, such as *.py, is tried at any depth."""
    glob = glob.removeprefix("./") or "*"
    if "/" not in glob.rstrip("/"):
        glob = "**/" + glob
    if WILDCARD.search(glob.rpartition("/")[2]):
        return [Pattern(glob)]
    return [Pattern(glob), Pattern(glob + "/")]  # a plain name may be a folder's


def _chosen(
    root: Path, request: ListArguments | SearchArguments, *, depth: int | None, searched: int
) -> Iterator[tuple[Path, str]]:
    """Each file that the request is about, with the name that the model gets."""
    patterns = _patterns_for(request.glob)
    start = confine(root, request.path)
    if reason := why_private(as_stored(root / request.path), root, gitignore=True):
        raise ToolError(
            f"{request.path} is {WORDING[reason]}, so it is not listed or searched. "
            "Choose another path."
        )

    def wanted(path: Path) -> bool:
        # A glob may be meant from the working folder or from `path`.
        names = [path.relative_to(base).as_posix() for base in {root, start} - {path}]
        return any(pattern.matches(name) for pattern in patterns for name in names)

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
            if is_binary(file):
                return ""
            data = file.read(FILE_LIMIT + 1)
    except OSError:
        return None
    if len(data) > FILE_LIMIT:
        return None
    return data.decode("utf-8-sig", "replace")


def _around(match: re.Match[str]) -> str:
    """The part of a long line that holds the match."""
    line = match.string
    start = max(0, min(match.start() - LINE_LIMIT // 3, len(line) - LINE_LIMIT))
    end = start + LINE_LIMIT
    shown = line[start:end]
    if start:
        shown = "…" + shown
    if end < len(line):
        shown += "…"
    return shown
