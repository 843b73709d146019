import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minichat.core.conversation import Conversation
from minichat.core.params import PROTOCOLS
from minichat.core.parts import ToolResult
from minichat.core.turns import Turn
from minichat.demo.script import Answer, Call, Say, Think, Unknown
from minichat.store import conversations
from minichat.store.database import Database
from tests.support.wire import decode, encode, handled, history, route_for, user

WORDS = st.text('ab <>/{}"\\\r\n\x00\x85\u2028\ufeffé四😀', max_size=12).map("w{}".format)
STEPS = st.one_of(
    WORDS.map(Say),
    WORDS.map(Think),
    st.builds(Call, st.sampled_from(["ls", "cat"]), st.dictionaries(WORDS, WORDS, max_size=2)),
    WORDS.map(lambda text: Unknown({"type": "novel", "data": [text, None]})),
)
ANSWERS = st.builds(
    lambda steps, last, piece: Answer(*steps, last, piece=piece),
    st.lists(STEPS, max_size=4),
    WORDS.map(Say),
    st.integers(1, 9),
)
few = settings(max_examples=25)


def reply(protocol, answer, stream=True):
    route = route_for(protocol, stream=stream)
    return handled(route, encode([user()], route), answer)


def answered(turn):
    results = tuple(ToolResult(call.id, "ok") for call in turn.calls)
    return [turn, Turn("tool", results)] if results else [turn]


@few
@given(ANSWERS, st.lists(st.floats(0, 1), max_size=20), st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_any_split_of_the_bytes_decodes_to_the_same_turn(protocol, stream, answer, cuts, newline):
    plain = reply(protocol, answer, stream)
    data = b"\xef\xbb\xbf" + plain.replace(b"\n", newline)
    ends = [0, *sorted(int(cut * len(data)) for cut in cuts), len(data)]
    whole, split = (
        decode(protocol, plain),
        decode(protocol, *(data[a:b] for a, b in pairwise(ends))),
    )
    assert (split.parts, split.usage, split.status) == (whole.parts, whole.usage, "complete")


@pytest.fixture
def database(home):
    database = Database(home / "history.db", save=True)
    yield database
    database.close()


@few
@given(answer=ANSWERS)
def test_store_load_and_encode_gives_back_what_was_received(
    database, monkeypatch, protocol, stream, answer
):
    # With fixed ids, the reply that is not streamed shows what the stream stood for.
    monkeypatch.setattr("secrets.token_hex", lambda size: "id")
    received = json.loads(reply(protocol, answer, stream=False))
    turn = decode(protocol, reply(protocol, answer, stream))
    conversation = Conversation(turns={turn.id: turn})
    conversations.save(database, conversation, [turn.id])
    loaded = conversations.load(database, conversation.id).turns[turn.id]
    sent = history(json.loads(encode([user(), loaded], route_for(protocol))))[1:]
    if protocol == "chat":
        assert sent[0] == received["choices"][0]["message"]
    elif protocol == "messages":
        assert sent[0]["content"] == received["content"]
    else:
        for item in received["output"]:
            if item["type"] == "reasoning":
                item["summary"] = [{"type": "summary_text", "text": item["content"][0]["text"]}]
        assert sent[: len(received["output"])] == received["output"]


@few
@given(st.lists(st.tuples(st.sampled_from(PROTOCOLS), ANSWERS, st.floats(0, 2)), max_size=4))
def test_earlier_turns_encode_to_the_same_bytes_in_every_later_request(protocol, rounds):
    route, branch = route_for(protocol), [user()]
    earlier = encode(branch, route)
    for source, answer, share in rounds:
        data = reply(source, answer)
        branch += [*answered(decode(source, data[: int(share * len(data))])), user()]
        later = encode(branch, route)
        handled(route, later)
        # Only the closing brackets move: on Messages a prompt may join the message before it.
        assert later.startswith(earlier.removesuffix(b"]}]}" if protocol == "messages" else b"]}"))
        earlier = later


def test_a_short_run_of_the_fuzzer_finds_nothing():
    script = Path(__file__).parents[2] / "benchmarks" / "fuzz_streams.py"
    done = subprocess.run([sys.executable, script, "--seconds", "0.3"], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
