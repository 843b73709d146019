"""The history screen, /rename, /pin, /archive, /export and /usage."""

import asyncio
import threading
from contextlib import closing

import pytest

from minichat.chat.answering import uploader
from minichat.chat.history import usage
from minichat.chat.opening import latest_id
from minichat.demo.script import Answer, Refuse, Say, Think
from minichat.store import history
from minichat.store.database import Database
from tests.support import samples
from tests.support.driving import answers, sent
from tests.support.running import configure, run, saved
from tests.support.stored import keep


@pytest.fixture
def database(home):
    with closing(Database(home / "history.db")) as opened:
        yield opened


def listed(user):
    return [choice.label for choice in user.view.dialogs[0].choices] if user.view.dialogs else None


async def lists(user, *titles):
    await user.until(lambda: listed(user) == list(titles))


async def test_a_selection_is_pinned_archived_and_deleted(start, database):
    for title in ("Four", "Three", "Two", "One"):
        keep(database, title)
    async with start() as user:
        await user.press("ctrl+r", "down", "down", "ctrl+p")
        await lists(user, "Three", "One", "Two", "Four")
        await user.press("down", "tab", "tab")
        await user.sees("★ Three", "2 selected")
        await user.press("ctrl+e")
        await lists(user, "Three", "Four")
        await user.press("left")
        await lists(user, "One", "Two")
        await user.press("ctrl+a", "ctrl+d")
        await user.sees("Delete 2 chats?")
        await user.press("down", "enter")
        await user.sees("Deleted 2 chats", "Nothing is archived")
    assert [(chat.title, chat.pinned) for chat in saved()] == [("Three", True), ("Four", False)]


async def test_a_key_acts_on_no_chat_that_has_left_the_list(start, database):
    for title in ("Walrus", "Narwhal"):
        keep(database, title)
    async with start() as user:
        await user.press("ctrl+r", "tab", *"walrus", "ctrl+d")
        await user.sees("Delete “Walrus”?")


async def test_runs_of_ask_stand_apart_until_one_is_gone_on_with(
    start, gateway, database, tmp_path
):
    configure(gateway)
    chat = keep(database, "A real chat", "About a commit")
    diff = b"diff --git a/net.py b/net.py\n-old\n+new\n"
    await asyncio.to_thread(run, "ask", "Write a commit message", piped=diff, cwd=tmp_path)
    asked = saved()[0]
    assert (asked.title, asked.folder) == ("Write a commit message", str(tmp_path))
    async with start() as user:
        workspace = user.app.workspace
        assert (latest_id(workspace), latest_id(workspace, prefer_chats=True)) == (
            asked.id,
            chat.id,
        )
        await user.press("ctrl+r")
        await lists(user, "A real chat")
        await user.press(*"commit")
        await lists(user, "A real chat", "Write a commit message")
        await user.press("ctrl+u", "right")
        await lists(user, "Write a commit message")
        await user.press("enter")
        await user.sees("Write a commit message +")
        await user.say("Shorter")
        await user.press("ctrl+r")
        await lists(user, "Write a commit message", "A real chat")


async def test_the_list_narrows_to_the_folder_that_a_chat_was_started_in(start, database, tmp_path):
    keep(database, "Elsewhere", folder=str(tmp_path.parent / "other-project"))
    async with start() as user:
        await user.say("First here")
        await user.press("ctrl+n")
        await user.say("Second here")
        await user.press("ctrl+r", "ctrl+f")
        await user.sees("this folder")
        await user.press("enter")
        await lists(user, "Second here", "First here")
        await user.press("ctrl+f")
        await user.sees("Chats started in")
        await user.enter("other-project")
        await lists(user, "Elsewhere")


@pytest.mark.parametrize("width", [80, 160])
async def test_a_row_of_a_search_fills_the_width_with_the_matching_words(start, database, width):
    keep(database, "Seals", f"{'before ' * 99} the walrus {'after ' * 99}")
    async with start(size=(width, 24)) as user:
        await user.press("ctrl+r", *"walrus")
        await user.until(
            lambda: any("Seals" in r and "walrus" in r for r in user.screen.split("\n"))
        )
        # The preview, which loads in its own time, has the title too.
        row = next(row for row in user.screen.split("\n") if "Seals" in row and "walrus" in row)
        assert row.count("after") >= width // 32


