"""/retry after a change to how media is sent."""

import pytest

from minichat.core.params import MediaOptions
from tests.support import samples
from tests.support.driving import sent, texts


@pytest.fixture(autouse=True)
def small_videos_are_reduced(monkeypatch, no_workers):
    monkeypatch.setattr("minichat.attach.video.clip.REDUCE_ABOVE", 0)


async def test_retry_offers_to_send_the_video_again_sharper(start, gateway, tmp_path):
    samples.mp4(tmp_path / "clip.mp4", size=(1280, 720), fps=4)
    async with start(video="clip") as user:
        await user.say("/attach clip.mp4")
        await user.say("Read it")
        assert user.chat.branch[0].attachments[0].width == 672
        await user.enter("/detail high")
        await user.sees("/retry offers to send clip.mp4 again")
        await user.enter("/retry low")
        await user.sees("Send clip.mp4 again with detail high")
        await user.press("enter")
        await user.until(lambda: len(sent(gateway)) == 2)
        await user.idle()
        (video,) = user.chat.branch[0].attachments
        assert (video.width, video.options.detail, texts(user)[0]) == (1280, "high", "Read it")
        assert (len(user.chat.branch), user.chat.branch[1].params.effort) == (2, "low")
        await user.say("/retry")  # nothing is left to offer
    assert [b'"high"' in request.raw for request in sent(gateway)] == [False, True, True]


@pytest.mark.parametrize(
    ("command", "options"),
    [("/max-side 560", MediaOptions(max_side=560)), ("/detail low", MediaOptions("low"))],
)
async def test_an_image_of_an_earlier_prompt_is_offered_too(
    start, gateway, tmp_path, command, options
):
    samples.png(tmp_path / "a.png")
    async with start() as user:
        for text in ("/attach a.png", "Look", "And?", command, "/retry"):
            await user.say(text)
        await user.sees("Send a.png again")
        await user.press("enter")
        await user.until(lambda: len(sent(gateway)) == 3)
        assert [file.options for file in user.chat.branch[2].attachments] == [options]


async def test_a_reduced_video_can_go_again_as_it_is(start, gateway, tmp_path):
    samples.mp4(tmp_path / "clip.mp4", size=(1280, 720), fps=4)
    async with start(video="clip") as user:
        for text in ("/attach clip.mp4", "Look", "/original on", "/retry"):
            await user.say(text)
        await user.sees("Send clip.mp4 again with original on")
        assert user.chat.branch[0].attachments[0].width < 1280
        await user.press("enter")
        await user.until(lambda: len(sent(gateway)) == 2)
        assert user.chat.branch[0].attachments[0].width == 1280


async def test_the_offer_can_be_declined_and_fps_is_not_for_images(start, gateway, tmp_path):
    samples.png(tmp_path / "a.png")
    async with start() as user:
        for text in ("/attach a.png", "Look", "/fps 2", "/retry", "/detail high", "/retry"):
            await user.say(text)
        await user.sees("Send a.png again with detail high")
        await user.press("down", "enter")
        await user.until(lambda: len(sent(gateway)) == 3)
    assert len({request.raw for request in sent(gateway)}) == 1
