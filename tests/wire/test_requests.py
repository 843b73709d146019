"""What each provider and model is sent."""

import io
import json

import pytest

from minichat.config.credentials import Key
from minichat.config.schema import Preferences
from minichat.core.params import EFFORTS, MediaOptions
from minichat.core.parts import Attachment, Text, ToolSpec
from minichat.core.turns import Recipe, Turn
from minichat.demo.script import Answer, Say, Think
from minichat.store.blobs import Blobs
from minichat.wire.client import Client
from minichat.wire.request import Request
from tests.conftest import KEY
from tests.support import samples
from tests.support.wire import FLASH, M3, accepted, ask, configure, encode, route_for, talk, user

PATHS = [
    *(
        (provider, protocol, path, FLASH)
        for provider in ("minimax", "minimax-cn")
        for protocol, path in (
            ("chat", "/v1/chat/completions"),
            ("responses", "/v1/responses"),
            ("messages", "/anthropic/v1/messages"),
        )
    ),
    ("cloudsway", "chat", "/v1/ai/ep1/chat/completions", "MaaS_Minimax_M3.1_flash_20261019"),
    ("cloudsway", "responses", "/v1/ai/ep1/responses", "MaaS_Minimax_M3.1_flash_20261019"),
    ("cloudsway", "messages", "/ep1/v1/messages", "MaaS_Minimax_M3.1_flash_20261019"),
    ("modelsite", "chat", "/v1/chat/completions", "minimax-m3"),
    ("modelsite", "messages", "/v1/messages", "minimax-m3"),
    ("custom", "chat", "/v1/chat/completions", "other"),
    ("custom", "responses", "/v1/responses", "other"),
    ("custom", "messages", "/v1/messages", "other"),
]
CAPS = {"chat": "max_completion_tokens", "responses": "max_output_tokens", "messages": "max_tokens"}


def fields(protocol, provider="minimax", **params):
    body = json.loads(encode([user()], route_for(protocol, provider, **params)))
    return {name: value for name, value in body.items() if name not in ("messages", "input")}


def effort_field(protocol, effort):
    return {
        "chat": {"reasoning_effort": effort},
        "responses": {"reasoning": {"effort": effort}},
        "messages": {"output_config": {"effort": effort}},
    }[protocol]


@pytest.mark.parametrize(("provider", "protocol", "path", "model"), PATHS)
async def test_each_provider_is_asked_at_its_own_path_and_thinks(
    gateway, provider, protocol, path, model, stream
):
    gateway.script(Answer(Think("Two and two"), Say("Four")))
    flags = {"model": model} if provider == "custom" else {"endpoint": "ep1"}
    turn = await ask(
        f"{gateway.url}/v1", provider=provider, protocol=protocol, stream=stream, **flags
    )
    (request,) = [each for each in gateway.requests if each.protocol]
    assert (request.path, request.body["model"], request.body["stream"]) == (path, model, stream)
    assert request.headers["authorization"] == f"Bearer {KEY}"
    version = "2023-06-01" if protocol == "messages" else None
    assert request.headers.get("anthropic-version") == version
    assert (turn.status, turn.reasoning, turn.text) == ("complete", "Two and two", "Four")
    uncounted = (provider, protocol) == ("modelsite", "chat")  # M3 counts it only on Messages
    assert (turn.usage.output, turn.usage.reasoning) == (4, 0 if uncounted else 3)


def test_flash_is_sent_its_defaults_and_nothing_else(protocol):
    expected = {"model": FLASH, "stream": True, CAPS[protocol]: 131_072}
    if protocol != "responses":
        expected["thinking"] = {"type": "adaptive"}
    if protocol == "chat":
        expected |= {"reasoning_split": True, "stream_options": {"include_usage": True}}
    assert fields(protocol) == expected | effort_field(protocol, "max")


def test_flash_is_never_asked_to_stop_thinking(protocol):
    assert fields(protocol, thinking=False) == fields(protocol)


@pytest.mark.parametrize("effort", EFFORTS)
def test_effort_goes_in_the_protocols_own_field(protocol, effort):
    assert effort_field(protocol, effort).items() <= fields(protocol, effort=effort).items()


@pytest.mark.parametrize("thinking", [None, True, False])
def test_m3_always_gets_the_switch_and_never_an_effort(protocol, thinking):
    sent = fields(protocol, model=M3, thinking=thinking, effort="low")
    if protocol == "responses":
        assert sent["reasoning"] == {"effort": "none" if thinking is False else "high"}
    else:
        assert sent["thinking"] == {"type": "disabled" if thinking is False else "adaptive"}
    assert not sent.keys() & {"reasoning_effort", "output_config"}


