"""Deleting a chat deletes its videos at the provider."""

import time

import pytest

from minichat.chat.answering import uploader
from minichat.demo.server import serve
from tests.support import samples
from tests.support.gateway import Gateway
from tests.support.running import chatting, configure, run, saved, say


@pytest.fixture
def upload(gateway, tmp_path, monkeypatch):
    configure(gateway)
    monkeypatch.setattr(uploader, "UPLOAD_ABOVE", 100)
    video = samples.mp4(tmp_path / "clip.mp4")

    async def upload(**flags):
        async with chatting(**flags) as chat:
            await say(chat, "Watch", video)
        assert len(gateway.uploads) == 1
        return chat.conversation.id

    return upload


async def test_an_upload_goes_with_the_last_chat_that_uses_it(gateway, upload):
    one, other = await upload(), await upload()
    assert run("delete", one, "--yes").stderr == "" and gateway.uploads
    assert run("delete", other, "--yes").stderr == "" and not gateway.uploads


async def test_an_upload_is_used_again_until_it_expires(gateway, upload, monkeypatch):
    await upload()
    now = time.time
    for days, uploads in ((5, 1), (6.5, 2)):
        monkeypatch.setattr(time, "time", lambda days=days: now() + days * 24 * 3600)
        async with chatting(resume=True) as chat:
            assert (await say(chat, "And then?")).status == "complete"
        assert len(gateway.uploads) == uploads


async def test_it_goes_to_the_chats_own_host_and_to_no_other(gateway, upload):
    with serve(other := Gateway()) as other.url:
        configure(other)
        chat = await upload(provider="minimax", base_url=gateway.url)
        assert run("delete", chat, "--yes").stderr == ""
    assert not gateway.uploads and not other.requests


@pytest.mark.parametrize("trouble", ["another key", "refused", "broken settings"])
async def test_the_chat_is_deleted_even_where_its_upload_cannot_be(
    gateway, upload, home, monkeypatch, trouble
):
    chat, requests = await upload(), len(gateway.requests)
    if trouble == "another key":
        monkeypatch.setenv("MINICHAT_API_KEY", "sk-for-another-host-0123456789abcdef")
    elif trouble == "refused":
        gateway.uploads.clear()
    else:
        (home / "config.toml").write_text("broken = ")
    done = run("delete", chat, "--yes")
    assert done.returncode == 0 and "could not be deleted at the provider: 1" in done.stderr
    assert not saved() and len(gateway.requests) == requests + (trouble == "refused")
