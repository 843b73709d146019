"""The limits are lowered, so that small real files meet them."""

import base64
import re

import pytest

from minichat.chat.answering import uploader
from minichat.chat.context import named_items
from minichat.core.events import Progress
from minichat.store import uploads
from minichat.wire import body
from minichat.wording.problems import explain
from tests.support import gateway as strict
from tests.support import samples
from tests.support.running import chatting, configure, notices, say


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


@pytest.fixture
def limit(monkeypatch):
    def lower(size):
        monkeypatch.setattr(body, "BODY_LIMIT", size)
        monkeypatch.setattr(strict, "BODY_LIMIT", size)

    return lower


@pytest.fixture
def clip(tmp_path, monkeypatch):
    """A video that counts as large."""
    monkeypatch.setattr(uploader, "UPLOAD_ABOVE", 100)
    return samples.mp4(tmp_path / "clip.mp4")


def inline(request):
    found = re.findall(rb'(?:;base64,|"data":")([A-Za-z0-9+/=]+)', request.raw)
    return [base64.b64decode(data) for data in found]


def upload_count(gateway):
    return sum(request.path == "/v1/files/upload" for request in gateway.requests)


async def test_every_kind_arrives_and_outlives_its_file(gateway, protocol, tmp_path):
    media = [samples.png(tmp_path / "a.png"), samples.mp4(tmp_path / "b.mp4")]
    originals = [path.read_bytes() for path in media]
    (text := tmp_path / "c.py").write_text("print('héllo')")
    files = [*media, text, samples.pdf(tmp_path / "d.pdf", "Quarterly figures")]
    urls = [f"{gateway.url}/e.jpg", f"{gateway.url}/f.mp4"]
    async with chatting(protocol=protocol, detail="low", fps=2.0) as chat:
        assert (await say(chat, "Look", *files, *urls)).status == "complete"
    for file in files:
        file.unlink()
    async with chatting(resume=True) as chat:
        assert (await say(chat, "Again")).status == "complete"
    assert len(gateway.requests) == 2
    for request in gateway.requests:
        assert inline(request) == originals
        expected = ("c.py", "héllo", "d.pdf", "Quarterly figures", '"fps":2', '"low"', *urls)
        assert not [word for word in expected if word not in request.raw.decode()]


async def test_a_large_video_is_uploaded_once(gateway, protocol, clip):
    async with chatting(protocol=protocol) as chat:
        await say(chat, "Look", clip)
    assert "Uploading clip.mp4" in [e.label for e in chat.events if isinstance(e, Progress)]
    async with chatting(resume=True) as chat:
        assert (await say(chat, "Again")).status == "complete"
    ((file_id, data),) = gateway.uploads.items()
    assert data == clip.read_bytes()
    assert [f"mm_file://{file_id}".encode() in r.raw for r in gateway.requests[1:]] == [True] * 2


async def test_with_no_save_a_video_is_still_uploaded_once(gateway, clip):
    async with chatting(save=False) as chat:
        await say(chat, "Look", clip)
        assert (await say(chat, "Again")).status == "complete"
    assert upload_count(gateway) == 1


async def test_an_upload_that_the_server_lost_is_made_again(gateway, protocol, clip):
    async with chatting(protocol=protocol) as chat:
        await say(chat, "Look", clip)
        gateway.uploads.clear()
        assert (await say(chat, "Again")).status == "complete"
        await say(chat, "Once more")
    assert upload_count(gateway) == 2


async def test_an_old_upload_is_replaced_without_a_failed_request(gateway, clip, monkeypatch):
    monkeypatch.setattr(uploads, "_LIFE_SECONDS", -1)
    async with chatting() as chat:
        await say(chat, "Look", clip)
        gateway.uploads.clear()
        await say(chat, "Again")
    assert [request.status for request in gateway.requests] == [200] * 4


async def test_another_key_gets_its_own_upload(gateway, clip, monkeypatch):
    async with chatting() as chat:
        await say(chat, "Look", clip)
        gateway.key = "sk-another-account"
        monkeypatch.setenv("MINICHAT_API_KEY", gateway.key)
        await say(chat, "Again")
    assert upload_count(gateway) == 2


