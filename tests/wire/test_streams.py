"""Untidy streams, in ways that are the same for all three protocols."""

import json

import pytest

from minichat.demo.script import Answer, Raw, Say, Think
from minichat.wire.errors import WireError
from minichat.wire.request import CODECS
from minichat.wire.stream import EVENT_LIMIT, ReplyReader
from minichat.wording.problems import explain
from tests.support.wire import ask, configure, decode, says, sse, stops, thinks

FRAMINGS = {
    "sparse": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "leading blank lines": lambda data: b"\n \n" + data,
    "no space after the colon": lambda data: data.replace(b"data: ", b"data:"),
    "no last blank line": lambda data: data.rstrip(),
    "no blank lines": lambda data: data.replace(b"\n\n", b"\n"),
    "comments": lambda data: data.replace(b"data:", b": ping\n\ndata:"),
    "empty events": lambda data: data.replace(b"data:", b"event: ping\ndata:\n\ndata:"),
    "ids": lambda data: data.replace(b"data:", b"id: 4\nretry: 10\ndata:"),
    "data over lines": lambda data: data.replace(b"data: {", b"data: {\ndata: "),
    "unknown events": lambda data: sse({"type": "novel", "delta": "no"}, "ping", "null") + data,
    "done": lambda data: data + sse("[DONE]"),
}


@pytest.mark.parametrize("framing", FRAMINGS)
def test_framing_makes_no_difference_even_byte_by_byte(protocol, framing):
    plain = sse(thinks(protocol, "Hm"), says(protocol, "Ye"), says(protocol, "s"), stops(protocol))
    data = FRAMINGS[framing](plain)
    for chunks in ([data], [bytes([byte]) for byte in data]):
        turn = decode(protocol, *chunks)
        assert (turn.status, turn.reasoning, turn.text) == ("complete", "Hm", "Yes")


def test_a_delta_that_repeats_the_last_is_appended(protocol):
    deltas = [says(protocol, text) for text in ("ha", "ha", "haha")]
    turn = decode(protocol, sse(*deltas, stops(protocol)))
    assert (turn.text, turn.reasoning) == ("hahahaha", "")


def test_nulls_and_empty_errors_count_as_absent(protocol):
    blank = {"usage": None, "base_resp": None, "error": {"code": 0, "message": None}, "id": None}
    events = [says(protocol, None), thinks(protocol, None), says(protocol, "Yes"), stops(protocol)]
    turn = decode(protocol, sse({"choices": None}, *(event | blank for event in events)))
    assert (turn.status, turn.text, turn.usage) == ("complete", "Yes", None)


def test_unicode_line_separators_stay_in_the_text(protocol):
    text = "a\u2028b\x85c\u2029d"
    data = sse(json.dumps(says(protocol, text), ensure_ascii=False), stops(protocol))
    assert decode(protocol, data).text == text


async def test_surrogate_halves_are_joined_and_lone_ones_replaced(gateway, protocol):
    events = [says(protocol, half) | {"id": "\ud800"} for half in ("\ud83d", "\ude00", "\udc00")]
    gateway.script(Raw([sse(event) for event in (*events, stops(protocol))]))
    assert (await ask(gateway.url, protocol=protocol)).text == "😀\ufffd"


@pytest.mark.parametrize("leak", ["<think>Hm</think>\n\n", "<mm:think>Hm</mm:think>", "</think>"])
def test_leaked_reasoning_is_split_off_and_stored_as_it_came(protocol, leak):
    turn = decode(protocol, sse(*(says(protocol, c) for c in leak + "Yes"), stops(protocol)))
    assert (turn.text, turn.reasoning) == ("Yes", "Hm" if "Hm" in leak else "")
    assert turn.parts[0].text == leak + "Yes"


@pytest.mark.parametrize("ending", [b"", b'data: {"cut', sse({"type": "message_stop"})])
async def test_the_end_without_a_finish_reason_is_a_cut(gateway, protocol, ending):
    gateway.script(Raw(sse(says(protocol, "Half")) + ending))
    turn = await ask(gateway.url, protocol=protocol)
    assert (turn.status, turn.text, len(gateway.requests)) == ("interrupted", "Half", 1)


