"""Servers other than MiniMax's: what they refuse, and what they send."""

import json

import pytest
from msgspec.structs import replace

from minichat.config.providers_and_models import family_of
from minichat.core.params import PROTOCOLS, MediaOptions
from minichat.core.parts import Attachment, Reasoning, Text, ToolCall, ToolResult
from minichat.core.turns import Turn
from minichat.demo.script import Answer, Say, Think
from minichat.wire.errors import error_for
from tests.support.wire import (
    FLASH,
    M3,
    accepted,
    ask,
    chunk,
    configure,
    decode,
    encode,
    handled,
    route_for,
    sse,
    user,
)

VENDORS = {"chat": "mistral", "responses": "openai", "messages": "anthropic"}
LINK = Attachment("image", "a.png", url="https://media.test/a.png")


def elsewhere(protocol, provider="custom", model="other", **params):
    return route_for(protocol, provider, base_url="https://other.test/v1", model=model, **params)


def thought(route, **fields):
    return Turn("assistant", (Reasoning("Because"), Text("So")), origin=route.origin, **fields)


@pytest.mark.parametrize("source", PROTOCOLS)
def test_another_vendor_gets_the_answer_without_the_reasoning(source, protocol):
    branch = [user(), thought(route_for(source)), user()]
    sent = json.dumps(accepted(branch, elsewhere(protocol), VENDORS[protocol]))
    assert "So" in sent and "Because" not in sent


def test_reasoning_follows_its_own_model_and_goes_to_any_of_minimaxs(protocol):
    branch = [user(), thought(elsewhere("chat")), user()]
    for route in (elsewhere(protocol), elsewhere(protocol, model=M3), route_for(protocol)):
        assert b"Because" in encode(branch, route)
    assert b"Because" not in encode(branch, elsewhere(protocol, model="third"))


def test_another_vendor_does_not_get_its_own_reasoning_cut_short(protocol):
    route = elsewhere(protocol)
    parts = Text("So"), Reasoning("Because", {"signature": "cut sho"})
    turn = Turn("assistant", parts, status="interrupted", origin=route.origin)
    assert "So" in json.dumps(accepted([user(), turn, user()], route, VENDORS[protocol]))


def test_on_chat_the_images_of_results_follow_the_last_result():
    calls = Turn("assistant", (ToolCall("a", "shot", "{}"), ToolCall("b", "ls", "{}")))
    results = Turn("tool", (ToolResult("a", "Here", images=(LINK,)), ToolResult("b", "x")))
    sent = accepted([user(), calls, results], route_for("chat"))
    assert [message["role"] for message in sent] == ["user", "assistant", "tool", "tool", "user"]
    label, image = sent[-1]["content"]
    assert "call a" in label["text"] and image["image_url"] == {"url": LINK.url}
    sent[2]["content"] = [image]
    with pytest.raises(AssertionError, match="only text"):
        handled(route_for("chat"), json.dumps({"model": FLASH, "messages": sent}).encode())


@pytest.mark.parametrize("detail", ["default", "high"])
def test_another_vendors_model_gets_only_the_image_options_that_it_knows(protocol, detail):
    prompt = Turn("user", (replace(LINK, options=MediaOptions(detail, max_side=504)),))
    vendor = "anthropic" if protocol == "messages" else "openai"
    sent = json.dumps(accepted([prompt], elsewhere(protocol), vendor))
    assert ('"detail"' in sent) == (detail == "high" and protocol != "messages")


def test_mistrals_thinking_parts_are_reasoning_and_go_back_as_parts():
    def thinking(text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    both = [thinking("cause"), {"type": "text", "text": "S"}]
    data = sse(chunk(content=[thinking("Be")]), chunk(content=both), chunk("stop", content="o"))
    route = elsewhere("chat")
    turn = replace(decode("chat", data), origin=route.origin)
    assert (turn.reasoning, turn.text) == ("Because", "So")
    sent = accepted([user(), turn, user()], route, "mistral")
    assert sent[1]["content"] == [thinking("Because"), {"type": "text", "text": "So"}]


@pytest.mark.parametrize("model", ["minimax-m3:cloud", "qwen3"])
@pytest.mark.parametrize("protocol", ["chat", "responses"])
def test_ollama_is_told_to_stop_thinking_by_the_effort(protocol, model):
    for thinking, expected in ((False, ""), (True, "Hm")):
        route = elsewhere(protocol, "ollama", model, thinking=thinking)
        route.refuse_adjusted(["thinking"])
        answer = Answer(Think("Hm"), Say("Hi"))
        data = handled(route, encode([user()], route), answer, vendor="ollama")
        assert decode(protocol, data).reasoning == expected


def test_ollama_gets_translated_reasoning_in_the_field_that_it_reads():
    route = elsewhere("chat", "ollama", "minimax-m3:cloud")
    sent = accepted([user(), thought(route_for("messages")), user()], route, "ollama")
    assert sent[1] == {"role": "assistant", "content": "So", "reasoning": "Because"}


async def test_a_providers_body_can_remove_a_field(gateway, home):
    gateway.vendor = "nvidia"
    entry = f'base_url = "{gateway.url}/v1"\nbody = {{ thinking = {{}}, store = false }}'
    configure(home, f"[providers.lab]\n{entry}")
    assert (await ask("", provider="lab", model=M3)).status == "complete"
    assert gateway.requests[-1].body["store"] is False


@pytest.mark.parametrize("cost", [0.0123, 0])
async def test_a_cost_that_the_server_reports_is_the_turns(gateway, protocol, stream, cost):
    gateway.cost = cost
    flags = {"provider": "openrouter", "protocol": protocol, "stream": stream}
    assert (await ask(f"{gateway.url}/v1", **flags)).cost == cost


@pytest.mark.parametrize("cost", [-1, "0.1", {"total": 1}, True, 1e300])
async def test_a_cost_that_is_no_amount_is_ignored(gateway, cost):
    gateway.cost = cost
    assert (await ask(f"{gateway.url}/v1", provider="openrouter")).cost is None


def test_fireworks_writes_the_point_of_a_version_as_p():
    assert family_of("accounts/fireworks/models/minimax-m3p1-flash") == family_of(FLASH)
    assert not family_of("accounts/fireworks/models/minimax-m2p7").known


@pytest.mark.parametrize(
    "said",
    [
        "Your input exceeds the context window of this model",
        "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000",
        "prompt is too long: 210000 tokens",
        "The input token count exceeds the maximum number of tokens allowed",
        "Your request exceeded model token limit: 262144",
    ],
)
def test_a_full_context_is_known_in_other_words(said):
    assert error_for(400, json.dumps({"error": {"message": said}})).cause == "context"
