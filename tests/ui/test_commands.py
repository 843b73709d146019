from pathlib import Path

import pytest

from minichat.ui.actions import ACTIONS
from minichat.ui.manual import docs_page
from tests.support.driving import configure


async def test_a_message_that_starts_like_a_command_is_kept(start):
    async with start() as user:
        await user.enter("/new endpoint returns 500")
        await user.sees("/new takes nothing after it")
        await user.press("ctrl+u")
        await user.enter("/system calls are slow")
        await user.press("up")
        assert user.view.panes.composer.text == "/system calls are slow"


async def test_a_long_system_prompt_can_be_pasted(start):
    async with start() as user:
        await user.type("/system ")
        await user.paste("rule\n" * 60)
        await user.press("enter")
        assert (user.chat.route.params.system, user.view.outbox.draft.chips) == ("rule\n" * 60, [])


async def test_another_key_disarms_the_quit(start):
    async with start() as user:
        await user.press("ctrl+c", "a", "backspace", "ctrl+c", "b")
        assert user.view.panes.composer.text == "b"


async def test_remapped_keys_work_and_show_and_faults_are_reported(start, home):
    keys = 'History = "Alt+H"\nnew = "ctrl+t"\nhlep = "f9"\nquit = "ctrl+banana"'
    configure(home, f"enter_sends = false\n[keys]\n{keys}")
    async with start(size=(200, 50)) as user:
        await user.sees("Did you mean 'help'", "takes Ctrl+T from reasoning", "'banana'")
        await user.sees("Alt+H history", "Enter start a new line")
        await user.press("a", "enter", "b", "ctrl+j")
        await user.sees("scripted")
        assert user.chat.branch[0].text == "a\nb"
        await user.press("f1")
        await user.sees("Alt+H Browse and search all chats")


@pytest.mark.parametrize("turns", [0, 1])
async def test_no_action_crashes_on_an_empty_chat_or_a_short_one(start, turns, copies):
    async with start(size=(60, 16)) as user:
        for _ in range(turns):
            await user.say("hi")
        for action in ACTIONS:
            if action.id not in ("quit", "editor", "paste", "new", "interrupt"):
                user.view.perform(action.id)
                await user.press("escape", "escape")
        assert user.app.error is None


def test_the_keys_page_matches_the_action_table():
    page = Path(__file__).parents[2] / "docs" / "keys.md"
    assert page.read_text("utf-8") == docs_page(), (
        "Run: python -m minichat.ui.manual > docs/keys.md"
    )
