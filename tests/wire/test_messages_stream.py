import pytest

from minichat.core.parts import Opaque, Reasoning, Text, ToolCall
from minichat.core.turns import Usage
from tests.support.wire import block_delta, decode, sse


def start(index, kind, **fields):
    return {
        "type": "content_block_start",
        "index": index,
        "content_block": {"type": kind, **fields},
    }


def parts_of(*events):
    return decode("messages", sse(*events)).parts


@pytest.mark.parametrize("indexes", [(0, 1), (0, 0), (None, None), (7, 3)])
def test_blocks_need_no_start_and_no_tidy_index(indexes):
    parts = parts_of(
        block_delta(indexes[0], "thinking_delta", thinking="Hm"),
        block_delta(indexes[0], "signature_delta", signature="ab"),
        block_delta(indexes[0], "signature_delta", signature="cd"),
        block_delta(indexes[1], "text_delta", text="Yes"),
    )
    assert parts == (Reasoning("Hm", {"signature": "abcd"}), Text("Yes"))


def test_the_event_name_stands_in_for_a_missing_type():
    event = {"index": 0, "delta": {"type": "text_delta", "text": "Yes"}}
    assert decode("messages", b"event: content_block_delta\n" + sse(event)).text == "Yes"


def test_a_block_may_come_whole_in_its_start():
    parts = parts_of(
        start(0, "thinking", thinking="Hm", signature="s"),
        start(1, "text", text="Yes", citations=None),
        start(2, "tool_use", id="a", name="ls", input={"p": 1}),
    )
    call = ToolCall("a", "ls", '{"p": 1}')
    assert parts == (Reasoning("Hm", {"signature": "s"}), Text("Yes"), call)


@pytest.mark.parametrize("indexes", [(0, 1), (0, 0), (None, None)])
def test_each_start_is_a_new_call_whatever_its_index(indexes):
    parts = parts_of(
        start(indexes[0], "tool_use", id="a", name="ls", input={}),
        block_delta(indexes[0], "input_json_delta", partial_json='{"p":1}'),
        start(indexes[1], "tool_use", id="b", name="now", input={}),
        block_delta(indexes[1], "input_json_delta", partial_json=""),
    )
    assert parts == (ToolCall("a", "ls", '{"p":1}'), ToolCall("b", "now", "{}"))


def test_an_unknown_block_is_kept_with_its_streamed_input():
    parts = parts_of(
        start(0, "server_tool_use", input={}, note="\ud800"),
        block_delta(0, "input_json_delta", partial_json='{"q":1}'),
        block_delta(0, "novel_delta", text="no"),
    )
    assert parts == (Opaque({"type": "server_tool_use", "input": {"q": 1}, "note": "\ufffd"}),)


def test_the_last_count_of_each_field_wins_and_input_includes_the_cache():
    first = {"input_tokens": 99, "output_tokens": 1, "cache_read_input_tokens": 64}
    last = {"input_tokens": 20, "output_tokens": 12, "cache_read_input_tokens": None}
    data = sse(
        {"type": "message_start", "message": {"usage": first | {"cache_creation_input_tokens": 6}}},
        {"type": "message_delta", "delta": {}, "usage": last | {"reasoning_tokens": 5}},
    )
    assert decode("messages", data).usage == Usage(90, 64, 12, 5)
