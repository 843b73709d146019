from minichat.demo.script import Answer, Say, Think

LONG = "\n\n".join(f"Paragraph {n} " + "word " * 30 for n in range(120))


async def test_scrolling_up_stops_following_and_shows_that_more_has_come(start, gateway):
    gateway.script(Answer(Say(LONG), rate=150, piece=20))
    async with start() as user:
        await user.enter("go")
        await user.until(
            lambda: (
                len(user.view.presenter.turn_views.answer(user.chat.branch[-1]).source) > 4000
                if user.chat.branch
                else False
            )
        )
        await user.press("pageup")
        await user.sees("More has come")
        top = user.screen.split("\n")[2:6]
        await user.press("escape")
        await user.idle()
        assert [row[:60] for row in user.screen.split("\n")[2:6]] == [row[:60] for row in top]
        await user.press("ctrl+end")
        await user.sees("Interrupted")


async def test_the_reading_position_survives_resizing_and_toggling(start, gateway):
    gateway.script(Answer(Think("hm"), Say(LONG)))
    async with start() as user:
        await user.say("go")
        await user.enter("/find paragraph 57")
        await user.press("escape", "escape")
        await user.sees("Paragraph 57")
        before = user.view.panes.transcript.lines[0][0]
        await user.pilot.resize_terminal(70, 30)
        await user.press("ctrl+t", "ctrl+s")
        await user.sees("This chat")
        assert user.view.panes.transcript.lines[0][0][:2] == before[:2]
        await user.pilot.resize_terminal(120, 36)
        await user.until(lambda: user.view.panes.transcript.lines[0][0] == before)


async def test_find_works_in_the_transcript_and_in_zoomed_reasoning(start, gateway):
    gateway.script(Answer(Think("a needle first\n\n" + LONG), Say("a **bold** claim\n\n" + LONG)))
    async with start() as user:
        await user.say("go")
        await user.press("tab", "/", *"bold claim", "enter")
        await user.sees("a bold claim")
        await user.press("escape", "z", "/", *"needle", "enter")
        await user.sees("a needle first")
        assert "bold claim" not in user.screen
        await user.press("/", *"absent")
        await user.sees("no match")


async def test_a_dragged_selection_copies_without_borders_or_soft_breaks(start, gateway, copies):
    sentence = "Start " + "and on " * 25 + "with $x^2$ here."
    gateway.script(Answer(Say(f"{sentence}\n\n```py\n\tif a:\n```\n\nFinish now")))
    async with start() as user:
        await user.say("go")
        await user.drag("Start", "Finish")
        await user.press("ctrl+c")
        await user.sees("OSC 52")
        await user.click("now", times=2)
        await user.press("ctrl+c")
        await user.until(lambda: len(copies) == 2)
    assert copies == [f"{sentence}\n\n\tif a:\n\nFinish", "now"]


async def test_keys_copy_a_message_and_a_code_block(start, gateway, copies):
    text = "One\n\n```sh\nls\n```\n\n```py\nx = 1\n```"
    gateway.script(Answer(Say(text)))
    async with start() as user:
        await user.say("prompt")
        await user.press("tab")
        for n, keys in enumerate(["y", "2", "ky"], 1):
            await user.press(*keys)
            await user.until(lambda n=n: len(copies) == n)
        await user.press("3")
        await user.sees("no code block 3")
    assert copies == [text, "x = 1", "prompt"]


async def test_the_reasoning_pane_follows_the_selected_turn_and_can_be_quoted(start, gateway):
    gateway.script(Answer(Think("early\n\ndoubt"), Say("A")), Answer(Think("late idea"), Say("B")))
    async with start(size=(120, 40)) as user:
        await user.say("one")
        await user.say("two")
        await user.press("ctrl+t")
        await user.sees("late idea")
        await user.press("tab", "k", "k")
        await user.sees("doubt")
        await user.press("tab", "v", "up", ">")
        assert user.view.panes.composer.text == "> early\n\n"


async def test_the_focus_leaves_a_reasoning_pane_that_empties(start, gateway):
    gateway.script(Answer(Think("hm"), Say("A")), Answer(Say("B"), stall_after=1))
    async with start(size=(120, 40)) as user:
        await user.say("go")
        await user.press("ctrl+t", "tab", "tab", "r")
        await user.sees("‹ 2/2 ›")
        await user.press("tab")
        assert user.view.panes.focus_on is user.view.panes.sidebar
