"""Recordings in a chat, and the model's closer looks, against the strict gateway."""

import io

import pytest
from PIL import Image

from minichat.chat import looking
from minichat.demo.script import Answer, Call, Say
from tests.support import samples, screens
from tests.support.driving import sent
from tests.support.running import chatting, configure, notices, say


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


@pytest.fixture
def talk(tmp_path):
    return screens.slides(tmp_path / "talk.mp4")


def history(request):
    return request.body.get("messages") or request.body["input"]


async def refuse(call):
    raise AssertionError("a look needs no approval")


async def looks(chat, gateway, file, *calls):
    """The result of each call, all made in one answer."""
    gateway.script(Answer(*(Call("look", arguments) for arguments in calls)), Answer(Say("Seen")))
    assert (await say(chat, "What is it?", file)).text == "Seen", notices(chat)
    return list(chat.branch[-2].results)


def pixels(chat, part):
    return Image.open(io.BytesIO(chat.workspace.blobs.read(part.sha256))).convert("RGB")


async def test_stills_are_labelled_and_later_turns_send_the_same_bytes(gateway, protocol, talk):
    async with chatting(protocol=protocol) as chat:
        assert (await say(chat, "What happens?", talk)).status == "complete"
        assert not chat.conversation.stand_ins
    talk.unlink()
    async with chatting(resume=True) as chat:
        assert (await say(chat, "And then?")).status == "complete"
    first, second = sent(gateway)
    assert first.raw.count(b"[Still: talk.mp4 at 0:0") == 3
    assert history(second)[:1] == history(first) and second.body["tools"] == first.body["tools"]


async def test_a_model_without_video_gets_stills_and_no_tool(gateway, protocol, tmp_path):
    film = samples.mp4(tmp_path / "a.mp4", 4)
    flags = {"provider": "custom", "base_url": f"{gateway.url}/v1", "model": "llava"}
    async with chatting(protocol=protocol, **flags) as chat:
        assert (await say(chat, "What happens?", film)).status == "complete"
    [request] = sent(gateway)
    assert b"[Still: a.mp4 at 0:0" in request.raw and b"video/mp4" not in request.raw
    assert "tools" not in request.body


async def test_a_stored_clip_goes_as_stills_to_a_model_without_video(gateway, tmp_path):
    async with chatting() as chat:
        await say(chat, "What happens?", samples.mp4(tmp_path / "a.mp4", 4))
    async with chatting(resume=True, model="llava") as chat:
        assert (await say(chat, "And you?")).status == "complete"
    async with chatting(resume=True, model="MiniMax-M3") as chat:
        assert (await say(chat, "And you again?")).status == "complete"
    has_clip = [b'"video/mp4"' in request.raw for request in sent(gateway)]
    assert has_clip == [True, False, True] and b"[Still: a.mp4" in sent(gateway)[1].raw


async def test_the_model_looks_at_a_frame_a_stretch_and_a_region(gateway, protocol, talk):
    calls = (
        {"file": "talk.mp4", "start": "0:04"},
        {"file": "TALK.mp4 ", "start": 1, "end": "0:06"},
        {"file": "talk.mp4", "start": "4", "region": [0, 0, 500, 200]},
    )
    async with chatting(approve=refuse, protocol=protocol) as chat:
        frame, stretch, region = await looks(chat, gateway, talk, *calls)
    assert [(part.at, part.width) for part in frame.images] == [(4, 800)]
    assert [part.at for part in stretch.images] == [1, 2, 3, 4, 5, 6]
    assert [(part.width, part.height) for part in region.images] == [(400, 90)]
    assert sent(gateway)[-1].raw.count(b"[Still: talk.mp4 at 0:04") == 3


async def test_a_look_stays_within_what_was_attached(gateway, tmp_path):
    samples.mp4(tmp_path / "other.mp4", 4)
    film = samples.mp4(tmp_path / "a.mp4", 4)
    calls = (
        {"file": "a.mp4", "start": "0:00"},
        {"file": "a.mp4", "start": "0:03"},
        {"file": "other.mp4", "start": "0:01"},
        {"file": str(tmp_path / "other.mp4"), "start": "0:01"},
        {"file": "a.mp4", "start": "soon"},
        {"file": "a.mp4", "start": "0:01", "region": [5, 5, 5, 5]},
        {"start": "0:01"},
        {"file": "a.mp4", "start": "0:01", "end": "0:04"},
    )
    async with chatting() as chat:
        *refused, stretch = await looks(chat, gateway, f"{film}#0:01-0:02", *calls)
        colours = [pixels(chat, part).getpixel((80, 60)) for part in stretch.images]
    assert all(result.state == "failed" and not result.images for result in refused)
    assert "0:01 to 0:02" in refused[0].text and "Use one of: a.mp4" in refused[2].text
    assert colours == [pytest.approx(samples.COLOURS[1], abs=12)] * 6


async def test_the_model_looks_at_attached_pages_only(gateway, tmp_path):
    report = samples.pdf(tmp_path / "a.pdf", "One\fTwo\fThree\fFour")
    calls = {"file": "a.pdf", "start": "1"}, {"file": "a.pdf", "start": "2", "end": "4"}
    async with chatting() as chat:
        outside, inside = await looks(chat, gateway, f"{report}#2-3", *calls)
    assert outside.state == "failed" and [part.page for part in inside.images] == [2, 3]


async def test_a_region_of_a_large_image_has_the_files_own_pixels(gateway, tmp_path):
    photo = samples.png(tmp_path / "a.png", (5000, 400))
    async with chatting() as chat:
        [result] = await looks(chat, gateway, photo, {"file": "a.png", "region": [0, 0, 100, 1000]})
    assert [(part.width, part.height) for part in result.images] == [(500, 400)]


async def test_small_pictures_and_text_bring_no_tool(gateway, tmp_path):
    (tmp_path / "a.txt").write_text("Words")
    async with chatting() as chat:
        await say(chat, "Look", samples.png(tmp_path / "a.png"), tmp_path / "a.txt")
    assert "tools" not in sent(gateway)[0].body


async def test_the_looks_of_one_answer_are_bounded(gateway, talk, monkeypatch):
    monkeypatch.setattr(looking, "TOKENS_PER_ANSWER", 2000)
    stretch = {"file": "talk.mp4", "start": "0:00", "end": "0:05"}
    async with chatting() as chat:
        first, second = await looks(chat, gateway, talk, stretch, stretch)
        [again] = await looks(chat, gateway, talk, stretch)
    assert 0 < len(first.images) < 6 and "no room for the rest" in first.text
    assert second.state == "failed" and len(again.images) == len(first.images)


async def test_recordings_and_scans_with_one_text_are_two_attachments(gateway, tmp_path):
    files = [screens.slides(tmp_path / "a.mp4", 3, 2), screens.slides(tmp_path / "b.mp4", 2, 3)]
    for name, number in (("a.pdf", 1), ("b.pdf", 2)):
        files.append(tmp_path / name)
        screens.footage(number).save(files[-1])
    async with chatting() as chat:
        await say(chat, "Compare", *files)
        prompt = chat.branch[0]
    assert len({prompt.item(file) for file in prompt.attachments}) == 4
