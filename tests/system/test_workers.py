"""No reader can hurt the chat."""

import asyncio
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

from minichat.core.errors import AttachmentError
from minichat.system import workers
from tests.support import jobs, pdfs, samples
from tests.support.running import chatting, configure, say, wait_for

ROOT = Path(__file__).parents[2]
CHAT_WITH_A_WORKER = """
import asyncio, functools, sys
from tests.support import jobs
from tests.support.running import chatting
async def main():
    async with chatting() as chat:
        await chat.outbox.conversions.start("a", functools.partial(jobs.spin, sys.argv[1]))
asyncio.run(main())
"""


@pytest.fixture(autouse=True)
def configured(gateway, monkeypatch):
    configure(gateway)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)  # for the jobs


def our_workers():
    found = []
    for child in psutil.Process().children():
        if is_alive(child.pid) and "worker_process" in " ".join(child.cmdline()):
            found.append(child)
    return found


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def pid_in(path):
    wait_for(lambda: path.exists() and path.read_text())
    return int(path.read_text())


@pytest.mark.parametrize("ending", ["stop", "quit"])
async def test_a_reader_that_never_yields_is_ended_and_leaves_no_file(tmp_path, home, ending):
    async with chatting() as chat:
        job = chat.outbox.conversions.start("a", partial(jobs.spin, tmp_path / "pid"))
        chat.outbox.expect(job)
        pid = await asyncio.to_thread(pid_in, tmp_path / "pid")
        assert list(home.rglob("*.partial"))
        if ending == "stop":
            assert chat.outbox.stop()
            await asyncio.wait([job])
            assert not is_alive(pid)
    assert not is_alive(pid) and not list(home.rglob("*.partial"))


@pytest.mark.parametrize(("job", "cause"), [(jobs.crash, "exit status 3"), (jobs.fail, "KeyError")])
async def test_a_crash_is_one_files_error(tmp_path, job, cause):
    pdf = pdfs.write(tmp_path / "good.pdf", pdfs.lines("Fine"))
    async with chatting() as chat:
        with pytest.raises(AttachmentError, match=f"Reading bad.pdf ended in a crash .{cause}"):
            await chat.outbox.conversions.start("bad.pdf", job)
        assert (await say(chat, "Read it", pdf)).status == "complete"


@pytest.mark.skipif(sys.platform == "darwin", reason="there it ends once the match does")
def test_a_worker_ends_when_the_chat_is_killed(tmp_path):
    command = [sys.executable, "-c", CHAT_WITH_A_WORKER, tmp_path / "pid"]
    with subprocess.Popen(command, cwd=ROOT) as chat:
        try:
            pid = pid_in(tmp_path / "pid")
        finally:
            chat.kill()
    wait_for(lambda: not is_alive(pid))


async def test_a_small_text_or_photo_needs_no_worker(tmp_path):
    (tmp_path / "a.txt").write_text("Hello")
    async with chatting() as chat:
        await say(chat, "Look", tmp_path / "a.txt", samples.png(tmp_path / "a.png"))
        assert len(chat.branch[0].attachments) == 2 and not our_workers()


@pytest.mark.parametrize("save", [True, False])
async def test_a_worker_stores_its_parts_and_then_gives_its_memory_back(
    tmp_path, monkeypatch, save
):
    monkeypatch.setattr(workers, "_IDLE_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pypdfium2.py").write_text("raise SystemExit('run from the working folder')")
    async with chatting(save=save) as chat:
        await say(chat, "Read it", pdfs.write(tmp_path / "a.pdf", pdfs.lines("A walrus")))
        [chip] = chat.branch[0].attachments
        assert b"A walrus" in chat.workspace.blobs.read(chip.sha256)
        await asyncio.to_thread(wait_for, lambda: not our_workers())
