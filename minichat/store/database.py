"""The SQLite file: opening it, and sharing it between threads and processes."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError
from minichat.core.language import phrase
from minichat.core.turns import new_id
from minichat.store import disks, migrations
from minichat.store.faults import explained, is_busy, or_elsewhere

_BUSY_SECONDS = 30
# In this mode the log's index is kept in memory, so it needs neither disk space nor a shared file.
_ALONE = "PRAGMA locking_mode = EXCLUSIVE"


class Database:
    """Owns this process's connections and its name. With `save` off, nothing is changed."""

    def __init__(self, path: Path, *, save: bool = True) -> None:
        self.path = path
        self.save = save
        # Each conversation as it was loaded, with only the ids of its turns. Its Saver takes
        # this, to tell what the process has changed since.
        self.last_read: dict[str, tuple[Conversation, frozenset[str]]] = {}
        self.name = new_id()
        self._idle: list[sqlite3.Connection] = []
        self._presence: sqlite3.Connection | None = None
        self._closed = False
        self._presence_lock = threading.Lock()
        self._live = path.parent / "live"

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Works also on a full or read-only disk, and on a schema that can't be migrated now."""
        with explained(self.path), self._connection(writing=False) as db, db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def reading_locked(self) -> Iterator[sqlite3.Connection]:
        """Keeps other writers out as `writing` does, but needs no free space."""
        with explained(self.path), self._connection(writing=False) as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        if not self.save:
            raise StoreError("The history can't be changed with --no-save. Start without it.")
        with explained(self.path), self._connection(writing=True) as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def empty_log(self) -> bool:
        """Old pages stay readable in the write-ahead log until it is cut back.

        False if another process is still reading them.
        """
        with explained(self.path), self._connection(writing=False) as db:
            busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy

    def owner(self) -> str:
        """This process's name. It holds a lock that the system drops however the process ends."""
        with self._presence_lock:
            if not self._presence:
                self._live.mkdir(mode=0o700, exist_ok=True)
                (self._live / self.name).touch(mode=0o600)
                presence = sqlite3.connect(self._live / self.name, check_same_thread=False)
                presence.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                self._presence = presence
        return self.name

    def is_alive(self, owner: str) -> bool:
        if owner == self.name:
            return True
        path = self._live / owner
        try:
            # Reading fails for as long as the owner holds its lock.
            read_only = f"{disks.uri(path)}?mode=ro"
            with closing(sqlite3.connect(read_only, timeout=0, uri=True)) as probe:
                probe.execute("PRAGMA schema_version")
        except sqlite3.Error:
            return path.exists()  # when in doubt, its work is left alone
        if self.save:
            with suppress(OSError):
                path.unlink()
        return False

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
        with self._presence_lock:
            if self._presence:
                self._presence.close()
                self._presence = None
                with suppress(OSError):
                    (self._live / self.name).unlink()

    @contextmanager
    def _connection(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        db = None
        with suppress(IndexError):
            db = self._idle.pop()
        if not db and self.save:
            try:
                db = self._open()
            except sqlite3.OperationalError as error:
                if writing or is_busy(error):
                    raise
        if not db:
            # Not kept: it may lock others out, and the next try may find room to migrate.
            with closing(self._open_as_it_is()) as db:
                yield db
            return
        try:
            yield db
        finally:
            self._idle.append(db)
            if self._closed:  # a thread goes on after its task is cancelled
                self.close()

    def _open(self) -> sqlite3.Connection:
        if not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        network = disks.is_network(self.path)
        if network:
            # A write-ahead log is coordinated through shared memory, which computers don't share.
            with closing(self._connect()) as db:
                db.execute(_ALONE)
                self._check(db)
                _set_journal(db, "DELETE")
        with _closed_on_error(self._connect()) as db:
            version = self._check(db)
            # Only when it is new: other computers may reach over a network what is local here.
            if not version and not network:
                _set_journal(db, "WAL")
            if version < migrations.VERSION:
                migrations.migrate(db)
            if db.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
                db.execute("PRAGMA synchronous = NORMAL")
            return db

    def _open_as_it_is(self) -> sqlite3.Connection:
        if not self.path.exists():
            return _empty()
        try:
            return self._open_to_read(alone=disks.is_network(self.path))
        except sqlite3.OperationalError as error:
            if is_busy(error):
                raise
            return self._open_to_read(alone=True)

    def _open_to_read(self, *, alone: bool) -> sqlite3.Connection:
        with _closed_on_error(self._connect()) as db:
            if alone:
                db.execute(_ALONE)
            if not self._check(db):
                db.close()
                return _empty()
            migrations.add_temporary_tables(db)
            return db

    def _connect(self) -> sqlite3.Connection:
        target = disks.uri(self.path)
        if not (os.access(self.path.parent, os.W_OK) or os.path.exists(f"{self.path}-wal")):
            # Even a reader creates the log's files, unless it is told that nothing will change.
            target += "?immutable=1"
        return sqlite3.connect(
            target, timeout=_BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False
        )

    def _check(self, db: sqlite3.Connection) -> int:
        """Set a connection up, and return the schema's version."""
        version = migrations.version(db)
        if version > migrations.VERSION:
            newer = phrase(
                "{path} is from a newer release of minichat, and was left as it is. "
                "Upgrade minichat.",
                path=self.path,
            )
            raise StoreError(or_elsewhere(newer))
        db.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY"
        )
        return version


@contextmanager
def _closed_on_error(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    try:
        yield db
    except BaseException:
        db.close()
        raise


def _empty() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None)
    migrations.migrate(db)
    return db


def _set_journal(db: sqlite3.Connection, mode: str) -> None:
    give_up = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute(f"PRAGMA journal_mode = {mode}").fetchall()
            return
        except sqlite3.OperationalError as error:
            # This one statement doesn't wait for a lock by itself.
            if not is_busy(error) or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
