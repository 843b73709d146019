"""One conversation that is open in several processes."""

import asyncio
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError
from minichat.core.params import Params
from minichat.core.parts import Attachment, Text
from minichat.core.turns import Turn
from minichat.demo.script import Answer, Say
from minichat.store import conversations, erasing, history
from minichat.store.database import Database
from minichat.store.faults import Deleted
from minichat.store.merging import adopt, merged
from tests.support.running import chatting, configure, files_in, notices, run, saved, say, send
from tests.support.stored import keep
from tests.support.tools import until


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


async def test_an_idle_window_keeps_and_picks_up_what_another_process_did(gateway, tmp_path):
    (tmp_path / "pay.txt").write_text("salaries")
    async with chatting() as chat:
        await say(chat, "One", tmp_path / "pay.txt")
        assert await chat._record.saver.news() is None
        assert run("ask", "-c", "--leave-out", "pay.txt", "Two").returncode == 0
        chat.choose(effort="low")
        await chat.flush()
        (stored,) = saved()
        assert stored.left_out and stored.params.effort == "low"
        assert stored.branch(stored.tip)[2].text == "Two"
        if news := await chat._record.saver.news():
            adopt(chat.conversation, news)
        assert chat.conversation == stored and await chat._record.saver.news() is None
        await say(chat, "Three")
    assert b"salaries" not in gateway.requests[-1].raw and b"Two" in gateway.requests[-1].raw


async def test_news_reads_only_new_turns_and_follows_a_live_one(gateway, database, monkeypatch):
    keep(database, "Earlier")
    gateway.script(Answer(Say("word " * 30), stall_after=9))
    async with chatting(resume=True) as idle, chatting(resume=True) as busy:
        read, decode = [], conversations.decode_turn
        monkeypatch.setattr(conversations, "decode_turn", lambda b: read.append(b) or decode(b))
        send(busy, "More")
        await until(lambda: gateway.requests)
        adopt(idle.conversation, await idle._record.saver.news())
        assert idle.branch[-1].status == "streaming" and await busy._record.saver.news() is None
        busy.stop()
        await busy.outbox.idle()
        await busy.flush()
        adopt(idle.conversation, await idle._record.saver.news())
        assert idle.branch == busy.branch and not [body for body in read if b"Earlier" in body]


async def test_a_change_made_while_news_is_read_is_kept(database):
    earlier = keep(database, "Earlier")
    async with chatting(resume=True) as chat:
        history.rename(database, earlier.id, "Renamed")
        reading = asyncio.ensure_future(chat._record.saver.news())
        await asyncio.sleep(0)
        chat.choose(temperature=0.5)
        adopt(chat.conversation, await reading)
        await chat.flush()
    for one in (chat.conversation, *saved()):
        assert (one.title, one.params.temperature) == ("Renamed", 0.5)


async def test_a_chat_deleted_while_it_streams_stays_deleted(gateway, database, blobs, home):
    gateway.script(Answer(Say("qzxword " * 9000), rate=100))
    async with chatting() as chat:
        send(chat, "Hello")
        await until(lambda: gateway.requests)
        erasing.delete(database, blobs, chat.conversation.id)
        await until(lambda: notices(chat))
        chat.stop()
        await chat.outbox.idle()
        await chat.flush()
        assert await chat._record.saver.news() == "deleted"
    assert len(notices(chat)) == 1 and "deleted elsewhere" in notices(chat)[0]
    assert not saved() and b"qzxword" not in b"".join(files_in(home).values())


async def test_neither_of_two_windows_can_save_in_a_deleted_chat(database, blobs):
    earlier = keep(database, "Earlier")
    async with chatting(resume=True) as one, chatting(resume=True) as other:
        erasing.delete(database, blobs, earlier.id)
        for chat in (one, other):
            proposed = chat.conversation.snapshot()
            proposed.add(Turn("user", (Text("More"),), earlier.tip))
            with pytest.raises(Deleted):
                await chat._record.saver.save(proposed)
    assert not saved()


def test_a_turn_is_never_stored_without_its_parent(database):
    conversation = keep(database, "Hello")
    conversation.add(orphan := Turn("user", parent="missing"))
    with pytest.raises(StoreError, match="the one before it"):
        conversations.save(database, conversation, {orphan.id})
    with closing(Database(database.path)) as other:
        assert orphan.id not in conversations.load(other, conversation.id).turns


KEYS = st.frozensets(st.sampled_from("abcde"))


@given(KEYS, KEYS, KEYS)
def test_sets_and_dicts_are_merged_by_element(first, mine, theirs):
    def having(keys):
        return Conversation(left_out=keys, stand_ins={k: Attachment("image", k) for k in keys})

    result = merged(having(first), having(mine), having(theirs))
    expected = {k for k in "abcde" if k in (theirs if (k in first) == (k in mine) else mine)}
    assert result.left_out == result.stand_ins.keys() == expected


def test_one_windows_provider_is_never_paired_with_anothers_host():
    first = Conversation(params=Params(provider="one"))
    mine = replace(first, params=Params(provider="two"))
    theirs = replace(first, params=Params(provider="one", base_url="http://own", effort="low"))
    assert merged(first, mine, theirs).params == Params(provider="two", effort="low")
