import pytest

from minichat.core.turns import Usage
from tests.support.wire import chunk, decode, sse


def detail(text, **fields):
    return {"type": "reasoning.text", "index": 0, "text": text, **fields}


def fragment(index, call_id=None, name=None, arguments=None):
    return {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}


def calls_from(fragments):
    events = [chunk(tool_calls=[fragment(*fields)]) for fields in fragments]
    return decode("chat", sse(*events, chunk("tool_calls"))).calls


def test_reasoning_is_shown_once_whichever_fields_carry_it():
    data = sse(
        chunk(reasoning_content="a", reasoning_details=[detail("a")]),
        chunk(reasoning_content=None, reasoning_details=[detail("b")]),
        chunk(reasoning_content="c", reasoning_details=[]),
        chunk(reasoning="d"),
        chunk(reasoning="e", reasoning_content="e"),
    )
    assert decode("chat", data).reasoning == "abcde"


def test_fragments_of_one_detail_are_merged_and_others_kept_apart():
    secret = {"type": "reasoning.encrypted", "index": 0, "data": "xyz"}
    fragments = [detail("a", id="r1"), detail("b", id=None), detail("", signature="s"), secret]
    events = [chunk(reasoning_details=[entry]) for entry in (*fragments, detail("c", index=1))]
    (part,) = decode("chat", sse(*events)).parts
    merged = [detail("ab", id="r1", signature="s"), secret, detail("c", index=1)]
    assert part.native == {"reasoning_details": merged}


def test_the_finishing_chunk_may_carry_text_and_usage_may_follow_it():
    usage = {
        "prompt_tokens": 90,
        "completion_tokens": 12,
        "prompt_tokens_details": {"cached_tokens": 64},
        "completion_tokens_details": {"reasoning_tokens": 5},
    }
    turn = decode("chat", sse(chunk("stop", content="Yes"), {"choices": [], "usage": usage}))
    assert (turn.status, turn.text, turn.usage) == ("complete", "Yes", Usage(90, 64, 12, 5))


def test_a_last_chunk_with_the_whole_message_is_not_added_again():
    last = {"choices": [{"message": {"content": "Yes"}, "finish_reason": "stop"}]}
    assert decode("chat", sse(chunk(content="Yes"), last)).text == "Yes"


def test_a_later_stop_does_not_make_a_capped_answer_whole():
    assert decode("chat", sse(chunk("length", content="Ye"), chunk("stop"))).status == "truncated"


A, B, START, END = '{"p":1}', '{"q":2}', '{"p"', ":1}"
UNTIDY = {
    "tidy": [(0, "a", "ls", ""), (0, None, None, A), (1, "b", "cat", B)],
    "interleaved": [(0, "a", "ls", START), (1, "b", "cat", B), (0, None, None, END)],
    "no indexes": [(None, "a", "ls", START), (None, None, None, END), (None, "b", "cat", B)],
    "ids alone": [(None, "a", "ls", START), (None, "b", "cat", B), (None, "a", None, END)],
    "index always zero": [(0, "a", "ls", START), (0, None, None, END), (0, "b", "cat", B)],
    "odd indexes": [(-1, "a", "ls", START), (-1, None, None, END), (10**9, "b", "cat", B)],
    "index as text": [(0, "a", "ls", START), ("0", None, None, END), ("1", "b", "cat", B)],
    "index counts fragments": [(0, "a", "ls", START), (1, None, None, END), (2, "b", "cat", B)],
    "id and name repeated": [(0, "a", "ls", START), (0, "a", "ls", END), (1, "b", "cat", B)],
    "empty id and name": [(0, "a", "ls", START), (0, "", "", END), (1, "b", "cat", B)],
    "new id each time": [(0, "a", "ls", START), (0, "x", None, END), (1, "b", "cat", B)],
    "new id and same name": [(0, "a", "ls", START), (0, "x", "ls", END), (1, "b", "cat", B)],
    "name comes late": [(0, "a", None, START), (0, None, "ls", END), (1, "b", "cat", B)],
    "id comes late": [(0, None, "ls", START), (0, "a", None, END), (1, "b", "cat", B)],
    "name is split": [(0, "a", "ls", A), (1, "b", "c", ""), (1, None, "at", B)],
    "parsed arguments": [(0, "a", "ls", A), (1, "b", "cat", {"q": 2})],
    "placeholder": [(0, "a", "ls", "{}"), (0, None, None, A), (1, "b", "cat", B)],
    "empty fragments": [(0, "a", "ls", A), (5,), (1, "b", "cat", B), (2, "", "", "")],
    "id before name": [(0, "a", "ls", A), (0, "b"), (0, None, "cat", B)],
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_untidy_fragments_make_the_same_two_calls(kind):
    calls = [(c.id, c.name, c.arguments.replace(" ", "")) for c in calls_from(UNTIDY[kind])]
    assert calls == [("a", "ls", A), ("b", "cat", B)]


@pytest.mark.parametrize("indexes", [(0, 1), (0, 0), (None, None)])
@pytest.mark.parametrize("call_id", [None, "same"])
def test_two_calls_of_one_tool_stay_apart_without_ids_of_their_own(indexes, call_id):
    calls = calls_from([(indexes[0], call_id, "ls", A), (indexes[1], call_id, "ls", B)])
    assert [(call.name, call.arguments) for call in calls] == [("ls", A), ("ls", B)]
    assert all(call.id for call in calls)


def test_calls_without_arguments_are_told_apart_by_their_ids():
    assert [call.id for call in calls_from([(0, "a", "now", ""), (0, "b", "now", "")])] == [
        "a",
        "b",
    ]


def test_a_call_with_broken_arguments_does_not_swallow_the_next():
    calls = calls_from([(0, "a", "ls", START), (0, "b", "ls", B)])
    assert [(call.id, call.arguments) for call in calls] == [("a", START), ("b", B)]


def test_unknown_fields_of_a_call_are_kept():
    event = chunk(tool_calls=[fragment(0, "a", "ls", A) | {"extra": {"signature": "s"}}])
    assert decode("chat", sse(event)).calls[0].native == {"extra": {"signature": "s"}}
