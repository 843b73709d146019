"""Turns go back as they came, or translated, and always in a form that is accepted."""

import json

import pytest
from msgspec.structs import replace

from minichat.core.params import PROTOCOLS
from minichat.core.parts import Reasoning, Text, ToolCall, ToolResult
from minichat.core.problems import Problem
from minichat.core.turns import Turn
from minichat.demo.messages import sign
from minichat.demo.script import Answer, Call, Say, Think, Unknown
from minichat.demo.server import serve
from tests.support.gateway import Gateway
from tests.support.wire import FLASH, M3, accepted, history, route_for, talk, user

NOVEL = {"type": "novel_block", "id": "n1", "payload": {"kept": [1, None]}}
SPACED = '{ "path" :"é" }'


def assistant(*parts, **fields):
    return Turn("assistant", parts, **fields)


def results(*pairs):
    return Turn("tool", tuple(ToolResult(*pair) for pair in pairs))


def found(value, name):
    """Every value under a key of this name, in order."""
    if isinstance(value, dict):
        return [value[name]] if name in value else found(list(value.values()), name)
    return [hit for item in value for hit in found(item, name)] if isinstance(value, list) else []


def reasoning_in(protocol, sent):
    if protocol == "responses":
        return found([item["content"] for item in sent if item["type"] == "reasoning"], "text")
    return found(sent, "thinking" if protocol == "messages" else "reasoning_content")


def answers_in(protocol, sent):
    contents = [entry["content"] for entry in sent if entry.get("role") == "assistant"]
    return list(filter(None, contents)) if protocol == "chat" else found(contents, "text")


def outputs_in(protocol, sent):
    if protocol == "responses":
        return [item["output"] for item in sent if "output" in item]
    entries = sent if protocol == "chat" else [b for entry in sent for b in entry["content"]]
    return [entry["content"] for entry in entries if entry.keys() & {"tool_call_id", "tool_use_id"}]


@pytest.mark.parametrize("target", PROTOCOLS)
async def test_a_turn_is_replayed_to_every_protocol_after_a_restart(
    gateway, protocol, target, stream
):
    gateway.script(
        Answer(Think("one"), Call("a", SPACED), Think("two"), Unknown(NOVEL), Call("b", {})),
        Answer(Think("three"), Say("Done")),
    )
    first = await talk(gateway.url, protocol=protocol, stream=stream)
    second = await talk(gateway.url, resume=first, protocol=target)
    assert [request.status for request in gateway.requests] == [200, 200, 200]
    assert all(second.turns[turn.id] == turn for turn in first.turns.values())
    sent, same = history(gateway.requests[-1].body), protocol == target
    assert "".join(reasoning_in(target, sent)).replace("\n", "") == "onetwothree"
    assert answers_in(target, sent) == ["Done"]
    assert found(sent, "name") == ["a", "b"]
    signatures = [sign(FLASH, text) for text in ("one", "two", "three")]
    assert found(sent, "signature") == (signatures if same and target == "messages" else [])
    details = found(found(sent, "reasoning_details"), "text")
    assert details == (["one", "two", "three"] if same and target == "chat" else [])
    assert found(sent, "payload") == ([NOVEL["payload"]] if same and target != "chat" else [])
    if "messages" not in (protocol, target):
        assert found(sent, "arguments") == [SPACED, "{}"]
    if "chat" not in (protocol, target):
        blocks = sent[1]["content"] if target == "messages" else sent[1:]
        kinds = [block["type"] for block in blocks if block != NOVEL][:4]
        assert kinds in (["thinking", "tool_use"] * 2, ["reasoning", "function_call"] * 2)


@pytest.mark.parametrize("away", [{"protocol": "chat"}, {"model": M3}])
async def test_a_signature_is_held_back_elsewhere_and_returns_at_its_origin(gateway, away):
    gateway.script(Answer(Think("mine"), Say("Yes")))
    conversation = await talk(gateway.url, protocol="messages")
    await talk(gateway.url, resume=conversation, **away)
    await talk(gateway.url, resume=conversation, protocol="messages", model=FLASH)
    signatures = [found(request.body, "signature") for request in gateway.requests]
    assert signatures == [[], [], [sign(FLASH, "mine")]]


async def test_another_host_gets_the_thinking_unsigned(gateway):
    gateway.script(Answer(Think("mine"), Say("Yes")))
    conversation = await talk(gateway.url, protocol="messages")
    with serve(other := Gateway()) as url:
        await talk(url, resume=conversation)
    thinking = history(other.requests[0].body)[1]["content"][0]
    assert thinking == {"type": "thinking", "thinking": "mine"}


@pytest.mark.parametrize(
    ("field", "texts"), [("both", (1, 1)), ("content", (1, 0)), ("summary", (0, 1))]
)
def test_responses_reasoning_goes_in_the_fields_that_the_provider_names(field, texts):
    route = route_for("responses")
    route = replace(route, provider=replace(route.provider, responses_reasoning=field))
    item = accepted([user(), assistant(Reasoning("why"), Text("so")), user()], route)[1]
    assert item.get("content", []) == [{"type": "reasoning_text", "text": "why"}] * texts[0]
    assert item["summary"] == [{"type": "summary_text", "text": "why"}] * texts[1]


