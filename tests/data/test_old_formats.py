"""The files here were written by releases 0.1.0 to 0.3.0. They are never regenerated."""

import base64
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import msgspec

from minichat.core.language import Phrase
from minichat.core.parts import Part
from minichat.store import conversations, drafts, history, spending
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.store.transcripts import Transcripts
from tests.support.stored import import_file

HERE = Path(__file__).parent
EXPORT = json.loads((HERE / "export-format-1.json").read_bytes())
EXPORT_2 = json.loads((HERE / "export-format-2.json").read_bytes())
EXPORT_030 = json.loads((HERE / "export-0.3.0.json").read_bytes())
SOUND = "3f3c16acfb9a969b35bfa80e3a8438a712998baae0b63e4adffb6cb8889c4508"


def kinds(conversation):
    return {type(part) for turn in conversation.turns.values() for part in turn.parts}


def plain(value):
    return json.loads(msgspec.json.encode(value))


def restored(folder, name):
    with closing(sqlite3.connect(folder / "history.db")) as old:
        old.executescript((HERE / name).read_text(encoding="utf-8"))
    return closing(Database(folder / "history.db"))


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
    with restored(tmp_path, "history-schema-1.sql") as database:
        (entry,) = history.search(database, "水果")
        conversation = conversations.load(database, entry.id)
        assert drafts.adopt(database, entry.id).text == "An unsent draft"
    *finished, crashed = conversation.turns.values()
    assert plain(finished) == EXPORT["turns"]
    assert kinds(conversation) == set(get_args(Part))
    assert (crashed.status, crashed.text) == ("interrupted", "Half an ans")
    assert not conversation.approvals  # its approval names no folder, so it asks again
    assert conversation.title == EXPORT["conversation"]["title"]


def test_a_format_2_export_opens_whole(home):
    blobs = Blobs(home / "attachments")
    with closing(Database(home / "history.db")) as database:
        new_id = import_file(database, blobs, HERE / "export-format-2.json")
        conversation = conversations.load(database, new_id)
    turns = list(conversation.turns.values())
    assert plain(turns) == EXPORT_2["turns"]
    for name in ("title", "created", "tip", "cache_key", "pinned", "archived", "tools_off"):
        assert plain(conversation)[name] == EXPORT_2["conversation"][name]
    video, document, folder, recording = turns[0].attachments
    assert [part.span for part in video.parts] == [(0, 17), (17, 34), None]
    assert all(isinstance(change, Phrase) for change in video.worded_changes)
    assert [part.kind for part in document.parts] == ["text", "image"]
    assert (folder.skipped[0].cause, recording.sound) == ("private", "transcribed")
    assert [turn.problem.cause for turn in turns if turn.problem] == ["cap", "server"]
    used = {part.sha256 for file in turns[0].attachments for part in file.parts}
    assert used == set(EXPORT_2["attachments"])
    for sha256, encoded in EXPORT_2["attachments"].items():
        assert blobs.read(sha256) == base64.b64decode(encoded)


def test_a_schema_2_database_opens_whole(tmp_path):
    with restored(tmp_path, "history-schema-2.sql") as database:
        (entry,) = history.search(database, "水果")
        assert (entry.folder, entry.pinned, entry.archived) == ("/tmp/fruit", True, True)
        conversation = conversations.load(database, entry.id)
        draft = drafts.adopt(database, entry.id)
        spent = spending.since(database, 0)
        heard = Transcripts(database).find(SOUND)
    turns = plain(list(conversation.turns.values()))
    # An export has all of a turn but the paths of the user's own files.
    video, _, folder, *_ = turns[0]["parts"]
    assert video.pop("original")["path"] == "/tmp/fruit/talk.mp4"
    assert folder["skipped"][0]["paths"].pop() == "notes/.env"
    assert turns == EXPORT_2["turns"]
    local = {"folder": "/tmp/fruit", "approvals": {"/tmp/fruit": ["read_file"]}}
    stored = plain(conversation)
    del stored["turns"]
    assert stored == EXPORT_2["conversation"] | local
    assert (draft.text, draft.pastes[0].text) == ("An unsent draft", "A long paste")
    assert [file.name for file in draft.attachments] == ["later.txt"]
    assert [(each.named, each.requests) for each in spent] == [("MiniMax-M4", 5)]
    assert heard[0].cues[0].text.startswith("Scripted line 1")


def test_an_export_with_stills_and_a_look_opens_whole(home):
    blobs = Blobs(home / "attachments")
    with closing(Database(home / "history.db")) as database:
        new_id = import_file(database, blobs, HERE / "export-0.3.0.json")
        turns = list(conversations.load(database, new_id).turns.values())
    assert plain(turns) == EXPORT_030["turns"]
    _, recording, letter = turns[0].attachments
    assert [(still.at, bool(still.region)) for still in recording.stills] == [
        (0.75, False),
        (3.75, True),
    ]
    assert letter.has_hidden and turns[2].results[0].images
    for sha256, encoded in EXPORT_030["attachments"].items():
        assert blobs.read(sha256) == base64.b64decode(encoded)


def test_a_history_with_a_project_opens_whole(tmp_path):
    with restored(tmp_path, "history-0.3.0.sql") as database:
        (entry,) = history.search(database, "flashes")
        conversation = conversations.load(database, entry.id)
        with database.reading() as db:
            stored = [json.loads(body) for (body,) in db.execute("SELECT body FROM turns")]
    turns = list(conversation.turns.values())
    assert plain(turns) == stored
    notes, recording, _ = turns[0].attachments
    assert (conversation.project.name, notes.source) == ("lease", "/tmp/lease/notes.md")
    assert notes.fingerprint and recording.original.path == "/tmp/lease/talk.mp4"
