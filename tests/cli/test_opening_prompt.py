"""`minichat PROMPT` and `… | minichat`, in a real terminal."""

import pytest

from minichat.demo.script import Answer, Say
from tests.support.running import configure, run_on_terminal
from tests.support.terminal import terminals


def piping(text):
    """The program, with that text in a pipe as its stdin."""
    fill = f"r, w = os.pipe(); os.write(w, {text!r}); os.close(w); os.dup2(r, 0)"
    return "-c", f"import os; {fill}; import minichat.__main__"


@pytest.fixture
def launch(gateway, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    configure(gateway, provider="minimax")
    gateway.script(Answer(Say("First reply")), Answer(Say("Second reply")))
    with terminals() as launch:
        yield launch


def last_said(gateway):
    asked = [request.body for request in gateway.requests if request.body.get("stream")]
    return [block["text"] for block in asked[-1]["messages"][-1]["content"]]


def test_a_prompt_is_sent_as_text_and_without_an_old_draft(launch, gateway, tmp_path):
    terminal = launch("!touch ran", program=piping(b"a diff\n"))
    terminal.sees("First reply")
    assert last_said(gateway) == ["a diff\n", "!touch ran"]
    assert not (tmp_path / "ran").exists()
    terminal.send("unsent")
    terminal.sees("unsent")
    terminal.send("\x11")
    assert terminal.ends() == 0
    launch("-c", "/pipe touch ran").sees("Second reply", "unsent")
    assert last_said(gateway) == ["/pipe touch ran"]


def test_piped_text_waits_as_a_chip_and_the_keyboard_works(launch, gateway):
    terminal = launch(program=piping(b"-old\n+new @.env\n"))
    terminal.sees("2 lines")
    terminal.send("Why?\r")
    terminal.sees("First reply")
    assert last_said(gateway) == ["-old\n+new @.env\n", "Why?"]


def test_a_question_about_an_empty_pipe_waits(launch, gateway):
    launch("Review this", program=piping(b"")).sees("Nothing came through", "Review this")
    assert not any(request.body for request in gateway.requests)


def test_a_path_inside_a_sentence_stops_the_run_as_in_ask(launch, gateway, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes")
    status, shown = run_on_terminal("CI says: cannot open @notes.txt")
    assert (status, gateway.requests) == (2, [])
    assert b"-a" in shown
    launch("@notes.txt", "Sum up").sees("First reply")
    assert "my notes" in last_said(gateway)[0]
