"""Signals, kills and other processes."""

import os
import signal
from contextlib import ExitStack

import pytest

from benchmarks.kill_runs import integrity, kill_runs
from minichat.demo.script import Answer, Say, Think
from minichat.wording.problems import explain
from tests.support.running import (
    chatting,
    configure,
    finished,
    run,
    saved,
    saved_branch,
    say,
    send,
    started,
    wait_for,
)
from tests.support.systems import open_terminal, unix_signals
from tests.support.tools import until


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


def stalling():
    return Answer(Think("Deep"), Say("word" * 30), stall_after=15)


def saved_text():
    return "".join(turn.text for turn in saved_branch()[1:])


async def test_a_killed_reply_is_kept_marked_and_continued(gateway, protocol, home):
    gateway.script(stalling())
    with started("ask", "Hi", "--protocol", protocol):
        wait_for(saved_text)
    async with chatting(resume=True) as chat:
        cut = chat.branch[-1]
        assert (cut.status, cut.reasoning, cut.text[:4]) == ("interrupted", "Deep", "word")
        assert "/continue" in explain(cut.problem)
        chat.carry_on()
        await chat.outbox.idle()
        assert chat.branch[-1].status == "complete"
    assert cut.text.encode() in gateway.requests[-1].raw
    assert not list((home / "live").iterdir())


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@unix_signals
def test_a_signal_stops_the_request_and_keeps_all_that_was_shown(gateway, name):
    gateway.script(Answer(Say("word" * 9000), rate=100))
    listening = f"import signal; signal.signal(signal.{name}, signal.SIG_DFL)"
    with started("ask", "Hi", before=listening, bufsize=0) as process:
        first = process.stdout.read(1).decode()
        process.send_signal(getattr(signal, name))
        done = finished(process)
    assert done.returncode == 130 and gateway.requests[0].closed_early.wait(30)
    assert (saved_branch()[-1].status, saved_text()) == ("interrupted", first + done.stdout)


@unix_signals
def test_nohup_is_respected(gateway):
    gateway.script(Answer(Say("word" * 30), rate=100))
    nohup = "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)"
    with started("ask", "Hi", before=nohup) as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGHUP)
        assert process.wait(30) == 0
    assert saved_text() == "word" * 30


def test_a_terminal_that_goes_away_ends_the_turn_in_good_order(gateway):
    gateway.script(Answer(Say("word " * 9000), rate=100))
    ours, theirs = open_terminal(80, 24)
    with started("ask", "Hi", stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"word" not in shown:
            shown += os.read(ours, 4096)
        os.close(ours)
        assert process.wait(30) == 1
    turn = saved_branch()[-1]
    assert turn.status == "interrupted" and turn.text.startswith("word") and turn.exchange


def test_kills_at_random_moments_lose_no_prompt_and_little_reply(tmp_path):
    runs = list(kill_runs(tmp_path, runs=3, seed=11))
    assert not [fault for one in runs for fault in one.faults]
    assert any(one.kept for one in runs)
    assert max(one.lost for one in runs) < 150  # deltas; about 45 can wait for the next write


def together(*commands):
    with ExitStack() as stack:
        processes = [stack.enter_context(started(*command)) for command in commands]
        return [(done.returncode, done.stderr) for done in map(finished, processes)]


def test_processes_share_a_first_start_and_then_one_conversation(home):
    assert together(*(("ask", f"First {n}") for n in range(5))) == [(0, "")] * 5
    assert sorted(one.title for one in saved()) == [f"First {n}" for n in range(5)]
    assert together(*(("ask", "-c", f"More {n}") for n in range(5))) == [(0, "")] * 5
    turns = saved()[0].turns.values()
    assert [turn.status for turn in turns] == ["complete"] * 12
    assert {turn.text for turn in turns} >= {f"More {n}" for n in range(5)}
    assert integrity(home / "history.db") == "ok"


async def test_another_process_leaves_a_live_turn_alone_and_its_own_turns_stay_in_view(gateway):
    gateway.script(stalling(), Answer(Say("Second answer")))
    async with chatting() as chat:
        send(chat, "One")
        await until(saved_text)
        assert run("ask", "-c", "Two").returncode == 0
        assert saved_branch()[1].status == "streaming"
    async with chatting(resume=True) as chat:
        assert "You stopped" in explain(chat.branch[1].problem)
        assert chat.branch[-1].text == "Second answer"
        assert (await say(chat, "Three")).status == "complete"
