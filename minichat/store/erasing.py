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
from minichat.core.language import phrase
from minichat.core.params import Params
from minichat.core.parts import Text
from minichat.store import drafts, transcripts, uploads, uses, words
from minichat.store.blobs import Blobs
from minichat.store.conversations import decode_turn, find
from minichat.store.database import Database
from minichat.store.extracts import Extracts
from minichat.store.faults import NoRoom
from minichat.store.uploads import Upload

STILL_IN_LOG = phrase(
    "The deleted text is still in the history's files, since the disk is full or another program "
    "is reading them. It goes once there is room and every minichat has quit."
)
_SHARED_BY_A_COPY = 0.9  # of the pairs of neighbouring words in the longer of two texts


class Erased(Struct):
    """What deleted chats have left at providers, and the parameters that led there."""

    uploads: set[Upload] = set()
    params: set[Params] = set()
    in_log: bool = False  # the write-ahead log could not be emptied


def delete(database: Database, blobs: Blobs, *wanted: str) -> Erased:
    """Remove conversations, their drafts, and the copies of their prompts that were cleared.

    Most of the time goes to the search index, once a call: give a whole selection together.
    """
    erased = Erased()

    def job(db: sqlite3.Connection) -> None:
        chats = {find(db, start) for start in wanted}
        before = uploads.still_there(db)
        erased.params = _params_of(db, chats) if before else set()
        _delete(db, database, blobs, chats)
        erased.uploads = before - uploads.still_there(db)

    try:
        _write(database, job)
    except NoRoom:
        # A full disk may not even let a write begin, so the attachments may still be there.
        with database.reading_locked() as db:
            chats = {find(db, start) for start in wanted}
            freed = uses.free_space(db, blobs, _leaving_with(db, database, chats))
        try:
            _write(database, job)
        except NoRoom as error:
            raise _no_room_to_delete(database, freed=freed) from error
    Extracts.beside(database.path).clear()  # it doesn't say which chat read what
    erased.in_log = not _empty_log(database)
    return erased


def _no_room_to_delete(database: Database, *, freed: bool) -> NoRoom:
    if freed:
        message = phrase(
            "The disk is full, so only the attachments were deleted. "
            "Free some space for {path}, and delete again.",
            path=database.path,
        )
    else:
        message = phrase(
            "The disk is full, so nothing was deleted. "
            "Free some space for {path}, and delete again.",
            path=database.path,
        )
    return NoRoom(message)


def forget_cleared(database: Database, blobs: Blobs, draft: Draft | None = None) -> int:
    """Remove every cleared draft now, or those that read as `draft`. Returns how many."""
    keys: list[str] = []

    def forget(db: sqlite3.Connection) -> None:
        cleared = drafts.read(db, "owner IS NULL")
        keys[:] = [k.key for k in cleared if draft is None or k.draft.parts() == draft.parts()]
        _drop(db, blobs, keys)

    _write(database, forget)
    _empty_log(database)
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


def _write(database: Database, job: Callable[[sqlite3.Connection], None]) -> None:
    try:
        with database.writing() as db:
            job(db)
    except NoRoom:
        _empty_log(database)  # so that the log's own space can be used again
        with database.writing() as db:
            job(db)


def _empty_log(database: Database) -> bool:
    """If it can't be done now, the last process to close does it."""
    try:
        return database.empty_log()
    except NoRoom:
        return False


def _drop(
    db: sqlite3.Connection, blobs: Blobs, leaving: Collection[str], *, sweep: bool = False
) -> None:
    """Remove drafts and conversations, and end the holds of processes. Their ids never clash."""
    _release(db, blobs, leaving, sweep=sweep)
    _drop_rows(db, leaving)


def _release(
    db: sqlite3.Connection, blobs: Blobs, leaving: Collection[str], *, sweep: bool
) -> None:
    parts = {sha256 for user in leaving for sha256 in uses.of(db, user)}
    uses.release(db, blobs, set(leaving), sweep=sweep)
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


