"""The chat leaves no temporary copy behind, and replaces no file unasked."""

import os
import signal

import pytest

from tests.support import samples
from tests.support.running import files_in, wait_for
from tests.support.terminal import Terminal


@pytest.mark.parametrize("ending", ["hang up", "kill", "kill the group"])
def test_no_temporary_copy_outlives_the_chat(gateway, tmp_path, ending):
    (temporary := tmp_path / "tmp").mkdir()
    (tmp_path / "xdg-open").write_text("#!/bin/sh\n")
    (tmp_path / "xdg-open").chmod(0o700)
    picture = samples.png(tmp_path / "a.png")
    terminal = Terminal(
        *("--no-save", "--provider", "minimax", "--base-url", gateway.url, "-a", str(picture)),
        TMPDIR=str(temporary),
        DISPLAY="test",
        PATH=f"{tmp_path}:{os.environ['PATH']}",
        VISUAL="sh -c 'echo editing; read line'",
    )
    try:
        terminal.sees("64×48")
        terminal.send("look\r")
        terminal.sees("copy retry")
        terminal.send("\tko")
        terminal.sees("system viewer")
        terminal.send("\ta draft")
        terminal.sees("a draft")
        terminal.send("\x07")
        terminal.sees("editing")
        assert set(files_in(temporary).values()) == {picture.read_bytes(), b"a draft"}
        if ending == "hang up":
            os.close(terminal.fd)
        else:
            (os.kill if ending == "kill" else os.killpg)(terminal.process.pid, signal.SIGKILL)
        terminal.process.wait(30)
        wait_for(lambda: not any(temporary.iterdir()))
    finally:
        terminal.process.kill()
        terminal.process.wait()


async def test_export_asks_before_it_replaces_a_file(start, tmp_path):
    (notes := tmp_path / "notes.md").write_text("my notes")
    async with start() as user:
        await user.say("one")
        for keys in (["enter"], ["escape"], ["down", "enter"]):
            await user.enter("/export notes.md")
            await user.sees("notes.md exists. Replace it?")
            assert notes.read_text() == "my notes"
            await user.press(*keys)
        await user.sees("Exported")
    assert notes.read_text().startswith("# one")
