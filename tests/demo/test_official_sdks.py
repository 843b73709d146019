"""The vendors' SDKs read the gateway, so that it cannot share a misreading with our client."""

from importlib import import_module

import httpx2
import pytest

from minichat.demo.gateway import MODELS
from minichat.demo.script import Answer, Call, Refuse, Say, Think, Unknown

MODEL = "MiniMax-M3.1-Flash"
QUESTION = [{"role": "user", "content": "Compare the two notes."}]
ROUND = Answer(
    Think("First the one, 然后"),
    Say("Let me look.\u2028🙂"),
    Call("read_file", {"path": "a.txt"}, id="first"),
    Think("the other."),
    Call("read_file", '{"path":  "b.txt"}'),
)

streamed_and_not = pytest.mark.parametrize("stream", [True, False])


# They take seconds to import, which only the worker that runs these tests should pay.
@pytest.fixture
def openai():
    return import_module("openai")


@pytest.fixture
def anthropic():
    return import_module("anthropic")


@pytest.fixture
def openai_sdk(openai, origin):
    http = openai.DefaultHttpxClient(trust_env=False, verify=False)
    with openai.OpenAI(
        base_url=f"{origin}/v1", api_key="secret", max_retries=0, http_client=http
    ) as client:
        yield client


@pytest.fixture
def anthropic_sdk(anthropic, origin):
    # The SDK's own transport sets keep-alive options that Wine refuses.
    plain = httpx2.HTTPTransport(verify=False)
    http = anthropic.DefaultHttpxClient(trust_env=False, verify=False, transport=plain)
    with anthropic.Anthropic(
        base_url=f"{origin}/anthropic", auth_token="secret", max_retries=0, http_client=http
    ) as client:
        yield client


def complete(sdk, messages, stream):
    if not stream:
        return sdk.chat.completions.create(model=MODEL, messages=messages)
    options = {"include_usage": True}
    with sdk.chat.completions.stream(model=MODEL, messages=messages, stream_options=options) as s:
        completion = s.get_final_completion()
    completion.choices[0].message.role = "assistant"  # the SDK joins the role of every delta
    return completion


def converse(sdk, messages, stream):
    if not stream:
        return sdk.messages.create(model=MODEL, max_tokens=4096, messages=messages)
    with sdk.messages.stream(model=MODEL, max_tokens=4096, messages=messages) as events:
        return events.get_final_message()


@streamed_and_not
def test_chat_tool_round(gateway, openai_sdk, stream):
    gateway.script(ROUND, Answer(Say("They match.")))
    first = complete(openai_sdk, QUESTION, stream)
    message = first.choices[0].message
    assert first.choices[0].finish_reason == "tool_calls"
    assert message.content == "Let me look.\u2028🙂"
    assert message.reasoning_content == "First the one, 然后the other."
    assert [d["text"] for d in message.reasoning_details] == ["First the one, 然后", "the other."]
    calls = message.tool_calls
    assert [c.function.arguments for c in calls] == ['{"path": "a.txt"}', '{"path":  "b.txt"}']
    assert calls[0].id == "first"
    assert first.usage.completion_tokens_details.reasoning_tokens > 0
    assert first.usage.total_tokens == first.usage.prompt_tokens + first.usage.completion_tokens

    results = [{"role": "tool", "tool_call_id": call.id, "content": "x"} for call in calls]
    second = complete(openai_sdk, [*QUESTION, message.to_dict(), *results], stream)
    assert second.choices[0].message.content == "They match."
    assert second.usage.prompt_tokens_details.cached_tokens == first.usage.prompt_tokens


@streamed_and_not
def test_responses_tool_round(gateway, openai_sdk, stream):
    gateway.script(ROUND, Answer(Say("They match.")))
    if stream:
        with openai_sdk.responses.stream(model=MODEL, input=QUESTION) as events:
            seen = list(events)
            first = events.get_final_response()
        snapshots = {e.output_index: e.snapshot for e in seen if hasattr(e, "snapshot")}
        assert snapshots == {1: first.output_text, 2: '{"path": "a.txt"}', 4: '{"path":  "b.txt"}'}
        thought = "".join(e.delta for e in seen if e.type == "response.reasoning_text.delta")
        assert thought == "First the one, 然后the other."
        assert [event.sequence_number for event in seen] == list(range(len(seen)))
    else:
        first = openai_sdk.responses.create(model=MODEL, input=QUESTION)
    kinds = [item.type for item in first.output]
    assert kinds == ["reasoning", "message", "function_call", "reasoning", "function_call"]
    assert first.output[3].content[0].text == "the other."
    assert first.output_text == "Let me look.\u2028🙂"
    assert 0 < first.usage.output_tokens_details.reasoning_tokens < first.usage.output_tokens

    results = [
        {"type": "function_call_output", "call_id": call.call_id, "output": "x"}
        for call in first.output[2::2]
    ]
    second = openai_sdk.responses.create(model=MODEL, input=[*QUESTION, *first.output, *results])
    assert (second.status, second.output_text) == ("completed", "They match.")
    assert second.usage.input_tokens_details.cached_tokens == first.usage.input_tokens


