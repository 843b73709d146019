import pytest

from minichat.core.parts import Reasoning, Text
from minichat.core.turns import Usage
from tests.support.wire import decode, says, sse, stops, thinks
from tests.support.wire import response_event as event


def message(text, item_id="m"):
    return {"type": "message", "id": item_id, "content": [{"type": "output_text", "text": text}]}


def thought(text):
    return {"type": "reasoning", "id": "r", "content": [{"type": "reasoning_text", "text": text}]}


def call(call_id, arguments="", item_id=None):
    fields = {"id": item_id, "call_id": call_id, "name": "ls", "arguments": arguments}
    return {"type": "function_call", **fields}


def turn_of(*events):
    return decode("responses", sse(*events))


@pytest.mark.parametrize(
    "last",
    [
        event("output_text.done", text="Yes"),
        event("output_item.done", item=message("Yes"), output_index=0),
        event("completed", response={"output": [message("Yes")]}),
    ],
)
@pytest.mark.parametrize("deltas", [[], ["Y"], ["Y", "es"], ["No"]])
def test_a_finished_item_is_preferred_to_its_deltas(deltas, last):
    turn = turn_of(*(says("responses", text) for text in deltas), last)
    assert [part.text for part in turn.parts] == ["Yes"]


@pytest.mark.parametrize("output", [None, [], [message("")], [message("Yes", "another id")]])
def test_deltas_stand_where_the_last_response_lacks_them(output):
    last = event("completed", response={"output": output})
    turn = turn_of(thinks("responses", "Hm"), says("responses", "Yes"), last)
    assert (turn.status, turn.reasoning, turn.text) == ("complete", "Hm", "Yes")


def test_items_that_are_finished_late_find_their_unlabelled_deltas():
    turn = turn_of(
        thinks("responses", "Hm"),
        says("responses", "Yes"),
        event("output_item.done", item=thought("Hm"), output_index=0),
        event("output_item.done", item=message("Yes"), output_index=1),
    )
    assert turn.parts == (Reasoning("Hm", thought("Hm")), Text("Yes", message("Yes")))


def test_unlabelled_deltas_keep_their_order():
    events = [
        speak("responses", text) for speak, text in zip((thinks, says) * 2, "abcd", strict=True)
    ]
    assert turn_of(*events).parts == (Reasoning("a"), Text("b"), Reasoning("c"), Text("d"))


LABELS = {
    "both": lambda n, step: (f"i{n}", n),
    "ids alone": lambda n, step: (f"i{n}", None),
    "indexes alone": lambda n, step: (None, n),
    "one id for all": lambda n, step: ("i", n),
    "one index for all": lambda n, step: (f"i{n}", 0),
    "a new id each time": lambda n, step: (f"i{n}{step}", n),
    "no index after the start": lambda n, step: (f"i{n}", None if step else n),
    "no index at the start": lambda n, step: (f"i{n}", n if step else None),
}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("finished", [True, False])
def test_interleaved_calls_are_told_apart_by_whichever_label_works(labels, finished):
    events = []
    for step in range(3 + finished):
        for n, arguments in enumerate(('{"p":1}', '{"q":2}')):
            item_id, index = LABELS[labels](n, step)
            if step == 0:
                next_event = event("output_item.added", item=call(f"c{n}", "", item_id))
            elif step == 3:
                next_event = event("output_item.done", item=call(f"c{n}", arguments, item_id))
            else:
                piece = arguments[:3] if step == 1 else arguments[3:]
                next_event = event("function_call_arguments.delta", item_id=item_id, delta=piece)
            events.append(next_event | {"output_index": index})
    calls = [(call.id, call.arguments) for call in turn_of(*events).calls]
    assert calls == [("c0", '{"p":1}'), ("c1", '{"q":2}')]


@pytest.mark.parametrize(
    "events",
    [
        [event("output_item.added", item=call("c", '{"p":1}'))],
        [event("output_item.done", item=call("c", {"p": 1}))],
        [event("function_call_arguments.done", name="ls", arguments='{"p":1}')],
    ],
)
def test_a_call_may_come_whole_in_any_one_event(events):
    (made,) = turn_of(*events, stops("responses")).calls
    assert (made.name, made.arguments.replace(" ", "")) == ("ls", '{"p":1}')


def test_reasoning_that_streams_with_its_summary_is_shown_once():
    summary = event("reasoning_summary_text.delta", delta="Gist")
    assert turn_of(thinks("responses", "Hm"), summary).reasoning == "Hm"


def test_the_sections_of_a_summary_are_paragraphs():
    events = [event("reasoning_summary_text.delta", summary_index=n, delta="a") for n in (0, 0, 1)]
    assert turn_of(*events).reasoning == "aa\n\na"


def test_input_tokens_already_include_the_cache():
    usage = {"input_tokens": 90, "output_tokens": 12, "input_tokens_details": {"cached_tokens": 64}}
    assert turn_of(event("completed", response={"usage": usage})).usage == Usage(90, 64, 12)


def test_an_incomplete_response_without_a_reason_is_not_complete():
    assert turn_of(says("responses", "Ye"), event("incomplete")).status == "truncated"
