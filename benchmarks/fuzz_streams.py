"""Fuzz the stream decoders with mutations of the gateway's own replies.

    python benchmarks/fuzz_streams.py --seconds 600 --seed 1

Any bytes must give a turn or a WireError. The turn must survive the store's format, be the same
however the bytes are split, and encode for all three protocols. Exits 1 with findings.
"""

import argparse
import copy
import json
import random
import sys
import time
import traceback
from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from minichat.config.providers_and_models import PROVIDERS
from minichat.config.route import plan
from minichat.core.builder import Piece, parts_from
from minichat.core.params import PROTOCOLS, Params, Protocol
from minichat.core.parts import Text, ToolCall
from minichat.core.turns import Exchange, Recipe, Turn
from minichat.demo.script import Answer, Call, Say, Think, Unknown
from minichat.store.blobs import Blobs
from minichat.wire.errors import WireError
from minichat.wire.request import CODECS, Request
from minichat.wire.stream import ReplyReader
from tests.support import gateway

ROUTES = {name: plan(Params("minimax", protocol=name), PROVIDERS) for name in PROTOCOLS}
BLOBS = Blobs(Path("unused"), False)
PROMPT = Turn("user", (Text("Hello"),))
ANSWERS = (
    Answer(Think("Add them 😀"), Say("Four\u2028四"), piece=5),
    Answer(Think("Look"), Call("ls", {"path": "."}), Think("More"), Call("cat", {}), piece=6),
    Answer(Unknown({"type": "novel", "id": "n", "input": {}}), Say("<think>a</think>b"), piece=9),
    Answer(Think("Long"), finish="length"),
    Answer(Say("Some text"), error_after=(5, 1027)),
)
DEEP = "deeply nested"  # stands for a value that json.dumps could not write
VALUES: list[Any] = [
    *(None, True, False, 0, 1, -1, 1027, 0.5, 1e308, float("inf"), float("nan"), 10**30),
    *("", " ", "0", "{", "{}", "[]", "\ud83d", "\ude00", "\x00\x1b[2J", "</think>", "error", DEEP),
    *([], {}, [None], [{}], [[]], {"type": None}, {"\udc00": "\ud800"}, {"status_code": 1008}),
]
SCRAPS = (b"\n", b"\r", b"\n\n", b"\r\n", b"data:", b"event: error\n", b"id: 1\n", b"retry: x\n")
SCRAPS += (b"\xef\xbb\xbf", b"\xff", b"\x00", b"\\ud83d", b'"', b"{", b"}", b"[DONE]", b"<", b":")


def send(protocol: Protocol, body: bytes, *script: Answer) -> tuple[int, bytes]:
    server = gateway.Gateway()
    server.script(*script)
    headers = {"content-type": "application/json", "anthropic-version": "2023-06-01"}
    path = ROUTES[protocol].provider.paths[protocol]
    response = server.handle(gateway.HttpRequest("POST", path, headers, body))
    return response.status, b"".join(data for _, data in response.writes)


def samples() -> Iterator[tuple[Protocol, bytes]]:
    for protocol, stream, answer in product(PROTOCOLS, (True, True, False), ANSWERS):
        route = plan(Params("minimax", protocol=protocol, stream=stream), PROVIDERS)
        body = Request([PROMPT], route, Recipe(), BLOBS).body.folded()
        yield protocol, send(protocol, body, answer)[1]


def mutate_bytes(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice((0, 1, 1, 8, 200, len(data)))
        middle = rng.choice((b"", rng.randbytes(1), rng.choice(SCRAPS), data[start:end] * 2))
        data = data[:start] + middle + data[end:]
    return data


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutate_structure(data: bytes, rng: random.Random) -> bytes:
    whole = data.startswith(b"{")
    lines = [data] if whole else [x[6:] for x in data.split(b"\n") if x.startswith(b"data: {")]
    events = [json.loads(line) for line in lines]
    for _ in range(rng.choice((1, 2, 4, 12))):
        if not (spots := list(places(events))):
            return b""
        (holder, key), (donor, name) = rng.choices(spots, k=2)
        if rng.random() < 0.2:
            holder, key = events, rng.randrange(len(events))
        value = copy.deepcopy(rng.choice(VALUES) if rng.random() < 0.6 else donor[name])
        match rng.randrange(4):
            case 0:
                del holder[key]
            case 1 if isinstance(holder, list):
                holder.insert(rng.randrange(len(holder)), copy.deepcopy(holder[key]))
            case 1:
                holder[rng.choice((str(name), "error", "base_resp"))] = value
            case _:
                holder[key] = value
    text = "".join(json.dumps(e) if whole else f"data: {json.dumps(e)}\n\n" for e in events)
    depth = rng.choice((rng.randint(280, 310), rng.randint(960, 1000)))
    return text.replace(json.dumps(DEEP), "[" * depth + "]" * depth).encode()


def decode(protocol: Protocol, chunks: list[bytes]) -> Turn:
    reader, problem = ReplyReader(CODECS[protocol]), None
    pieces: list[Piece] = []
    try:
        for chunk in chunks:
            reader.feed(chunk)
            pieces += reader.turn.news()
        reader.end()
    except WireError as error:
        problem = error.problem
    reader.close()
    parts_from(msgspec.json.decode(msgspec.json.encode(pieces), type=list[Piece]))
    turn = Turn(
        "assistant",
        reader.turn.parts(),
        id="fuzzed",
        created=0,
        status="failed" if problem else reader.turn.finish or "interrupted",
        origin=ROUTES[protocol].origin,
        usage=reader.turn.usage,
        problem=problem,
        exchange=Exchange(request_id=reader.reply_id),
    )
    return msgspec.json.decode(msgspec.json.encode(turn), type=Turn)


def comparable(turn: Turn) -> Turn:
    """A call that came without an id is given a random one."""
    parts = (replace(part, id="") if isinstance(part, ToolCall) else part for part in turn.parts)
    return replace(turn, parts=tuple(parts))


def check(protocol: Protocol, data: bytes, rng: random.Random) -> None:
    turn = decode(protocol, [data])
    cuts = sorted(rng.randrange(len(data) + 1) for _ in range(rng.randint(1, 12)))
    split = decode(protocol, [data[a:b] for a, b in pairwise([0, *cuts, len(data)])])
    assert comparable(split) == comparable(turn), f"differs when split at {cuts}"
    for target, route in ROUTES.items():
        body = Request([PROMPT, turn, PROMPT], route, Recipe(), BLOBS).body.folded()
        # Its own origin gets back what it sent, which the gateway would rightly find altered.
        if target != protocol:
            status, reply = send(target, body, Answer())
            assert status == 200, f"{target} refuses the translation: {reply!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, corpus = random.Random(options.seed), list(samples())
    deadline, cases, findings = time.monotonic() + options.seconds, 0, set()
    while time.monotonic() < deadline:
        protocol, data = rng.choice(corpus)
        for mutate in rng.choice(MUTATIONS):
            data = mutate(data, rng)
        cases += 1
        try:
            check(protocol, data, rng)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := (protocol, frame.filename, frame.lineno)) not in findings:
                findings.add(place)
                print(f"case {cases}, {protocol}: {data!r}\n{traceback.format_exc()}", flush=True)
    print(f"{cases} cases, {len(findings)} findings, seed {options.seed}")
    return 1 if findings else 0


MUTATIONS = (
    (mutate_bytes,),
    (mutate_structure,),
    (mutate_structure,),
    (mutate_structure, mutate_bytes),
)

if __name__ == "__main__":
    sys.exit(main())
