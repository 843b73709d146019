"""Removing chats, cleared drafts and unused attachments, so that no file keeps a trace."""

import sqlite3
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import pairwise

from minichat.core.draft import Draft
from minichat.core.errors import StoreError
from minichat.store import disks, drafts, migrations, transcripts, uses, words
from minichat.store.blobs import Blobs
from minichat.store.conversations import decode_turn, find
from minichat.store.database import Database
from minichat.store.faults import NoRoom

Pairs = set[tuple[str, str]]


def delete(database: Database, blobs: Blobs, wanted: str) -> None:
    """Remove a conversation, its drafts, and the copies of its prompts that were cleared."""
    try:
        _erase(database, lambda db: _delete(db, database, blobs, wanted, rebuild=False))
    except NoRoom:
        # Merging the index needs room for a second copy of it. Building it anew doesn't.
        _erase(database, lambda db: _delete(db, database, blobs, wanted, rebuild=True))


def forget_cleared(database: Database, blobs: Blobs, draft: Draft | None = None) -> int:
    """Remove every cleared draft now, or those that read as `draft`. Returns how many."""
    keys: list[str] = []

    def forget(db: sqlite3.Connection) -> None:
        cleared = drafts.read(db, "owner IS NULL")
        keys[:] = [k.key for k in cleared if draft is None or k.draft.parts() == draft.parts()]
        _drop(db, blobs, keys)

    _erase(database, forget)
    return len(keys)


def close(database: Database, blobs: Blobs) -> None:
    """Close the database, after removing expired drafts and the files that came to no use.

    What can't be removed now is left to the next process.
    """
    with suppress(StoreError):
        if database.save and database.path.exists():
            _tidy(database, blobs)
    database.close()


def _tidy(database: Database, blobs: Blobs) -> None:
    query = "SELECT id FROM drafts WHERE owner IS NULL AND updated <= ?"
    with database.reading() as db:
        expired = [key for (key,) in db.execute(query, (drafts.expiry(),))]
        crashed = uses.gone_holders(db, database)
        holding = db.execute("SELECT 1 FROM holds WHERE owner = ?", (database.name,)).fetchone()
        stale = transcripts.any_expired(db)
    if expired or crashed or holding or stale:
        with database.writing() as db:
            _drop(db, blobs, [*expired, *crashed, database.name], sweep=bool(crashed))
    if expired or stale:
        database.empty_log()


def _erase(database: Database, job: Callable[[sqlite3.Connection], None]) -> None:
    try:
        try:
            with database.writing() as db:
                job(db)
        except NoRoom:
            database.empty_log(keep_space=True)  # so that the log's own space can be used again
            with database.writing() as db:
                job(db)
    except NoRoom:
        if not disks.overwrites_in_place(database.path):
            raise
        with database.writing_in_place() as db:
            job(db)
    # It is erased. If the log can't be emptied for want of room, the next process to close does it.
    with suppress(NoRoom):
        database.empty_log()


def _drop(
    db: sqlite3.Connection, blobs: Blobs, leaving: Collection[str], sweep: bool = False
) -> None:
    """Remove drafts and conversations, and end the holds of processes. Their ids never clash."""
    parts = {sha256 for user in leaving for sha256 in uses.of(db, user)}
    uses.release(db, blobs, set(leaving), sweep)
    transcripts.forget(db, parts)
    for table in ("drafts", "conversations"):
        db.executemany(f"DELETE FROM {table} WHERE id = ?", [(key,) for key in leaving])


def _delete(
    db: sqlite3.Connection, database: Database, blobs: Blobs, wanted: str, rebuild: bool
) -> None:
    chat = find(db, wanted)
    query = "SELECT -n, title FROM conversations WHERE id = ?"
    title = db.execute(query, (chat,)).fetchone()
    query = "SELECT n, body FROM turns WHERE conversation = ? AND owner IS NULL"
    turns = {number: decode_turn(body) for number, body in db.execute(query, (chat,))}
    prompts = [Draft.of(turn) for turn in turns.values() if turn.role == "user"]
    leaving = [chat, *_drafts_with(db, database, chat, prompts), *uses.gone_holders(db, database)]
    _drop(db, blobs, leaving, sweep=True)
    if rebuild:
        words.rebuild(db)
        return
    words_of = words.words_of if migrations.version(db) > 1 else migrations.words_in_schema_1
    words.unindex(db, *title)
    for number, turn in turns.items():
        words.unindex(db, number, words_of(turn))
    # Until the index is merged, it still spells out the words that were removed.
    db.execute("INSERT INTO words (words) VALUES ('optimize')")


def _drafts_with(
    db: sqlite3.Connection, database: Database, chat: str, prompts: list[Draft]
) -> list[str]:
    """The chat's own drafts, and the copies of its prompts in other chats."""
    keys = [key for (key,) in db.execute("SELECT id FROM drafts WHERE conversation = ?", (chat,))]
    elsewhere = drafts.read(db, "conversation != ?", chat)
    if not elsewhere:
        return keys
    exact = [prompt.parts() for prompt in prompts]
    wordings = [pairs for prompt in prompts for pairs in _wordings(prompt)]
    files = uses.hashes(file for prompt in prompts for file in prompt.attachments)
    for kept in elsewhere:
        if kept.owner:
            # An unsent message is spared if it has anything of its own, or is still on a screen.
            is_copy = kept.draft.parts() in exact and not database.is_alive(kept.owner)
        else:
            is_copy = bool(files & uses.hashes(kept.draft.attachments)) or any(
                _alike(one, other) for one in _wordings(kept.draft) for other in wordings
            )
        if is_copy:
            keys.append(kept.key)
    return keys


def _wordings(draft: Draft) -> list[Pairs]:
    """The pairs of neighbouring words in each text, by which an edited copy is still known."""
    texts = (draft.text, *(paste.text for paste in draft.pastes))
    return [set(pairwise(["", *words.split(text)])) for text in texts]


def _alike(one: Pairs, other: Pairs) -> bool:
    return 2 * len(one & other) > min(len(one), len(other))
