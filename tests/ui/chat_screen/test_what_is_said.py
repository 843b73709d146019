"""Each fact is on the screen once, and none is lost by that."""

from PIL import ExifTags, Image

from minichat.demo.script import Answer, Say, Think
from minichat.render.layout import dotted_rows
from minichat.render.rows import Span
from tests.support.driving import answers, running


def rows(user):
    return [row.strip() for row in user.screen.split("\n")]


async def test_an_answer_names_its_way_when_the_border_has_another(start, gateway):
    answers(gateway, "first", "second")
    async with start(size=(80, 24)) as user:
        await user.say("one")
        await user.sees("first")
        assert user.words.count("messages · max") == 1
        await user.press("ctrl+o")
        await user.say("two")
        await user.sees("second", "M3.1-Flash · messages · max", "M3.1-Flash · chat · max")
        assert user.words.count("chat · max") == 1


async def test_the_offer_follows_the_notice_of_a_stopped_answer(start, gateway):
    gateway.script(Answer(Say("begun " * 20), stall_after=8))
    async with start(size=(80, 24)) as user:
        await user.enter("one")
        await user.sees("begun")
        await user.press("escape")
        await user.sees("Ctrl+Y continue", "retry")
        offer = rows(user).index("Ctrl+Y continue")
        assert rows(user)[offer - 1].startswith("! Interrupted.")
        assert rows(user)[offer + 2].endswith("retry")


async def test_answers_are_set_closer_when_the_screen_becomes_short(start, gateway):
    answers(gateway, "first")
    async with start(size=(80, 36)) as user:
        await user.say("one")
        await user.sees("first", "retry")
        assert rows(user)[rows(user).index("first") - 1] == ""
        await user.pilot.resize_terminal(80, 24)
        await user.until(lambda: "Thought" in rows(user)[rows(user).index("first") - 1])


async def test_what_was_done_to_a_photo_can_be_read_after_it_is_sent(start, gateway, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (52.0, 31.0, 12.0)}
    Image.effect_noise((4200, 300), 90).convert("RGB").save(tmp_path / "a.jpg", exif=exif)
    answers(gateway, "seen")
    async with start(size=(80, 24)) as user:
        await user.say("/max-side 672")
        await user.say("@a.jpg ?")
        await user.sees("seen", "location removed")
        await user.press("alt+a")
        await user.sees("Esc close", "×", "location removed", "tokens")
        await user.press("escape")
        await user.enter("/inspect")
        await user.sees("Files a.jpg", "location removed")


async def test_the_first_page_of_help_has_the_keys_of_the_model(start):
    async with start(size=(80, 24)) as user:
        await user.press("f1")
        await user.sees("Ctrl+L Choose the", "Ctrl+O, F2 Next protocol", "Shift+Tab Next effort")


async def test_the_picker_leads_with_the_demo_while_that_is_in_use(tmp_path):
    async with running(tmp_path, size=(80, 24), provider="demo") as user:
        await user.press("ctrl+l")
        await user.sees("Demo (scripted) · M3 ", "Not set up")
        assert user.words.index("Demo (scripted) · M3 ") < user.words.index("Not set up")
        assert "needs set-up" not in user.words
        await user.type("cloudsway")
        await user.sees("needs set-up")


def test_a_row_of_facts_never_begins_or_ends_with_a_dot():
    facts = [[Span(word)] for word in ("M3.1-Flash", "messages", "15 s", "$0.0002")]
    for width in range(10, 45):
        texts = [row.text for row in dotted_rows(facts, width)]
        assert " · ".join(texts) == "M3.1-Flash · messages · 15 s · $0.0002"
        assert max(map(len, texts)) <= width


async def test_a_prompts_files_stand_on_its_band(start, gateway, tmp_path):
    (tmp_path / "notes.txt").write_text("Notes")
    answers(gateway, "first")
    async with start(size=(80, 24)) as user:
        await user.enter(f"/attach {tmp_path / 'notes.txt'}")
        await user.sees("tokens")
        await user.say("one")
        assert rows(user)[2:4] == ["┃ ▤ notes.txt · 5 B", "┃ one"]


async def test_a_retry_in_the_same_way_does_not_name_it_again(start, gateway):
    answers(gateway, "first", "second")
    async with start(size=(80, 24)) as user:
        await user.say("one")
        await user.enter("/retry")
        await user.sees("second", "2/2")
        assert user.words.count("messages · max") == 1


async def test_crowded_tabs_keep_their_names_and_point_to_the_rest(start, gateway):
    async with start(size=(80, 24)) as user:
        for number in range(1, 10):
            await user.type("Meeting")
            if number == 6:
                await user.sees("1 Meeting", "5 Meeting")
            await user.press("ctrl+n")
        await user.until(lambda: rows(user)[0].startswith("‹"))
        await user.press("alt+1")
        await user.until(lambda: rows(user)[0].endswith("› +"))


async def test_reasoning_that_stands_apart_names_its_prompt(start, gateway):
    gateway.script(Answer(Think("A thought.\n\n" * 30), Say("first")))
    async with start(size=(180, 50)) as user:
        await user.say("Which one?")
        await user.press("ctrl+t")
        await user.sees("tokens · Which one?")
