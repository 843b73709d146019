"""Unsent messages, and the earlier prompts that the composer recalls.

A process has one draft in each chat. A draft with no owner was cleared by the user, and expires.
"""

import sqlite3
import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from minichat.core.draft import Draft, Paste
from minichat.core.turns import new_id
from minichat.store import uses
from minichat.store.conversations import decode_turn, encode
from minichat.store.database import Database

CLEARED_DAYS = 7
_RECALLED = 200
_CLOSED = "closed-"  # starts the owner of a draft whose chat the user closed


class Kept(Struct, frozen=True):
    key: str
    conversation: str
    owner: str | None
    updated: float
    draft: Draft


class LeftOpen(Struct, frozen=True):
    """A chat in which a process that has ended had a draft or a live reply."""

    id: str
    stored: bool  # False if nothing was ever sent, so that there is no conversation to load
    updated: float
    project: str = ""  # in which such a draft was typed


def expiry() -> float:
    """Drafts that were cleared before this time are gone."""
    return time.time() - CLEARED_DAYS * 24 * 3600


def save(
    database: Database,
    conversation_id: str,
    draft: Draft,
    *,
    cleared: bool = False,
    needs_chat: bool = False,
) -> None:
    """With `needs_chat`, nothing is kept if another process has deleted the chat."""
    query = "SELECT 1 FROM conversations WHERE id = ?"
    with database.writing() as db:
        if not needs_chat or db.execute(query, (conversation_id,)).fetchone():
            _put(db, database, conversation_id, draft, cleared=cleared)


def move(database: Database, from_id: str, to_id: str) -> None:
    """A chat that was never sent goes on under a new id, and keeps its cleared drafts."""
    with database.writing() as db:
        _remove(db, database, _key(database, from_id))
        query = "UPDATE drafts SET conversation = ? WHERE conversation = ? AND owner IS NULL"
        db.execute(query, (to_id, from_id))


def adopt(database: Database, conversation_id: str, *, or_unsent: bool = True) -> Draft:
    """Take over what processes that have ended were typing in a chat.

    With `or_unsent`, a chat that has no such draft gets the newest of a chat that was never sent.
    """
    if not database.save:
        return Draft()
    with database.writing() as db:
        db.execute("DELETE FROM interrupted WHERE conversation = ?", (conversation_id,))
        left = _abandoned(db, database, "conversation = ?", conversation_id)
        if not left and or_unsent:
            unsent = "conversation NOT IN (SELECT id FROM conversations)"
            left = _abandoned(db, database, unsent)[:1]
        draft = sum((kept.draft for kept in reversed(left)), Draft())
        if left:
            _put(db, database, conversation_id, draft)
        for kept in left:
            _remove(db, database, kept.key)
    return draft


def put_down(database: Database, conversation_id: str) -> None:
    """Give up the draft of a chat that is being closed, for whoever opens the chat next."""
    with database.writing() as db:
        for kept in read(db, "id = ?", _key(database, conversation_id)):
            _put(db, database, conversation_id, kept.draft, owner=_CLOSED + new_id())
            _remove(db, database, kept.key)


def left_open(database: Database) -> list[LeftOpen]:
    """The chats to reopen after a quit or a crash, oldest first. `adopt` takes one off the list."""
    query = (
        "SELECT chat, owner, c.id IS NOT NULL, coalesce(typed, c.updated), project FROM ("
        " SELECT conversation AS chat, owner, updated AS typed,"
        " json_extract(CAST(body AS TEXT), '$.project') AS project"
        " FROM drafts WHERE owner IS NOT NULL"
        " UNION ALL SELECT conversation, owner, NULL, NULL FROM turns WHERE owner IS NOT NULL"
        " UNION ALL SELECT conversation, NULL, NULL, NULL FROM interrupted"
        ") LEFT JOIN conversations c ON c.id = chat ORDER BY 4"
    )
    with database.reading() as db:
        chats = {
            chat: LeftOpen(chat, bool(stored), updated, project or "")
            for chat, owner, stored, updated, project in db.execute(query)
            if not (owner and (owner.startswith(_CLOSED) or database.is_alive(owner)))
        }
    return sorted(chats.values(), key=lambda chat: chat.updated)