def _leaving_with(db: sqlite3.Connection, database: Database, chats: set[str]) -> set[str]:
    return {*chats, *_drafts_with(db, database, chats), *uses.gone_holders(db, database)}


def _delete(db: sqlite3.Connection, database: Database, blobs: Blobs, chats: set[str]) -> None:
    leaving = _leaving_with(db, database, chats)
    _release(db, blobs, leaving, sweep=True)  # first, which makes room on a full disk
    _unindex(db, chats)
    _drop_rows(db, leaving)
    # Until the index is merged, it still spells out the words that were removed.
    db.execute("INSERT INTO words (words) VALUES ('optimize')")


def _unindex(db: sqlite3.Connection, chats: set[str]) -> None:
    """In rising order of rows, since the index writes a new segment at each step back."""
    query = "SELECT -n, title FROM conversations WHERE id IN {} ORDER BY n DESC"
    for number, title in _rows(db, query, chats).fetchall():
        words.unindex(db, number, title)
    query = (
        "SELECT n, body FROM turns WHERE owner IS NULL"
        " AND n IN (SELECT n FROM turns WHERE conversation IN {}) ORDER BY n"
    )
    for number, body in _rows(db, query, chats):
        words.unindex(db, number, words.words_of(decode_turn(body)))


def _drafts_with(db: sqlite3.Connection, database: Database, chats: set[str]) -> set[str]:
    """The chats' own drafts, and the copies of their prompts in other chats."""
    every = drafts.read(db, where="TRUE")
    keys = {kept.key for kept in every if kept.conversation in chats}
    # An unsent message is spared if it has anything of its own, or is still on a screen.
    unsent = [kept for kept in every if kept.owner and not database.is_alive(kept.owner)]
    cleared = [(kept, _Gist.of(kept.draft)) for kept in every if not kept.owner]
    if not (unsent or cleared):
        return keys
    query = "SELECT body FROM turns WHERE conversation IN {} AND role = 'user'"
    for (body,) in _rows(db, query, chats):
        turn = decode_turn(body)
        prompt = Draft.of(turn)
        keys.update(kept.key for kept in unsent if _content(kept.draft) == _content(prompt))
        sent = _Gist.of(prompt)
        keys.update(kept.key for kept, gist in cleared if gist.is_copied_from(sent))
        recalled = (kept for kept, _ in cleared if kept.draft.recalled == turn.id)
        keys.update(kept.key for kept in recalled if _is_edit(kept.draft, prompt))
    return keys


def _is_edit(recalled: Draft, prompt: Draft) -> bool:
    """Not once it was written over, and shares under half the words of the shorter of the two."""
    own, sent = set(words.split(recalled.text)), set(words.split(prompt.text))
    return 2 * len(own & sent) >= min(len(own), len(sent))


def _content(draft: Draft) -> list[object]:
    """What would be sent, whether a text was typed or pasted."""
    return [part.text if isinstance(part, Text) else part for part in draft.parts()]


class _Gist(Struct):
    """A message's files and texts, in a form by which a retouched copy is still known."""

    files: set[str]
    texts: list[set[tuple[str, str]]]  # the pairs of neighbouring words in each

    @classmethod
    def of(cls, draft: Draft) -> "_Gist":
        texts = [part.text for part in draft.parts() if isinstance(part, Text)]
        # A text of signs or emoji alone counts as one word.
        split = [words.split(text) or [text.strip()] for text in texts]
        files = {file.identity for file in draft.attachments}
        return cls(files, [set(pairwise(["", *each])) for each in split])

    def is_copied_from(self, prompt: "_Gist") -> bool:
        """Whether it has something of the prompt, and no file or text of its own."""
        if not (self.files or self.texts) or self.files - prompt.files:
            return False
        return all(any(_alike(own, sent) for sent in prompt.texts) for own in self.texts)


def _alike(one: set[tuple[str, str]], other: set[tuple[str, str]]) -> bool:
    return len(one & other) >= _SHARED_BY_A_COPY * max(len(one), len(other))