@pytest.mark.parametrize(
    "own",
    [
        {"summary": [{"type": "summary_text", "text": "gist"}]},
        {"encrypted_content": "x", "content": [{"type": "reasoning_text", "text": "gist"}]},
    ],
)
def test_a_reasoning_item_with_its_own_summary_or_secret_goes_back_unchanged(own):
    route, item = route_for("responses"), {"type": "reasoning", "id": "r", **own}
    turn = assistant(Reasoning("gist", item), Text("so"), origin=route.origin)
    assert accepted([user(), turn, user()], route)[1] == item


def test_a_message_item_with_null_fields_goes_back_as_the_assistants():
    route = route_for("responses")
    turn = assistant(Text("so", {"type": None, "role": None}), origin=route.origin)
    assert answers_in("responses", accepted([user(), turn, user()], route)) == ["so"]


def test_a_result_without_its_call_is_left_out(protocol):
    turns = [assistant(ToolCall("c", "ls", "{}")), results(("stray", "lost"), ("c", "kept"))]
    branch = [user(), *turns, results(("c", "again")), user()]
    assert outputs_in(protocol, accepted(branch, route_for(protocol))) == ["kept"]


def test_a_call_without_its_result_is_given_one(protocol):
    sent = accepted([user(), assistant(ToolCall("c", "ls", "{}")), user()], route_for(protocol))
    assert outputs_in(protocol, sent) == ["The call was interrupted before it gave a result."]


@pytest.mark.parametrize("call_id", ["same", "", "with space"])
def test_calls_with_duplicate_or_odd_ids_keep_their_own_results(protocol, call_id):
    call = ToolCall(call_id, "ls", "{}")
    branch = [user(), assistant(call, call), results((call_id, "1"), (call_id, "2"))]
    branch += [assistant(call), results((call_id, "3"))]
    assert outputs_in(protocol, accepted(branch, route_for(protocol))) == ["1", "2", "3"]


@pytest.mark.parametrize(
    "arguments",
    ["", " ", '{"cut": "of', "[1]", "null", '"text"', "{}{}", '{"a":' * 400 + "1" + "}" * 400],
    ids=lambda text: text[:12],
)
def test_arguments_that_are_no_usable_object_are_sent_as_an_empty_one(protocol, arguments):
    branch = [user(), assistant(ToolCall("c", "ls", arguments)), results(("c", "x"))]
    sent = accepted(branch, route_for(protocol))
    assert found(sent, "input") + found(sent, "arguments") in ([{}], ["{}"])


@pytest.mark.parametrize("text", ["", " \n"])
def test_an_empty_result_says_so(protocol, text):
    branch = [user(), assistant(ToolCall("c", "ls", "{}")), results(("c", text))]
    assert outputs_in(protocol, accepted(branch, route_for(protocol))) == ["(no output)"]


def test_a_stopped_turn_is_replayed_with_its_text_and_without_its_error(protocol):
    problem = Problem("network", "The line broke")
    turn = assistant(Reasoning("hm"), Text("Half"), status="interrupted", problem=problem)
    sent = accepted([user(), turn, user()], route_for(protocol))
    assert answers_in(protocol, sent) == ["Half"]
    assert "broke" not in json.dumps(sent)


@pytest.mark.parametrize("parts", [(), (Reasoning("hm"),), (Text("<think>hm"),), (Text("\n"),)])
def test_a_turn_without_an_answer_is_left_out_and_its_prompts_are_joined(protocol, parts):
    turn = assistant(*parts, status="interrupted")
    sent = accepted([user("first"), turn, user("second")], route_for(protocol))
    assert [entry["role"] for entry in sent] == ["user"] * (1 if protocol == "messages" else 2)
    assert (found(sent, "text") or found(sent, "content")) == ["first", "second"]


def test_the_signature_of_a_block_that_was_cut_is_not_sent():
    route = route_for("messages")
    parts = Text("So"), Reasoning("more", {"signature": "cut sho"})
    turn = assistant(*parts, status="interrupted", origin=route.origin)
    assert not found(accepted([user(), turn, user()], route), "signature")


def test_messages_gets_no_blank_text_block():
    route = route_for("messages")
    turn = assistant(Text("\n"), ToolCall("c", "ls", "{}"), origin=route.origin)
    sent = accepted([user(), turn, results(("c", "x")), user()], route)
    assert [block["type"] for block in sent[1]["content"]] == ["tool_use"]
    assert [block["type"] for block in sent[2]["content"]] == ["tool_result", "text"]


def test_leaked_reasoning_is_replayed_as_received(protocol):
    route, text = route_for(protocol), "<mm:think>hm</mm:think>\nYes"
    sent = accepted([user(), assistant(Text(text), origin=route.origin), user()], route)
    assert answers_in(protocol, sent) == [text]


@pytest.mark.parametrize("position", range(4))
def test_any_turn_can_be_left_out(protocol, position):
    branch = [user("w0"), assistant(Text("w1"), ToolCall("c", "ls", "{}")), results(("c", "w2"))]
    branch += [assistant(Text("w3")), user()]
    sent = accepted(branch, route_for(protocol), left_out=frozenset({branch[position].id}))
    assert f"w{position}" not in json.dumps(sent)
