"""All conversations together: listing, searching, renaming, pinning and archiving."""

import os
import sqlite3
from collections.abc import Collection
from typing import Any

from msgspec import Struct

from minichat.core.turns import Turn
from minichat.store import words
from minichat.store.conversations import change_fields, decode_turn, find, recover, retitle
from minichat.store.database import Database

# A chat from schema 1 has no row in `filing` until it is pinned or archived.
_FILED = "LEFT JOIN filing f ON f.conversation = c.id"
_PROJECT = "json_extract(CAST(c.body AS TEXT), '$.project.name')"
_COLUMNS = "c.id, c.title, c.updated, f.folder, f.pinned, f.archived, f.by_ask"


class Entry(Struct, frozen=True):
    id: str
    title: str
    updated: float
    folder: str = ""
    pinned: bool = False
    archived: bool = False
    by_ask: bool = False
    turn: str | None = None  # where a search matched


class Only(Struct, frozen=True):
    """Which conversations are wanted. None takes both kinds."""

    folder: str | None = None  # those started in it, or in a folder within it
    pinned: bool | None = None
    archived: bool | None = None
    by_ask: bool | None = None
    project: str | None = None


EVERY = Only()
CHATS = Only(archived=False, by_ask=False)


def entry(database: Database, wanted: str) -> Entry:
    """By its id, or the start of it."""
    with database.reading() as db:
        query = f"SELECT {_COLUMNS} FROM conversations c {_FILED} WHERE c.id = ?"
        return _entry(db.execute(query, (find(db, wanted),)).fetchone())


def newest(database: Database, limit: int = -1, only: Only = EVERY) -> list[Entry]:
    where, values = _condition(only)
    query = (
        f"SELECT {_COLUMNS} FROM conversations c {_FILED} WHERE {where}"
        " ORDER BY c.updated DESC LIMIT :limit"
    )
    with database.reading() as db:
        return [_entry(row) for row in db.execute(query, values | {"limit": limit})]


def folders(database: Database) -> list[tuple[str, int]]:
    """Where chats were started, and how many in each folder. The one used last comes first."""
    query = (
        "SELECT folder, count(*) FROM filing JOIN conversations ON id = conversation"
        " WHERE folder != '' GROUP BY folder ORDER BY max(updated) DESC"
    )
    with database.reading() as db:
        return db.execute(query).fetchall()


def first_prompts(database: Database, project: str, count: int) -> list[Turn]:
    """Of the chats of a project that were begun last."""
    query = (
        "SELECT (SELECT body FROM turns WHERE conversation = c.id ORDER BY n LIMIT 1)"
        f" FROM conversations c WHERE {_PROJECT} = ? ORDER BY c.n DESC LIMIT ?"
    )
    with database.reading() as db:
        return [decode_turn(body) for (body,) in db.execute(query, (project, count)) if body]


def search(database: Database, typed: str, limit: int = -1, only: Only = EVERY) -> list[Entry]:
    """Matching titles first, then the conversations with a matching turn, each newest first."""
    match = words.match_query(typed)
    if not match:
        return []
    recover(database)
    where, values = _condition(only)
    values["match"] = match
    # In the index, a title's row is minus its conversation's number, and a turn's is its own.
    in_titles = (
        f"SELECT {_COLUMNS} FROM words CROSS JOIN conversations c ON c.n = -words.rowid {_FILED}"
        f" WHERE words MATCH :match AND words.rowid < 0 AND {where} ORDER BY words.rowid"
    )
    in_turns = (
        f"SELECT {_COLUMNS}, t.id FROM words CROSS JOIN turns t ON t.n = words.rowid"
        f" CROSS JOIN conversations c ON c.id = t.conversation {_FILED}"
        f" WHERE words MATCH :match AND {where} ORDER BY words.rowid DESC"
    )
    found: dict[str, Entry] = {}
    with database.reading() as db:
        _gather(found, db.execute(in_titles, values), limit)
        titled = set(found)
        if len(found) != limit:
            _gather(found, db.execute(in_turns, values), limit)
    # The index is in the order of saving, in which old chats that were imported come last.
    return sorted(found.values(), key=lambda entry: (entry.id not in titled, -entry.updated))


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


def mark(database: Database, ids: Collection[str], marks: dict[str, bool]) -> None:
    """Set `pinned` or `archived` on several chats at once. Their place in time stays."""
    with database.writing() as db:
        for conversation_id in ids:
            change_fields(db, conversation_id, marks)


def _gather(found: dict[str, Entry], rows: sqlite3.Cursor, limit: int) -> None:
    for row in rows:
        chat = row[0]
        if chat not in found or not found[chat].turn:
            found[chat] = _entry(row)
        if len(found) == limit:
            break
    rows.close()


def _entry(row: tuple[Any, ...]) -> Entry:
    """From `_COLUMNS`, which a search follows with the turn that matched."""
    chat, title, updated, folder, pinned, archived, by_ask, *matched = row
    return Entry(
        id=chat,
        title=title,
        updated=updated,
        folder=folder or "",
        pinned=bool(pinned),
        archived=bool(archived),
        by_ask=bool(by_ask),
        turn=matched[0] if matched else None,
    )


def _condition(only: Only) -> tuple[str, dict[str, Any]]:
    marks = {"pinned": only.pinned, "archived": only.archived, "by_ask": only.by_ask}
    values: dict[str, Any] = {name: value for name, value in marks.items() if value is not None}
    terms = [f"coalesce(f.{name}, 0) = :{name}" for name in values]
    if only.folder is not None:
        terms.append("(f.folder = :folder OR instr(f.folder, :within) = 1)")
        values |= {"folder": only.folder, "within": os.path.join(only.folder, "")}
    if only.project is not None:
        terms.append(f"{_PROJECT} = :project")
        values["project"] = only.project
    return " AND ".join(terms) or "1", values