@pytest.mark.parametrize(
    "lost", ['{"broken": ', '{"a":' * 400 + "1" + "}" * 400], ids=["cut", "deep"]
)
def test_an_unreadable_event_makes_the_answer_incomplete(protocol, lost):
    turn = decode(protocol, sse(says(protocol, "a"), lost, says(protocol, "c"), stops(protocol)))
    assert (turn.status, turn.text) == ("interrupted", "ac")


async def test_done_completes_an_answer_without_a_finish_reason(gateway, protocol):
    gateway.script(Raw(sse(says(protocol, "Whole"), "[DONE]")))
    turn = await ask(gateway.url, protocol=protocol)
    assert (turn.status, turn.text, turn.problem) == ("complete", "Whole", None)


@pytest.mark.parametrize("text", ["", " \n", "<think>Hm</think>"])
async def test_a_reply_with_neither_text_nor_calls_is_not_complete(gateway, protocol, text):
    gateway.script(Raw(sse(says(protocol, text), stops(protocol))))
    turn = await ask(gateway.url, protocol=protocol)
    assert (turn.status, turn.problem.cause, len(gateway.requests)) == ("failed", "empty", 1)


async def test_a_dropped_connection_keeps_what_came(gateway, protocol):
    gateway.script(Answer(Say("word " * 50), cut_after=20))
    turn = await ask(gateway.url, protocol=protocol)
    assert (turn.status, turn.problem.cause) == ("interrupted", "network")
    assert turn.text.startswith("word word")


@pytest.mark.parametrize("fault", ["cut_after", "stall_after"])
async def test_a_finished_answer_needs_no_clean_close(gateway, protocol, fault):
    gateway.script(Answer(Say("Yes"), **{fault: 1000}))
    assert (await ask(gateway.url, protocol=protocol)).status == "complete"


@pytest.mark.parametrize(("finish", "status"), [("length", "truncated"), ("filter", "filtered")])
async def test_a_cap_or_a_filter_is_never_complete(gateway, protocol, stream, finish, status):
    gateway.script(Answer(Think("Hm"), Say("Some"), finish=finish))
    turn = await ask(gateway.url, protocol=protocol, stream=stream)
    assert (turn.status, turn.text) == (status, "Some")


async def test_a_completed_response_that_used_the_whole_cap_is_truncated(gateway, stream):
    gateway.script(Answer(Say("word" * 8)))
    turn = await ask(gateway.url, protocol="responses", stream=stream, max_tokens=8)
    assert turn.status == "truncated"


async def test_a_silence_past_the_timeout_ends_the_reply_and_names_the_setting(gateway, home):
    configure(home, "timeout = 0.2\nretries = 0")
    gateway.script(Answer(Say("word " * 50), stall_after=20))
    assert "`timeout`" in explain((await ask(gateway.url)).problem)


async def test_the_body_decides_between_stream_and_whole_not_its_label(gateway):
    whole = {"choices": [{"message": {"content": "Yes"}, "finish_reason": "stop"}]}
    streamed = sse(says("chat", "Yes"), stops("chat"))
    gateway.script(Raw(json.dumps(whole).encode()), Raw(streamed, content_type="application/json"))
    for stream in (True, False):
        turn = await ask(gateway.url, protocol="chat", stream=stream)
        assert (turn.status, turn.text) == ("complete", "Yes")


@pytest.mark.parametrize("start", [b"data: ", b'{"content": "'])
def test_an_endless_event_is_refused_at_the_limit(start):
    reader, megabyte = ReplyReader(CODECS["chat"]), b"x" * 1_000_000
    reader.feed(start)
    with pytest.raises(WireError, match="huge_event"):
        for _ in range(EVENT_LIMIT // len(megabyte)):
            reader.feed(megabyte)


def test_the_limit_is_on_one_event_not_on_the_reply(monkeypatch):
    monkeypatch.setattr("minichat.wire.stream.EVENT_LIMIT", 1000)
    assert decode("chat", *[sse(says("chat", "x"))] * 100).text == "x" * 100
