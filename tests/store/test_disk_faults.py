"""A full disk, a read-only home, and databases that can't be used."""

import os
import sqlite3
import sys
from contextlib import closing, contextmanager

import pytest

from minichat.core.draft import Draft
from minichat.core.turns import Turn
from minichat.demo.script import Answer, Say
from minichat.store import conversations, drafts, erasing, history
from minichat.store.faults import NoRoom
from tests.support import samples
from tests.support.running import (
    chatting,
    configure,
    files_in,
    notices,
    run,
    saved_branch,
    say,
)
from tests.support.stored import attachment, keep, schema_1
from tests.support.systems import unix_files, unix_signals

# Root obeys file modes once it has lost CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH.
UNPRIVILEGED = """
import ctypes, os, sys
if os.geteuid() == 0:
    for capability in (1, 2):
        assert ctypes.CDLL(None).prctl(24, capability, 0, 0, 0) == 0  # PR_CAPBSET_DROP
    os.execv(sys.executable, [sys.executable, "-m", "minichat", *sys.argv[1:]])
"""


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


def room_for(size):
    # Python would keep a .pyc that the limit cut short, and every later import of it would fail.
    return f"""
import os, resource, sys
sys.dont_write_bytecode = True
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))
"""


@contextmanager
def read_only(home):
    modes = {path: path.stat().st_mode for path in (home, *home.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@unix_signals
def test_a_prompt_that_cannot_be_saved_is_not_sent(gateway):
    done = run("ask", "Hi", before=room_for(1000))
    assert done.returncode == 2 and "disk is full" in done.stderr and not gateway.requests
    assert run("ask", "Hi").returncode == 0


@unix_signals
def test_an_attachment_that_cannot_be_saved_leaves_nothing_behind(gateway, home, tmp_path):
    image = samples.png(tmp_path / "a.png", (400, 400), noisy=True)
    done = run("ask", "-a", image, before=room_for(200_000))
    assert done.returncode == 2 and "Free some space" in done.stderr
    assert not gateway.requests and not files_in(home / "attachments")


@unix_signals
def test_a_disk_that_fills_during_the_reply_still_gives_the_whole_answer(gateway):
    gateway.script(Answer(Say(text := "1234 " * 100_000), piece=5000))
    done = run("ask", "Hi", before=room_for(300_000))
    assert (done.returncode, done.stdout) == (0, text)
    assert done.stderr.count("disk is full") == 1
    assert [turn.status for turn in saved_branch()] == ["complete", "interrupted"]


@unix_signals
@pytest.mark.parametrize("room", [1000, 40_000])  # too little to open the log, and to fill it
def test_a_delete_with_no_room_for_its_journal_frees_attachments_and_asks_for_space(
    home, database, blobs, room
):
    own, shared = attachment(blobs, b"own"), attachment(blobs, b"shared")
    doomed = keep(database, "Doomed " * 20_000, files=(own, shared))
    keep(database, "Other", files=(shared,))
    database.close()
    before = database.path.read_bytes()
    done = run("delete", doomed.id, "--yes", before=room_for(room))
    assert done.returncode == 2 and "Free some space" in done.stderr
    assert "only the attachments were deleted" in done.stderr
    assert database.path.read_bytes() == before
    assert list(files_in(home / "attachments").values()) == [b"shared"]
    assert run("delete", doomed.id, "--yes").returncode == 0
    assert len(history.newest(database)) == 1


def test_a_delete_says_when_its_text_is_still_in_the_log(database, blobs):
    doomed = keep(database, "Doomed")
    assert not erasing.delete(database, blobs, keep(database, "First").id).in_log
    with database.reading() as db:
        db.execute("PRAGMA busy_timeout = 0")
    with closing(sqlite3.connect(database.path)) as reader:
        reader.executescript("BEGIN; SELECT * FROM turns")
        assert erasing.delete(database, blobs, doomed.id).in_log


def limit(database, pages):
    with database.reading() as db:
        db.execute(f"PRAGMA max_page_count = {pages}")


async def test_flush_saves_an_answer_and_a_draft_once_there_is_room_or_raises(gateway, database):
    gateway.script(Answer(Say(text := "1234 " * 100_000), piece=5000))
    async with chatting() as chat:
        await chat.workspace.stored(limit, 40)
        await say(chat, "One")
        chat._record.saver.write(drafts.save, "unsent", Draft(text))
        with pytest.raises(NoRoom):
            await chat.flush()
        await chat.workspace.stored(limit, 10_000)
        await chat.flush()
        assert (saved_branch()[1].status, saved_branch()[1].text) == ("complete", text)
    assert drafts.adopt(database, "unsent").text == text


@unix_files
def test_a_read_only_history_from_before_the_migration_can_be_read(home):
    conversation_id = schema_1(home / "history.db")
    with read_only(home):
        assert "水果" in run("export", conversation_id, before=UNPRIVILEGED).stdout


async def test_saving_catches_up_once_there_is_room_again(gateway):
    gateway.script(Answer(Say(text := "1234 " * 100_000), piece=5000))
    async with chatting() as chat:
        await chat.workspace.stored(limit, 40)
        await say(chat, "One")
        await chat.workspace.stored(limit, 10_000)
        await say(chat, "Two")
    assert len(notices(chat)) == 1 and "can still be copied" in notices(chat)[0]
    assert saved_branch() == chat.branch and chat.branch[1].text == text


@unix_files
@pytest.mark.skipif(sys.platform == "darwin" and os.geteuid() == 0, reason="root ignores modes")
def test_a_read_only_home_can_be_read_but_refuses_a_prompt(gateway, home, database):
    conversation = keep(database, "Earlier")
    conversation.add(cut := Turn("assistant", parent=conversation.tip, status="streaming"))
    conversations.save(database, conversation, {cut.id})
    database.close()
    before = files_in(home)
    with read_only(home):
        refused = run("ask", "-c", "Hi", before=UNPRIVILEGED)
        assert refused.returncode == 2 and "read-only" in refused.stderr and not gateway.requests
        assert "Earlier" in run("search", "earlier", before=UNPRIVILEGED).stdout
        assert run("ask", "-c", "--no-save", "Hi", before=UNPRIVILEGED).returncode == 0
    assert files_in(home) == before


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def overwritten(path):
    path.write_bytes(b"not a database " * 999)


def cut_short(path):
    os.truncate(path, 6000)


def garbled(path):
    path.write_bytes(path.read_bytes().replace(b'"Yes."', b'"\xff\xfe\xfd."'))


@pytest.mark.parametrize("spoil", [newer, overwritten, cut_short, garbled])
def test_a_database_that_cannot_be_used_is_named_and_left_as_it_is(gateway, home, database, spoil):
    keep(database, "Earlier")
    database.close()
    spoil(database.path)
    before = files_in(home)
    done = run("ask", "-c", "Hi")
    assert done.returncode == 2 and str(database.path) in done.stderr
    assert ("newer release" if spoil is newer else "damaged") in done.stderr
    assert files_in(home) == before and not gateway.requests
