"""Unsent messages, and the earlier prompts that the composer recalls.

A draft belongs to the process that is typing it. One with no owner was cleared by the user.
"""

import time

import msgspec

from minichat.core.draft import Draft
from minichat.core.turns import new_id
from minichat.store.conversations import decode_turn, encode, note_uses
from minichat.store.database import Database

_RECALLED = 200


def save(database: Database, conversation_id: str, draft: Draft, cleared: bool = False) -> None:
    with database.writing() as db:
        owner = None if cleared else database.owner()
        key = owner or new_id()
        db.execute("DELETE FROM drafts WHERE id = ?", (key,))
        if draft:
            row = (key, conversation_id, owner, time.time(), encode(draft))
            db.execute("INSERT INTO drafts VALUES (?, ?, ?, ?, ?)", row)
            note_uses(db, conversation_id, draft.attachments)


def adopt(database: Database, conversation_id: str) -> Draft:
    """Take over what was being typed, here or in a new chat, when an earlier process ended."""
    if not database.save:
        return Draft()
    query = (
        "SELECT id, body FROM drafts WHERE owner IS NOT NULL"
        " AND (conversation = ? OR conversation NOT IN (SELECT id FROM conversations))"
        " ORDER BY updated DESC"
    )
    with database.reading() as db:
        rows = db.execute(query, (conversation_id,)).fetchall()
    for owner, body in rows:
        if not database.is_alive(owner):
            with database.writing() as db:
                if not db.execute("DELETE FROM drafts WHERE id = ?", (owner,)).rowcount:
                    continue
                draft = msgspec.json.decode(body, type=Draft)
                row = (database.owner(), conversation_id, database.owner(), time.time(), body)
                db.execute("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?, ?, ?)", row)
                note_uses(db, conversation_id, draft.attachments)
                return draft
    return Draft()


def recall(database: Database) -> list[tuple[float, Draft]]:
    """Recent prompts and abandoned drafts, with their times."""
    with database.reading() as db:
        query = "SELECT body FROM turns WHERE role = 'user' ORDER BY n DESC LIMIT ?"
        turns = [decode_turn(body) for (body,) in db.execute(query, (_RECALLED,))]
        query = "SELECT owner, updated, body FROM drafts ORDER BY updated DESC LIMIT ?"
        drafts = [
            (updated, msgspec.json.decode(body, type=Draft))
            for owner, updated, body in db.execute(query, (_RECALLED,))
            if not (owner and database.is_alive(owner))
        ]
    return drafts + [(turn.created, Draft.of(turn)) for turn in turns if not turn.summary]
