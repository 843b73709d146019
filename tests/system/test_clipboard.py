import base64
import os
import shutil
import subprocess
import tempfile

import psutil
import pytest

from minichat.core.errors import MinichatError
from minichat.system import clipboard
from tests.support.running import wait_for

TEXT = "中文 'quoted' $HOME\n\tsecond line\n"


@pytest.fixture(autouse=True)
def over_ssh(monkeypatch):
    """Keeps the tests away from the developer's own clipboard."""
    for name in ("SSH_CONNECTION", "SSH_CLIENT", "WAYLAND_DISPLAY", "DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSH_TTY", "/dev/pts/0")


@pytest.fixture
def tmux(monkeypatch):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    with tempfile.TemporaryDirectory() as folder:  # tmp_path can be too long for a socket

        def tmux(*arguments):
            command = ["tmux", "-S", f"{folder}/socket", "-f", os.devnull, *arguments]
            return subprocess.run(command, capture_output=True, check=True).stdout.decode()

        tmux("new-session", "-d", "cat")
        monkeypatch.setenv("TMUX", f"{folder}/socket,0,0")
        yield tmux
        tmux("kill-server")


@pytest.fixture
def xclip(tmp_path, monkeypatch):
    """Puts a script in the place of xclip."""
    if not psutil.LINUX or "microsoft" in os.uname().release.lower():
        pytest.skip("pyperclip uses xclip only on Linux")
    monkeypatch.delenv("SSH_TTY")
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)

    def install(script):
        (tmp_path / "xclip").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "xclip").chmod(0o700)

    return install


def test_over_ssh_the_terminal_is_asked_and_nothing_is_promised():
    written = []
    message = clipboard.copy(TEXT, written.append)
    assert written == [f"\x1b]52;c;{base64.b64encode(TEXT.encode()).decode()}\a"]
    assert "can't confirm" in message and "Copied" not in message
    assert clipboard.routes() == [clipboard.TERMINAL]


@pytest.mark.parametrize(("text", "cause"), [("", "nothing"), ("中" * 30_000, "90 KB")], ids=[0, 1])
def test_what_the_terminal_would_drop_is_refused(text, cause):
    with pytest.raises(MinichatError, match=cause):
        clipboard.copy(text, pytest.fail)


def test_tmux_takes_text_of_any_size(tmux):
    assert clipboard.routes() == [clipboard.TMUX, clipboard.TERMINAL]
    assert clipboard.copy(TEXT * 10_000, pytest.fail).startswith("Copied to the tmux buffer.")
    assert tmux("show-buffer") == TEXT * 10_000


def test_a_tmux_that_is_gone_is_not_claimed(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("TMUX", f"{tmp_path}/gone,0,0")
    written = []
    assert "tmux" not in clipboard.copy(TEXT, written.append)
    assert written and capfd.readouterr() == ("", "")


def test_both_confirmed_routes_are_named(tmux, xclip, tmp_path):
    xclip('if [ "$3" = -o ]; then cat held; else cat > held; fi')
    (tmp_path / "pyperclip.py").write_text("raise SystemExit(1)")
    message = clipboard.copy(TEXT, pytest.fail)
    assert message == "Copied to the system clipboard and the tmux buffer."
    assert (tmp_path / "held").read_text() == tmux("show-buffer") == TEXT


def test_a_clipboard_that_fails_in_silence_is_not_claimed(xclip, capfd):
    xclip("echo noise; echo noise >&2; exit 1")
    written = []
    assert "The system clipboard didn't take it" in clipboard.copy(TEXT, written.append)
    assert written and capfd.readouterr() == ("", "")


def test_a_program_that_hangs_is_ended(xclip, tmp_path, monkeypatch):
    xclip("echo $$ > pid; exec sleep 60")
    monkeypatch.setattr(clipboard, "PATIENCE", 1.5)
    with pytest.raises(MinichatError, match="didn't take it"):
        clipboard.copy(TEXT * 10_000, pytest.fail)

    def ended():
        try:
            return psutil.Process(int((tmp_path / "pid").read_text())).status() == "zombie"
        except (psutil.NoSuchProcess, FileNotFoundError):
            return True

    wait_for(ended)
