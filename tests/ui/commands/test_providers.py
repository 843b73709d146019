"""Choosing models and hosts in the chat."""

import stat

from minichat.demo.server import serve
from tests.conftest import KEY
from tests.support.driving import configure, running, sent
from tests.support.gateway import Gateway
from tests.support.systems import WINDOWS

OTHER = "sk-meant-for-another-provider"


async def test_the_picker_lists_the_providers_own_models(start, gateway):
    gateway.models.append("MiniMax-M5")
    async with start() as user:
        await user.click("Answer ")
        await user.sees("fixed at 1", "fixed at 0.95")
        await user.press("ctrl+l")
        await user.sees("MiniMax · MiniMax-M5", "MiniMax · M4-Highspeed")
        await user.enter("M5")
        await user.say("hi")
    assert (sent(gateway)[-1].body["model"], sent(gateway)[-1].status) == ("MiniMax-M5", 200)


async def test_the_picker_says_where_a_withheld_key_would_go(start, gateway, tmp_path, monkeypatch):
    async with start() as user:
        await user.say("hi")
    gateway.key = OTHER
    monkeypatch.setenv("MINICHAT_API_KEY", OTHER)
    async with running(tmp_path, resume=True) as user:
        await user.say("again")
        await user.sees("Nothing was sent")
        await user.press("ctrl+l")
        await user.sees("sends MINICHAT_API_KEY to 127.0.0.1")
        assert len(gateway.requests) == 1
        await user.press("enter")
        await user.misses("Provider and model")
        await user.say("")
    assert (len(sent(gateway)), sent(gateway)[-1].status) == (2, 200)


async def test_a_url_pasted_into_the_set_up_chooses_its_provider(tmp_path):
    async with running(tmp_path) as user:
        await user.sees("choose a provider")
        await user.enter("custom")
        await user.sees("Base URL")
        await user.enter("https://genaiapi.cloudsway.net/v1/ai/mine")
        await user.sees("Cloudsway: API key")


async def test_original_is_a_switch(start):
    async with start() as user:
        await user.enter("/original on")
        await user.sees("Original media on")
        assert user.chat.route.params.original


async def test_opening_an_old_chat_takes_the_general_key_to_no_other_host(start, monkeypatch):
    other = Gateway()
    with serve(other) as url:
        async with start(provider="custom", base_url=f"{url}/v1", model="m") as user:
            await user.say("elsewhere")
        monkeypatch.setenv("MINICHAT_API_KEY", "sk-meant-for-another-provider")
        async with start() as user:
            await user.press("ctrl+r")
            await user.sees("elsewhere")
            await user.press("enter")
            await user.sees("elsewhere +")
            await user.say("again")
            await user.sees("Nothing was sent")
    assert len(other.requests) == 1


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
    if not WINDOWS:  # which has no modes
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
        await user.sees("Be brief", " · low ─")
