"""All conversations together: listing, searching, renaming and deleting."""

from msgspec import Struct

from minichat.core.turns import Turn
from minichat.store import words
from minichat.store.blobs import Blobs
from minichat.store.conversations import decode_turn, find, recover
from minichat.store.database import Database


class Entry(Struct, frozen=True):
    id: str
    title: str
    updated: float
    turn: str | None = None  # where a search matched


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
        query = "SELECT n, title FROM conversations WHERE id = ?"
        for number, old in db.execute(query, (conversation_id,)).fetchall():
            words.unindex(db, -number, old)
            words.index(db, -number, title)
            db.execute("UPDATE conversations SET title = ? WHERE n = ?", (title, number))


def delete(database: Database, blobs: Blobs, wanted: str) -> None:
    with database.writing() as db:
        key = (find(db, wanted),)
        number, title = db.execute(
            "SELECT n, title FROM conversations WHERE id = ?", key
        ).fetchone()
        words.unindex(db, -number, title)
        query = "SELECT n, body FROM turns WHERE conversation = ? AND owner IS NULL"
        for number, body in db.execute(query, key).fetchall():
            words.unindex(db, number, words.words_of(decode_turn(body)))
        # Until the index is merged, it still spells out the words that were removed.
        db.execute("INSERT INTO words (words) VALUES ('optimize')")
        db.execute("DELETE FROM conversations WHERE id = ?", key)
        db.execute("DELETE FROM drafts WHERE conversation = ?", key)
        # Also those of chats that were never sent, and whose draft has moved on.
        query = (
            "DELETE FROM uses WHERE conversation NOT IN"
            " (SELECT id FROM conversations UNION SELECT conversation FROM drafts) RETURNING sha256"
        )
        released = {sha256 for (sha256,) in db.execute(query)}
        db.execute("DELETE FROM uploads WHERE sha256 NOT IN (SELECT sha256 FROM uses)")
        used = {sha256 for (sha256,) in db.execute("SELECT sha256 FROM uses")}
    blobs.sweep(used, released)
    database.empty_log()
