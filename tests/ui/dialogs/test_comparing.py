import pytest

from minichat.demo.script import Answer, Say
from tests.support.driving import sent


@pytest.mark.parametrize(
    ("typed", "ways", "message"),
    [
        ("low max Why is it blue?", 2, "Why is it blue?"),
        ("low max high Why?", 3, "Why?"),
        ("low max High tide is when?", 2, "High tide is when?"),
        ("low max\nchat with me", 2, "chat with me"),
        ("low max 你好", 2, "你好"),
    ],
)
async def test_a_comparison_can_be_the_first_message(start, gateway, typed, ways, message):
    async with start() as user:
        await user.paste(f"/compare {typed}")
        await user.say("")
        await user.sees(f"Compare · {message}")
        await user.press("2")
        await user.sees(f"‹ 2/{ways} ›")
        assert (user.chat.branch[0].text, user.view.panes.composer.text) == (message, "")
    assert len(sent(gateway)) == ways


async def test_a_slip_in_a_comparison_sends_nothing_and_keeps_the_text(start, gateway):
    async with start() as user:
        await user.say("/compare low max")
        await user.sees("Add a message")
        await user.say("hihg" if user.view.panes.composer.text.endswith(" ") else " hihg")
        await user.sees("Did you mean 'high'")
        assert user.view.panes.composer.text == "/compare low max hihg"
    assert not sent(gateway)


async def test_a_comparison_takes_chips_and_asks_about_private_files(start, gateway, tmp_path):
    (tmp_path / "notes.txt").write_text("apples")
    (tmp_path / ".env").write_text("pears")
    async with start() as user:
        await user.say("/attach notes.txt")
        await user.say("/compare low max Read @.env please")
        await user.until(lambda: user.view.attaching.offer)
        assert not sent(gateway)
        await user.press("ctrl+y")
        await user.sees("Compare · Read @.env please")
        await user.idle()
    found = [(b"apples" in r.raw, b"pears" in r.raw, b"/compare" in r.raw) for r in sent(gateway)]
    assert found == [(True, True, False)] * 2


async def test_finished_columns_show_their_beginning(start, gateway):
    gateway.script(*[Answer(Say("Opening\n\n" + "more\n\n" * 60 + "Closing"))] * 2)
    async with start(size=(80, 24)) as user:
        await user.say("/compare low max Go on")
        await user.until(lambda: user.screen.count("Opening") == 2)
        assert "Closing" not in user.screen


async def test_the_tabs_take_the_title_s_place_and_stay_during_a_comparison(start):
    async with start(size=(80, 24)) as user:
        await user.say("Owls")
        await user.enter("/find Owls")
        await user.press("ctrl+n")
        await user.say("/compare low max Larks")
        await user.sees("1 Owls ▎2 Larks", "Compare · Larks")
        await user.click("1 Owls")
        await user.sees("▎1 Owls 2 Larks", "Find Owls")
        assert "Owls +" not in user.words
        await user.pilot.pause()
        assert user.view.panes.focus_on is user.view.panes.transcript
        await user.press("escape", "escape")
        await user.enter("/close 2")
        await user.sees("Owls +")


async def test_code_is_copied_from_its_own_column(start, gateway, copies):
    gateway.script(Answer(Say("```\nalone\n```")), Answer(Say("```\none\n```\n\n```\ntwo\n```")))
    async with start() as user:
        await user.say("/compare low max Why?")
        await user.click("copy 2")
        await user.until(lambda: copies == ["two"])
        await user.sees("Compare · Why?", "Code block 2 of 2")
