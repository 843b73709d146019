"""Saving and loading conversations, live turns included."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from minichat.core.builder import Piece, parts_from
from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError, UsageError
from minichat.core.parts import Attachment
from minichat.core.problems import Problem
from minichat.core.turns import Turn
from minichat.store import merging, spending, uses, words
from minichat.store.database import Database
from minichat.store.faults import Deleted

encode = msgspec.json.encode
decode_turn = msgspec.json.Decoder(Turn).decode

Change = tuple[Conversation, Conversation]  # before and after

_CRASHED = Problem("stopped", reason="closed")


def save(database: Database, conversation: Conversation, changed: Collection[str]) -> None:
    """Store a new conversation, or the turns in `changed` and the tip of a stored one.

    An open chat saves through its Saver, which knows what changed and what was deleted.
    """
    known = {key: turn for key, turn in conversation.turns.items() if key not in changed}
    before = replace(conversation, turns=known, tip=None)
    write(database, [(before, conversation)], may_create=True)


def write(database: Database, changes: Sequence[Change], *, may_create: bool = False) -> None:
    """Apply one process's changes to what is stored, all or none. Raises Deleted."""
    with database.writing() as db:
        first, second = changes[0]
        _, last = changes[-1]
        if may_create and not _exists(db, first.id):
            _create(db, first)
            # None of its turns is stored yet, so all of them count as changed.
            changes = [(replace(first, turns={}), second), *changes[1:]]
        stored = conversation = _fields(db, first)
        for before, after in changes:
            conversation = merging.merged(before, after, conversation)
        # What is stored was read without turns, so these are the ones that changed.
        _put_turns(db, database, last.id, conversation.turns.values())
        if conversation.turns:
            db.execute("DELETE FROM interrupted WHERE conversation = ?", (last.id,))
        if conversation.title != stored.title:
            retitle(db, last.id, conversation.title)
        _put_fields(db, conversation, stored)
        uses.note(db, last.id, uses.hashes(conversation.stand_ins.values()), database.name)


def append(database: Database, conversation_id: str, turn_id: str, pieces: Sequence[Piece]) -> None:
    """Add to a live turn, at a cost that doesn't depend on what it already has. Raises Deleted."""
    with database.writing() as db:
        if not _exists(db, conversation_id):
            raise Deleted
        db.execute(
            "INSERT INTO pieces (turn, body) SELECT n, ? FROM turns"
            " WHERE conversation = ? AND id = ? AND owner IS NOT NULL",
            (encode(pieces), conversation_id, turn_id),
        )


def load(database: Database, wanted: str) -> Conversation:
    """By its id or the start of it, to go on with."""
    conversation = read(database, wanted)
    fields = merging.frozen(replace(conversation, turns={}))
    database.last_read[conversation.id] = fields, frozenset(conversation.turns)
    return conversation


def read(database: Database, wanted: str) -> Conversation:
    """The same, only to look at: nothing of it stays in memory."""
    recover(database)
    with database.reading() as db:
        conversation = _read_fields(db, find(db, wanted))
        turns = _rooted(_read_turns(db, database, conversation.id, but=()), known=())
    if conversation.tip and conversation.tip not in turns:
        conversation.tip = next(reversed(turns), None)
    return replace(conversation, turns=turns)


def reload(database: Database, known: Conversation, own: Collection[str]) -> Conversation:
    """The conversation as it is stored now. Raises Deleted.

    Finished turns that are `known` aren't read again, nor are this process's `own`.
    """
    settled = {key for key, t in known.turns.items() if t.status != "streaming" or key in own}
    with database.reading() as db:
        conversation = _fields(db, known)
        turns = known.turns | _rooted(_read_turns(db, database, known.id, settled), known.turns)
    tip = conversation.tip if conversation.tip in turns else known.tip
    return replace(conversation, turns=turns, tip=tip)


