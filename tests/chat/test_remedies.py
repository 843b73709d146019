import pytest
from PIL import Image

from minichat.chat.remedies import remedy
from minichat.demo.script import Answer, Refuse, Say, Think
from minichat.wording.problems import explain
from tests.support import samples
from tests.support.running import chatting, configure, saved_branch, say
from tests.support.tools import until

LOOP = "Let me think again. That is not it. " * 400


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


def picture(path, size):
    Image.new("RGB", size).save(path)
    return path


@pytest.mark.parametrize("step", [Say, Think])
async def test_a_loop_is_stopped_kept_and_asked_again(gateway, protocol, step):
    gateway.script(Answer(step(LOOP), piece=100, stall_after=120), Answer(Say("Green.")))
    async with chatting(protocol=protocol) as chat:
        looped = await say(chat, "Hi")
        await until(gateway.requests[0].closed_early.is_set)
        assert (looped.status, looped.problem.cause) == ("interrupted", "loop")
        assert (looped.text + looped.reasoning).startswith(LOOP[:4000])
        remedy(chat).apply()
        await chat.outbox.idle()
    assert [turn.text for turn in saved_branch()] == ["Hi", "Green."]
    assert gateway.requests[1].raw == gateway.requests[0].raw


@pytest.mark.parametrize(("finish", "cause"), [("length", "loop"), ("stop", None)])
async def test_a_whole_reply_is_a_loop_only_if_it_ran_to_the_cap(gateway, finish, cause):
    gateway.script(Answer(Say(LOOP), finish=finish))
    async with chatting(stream=False) as chat:
        turn = await say(chat, "Hi")
    assert (turn.text, turn.problem and turn.problem.cause) == (LOOP, cause)


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("the image's aspect ratio exceeds 200:1", "wide one.png"),
        ("invalid params, 410", "small.png"),
        ("invalid image content: can't decode", "last.png"),
    ],
)
async def test_a_refused_picture_is_named_and_left_out(gateway, tmp_path, said, name):
    sizes = {"wide one.png": (900, 30), "small.png": (20, 20), "last.png": (99, 99)}
    gateway.script(Answer(Say("Fine.")), Refuse(400, 2013, said))
    async with chatting() as chat:
        await say(chat, "Look", picture(tmp_path / "accepted.png", (1500, 10)))
        turn = await say(chat, "And", *(picture(tmp_path / n, size) for n, size in sizes.items()))
        assert name in explain(turn.problem) and name in remedy(chat).label
        assert name in explain(turn.problem, "shell").partition("--leave-out")[2]
        remedy(chat).apply()
        await chat.outbox.idle()
        assert chat.branch[-1].status == "complete"
    assert f"{name} was left out".encode() in gateway.requests[-1].raw


@pytest.mark.parametrize("said", ["invalid params, 410", "invalid video content", "bad top_p"])
async def test_an_accepted_image_is_not_blamed_without_a_reason(gateway, tmp_path, said):
    gateway.script(Answer(Say("Fine.")), Refuse(400, 2013, said))
    async with chatting() as chat:
        await say(chat, "Look", picture(tmp_path / "a.png", (50, 50)))
        assert (await say(chat, "And?")).problem.cause == "request"


@pytest.mark.parametrize(
    "refusal",
    [Refuse(400, 2013, "invalid params, 417"), Refuse(400, None, "unsupported content[].type")],
)
async def test_an_unexplained_refusal_offers_to_leave_new_media_out(gateway, tmp_path, refusal):
    gateway.script(refusal)
    async with chatting() as chat:
        files = samples.mp4(tmp_path / "clip.mp4"), picture(tmp_path / "a.png", (50, 50))
        turn = await say(chat, "Look", *files)
        assert remedy(chat).label == "leave “clip.mp4” out and ask again"
        assert "--leave-out clip.mp4" in explain(turn.problem, "shell")
        remedy(chat).apply()
        await chat.outbox.idle()
        assert chat.branch[-1].status == "complete"


async def test_media_that_another_kind_of_model_took_is_new_to_this_one(gateway, tmp_path):
    gateway.script(Answer(Say("Fine.")), Refuse(400, None, "unsupported content[].type"))
    gateway.models.append("smollm2")
    async with chatting() as chat:
        await say(chat, "Look", picture(tmp_path / "a.png", (50, 50)))
        chat.choose(provider="custom", base_url=f"{gateway.url}/v1", model="smollm2")
        await say(chat, "And?")
        assert "a.png" in remedy(chat).label


async def test_a_refused_parameter_is_not_blamed_on_new_media(gateway, tmp_path):
    gateway.script(Refuse(400, 2013, "invalid params, bad top_p"))
    async with chatting() as chat:
        await say(chat, "Look", picture(tmp_path / "a.png", (50, 50)))
        assert remedy(chat).label == "ask again"
