"""The gateway's streams have the habits that recordings of MiniMax's M3 show."""

import json

import pytest

from minichat.demo.script import Answer, Call, Think

ARGUMENTS = '{"city":"Oslo"}'


@pytest.fixture
def streamed(gateway, post):
    def streamed(protocol, **fields):
        gateway.script(Answer(Think("I will look."), Call("weather", ARGUMENTS)))
        lines = post(protocol, model="MiniMax-M3", stream=True, **fields).text.splitlines()
        events = [json.loads(line[6:]) for line in lines if line.startswith("data: ")]
        return [line[7:] for line in lines if line.startswith("event: ")], events

    return streamed


def test_chat_finishes_on_its_last_delta_and_ends_with_the_usage(streamed):
    _, (*chunks, last) = streamed("chat", stream_options={"include_usage": True})
    *earlier, finishing = (chunk["choices"][0] for chunk in chunks)
    assert all(each["delta"]["role"] and "finish_reason" not in each for each in earlier)
    assert finishing["finish_reason"] == "tool_calls"
    assert finishing["delta"]["tool_calls"][0]["function"]["arguments"] == ARGUMENTS
    assert last["base_resp"]["status_code"] == 0
    assert "completion_tokens_details" not in last["usage"]


def test_responses_names_its_events_and_has_null_for_no_text(streamed):
    names, events = streamed("responses", reasoning={"effort": "high"})
    assert names == [event["type"] for event in events]
    assert names.count("response.function_call_arguments.delta") == 1
    assert events[-1]["response"]["output_text"] is None


def test_messages_signs_last_and_counts_the_thinking(streamed):
    _, events = streamed("messages", thinking={"type": "adaptive"})
    assert events[2]["content_block"] == {"type": "thinking", "thinking": ""}
    assert events[-2]["usage"]["output_tokens_details"] == {"thinking_tokens": 3}
