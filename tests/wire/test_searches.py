"""The provider's own web search: declared, decoded, and sent back on any route."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from minichat.core.errors import UsageError
from minichat.core.parts import Opaque, Text, ToolResult
from minichat.core.searches import searches_in, sources_of
from minichat.core.turns import Turn, Usage
from minichat.demo.script import Answer, Call, FoundPage, Say, Think, WebSearch
from tests.support.wire import M3, accepted, decode, encode, handled, route_for, user

RAIN = FoundPage("Rain in Oslo", "https://example.com/oslo", "12 mm by noon")
WIND = FoundPage("Wind", "https://example.org/wind", "A gale")
STEPS = (
    Think("I should look."),
    Say("Let me search."),
    WebSearch("oslo rain", (RAIN,)),
    WebSearch("oslo 风", (WIND, RAIN)),
    Think("That will do."),
    Say("## Wet"),
)
SEARCHING = ("messages", "responses")
ROUTES = [
    *(route_for(protocol, web=True) for protocol in ("messages", "responses", "chat")),
    route_for("messages", model=M3, web=True),
    route_for("messages", "modelsite"),
]


def stream(protocol, *steps, stream=True, **options):
    route = route_for(protocol, web=True, stream=stream)
    return handled(route, encode([user()], route), Answer(*steps, **options))


def searched(protocol, *steps, **options):
    return decode(protocol, stream(protocol, *steps or STEPS, **options))


@pytest.mark.parametrize(
    ("protocol", "tool"),
    [
        ("messages", {"type": "web_search_20250305", "name": "web_search"}),
        ("responses", {"type": "web_search"}),
    ],
)
def test_the_tool_is_declared_only_when_asked_for(protocol, tool):
    assert json.loads(encode([user()], route_for(protocol, web=True)))["tools"] == [tool]
    assert "tools" not in json.loads(encode([user()], route_for(protocol)))


@pytest.mark.parametrize(
    ("provider", "protocol", "why"),
    [("minimax", "chat", "messages, responses"), ("cloudsway", "messages", "MiniMax's own")],
)
def test_elsewhere_it_is_off_with_a_reason(provider, protocol, why):
    route = route_for(protocol, provider, web=True)
    assert not route.params.web
    with pytest.raises(UsageError, match=why):
        route.refuse_adjusted(["web"])


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("protocol", SEARCHING)
def test_queries_sources_and_paragraphs_are_read(protocol, streamed):
    turn = searched(protocol, stream=streamed)
    searches = searches_in(turn.parts)
    assert [(s.query, s.state) for s in searches] == [("oslo rain", "done"), ("oslo 风", "done")]
    found = [(source.title, source.url) for source in sources_of(searches)]
    assert found == [(RAIN.title, RAIN.url), (WIND.title, WIND.url)]
    assert turn.text == "Let me search.\n\n## Wet"


def test_a_failed_search_and_an_address_that_is_no_page():
    odd = (FoundPage("x", "javascript:alert(1)"), FoundPage("", "https://example.com/a b\x1b"))
    turn = searched("messages", WebSearch("a", error="unavailable"), WebSearch("b", odd), Say("."))
    failed, other = searches_in(turn.parts)
    assert (failed.state, failed.error) == ("failed", "unavailable")
    assert [(s.title, s.url) for s in other.sources] == [("https://example.com/a%20b",) * 2]


@pytest.mark.parametrize("protocol", SEARCHING)
def test_its_own_origin_too_gets_a_finished_search_as_a_call_and_its_result(protocol):
    route, branch = route_for(protocol, web=True), [user(), searched(protocol), user()]
    sent = json.dumps(accepted(branch, route))
    assert not any(kind in sent for kind in ("server_tool_use", "web_search_", "url_citation"))
    assert (sent.count(RAIN.content), sent.count(WIND.content)) == (2, 1)
    assert sent.count('"signature"') == (2 if protocol == "messages" else 0)
    later = encode([*branch, searched(protocol), user()], route)
    assert later.startswith(encode(branch, route).removesuffix(b"]}"))


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("protocol", SEARCHING)
def test_each_search_keeps_its_own_sources(protocol, streamed):
    searches = searches_in(searched(protocol, stream=streamed).parts)
    titles = [[source.title for source in search.sources] for search in searches]
    assert titles == [[RAIN.title], [WIND.title, RAIN.title]]


def test_a_paused_turn_goes_back_unchanged():
    data = stream("messages", *STEPS, stream=False, finish="pause")
    sent = accepted([user(), replace(decode("messages", data), paused=True)], ROUTES[0])
    assert sent[1]["content"] == json.loads(data)["content"]


def test_a_query_that_waits_behind_a_local_call_stays_for_the_server_to_run():
    whole = searched("messages", Call("ls", {}, "c"), WebSearch("a", (RAIN,)))
    branch = [user(), replace(whole, parts=whole.parts[:2]), Turn("tool", (ToolResult("c", "x"),))]
    assert accepted(branch, ROUTES[0])[1]["content"][1] == whole.parts[1].native


@pytest.mark.parametrize("protocol", SEARCHING)
def test_another_protocol_gets_them_as_tool_calls_between_the_words(protocol):
    sent = accepted([user(), searched(protocol), user()], route_for("chat"))
    assert [m["role"] for m in sent] == ["user", "assistant", "tool", "tool", "assistant", "user"]
    calls = [json.loads(call["function"]["arguments"]) for call in sent[1]["tool_calls"]]
    assert calls == [{"query": "oslo rain"}, {"query": "oslo 风"}]
    assert all(word in sent[3]["content"] for word in (RAIN.title, RAIN.url, RAIN.content))
    assert (sent[1]["content"], sent[4]["content"]) == ("Let me search.", "## Wet")


def test_a_paused_turn_goes_back_as_it_is_even_with_an_open_query():
    whole = searched("messages", WebSearch("a", (RAIN,)), WebSearch("b", (WIND,)))
    paused = replace(whole, parts=whole.parts[:3], status="complete", paused=True)
    assert accepted([user(), paused], ROUTES[0])[1]["content"] == [p.native for p in paused.parts]
    rest = Turn("assistant", (whole.parts[3], Text("Done")), origin=whole.origin)
    assert len(accepted([user(), paused, replace(rest, paused=True)], ROUTES[0])[1]["content"]) == 5
    for route in ROUTES:
        assert WIND.content in json.dumps(accepted([user(), paused, rest, user()], route))
        accepted([user(), paused, user()], route)
        accepted([user(), paused, rest, user()], route, left_out=frozenset([paused.id]))


@pytest.mark.parametrize("protocol", SEARCHING)
def test_an_answer_cut_at_any_event_can_go_back_on_any_route(protocol):
    events = stream(protocol, *STEPS, Call("read_file", {}), piece=12).split(b"\n\n")
    for count in range(len(events)):
        turn = decode(protocol, b"\n\n".join(events[: count + 1]))
        results = Turn("tool", tuple(ToolResult(call.id, "text") for call in turn.calls))
        for route in ROUTES:
            accepted([user(), turn, results, user()], route)


def test_the_gateway_refuses_what_is_not_documented():
    route, turn = ROUTES[0], searched("messages")
    body = json.loads(encode([user(), replace(turn, paused=True)], route))
    followed = [*body["messages"], {"role": "user", "content": "And?"}]
    with pytest.raises(AssertionError, match="not found"):
        handled(route, json.dumps(body | {"messages": followed}).encode())
    with pytest.raises(AssertionError, match="invalid tool type"):
        handled(route, json.dumps(body | {"tools": [{"type": "web_search"}]}).encode())
    with pytest.raises(AssertionError, match="server tools are not supported"):
        handled(route_for("messages", "modelsite"), json.dumps(body).encode())


def test_each_search_is_part_of_the_cost():
    assert ROUTES[0].cost(Usage(input=1_000_000), searches=2) == pytest.approx(0.17)


KINDS = st.sampled_from(["server_tool_use", "web_search_tool_result", "web_search_call"])
NAMES = st.sampled_from(["id", "tool_use_id", "input", "action", "query", "content", "url"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "a", "http://[", "https://example.com"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
)


@given(st.lists(st.tuples(KINDS, st.dictionaries(NAMES, JSON)), max_size=4))
def test_blocks_of_any_shape_translate_to_a_valid_request(blocks):
    parts = [Opaque({"type": kind, "name": "web_search", **fields}) for kind, fields in blocks]
    accepted([user(), Turn("assistant", (*parts, Text("Done"))), user()], route_for("chat"))
