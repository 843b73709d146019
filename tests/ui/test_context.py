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
