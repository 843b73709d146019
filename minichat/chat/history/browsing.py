"""What the history screen lists."""

from typing import NamedTuple

from msgspec.structs import replace

from minichat.chat.history.excerpts import excerpt
from minichat.store import history
from minichat.store.database import Database
from minichat.store.history import Entry, Only

LISTED, FOUND = 2000, 100


class Listed(NamedTuple):
    entry: Entry
    match: str = ""  # the words around those that were searched for


def listed(database: Database, only: Only) -> list[Listed]:
    """The pinned ones, and then the newest."""
    pinned = history.newest(database, only=replace(only, pinned=True))
    others = history.newest(database, LISTED, replace(only, pinned=False))
    return [Listed(entry) for entry in (*pinned, *others)]


def found(database: Database, typed: str, folder: str | None, length: int) -> list[Listed]:
    """Runs of `ask` come last, and only where there is room."""
    entries = history.search(database, typed, FOUND, Only(folder, by_ask=False))
    if len(entries) < FOUND:
        entries += history.search(database, typed, FOUND - len(entries), Only(folder, by_ask=True))
    return [
        Listed(e, excerpt(history.glimpse(database, e), typed, length) if e.turn else "")
        for e in entries
    ]
