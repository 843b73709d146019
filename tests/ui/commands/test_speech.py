from tests.support.driving import sent
from tests.support.speech import film, tone


async def test_a_key_transcribes_the_video_on_a_chip(start, gateway, tmp_path):
    film(tmp_path / "talk.mkv", sound=tone(4))
    async with start(size=(200, 36)) as user:
        await user.enter("/attach talk.mkv")
        await user.sees("the model won't hear its sound", "transcribe")
        await user.press("alt+s")
        await user.sees("with its transcript")
        await user.misses("won't hear")
        await user.say("Sum up")
    assert "Scripted line 1" in str(sent(gateway)[0].body)
