"""Choosing models and hosts in the chat."""

from tests.support.driving import running, sent

OTHER = "sk-meant-for-another-provider"


async def test_the_picker_lists_the_providers_own_models(start, gateway):
    gateway.models.append("MiniMax-M5")
    async with start() as user:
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
