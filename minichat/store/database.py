"""The SQLite file: opening it, sharing it between processes, and saying what is wrong with it."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from minichat.core.errors import StoreError
from minichat.core.turns import new_id
from minichat.store.migrations import MIGRATIONS

_BUSY_SECONDS = 30
_ELSEWHERE = "set MINICHAT_HOME to another folder, or start with --no-save"


class Database:
    """Each thread gets its own connection. With `save` off, nothing is created or changed."""

    def __init__(self, path: Path, save: bool = True) -> None:
        self.path, self.save = path, save
        self._connections: dict[int, sqlite3.Connection] = {}
        self._name = new_id()
        self._presence: sqlite3.Connection | None = None
        self._live = path.parent / "live"

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        if not self.save:
            raise StoreError("The history can't be changed with --no-save. Start without it.")
        with self._transaction("BEGIN IMMEDIATE") as db:
            yield db

    def empty_log(self) -> None:
        """Old pages stay readable in the write-ahead log until it is cut back."""
        with self._explained():
            self._connection().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def owner(self) -> str:
        """This process's name. It holds a lock that the system drops however the process ends."""
        if not self._presence:
            self._live.mkdir(mode=0o700, exist_ok=True)
            (self._live / self._name).touch(mode=0o600)
            self._presence = sqlite3.connect(self._live / self._name, check_same_thread=False)
            self._presence.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        return self._name

    def is_alive(self, owner: str) -> bool:
        if owner == self._name:
            return True
        path = self._live / owner
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=0)) as probe:
                probe.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        if self.save:
            with suppress(OSError):
                path.unlink()
        return False

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()
        if self._presence:
            self._presence.close()
            self._presence = None
            with suppress(OSError):
                (self._live / self._name).unlink()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._connection() as db:
            db.execute(begin)
            yield db

    def _connection(self) -> sqlite3.Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            db = self._connect()
            try:
                self._prepare(db)
            except BaseException:
                db.close()
                raise
            self._connections[thread] = db
        return self._connections[thread]

    def _connect(self) -> sqlite3.Connection:
        target = self.path.as_uri()
        if self.save and not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        elif not self.path.exists():
            target = ":memory:"
        elif not (os.access(self.path.parent, os.W_OK) or os.path.exists(f"{self.path}-wal")):
            # Even a reader creates the log's files, unless it is told that nothing will change.
            target += "?immutable=1"
        return sqlite3.connect(
            target, timeout=_BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False
        )

    def _prepare(self, db: sqlite3.Connection) -> None:
        if (version := _version(db)) > len(MIGRATIONS):
            raise StoreError(
                f"{self.path} is from a newer release of minichat, and was left as it is. "
                f"Upgrade minichat, {_ELSEWHERE}."
            )
        if version < len(MIGRATIONS):
            _migrate(db)
        db.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL"
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"can't be used: {error.strerror}. Fix the folder's permissions or space"
            raise StoreError(f"The history in {self.path} {cause}, {_ELSEWHERE}.") from error
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                cause = "can't be written: the disk is full or failing. Free some space"
            elif code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
                cause = "can't be written: it is read-only. Fix its permissions"
            elif code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                cause = "is locked by another program. Close that program"
            else:
                cause = f"is damaged ({error}), and was left as it is. Move it aside"
            raise StoreError(f"The history in {self.path} {cause}, {_ELSEWHERE}.") from error


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: sqlite3.Connection) -> None:
    give_up = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            break
        except sqlite3.OperationalError as error:
            # This one statement doesn't wait for a lock by itself.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Read again under the lock: another process may have been first.
        done = _version(db)
        for version, statements in enumerate(MIGRATIONS[done:], done + 1):
            for statement in statements:
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {version}")
