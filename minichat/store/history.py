"""All conversations together: listing, searching and renaming."""

from msgspec import Struct

from minichat.core.turns import Turn
from minichat.store import words
from minichat.store.conversations import decode_turn, find, recover, retitle
from minichat.store.database import Database


class Entry(Struct, frozen=True):
    id: str
    title: str
    updated: float
    turn: str | None = None  # where a search matched


def entry(database: Database, wanted: str) -> Entry:
    """By its id, or the start of it."""
    with database.reading() as db:
        query = "SELECT id, title, updated FROM conversations WHERE id = ?"
        return Entry(*db.execute(query, (find(db, wanted),)).fetchone())


def newest(database: Database, limit: int = -1) -> list[Entry]:
    with database.reading() as db:
        query = "SELECT id, title, updated FROM conversations ORDER BY updated DESC LIMIT ?"
        return [Entry(*row) for row in db.execute(query, (limit,))]


def search(database: Database, typed: str, limit: int = -1) -> list[Entry]:
    """Matching titles first, then the conversations with the newest matching turn."""
    if not (match := words.match_query(typed)):
        return []
    recover(database)
    queries = (
        "SELECT c.id, c.title, c.updated, NULL FROM words CROSS JOIN conversations c"
        " ON c.n = -words.rowid WHERE words MATCH ? AND words.rowid < 0 ORDER BY words.rowid",
        "SELECT c.id, c.title, c.updated, t.id FROM words CROSS JOIN turns t ON t.n = words.rowid"
        " CROSS JOIN conversations c ON c.id = t.conversation"
        " WHERE words MATCH ? ORDER BY words.rowid DESC",
    )
    found: dict[str, Entry] = {}
    with database.reading() as db:
        for query in queries:
            if len(found) == limit:
                break
            for row in db.execute(query, (match,)):
                if row[0] not in found or not found[row[0]].turn:
                    found[row[0]] = Entry(*row)
                if len(found) == limit:
                    break
    return list(found.values())


def glimpse(database: Database, entry: Entry) -> list[Turn]:
    """The turn that matched, or else the first few."""
    with database.reading() as db:
        query = (
            "SELECT body FROM turns WHERE n IN (SELECT n FROM turns"
            " WHERE conversation = ? AND id = coalesce(?, id) ORDER BY n LIMIT 6) ORDER BY n"
        )
        return [decode_turn(body) for (body,) in db.execute(query, (entry.id, entry.turn))]


def rename(database: Database, conversation_id: str, title: str) -> None:
    with database.writing() as db:
        retitle(db, conversation_id, title)