def recover(database: Database) -> None:
    """Close the turns whose process is gone."""
    with database.reading() as db:
        owners = db.execute("SELECT DISTINCT owner FROM turns WHERE owner IS NOT NULL").fetchall()
    for (owner,) in owners:
        if database.save and not database.is_alive(owner):
            # On a full or read-only disk they stay open, and can be read all the same.
            with suppress(StoreError), database.writing() as db:
                query = "SELECT n, conversation, body FROM turns WHERE owner = ?"
                for number, chat, body in db.execute(query, (owner,)).fetchall():
                    closed = _live_turn(db, number, body, alive=False)
                    _index(db, _put_turn(db, database, chat, closed), closed)
                    db.execute("INSERT OR IGNORE INTO interrupted VALUES (?)", (chat,))


def find(db: sqlite3.Connection, wanted: str) -> str:
    """A whole id from its start."""
    start = wanted.strip().lower()
    query = "SELECT id FROM conversations WHERE id >= ? AND id < ? LIMIT 2"
    found = []
    if start.isalnum():
        found = db.execute(query, (start, start + "~")).fetchall()  # ~ sorts after every letter
    if not found:
        raise UsageError(
            "No conversation's id starts with {wanted!r}. `minichat list` shows the ids.",
            wanted=wanted,
        )
    if len(found) > 1:
        raise UsageError(
            "More than one conversation's id starts with {wanted!r}. "
            "`minichat list` shows the ids.",
            wanted=wanted,
        )
    return str(found[0][0])


def retitle(db: sqlite3.Connection, conversation_id: str, title: str) -> None:
    query = "SELECT n, title FROM conversations WHERE id = ?"
    for number, old in db.execute(query, (conversation_id,)).fetchall():
        words.unindex(db, -number, old)
        words.index(db, -number, title)
        db.execute("UPDATE conversations SET title = ? WHERE n = ?", (title, number))


def change_fields(db: sqlite3.Connection, conversation_id: str, fields: Mapping[str, bool]) -> None:
    """Change a conversation without reading its turns. One that is gone is passed over."""
    with suppress(Deleted):
        stored = _read_fields(db, conversation_id)
        _put_fields(db, replace(stored, **fields), stored)


def outline(database: Database, conversation_id: str) -> tuple[Conversation, set[str]] | None:
    """A stored conversation without its turns, and their ids."""
    with database.reading() as db:
        if not _exists(db, conversation_id):
            return None
        rows = db.execute("SELECT id FROM turns WHERE conversation = ?", (conversation_id,))
        return _read_fields(db, conversation_id), {key for (key,) in rows}


def note_uses(db: sqlite3.Connection, conversation_id: str, files: Iterable[Attachment]) -> None:
    uses.note(db, conversation_id, uses.hashes(files))


def _exists(db: sqlite3.Connection, conversation_id: str) -> bool:
    query = "SELECT 1 FROM conversations WHERE id = ?"
    return bool(db.execute(query, (conversation_id,)).fetchone())


def _body(conversation: Conversation) -> bytes:
    return encode(replace(conversation, turns={}, title=""))


def _create(db: sqlite3.Connection, conversation: Conversation) -> None:
    number = db.execute(
        "INSERT INTO conversations (id, title, updated, body) VALUES (?, ?, ?, ?)",
        (conversation.id, conversation.title, conversation.updated, _body(conversation)),
    ).lastrowid
    words.index(db, -(number or 0), conversation.title)
    _put_filing(db, conversation)


def _put_fields(db: sqlite3.Connection, conversation: Conversation, stored: Conversation) -> None:
    db.execute(
        "UPDATE conversations SET updated = ?, body = ? WHERE id = ?",
        (conversation.updated, _body(conversation), conversation.id),
    )
    if _filing(conversation) != _filing(stored):
        _put_filing(db, conversation)


def _filing(conversation: Conversation) -> tuple[str, bool, bool, bool]:
    return conversation.folder, conversation.pinned, conversation.archived, conversation.by_ask


def _put_filing(db: sqlite3.Connection, conversation: Conversation) -> None:
    row = conversation.id, *_filing(conversation)
    db.execute("REPLACE INTO filing VALUES (?, ?, ?, ?, ?)", row)


