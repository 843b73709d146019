"""The schema, as numbered steps. A released step is never edited: add another."""

import re
import sqlite3
from collections.abc import Callable

import msgspec

from minichat.core.parts import Reasoning, Text
from minichat.core.turns import Turn
from minichat.store import words

_OF_A_CHAT = "REFERENCES conversations (id) ON DELETE CASCADE"
# Schema 2 only adds tables, so that empty ones in memory can stand in for them.
_NEW_TABLES = {
    # Attachments that a process has stored, and that no conversation or draft uses yet.
    "holds": "(owner TEXT NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (owner, sha256))",
    # Chats whose reply was cut off by a crash, and that were not opened again since.
    "interrupted": f"(conversation TEXT PRIMARY KEY {_OF_A_CHAT})",
    # Copies of the fields of a conversation that the history is filtered by.
    "filing": f"(conversation TEXT PRIMARY KEY {_OF_A_CHAT},"
    " folder TEXT NOT NULL, pinned INTEGER NOT NULL, archived INTEGER NOT NULL,"
    " by_ask INTEGER NOT NULL)",
    # One row for each request that was paid for. `cost` is NULL where no price was known.
    "spending": f"(conversation TEXT NOT NULL {_OF_A_CHAT},"
    " turn TEXT NOT NULL, created REAL NOT NULL,"
    " provider TEXT NOT NULL, asked TEXT NOT NULL, named TEXT NOT NULL,"
    " input INTEGER NOT NULL, cached INTEGER NOT NULL, output INTEGER NOT NULL,"
    " reasoning INTEGER NOT NULL, cost REAL, PRIMARY KEY (conversation, turn))",
    # What was heard between two times of a file's sound, and the parts that were made from it.
    "transcripts": "(sound TEXT NOT NULL, start REAL NOT NULL, stop REAL NOT NULL,"
    " made REAL NOT NULL, cues BLOB NOT NULL, PRIMARY KEY (sound, start))",
    "transcript_ties": "(sound TEXT NOT NULL, start REAL NOT NULL, stop REAL NOT NULL,"
    " sha256 TEXT NOT NULL, PRIMARY KEY (sound, start, stop, sha256))",
}
# What `spending.note` would have written for the turns of schema 1. A damaged turn is passed over.
COUNT_SPENDING = """
    INSERT OR IGNORE INTO spending
    SELECT conversation, id, json_extract(turn, '$.created'),
        coalesce(json_extract(turn, '$.params.provider'), ''),
        coalesce(json_extract(turn, '$.origin.model'), ''), '',
        coalesce(json_extract(turn, '$.usage.input'), 0),
        coalesce(json_extract(turn, '$.usage.cached'), 0),
        coalesce(json_extract(turn, '$.usage.output'), 0),
        coalesce(json_extract(turn, '$.usage.reasoning'), 0),
        json_extract(turn, '$.cost')
    FROM (SELECT conversation, id, CAST(body AS TEXT) AS turn FROM turns WHERE owner IS NULL)
    WHERE CASE WHEN json_valid(turn)
        THEN json_extract(turn, '$.usage') IS NOT NULL OR json_extract(turn, '$.cost') END"""
_LEAK = re.compile(r"\s*(?:<((?:mm:)?think)>(.*?)(?:</\1>|\Z)|</(?:mm:)?think>)", re.DOTALL)


def _words_in_schema_1(turn: Turn) -> str:
    """What schema 1 indexed for a turn. Its entry can only be removed with these same words."""
    text = "".join(part.text for part in turn.parts if isinstance(part, Text))
    if turn.role != "assistant":
        return words.words_of(turn)
    thoughts = [part.text for part in turn.parts if isinstance(part, Reasoning)]
    if leak := _LEAK.match(text):
        text = text[leak.end() :]
        leaked = leak[2] or ""
        if leaked.strip() not in map(str.strip, thoughts):
            thoughts.append(leaked)
    return "\n".join([text, *thoughts, *(file.name for file in turn.attachments)])


