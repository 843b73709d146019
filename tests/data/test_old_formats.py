"""The files here were written by the first release. They are never regenerated."""

import base64
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import msgspec

from minichat.core.parts import Part
from minichat.store import conversations, drafts, history
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from tests.support.stored import import_file

HERE = Path(__file__).parent
EXPORT = json.loads((HERE / "export-format-1.json").read_bytes())


def kinds(conversation):
    return {type(part) for turn in conversation.turns.values() for part in turn.parts}


def plain(value):
    return json.loads(msgspec.json.encode(value))


def test_a_format_1_export_opens_whole(home):
    blobs = Blobs(home / "attachments")
    with closing(Database(home / "history.db")) as database:
        new_id = import_file(database, blobs, HERE / "export-format-1.json")
        conversation = conversations.load(database, new_id)
    assert plain(list(conversation.turns.values())) == EXPORT["turns"]
    assert kinds(conversation) == set(get_args(Part))
    for name in ("title", "created", "tip", "cache_key", "left_out", "stand_ins"):
        assert plain(conversation)[name] == EXPORT["conversation"][name]
    assert (conversation.params.system, conversation.params.temperature) == ("Be brief.", 0.5)
    for sha256, encoded in EXPORT["attachments"].items():
        assert blobs.read(sha256) == base64.b64decode(encoded)


def test_a_schema_1_database_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "history.db")) as old:
        old.executescript((HERE / "history-schema-1.sql").read_text(encoding="utf-8"))
    with closing(Database(tmp_path / "history.db")) as database:
        (entry,) = history.search(database, "水果")
        conversation = conversations.load(database, entry.id)
        assert drafts.adopt(database, entry.id).text == "An unsent draft"
    *finished, crashed = conversation.turns.values()
    assert plain(finished) == EXPORT["turns"]
    assert kinds(conversation) == set(get_args(Part))
    assert (crashed.status, crashed.text) == ("interrupted", "Half an ans")
    assert not conversation.approvals  # its approval names no folder, so it asks again
    assert conversation.title == EXPORT["conversation"]["title"]
