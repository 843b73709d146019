import stat
from pathlib import Path

import pytest

from minichat.ui.actions import ACTIONS
from minichat.ui.manual import docs_page
from tests.conftest import KEY
from tests.support.driving import configure, running, sent


async def test_first_start_tests_and_saves_a_masked_key(start, gateway, home, monkeypatch):
    monkeypatch.delenv("MINICHAT_API_KEY")
    async with start(provider="cloudsway") as user:
        await user.sees("choose a provider")
        await user.press("enter")
        await user.sees("Endpoint")
        await user.enter("mine")
        await user.sees("API key")
        await user.enter("wrong-key")
        await user.sees("The key was refused")
        await user.press("ctrl+u")
        await user.paste(f"{KEY}\n")
        await user.sees("•" * 20)
        await user.press("enter")
        await user.sees("Cloudsway is set up")
        await user.say("hi")
    assert (sent(gateway)[-1].path, sent(gateway)[-1].status) == (
        "/v1/ai/mine/chat/completions",
        200,
    )
    assert stat.S_IMODE((home / "keys.toml").stat().st_mode) == 0o600


async def test_a_custom_server_is_set_up_once(gateway, tmp_path, monkeypatch):
    monkeypatch.delenv("MINICHAT_API_KEY")
    async with running(tmp_path) as user:
        await user.sees("choose a provider")
        await user.enter("custom")
        await user.sees("Base URL")
        await user.enter(f"{gateway.url}/v1/chat/completions")
        await user.sees("Custom: API key")
        await user.enter(KEY)
        await user.sees("MiniMax-M3")
        await user.press("enter")
        await user.sees("is set up")
    async with running(tmp_path) as user:
        await user.say("hi")
    assert sent(gateway)[-1].status == 200


async def test_the_demo_is_chosen_and_labelled_and_never_a_fallback(tmp_path):
    async with running(tmp_path) as user:
        await user.sees("choose a provider")
        await user.press("escape")
        await user.say("hi")
        await user.sees("No key for minimax")
        await user.press("ctrl+u")
        await user.enter("/setup")
        await user.enter("without")
        await user.sees("scripted demo")


async def test_remapped_keys_work_and_show_and_faults_are_reported(start, home):
    keys = 'History = "Alt+H"\nnew = "ctrl+t"\nhlep = "f9"\nquit = "ctrl+banana"'
    configure(home, f"enter_sends = false\n[keys]\n{keys}")
    async with start(size=(200, 50)) as user:
        await user.sees("Did you mean 'help'", "takes Ctrl+T from reasoning", "'banana'")
        await user.sees("Alt+H history", "Ctrl+J sends")
        await user.press("a", "enter", "b", "ctrl+j")
        await user.sees("scripted")
        assert user.chat.branch[0].text == "a\nb"
        await user.press("f1")
        await user.sees("Alt+H Browse")


async def test_presets_and_saved_defaults(start, home):
    configure(home, '[presets.terse]\nsystem = "Be brief"\neffort = "Low"')
    async with start() as user:
        await user.press("ctrl+p")
        await user.enter("preset from")
        await user.sees("terse")
        await user.press("enter")
        await user.sees("Be brief")
        await user.enter("/defaults")
    async with start() as user:
        await user.sees("Be brief", "▐low▌")


async def test_themes_preview_live_and_a_bad_one_is_skipped(start, home):
    (home / "themes").mkdir(parents=True)
    (home / "themes" / "broken.toml").write_text("accent = 3")
    async with start() as user:
        await user.enter("/theme")
        await user.sees("Skipped")
        await user.type("minichat-l")
        await user.until(lambda: user.app.painter.theme.name == "minichat-light")
        await user.press("escape")
        await user.until(lambda: user.app.painter.theme.name == "minichat-dark")
        await user.enter("/theme terminal")
    async with start() as user:
        assert user.app.painter.theme.name == "terminal"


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
    assert page.read_text() == docs_page(), "Run: python -m minichat.ui.manual > docs/keys.md"
