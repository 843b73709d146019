import json
import os
import stat

import pyte
import pytest

from minichat.core.draft import TEXT_LIMIT
from minichat.demo.script import Answer, Call, Refuse, Say, Think
from tests.conftest import KEY
from tests.support import samples
from tests.support.running import (
    configure,
    files_in,
    run,
    run_json,
    run_on_terminal,
    saved,
    saved_branch,
    started,
)
from tests.support.systems import unix_files, unix_shell

HOSTILE = "a\x1b]52;c;aGk=\x07b\x1b[2J\x9b31mc\rd"


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


def test_a_pipe_gets_the_exact_answer_and_stderr_the_reasoning(gateway, protocol):
    text = f"  **九点九** 🙂\r\n{HOSTILE}\n\n"
    gateway.script(Answer(Think("hmm\x1b[2J"), Say(text)))
    done = run("ask", "Which?", "--protocol", protocol, "--show-reasoning")
    assert (done.returncode, done.stdout, done.stderr) == (0, text, "hmm[2J\n")
    assert gateway.requests[0].protocol == protocol


def test_json_reports_every_round(gateway, tmp_path):
    (tmp_path / "a.txt").write_text("apples")
    first = Answer(Think("one"), Say("Looking."), Call("read_file", {"path": "a.txt"}, "c1"))
    gateway.script(first, Answer(Think("two"), Say("Apples.")))
    status, report = run_json("ask", "Read", "--tools", "--allow-tool", "read_file", cwd=tmp_path)
    usages = [turn.usage for turn in saved_branch() if turn.usage]
    assert status == 0 and len(usages) == 2
    assert report == {
        "conversation": saved()[0].id,
        "status": "complete",
        "model": "MiniMax-M3.1-Flash",
        "text": "Looking.\n\nApples.",
        "reasoning": "one\n\ntwo",
        "tool_calls": [{"id": "c1", "name": "read_file", "arguments": {"path": "a.txt"}}],
        "sources": [],
        "usage": {
            name: sum(getattr(usage, name) for usage in usages)
            for name in ("input", "cached", "output", "reasoning")
        },
        "cost": pytest.approx(sum(turn.cost or 0 for turn in saved_branch())),
        "error": None,
    }
    assert b"apples" in gateway.requests[1].raw


def test_a_call_that_was_not_approved_is_declined_on_stderr(gateway, tmp_path):
    (tmp_path / "a.txt").write_text("apples")
    gateway.script(Answer(Call("read_file", {"path": "a.txt"})), Answer(Say("Fine.")))
    done = run("ask", "Read", "--tools", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "Fine.")
    assert "--allow-tool read_file" in done.stderr
    assert b"apples" not in gateway.requests[1].raw


