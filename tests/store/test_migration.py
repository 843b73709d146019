"""Histories that release 0.1.0 wrote."""

import sqlite3
from contextlib import closing

import msgspec
import pytest

from minichat.core.parts import Reasoning, Text
from minichat.core.turns import Turn
from minichat.store import conversations, drafts, history, words
from minichat.store.database import Database
from tests.support.running import chatting, configure, files_in, saved, say
from tests.support.stored import schema_1


def add(path, conversation_id, turn, indexed=""):
    with closing(sqlite3.connect(path)) as db, db:
        row = (conversation_id, turn.id, turn.role, msgspec.json.encode(turn))
        query = "INSERT INTO turns (conversation, id, role, body) VALUES (?, ?, ?, ?)"
        words.index(db, db.execute(query, row).lastrowid, indexed)


def vocabulary(db):
    db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab (main, words, row)")
    return db.execute("SELECT * FROM terms").fetchall()


def rebuild_index(db):
    db.execute("INSERT INTO words (words) VALUES ('delete-all')")
    for row, title in db.execute("SELECT -n, title FROM conversations"):
        words.index(db, row, title)
    for row, body in db.execute("SELECT n, body FROM turns WHERE owner IS NULL"):
        words.index(db, row, words.words_of(conversations.decode_turn(body)))


def test_the_index_becomes_what_a_rebuild_gives_and_uploads_are_erased(database, home):
    chat = schema_1(database.path)
    for parts, indexed in (
        ((Text("<think>plan</think> answer"),), "answer\nplan"),
        ((Reasoning("twice"), Text("<mm:think>twice</mm:think>once")), "once\ntwice"),
        ((Text("late</think>tag"),), "late</think>tag\n"),
        ((Text(" </think>closed"),), "closed\n"),
        ((Text("<think>never closed"),), "\nnever closed"),
    ):
        add(database.path, chat, Turn("assistant", parts), indexed)
    with closing(sqlite3.connect(database.path)) as db, db:
        db.execute("INSERT INTO uploads VALUES ('0', 'qzxaccount', 'id', 0)")
    with database.writing() as db:
        migrated = vocabulary(db)
        rebuild_index(db)
        assert migrated == vocabulary(db)
    database.close()
    assert b"qzxaccount" not in b"".join(files_in(home).values())


def test_without_saving_it_is_read_and_not_migrated(home):
    chat = schema_1(home / "history.db")
    before = files_in(home)
    with closing(Database(home / "history.db", save=False)) as database:
        assert [entry.id for entry in history.search(database, "水果")] == [chat]
        assert [left.id for left in drafts.left_open(database)] == [chat]
        assert conversations.load(database, chat).turns and drafts.recall(database)
    assert files_in(home) == before


@pytest.mark.parametrize("tip", ["answer", "missing"])
async def test_orphans_and_a_missing_tip_lose_no_turn(gateway, database, tip):
    configure(gateway)
    chat = schema_1(database.path)
    add(database.path, chat, Turn("assistant", (Text("Answer"),), "prompt", "answer"))
    add(database.path, chat, Turn("user", (Text("Orphan"),), "missing", "prompt"))
    with closing(sqlite3.connect(database.path)) as db, db:
        body = msgspec.json.encode(
            {"id": chat, "created": 1, "updated": 1, "cache_key": "k", "tip": tip}
        )
        db.execute("UPDATE conversations SET body = ?", (body,))
        (count,) = db.execute("SELECT count(*) FROM turns").fetchone()
    async with chatting(resume=True) as opened:
        assert [turn.text for turn in opened.branch] == ["Orphan", "Answer"]
        assert await opened._record.saver.news() is None
        assert (await say(opened, "More")).status == "complete"
    assert len(saved()[0].turns) == count + 2