def _read_fields(db: sqlite3.Connection, conversation_id: str) -> Conversation:
    query = "SELECT title, body FROM conversations WHERE id = ?"
    row = db.execute(query, (conversation_id,)).fetchone()
    if not row:
        raise Deleted
    return replace(msgspec.json.decode(row[1], type=Conversation), title=row[0])


def _fields(db: sqlite3.Connection, known: Conversation) -> Conversation:
    stored = _read_fields(db, known.id)
    if stored.created != known.created:  # a new chat, begun from a draft that had the same id
        raise Deleted
    return stored


def _read_turns(
    db: sqlite3.Connection, database: Database, conversation_id: str, but: Collection[str]
) -> dict[str, Turn]:
    turns = {}
    query = "SELECT n, id FROM turns WHERE conversation = ? ORDER BY n"  # from the index alone
    for number, key in db.execute(query, (conversation_id,)).fetchall():
        if key not in but:
            query = "SELECT owner, body FROM turns WHERE n = ?"
            owner, body = db.execute(query, (number,)).fetchone()
            if owner:
                turns[key] = _live_turn(db, number, body, alive=database.is_alive(owner))
            else:
                turns[key] = decode_turn(body)
    return turns


def _rooted(turns: Mapping[str, Turn], known: Collection[str]) -> dict[str, Turn]:
    """Parents first. Release 0.1.0 could store a turn without its parent: it starts a branch."""
    ordered: dict[str, Turn] = {}
    for newest in turns:
        line: dict[str, Turn] = {}
        key: str | None = newest
        while key and key in turns and key not in ordered and key not in line:
            line[key] = turns[key]
            key = turns[key].parent
        for turn in reversed(line.values()):
            has_parent = turn.parent is None or turn.parent in ordered or turn.parent in known
            ordered[turn.id] = turn if has_parent else replace(turn, parent=None)
    return ordered


def _check_parent(db: sqlite3.Connection, conversation_id: str, turn: Turn) -> None:
    query = "SELECT 1 FROM turns WHERE conversation = ? AND id = ?"
    if turn.parent and not db.execute(query, (conversation_id, turn.parent)).fetchone():
        raise StoreError(
            "A message can't be saved, since the one before it is not in the history. "
            "Open the chat again."
        )


def _put_turns(
    db: sqlite3.Connection, database: Database, conversation_id: str, turns: Iterable[Turn]
) -> None:
    written = []
    for turn in turns:
        _check_parent(db, conversation_id, turn)
        written.append((_put_turn(db, database, conversation_id, turn), turn))
    # All in a row: with other statements between them, the index writes a segment for each.
    for number, turn in written:
        _index(db, number, turn)


def _index(db: sqlite3.Connection, number: int | None, turn: Turn) -> None:
    if number is not None:
        words.index(db, number, words.words_of(turn))


def _put_turn(
    db: sqlite3.Connection, database: Database, conversation_id: str, turn: Turn
) -> int | None:
    """Returns the turn's row if this finished it."""
    owner = database.owner() if turn.status == "streaming" else None
    written = db.execute(
        "INSERT INTO turns (conversation, id, role, owner, body) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (conversation, id) DO UPDATE SET owner = excluded.owner, body = excluded.body"
        " WHERE owner IS NOT NULL RETURNING n",  # a finished turn is never rewritten
        (conversation_id, turn.id, turn.role, owner, encode(turn)),
    ).fetchall()
    uses.note(db, conversation_id, uses.hashes(turn.attachments), database.name)
    if owner or not written:
        return None
    db.execute("DELETE FROM pieces WHERE turn = ?", written[0])
    spending.note(db, conversation_id, turn)
    return int(written[0][0])


def _live_turn(db: sqlite3.Connection, number: int, body: bytes, *, alive: bool) -> Turn:
    rows = db.execute("SELECT body FROM pieces WHERE turn = ? ORDER BY n", (number,))
    pieces = (piece for (row,) in rows for piece in msgspec.json.decode(row, type=list[Piece]))
    turn = decode_turn(body)
    turn = replace(turn, parts=parts_from(pieces) or turn.parts)
    if alive:
        return turn
    return replace(turn, status="interrupted", problem=_CRASHED)
