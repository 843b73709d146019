"""Videos that a provider's File API already has."""

import sqlite3
import time

from msgspec import Struct

from minichat.store.database import Database

_DAY = 24 * 3600
_LIFE_SECONDS = 6 * _DAY  # a day short of the week that uploads are said to last


class Upload(Struct, frozen=True):
    account: str  # names a host and a key, as `KeyHosts.account` does
    file_id: str


def still_there(db: sqlite3.Connection) -> set[Upload]:
    """All that a provider may still have."""
    query = "SELECT account, file_id FROM uploads WHERE expires > ?"
    return {Upload(*row) for row in db.execute(query, (time.time() - _DAY,))}


def find(database: Database, sha256: str, account: str) -> str | None:
    with database.reading() as db:
        query = "SELECT file_id FROM uploads WHERE sha256 = ? AND account = ? AND expires > ?"
        row = db.execute(query, (sha256, account, time.time())).fetchone()
    return str(row[0]) if row else None


def remember(database: Database, sha256: str, account: str, file_id: str) -> None:
    with database.writing() as db:
        row = (sha256, account, file_id, time.time() + _LIFE_SECONDS)
        db.execute("INSERT OR REPLACE INTO uploads VALUES (?, ?, ?, ?)", row)
