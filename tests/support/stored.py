"""Conversations put straight into a database."""

import io
import sqlite3
from contextlib import closing
from pathlib import Path

from minichat.core.conversation import Conversation
from minichat.core.parts import Attachment, Reasoning, Text
from minichat.core.turns import Turn
from minichat.store import conversations
from minichat.transfer.importing.importer import import_all


def keep(database, prompt, answer="Yes.", reasoning="Hmm.", files=(), **fields):
    conversation = Conversation(**fields)
    asked = Turn("user", (*files, Text(prompt)))
    for turn in (asked, Turn("assistant", (Reasoning(reasoning), Text(answer)), asked.id)):
        conversation.add(turn)
        conversation.tip = turn.id
    conversations.save(database, conversation, conversation.turns)
    return conversation


def attachment(blobs, data, **fields):
    sha256, size = blobs.put(io.BytesIO(data))
    return Attachment("text", "notes.txt", sha256=sha256, size=size, **fields)


def schema_1(path):
    """Write the first release's sample history, and return the id of its conversation."""
    script = Path(__file__).parents[1] / "data" / "history-schema-1.sql"
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as old:
        old.executescript(script.read_text(encoding="utf-8") + "PRAGMA journal_mode = WAL;")
        return old.execute("SELECT id FROM conversations").fetchone()[0]


def import_file(database, blobs, path):
    """The id that a file with one chat gets."""
    (outcome,) = import_all(database, blobs, path)
    return outcome.id
