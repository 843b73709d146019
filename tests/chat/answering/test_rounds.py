import asyncio
import sys

import pytest

from minichat.chat.answering.rounds import MOST_ROUNDS
from minichat.chat.approvals import Verdict
from minichat.core.params import PROTOCOLS
from minichat.demo.script import Answer, Call, Say, Think
from minichat.wording.problems import explain
from tests.conftest import KEY
from tests.support import samples
from tests.support.running import (
    chatting,
    configure,
    saved_branch,
    say,
    send,
    started,
    wait_for,
)
from tests.support.tools import SERVER, free_port, serving, until

READ = Call("read_file", {"path": "a.txt"})
DONE = Answer(Say("Done."))


@pytest.fixture(autouse=True)
def folder(gateway, tmp_path, monkeypatch):
    configure(gateway)
    (folder := tmp_path / "folder").mkdir()
    (folder / "a.txt").write_text("apples")
    (folder / "b.txt").write_text("bananas")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="module")
def mcp_url():
    with serving(free_port()) as url:
        yield url


def results(turns):
    return [result for turn in turns for result in turn.results]


def in_order(request, *words):
    places = [request.raw.find(word.encode()) for word in words]
    return -1 not in places and places == sorted(places)


@pytest.mark.parametrize("stream", [True, False])
async def test_rounds_go_back_whole_on_every_protocol(gateway, protocol, stream):
    both = Answer(Think("thought-1"), READ, Call("read_file", {"path": "b.txt"}))
    gateway.script(both, Answer(Think("thought-2"), Call("search_files", {"pattern": "nan"})), DONE)
    async with chatting(protocol=protocol, stream=stream, tools=True) as chat:
        assert (await say(chat, "Read")).text == "Done."
        assert [result.state for result in results(chat.branch)] == ["done"] * 3
    for other in PROTOCOLS:
        async with chatting(resume=True, protocol=other) as chat:
            assert (await say(chat, "More")).status == "complete"
    assert [request.protocol for request in gateway.requests] == [protocol] * 3 + [*PROTOCOLS]
    for request in gateway.requests[2:]:
        assert in_order(request, "thought-1", "apples", "bananas", "thought-2")


async def test_bad_calls_get_error_results_and_nobody_is_asked_about_them(gateway, protocol):
    asked = []

    async def decline(question):
        asked.append(question.call.name)
        return Verdict("no", "Not that one")

    gateway.script(Answer(Call("erase", {}), Call("read_file", '{"path": "a'), READ), DONE)
    async with chatting(approve=decline, protocol=protocol, tools=True) as chat:
        assert (await say(chat, "Read")).text == "Done."
    assert [result.state for result in results(chat.branch)] == ["failed", "failed", "declined"]
    assert in_order(gateway.requests[1], "no tool named", "not a JSON object", "Not that one")
    assert asked == ["read_file"] and b"apples" not in gateway.requests[1].raw


async def test_a_tool_that_was_not_offered_does_not_run_even_if_approved(gateway):
    configure(gateway, allow_tools=["read_file"])
    gateway.script(Answer(READ), DONE)
    async with chatting() as chat:
        await say(chat, "Read")
    assert in_order(gateway.requests[1], "no tool named")


@pytest.mark.parametrize(("approval", "questions"), [("once", 5), ("tool", 2)])
async def test_approval_lasts_as_long_as_it_was_given_for(gateway, approval, questions):
    asked = []

    async def approve(call):
        asked.append(call)
        await asyncio.sleep(0)
        return Verdict(approval)

    for resume, calls in ((False, 2), (True, 2), (False, 1)):
        gateway.script(Answer(*[READ] * calls), DONE)
        async with chatting(approve=approve, resume=resume, tools=True) as chat:
            await say(chat, "Read")
    assert len(asked) == questions


async def test_an_image_result_is_sent_where_the_protocol_allows(gateway, protocol, folder):
    samples.png(folder / "a.png")
    gateway.script(Answer(Call("read_file", {"path": "a.png"}), READ), DONE)
    async with chatting(protocol=protocol, tools=True) as chat:
        assert (await say(chat, "Look")).text == "Done."
    assert in_order(gateway.requests[1], "image/png")


