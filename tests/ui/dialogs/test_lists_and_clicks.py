from minichat.demo.script import Answer, Say
from tests.support.driving import answers


async def test_hints_and_tabs_answer_to_a_click(start):
    async with start(size=(80, 24)) as user:
        await user.press("f1")
        await user.sees("Writing", "New line")
        await user.click("Commands")
        await user.sees("/new, /clear")
        await user.click("←")
        await user.misses("/new, /clear")
        await user.click("Esc close")
        await user.until(lambda: not user.view.dialogs)

        await user.press("ctrl+r")
        await user.sees("Ctrl+D delete", "Ctrl+F narrow")
        await user.click("Archive")
        await user.sees("Nothing is archived here.")


async def test_the_palette_is_grouped_and_a_click_runs_a_row(start):
    async with start(size=(80, 24)) as user:
        await user.press("ctrl+p")
        await user.sees("Chats ─", "New chat /new Ctrl+N", "more ↓")
        await user.click("/history")
        await user.sees("No chats here.")


async def test_the_model_picker_leads_with_recent_models_and_their_prices(start, gateway):
    answers(gateway, "one")
    async with start(size=(80, 24), model="MiniMax-M3") as user:
        await user.say("hi")
        await user.chat.flush()
        await user.enter("/model MiniMax-M4")
        await user.press("ctrl+l")
        await user.sees("Recent", "MiniMax · M3 $0.30 in · $1.20 out", "Ready")
        order = ("Recent", "● MiniMax · M4 ", "MiniMax · M3 ", "Ready", "Not set up")
        assert sorted(order, key=user.words.index) == list(order)


async def test_the_system_prompt_is_edited_in_several_lines(start):
    async with start() as user:
        await user.enter("/system")
        await user.sees("new line")
        await user.press("a", "x", "backspace", "ctrl+j")
        await user.paste("b\r\nc")
        await user.press("enter")
        assert user.chat.conversation.params.system == "a\nb\nc"
        await user.enter("/system")
        await user.sees("new line")
        await user.press("z", "escape")
        assert user.chat.conversation.params.system == "a\nb\nc"


async def test_answers_are_listed_without_markdown_and_counted_by_prompt(start, gateway):
    text = "## Plan\n\n- **Buy** `milk_2` at [the shop](https://a.org)\n\n```py\n# a*b*c\n```"
    gateway.script(Answer(Say("first")), Answer(Say(text)))
    async with start() as user:
        await user.say("one")
        await user.say("two")
        await user.enter("/context")
        await user.sees("Model: Plan Buy milk_2 at the shop # a*b*c")
        await user.press("escape")
        await user.enter("/inspect")
        await user.sees("Request for answer 2")
        await user.press("escape")
        await user.enter("/fork")
        await user.sees("/edit and /retry each start a new branch.")
