import pytest

from minichat.config.providers_and_models import PROVIDERS
from tests.support.driving import running


@pytest.mark.parametrize("typed", ["/exit", "/q"])
async def test_other_words_for_quitting(start, typed, monkeypatch):
    async with start() as user:
        exits = []
        monkeypatch.setattr(user.app, "exit", lambda: exits.append(typed))
        await user.enter(typed)
        await user.until(lambda: exits)


async def test_clear_resume_cost_and_config_do_what_people_mean(start):
    async with start() as user:
        await user.say("About owls")
        await user.enter("/clear")
        await user.until(lambda: not user.chat.branch)
        for typed, action in (("/resume", "/history"), ("/cost", "/usage")):
            opened = []
            for command in (typed, action):
                await user.enter(command)
                await user.until(lambda: user.view.dialogs)
                opened.append(user.view.dialogs[0].heading)
                await user.press("escape")
                await user.until(lambda: not user.view.dialogs)
            assert opened[0] == opened[1]
        await user.enter("/config")
        await user.sees("The other settings are in")
        assert user.view.panes.focus_on is user.view.panes.sidebar


async def test_set_up_says_where_to_get_a_key(tmp_path, monkeypatch):
    monkeypatch.delenv("MINIMAX_API_KEY", raising=False)
    async with running(tmp_path, size=(80, 24)) as user:
        await user.sees("choose a provider")
        await user.press("enter")
        await user.sees(f"Get a key at {PROVIDERS['minimax'].key_page}")
    assert all(provider.key_page for provider in PROVIDERS.values() if provider.needs_key)
