import subprocess
import sys
from contextlib import closing

from minichat.chat.history.reopening import to_reopen
from minichat.core.draft import Draft, Paste
from minichat.core.parts import Attachment
from minichat.core.turns import Turn
from minichat.store import conversations, drafts
from minichat.store.database import Database
from tests.support.stored import keep

TYPING = """
import pathlib, sys
from minichat.core.draft import Draft
from minichat.store import database, drafts
opened = database.Database(pathlib.Path(sys.argv[1]))
drafts.save(opened, "new", Draft("half a thou"))
print(flush=True)
input()
"""


def leave(database, conversation_id, draft):
    with closing(Database(database.path)) as earlier:
        drafts.save(earlier, conversation_id, draft)


def test_a_draft_is_taken_over_once_and_only_after_its_process_died(database):
    command = [sys.executable, "-c", TYPING, database.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert not drafts.adopt(database, "mine") and not drafts.recall(database)
        process.kill()
    assert drafts.adopt(database, "mine").text == "half a thou"
    with closing(Database(database.path)) as third:
        assert not drafts.adopt(third, "theirs")


def test_a_draft_waits_whole_in_its_own_conversation(database):
    conversation = keep(database, "Hello")
    draft = Draft("Hi @a", (Attachment("image", "a.png", sha256="0" * 64),), (Paste("p"),), (3,))
    leave(database, conversation.id, draft)
    assert not drafts.adopt(database, "another")
    assert drafts.adopt(database, conversation.id) == draft


def test_a_cleared_draft_is_recalled_with_the_prompts_but_not_restored(database):
    keep(database, "Sent")
    drafts.save(database, "new", Draft("Cleared"), cleared=True)
    assert not drafts.adopt(database, "new")
    assert {draft.text for _, draft in drafts.recall(database)} == {"Sent", "Cleared"}


def test_no_save_leaves_a_draft_for_a_window_that_can_keep_it(database):
    leave(database, "new", Draft("Waiting"))
    with closing(Database(database.path, save=False)) as unsaved:
        assert not drafts.adopt(unsaved, "mine")
    assert drafts.adopt(database, "mine").text == "Waiting"


def test_every_chat_that_a_process_left_open_is_found(database):
    typing, streaming, _ = (keep(database, text) for text in ("Typing", "Streaming", "Idle"))
    with closing(Database(database.path)) as earlier:
        streaming.add(live := Turn("assistant", parent=streaming.tip, status="streaming"))
        conversations.save(earlier, streaming, {live.id})
        for chat in (typing.id, "new1", "new2"):
            drafts.save(earlier, chat, Draft(f"In {chat}"))
        assert not drafts.left_open(database)
    left = [(streaming.id, True), (typing.id, True), ("new1", False), ("new2", False)]
    for _ in range(2):
        assert [(chat.id, chat.stored) for chat in drafts.left_open(database)] == left
        conversations.recover(database)
    found = [drafts.adopt(database, chat, or_unsent=False).text for chat, _ in left]
    assert found == ["", f"In {typing.id}", "In new1", "In new2"]
    assert not drafts.left_open(database)


def test_the_drafts_of_two_windows_on_one_chat_both_come_back(database):
    leave(database, "chat", Draft("One"))
    leave(database, "chat", Draft("Two"))
    assert drafts.adopt(database, "chat").text == "One\n\nTwo"


def test_a_closed_chat_gives_its_draft_back_when_it_is_opened_again(database):
    drafts.save(database, "chat", Draft("Later"))
    drafts.put_down(database, "chat")
    assert drafts.adopt(database, "chat").text == "Later" and not drafts.left_open(database)


def test_the_unfinished_chats_that_are_not_reopened_are_named(database):
    sent = keep(database, "Sent", title="A stored chat")
    with closing(Database(database.path)) as ended:
        drafts.save(ended, sent.id, Draft("A follow-up"))
        for n in range(11):
            drafts.save(ended, f"chat{n}", Draft(f"Draft {n}"))
    opened, notice = to_reopen(database)
    assert [chat.id for chat in opened] == [f"chat{n}" for n in range(3, 11)]
    assert notice.startswith("4 more") and "“Draft 1”, “Draft 0”, “A stored chat”" in notice
    for chat in opened[:4]:
        drafts.adopt(database, chat.id)
        drafts.put_down(database, chat.id)
    opened, notice = to_reopen(database)
    assert (opened[0].id, len(opened), notice) == (sent.id, 8, "")
