"""Commands that the user types, in a real shell."""

import asyncio
import time
from functools import partial

import psutil
import pytest

from minichat.chat.composing.command_output import remarks
from minichat.config.credentials import keep_secret, redact
from minichat.core.errors import UsageError
from minichat.system import shell
from minichat.system.shell import OUTPUT_LIMIT
from tests.support.systems import unix_shell

run_command = partial(shell.run_command, redact=redact)

pytestmark = unix_shell
SECRET = "sk-shell-0123456789abcdef"


@pytest.fixture(autouse=True)
def plain_shell(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_both_streams_come_in_order_with_the_status(tmp_path):
    output = await run_command(r"pwd; printf '\033[31mred\033[m\r\n' >&2; cat; exit 3", tmp_path)
    assert (output.text, output.status) == (f"{tmp_path}\nred\n", 3)


async def test_stdin_is_data_whatever_it_holds(tmp_path):
    text = "$(touch made); `touch made` 中\n" * 20_000
    assert (await run_command("cat > copy", tmp_path, text)).status == 0
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]
    assert (await run_command("true", tmp_path, text)).status == 0


async def test_known_keys_are_hidden_even_when_coloured_or_at_the_limit(tmp_path):
    keep_secret(SECRET)
    output = await run_command(rf"printf '\033[1m{SECRET[:5]}\033[m{SECRET[5:]}'", tmp_path)
    assert (output.text, output.hid_keys) == ("[hidden]", True)
    for shift in range(0, 24, 8):
        output = await run_command(f"printf %{shift}s; yes {SECRET}", tmp_path)
        assert output.status is None
        assert "sk-" not in output.text


async def written(tmp_path, text):
    (tmp_path / "output").write_bytes(text.encode())
    return await run_command("cat output", tmp_path)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Get\n" + "".join(f"\r{n}/400" for n in range(401)) + "\nDone\n", "Get\n400/400\nDone\n"),
        ("Working |\b/\b-\bok\n", "Working ok\n"),
        ("a long line\r\x1b[Kshort\n", "short\n"),
        ("a long line\x1b[2K\x1b[1Gshort\n", "short\n"),
        ("a long line\r           \rshort\n", "short\n"),
        ("12345\rab\n", "ab345\n"),
        ("a 1%\nb 1%\n\x1b[2Aa 99%\n\x1b[32mb 99%\x1b[m\n", "a 99%\nb 99%\n"),
        ("a 1%\nb 1%\n\x1b[2A\x1b[2Ka done\r\x1b[2BEnd\n", "a done\nb 1%\nEnd\n"),
        ("kept\none\ntwo\n\x1b[2F\x1b[JDone\n", "kept\nDone\n"),
        ("old\x1b[9A\x1b[9Dnew\n", "new\n"),
        ("N\bNA\bAM\bME\bE _\bl_\bs\n", "NAME ls\n"),
    ],
    ids=range(11),
)
async def test_redrawn_lines_come_as_they_ended_up(tmp_path, text, shown):
    output = await written(tmp_path, text)
    assert output.text == shown
    assert remarks(output) == ["redrawn lines as they ended up"]


async def test_line_ends_and_greps_colours_are_no_redraws(tmp_path):
    output = await written(tmp_path, "a \r\n\tb\r\r\n\x1b[31m\x1b[Kc\x1b[m\x1b[K d")
    assert (output.text, remarks(output)) == ("a \n\tb\nc d", [])


async def test_no_part_of_a_key_shows_from_under_a_redraw(tmp_path):
    keep_secret(SECRET)
    output = await written(tmp_path, f"{SECRET}\rOK\n{SECRET[:5]}\x1b[K{SECRET[5:]}\n")
    assert "abcdef" not in output.text and output.hid_keys


async def test_a_bar_that_is_stopped_at_the_limit_keeps_the_lines_before_it(tmp_path):
    output = await written(tmp_path, "Start\n" + f"\r{'#' * 999} 5%" * 1100)
    assert output.status is None and output.text.startswith("Start\n###")


async def test_endless_output_is_stopped_at_the_limit(tmp_path):
    output = await run_command("yes", tmp_path)
    assert (output.text, output.status) == ("y\n" * (OUTPUT_LIMIT // 2), None)


@pytest.mark.parametrize("is_starting", [False, True])
async def test_cancelling_ends_the_command_and_its_children(tmp_path, is_starting):
    command = "trap '' TERM; sleep 600 & echo $! > new; mv new pid; wait"
    running = asyncio.create_task(run_command(command, tmp_path))
    while not (tmp_path / "pid").exists():
        await asyncio.sleep(0 if is_starting else 0.01)
        if is_starting:
            time.sleep(0.1)  # the shell runs on while the loop has yet to connect its pipes
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    async with asyncio.timeout(30):
        while not has_ended(int((tmp_path / "pid").read_text())):
            await asyncio.sleep(0.01)


async def test_a_child_that_is_left_running_does_not_hold_up_the_result(tmp_path):
    output = await run_command("sleep 600 & echo $!", tmp_path)
    child = psutil.Process(int(output.text))
    assert not has_ended(child.pid)
    child.kill()


async def test_binary_output_and_a_missing_shell_are_named(tmp_path, monkeypatch):
    assert (await run_command(r"printf 'a\0b'", tmp_path)).is_binary
    monkeypatch.setenv("SHELL", str(tmp_path / "gone"))
    with pytest.raises(UsageError, match="SHELL"):
        await run_command("true", tmp_path)