@pytest.mark.parametrize(
    ("reply", "code", "status"),
    [
        (Refuse(429, 1008), 1, "failed"),
        (Answer(Say("Half"), finish="length"), 3, "truncated"),
        (Answer(Say("Half"), finish="filter"), 3, "filtered"),
        (Answer(Say("Half" * 9), cut_after=5), 3, "interrupted"),
    ],
)
def test_the_exit_status_says_how_the_answer_ended(gateway, reply, code, status):
    gateway.script(reply)
    done = run("ask", "Hi", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"]) == (code, status)
    assert done.stderr == f"minichat: {report['error']}\n"
    assert " /" not in report["error"]  # no slash command works in a shell


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["Hi", "--thinking", "off"], "--thinking"),
        (["Hi", "--model", "MiniMax-M3", "--effort", "low"], "--effort"),
        (["Hi", "--provider", "modelsite", "--protocol", "responses"], "--protocol"),
        (["Hi", "--protocol", "responses", "--temperature", "1.5"], "--temperature"),
        (["Hi", "--max-tokens", "600000"], "--max-tokens"),
        (["Hi", "--resume", "nothing"], "minichat list"),
        (["Hi", "-c"], "no conversation"),
        (["Hi", "-a", "missing.png"], "missing.png"),
        (["Hi", "-a", "empty.png"], "empty.png"),
        (["See @missing.png"], "missing.png"),
        ([" "], "nothing to ask"),
    ],
)
def test_bad_usage_is_refused_by_name_before_sending(gateway, tmp_path, arguments, named):
    (tmp_path / "empty.png").touch()
    done = run("ask", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr and done.stderr.count("\n") == 1
    assert not gateway.requests and not saved()


def test_a_missing_key_is_not_answered_by_the_demo(gateway, monkeypatch):
    monkeypatch.delenv("MINICHAT_API_KEY")
    done = run("ask", "Hi")
    assert (done.returncode, done.stdout) == (2, "")
    assert "MINIMAX_API_KEY" in done.stderr and not gateway.requests


@unix_shell
def test_arguments_that_are_not_utf8_are_still_sent(gateway):
    done = run("ask", b"caf\xe9", "--system", b"th\xe9")
    assert done.returncode == 0, done.stderr
    assert saved_branch()[0].text == "caf\ufffd"


def test_a_dry_run_prints_the_body_that_would_be_sent(gateway, home, tmp_path):
    arguments = "ask", "Hé", "-a", samples.png(tmp_path / "a.png"), "--effort", "low"
    before = files_in(home)
    body = run(*arguments, "--dry-run").stdout
    assert not gateway.requests and files_in(home) == before
    run(*arguments)
    assert body == gateway.requests[0].raw.decode() + "\n"


def test_only_a_typed_mention_attaches_a_file(gateway, tmp_path):
    (tmp_path / "typed.txt").write_text("public words")
    (tmp_path / "secret.txt").write_text("private words")
    done = run("ask", "See", "@typed.txt", piped=b"@secret.txt @gone.png", cwd=tmp_path)
    sent = gateway.requests[0].raw
    assert done.returncode == 0
    assert b"public words" in sent and b"private words" not in sent
    assert saved_branch()[0].text == "@secret.txt @gone.png\n\nSee @typed.txt"


@pytest.mark.parametrize("cause", ["over 16 MB", "not text"])
def test_stdin_that_no_model_could_read_is_refused(gateway, cause):
    done = run("ask", piped=b"\x89PNG\0" if "text" in cause else b"x" * (TEXT_LIMIT + 1))
    assert done.returncode == 2 and cause in done.stderr and not gateway.requests


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "Äà"), ("cp1251", "Да")])
def test_piped_text_is_read_in_the_named_encoding(gateway, encoding, text):
    assert run("ask", "--encoding", encoding, piped=b"\xc4\xe0").returncode == 0
    assert saved_branch()[0].text == text


def test_stdin_that_joins_a_prompt_is_measured_on_stderr(gateway):
    done = run("ask", "Describe it", piped=b"b.png\nc.png\n")
    assert "Read 2 lines (12 B) from stdin" in done.stderr and "</dev/null" in done.stderr
    assert run("ask", piped=b"The whole prompt").stderr == ""


def test_a_terminal_gets_rendered_markdown_and_no_foreign_controls(gateway):
    text = f"# Title\n\nSome **bold** {HOSTILE}\n\n| x | y |\n|---|---|\n| 1 | 2 |\n\nEnd."
    gateway.script(Answer(Think(HOSTILE), Say(text), rate=200))
    status, shown = run_on_terminal("ask", "Hi", "--show-reasoning")
    assert status == 0
    assert not [bad for bad in ("\x1b]52", "\x07", "\x1b[2J", "\x9b") if bad in shown.decode()]
    screen = pyte.Screen(80, 24)
    pyte.ByteStream(screen).feed(shown)
    page = "\n".join(screen.display)
    assert [page.count(word) for word in ("Title", "Some bold", "End.")] == [1, 1, 1]
    assert not [mark for mark in ("**", "|---", "Waiting") if mark in page]
    row = next(n for n, line in enumerate(screen.display) if "Some bold" in line)
    assert screen.buffer[row][screen.display[row].index("bold")].bold


def test_a_closed_pipe_ends_the_request_quietly(gateway):
    gateway.script(Answer(Say("line\n" * 9000), rate=100))
    with started("ask", "Hi") as process:
        assert process.stdout.readline() == b"line\n"
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")
    assert gateway.requests[0].closed_early.wait(30)
    assert saved_branch()[-1].status == "interrupted"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_an_error_and_the_reply_is_saved(gateway):
    gateway.script(Answer(Say("Kept.")))
    with open("/dev/full", "wb") as full:
        for arguments in (("ask", "Hi"), ("list",)):
            done = run(*arguments, stdout=full)
            assert done.returncode == 1
            assert "No space left" in done.stderr and done.stderr.count("\n") == 1
    assert saved_branch()[-1].text.startswith("Kept")


def test_a_closed_stderr_does_not_stop_the_answer(gateway):
    gateway.script(Answer(Think("Hm"), Say("Yes.")))
    done = run("ask", "Hi", "--show-reasoning", before="import sys; sys.stderr = None")
    assert (done.returncode, done.stdout) == (0, "Yes.")


