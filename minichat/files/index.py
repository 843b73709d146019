"""Finding a file anywhere below a folder from a few of its letters."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from minichat.files.key_material import is_named_like_keys
from minichat.files.names import as_typed

MOST_PATHS = 1_000_000
_BLOCK = 2000  # paths that are searched in one call, during which no other thread can run
_CANDIDATES = 300  # that are ranked, of each kind of match
_FRESH_SECONDS = 3


class _Block:
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths
        self.folded = [as_typed(path).casefold() for path in paths]
        self.names = [path[path.rfind("/", 0, -1) + 1 :] for path in self.folded]


class FileIndex:
    """Owns the list of a folder's paths, and the thread that walks to make it.

    Private files are not listed. A search never waits: it answers from what is known so far.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._blocks: list[_Block] = []
        self._idle = threading.Event()
        self._idle.set()
        self._stale_at = 0.0
        self.walks_done = 0

    @property
    def is_walking(self) -> bool:
        return not self._idle.is_set()

    def refresh(self) -> None:
        """Start a walk, unless one is running or has just ended."""
        if self._idle.is_set() and time.monotonic() >= self._stale_at:
            self._idle.clear()
            threading.Thread(target=self._walk, name="file index", daemon=True).start()

    def search(self, typed: str, limit: int = 50) -> list[str]:
        """Paths that hold these letters in order, the best first. A folder's ends in a slash."""
        found: dict[str, None] = {}
        for matches in self._kinds_of_match(as_typed(typed).casefold()):
            new = islice((path for path in matches if path not in found), _CANDIDATES)
            found |= dict.fromkeys(sorted(new, key=_rank))
            if len(found) >= limit:
                break
        return list(found)[:limit]

    def _kinds_of_match(self, typed: str) -> Iterator[Iterator[str]]:
        """From the most likely to be meant to the least. Each is searched only if it is needed."""
        blocks = list(self._blocks)
        whole = [
            (block, [index for index, path in enumerate(block.folded) if typed in path])
            for block in blocks
        ]
        yield (b.paths[i] for b, hits in whole for i in hits if b.names[i].startswith(typed))
        yield (b.paths[i] for b, hits in whole for i in hits if typed in b.names[i])
        yield (b.paths[i] for b, hits in whole for i in hits)
        yield (b.paths[i] for b in blocks for i in _scattered(typed, b.names))
        yield (b.paths[i] for b in blocks for i in _scattered(typed, b.folded))

    def _walk(self) -> None:
        began = time.monotonic()
        blocks: list[_Block] = []
        if not self._blocks:  # a first walk shows its finds as it goes, a later one at its end
            self._blocks = blocks
        try:
            with suppress(OSError):
                paths = islice(_paths(Path(os.path.realpath(self.folder))), MOST_PATHS)
                while some := list(islice(paths, _BLOCK)):
                    blocks.append(_Block(some))
            self._blocks = blocks
        finally:
            ended = time.monotonic()
            self._stale_at = ended + max(_FRESH_SECONDS, 10 * (ended - began))
            self.walks_done += 1
            self._idle.set()


def _paths(folder: Path) -> Iterator[str]:
    from minichat.files.walk import scan  # pathspec is slow to load

    entered: list[str] = []

    def enters(path: str) -> bool:
        entered.append(path)
        return True

    for path, entry, private in scan(folder, folder, enters):
        yield from entered
        entered.clear()
        if not (private or path.endswith("/") or is_named_like_keys(entry.name)):
            yield path
    yield from entered


def _scattered(typed: str, texts: list[str]) -> Iterator[int]:
    """The places of the texts that hold all the letters in order, with gaps or without."""
    from rapidfuzz import process
    from rapidfuzz.distance import LCSseq

    hits = process.extract(
        typed, texts, scorer=LCSseq.similarity, score_cutoff=len(typed), limit=None
    )
    return (index for _, _, index in hits)


def _rank(path: str) -> tuple[int, int, str]:
    """A short name has the fewest letters that weren't typed."""
    name = path.rstrip("/").rpartition("/")[2]
    return len(name.partition(".")[0]), path.count("/", 0, -1), path
