"""A terminal that stops reading, as on a dropped SSH link, and a process that is stopped."""

import os
import signal

import psutil
import pytest

from minichat.demo.script import Answer, Say
from tests.support.running import saved_branch, started, wait_for
from tests.support.systems import open_terminal
from tests.support.terminal import terminals

REPLY = "".join(f"Line {n} of the answer.\n\n" for n in range(60)) + "The end."


@pytest.fixture
def flags(gateway):
    return "--provider", "minimax", "--base-url", gateway.url


@pytest.fixture
def terminal(flags):
    with terminals() as launch:
        yield launch(*flags)


def set_flow(name, *, stopped):
    """While it is stopped, the terminal takes not one byte."""
    import termios

    with open(os.open(name, os.O_RDWR | os.O_NOCTTY), "rb") as device:
        termios.tcflow(device, termios.TCOOFF if stopped else termios.TCOON)


def reply_is_saved():
    return [(turn.status, turn.text) for turn in saved_branch()[1:]] == [("complete", REPLY)]


def ask_while_stalled(terminal, gateway):
    gateway.script(Answer(Say(REPLY), rate=200, piece=9))
    set_flow(terminal.name, stopped=True)
    terminal.send("hi\r")
    wait_for(reply_is_saved)


def test_the_reply_is_saved_and_the_screen_catches_up(terminal, gateway):
    ask_while_stalled(terminal, gateway)
    terminal.read()
    before = len(terminal.raw)
    set_flow(terminal.name, stopped=False)
    terminal.sees("The end.", "copy retry")
    assert b"Line 30 " not in terminal.raw[before:]  # the frames between were dropped
    assert terminal.stale_rows() == []


def test_sigterm_ends_the_chat_while_the_terminal_is_stalled(terminal, gateway):
    ask_while_stalled(terminal, gateway)
    terminal.process.terminate()
    assert terminal.process.wait(30) == 0


@pytest.mark.parametrize("ending", ["signal", "key"])
def test_it_exits_after_being_stopped_and_continued(terminal, ending):
    process = psutil.Process(terminal.process.pid)
    for _ in range(2):
        terminal.settle()
        process.send_signal(signal.SIGSTOP)
        wait_for(lambda: process.status() == psutil.STATUS_STOPPED)
        terminal.screen.reset()
        process.send_signal(signal.SIGCONT)
        terminal.sees("╭")
    if ending == "signal":
        process.terminate()
    else:
        terminal.send("\x11")
    assert terminal.ends() == 0
    assert terminal.raw.count(b"\x1b[>5u") == terminal.raw.count(b"\x1b[<u")


def test_a_reply_goes_on_behind_the_editor(flags, gateway, tmp_path):
    done = tmp_path / "done"
    editor = f"sh -c 'echo EDITING; until [ -e {done} ]; do sleep 0.05; done; echo edited >$0'"
    gateway.script(Answer(Say(REPLY), rate=200, piece=9))
    with terminals() as launch:
        terminal = launch(*flags, VISUAL=editor)
        terminal.send("hi\r")
        terminal.sees("Line 1 ")
        terminal.send("\x07")
        try:
            terminal.until(lambda: b"EDITING" in terminal.raw and reply_is_saved())
            assert terminal.raw.partition(b"EDITING")[2] == b"\r\n"
        finally:
            done.touch()
        terminal.sees("The end.", "edited")


@pytest.mark.parametrize("then", ["reads again", "sigterm"])
def test_ask_saves_its_reply_while_the_terminal_is_stalled(flags, gateway, then):
    gateway.script(Answer(Say(REPLY), rate=400, piece=9))
    ours, theirs = open_terminal(80, 24)
    set_flow(os.ttyname(theirs), stopped=True)
    with started("ask", "hi", *flags, stdout=theirs, stderr=theirs) as process:
        wait_for(reply_is_saved)
        if then == "sigterm":
            process.terminate()
            assert process.wait(30) == 130
        else:
            set_flow(os.ttyname(theirs), stopped=False)
            shown = b""
            while b"The end." not in shown:
                shown += os.read(ours, 65536)
            assert process.wait(30) == 0
    os.close(ours)
    os.close(theirs)
