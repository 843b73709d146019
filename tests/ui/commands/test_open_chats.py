"""Chats that are open side by side."""

import asyncio

import pytest

from minichat.demo.script import Answer, Call, Refuse, Say, Think
from minichat.store import conversations
from minichat.store.faults import NoRoom
from minichat.ui.app import ChatApp
from minichat.ui.dialogs import approval
from tests.support.driving import sent
from tests.support.running import saved

STALLED = {"stall_after": 9}


async def test_a_reply_goes_on_behind_a_new_chat_and_its_tab_says_so(start, gateway):
    gateway.script(Answer(Think("hm " * 12), Say("The end."), rate=15), Refuse(400, 2013, "no"))
    async with start() as user:
        await user.enter("First")
        await user.sees("Thinking")
        assert "1 First" not in user.screen
        await user.press("ctrl+n")
        await user.sees("1 First", " 0:0", "▎2 New chat", "What's on your mind?")
        await user.sees("1 First ●")
        await user.press(*"Second", "enter", "alt+1")
        await user.sees("▎1 First", "The end.", "2 Second ✗")
        await user.click("2 Second")
        await user.sees("▎2 Second", "Failed")


async def test_each_chat_keeps_its_draft_parameters_and_reading_position(start, gateway):
    gateway.script(Answer(Say("".join(f"line {n}\n\n" for n in range(90)))))
    async with start() as user:
        await user.say("Long")
        await user.press("pageup", "pageup", *"one")
        before = user.view.panes.transcript.viewport.visible()[0][0]
        await user.press("ctrl+n", "shift+tab", *"two")
        assert (user.view.panes.composer.text, user.chat.route.params.effort) == ("two", "low")
        await user.press("ctrl+pageup")
        assert (user.view.panes.composer.text, user.chat.route.params.effort) == ("one", "max")
        assert user.view.panes.transcript.viewport.visible()[0][0] == before
    async with start(resume=True) as user:
        await user.until(lambda: [v.outbox.draft.text for v in user.app.views] == ["one", "two"])
        await user.sees("1 Long", "▎2 two")


async def test_an_approval_waits_in_its_own_chat(start, gateway, monkeypatch):
    monkeypatch.setattr(approval, "TYPING_PAUSE", 0)
    monkeypatch.setattr(approval, "SHOWN_FOR", 0)
    gateway.script(Answer(Think("wait " * 4), Call("list_files", {}), rate=20), Answer(Say("Done")))
    async with start(tools=True) as user:
        await user.enter("List")
        await user.press("ctrl+n")
        await user.sees("1 List ?")
        await user.type("yay")
        assert (user.view.panes.composer.text, len(sent(gateway))) == ("yay", 1)
        await user.press("alt+1")
        await user.sees("list the files in this folder?")
        await user.press("alt+2", "alt+1", "y")
        await user.sees("Done")


async def test_a_comparison_goes_on_behind(start, gateway):
    gateway.script(Answer(Say("A")), *[Answer(Say("lane words here"), rate=20)] * 2)
    async with start() as user:
        await user.say("Q")
        await user.enter("/compare low max")
        await user.sees("1 low")
        await user.press("ctrl+n")
        await user.sees("1 Q ●")
        await user.press("alt+1")
        await user.sees("1 low", "lane words here")


@pytest.mark.parametrize("keys", [("ctrl+q",), (*"/close", "enter")])
async def test_ending_a_live_reply_asks_first_and_keeps_what_came(start, gateway, keys):
    gateway.script(Answer(Say("half " * 20), **STALLED))
    async with start() as user:
        await user.enter("Go")
        await user.sees("half")
        await user.press(*keys)
        await user.sees("A reply is still coming")
        await user.press("enter")
        assert user.chat.busy
        chat = user.chat
        await user.press(*keys)
        await user.sees("A reply is still coming")
        user.app.screen.move_to(1)
        user.app.screen.act("enter")
        await user.until(lambda: not chat.busy or user.app._exit)
    (answer,) = [turn for turn in saved()[0].turns.values() if turn.role == "assistant"]
    assert answer.status == "interrupted" and answer.text.startswith("half")


async def test_a_closed_chat_keeps_its_draft_but_is_not_reopened(start):
    async with start() as user:
        await user.say("Old")
        await user.press(*"kept", "ctrl+n")
        await user.say("New")
        await user.enter("/close 1")
        await user.misses("1 Old")
    async with start(resume=True) as user:
        await user.press("ctrl+r", *"Old", "enter")
        await user.sees("▎2 Old")
        await user.until(lambda: user.view.panes.composer.text == "kept")
        assert len(user.app.views) == 2


@pytest.mark.parametrize("close", [True, False])
async def test_a_chat_opened_while_others_come_back_stays_shown(start, monkeypatch, close):
    async with start() as user:
        await user.say("Old")
        await user.press(*"kept", "ctrl+n")
        await user.say("New")
        if close:
            await user.enter("/close 1")
            await user.misses("1 Old")
    reopen, opened, done = ChatApp._reopen, asyncio.Event(), asyncio.Event()

    async def reopen_late(app, first, stay):
        await opened.wait()
        await reopen(app, first, stay=stay)
        done.set()

    monkeypatch.setattr(ChatApp, "_reopen", reopen_late)
    async with start(resume=True) as user:
        await user.press("ctrl+r", *"Old", "enter")
        await user.sees("▎2 Old", "kept")
        opened.set()
        await user.until(done.is_set)
        assert (user.chat.conversation.title, len(user.app.views)) == ("Old", 2)


async def test_opening_a_chat_twice_shows_the_one_that_is_open(start):
    async with start() as user:
        await user.say("Only")
        await user.press("ctrl+n", "ctrl+n", "ctrl+r", *"Only", "enter")
        await user.sees("▎1 Only", "2 New chat")
        assert len(user.app.views) == 2


async def test_an_idle_window_picks_up_another_before_it_sends(start, gateway):
    async with start() as user:
        await user.say("One")
        async with start(resume=True) as other:
            await other.say("Elsewhere")
        await user.say("Two")
    prompts = [turn.text for turn in saved()[0].branch(saved()[0].tip) if turn.role == "user"]
    assert prompts == ["One", "Elsewhere", "Two"] and b"Elsewhere" in sent(gateway)[-1].raw


@pytest.mark.parametrize("freed", [True, False])
async def test_quitting_saves_what_a_full_disk_refused_or_says_so(
    start, gateway, monkeypatch, freed
):
    def full(*_, **__):
        raise NoRoom("The disk is full.")

    gateway.script(Answer(Say("every word of it"), rate=20))
    async with start() as user:
        await user.enter("Go")
        await user.until(lambda: sent(gateway))
        with monkeypatch.context() as disk:
            disk.setattr(conversations, "write", full)
            await user.idle()
            await user.sees("The disk is full")
            if not freed:
                await user.press("ctrl+q")
                await user.sees("Not everything is saved", "Stay")
    assert list(saved()[0].turns.values())[-1].text == "every word of it"


async def test_a_tab_can_be_clicked_behind_a_dialog(start):
    async with start() as user:
        await user.say("Owls")
        await user.press("ctrl+n")
        await user.enter("/chats")
        await user.sees("Open chats")
        await user.pilot.click(offset=(4, 0))
        await user.sees("▎1 Owls")