@pytest.mark.parametrize("protocol", ["chat", "messages"])
def test_modelsite_is_told_only_when_thinking_is_off(protocol):
    assert "thinking" not in fields(protocol, "modelsite", thinking=True)
    assert fields(protocol, "modelsite", thinking=False)["thinking"] == {"type": "disabled"}


def test_an_unknown_model_gets_only_what_the_user_set(protocol):
    plain = {"model": "other", "stream": False} | (
        {"max_tokens": 8192} if protocol == "messages" else {}
    )
    assert fields(protocol, "custom", model="other", stream=False) == plain
    with_effort = fields(protocol, "custom", model="other", stream=False, effort="low")
    assert with_effort == plain | effort_field(protocol, "low")


def test_sampling_and_cap_are_sent_as_chosen(protocol):
    sent = fields(protocol, temperature=0.5, top_p=0.25, max_tokens=7)
    assert (sent["temperature"], sent["top_p"], sent[CAPS[protocol]]) == (0.5, 0.25, 7)


def test_the_system_prompt_goes_in_the_protocols_own_place(protocol):
    body = json.loads(encode([user()], route_for(protocol, system="Be brief")))
    if protocol == "chat":
        assert body["messages"][0] == {"role": "system", "content": "Be brief"}
    else:
        assert body["system" if protocol == "messages" else "instructions"] == "Be brief"


def test_a_tool_without_arguments_still_has_a_schema(protocol):
    tools = (ToolSpec("now", "The time", {"type": "object", "properties": {}}),)
    assert accepted([user()], route_for(protocol), tools=tools)
    assert b'{"type":"object","properties":{}}' in encode(
        [user()], route_for(protocol), tools=tools
    )


def test_media_options_are_sent_only_where_they_are_documented(protocol):
    options = MediaOptions("high", 2, 500)
    image = Attachment("image", "a.png", url="https://media.test/a.png", options=options)
    video = Attachment("video", "b.mp4", url="https://media.test/b.mp4", options=options)
    (message,) = accepted([Turn("user", (image, video, Text("Look")))], route_for(protocol))
    sent = [
        b.get("source") or b.get("image_url") or b.get("video_url")
        for b in message["content"][1::2]
    ]
    assert sent[0].get("max_long_side_pixel") == (None if protocol == "responses" else 504)
    assert "fps" not in sent[0]
    assert (sent[1]["detail"], sent[1]["fps"], sent[1]["max_long_side_pixel"]) == ("high", 2, 504)


async def test_responses_keeps_one_cache_key_and_no_server_state(gateway):
    first = await talk(gateway.url, protocol="responses")
    await talk(gateway.url, resume=first)
    await talk(gateway.url, protocol="responses")
    one, same, other = (request.body["prompt_cache_key"] for request in gateway.requests)
    assert one == same != other
    assert not gateway.requests[1].body.keys() & {"store", "previous_response_id"}


async def test_a_named_provider_adds_its_headers_fields_and_prices(gateway, home):
    configure(
        home,
        f"""
        [providers.lab]
        base_url = "{gateway.url}/v1"
        models = ["small"]
        headers = {{ X-Team = "blue" }}
        body = {{ seed = 7 }}
        prices.small = {{ input = 1000, output = 2000 }}
        """,
    )
    turn = await ask("", provider="lab")
    (request,) = gateway.requests
    assert (request.headers["x-team"], request.body["seed"]) == ("blue", 7)
    assert turn.cost == pytest.approx(turn.usage.input / 1000 + turn.usage.output / 500)


async def test_extra_headers_stay_with_the_host_they_were_written_for(gateway, home):
    configure(home, '[providers.lab]\nbase_url = "https://lab.test/v1"\nheaders = { X-Key = "k" }')
    await ask(f"{gateway.url}/v1", provider="lab", model="small")
    assert "x-key" not in gateway.requests[0].headers


@pytest.fixture
async def client():
    client = Client(Preferences())
    yield client
    await client.close()


async def test_tokens_are_counted_where_the_provider_can(gateway, client, protocol, tmp_path):
    route = route_for(protocol, base_url=gateway.url)
    request = Request([user("x" * 400)], route, Recipe(), Blobs(tmp_path, False))
    assert await client.count_tokens(request, Key(KEY)) == (None if protocol == "chat" else 101)


async def test_a_custom_server_lists_its_models(gateway, client):
    route = route_for("chat", "custom", base_url=f"{gateway.url}/v1")
    assert list(await client.models(route, Key(KEY))) == gateway.models


async def test_an_upload_gives_the_id_of_the_same_bytes(gateway, client, tmp_path):
    samples.mp4(tmp_path / "clip.mp4")
    data = (tmp_path / "clip.mp4").read_bytes()
    route, video = route_for("chat", base_url=gateway.url), Attachment("video", "c", "video/mp4")
    file_id = await client.upload(route, Key(KEY), video, io.BytesIO(data))
    assert gateway.uploads[file_id] == data
