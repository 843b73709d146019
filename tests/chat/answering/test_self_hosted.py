"""Servers that people run themselves: their windows and their request fields."""

import json

from minichat.demo.script import Raw, Refuse
from tests.support.running import chatting, configure, say

MODEL = "MiniMaxAI/MiniMax-M3-4bit"


def self_hosted(gateway, **flags):
    gateway.self_hosted, gateway.window, gateway.models = True, 32_768, [MODEL]
    return chatting(base_url=f"{gateway.url}/v1?api-version=1", model=MODEL, **flags)


def methods(gateway):
    return [request.method for request in gateway.requests]


async def test_the_window_is_learned_once_and_the_cap_fits_it(gateway, protocol):
    async with self_hosted(gateway, protocol=protocol) as chat:
        turns = [await say(chat, "Hello"), await say(chat, "Again")]
        assert chat.route.window == 32_768
    assert {(turn.status, turn.params.max_tokens) for turn in turns} == {("complete", 16_384)}
    assert methods(gateway) == ["GET", "POST", "POST"]
    assert all(request.path.endswith("?api-version=1") for request in gateway.requests)


async def test_a_window_that_could_not_be_read_is_asked_for_again(gateway):
    key, gateway.key = gateway.key, "not-yet-the-users"
    async with self_hosted(gateway) as chat:
        await chat.workspace.with_served_window(chat.route)
        gateway.key = key
        assert (await say(chat, "Hello")).status == "complete"


async def test_a_known_provider_or_a_configured_window_needs_no_request(gateway):
    configure(gateway, providers={"lab": {"base_url": f"{gateway.url}/v1", "context": 8000}})
    for flags in ({"provider": "minimax", "base_url": gateway.url}, {"provider": "lab"}):
        async with chatting(model="MiniMax-M3", **flags) as chat:
            await say(chat, "Hello")
    assert methods(gateway) == ["POST", "POST"]


async def test_the_cap_and_the_switch_go_in_the_fields_that_they_read(gateway):
    async with self_hosted(gateway, thinking=False, max_tokens=500) as chat:
        await say(chat, "Hello")
        chat.choose(thinking=True)
        await say(chat, "Think")
        chat.choose(provider="minimax", base_url=gateway.url, model="m3", protocol="chat")
        chat.choose(thinking=False)
        await say(chat, "Elsewhere")
    off, on, hosted = (request.body for request in gateway.requests[1:])
    assert (off["max_tokens"], off["chat_template_kwargs"]) == (500, {"thinking_mode": "disabled"})
    assert not on.keys() & {"max_completion_tokens", "chat_template_kwargs"}
    assert not hosted.keys() & {"max_tokens", "chat_template_kwargs"}


async def test_reasoning_goes_back_in_the_field_that_it_came_in(gateway):
    choice = {"delta": {"reasoning": "Hm.", "content": "Hi."}, "finish_reason": "stop"}
    gateway.script(Raw(f"data: {json.dumps({'choices': [choice]})}\n\n".encode()))
    async with self_hosted(gateway) as chat:
        await say(chat, "Hello")
    async with chatting(resume=True) as chat:
        await say(chat, "Again")
    replayed = gateway.requests[-1].body["messages"][1]
    assert replayed == {"role": "assistant", "content": "Hi.", "reasoning": "Hm."}


async def test_an_error_does_not_show_the_query(gateway):
    gateway.script(Refuse(404, message="nothing at /v1/chat/completions?api-version=1"))
    async with self_hosted(gateway) as chat:
        assert "completions?[hidden]" in (await say(chat, "Hello")).problem.said
