"""What is deleted, cleared or never used leaves the disk."""

import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from minichat.core.draft import Draft, Paste
from minichat.store import drafts, erasing
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from tests.support.running import configure, files_in, run
from tests.support.stored import attachment, keep

PROMPT = "my qzxsecret is in the blue folder"
LONG = " ".join([PROMPT, *(f"step {n}" for n in range(20))])


@contextmanager
def window(home):
    database = Database(home / "history.db")
    blobs = Blobs(home / "attachments", database=database)
    yield database, blobs
    erasing.close(database, blobs)


def on_disk(home):
    return b"".join(files_in(home).values())


def stored_files(home):
    return set(files_in(home / "attachments").values())


def recalled(database):
    return {draft.text for _, draft in drafts.recall(database)}


@pytest.mark.parametrize(
    ("prompt", "copy"),
    [
        (PROMPT, Draft(PROMPT)),
        (PROMPT, Draft(f" {PROMPT}\n")),
        (PROMPT, Draft(pastes=(Paste(PROMPT),))),
        (LONG, Draft(LONG.replace("blue", "red"))),
        ("qzxsecret", Draft("qzxsecret")),
        ("我的密码是qzxsecret别告诉别人", Draft("我的密码是qzxsecret别告诉别人。")),
    ],
)
def test_delete_reaches_a_prompt_that_was_cleared_in_another_chat(home, prompt, copy):
    with window(home) as (database, blobs):
        doomed, other = keep(database, prompt), keep(database, "Other")
        drafts.save(database, other.id, copy)
        drafts.save(database, other.id, copy, cleared=True)
        drafts.save(database, other.id, Draft("my own idea"), cleared=True)
        drafts.save(database, other.id, Draft())
        erasing.delete(database, blobs, doomed.id)
        assert b"qzxsecret" not in on_disk(home)
        assert recalled(database) == {"Other", "my own idea"}


@pytest.mark.parametrize(
    ("prompt", "own"),
    [
        ("why", Draft("why does the budget not add up")),
        ("why does the budget not add up", Draft("why")),
        ("what is the capital of France", Draft("what is the capital of Spain")),
        ("为什么", Draft("为什么预算对不上")),
        ("👍", Draft("👎")),
        ("Summarise", Draft("Summarise", pastes=(Paste("Other minutes"),))),
        (LONG, Draft("My own question", pastes=(Paste(LONG),))),
    ],
)
def test_delete_spares_a_cleared_draft_that_is_no_copy(database, blobs, prompt, own):
    doomed = keep(database, prompt)
    drafts.save(database, "other", own, cleared=True)
    erasing.delete(database, blobs, doomed.id)
    assert [draft for _, draft in drafts.recall(database)] == [own]


def test_a_cleared_draft_is_no_copy_for_sharing_only_the_file_or_only_the_words(database, blobs):
    sent, other = attachment(blobs, b"sent"), attachment(blobs, b"other")
    doomed = keep(database, "Summarise", files=(sent,))
    spared = {Draft("Who wrote it?", (sent,)), Draft("Summarise", (other,))}
    for draft in (*spared, Draft("Summarise", (sent,)), Draft("", (sent,))):
        drafts.save(database, "other", draft, cleared=True)
    erasing.delete(database, blobs, doomed.id)
    assert {draft for _, draft in drafts.recall(database)} == spared
    assert blobs.read(sent.sha256) == b"sent"


def test_delete_spares_an_unsent_draft_only_if_it_adds_something(database, blobs, home):
    doomed = keep(database, PROMPT)
    with window(home) as (earlier, _):
        drafts.save(earlier, "one", Draft(PROMPT))
        drafts.save(earlier, "two", Draft(f"{PROMPT}. Why?"))
    erasing.delete(database, blobs, doomed.id)
    assert recalled(database) == {f"{PROMPT}. Why?"}


def test_a_cleared_draft_expires_with_its_file(database, home, monkeypatch):
    with window(home) as (mine, blobs):
        drafts.save(
            mine, "chat", Draft("qzxpassword", (attachment(blobs, b"qzxfile"),)), cleared=True
        )
    assert recalled(database) == {"qzxpassword"} and stored_files(home) == {b"qzxfile"}
    later = time.time() + 7 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert not recalled(database)
    with window(home):
        pass
    assert b"qzx" not in on_disk(home)


def test_cleared_drafts_can_be_removed_at_once(database, blobs, home):
    for text in ("qzxone", "qzxtwo"):
        drafts.save(database, "chat", Draft(text), cleared=True)
    drafts.save(database, "chat", Draft("Being typed"))
    assert erasing.forget_cleared(database, blobs, Draft("qzxone")) == 1
    assert recalled(database) == {"qzxtwo"}
    assert run("delete").returncode == run("delete", "--drafts").returncode == 2
    assert run("delete", "--drafts", "--yes").stderr.endswith("removed: 1.\n")
    assert b"qzx" not in on_disk(home) and b"Being typed" in on_disk(home)


def test_a_refused_ask_leaves_no_attachment(gateway, home, tmp_path):
    configure(gateway)
    (tmp_path / "good.txt").write_text("qzxfile")
    (tmp_path / "bad.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(99))
    assert run("ask", "-a", tmp_path / "good.txt", "-a", tmp_path / "bad.png").returncode == 2
    assert (home / "attachments").exists() and not stored_files(home)


def test_closing_drops_only_the_files_that_came_to_no_use(home):
    with window(home) as (database, blobs):
        attachment(blobs, b"cancelled")
        keep(database, "Hi", files=(attachment(blobs, b"1", more=(attachment(blobs, b"2"),)),))
        waiting, removed = attachment(blobs, b"waiting"), attachment(blobs, b"removed")
        drafts.save(database, "chat", Draft("", (waiting, removed)))
        drafts.save(database, "chat", Draft("", (waiting,)))
    assert stored_files(home) == {b"1", b"2", b"waiting"}


def test_a_file_stays_while_another_process_may_still_use_it(home):
    with window(home) as (_, slow):
        attachment(slow, b"shared")
        with window(home) as (database, blobs):
            sent = keep(database, "Hi", files=(attachment(blobs, b"shared"),))
            erasing.delete(database, blobs, sent.id)
            attachment(blobs, b"shared")
        assert stored_files(home) == {b"shared"}
    assert not stored_files(home)


def test_the_unused_file_of_a_crashed_process_is_dropped_by_the_next(home):
    with closing(Database(home / "history.db")) as crashed:
        attachment(Blobs(home / "attachments", database=crashed), b"unused")
    with window(home):
        assert stored_files(home)
    assert not stored_files(home)


def test_a_file_that_is_open_on_windows_is_removed_later(home, monkeypatch):
    def in_use(path, missing_ok=False):
        raise PermissionError(13, "It is being used by another process")

    with window(home) as (database, blobs), monkeypatch.context() as windows:
        doomed = keep(database, "Hi", files=(attachment(blobs, b"open"),))
        windows.setattr(Path, "unlink", in_use)
        erasing.delete(database, blobs, doomed.id)
        assert stored_files(home)
    assert not stored_files(home)
