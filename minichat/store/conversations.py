"""Saving and loading conversations, live turns included."""

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from minichat.core.builder import Piece, parts_from
from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError, UsageError
from minichat.core.parts import Attachment
from minichat.core.problems import Problem
from minichat.core.turns import Turn
from minichat.store import words
from minichat.store.database import Database

encode = msgspec.json.encode
decode_turn = msgspec.json.Decoder(Turn).decode

_CRASHED = Problem("stopped", reason="closed")


def save(database: Database, conversation: Conversation, changed: Collection[str]) -> None:
    """Write the conversation's own fields and the turns named in `changed`."""
    with database.writing() as db:
        body = encode(replace(conversation, turns={}, title=""))
        row = (conversation.updated, body, conversation.id)
        update = "UPDATE conversations SET updated = ?, body = ? WHERE id = ?"
        if not db.execute(update, row).rowcount:
            if not changed:
                return
            # It is new, or was deleted in another window while it went on here.
            insert = "INSERT INTO conversations (updated, body, id, title) VALUES (?, ?, ?, ?)"
            number = db.execute(insert, (*row, conversation.title)).lastrowid or 0
            words.index(db, -number, conversation.title)
            changed = conversation.turns
        for turn in conversation.turns.values():
            if turn.id in changed:
                owner = database.owner() if turn.status == "streaming" else None
                _put_turn(db, conversation.id, turn, owner)
        note_uses(db, conversation.id, conversation.stand_ins.values())


def append(database: Database, conversation_id: str, turn_id: str, pieces: Sequence[Piece]) -> None:
    """Add to a live turn, at a cost that doesn't depend on what it already has."""
    with database.writing() as db:
        db.execute(
            "INSERT INTO pieces (turn, body) SELECT n, ? FROM turns"
            " WHERE conversation = ? AND id = ? AND owner IS NOT NULL",
            (encode(pieces), conversation_id, turn_id),
        )


def load(database: Database, wanted: str) -> Conversation:
    recover(database)
    with database.reading() as db:
        conversation_id = find(db, wanted)
        query = "SELECT title, body FROM conversations WHERE id = ?"
        title, body = db.execute(query, (conversation_id,)).fetchone()
        query = "SELECT n, owner, body FROM turns WHERE conversation = ? ORDER BY n"
        turns = [
            _live_turn(db, number, turn, database.is_alive(owner)) if owner else decode_turn(turn)
            for number, owner, turn in db.execute(query, (conversation_id,))
        ]
        conversation = msgspec.json.decode(body, type=Conversation)
    return replace(conversation, title=title, turns={turn.id: turn for turn in turns})


def recover(database: Database) -> None:
    """Close the turns whose process is gone."""
    with database.reading() as db:
        owners = db.execute("SELECT DISTINCT owner FROM turns WHERE owner IS NOT NULL").fetchall()
    for (owner,) in owners:
        if database.save and not database.is_alive(owner):
            # On a full or read-only disk they stay open, and can be read all the same.
            with suppress(StoreError), database.writing() as db:
                query = "SELECT n, conversation, body FROM turns WHERE owner = ?"
                for number, conversation_id, body in db.execute(query, (owner,)).fetchall():
                    _put_turn(db, conversation_id, _live_turn(db, number, body, alive=False), None)


def find(db: sqlite3.Connection, wanted: str) -> str:
    """A whole id from its start."""
    start = wanted.strip().lower()
    query = "SELECT id FROM conversations WHERE id >= ? AND id < ? LIMIT 2"
    found = db.execute(query, (start, start + "~")).fetchall() if start.isalnum() else []
    if len(found) != 1:
        problem = (
            "More than one conversation's id starts" if found else "No conversation's id starts"
        )
        raise UsageError(f"{problem} with {wanted!r}. `minichat list` shows the ids.")
    return str(found[0][0])


def note_uses(db: sqlite3.Connection, conversation_id: str, files: Iterable[Attachment]) -> None:
    rows = [(conversation_id, part.sha256) for file in files for part in file.parts if part.sha256]
    db.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?)", rows)


def _put_turn(db: sqlite3.Connection, conversation_id: str, turn: Turn, owner: str | None) -> None:
    written = db.execute(
        "INSERT INTO turns (conversation, id, role, owner, body) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (conversation, id) DO UPDATE SET owner = excluded.owner, body = excluded.body"
        " WHERE owner IS NOT NULL RETURNING n",  # a finished turn is never rewritten
        (conversation_id, turn.id, turn.role, owner, encode(turn)),
    ).fetchall()
    if written and not owner:
        db.execute("DELETE FROM pieces WHERE turn = ?", written[0])
        words.index(db, written[0][0], words.words_of(turn))
    note_uses(db, conversation_id, turn.attachments)


def _live_turn(db: sqlite3.Connection, number: int, body: bytes, alive: bool) -> Turn:
    rows = db.execute("SELECT body FROM pieces WHERE turn = ? ORDER BY n", (number,))
    pieces = (piece for (row,) in rows for piece in msgspec.json.decode(row, type=list[Piece]))
    turn = decode_turn(body)
    turn = replace(turn, parts=parts_from(pieces) or turn.parts)
    return turn if alive else replace(turn, status="interrupted", problem=_CRASHED)
