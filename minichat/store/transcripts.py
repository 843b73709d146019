"""What a speech server has transcribed, so that no sound is paid for twice.

A stretch is *tied* to the stored parts that were made from it. It goes when the last chat or draft
that uses one is erased. One that nothing came to use, as after a failure, goes after a week.
"""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from minichat.core.errors import StoreError
from minichat.core.work import Shared
from minichat.store.database import Database

_UNUSED_SECONDS = 7 * 24 * 3600
_TIES = (
    "SELECT 1 FROM transcript_ties AS tie WHERE tie.sound = transcripts.sound"
    " AND tie.start < transcripts.stop AND tie.stop > transcripts.start"
)
_UNUSED = f"NOT EXISTS ({_TIES} AND tie.sha256 IN (SELECT sha256 FROM uses))"


class Cue(NamedTuple):
    """One timed line, in seconds of the user's file."""

    start: float
    end: float
    text: str


class Stretch(NamedTuple):
    """All that is said between two times."""

    start: float
    end: float
    cues: list[Cue]


class Transcripts(Shared):
    """Owns the stretches that aren't in the database: with `save` off, or on a full disk.

    `sound` names one file's sound as one server's model hears it.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unsaved: dict[str, list[Stretch]] = defaultdict(list)

    def find(self, sound: str) -> list[Stretch]:
        query = "SELECT start, stop, cues FROM transcripts WHERE sound = ?"
        with self._database.reading() as db:
            rows = db.execute(query, (sound,)).fetchall()
        saved = [
            Stretch(start, end, msgspec.json.decode(cues, type=list[Cue]))
            for start, end, cues in rows
        ]
        return saved + self._unsaved[sound]

    def add(self, sound: str, stretch: Stretch) -> None:
        row = sound, stretch.start, stretch.end, time.time(), msgspec.json.encode(stretch.cues)
        # Another chat or process may have been transcribing the same sound meanwhile.
        query = (
            "INSERT INTO transcripts SELECT ?1, ?2, ?3, ?4, ?5 WHERE NOT EXISTS"
            " (SELECT 1 FROM transcripts WHERE sound = ?1 AND start < ?3 AND stop > ?2)"
        )
        try:
            with self._database.writing() as db:
                db.execute(query, row)
        except StoreError:
            self._unsaved[sound].append(stretch)

    def tie(self, sound: str, span: tuple[float, float], sha256: str) -> None:
        query = "INSERT OR IGNORE INTO transcript_ties VALUES (?, ?, ?, ?)"
        with suppress(StoreError), self._database.writing() as db:
            db.execute(query, (sound, *span, sha256))


def any_expired(db: sqlite3.Connection) -> bool:
    query = f"SELECT 1 FROM transcripts WHERE made < ? AND {_UNUSED}"
    return bool(db.execute(query, (time.time() - _UNUSED_SECONDS,)).fetchone())


def forget(db: sqlite3.Connection, erased: Iterable[str]) -> None:
    """Remove what has expired, and what only the parts with these hashes needed."""
    query = f"DELETE FROM transcripts WHERE EXISTS ({_TIES} AND tie.sha256 = ?) AND {_UNUSED}"
    db.executemany(query, [(sha256,) for sha256 in erased])
    query = f"DELETE FROM transcripts WHERE made < ? AND {_UNUSED}"
    db.execute(query, (time.time() - _UNUSED_SECONDS,))
    db.execute(
        "DELETE FROM transcript_ties WHERE sha256 NOT IN (SELECT sha256 FROM uses"
        " UNION SELECT sha256 FROM holds)"
    )
