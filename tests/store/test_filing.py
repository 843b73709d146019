"""Titles, pins, the archive, folders, and deleting a selection."""

import os

import pytest

from minichat.core.conversation import title_from
from minichat.core.draft import Draft, Paste
from minichat.core.parts import Attachment
from minichat.core.turns import Turn
from minichat.store import conversations, erasing, history
from minichat.store.history import CHATS, Only
from tests.support.running import files_in, run, run_json
from tests.support.stored import keep, schema_1

DIFF = Paste("diff --git a/net.py b/net.py\n-old\n+new\n")
CHART = Attachment("image", "chart.png")


def titles(database, only):
    return [entry.title for entry in history.newest(database, only=only)]


@pytest.mark.parametrize(
    ("draft", "title"),
    [
        (Draft("Review this", pastes=(DIFF,)), "Review this"),
        (Draft(pastes=(DIFF,)), "Text of 3 lines"),
        (Draft(attachments=(CHART,), pastes=(DIFF,)), "chart.png"),
        (Draft("What changed?", (CHART,)), "What changed? · chart.png"),
        (Draft("Explain @chart.png", (CHART,)), "Explain @chart.png"),
        (Draft("a" * 55, (CHART,)), "a" * 55),
        (Draft(pastes=(Paste("What is 2 + 2?\n"),)), "What is 2 + 2?"),
        (Draft("Two\nlines"), "Two lines"),
    ],
)
def test_a_title_is_what_was_typed_and_attached(draft, title):
    prompt = Turn("user", draft.parts())
    assert title_from(prompt) == title and Draft.of(prompt) == draft


def test_marks_filter_the_list_and_the_search_and_move_nothing(database):
    ids = [keep(database, f"Walrus {n}", by_ask=n == 3).id for n in range(4)]
    history.mark(database, ids[:2], {"pinned": True})
    history.mark(database, [ids[1], "gone"], {"archived": True})
    assert [entry.id for entry in history.newest(database)] == ids[::-1]
    assert titles(database, CHATS) == ["Walrus 2", "Walrus 0"]
    assert titles(database, Only(pinned=True)) == ["Walrus 1", "Walrus 0"]
    assert [e.id for e in history.search(database, "yes", only=Only(by_ask=True))] == ids[3:]
    assert conversations.load(database, ids[1]).archived
    history.mark(database, ids, {"archived": False})
    assert titles(database, Only(archived=True)) == []


def test_a_chat_of_the_first_release_is_a_chat_and_can_be_pinned(database):
    chat = schema_1(database.path)
    assert [entry.id for entry in history.newest(database, only=CHATS)] == [chat]
    history.mark(database, [chat], {"pinned": True})
    assert history.entry(database, chat).pinned


def test_a_folder_takes_in_those_below_it_and_not_its_namesakes(database, tmp_path):
    for name in ("app", os.path.join("app", "src"), "app2", "a_p"):
        keep(database, name, folder=str(tmp_path / name))
    assert len(titles(database, Only(str(tmp_path / "app")))) == 2
    assert titles(database, Only(str(tmp_path / "a_p"))) == ["a_p"]
    assert history.folders(database)[0] == (str(tmp_path / "a_p"), 1)
    (tmp_path / "app2").mkdir()
    (row,) = run_json("list", "--folder", ".", cwd=tmp_path / "app2")[1]
    assert (row["title"], row["folder"]) == ("app2", str(tmp_path / "app2"))


def test_a_selection_is_deleted_without_a_trace_and_with_one_merge(database, blobs, home):
    doomed = [keep(database, f"qzx{n}", f"qzxanswer{n}").id for n in range(30)]
    spared = keep(database, "Spared")
    with database.reading() as db:
        db.set_trace_callback((statements := []).append)
    erasing.delete(database, blobs, *doomed)
    assert sum("'optimize'" in statement for statement in statements) == 1
    assert b"qzx" not in b"".join(files_in(home).values())
    assert [entry.id for entry in history.search(database, "yes")] == [spared.id]


def test_one_unknown_id_deletes_nothing(database):
    ids = [keep(database, f"Chat {n}").id for n in range(3)]
    assert run("delete", ids[0], "zzz", "--yes").returncode == 2
    assert run("delete", ids[1], ids[2], ids[2][:8], "--yes").returncode == 0
    assert titles(database, Only()) == ["Chat 0"]
