from minichat.demo.script import Answer, Say
from tests.support.driving import sent
from tests.support.speech import recording


async def test_the_buttons_of_an_answer(start, gateway, copies):
    gateway.script(Answer(Say("```\ncode\n```")), Answer(Say("another")))
    async with start(size=(80, 24)) as user:
        await user.say("q")
        await user.click("copy 1")
        await user.until(lambda: copies == ["code"])
        await user.click("retry")
        await user.sees("another", "‹ 2/2 ›")
        await user.idle()
        await user.click("copy  ")
        await user.until(lambda: copies == ["code", "another"])
        await user.click("‹")
        await user.sees("copy 1", "‹ 1/2 ›")
        await user.click("F1 help")
        await user.until(lambda: user.view.dialogs)


async def test_the_next_start_has_the_latest_chat_and_the_sidebar_as_it_was(start, gateway):
    gateway.script(Answer(Say("hoot")))
    async with start() as user:
        await user.say("Owls")
        await user.press("ctrl+s")
    async with start() as user:
        await user.sees("Latest chats", "Owls")
        assert "Protocol" not in user.screen
        await user.press("f5")
        await user.sees("hoot")


async def test_a_chip_comes_and_goes_with_its_typed_path(start, gateway, tmp_path):
    for name in ("a.txt", "b.txt", ".env"):
        (tmp_path / name).write_text(f"inside {name}")
    async with start() as user:
        await user.type(f"@.env @{gateway.url}/c.png @a.txt")
        await user.sees("a.txt · 12 B")
        assert [file.name for file in user.view.outbox.files] == ["a.txt"]
        assert not gateway.requests
        await user.press(*["backspace"] * len(user.view.outbox.draft.text))
        assert not user.view.outbox.files
        await user.type("see @b.txt ")
        await user.sees("b.txt · 12 B")
        (tmp_path / "b.txt").write_text("saved since")
        await user.say("")
    (request,) = sent(gateway)
    assert request.raw.count(b"saved since") == 1
    assert b"inside" not in request.raw


async def test_the_offer_of_a_private_file_takes_a_click_and_enter_shows_a_chip(start, tmp_path):
    (tmp_path / ".env").write_text("A=1")
    async with start(size=(80, 24)) as user:
        await user.paste(str(tmp_path / ".env"))
        await user.click("Ctrl+Y attach")
        await user.sees("▤ .env", "~1 token ")
        await user.press("alt+a")
        await user.sees("Details")
        await user.press("enter")
        await user.sees("~1 token · $0.0000")


async def test_typing_the_path_of_audio_sends_no_sound(start, gateway, tmp_path):
    recording(tmp_path / "call.wav")
    (tmp_path / "last.txt").write_text("Words")
    async with start() as user:
        await user.type("Hear @call.wav @*.wav @last.txt ")
        await user.until(lambda: user.view.outbox.draft.attachments and not user.view.outbox.jobs)
        assert [chip.name for chip in user.view.outbox.draft.attachments] == ["last.txt"]
    assert not [request for request in gateway.requests if request.method == "POST"]
