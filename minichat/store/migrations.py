"""The schema, as numbered steps. A released step is never edited: add another."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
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
)
