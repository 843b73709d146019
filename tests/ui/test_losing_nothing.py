"""Things done at awkward moments."""

import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from minichat.demo.gateway import Gateway
from minichat.demo.script import Answer, Call, Refuse, Say, Think
from minichat.demo.server import serve
from minichat.media import prepare
from minichat.store import conversations, erasing, history
from minichat.ui.screens import approval
from tests.support import samples
from tests.support.driving import sent


@pytest.fixture
def held_files(monkeypatch, tmp_path):
    """Files take until this event is set to convert."""
    samples.png(tmp_path / "a.png")
    release, real = threading.Event(), prepare.prepare
    monkeypatch.setattr(prepare, "prepare", lambda *a, **k: release.wait(20) and real(*a, **k))
    yield release
    release.set()


def texts(user):
    return [turn.text for turn in user.chat.branch]


async def test_the_focus_leaves_a_reasoning_pane_that_empties(start, gateway):
    gateway.script(Answer(Think("hm"), Say("A")), Answer(Say("B"), stall_after=1))
    async with start() as user:
        await user.say("go")
        await user.press("tab", "tab", "r")
        await user.sees("‹ 2/2 ›")
        await user.press("tab")
        assert user.view.focus_on is user.view.sidebar


@pytest.mark.parametrize("name", ["~nobodyx/a.md", "x" * 300 + ".md"])
async def test_an_export_to_a_bad_name_is_explained(start, name):
    async with start() as user:
        await user.say("hi")
        await user.enter(f"/export {name}")
        await user.sees("Can't write")


async def test_opening_an_old_chat_takes_the_general_key_to_no_other_host(start, monkeypatch):
    other = Gateway()
    with serve(other) as url:
        async with start(provider="custom", base_url=f"{url}/v1", model="m") as user:
            await user.say("elsewhere")
        monkeypatch.setenv("MINICHAT_API_KEY", "sk-meant-for-another-provider")
        async with start() as user:
            await user.press("ctrl+r")
            await user.sees("elsewhere")
            await user.press("enter")
            await user.sees("minichat · elsewhere")
            await user.say("again")
            await user.sees("Nothing was sent")
    assert len(other.requests) == 1


async def test_editing_a_paste_arms_none_of_it_and_a_typed_path_still_works(
    start, gateway, tmp_path
):
    (tmp_path / "secret.txt").write_text("swordfish")
    (tmp_path / "open.txt").write_text("marlin")
    async with start() as user:
        await user.paste("A @ B, read @secret.txt.")
        await user.press("backspace")
        await user.say(" and @open.txt")
    assert [word in sent(gateway)[0].raw for word in (b"swordfish", b"marlin")] == [False, True]


async def test_a_message_that_starts_like_a_command_is_kept(start):
    async with start() as user:
        await user.enter("/new endpoint returns 500")
        await user.sees("/new takes nothing after it")
        await user.press("ctrl+u")
        await user.enter("/system calls are slow")
        await user.press("up")
        assert user.view.composer.text == "/system calls are slow"


async def test_a_long_system_prompt_can_be_pasted(start):
    async with start() as user:
        await user.type("/system ")
        await user.paste("rule\n" * 60)
        await user.press("enter")
        assert (user.chat.route.params.system, user.view.outbox.draft.chips) == ("rule\n" * 60, [])


async def test_a_failed_compaction_leaves_no_trace(start, gateway):
    gateway.script(Answer(Say("A")), Answer(Say("B")), Refuse(400, 2013, "no"))
    async with start() as user:
        for text in ("one", "two", "/compact"):
            await user.say(text)
        await user.sees("Nothing was compacted")
        stored = await user.app.workspace.stored(conversations.load, user.chat.conversation.id)
        assert (
            [turn.text for turn in stored.turns.values()] == texts(user) == ["one", "A", "two", "B"]
        )


async def test_deleting_a_chat_spares_the_drafts_file(start, gateway, tmp_path):
    samples.png(tmp_path / "a.png")
    async with start() as user:
        await user.say("hi")
        await user.enter("/attach a.png")
        await user.sees("64×48")
        await user.enter("/delete")
        await user.enter("for good")
        await user.sees("Deleted")
        await user.say("look")
    assert b"image/png" in sent(gateway)[1].raw


async def test_a_chat_deleted_elsewhere_is_not_revived_by_a_key(start):
    async with start() as user:
        await user.say("hi")
        workspace = user.app.workspace
        await workspace.stored(erasing.delete, workspace.blobs, user.chat.conversation.id)
        await user.press("shift+tab")
        assert await workspace.stored(history.newest) == []


