"""From a file to an answer from the strict gateway, and a follow-up with the same prefix."""

import pytest
from msgspec.structs import replace

from minichat.attach.describe import estimate_tokens
from minichat.chat.answering import output_cap
from minichat.chat.context import Used, context_used
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment, Text
from minichat.core.turns import Turn
from minichat.demo.script import Answer, Say, Think
from tests.support import samples
from tests.support.running import chatting, configure, notices, say, send


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


def asked(gateway):
    return [request for request in gateway.requests if "stream" in request.body]


def history(request):
    return request.body.get("messages") or request.body["input"]


def lecture(path, minutes):
    """A few frames that stand for a long time, as in a recording of slides."""
    return samples.video(path, times=[0, 60, minutes * 60 - 1], fps=1, size=(32, 18))


@pytest.mark.parametrize(
    ("make", "suffix", "told"),
    [
        (
            lambda path: samples.mp4(path, 4, audio="aac", rotation=90),
            "",
            "[Video: a.mp4. It has sound, which you can't hear]",
        ),
        (lambda path: samples.mp4(path, 6, fps=1), "", "[Video: a.mp4]"),
        (lambda path: samples.mp4(path, 0.3), "", "It lasts 0.3 s"),
        (lambda path: lecture(path, 3), "#1:10-1:40", "from 1:10 to 1:40 of the file"),
        (lambda path: lecture(path, 32), "", "from 16:00 to 32:00 of the file"),
    ],
)
async def test_any_video_gets_an_answer_and_a_follow_up(
    gateway, protocol, tmp_path, make, suffix, told
):
    path = make(tmp_path / "a.mp4")
    async with chatting(protocol=protocol, video="clip") as chat:
        turn = await say(chat, "What happens?", f"{path}{suffix}")
        (file,) = chat.branch[0].attachments
    assert turn.status == "complete", turn.problem
    assert 0 < turn.usage.input - estimate_tokens(file) < 300  # the labels, and the tool `look`
    path.unlink()
    async with chatting(resume=True) as chat:
        assert (await say(chat, "And then?")).status == "complete"
    first, second = asked(gateway)
    assert told in first.raw.decode() and history(second)[:1] == history(first)
    assert first.body.keys() & {"max_tokens", "max_completion_tokens", "max_output_tokens"}
    assert turn.params.max_tokens == 131_072


async def test_a_lowered_rate_is_sent_and_said(gateway, tmp_path):
    configure(gateway, providers={"minimax": {"base_url": gateway.url, "context": 1000}})
    async with chatting(fps=5.0) as chat:
        await say(chat, "Look", lecture(tmp_path / "a.mp4", 2))
        (file,) = chat.branch[0].attachments
    assert estimate_tokens(file) <= 500 and (file.asked.fps, file.options.fps) == (5, 2.05)
    assert "fps lowered from 5 to fit the context" in file.changes
    assert b'"fps":2.05' in asked(gateway)[0].raw


async def test_a_21st_video_is_refused_before_it_is_sent(gateway, tmp_path):
    clips = [samples.mp4(tmp_path / f"{n}.mp4", 1, size=(16, 16 + 2 * n)) for n in range(21)]
    async with chatting() as chat:
        assert (await say(chat, "Look", *clips[:20])).status == "complete"
        send(chat, "One more", clips[20])
        await chat.outbox.idle()
    assert "would make 21 videos" in notices(chat)[-1] and len(asked(gateway)) == 1


def stored_by_the_first_release(chat, path, **facts):
    """It counted no frames, and kept a range only among the changes."""
    with path.open("rb") as file:
        sha256, size = chat.workspace.blobs.put(file)
    clip = Attachment("video", path.name, "video/mp4", sha256, size=size, width=160, height=120)
    return replace(clip, **facts)


@pytest.mark.parametrize("options", [MediaOptions(), MediaOptions("low", 0.5)])
async def test_an_old_clip_of_one_frame_a_second_is_mended_once(gateway, tmp_path, options):
    slow, good = samples.mp4(tmp_path / "slow.mp4", 4, fps=1), samples.mp4(tmp_path / "good.mp4", 2)
    async with chatting() as chat:
        facts = {"duration": 4, "options": options, "changes": ("1:10–1:14 only",)}
        clips = stored_by_the_first_release(chat, slow, **facts)
        clips = clips, stored_by_the_first_release(chat, good, duration=2)
        await chat._record.add_prompt(Turn("user", (*clips, Text("Look"))))
        assert (await say(chat, "Well?")).status == "complete"
    assert notices(chat) == ["slow.mp4 was converted for this model: re-encoded."]
    async with chatting(resume=True) as chat:
        assert (await say(chat, "Again")).status == "complete"
    first, second = asked(gateway)
    assert history(second)[:1] == history(first) and not notices(chat)
    assert "1:10–1:14 only" in first.raw.decode()


async def test_a_file_made_for_an_unknown_model_is_mended_for_a_known_one(gateway, tmp_path):
    files = [samples.mp4(tmp_path / "a.mp4", 4, fps=1)]
    unknown = {"provider": "custom", "base_url": f"{gateway.url}/v1", "model": "other"}
    async with chatting(video="clip", **unknown) as chat:
        await say(chat, "Look", *files)
        assert [file.size for file in chat.branch[0].attachments] == [
            file.stat().st_size for file in files
        ]
        chat.choose(model="MiniMax-M3")
        assert (await say(chat, "Again")).status == "complete"


async def test_near_the_limit_the_server_counts_and_a_lowered_cap_is_said(gateway, protocol):
    gateway.script(Answer(Say("Read.")))
    async with chatting(protocol=protocol, max_tokens=500_000) as chat:
        turn = await say(chat, "word" * 600_000)
    assert gateway.requests[0].path.endswith("_tokens")
    assert 398_000 < turn.params.max_tokens <= 1_000_000 - turn.usage.input
    assert notices(chat) == [
        "The output cap goes as 399K, not 500K: the input takes 600K of the model's 1M tokens."
    ]


@pytest.mark.parametrize(
    ("used", "expected"),
    [
        (Used(100_000, 100_000), 131_072),
        (Used(990_000, 990_000), output_cap.LONG_THINK),
        (Used(5_000_000, 5_000_000), output_cap.LONG_THINK),
        (Used(990_000, 0), 8976),
        (Used(990_000, 100), 9076),
    ],
)
async def test_only_a_count_takes_the_cap_below_a_long_think(used, expected):
    async with chatting() as chat:
        assert output_cap.cap_for(chat.route, used) == expected


async def test_a_cut_answer_on_another_branch_still_gives_its_count(gateway):
    gateway.script(Answer(Think("Hm."), finish="length"))
    async with chatting() as chat:
        turn = await say(chat, "汉字" * 1000)
        assert context_used(chat.conversation, turn.parent, chat.route) == Used(turn.usage.input, 0)