def _index_again(db: sqlite3.Connection) -> None:
    """Gives what a whole rebuild would, far sooner: only answers with think tags differ."""
    query = (
        "SELECT n, body FROM turns"
        " WHERE role = 'assistant' AND owner IS NULL AND instr(body, CAST('think>' AS BLOB))"
    )
    for number, body in db.execute(query):
        try:
            turn = msgspec.json.decode(body, type=Turn)
        except ValueError:
            continue  # one damaged turn must not lock the user out of every other chat
        old = _words_in_schema_1(turn)
        new = words.words_of(turn)
        if sorted(old.split()) != sorted(new.split()):
            words.unindex(db, number, old)
            words.index(db, number, new)


MIGRATIONS: tuple[tuple[str | Callable[[sqlite3.Connection], None], ...], ...] = (
    (
        """CREATE TABLE conversations (
            n INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            title TEXT NOT NULL,
            updated REAL NOT NULL,
            body BLOB NOT NULL)""",
        "CREATE INDEX conversations_by_age ON conversations (updated)",
        # `owner` names the process that is still writing the turn.
        """CREATE TABLE turns (
            n INTEGER PRIMARY KEY,
            conversation TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
            id TEXT NOT NULL,
            role TEXT NOT NULL,
            owner TEXT,
            body BLOB NOT NULL,
            UNIQUE (conversation, id))""",
        "CREATE INDEX live_turns ON turns (owner) WHERE owner IS NOT NULL",
        """CREATE TABLE pieces (
            n INTEGER PRIMARY KEY,
            turn INTEGER NOT NULL REFERENCES turns (n) ON DELETE CASCADE,
            body BLOB NOT NULL)""",
        "CREATE INDEX pieces_by_turn ON pieces (turn)",
        """CREATE TABLE drafts (
            id TEXT PRIMARY KEY,
            conversation TEXT NOT NULL,
            owner TEXT,
            updated REAL NOT NULL,
            body BLOB NOT NULL)""",
        # Apart from the draft, so that typing beside a huge paste doesn't write it again.
        """CREATE TABLE draft_pastes (
            draft TEXT PRIMARY KEY REFERENCES drafts (id) ON DELETE CASCADE,
            fingerprint INTEGER NOT NULL,
            body BLOB NOT NULL)""",
        """CREATE TABLE uses (
            conversation TEXT NOT NULL,
            sha256 TEXT NOT NULL,
            PRIMARY KEY (conversation, sha256)) WITHOUT ROWID""",
        """CREATE TABLE uploads (
            sha256 TEXT NOT NULL,
            account TEXT NOT NULL,
            file_id TEXT NOT NULL,
            expires REAL NOT NULL,
            PRIMARY KEY (sha256, account)) WITHOUT ROWID""",
        # A row is a turn's `n`, or minus a conversation's `n` for its title.
        "CREATE VIRTUAL TABLE words USING fts5 (text, content='', columnsize=0, prefix=2)",
    ),
    (
        *(f"CREATE TABLE {name} {columns} WITHOUT ROWID" for name, columns in _NEW_TABLES.items()),
        # From here on, `uses.conversation` may also be the id of a draft.
        "CREATE INDEX uses_by_hash ON uses (sha256)",
        "DELETE FROM uploads",  # their `account` was a weak hash of the key
        _index_again,
        COUNT_SPENDING,
        "CREATE INDEX spending_by_time ON spending (created, turn)",
    ),
)
VERSION = len(MIGRATIONS)


def version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Run the missing steps, all or none."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Read under the lock: another process may have been first.
        for steps in MIGRATIONS[version(db) :]:
            for step in steps:
                if isinstance(step, str):
                    db.execute(step)
                else:
                    step(db)
        db.execute(f"PRAGMA user_version = {VERSION}")


def add_temporary_tables(db: sqlite3.Connection) -> None:
    """Let today's queries run on a schema that can't be migrated now, without changing it."""
    if version(db) < VERSION:
        for name, columns in _NEW_TABLES.items():
            # A temporary table can't refer to one in the file.
            db.execute(f"CREATE TEMP TABLE {name} {columns.replace(_OF_A_CHAT, '')}")
