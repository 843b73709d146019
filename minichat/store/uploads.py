"""Videos that a provider's File API already has."""

import time

from minichat.store.database import Database

_LIFE_SECONDS = 6 * 24 * 3600  # a day short of the week that uploads are said to last


def find(database: Database, sha256: str, account: str) -> str | None:
    with database.reading() as db:
        query = "SELECT file_id FROM uploads WHERE sha256 = ? AND account = ? AND expires > ?"
        row = db.execute(query, (sha256, account, time.time())).fetchone()
    return str(row[0]) if row else None


def remember(database: Database, sha256: str, account: str, file_id: str) -> None:
    with database.writing() as db:
        row = (sha256, account, file_id, time.time() + _LIFE_SECONDS)
        db.execute("INSERT OR REPLACE INTO uploads VALUES (?, ?, ?, ?)", row)
