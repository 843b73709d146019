"""The gateway that ships reads a request as the strict one does, but refuses next to nothing."""

import base64
import json

import pytest

from minichat.demo.gateway import DemoGateway, HttpRequest
from minichat.demo.script import Answer, Call, Say, Think
from tests.demo.conftest import PATHS
from tests.support import samples
from tests.support.gateway import Gateway
from tests.support.wire import decode, encode, handled, route_for, user

HEADERS = {"content-type": "application/json", "anthropic-version": "2023-06-01"}


def post(gateway, protocol, body):
    response = gateway.handle(HttpRequest("POST", PATHS[protocol], HEADERS, body))
    return response.status, b"".join(data for _, data in response.writes)


def alike(protocol, body):
    """The demo's turn, which must be the strict gateway's."""
    demo, strict = (
        decode(protocol, post(gateway, protocol, body)[1])
        for gateway in (DemoGateway(rate=0), Gateway())
    )
    assert (demo.text, demo.reasoning, demo.usage) == (strict.text, strict.reasoning, strict.usage)
    return demo


@pytest.mark.parametrize("model", ["MiniMax-M3.1-Flash", "MiniMax-M3"])
def test_a_history_with_a_tool_call(protocol, model):
    route = route_for(protocol, model=model, system="Be brief")
    answer = Answer(Think("Hm"), Say("Looking"), Call("list_files", {}))
    turn = decode(protocol, handled(route, encode([user()], route), answer))
    assert "3 turns" in alike(protocol, encode([user(), turn, user()], route)).text


def test_an_image(protocol, tmp_path):
    data = base64.b64encode(samples.image(tmp_path / "a", "PNG").read_bytes()).decode()
    url = f"data:image/png;base64,{data}"
    source = {"type": "base64", "media_type": "image/png", "data": data}
    block = {
        "chat": {"type": "image_url", "image_url": {"url": url}},
        "responses": {"type": "input_image", "image_url": url},
        "messages": {"type": "image", "source": source},
    }[protocol]
    history = "input" if protocol == "responses" else "messages"
    body = {"model": "MiniMax-M4", history: [{"role": "user", "content": [block]}]}
    assert "image/png" in alike(protocol, json.dumps(body).encode()).text


def test_only_an_unreadable_request_is_refused(protocol):
    body = json.loads(encode([user()], route_for(protocol))) | {"top_p": 7}
    assert post(DemoGateway(), protocol, json.dumps(body).encode())[0] == 200
    assert post(DemoGateway(), protocol, b'{"model": "any"}')[0] == 400