async def test_pin_and_archive_toggle_and_outlast_the_next_message(start, database):
    async with start() as user:
        await user.enter("/pin")
        await user.sees("This chat is empty")
        await user.say("hi")
        for command, told in (("/pin", "Pinned"), ("/archive", "Moved"), ("/archive", "Taken out")):
            await user.enter(command)
            await user.sees(told)
        await user.say("more")
    (entry,) = history.newest(database)
    assert (entry.pinned, entry.archived) == (True, False)


async def test_rename_offers_the_models_title_from_what_is_not_left_out(start, gateway):
    answers(gateway, "Alpha", '# "Walrus facts"\n\nI hope that helps.')
    async with start(system="Be a pirate.") as user:
        await user.say("hi")
        user.chat.toggle_left_out(user.chat.branch[-1].id)
        await user.enter("/rename")
        await user.sees("The model offers “Walrus facts”")
        await user.press("enter")
        await user.sees("Walrus facts +")
        workspace = user.app.workspace
        assert (await workspace.stored(usage.report, {})).total.requests == 2
    assert b"Alpha" not in sent(gateway)[1].raw and b"pirate" not in sent(gateway)[1].raw
    assert [(chat.title, len(chat.turns)) for chat in saved()] == [("Walrus facts", 2)]


@pytest.mark.parametrize("comes", [True, False])
async def test_a_late_or_failed_offer_leaves_what_was_typed(start, gateway, monkeypatch, comes):
    gateway.script(Answer(Say("Alpha")), Answer(Say("Offered")) if comes else Refuse(400, 2013))
    async with start() as user:
        await user.say("hi")
        typed, handle = threading.Event(), gateway.handle
        monkeypatch.setattr(gateway, "handle", lambda request: typed.wait(20) and handle(request))
        await user.enter("/rename")
        await user.sees("Asking the model")
        await user.type(" there")
        typed.set()
        await user.sees("The model offers" if comes else "offered no title")
        await user.press("enter")
        await user.sees("hi there +")


async def test_export_is_named_by_the_title_and_can_leave_out_reasoning(start, gateway, tmp_path):
    gateway.script(Answer(Think("Private thought"), Say("Alpha")))
    async with start() as user:
        await user.say("~root: what/why?")
        await user.enter("/export --no-reasoning")
        await user.sees("Exported to")
    written = (tmp_path / "root what why.md").read_text()
    assert "Alpha" in written and "Private thought" not in written


async def test_usage_counts_a_compacted_chat_once_and_shows_the_quota(start, gateway):
    async with start() as user:
        answers(gateway, "Alpha", "Beta", "The gist")
        for text in ("one", "two", "/compact"):
            await user.say(text)
        report = await user.app.workspace.stored(usage.report, {})
        assert {name: sums.requests for name, sums in report.models.items()} == {"M3.1-Flash": 3}
        await user.enter("/usage")
        await user.sees("M3.1-Flash", "━", "Left of your plan", "72%")


async def test_a_delete_that_fails_says_so_though_its_chat_has_closed(start):
    def refuse_deletes(database):
        with database.writing() as db:
            db.execute(
                "CREATE TRIGGER fill BEFORE DELETE ON conversations"
                " BEGIN INSERT INTO holds VALUES ('', zeroblob(9000000)); END"
            )
            db.execute("PRAGMA max_page_count = 200")

    async with start() as user:
        await user.say("Hello")
        await user.enter("/delete")
        await user.sees("for good")
        await user.app.workspace.stored(refuse_deletes)
        await user.press("down", "enter")
        await user.sees("nothing was deleted")
    assert len(saved()) == 1


async def test_deleting_the_open_chat_deletes_its_upload(start, gateway, tmp_path, monkeypatch):
    monkeypatch.setattr(uploader, "UPLOAD_ABOVE", 100)
    samples.mp4(tmp_path / "clip.mp4")
    async with start() as user:
        await user.enter("/attach clip.mp4")
        await user.sees("clip.mp4")
        await user.say("Watch")
        assert gateway.uploads
        await user.enter("/delete")
        await user.sees("for good")
        await user.press("down", "enter")
        await user.until(lambda: not gateway.uploads)
    assert not saved()