def test_no_save_writes_nothing(gateway, home, tmp_path):
    before = files_in(home)
    status, report = run_json("ask", "Hi", "--no-save", "-a", samples.png(tmp_path / "a.png"))
    assert (status, report["conversation"], files_in(home)) == (0, None, before)
    run("ask", "Remember")
    before = files_in(home)
    assert run("ask", "-c", "--no-save", "More").returncode == 0
    assert b"Remember" in gateway.requests[-1].raw and files_in(home) == before


def test_a_conversation_remembers_its_parameters_and_flags_override_them(gateway):
    flags = "--protocol", "chat", "--effort", "low", "--system", "Be brief", "--top-p", "0.5"
    first = run_json("ask", "One", *flags)[1]["conversation"]
    run("-c", "ask", "Two", "--effort", "high")
    run("ask", "Elsewhere")
    run("ask", "--resume", first[:6], "Three")
    _, second, other, third = gateway.requests
    assert other.protocol == "messages"
    for request in (second, third):
        assert (request.body["reasoning_effort"], request.body["top_p"]) == ("high", 0.5)
    said = [m["content"] for m in third.body["messages"] if m["role"] != "assistant"]
    assert said == ["Be brief", "One", "Two", "Three"]


def test_leave_out_frees_a_conversation_that_moderation_blocks(gateway, tmp_path):
    gateway.script(Refuse(500, 1026))
    blocked = run("ask", "Rude", "-a", samples.png(tmp_path / "a.png"))
    assert blocked.returncode == 1 and "--leave-out" in blocked.stderr
    assert run("ask", "-c", "--leave-out", "b.png", "Again").returncode == 2
    assert run("ask", "-c", "--leave-out", "a.png", "Again").returncode == 0
    assert run("ask", "-c", "--leave-out", "last", "Other").returncode == 0
    sent = gateway.requests[-1].raw
    assert b"a.png was left out" in sent and b"base64" not in sent and b"Again" not in sent


def test_a_plain_question_imports_no_heavy_library():
    done = run("ask", "Hi", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "httpx" in imported
    assert not imported & {"textual", "rich", "PIL", "av", "mcp", "pygments", "shtab"}
    assert not imported & {"pypdfium2", "anydoc", "chardet", "lxml"}


def test_the_key_is_in_no_output_or_file(gateway, home, tmp_path):
    gateway.script(Refuse(401, 1004, f"bad key {KEY}"))
    done = run("ask", "Hi", "--json", "-a", samples.png(tmp_path / "a.png"))
    assert "MINICHAT_API_KEY" in done.stderr and KEY not in done.stdout + done.stderr
    assert not [path for path, data in files_in(home).items() if KEY.encode() in data]


@unix_files
def test_a_new_home_is_private_whatever_the_umask(gateway, tmp_path, monkeypatch):
    monkeypatch.setenv("MINICHAT_HOME", str(home := tmp_path / "new"))
    gateway.script(Answer(Say("Wait" * 9), stall_after=5))
    where = "--provider", "minimax", "--base-url", gateway.url
    with started("ask", *where, "-a", samples.png(tmp_path / "a.png"), umask=0) as process:
        process.stdout.read(1)
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (home, *home.rglob("*"))}
    assert {"history.db-wal", "attachments"} <= modes.keys()
    assert set(modes.values()) == {0o600, 0o700}


def test_a_crash_gives_a_short_report_without_the_key_and_keeps_the_prompt():
    fault = (
        "from minichat.wire.client import Client\n"
        "def reply(self, request, key, *more): raise RuntimeError('oops ' + key.value)\n"
        "Client.reply = reply"
    )
    done = run("ask", "Hi", before=fault)
    assert done.returncode == 1 and "RuntimeError: oops [hidden]" in done.stderr
    assert len(done.stderr.splitlines()) < 12
    assert [turn.status for turn in saved_branch()] == ["complete", "interrupted"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "tcsh"])
def test_completion_knows_the_commands_and_flags(shell):
    done = run("completion", shell)
    assert done.returncode == 0 and "search" in done.stdout and "dry-run" in done.stdout


def test_quiet_does_not_name_the_provider_that_a_model_chose(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or-0123456789abcdef")
    monkeypatch.setenv("MINIMAX_API_KEY", "sk-0123456789abcdef")
    command = ("ask", "--dry-run", "-m", "minimax/minimax-m3", "Hi")
    assert "openrouter" in run(*command).stderr.lower()
    done = run(*command, "--quiet")
    assert (done.returncode, done.stderr) == (0, "")
