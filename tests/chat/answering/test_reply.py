import socket

import pytest

from minichat.core import language
from minichat.core.events import Grew, Progress, Retrying
from minichat.demo.script import Answer, Raw, Refuse, Say, Think
from minichat.wording.problems import explain, worded
from tests.support.running import chatting, configure, saved_branch, say, send
from tests.support.tools import until

AT_ONCE = {"retry-after": "0"}
LONG = Say("word" * 20)


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway, retries=2)


def countdowns(chat):
    return [worded(event).label for event in chat.events if isinstance(event, Retrying)]


async def test_a_busy_server_is_asked_again_with_the_same_request(gateway, protocol):
    gateway.script(Refuse(429, 1002, headers=AT_ONCE), Refuse(529, headers=AT_ONCE), Answer(LONG))
    async with chatting(protocol=protocol) as chat:
        turn = await say(chat, "Hi")
    assert (turn.status, turn.text, turn.exchange.attempts) == ("complete", LONG.text, 3)
    assert len({request.raw for request in gateway.requests}) == 1
    assert [label[:12] for label in countdowns(chat)] == ["Retry 1 of 2", "Retry 2 of 2"]


async def test_an_error_of_our_own_is_shown_in_chinese_and_kept_in_english(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("words")
    async with chatting(tmp_path) as chat:
        await say(chat, "Read", "a.txt")
        for stored in chat.workspace.settings.home.attachments.iterdir():
            stored.unlink()
        await say(chat, "Again")
    problem = saved_branch()[-1].problem
    monkeypatch.setattr(language, "_catalogue", None)  # so that it is put back
    language.use_language("zh")
    assert problem.message.isascii() and not language.translated(explain(problem)).isascii()


async def test_retries_are_bounded(gateway):
    gateway.script(*[Raw(b"<title>Bad gateway</title>", 502, AT_ONCE, "text/html")] * 4)
    async with chatting() as chat:
        turn = await say(chat, "Hi")
    assert (turn.status, len(gateway.requests)) == ("failed", 3)
    assert "Bad gateway" in explain(turn.problem)


async def test_a_stream_that_is_cut_before_any_output_is_asked_again(gateway):
    gateway.script(Answer(LONG, cut_after=1), Answer(LONG))
    async with chatting() as chat:
        assert (await say(chat, "Hi")).text == LONG.text


async def test_a_stop_cancels_the_wait_that_the_server_asked_for(gateway):
    gateway.script(Refuse(429, headers={"retry-after": "100"}))
    async with chatting() as chat:
        send(chat, "Hi")
        await until(lambda: countdowns(chat))
        assert chat.stop()
        await chat.outbox.idle()
    assert (chat.branch[-1].status, len(gateway.requests)) == ("interrupted", 1)
    assert [event for event in chat.events if isinstance(event, Progress)][-1] == Progress()


async def test_a_wait_of_an_hour_is_reported_instead(gateway):
    gateway.script(Refuse(429, headers={"retry-after": "3600"}))
    async with chatting() as chat:
        assert "3600 s" in explain((await say(chat, "Hi")).problem)


@pytest.mark.parametrize(
    ("reply", "status", "cause"),
    [
        (Refuse(401, 1004), "failed", "key"),
        (Refuse(429, 1008), "failed", "balance"),
        (Refuse(500, 1026), "failed", "input_filter"),
        (Refuse(400, 2013, "context window exceeds limit"), "failed", "context"),
        (Answer(LONG, cut_after=9), "interrupted", "network"),
        (Answer(LONG, error_after=(9, 1002)), "failed", "server"),
        (Answer(LONG, error_after=(9, 1027)), "filtered", "output_filter"),
        (Answer(LONG, finish="filter"), "filtered", "output_filter"),
        (Answer(LONG, finish="length"), "truncated", "cap"),
        (Answer(Think("Long"), finish="length"), "truncated", "cap"),
    ],
)
async def test_a_failure_is_stored_as_such_is_not_retried_and_the_chat_goes_on(
    gateway, protocol, reply, status, cause
):
    gateway.script(reply)
    async with chatting(protocol=protocol) as chat:
        turn = await say(chat, "Hi")
        assert (turn.status, turn.problem.cause, len(gateway.requests)) == (status, cause, 1)
        assert turn.text.startswith("word") == (LONG in getattr(reply, "steps", ()))
        assert (await say(chat, "Again")).status == "complete"
    assert saved_branch()[1] == turn
    assert explain(turn.problem)[:20].encode() not in gateway.requests[1].raw


async def test_thinking_that_used_the_whole_cap_is_named(gateway):
    gateway.script(Answer(Think("Long"), finish="length"))
    async with chatting() as chat:
        assert "Thinking used the whole" in explain((await say(chat, "Hi")).problem)


@pytest.mark.parametrize(("stream", "status"), [(True, "interrupted"), (False, "failed")])
async def test_silence_ends_at_the_time_out(gateway, stream, status):
    configure(gateway, timeout=1)
    gateway.script(Answer(LONG, stall_after=9))
    async with chatting(stream=stream) as chat:
        turn = await say(chat, "Hi")
    assert turn.status == status and "silent for 1 s" in explain(turn.problem)


async def test_a_refused_connection_names_the_host(gateway):
    configure(gateway)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        async with chatting(provider="minimax", base_url=f"http://{host}") as chat:
            turn = await say(chat, "Hi")
    assert turn.status == "failed" and host in explain(turn.problem)


async def test_a_stop_closes_the_connection_and_keeps_what_was_shown(gateway, protocol):
    gateway.script(Answer(Think("Deep"), LONG, stall_after=15))
    async with chatting(protocol=protocol) as chat:

        def shown():
            return "".join(event.text for event in chat.events if isinstance(event, Grew))

        send(chat, "Hi")
        await until(shown)
        chat.stop()
        await until(gateway.requests[0].closed_early.is_set)
    turn = saved_branch()[-1]
    assert (turn.status, turn.reasoning, turn.text) == ("interrupted", "Deep", shown())
