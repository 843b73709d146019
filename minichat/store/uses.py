"""Which attachments are still needed.

A conversation or a draft *uses* a file. Until one does, the process that stored it *holds* it.
Files are removed only inside a write transaction, so no other process can be taking one up.
"""

import sqlite3
from collections.abc import Collection, Iterable

from minichat.core.parts import Attachment
from minichat.core.turns import new_id
from minichat.store.blobs import Blobs
from minichat.store.database import Database


def hashes(files: Iterable[Attachment]) -> set[str]:
    return {part.sha256 for file in files for part in file.parts if part.sha256}


def note(db: sqlite3.Connection, user: str, used: Iterable[str], process: str = "") -> None:
    """`user` is the id of a conversation or a draft. The process need not hold these any more."""
    used = list(used)
    db.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?)", [(user, sha) for sha in used])
    query = "DELETE FROM holds WHERE owner = ? AND sha256 = ?"
    db.executemany(query, [(process, sha) for sha in used])


def of(db: sqlite3.Connection, user: str) -> set[str]:
    return {sha for (sha,) in db.execute("SELECT sha256 FROM uses WHERE conversation = ?", (user,))}


def change(db: sqlite3.Connection, user: str, used: set[str], process: str) -> None:
    """What a draft stops using goes back to the process, which may still have it in memory."""
    earlier = of(db, user)
    note(db, user, used - earlier, process)
    for sha256 in earlier - used:
        db.execute("DELETE FROM uses WHERE conversation = ? AND sha256 = ?", (user, sha256))
        db.execute(
            "INSERT OR IGNORE INTO holds SELECT ?1, ?2"
            " WHERE NOT EXISTS (SELECT 1 FROM uses WHERE sha256 = ?2)",
            (process, sha256),
        )


def gone_holders(db: sqlite3.Connection, database: Database) -> set[str]:
    owners = db.execute("SELECT DISTINCT owner FROM holds").fetchall()
    return {owner for (owner,) in owners if not database.is_alive(owner)}


def release(
    db: sqlite3.Connection, blobs: Blobs, leaving: Collection[str], *, sweep: bool = False
) -> None:
    """Remove the files that only these conversations, drafts and processes needed.

    With `sweep`, also old files that nothing accounts for, as a crash may leave.
    """
    needed, released, gone = _sort_out(db, leaving)
    # Files go first, which makes room for the rest on a full disk.
    stuck = [sha256 for sha256 in released - needed if not blobs.remove(sha256)]
    if sweep:
        blobs.sweep(needed)
    db.executemany("DELETE FROM uses WHERE conversation = ?", [(user,) for user in gone])
    db.executemany("DELETE FROM holds WHERE owner = ?", [(user,) for user in gone])
    db.execute("DELETE FROM uploads WHERE sha256 NOT IN (SELECT sha256 FROM uses)")
    # Held by no living process, they are tried again by the next one that closes.
    nobody = new_id()
    db.executemany("INSERT INTO holds VALUES (?, ?)", [(nobody, sha256) for sha256 in stuck])


def free_space(db: sqlite3.Connection, blobs: Blobs, leaving: Collection[str]) -> bool:
    """Remove the files that `release` would, and change no row. Tells whether there were any."""
    needed, released, _ = _sort_out(db, leaving)
    removed = [sha256 for sha256 in released - needed if blobs.remove(sha256)]
    return bool(removed)


def _sort_out(
    db: sqlite3.Connection, leaving: Collection[str]
) -> tuple[set[str], set[str], set[str]]:
    """The files of the users that stay, the files of those that go, and those that go."""
    # Schema 1 noted a draft's files under its chat, which may never have been sent.
    query = (
        "SELECT conversation, sha256, conversation IN (SELECT id FROM conversations"
        " UNION SELECT id FROM drafts UNION SELECT conversation FROM drafts) FROM uses"
        " UNION ALL SELECT owner, sha256, 1 FROM holds"
    )
    needed = set()
    released = set()
    gone = set()
    for user, sha256, exists in db.execute(query).fetchall():
        if exists and user not in leaving:
            needed.add(sha256)
        else:
            released.add(sha256)
            gone.add(user)
    return needed, released, gone
