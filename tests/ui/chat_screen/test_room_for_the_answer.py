from minichat.demo.script import Answer, Say, Think

LONG = "\n".join(f"- line {n}" for n in range(60))


def rows_with(user, text):
    return [row for row in user.screen.split("\n") if text in row]


async def test_on_a_short_screen_the_reasoning_folds_when_the_answer_starts(start, gateway):
    gateway.script(
        Answer(Think("mulling " * 80), Say("never"), stall_after=8),
        Answer(Think("pondering"), Say(LONG)),
    )
    async with start(size=(80, 24)) as user:
        await user.enter("one")
        await user.sees("Thinking", "mulling")
        await user.press("escape")
        await user.idle()
        await user.sees("▾ Reasoning", "mulling")  # there is no answer to make room for
        await user.say("two")
        await user.sees("Ctrl+T reasoning", "line 59")
        assert "pondering" not in user.screen
        await user.until(lambda: len(rows_with(user, "line ")) >= 15)  # the layout comes after


async def test_reasoning_that_the_user_opened_stays_open_until_they_close_it(start, gateway):
    gateway.script(*(Answer(Think(f"mull {n}"), Say(f"said {n}")) for n in range(3)))
    async with start(size=(80, 24)) as user:
        await user.say("zero")
        await user.press("ctrl+t")
        await user.say("one")
        await user.sees("said 1", "mull 1")
        await user.press("ctrl+t")
        await user.say("two")
        await user.sees("said 2", "▸ Thought")
        await user.misses("mull 2")
        await user.press("ctrl+t")
        await user.sees("mull 2")


async def test_on_a_wide_screen_the_reasoning_stands_beside_the_answer(start, gateway):
    gateway.script(Answer(Think(LONG.replace("line", "step")), Say(LONG)), Answer(Say("plain")))
    async with start(size=(180, 36)) as user:
        await user.say("q")
        await user.press("ctrl+t")
        await user.until(lambda: sum("line" in row for row in rows_with(user, "step")) >= 25)
        width = user.view.panes.transcript.size.width
        await user.say("again")
        await user.sees("plain")
        await user.misses("▾ Reasoning")
        assert user.view.panes.transcript.size.width > width  # it keeps no empty column


async def test_advice_about_a_stopped_reply_goes_when_the_next_one_starts(start, gateway):
    gateway.script(*[Answer(Say("half " * 20), stall_after=6)] * 2)
    async with start() as user:
        await user.enter("q")
        await user.sees("half")
        await user.press("escape")
        await user.sees("Use /continue")
        await user.enter("/continue")
        await user.misses("Use /continue")
        await user.sees("You stopped this reply.")


async def test_the_hints_for_a_selection_come_and_go_with_it(start, gateway, copies):
    gateway.script(Answer(Say("some words here")))
    async with start() as user:
        await user.say("q")
        await user.drag("some", "words")
        await user.sees("Ctrl+C copy")
        await user.press("ctrl+c")
        await user.misses("Ctrl+C copy")
        await user.press("tab", "v")
        await user.sees("Ctrl+C copy")
        await user.press("y")
        await user.misses("Ctrl+C copy")