@streamed_and_not
def test_messages_tool_round(gateway, anthropic_sdk, stream):
    gateway.script(ROUND, Answer(Say("They match.")))
    first = converse(anthropic_sdk, QUESTION, stream)
    thought, text, one, again, other = first.content
    assert first.stop_reason == "tool_use"
    assert (thought.thinking, again.thinking) == ("First the one, 然后", "the other.")
    assert len(thought.signature) == 64 and thought.signature != again.signature
    assert text.text == "Let me look.\u2028🙂"
    assert (one.input, other.input) == ({"path": "a.txt"}, {"path": "b.txt"})

    results = [{"type": "tool_result", "tool_use_id": c.id, "content": "x"} for c in (one, other)]
    turns = [{"role": "assistant", "content": first.content}, {"role": "user", "content": results}]
    second = converse(anthropic_sdk, QUESTION + turns, stream)
    assert (second.stop_reason, second.content[0].text) == ("end_turn", "They match.")
    assert second.usage.cache_read_input_tokens == first.usage.input_tokens > 0
    counted = anthropic_sdk.messages.count_tokens(model=MODEL, messages=QUESTION + turns)
    assert counted.input_tokens == second.usage.input_tokens + first.usage.input_tokens


@pytest.mark.parametrize(
    ("finish", "reasons"),
    [
        ("length", ["length", "max_output_tokens", "max_tokens"]),
        ("filter", ["content_filter", "content_filter", "refusal"]),
    ],
)
def test_unfinished_answers(gateway, openai_sdk, anthropic_sdk, finish, reasons):
    gateway.script(*[Answer(Say("Half"), finish=finish)] * 3)
    *_, chunk = openai_sdk.chat.completions.create(model=MODEL, messages=QUESTION, stream=True)
    *_, event = openai_sdk.responses.create(model=MODEL, input="Hi", stream=True)
    assert event.type == "response.incomplete"
    assert reasons == [
        chunk.choices[0].finish_reason,
        event.response.incomplete_details.reason,
        converse(anthropic_sdk, QUESTION, True).stop_reason,
    ]


def test_unknown_blocks_pass_through(gateway, openai_sdk, anthropic_sdk):
    gateway.script(*[Answer(Unknown({"type": "hologram", "depth": 3}), Say("Hi"))] * 3)
    assert complete(openai_sdk, QUESTION, True).choices[0].message.content == "Hi"
    assert openai_sdk.responses.create(model=MODEL, input="Hi").output[0].depth == 3
    assert converse(anthropic_sdk, QUESTION, True).content[0].depth == 3


def test_refusals(gateway, openai, anthropic, openai_sdk, anthropic_sdk):
    gateway.script(*[Refuse(429, 1002, "slow down", {"Retry-After": "7"})] * 3)
    for ask in (
        lambda: complete(openai_sdk, QUESTION, True),
        lambda: openai_sdk.responses.create(model=MODEL, input="Hi"),
        lambda: converse(anthropic_sdk, QUESTION, True),
    ):
        limited = (openai.RateLimitError, anthropic.RateLimitError)
        with pytest.raises(limited, match=r"slow down \(1002\)") as caught:
            ask()
        assert caught.value.response.headers["retry-after"] == "7"


def test_errors_within_a_stream(gateway, openai, anthropic, openai_sdk, anthropic_sdk):
    gateway.script(*[Answer(Say("Good text at first"), error_after=(4, 1027))] * 3)
    with pytest.raises(openai.APIError, match=r"\(1027\)"):
        complete(openai_sdk, QUESTION, True)
    with pytest.raises(anthropic.APIStatusError, match=r"\(1027\)"):
        converse(anthropic_sdk, QUESTION, True)
    *good, last = openai_sdk.responses.create(model=MODEL, input="Hi", stream=True)
    assert (len(good), last.type, last.response.status) == (4, "response.failed", "failed")
    assert last.response.error.message.endswith("(1027)")


def test_models_and_token_count(openai_sdk):
    assert [model.id for model in openai_sdk.models.list()] == list(MODELS)
    counted = openai_sdk.responses.input_tokens.count(model=MODEL, input="four" * 100)
    assert 100 <= counted.input_tokens < 110
