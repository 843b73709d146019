"""A model's name leads to the provider that lists it."""

import pytest

from minichat.demo.server import serve
from tests.support.driving import configure, sent
from tests.support.gateway import Gateway
from tests.support.running import chatting, run


@pytest.fixture
def local(home, gateway):
    """A second server. The providers `local` and `lab` both lead to it."""
    server = Gateway()
    server.models += ["smollm2", "qwen"]
    with serve(server) as server.url:
        configure(
            home,
            f"""
            provider = "minimax"
            [providers.minimax]
            base_url = "{gateway.url}"
            [providers.local]
            base_url = "{server.url}/v1"
            models = ["smollm2", "qwen"]
            [providers.lab]
            base_url = "{server.url}/v1"
            models = ["qwen"]
            [presets.small]
            model = "smollm2"
            """,
        )
        yield server


def models(server):
    return [request.body["model"] for request in sent(server)]


async def test_the_chat_follows_its_model_there_and_back(start, gateway, local):
    relay = Gateway()
    with serve(relay) as url:
        async with start(size=(80, 24), base_url=url) as user:
            await user.enter("/model SmolLM2")
            await user.sees(f"goes to local at {local.url[7:]}", "smollm2 · local")
            await user.say("one")
            await user.enter("/model flash")
            await user.say("two")
    assert (models(local), models(relay)) == (["smollm2"], ["MiniMax-M3.1-Flash"])
    assert not gateway.requests


async def test_comparing_and_retrying_reach_another_provider(start, gateway, local):
    async with start() as user:
        await user.say("/compare flash local Why?")
        await user.sees("flash · MiniMax", "smollm2 · local")
        await user.press("1")
        await user.say("/retry smollm2")
        await user.sees("goes to local at")
        assert user.chat.route.params.provider == "minimax"
    assert (models(gateway), models(local)) == (["MiniMax-M3.1-Flash"], ["smollm2"] * 2)


async def test_a_message_that_begins_with_a_providers_name_stays_here(start, gateway, local):
    async with start() as user:
        await user.say("/compare low max local laws differ")
        assert user.chat.branch[0].text == "local laws differ"
    assert not local.requests


async def test_a_name_that_several_providers_list_is_not_guessed(start, gateway, local):
    async with start() as user:
        await user.enter("/model qwen")
        await user.sees("local+qwen, lab+qwen")
        assert user.chat.route.params.provider == "minimax"
        await user.enter("/model lab+qwen")
        await user.sees("qwen · lab")


async def test_a_server_that_lists_nothing_keeps_a_minimax_model(start, local):
    async with start(provider="custom", base_url=f"{local.url}/v1", model="m") as user:
        await user.enter("/model MiniMax-M3")
        await user.sees("M3 · Custom")


@pytest.mark.parametrize("flags", [("-m", "smollm2"), ("--preset", "small")])
def test_ask_follows_the_model_and_says_so(gateway, local, flags):
    done = run("ask", *flags, "Hi")
    assert (models(gateway), models(local)) == ([], ["smollm2"])
    assert "goes to local at" in done.stderr


async def test_a_named_provider_outranks_the_lists(local):
    async with chatting(provider="lab", model="smollm2") as chat:
        assert chat.route.params.provider == "lab"


async def test_a_default_model_leads_to_its_provider(home, local, monkeypatch):
    monkeypatch.setenv("MINIMAX_API_KEY", "sk-for-minimax")
    written = (home / "config.toml").read_text()
    configure(home, written.replace('provider = "minimax"', 'model = "smollm2"'))
    async with chatting() as chat:
        assert chat.route.params.provider == "local"
