"""`list_files` and `search_files`. They run in a worker process.

A regular expression that backtracks holds the GIL and cannot be stopped in a thread.
A process can be killed.
"""

import faulthandler
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from minichat.core.parts import DiskFile
from minichat.core.work import Shared, Work
from minichat.files.names import as_stored
from minichat.files.patterns import WILDCARD, Pattern
from minichat.files.private import WORDING, why_private
from minichat.files.regular import is_binary
from minichat.files.walk import walk
from minichat.tools.arguments import ListArguments, SearchArguments
from minichat.tools.attached import Place, files_at, some_of
from minichat.tools.documents import (
    FILE_LIMIT,
    NO_TIME,
    Extract,
    Extractor,
    ReadOptions,
    is_project,
    open_file,
    reader_kind,
    time_allowed,
)
from minichat.tools.outcome import ToolError
from minichat.tools.paths import confine

ENTRY_LIMIT = 2000
MATCH_LIMIT = 200
LINE_LIMIT = 300  # characters shown of a matching line
GLANCE = 16_000  # bytes in which listing looks for a key: it gives away only the name
_BATCH = 100  # lines
_NO_TEXT = "being images, media or other binary files"
_UNREAD = f"being unreadable or over {FILE_LIMIT // 10**6} MB"


class FoundLines(Shared):
    """A scan's result so far. It stays in the chat's process, and so outlasts a killed worker."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    async def add(self, lines: list[str]) -> None:  # async, which spares each call a thread
        self.lines += lines


def scan(
    root: Place,
    request: ListArguments | SearchArguments,
    found: FoundLines,
    seconds: float,
    work: Work,
    options: ReadOptions = ReadOptions(),  # noqa: B008
) -> None:
    """The worker's job. Raises ToolError."""

    def report(label: str, fraction: float | None) -> None:
        faulthandler.dump_traceback_later(time_allowed(label, seconds) + 1, exit=True)
        work.report(label, fraction)

    if isinstance(request, ListArguments):
        lines = list_files(root, request)
    else:
        lines = search_files(root, request, Extractor(options, Work(report)))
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


def list_files(root: Place, request: ListArguments) -> Iterator[str]:
    count = 0
    for file in _chosen(root, request, depth=request.depth, searched=GLANCE):
        count += 1
        if count > ENTRY_LIMIT:
            yield f"[The list was cut at {ENTRY_LIMIT:,} entries. Narrow path, glob or depth.]"
            return
        yield f"{file.name}/" if os.path.isdir(file.path) else file.name
    if not count:
        yield "No files found."


def search_files(
    root: Place, request: SearchArguments, extractor: Extractor | None = None
) -> Iterator[str]:
    try:
        pattern = re.compile(request.pattern, re.IGNORECASE if request.ignore_case else 0)
    except (re.error, OverflowError, RecursionError) as error:
        raise ToolError(
            f"The pattern is not a regular expression: {error}. Escape special characters."
        ) from error
    extractor = extractor or Extractor(ReadOptions(), Work())
    count = 0
    skipped: dict[str, list[str]] = defaultdict(list)  # names, by what is said of them
    for file in _chosen(root, request, depth=None, searched=FILE_LIMIT):
        extract = _text(file, extractor)
        if extract.error in (_NO_TEXT, _UNREAD, NO_TIME):
            skipped[f"Not searched, {extract.error}"].append(file.name)
        elif extract.error:
            skipped["Not searched"].append(f"{file.name} ({extract.error})")
        elif extract.left_out:
            skipped["Searched without some parts"].append(f"{file.name} ({extract.left_out})")
        first, last = file.lines or (1, None)
        for page, number, line in extract.lines():
            match = pattern.search(line.removesuffix("\r"))
            if not (match and first <= number <= (last or number)):
                continue
            if count == MATCH_LIMIT:
                yield f"[The result was cut at {count} matches. Narrow pattern, path or glob.]"
                return
            count += 1
            place = f"page {page}" if page else number
            yield f"{file.name}:{place}:{_around(match)}"
    if not count:
        yield "No matches."
    for what, names in skipped.items():
        yield f"[{what}: {some_of(names)}]"


def _patterns_for(glob: str) -> list[Pattern]:
    """A glob as in attaching, but one with no folder in it, such as *.py, is tried at any depth."""
    glob = glob.removeprefix("./") or "*"
    if "/" not in glob.rstrip("/"):
        glob = "**/" + glob
    if WILDCARD.search(glob.rpartition("/")[2]):
        return [Pattern(glob)]
    return [Pattern(glob), Pattern(glob + "/")]  # a plain name may be a folder's


def _chosen(
    root: Place, request: ListArguments | SearchArguments, *, depth: int | None, searched: int
) -> Iterator[DiskFile]:
    """Each file that the request is about."""
    patterns = _patterns_for(request.glob)
    if not isinstance(root, Path):
        for file in files_at(root, request.path):
            steps = file.name.split("/")  # a glob may be meant from any folder
            names = ["/".join(steps[start:]) for start in range(len(steps))]
            if any(pattern.matches(name) for pattern in patterns for name in names):
                yield file
        return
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
    is_source = is_project(root)
    for path in paths:
        yield DiskFile(path.relative_to(root).as_posix(), str(path), is_source=is_source)


def _text(file: DiskFile, extractor: Extractor) -> Extract:
    if not file.stamp and (os.path.islink(file.path) or not os.path.isfile(file.path)):
        return Extract()  # it holds no text of its own
    try:
        with open_file(file) as content:
            if kind := reader_kind(file, content):
                return extractor.extract(file, content, kind)
            if is_binary(content):
                return Extract(error=_NO_TEXT)
            data = content.read(FILE_LIMIT + 1)
    except OSError:
        return Extract(error=_UNREAD)
    except ToolError as error:
        return Extract(error=str(error))
    if len(data) > FILE_LIMIT:
        return Extract(error=_UNREAD)
    return Extract({0: data.decode("utf-8-sig", "replace")} if data else {})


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
