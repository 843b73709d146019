"""What the history screen lists."""

from typing import NamedTuple

from msgspec.structs import replace

from minichat.chat.history.excerpts import excerpt
from minichat.store import history
from minichat.store.database import Database
from minichat.store.history import Entry, Only

LISTED = 2000  # the most chats that are listed
FOUND = 100  # the most that a search shows


class Listed(NamedTuple):
    entry: Entry
    match: str = ""  # the words around those that were searched for


def listed(database: Database, only: Only) -> list[Listed]:
    """The pinned ones, and then the newest."""
    pinned = history.newest(database, only=replace(only, pinned=True))
    others = history.newest(database, LISTED, replace(only, pinned=False))
    return [Listed(entry) for entry in (*pinned, *others)]


def found(database: Database, typed: str, within: Only, length: int) -> list[Listed]:
    """Runs of `ask` come last, and only where there is room."""
    entries = history.search(database, typed, FOUND, replace(within, by_ask=False))
    if len(entries) < FOUND:
        runs = replace(within, by_ask=True)
        entries += history.search(database, typed, FOUND - len(entries), runs)
    rows = []
    for entry in entries:
        match = ""
        if entry.turn:  # or else the title matched
            match = excerpt(history.glimpse(database, entry), typed, length)
        rows.append(Listed(entry, match))
    return rows
