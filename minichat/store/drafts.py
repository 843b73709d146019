"""Unsent messages, and the earlier prompts that the composer recalls.

A draft belongs to the process that is typing it. One with no owner was cleared by the user.
"""

import sqlite3
import time

import msgspec
from msgspec.structs import replace

from minichat.core.draft import Draft, Paste
from minichat.core.turns import new_id
from minichat.store.conversations import decode_turn, encode, note_uses
from minichat.store.database import Database

_RECALLED = 200
_SELECT = (
    "SELECT owner, updated, drafts.body, draft_pastes.body"
    " FROM drafts LEFT JOIN draft_pastes ON draft = id"
)


def save(database: Database, conversation_id: str, draft: Draft, cleared: bool = False) -> None:
    with database.writing() as db:
        owner = None if cleared else database.owner()
        _put(db, owner or new_id(), conversation_id, owner, draft)


def _put(
    db: sqlite3.Connection, key: str, conversation_id: str, owner: str | None, draft: Draft
) -> None:
    if not draft:
        db.execute("DELETE FROM drafts WHERE id = ?", (key,))
        return
    db.execute(
        "INSERT INTO drafts VALUES (?1, ?2, ?3, ?4, ?5)"
        " ON CONFLICT DO UPDATE SET conversation = ?2, updated = ?4, body = ?5",
        (key, conversation_id, owner, time.time(), encode(replace(draft, pastes=()))),
    )
    note_uses(db, conversation_id, draft.attachments)
    # A row has one process, so that process's own hash will do.
    pastes = key, hash(draft.pastes)
    query = "SELECT 1 FROM draft_pastes WHERE draft = ? AND fingerprint = ?"
    if not db.execute(query, pastes).fetchone():
        db.execute("REPLACE INTO draft_pastes VALUES (?, ?, ?)", (*pastes, encode(draft.pastes)))


def _read(body: bytes, pastes: bytes | None) -> Draft:
    folded = msgspec.json.decode(pastes or b"[]", type=tuple[Paste, ...])
    return msgspec.json.decode(body, type=Draft) + Draft(pastes=folded)


def adopt(database: Database, conversation_id: str) -> Draft:
    """Take over what was being typed, here or in a new chat, when an earlier process ended."""
    if not database.save:
        return Draft()
    query = (
        f"{_SELECT} WHERE owner IS NOT NULL"
        " AND (conversation = ? OR conversation NOT IN (SELECT id FROM conversations))"
        " ORDER BY updated DESC"
    )
    with database.writing() as db:
        for owner, _, *bodies in db.execute(query, (conversation_id,)).fetchall():
            if not database.is_alive(owner):
                db.execute("DELETE FROM drafts WHERE id = ?", (owner,))
                draft = _read(*bodies)
                _put(db, database.owner(), conversation_id, database.owner(), draft)
                return draft
    return Draft()


def recall(database: Database) -> list[tuple[float, Draft]]:
    """Recent prompts and abandoned drafts, with their times."""
    with database.reading() as db:
        query = "SELECT body FROM turns WHERE role = 'user' ORDER BY n DESC LIMIT ?"
        turns = [decode_turn(body) for (body,) in db.execute(query, (_RECALLED,))]
        query = f"{_SELECT} ORDER BY updated DESC LIMIT ?"
        drafts = [
            (updated, _read(*bodies))
            for owner, updated, *bodies in db.execute(query, (_RECALLED,))
            if not (owner and database.is_alive(owner))
        ]
    return drafts + [(turn.created, Draft.of(turn)) for turn in turns if not turn.summary]
