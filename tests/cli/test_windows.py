"""Where Windows differs. What can run elsewhere too, does."""

import asyncio
import ctypes
import os
import socket
import subprocess
import sys
from functools import partial
from io import BytesIO
from pathlib import Path

import psutil
import pytest

from minichat.config.credentials import redact
from minichat.demo.script import Answer, Say
from minichat.files.private import why_private
from minichat.files.walk import scan
from minichat.store.blobs import Blobs
from minichat.system import shell
from minichat.system.editor import edit_text
from minichat.system.programs import find_program, quoted
from minichat.wire import transport
from tests.conftest import KEY
from tests.support.running import (
    chatting,
    configure,
    finished,
    run,
    saved_branch,
    say,
    started,
    wait_for,
)
from tests.support.systems import WINDOWS, set_user_folder, windows_only
from tests.support.trees import write

run_command = partial(shell.run_command, redact=redact)


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


def program(folder, name, code):
    """A script that runs some Python, as `code.cmd` runs an editor."""
    folder.mkdir(exist_ok=True)
    (folder / "main.py").write_text(f"import sys\n{code}")
    path = folder / (f"{name}.cmd" if WINDOWS else name)
    call = f'"{sys.executable}" "{folder / "main.py"}"'
    path.write_text(f"@{call} %*\n" if WINDOWS else f'#!/bin/sh\n{call} "$@"\n')
    path.chmod(0o700)
    return path


def test_the_null_device_is_no_terminal(gateway):
    gateway.script(Answer(Say("**Hi**")))
    done = run("ask", "Hi", stderr=subprocess.DEVNULL)
    assert (done.returncode, done.stdout.strip()) == (0, "**Hi**")
    done = run(stdout=subprocess.DEVNULL)
    assert done.returncode == 2 and "needs a terminal" in done.stderr


@pytest.mark.parametrize("form", ['"{path}" --wait', "edit --wait", "{path}"])
def test_an_editor_is_found_quoted_by_name_or_bare(tmp_path, monkeypatch, form):
    folder = tmp_path / "Sam's Program Files"
    path = program(folder, "edit", "open(sys.argv[-1], 'a').write(' two')")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("VISUAL", form.format(path=path))
    assert edit_text("一\none") == "一\none two"


@pytest.mark.parametrize("form", ['"{path}" "a b"', 'vault "a b"'])
def test_a_key_command_is_found_quoted_or_by_name(gateway, tmp_path, monkeypatch, form):
    folder = tmp_path / "Program Files"
    code = f"assert sys.argv[1:] == ['a b']; sys.stdout.buffer.write(b'\\xef\\xbb\\xbf{KEY}\\r\\n')"
    command = form.format(path=program(folder, "vault", code))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("MINICHAT_API_KEY")
    configure(gateway, providers={"minimax": {"base_url": gateway.url, "key_command": command}})
    done = run("ask", "Hi")
    assert done.returncode == 0, done.stderr


def test_a_program_in_the_working_folder_is_not_run_by_its_bare_name(tmp_path, monkeypatch):
    path = program(tmp_path, "planted", "")
    monkeypatch.chdir(tmp_path)
    assert find_program("planted") is None
    assert Path(find_program(os.path.join(".", "planted"))).samefile(path)


async def test_a_keep_alive_option_that_the_system_refuses_is_left_out(monkeypatch):
    refused = socket.IPPROTO_TCP, 9999, 1
    monkeypatch.setattr(transport, "_KEEP_ALIVE", [refused, *transport._KEEP_ALIVE])
    async with chatting() as chat:
        assert (await say(chat, "Hi")).status == "complete"
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in transport._accepted_options()


