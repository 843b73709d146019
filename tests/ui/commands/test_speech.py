import asyncio
from email.message import EmailMessage

from minichat.chat.composing import early_chips
from tests.support.driving import sent
from tests.support.speech import film, recording, tone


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


async def test_with_speech_on_a_typed_path_waits_for_enter(start, gateway, tmp_path):
    (tmp_path / "films").mkdir()
    film(tmp_path / "films" / "talk.mkv", sound=tone(4))
    async with start() as user:
        await user.enter("/speech on")
        await user.type("Hear @films/ ")
        await asyncio.sleep(2 * early_chips._PAUSE)
        assert not user.view.outbox.files


async def test_the_sound_in_a_mail_is_not_sent_away_unasked(start, gateway, tmp_path):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "a@example.com", "Voice mail"
    mail.set_content("Listen.")
    sound = recording(tmp_path / "call.wav").read_bytes()
    mail.add_attachment(sound, "audio", "wav", filename="call.wav")
    (tmp_path / "a.eml").write_bytes(mail.as_bytes())
    async with start() as user:
        await user.enter("/attach a.eml")
        await user.until(lambda: user.view.outbox.draft.attachments)
    assert not [request for request in gateway.requests if request.method == "POST"]
