"""Saying what is wrong with the history."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from minichat.core.errors import StoreError
from minichat.store import disks

ELSEWHERE = "set MINICHAT_HOME to another folder, or start with --no-save"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FULL = "can't be written: the disk is full or failing. Free some space"
_NO_LOCKS = (
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_IOERR_LOCK,
    sqlite3.SQLITE_IOERR_RDLOCK,
    sqlite3.SQLITE_IOERR_UNLOCK,
    sqlite3.SQLITE_IOERR_CHECKRESERVEDLOCK,
    sqlite3.SQLITE_IOERR_SHMLOCK,
    sqlite3.SQLITE_IOERR_SHMMAP,
)


class NoRoom(StoreError):
    """The disk is full."""


class Deleted(StoreError):
    """The conversation was deleted after this process opened it."""

    def __init__(self) -> None:
        super().__init__(
            "This chat was deleted elsewhere, so nothing more is saved in it. Start a new chat."
        )


def is_busy(error: sqlite3.Error) -> bool:
    return _code(error) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the errors of using a database into a StoreError that names the cause."""
    try:
        yield
    except OSError as error:
        kind, cause = StoreError, f"can't be used: {error.strerror}. Fix the folder's permissions"
        if error.errno in NO_ROOM:
            kind, cause = NoRoom, _FULL
        raise kind(f"The history in {path} {cause}, {ELSEWHERE}.") from error
    except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
        kind, code = StoreError, _code(error) & 0xFF
        busy = isinstance(error, sqlite3.Error) and is_busy(error)
        if _code(error) in _NO_LOCKS:
            cause = "can't be locked: its file system refuses locks. Mount it with locking on"
        elif busy and disks.is_network(path):
            cause = (
                "can't be locked: a program, perhaps on another computer, is using it, or its "
                "network file system refuses locks. Close that program, mount it with locking on"
            )
        elif busy:
            cause = "is locked by another program. Close that program"
        elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            kind, cause = NoRoom, _FULL
        elif code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            cause = "can't be written: it is read-only. Fix its permissions"
        else:
            cause = f"is damaged ({error}), and was left as it is. Move it aside"
        raise kind(f"The history in {path} {cause}, {ELSEWHERE}.") from error


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0)