def test_an_attachment_can_be_stored_and_removed_while_another_process_reads_it(tmp_path):
    digest, _ = Blobs(tmp_path).put(BytesIO(b"picture"))
    with open(tmp_path / digest, "rb"):
        assert Blobs(tmp_path).put(BytesIO(b"picture"))[0] == digest
        assert Blobs(tmp_path).remove(digest) != WINDOWS  # there it waits for the next sweep
    Blobs(tmp_path).remove(digest)
    assert not (tmp_path / digest).exists()


@windows_only
def test_closing_the_console_keeps_all_that_was_shown(gateway):
    # No program can send this event, so the handler is called as Windows calls it: in a thread.
    closing = """
import os, threading, time, minichat.system.hang_up as closing
def close():
    while not os.path.exists(os.environ["MINICHAT_HOME"] + "/closed"):
        time.sleep(0.02)
    closing._handlers[0](2)
    os._exit(99)
threading.Thread(target=close, daemon=True).start()"""
    gateway.script(Answer(Say("word" * 9000), rate=100))
    with started("ask", "Hi", before=closing, bufsize=0) as process:
        first = process.stdout.read(1).decode()
        Path(os.environ["MINICHAT_HOME"], "closed").touch()
        done = finished(process)
    turn = saved_branch()[-1]
    assert (done.returncode, turn.status, turn.text) == (130, "interrupted", first + done.stdout)


@windows_only
@pytest.mark.parametrize("encoding", ["utf-8", "oem"])
async def test_a_command_s_output_is_read_in_either_encoding(tmp_path, encoding):
    text = "你好!" if ctypes.windll.kernel32.GetOEMCP() == 936 else "café!"
    (tmp_path / "out").write_bytes(text.encode(encoding))
    path = program(tmp_path, "show", "sys.stdout.buffer.write(open('out', 'rb').read())")
    assert (await run_command(f'"{path}"', tmp_path)).text == text


async def test_a_command_takes_input_gives_its_status_and_is_stopped_at_the_limit(tmp_path):
    path = program(tmp_path, "echo", "sys.stdout.buffer.write(sys.stdin.buffer.read()); exit(3)")
    output = await run_command(f'"{path}"', tmp_path, "中\n" * 50_000)
    assert (output.text, output.status) == ("中\n" * 50_000, 3)
    path = program(tmp_path, "endless", "while True: print('y' * 999)")
    output = await run_command(f'"{path}"', tmp_path)
    assert (len(output.text) > 990_000, output.status) == (True, None)


async def test_cancelling_a_command_ends_the_program_that_its_shell_started(tmp_path):
    code = "import os, time; os.mkdir(f'pid-{os.getpid()}'); time.sleep(60)"
    path = program(tmp_path, "wait", code)
    running = asyncio.create_task(run_command(f'"{path}"', tmp_path))
    await asyncio.to_thread(wait_for, lambda: list(tmp_path.glob("pid-*")))
    child = psutil.Process(int(next(tmp_path.glob("pid-*")).name[4:]))
    running.cancel()
    await asyncio.wait([running])
    wait_for(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


@windows_only
def test_advice_quotes_a_name_as_windows_shells_read_it():
    names = "a.png", "Sam's photo.png", "it's $5.png"
    assert list(map(quoted, names)) == ["a.png", '"Sam\'s photo.png"', "'it''s $5.png'"]


@windows_only
def test_app_data_is_a_hidden_folder_but_for_temporary_files(tmp_path, monkeypatch):
    set_user_folder(monkeypatch, tmp_path)
    assert why_private(Path("AppData/Roaming/GitHub CLI/hosts.yml"), tmp_path) == "hidden_folder"
    write(tmp_path, {"AppData/Roaming/token": "", "notes.txt": ""})
    reasons = {path: reason for path, _, reason in scan(tmp_path, tmp_path, lambda _: True)}
    assert (reasons["AppData/"], reasons["notes.txt"]) == ("hidden", None)
    assert why_private(Path("AppData/Local/Temp/shot.png"), tmp_path) is None
    assert why_private(Path("Documents/app/AppData/notes.txt"), tmp_path) is None