async def test_another_provider_gets_the_video_inline(gateway, clip):
    async with chatting() as chat:
        await say(chat, "Look", clip)
        chat.choose(provider="modelsite")
        assert (await say(chat, "Again")).status == "complete"
    assert inline(gateway.requests[-1]) == [clip.read_bytes()]


@pytest.mark.parametrize("uploaded_before", [False, True])
async def test_a_refused_upload_goes_inline_from_then_on(
    gateway, clip, monkeypatch, uploaded_before
):
    async with chatting() as chat:
        if uploaded_before:
            await say(chat, "Look", clip)
            gateway.uploads.clear()
        monkeypatch.setattr(strict, "UPLOAD_LIMIT", 1)
        assert (await say(chat, "Look", *[clip][uploaded_before:])).status == "complete"
        assert (await say(chat, "Again")).status == "complete"
    assert inline(gateway.requests[-1]) == [clip.read_bytes()]
    assert upload_count(gateway) == 1 + uploaded_before and "goes inline" in notices(chat)[0]


async def test_a_small_video_is_uploaded_rather_than_shrunk(gateway, limit, tmp_path):
    limit(200_000)
    video = samples.mp4(tmp_path / "a.mp4", noisy=True)
    async with chatting() as chat:
        assert (await say(chat, "Look", video)).status == "complete"
    assert list(gateway.uploads.values()) == [video.read_bytes()]


async def test_history_is_shrunk_once_and_then_keeps_its_bytes(gateway, protocol, limit, tmp_path):
    limit(2_500_000)
    large = samples.png(tmp_path / "large.png", (800, 700), noisy=True)
    small = samples.png(tmp_path / "small.png", (400, 300), noisy=True)
    original = large.read_bytes()
    async with chatting(protocol=protocol) as chat:
        await say(chat, "One", large)
        assert (await say(chat, "Two", small)).status == "complete"
    assert [notice.split()[0] for notice in notices(chat)] == ["large.png"]
    async with chatting(resume=True) as chat:
        await say(chat, "Three")
    first, second, third = map(inline, gateway.requests)
    assert first == [original] == [large.read_bytes()]
    assert len(second[0]) < len(original) and second[1] == small.read_bytes()
    assert third == second and not notices(chat)


async def test_a_video_is_shrunk_where_there_is_no_file_api(gateway, limit, tmp_path):
    limit(400_000)
    video = samples.mp4(tmp_path / "a.mp4", seconds=2, noisy=True)
    async with chatting(provider="modelsite") as chat:
        assert (await say(chat, "Look", video)).status == "complete"
    assert len(inline(gateway.requests[0])) == 1 and "a.mp4 now goes as" in notices(chat)[0]


@pytest.mark.parametrize("name", ["big.png", "big.txt"])
async def test_what_cannot_fit_is_named_and_can_be_left_out(gateway, limit, tmp_path, name):
    limit(2000)
    big = samples.png(tmp_path / name, (600, 600), noisy=True)
    if name == "big.txt":
        big.write_text("word " * 1000)
    async with chatting() as chat:
        turn = await say(chat, "Look", big, samples.png(tmp_path / "tiny.png"))
        assert (turn.status, turn.problem.cause, gateway.requests) == ("failed", "size", [])
        assert f"largest items are {name}" in explain(turn.problem)
        chat.leave_out(named_items(chat.conversation, name))
        assert (await say(chat, "Again")).status == "complete"
    assert inline(gateway.requests[0]) == [(tmp_path / "tiny.png").read_bytes()]


async def test_a_stored_file_that_went_missing_can_be_left_out(home, tmp_path):
    async with chatting() as chat:
        await say(chat, "Look", samples.png(tmp_path / "a.png"))
        next((home / "attachments").iterdir()).unlink()
        assert "missing" in explain((await say(chat, "Again")).problem)
        chat.leave_out(named_items(chat.conversation, "a.png"))
        assert (await say(chat, "Again")).status == "complete"
