"""Space that is set aside so that the write-ahead log can always be moved into the database.

Without it, a log that fills the disk could never be emptied, and so no chat could be deleted.
"""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from minichat.store.disks import private

_STEP = 1 << 16
_SLACK = 1 << 22  # more than this beyond the need is given back


def fit(db: sqlite3.Connection, path: Path) -> None:
    """Before a commit, cover what the database file will have to grow by. Raises OSError."""
    if not os.path.exists(f"{path}-wal"):
        return
    db.execute("SAVEPOINT measured")  # makes the search index write what it has gathered
    (pages,), (page_size,) = (db.execute(f"PRAGMA page_{n}").fetchone() for n in ("count", "size"))
    needed, size = max(pages * page_size - path.stat().st_size, 0), 0
    with suppress(FileNotFoundError):
        size = _file(path).stat().st_size
    if needed <= size <= needed + _SLACK:
        return
    with open(_file(path), "ab", buffering=0, opener=private) as file:
        try:
            while file.tell() < needed:
                file.write(os.urandom(_STEP))  # some file systems store zeros in no space
            if size > needed:
                file.truncate(needed)
        except OSError:
            file.truncate(size)
            raise


def release(path: Path) -> None:
    with suppress(OSError):
        _file(path).unlink()


def _file(path: Path) -> Path:
    return path.with_name(f"{path.name}-reserve")
