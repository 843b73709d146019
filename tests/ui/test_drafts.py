import asyncio
import sqlite3
from contextlib import closing

from minichat.core.draft import Draft
from minichat.store import drafts, erasing, history
from minichat.store.database import Database
from tests.support.driving import texts
from tests.support.running import files_in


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
            await asyncio.sleep(0.3)  # for the write to begin
            for _ in range(2):
                await user.press("escape")
                await asyncio.sleep(0.02)
        await user.idle()
        assert (texts(user)[-1], user.view.panes.composer.text) == ("two", "")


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
        assert user.view.panes.composer.text == "unsent"
        await user.press("tab", "e", "!", "enter")
        await user.idle()
        assert (texts(user)[0], user.view.panes.composer.text) == ("first!", "unsent")


async def test_undoing_a_paste_that_needed_a_scroll_bar(start):
    async with start(size=(80, 24)) as user:
        await user.paste("line\n" * 30)
        await user.until(lambda: user.view.panes.composer.show_vertical_scrollbar)
        await user.press("ctrl+z", "a")
        assert user.view.panes.composer.text == "a"


async def test_continuing_names_the_drafts_that_it_does_not_open(start, home):
    with closing(Database(home / "history.db")) as ended:
        for n in range(12):
            drafts.save(ended, f"chat{n}", Draft(f"Idea{n}"))
    async with start(resume=True) as user:
        await user.sees("Idea11", "4 more unfinished chats", "“Idea3”", "“Idea0”")


async def delete_elsewhere(user, chat_id):
    await user.chat.flush()
    await user.app.workspace.stored(erasing.delete, user.app.workspace.blobs, chat_id)


def cleared(home):
    with closing(Database(home / "history.db")) as database, database.reading() as db:
        return {kept.draft.text for kept in drafts.read(db, "owner IS NULL")}


async def test_a_prompt_that_was_recalled_edited_and_cleared_goes_with_its_chat(start, home):
    async with start() as user:
        await user.say("qzx why")
        doomed = user.chat.conversation.id
        await user.press("up", *" not", "ctrl+c")
        await user.enter("/new")
        await user.until(lambda: not user.chat.branch)
        await user.press("up", "up", *" so", "ctrl+c")
        assert user.view.outbox.cleared[-1][1].text == "qzx why so"
        await user.press(*"why me", "ctrl+c")
        await user.press(*["up"] * 4, *["backspace"] * 7, *"why us", "ctrl+c")
        await delete_elsewhere(user, doomed)
    assert cleared(home) == {"why me", "why us"}
    assert b"qzx" not in b"".join(files_in(home).values())


async def test_a_draft_that_is_cleared_in_a_deleted_chat_is_not_stored(start, home):
    async with start() as user:
        await user.say("why")
        await user.press("tab", "e", *" not")
        await delete_elsewhere(user, user.chat.conversation.id)
        await user.press("ctrl+c")
    assert not cleared(home)


async def test_a_draft_that_was_cleared_before_a_restart_goes_with_its_chat(start, home):
    async with start() as user:
        await user.press(*"first try", "ctrl+c", *"second")
    async with start(resume=True) as user:
        await user.sees("second")
        await user.say("")
        await delete_elsewhere(user, user.chat.conversation.id)
    assert not cleared(home)