def recall(database: Database) -> list[tuple[float, Draft]]:
    """Recent prompts, and cleared or abandoned drafts, with their times."""
    with database.reading() as db:
        # By the age of the chat, and without `ask`, so that no import or script fills the list.
        query = (
            "SELECT t.body FROM conversations c CROSS JOIN turns t ON t.conversation = c.id"
            " WHERE role = 'user' AND c.id NOT IN (SELECT conversation FROM filing WHERE by_ask)"
            " ORDER BY c.updated DESC, t.n DESC LIMIT ?"
        )
        turns = [decode_turn(body) for (body,) in db.execute(query, (_RECALLED,))]
        drafts = [
            (kept.updated, kept.draft)
            for kept in read(db, "owner IS NOT NULL OR updated > ?", expiry(), limit=_RECALLED)
            if not (kept.owner and database.is_alive(kept.owner))
        ]
    prompts = (turn for turn in turns if not turn.summary)
    return drafts + [(turn.created, replace(Draft.of(turn), recalled=turn.id)) for turn in prompts]


def read(db: sqlite3.Connection, where: str, *values: object, limit: int = -1) -> list[Kept]:
    """The drafts that meet an SQL condition, newest first."""
    query = (
        "SELECT id, conversation, owner, updated, drafts.body, draft_pastes.body"
        f" FROM drafts LEFT JOIN draft_pastes ON draft = id WHERE {where}"
        " ORDER BY updated DESC LIMIT ?"
    )
    found = []
    for key, chat, owner, updated, body, pastes in db.execute(query, (*values, limit)):
        folded = msgspec.json.decode(pastes or b"[]", type=tuple[Paste, ...])
        draft = msgspec.json.decode(body, type=Draft) + Draft(pastes=folded)
        found.append(Kept(key, chat, owner, updated, draft))
    return found


def _abandoned(db: sqlite3.Connection, database: Database, where: str, *values: str) -> list[Kept]:
    found = read(db, f"owner IS NOT NULL AND {where}", *values)
    return [kept for kept in found if kept.owner and not database.is_alive(kept.owner)]


def _key(database: Database, conversation_id: str) -> str:
    return f"{database.name}/{conversation_id}"


def _put(
    db: sqlite3.Connection,
    database: Database,
    conversation_id: str,
    draft: Draft,
    *,
    cleared: bool = False,
    owner: str | None = None,
) -> None:
    key = new_id() if cleared or owner else _key(database, conversation_id)
    if not draft:
        _remove(db, database, key)
        return
    process = database.owner()
    owner = None if cleared else (owner or process)
    row = (key, conversation_id, owner, time.time())
    db.execute(
        "INSERT INTO drafts VALUES (?1, ?2, ?3, ?4, ?5)"
        " ON CONFLICT DO UPDATE SET updated = ?4, body = ?5",
        (*row, encode(replace(draft, pastes=()))),
    )
    uses.change(db, key, uses.hashes(draft.attachments), process)
    # Python's hash differs between processes, but only one process ever writes a row.
    pastes = key, hash(draft.pastes)
    query = "SELECT 1 FROM draft_pastes WHERE draft = ? AND fingerprint = ?"
    if not db.execute(query, pastes).fetchone():
        db.execute("REPLACE INTO draft_pastes VALUES (?, ?, ?)", (*pastes, encode(draft.pastes)))


def _remove(db: sqlite3.Connection, database: Database, key: str) -> None:
    if db.execute("DELETE FROM drafts WHERE id = ?", (key,)).rowcount:
        uses.change(db, key, set(), database.owner())