async def test_the_key_in_a_result_is_hidden(gateway, folder):
    (folder / "a.txt").write_text(f"KEY={KEY}")
    gateway.script(Answer(READ), DONE)
    async with chatting(tools=True) as chat:
        await say(chat, "Read")
    assert in_order(gateway.requests[1], "KEY=[hidden]")


async def test_the_round_limit_ends_the_answer_and_continue_goes_on(gateway):
    gateway.script(*[Answer(READ)] * (MOST_ROUNDS + 1), DONE)
    async with chatting(tools=True) as chat:
        last = await say(chat, "Read")
        assert (last.status, len(gateway.requests)) == ("truncated", MOST_ROUNDS)
        assert str(MOST_ROUNDS) in explain(last.problem)
        chat.carry_on()
        await chat.outbox.idle()
    assert chat.branch[-1].text == "Done."


@pytest.mark.parametrize("moment", ["arguments", "approval", "next reply"])
async def test_a_stop_at_any_point_can_be_followed_on_any_protocol(gateway, protocol, moment):
    reached = asyncio.Event()

    async def approve(call):
        if moment == "approval":
            reached.set()
            await asyncio.Future()
        return Verdict("once")

    def there():
        if moment == "arguments":
            return any(getattr(event, "calls", ()) for event in chat.events)
        return reached.is_set() or len(gateway.requests) == 2

    long = Call("read_file", {"path": "./" * 40 + "a.txt"})
    gateway.script(Answer(Think("Hm"), long, READ, stall_after=15 if "arg" in moment else None))
    if moment == "next reply":
        gateway.script(Answer(Say("Never"), stall_after=1))
    async with chatting(approve=approve, protocol=protocol, tools=True) as chat:
        send(chat, "Read")
        await until(there)
    assert saved_branch()[-1].status == "interrupted"
    for other in PROTOCOLS:
        gateway.script(DONE)
        async with chatting(resume=True, save=False, protocol=other) as chat:
            chat.carry_on()
            await chat.outbox.idle()
            assert chat.branch[-1].text == "Done."


async def test_a_kill_during_a_call_keeps_the_finished_results(gateway, mcp_url):
    configure(gateway, mcp={"test": {"url": mcp_url}}, allow_tools=["read_file", "sleep"])
    gateway.script(Answer(Call("sleep", {"seconds": 60}), READ))
    with started("ask", "Go", "--tools"):
        wait_for(lambda: [r.state for r in results(saved_branch())] == ["pending", "done"])
    configure(gateway)
    for other in PROTOCOLS:
        async with chatting(resume=True, protocol=other) as chat:
            assert chat.branch[2].status == "interrupted"
            assert (await say(chat, "More")).status == "complete"
        assert in_order(gateway.requests[-1], "was stopped", "apples")


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_real_mcp_server_answers_parallel_calls(gateway, mcp_url, transport):
    stdio = {"command": sys.executable, "args": [str(SERVER)]}
    configure(gateway, mcp={"test": stdio if transport == "stdio" else {"url": mcp_url}})
    async with chatting() as chat:
        for protocol in PROTOCOLS:
            # `meet` answers only while another call to it is waiting.
            first = Answer(Call("meet", {}), Call("meet", {}), Call("add", {"a": 20, "b": 22}))
            second = Answer(Call("picture", {}), Call("fail", {"message": "No luck"}))
            gateway.script(first, second, DONE)
            chat.choose(protocol=protocol)
            assert (await say(chat, "Go")).text == "Done."
            *texts, picture, failure = results(chat.branch)[-5:]
            assert [result.text for result in texts] == ["met", "met", "42"]
            assert (picture.images[0].width, failure.state) == (32, "failed")
            assert in_order(gateway.requests[-1], "image/png")


async def test_a_call_that_times_out_lets_the_model_go_on(gateway, mcp_url):
    configure(gateway, mcp={"test": {"url": mcp_url, "timeout": 0.2}})
    gateway.script(Answer(Call("sleep", {"seconds": 60})), DONE)
    async with chatting() as chat:
        assert (await say(chat, "Go")).text == "Done."
    assert in_order(gateway.requests[1], "timed out")
