"""Saying what is wrong with the history."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from minichat.core.errors import StoreError
from minichat.core.language import joined, phrase
from minichat.store import disks

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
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
            phrase(
                "This chat was deleted elsewhere, so nothing more is saved in it. Start a new chat."
            )
        )


def is_busy(error: Exception) -> bool:
    return _primary_code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the errors of using a database into a StoreError that names the cause."""
    try:
        yield
    except (OSError, sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
        kind = NoRoom if _is_full(error) else StoreError
        raise kind(or_elsewhere(_cause(error, path))) from error


def or_elsewhere(message: str) -> str:
    """Add the advice that holds for every history that can't be used."""
    return joined(
        " ", [message, phrase("Or set MINICHAT_HOME to another folder, or start with --no-save.")]
    )


def _is_full(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in NO_ROOM
    if _code(error) in _NO_LOCKS:
        return False
    return _primary_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def _cause(error: Exception, path: Path) -> str:
    if _is_full(error):
        return phrase(
            "The history in {path} can't be written: the disk is full or failing. Free some space.",
            path=path,
        )
    if isinstance(error, OSError):
        return phrase(
            "The history in {path} can't be used: {cause}. Fix the folder's permissions.",
            path=path,
            cause=error.strerror,
        )
    if _code(error) in _NO_LOCKS:
        return phrase(
            "The history in {path} can't be locked: its file system refuses locks. "
            "Mount it with locking on.",
            path=path,
        )
    if is_busy(error) and disks.is_network(path):
        return phrase(
            "The history in {path} can't be locked: a program, perhaps on another computer, is "
            "using it, or its network file system refuses locks. "
            "Close that program, or mount it with locking on.",
            path=path,
        )
    if is_busy(error):
        return phrase(
            "The history in {path} is locked by another program. Close that program.", path=path
        )
    if _primary_code(error) in (
        sqlite3.SQLITE_READONLY,
        sqlite3.SQLITE_CANTOPEN,
        sqlite3.SQLITE_PERM,
    ):
        return phrase(
            "The history in {path} can't be written: it is read-only. Fix its permissions.",
            path=path,
        )
    return phrase(
        "The history in {path} is damaged ({error}), and was left as it is. Move it aside.",
        path=path,
        error=error,
    )


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0)


def _primary_code(error: Exception) -> int:
    """SQLite keeps the kind of an error in the low byte of its code, and the detail above it."""
    return _code(error) & 0xFF