async def test_a_conversion_goes_on_behind_a_new_chat(start, held_files, gateway):
    async with start() as user:
        await user.enter("zebra @a.png")
        await user.sees("Sending zebra")
        await user.press("ctrl+n")
        await user.sees("[2 New chat]")
        held_files.set()
        await user.sees("zebra @a.png ●")
    assert b"image/png" in sent(gateway)[0].raw


async def test_esc_cancels_a_conversion_and_gives_the_text_back(start, held_files, gateway):
    async with start() as user:
        await user.enter("zebra @a.png")
        await user.sees("Sending zebra")
        await user.press("escape")
        await user.until(lambda: user.view.composer.text == "zebra @a.png")
        assert not (user.view.outbox.jobs or sent(gateway))
        held_files.set()


async def test_an_error_outlives_the_dialog_that_was_open(start, held_files, tmp_path):
    (tmp_path / "b.png").touch()
    async with start() as user:
        await user.enter("/attach b.png")
        await user.press("f1")
        held_files.set()
        await user.sees("empty")
        await user.press("escape")
        await user.sees("Ask anything", "empty")


async def test_typing_in_another_dialog_cannot_approve_a_tool(start, gateway, monkeypatch):
    gateway.script(Answer(Think("wait " * 8), Call("list_files", {}), rate=20))
    monkeypatch.setattr(approval, "TYPING_PAUSE", 1000)
    monkeypatch.setattr(approval, "SHOWN_FOR", 0)
    async with start(tools=True) as user:
        await user.paste("go")
        await user.press("enter", "ctrl+r", "b")
        await user.sees("Run list_files?")
        await user.press("a")
        assert not user.chat.conversation.approvals
        user.app.last_typed -= 2000
        await user.press("a")
        assert user.chat.conversation.approvals


async def test_a_queued_message_follows_the_answer_that_it_waited_for(start, gateway):
    gateway.script(Answer(Say("old")), Answer(Say("new " * 10), rate=20), Answer(Say("end")))
    async with start() as user:
        await user.say("q")
        await user.press(*"/retry", "enter")
        await user.sees("new")
        await user.press(*"more", "enter", "tab", "[")
        await user.idle()
        assert texts(user) == ["q", "new " * 10, "more", "end"]


async def test_an_edit_is_still_an_edit_after_a_restart(start):
    async with start() as user:
        await user.say("first")
        await user.press("tab", "e", "!")
    async with start(resume=True) as user:
        await user.sees("Editing an earlier prompt")
        await user.say("")
        assert texts(user)[::2] == ["first!"]


async def test_stopping_during_a_slow_write_neither_loses_nor_doubles_the_prompt(start, home):
    async with start() as user:
        await user.say("one")
        await user.app.workspace.stored(history.newest)
        with closing(sqlite3.connect(home / "history.db")) as blocker:
            blocker.execute("BEGIN IMMEDIATE")
            await user.enter("two")
            for _ in range(2):
                await user.press("escape")
                await asyncio.sleep(0.02)
        await user.idle()
        assert (texts(user)[-1], user.view.composer.text) == ("two", "")


async def test_typing_beside_a_huge_paste_does_not_write_it_again(start, home):
    async with start() as user:
        await user.paste("word " * 200_000)
        for letter in "abcdefghij":
            await user.type(letter)
            user.view.outbox.save()
        await user.app.workspace.stored(history.newest)
        assert (home / "history.db-wal").stat().st_size < 2_000_000
    async with start(resume=True) as user:
        await user.sees("Pasted text", "1 MB", "abcdefghij")


async def test_the_draft_returns_after_an_edit_is_cancelled_or_sent(start):
    async with start() as user:
        await user.say("first")
        await user.press(*"unsent", "tab", "e", "escape")
        assert user.view.composer.text == "unsent"
        await user.press("tab", "e", "!", "enter")
        await user.idle()
        assert (texts(user)[0], user.view.composer.text) == ("first!", "unsent")


async def test_leaving_a_comparison_returns_to_the_earlier_answer(start, gateway):
    gateway.script(Answer(Say("good")), *[Answer(Say("half " * 20), stall_after=6)] * 2)
    async with start() as user:
        await user.say("q")
        await user.enter("/compare low max")
        await user.sees("half")
        await user.press("escape")
        await user.idle()
        assert texts(user) == ["q", "good"]


async def test_another_key_disarms_the_quit(start):
    async with start() as user:
        await user.press("ctrl+c", "a", "backspace", "ctrl+c", "b")
        assert user.view.composer.text == "b"


async def test_undoing_a_paste_that_needed_a_scroll_bar(start):
    async with start(size=(80, 24)) as user:
        await user.paste("line\n" * 30)
        await user.until(lambda: user.view.composer.show_vertical_scrollbar)
        await user.press("ctrl+z", "a")
        assert user.view.composer.text == "a"
