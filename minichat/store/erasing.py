"""Removing chats, cleared drafts and unused attachments, so that no file keeps a trace."""

import sqlite3
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import pairwise

import msgspec
from msgspec import Struct

from minichat.core.conversation import Conversation
from minichat.core.draft import Draft
from minichat.core.errors import StoreError
from minichat.core.params import Params
from minichat.core.parts import Text
from minichat.store import disks, drafts, migrations, transcripts, uploads, uses, words
from minichat.store.blobs import Blobs
from minichat.store.conversations import decode_turn, find
from minichat.store.database import Database
from minichat.store.faults import NoRoom
from minichat.store.uploads import Upload

Pairs = set[tuple[str, str]]


class Erased(Struct):
    """What deleted chats have left at providers, and the parameters that led there."""

    uploads: set[Upload] = set()
    params: set[Params] = set()


def delete(database: Database, blobs: Blobs, *wanted: str) -> Erased:
    """Remove conversations, their drafts, and the copies of their prompts that were cleared.

    Most of the time goes to the search index, once a call: give a whole selection together.
    """
    erased = Erased()

    def job(db: sqlite3.Connection, rebuild: bool = False) -> None:
        chats = {find(db, start) for start in wanted}
        before = uploads.still_there(db)
        erased.params = _params_of(db, chats) if before else set()
        _delete(db, database, blobs, chats, rebuild)
        erased.uploads = before - uploads.still_there(db)

    try:
        _erase(database, job)
    except NoRoom:
        # Merging the index needs room for a second copy of it. Building it anew doesn't.
        _erase(database, lambda db: job(db, rebuild=True))
    return erased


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
    _release(db, blobs, leaving, sweep)
    _drop_rows(db, leaving)


def _release(db: sqlite3.Connection, blobs: Blobs, leaving: Collection[str], sweep: bool) -> None:
    parts = {sha256 for user in leaving for sha256 in uses.of(db, user)}
    uses.release(db, blobs, set(leaving), sweep)
    transcripts.forget(db, parts)


def _drop_rows(db: sqlite3.Connection, leaving: Collection[str]) -> None:
    for table in ("drafts", "conversations"):
        db.executemany(f"DELETE FROM {table} WHERE id = ?", [(key,) for key in leaving])


def _params_of(db: sqlite3.Connection, chats: set[str]) -> set[Params]:
    bodies = _rows(db, "SELECT body FROM conversations WHERE id IN {}", chats)
    return {msgspec.json.decode(body, type=Conversation).params for (body,) in bodies}


def _rows(db: sqlite3.Connection, query: str, chats: set[str]) -> sqlite3.Cursor:
    """The braces in the query stand for the ids, of which there may be any number."""
    ids = msgspec.json.encode(chats).decode()
    return db.execute(query.format("(SELECT value FROM json_each(?))"), (ids,))


def _delete(
    db: sqlite3.Connection, database: Database, blobs: Blobs, chats: set[str], rebuild: bool
) -> None:
    leaving = {*chats, *_drafts_with(db, database, chats), *uses.gone_holders(db, database)}
    _release(db, blobs, leaving, sweep=True)  # first, which makes room on a full disk
    if not rebuild:
        _unindex(db, chats)
    _drop_rows(db, leaving)
    if rebuild:
        words.rebuild(db)
    else:
        # Until the index is merged, it still spells out the words that were removed.
        db.execute("INSERT INTO words (words) VALUES ('optimize')")


def _unindex(db: sqlite3.Connection, chats: set[str]) -> None:
    """In rising order of rows, since the index writes a new segment at each step back."""
    query = "SELECT -n, title FROM conversations WHERE id IN {} ORDER BY n DESC"
    for number, title in _rows(db, query, chats).fetchall():
        words.unindex(db, number, title)
    words_of = words.words_of if migrations.version(db) > 1 else migrations.words_in_schema_1
    query = (
        "SELECT n, body FROM turns WHERE owner IS NULL"
        " AND n IN (SELECT n FROM turns WHERE conversation IN {}) ORDER BY n"
    )
    for number, body in _rows(db, query, chats):
        words.unindex(db, number, words_of(decode_turn(body)))


def _drafts_with(db: sqlite3.Connection, database: Database, chats: set[str]) -> set[str]:
    """The chats' own drafts, and the copies of their prompts in other chats."""
    every = drafts.read(db, "1")
    keys = {kept.key for kept in every if kept.conversation in chats}
    # An unsent message is spared if it has anything of its own, or is still on a screen.
    unsent = [kept for kept in every if kept.owner and not database.is_alive(kept.owner)]
    cleared = [(kept, _wordings(kept.draft)) for kept in every if not kept.owner]
    if not (unsent or cleared):
        return keys
    query = "SELECT body FROM turns WHERE conversation IN {} AND role = 'user'"
    for (body,) in _rows(db, query, chats):
        prompt = Draft.of(decode_turn(body))
        keys.update(kept.key for kept in unsent if _content(kept.draft) == _content(prompt))
        files, wordings = uses.hashes(prompt.attachments), _wordings(prompt)
        for kept, own in cleared:
            if files & uses.hashes(kept.draft.attachments) or any(
                _alike(one, other) for one in own for other in wordings
            ):
                keys.add(kept.key)
    return keys


def _content(draft: Draft) -> list[object]:
    """What would be sent, whether a text was typed or pasted."""
    return [part.text if isinstance(part, Text) else part for part in draft.parts()]


def _wordings(draft: Draft) -> list[Pairs]:
    """The pairs of neighbouring words in each text, by which an edited copy is still known."""
    texts = (draft.text, *(paste.text for paste in draft.pastes))
    return [set(pairwise(["", *words.split(text)])) for text in texts]


def _alike(one: Pairs, other: Pairs) -> bool:
    return 2 * len(one & other) > min(len(one), len(other))
