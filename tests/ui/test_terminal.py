"""The real program in a pseudo-terminal."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from minichat.demo.script import Answer, Say, Think
from tests.conftest import KEY
from tests.support.driving import sent
from tests.support.terminal import terminals


@pytest.fixture
def launch():
    with terminals() as start:
        yield start


@pytest.fixture
def flags(gateway):
    return "--provider", "minimax", "--base-url", gateway.url


@pytest.mark.parametrize("ending", ["kill", "hang up"])
def test_a_sudden_end_loses_neither_reply_nor_draft(launch, flags, gateway, ending):
    gateway.script(Answer(Think("a thought"), Say("half an answer " * 9), stall_after=20))
    terminal = launch(*flags)
    terminal.send("the prompt\r")
    terminal.sees("half an answer")
    terminal.send("next question")
    terminal.sees("next question")
    if ending == "kill":
        time.sleep(2)
        terminal.process.send_signal(signal.SIGKILL)
    else:
        os.close(terminal.fd)
    terminal.process.wait(30)
    texts = "the prompt", "a thought", "half an answer", "next question", "/continue or /retry"
    terminal = launch("-c")
    terminal.sees("Interrupted")
    terminal.send("\x14")  # Ctrl+T opens the reasoning
    terminal.sees(*texts)


def test_chinese_bad_bytes_and_pastes_with_escapes_arrive_as_text(launch, flags, gateway):
    terminal = launch(*flags)
    assert b"\x1b[>5u" in terminal.raw  # flags 8 and 16 would garble an IME's commits
    terminal.send("\x1b[200~red \x1b[31m\rline\x1b[201~")
    terminal.sees("Pasted text")
    terminal.send("你好世界再见".encode() + b"\xff\r")
    terminal.sees("scripted")
    texts = [block["text"] for block in sent(gateway)[0].body["messages"][0]["content"]]
    assert texts == ["red \x1b[31m\nline", "你好世界再见\ufffd"]


def test_keys_from_other_terminals_and_layouts_edit_and_never_end_the_chat(launch, flags, gateway):
    terminal = launch(*flags)
    terminal.send("\x1b[97:65;2u\x1b[97;1:1u\x1b[97;1:3u\x1b\rb\x1bOMc\x1b[99999999u\x1b[;:u")
    terminal.send("\x1b[200~d\x1b[106;5ue\x1b[201~\r")
    terminal.sees("scripted", "copy retry")  # quitting during a reply would ask first
    assert "Aa\\nb\\ncd\\ne" in json.dumps(sent(gateway)[0].body)
    terminal.send("\x1b[1081::113;5u")  # Ctrl+Q on a Russian layout
    assert terminal.ends() == 0


def test_a_command_that_tmux_pastes_without_marks_does_not_run(launch, flags, gateway, tmp_path):
    ran = tmp_path / "ran"
    terminal = launch(*flags, TMUX="1")
    terminal.send(f"!touch {ran}\r")
    terminal.sees("copy retry")
    assert sent(gateway)[0].body["messages"][0]["content"][0]["text"] == f"!touch {ran}"
    terminal.send(f"/pipe touch {ran}\r")
    terminal.sees("Run it?")
    assert not ran.exists()


def test_a_failing_input_thread_is_a_crash_report(launch, flags):
    faulty = (
        "import minichat.ui.patches.pastes as pastes, minichat.cli.main as main\n"
        "pastes.PasteParser.feed = lambda self, data: 1 / 0\n"
        "raise SystemExit(main.main())"
    )
    terminal = launch(*flags, program=("-c", faulty))
    terminal.send("a")
    assert terminal.ends() == 1
    assert b"ZeroDivisionError" in terminal.raw.rpartition(b"\x1b[?1049l")[2]


def test_a_reply_cannot_drive_the_terminal_and_the_title_is_restored(launch, flags, gateway):
    gateway.script(Answer(Say("before \x1b]52;c;aGk=\x07 after")))
    terminal = launch(*flags)
    terminal.send("Title me\r")
    terminal.sees("after")
    terminal.send("\x11")
    assert terminal.ends() == 0
    assert b"\x1b]52" not in terminal.raw
    assert "\x1b]2;Title me · minichat\x07".encode() in terminal.raw
    assert re.search(rb"\x1b\[23;2tTo go on:\s+minichat --resume \w{10}  # Title me", terminal.raw)


def test_an_idle_chat_writes_nothing(launch, flags):
    terminal = launch(*flags)
    terminal.send("hi\r")
    terminal.sees("copy retry", "F1 help")
    time.sleep(1)
    terminal.read()
    before = terminal.raw
    terminal.read(1.2)
    assert terminal.raw == before


def test_a_crash_restores_the_terminal_and_tells_no_secret(launch, flags):
    faulty = (
        "import os, minichat.chat.chat as chat, minichat.cli.main as main\n"
        "def send(self, key=os.environ['MINICHAT_API_KEY'], local='a local' + ' value'):\n"
        "    raise ValueError(key)\n"
        "chat.Chat.checked = send\n"
        "raise SystemExit(main.main())"
    )
    terminal = launch(*flags, program=("-c", faulty))
    terminal.send("my draft\r")
    assert terminal.ends() == 1
    report = terminal.raw.rpartition(b"\x1b[?1049l")[2]
    assert b"ValueError: [hidden]" in report
    assert KEY.encode() not in terminal.raw
    assert b"a local value" not in terminal.raw
    launch("-c", *flags).sees("my draft")


@pytest.mark.parametrize(
    ("environment", "absent"),
    [({"NO_COLOR": "1"}, rb"[\[;](3[0-8]|4[0-8])[;m]"), ({}, rb"[34]8;2;")],
)
def test_only_colours_that_the_terminal_wants_are_sent(launch, flags, environment, absent):
    terminal = launch(*flags, **environment)
    terminal.send("hi\r")
    terminal.sees("copy retry")
    assert not re.search(absent, b" ".join(re.findall(rb"\x1b\[[0-9;]*m", terminal.raw)))


def test_the_editor_writes_the_draft(launch, flags):
    terminal = launch(*flags, VISUAL='sh -c \'echo " and more" >> "$0"\'')
    terminal.send("typed\x07")
    terminal.sees("typed and more")


def test_a_tool_question_rings_when_the_window_is_not_in_front(launch, flags):
    terminal = launch(*flags, "--tools")
    terminal.send("list my files\r\x1b[O")
    terminal.sees("list the files in this folder?")
    assert b"\x1b]9;minichat" in terminal.raw


@pytest.mark.skipif("MINICHAT_TEST_URL" not in os.environ, reason="needs a real model's base URL")
def test_one_conversation_crosses_all_protocols_on_a_real_server(launch):
    model = os.environ.get("MINICHAT_TEST_MODEL", "smollm2")
    flags = "--provider", "custom", "--base-url", os.environ["MINICHAT_TEST_URL"], "--model", model
    terminal = launch(*flags, "--max-tokens", "12")
    for protocol in ("chat", "responses", "messages"):
        terminal.send("Name a colour.\r")
        terminal.sees(f"You Name a colour. {model} · {protocol}", "copy retry", "F1 help")
        terminal.send("\x0f")
    terminal.send("\x11")
    assert terminal.ends() == 0
    again = launch("-c")
    again.sees(f"{model} · messages")
    again.send("And another.\r")
    again.sees(f"And another. {model} · chat", "copy retry", "F1 help")
    assert b"Failed" not in terminal.raw + again.raw


def test_nothing_slow_is_imported_before_the_first_paint():
    listing = "import sys, minichat.cli.interactive, minichat.ui.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", listing], text=True).split())
    slow = {"httpx", "markdown_it", "pygments", "PIL", "av", "mcp"}
    assert "textual.app" in loaded
    assert not slow & loaded


def test_the_chat_is_drawn_on_the_terminal_when_stderr_goes_to_a_file(launch, flags, tmp_path):
    log = tmp_path / "errors.log"
    redirect = f"import os; os.dup2(os.open({str(log)!r}, os.O_WRONLY | os.O_CREAT), 2)"
    terminal = launch(*flags, program=["-c", f"{redirect}; import minichat.__main__"])
    terminal.send("\x11")  # Ctrl+Q
    assert terminal.ends() == 0
    assert log.read_bytes() == b""
