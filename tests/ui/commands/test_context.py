import re

import pytest

from minichat.chat.remedies import remedy
from minichat.demo.script import Answer, Refuse, Say
from minichat.store import conversations
from tests.conftest import KEY
from tests.support.driving import answers, sent, texts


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


async def test_context_leaves_a_turn_out_and_restores_it(start, gateway):
    answers(gateway, "Alpha", "Beta", "Gamma")
    async with start() as user:
        await user.say("one")
        for _ in range(2):
            await user.enter("/context")
            await user.sees("by the server's count")
            await user.enter("Alpha")
            await user.press("escape")
            await user.say("next")
    assert [b"Alpha" in request.raw for request in sent(gateway)] == [False, False, True]


async def test_compact_makes_a_branch_with_a_summary_and_the_last_exchange(start, gateway):
    answers(gateway, "Alpha", "Beta", "The gist", "Delta")
    async with start() as user:
        for text in ("one", "two", "/compact"):
            await user.say(text)
        await user.sees("Summary", "The gist", "‹ 2/2 ›", "Beta")
        await user.say("three")
    last = sent(gateway)[-1]
    assert last.status == 200
    assert [word in last.raw for word in (b"Alpha", b"The gist", b"mull Beta")] == [
        False,
        True,
        True,
    ]


async def test_the_sidebar_warns_before_the_dearer_tier(start):
    async with start(model="MiniMax-M3") as user:
        await user.paste("word " * 400_000)
        await user.sees("~500K / 1M", "Prices will double above 512K")


async def test_the_inspector_shows_the_request_and_copies_curl_without_the_key(start, copies):
    async with start() as user:
        await user.say("one")
        await user.say("two")
        await user.enter("/inspect")
        await user.sees("200", "Signatures kept: 1")
        await user.press("right")
        await user.sees('"model": "MiniMax-M3.1-Flash"')
        await user.press("right", "c")
        await user.sees("message_start")
        await user.until(lambda: copies)
    assert "curl" in copies[0]
    assert KEY not in copies[0]


FULL = Refuse(400, 2013, "invalid params, context window exceeds limit")


@pytest.mark.parametrize("keep", [False, True])
async def test_compact_after_a_full_context_names_files_and_asks_again(
    start, gateway, tmp_path, keep
):
    (tmp_path / "old.txt").write_text("apples")
    (tmp_path / "new.txt").write_text("pears " * 50)
    gateway.script(Answer(Say("A")), FULL, Answer(Say("The gist")))
    async with start() as user:
        for text in ("/attach old.txt", "one", "/attach new.txt", "two", "/compact"):
            await user.say(text)
        await user.sees("[ ] old.txt")
        if keep:
            await user.press("down", "enter", "up")
        await user.press("enter")
        await user.sees("Compacted", "Ctrl+Y ask again")
        assert "is full" not in user.words
        assert ("No longer sent: old.txt" in user.words) != keep
        await user.press("ctrl+y")
        await user.idle()
    last = sent(gateway)[-1]
    assert (last.status, b"pears" in last.raw, b"apples" in last.raw) == (200, True, keep)
    assert b"old.txt" in last.raw


async def test_making_room_by_hand_is_followed_by_a_plain_ask_again(start, gateway):
    gateway.script(Answer(Say("A")), FULL)
    async with start() as user:
        await user.say("one")
        await user.say("two")
        user.chat.toggle_left_out(user.chat.branch[1].id)
        assert remedy(user.chat).label == "ask again"


async def test_compact_keeps_out_what_was_left_out(start, gateway, tmp_path):
    (tmp_path / "old.txt").write_text("apples")
    (tmp_path / "new.txt").write_text("pears")
    answers(gateway, "Alpha", "Beta", "The gist")
    async with start() as user:
        for text in ("/attach old.txt", "one", "/attach new.txt", "two"):
            await user.say(text)
        for turn in user.chat.branch:
            keys = [turn.item(file) for file in turn.attachments]
            user.chat.toggle_left_out(keys[0] if keys else turn.id)
        await user.say("/compact")
        await user.say("three")
    summarising, following = sent(gateway)[2:]
    assert b"The gist" in following.raw
    assert not re.search(b"apples|pears|Alpha|Beta", summarising.raw + following.raw)


@pytest.mark.parametrize("system", ["", "Be brief. " * 90], ids=["plain", "system"])
async def test_the_rows_of_the_context_add_up_to_its_total(start, tmp_path, system):
    (tmp_path / "a.txt").write_text("word " * 600)
    async with start(system=system) as user:
        for text in ("/attach a.txt", "one", "/context"):
            await user.say(text)
        await user.sees("by the server's count")
        total = int(re.search(r"Context · ([\d,]+) tokens", user.words)[1].replace(",", ""))

        def rows():
            choices = user.view.dialogs[0].choices
            return [int(re.match(r"~(\d+) token", choice.note)[1]) for choice in choices]

        await user.until(lambda: sum(rows()) == total)
