import json

import httpx
import pytest

from minichat.demo.script import Answer, Raw, Refuse, Say, Think
from minichat.demo.server import serve


@pytest.mark.parametrize(
    ("protocol", "path", "status"),
    [
        ("chat", "/v1/ai/team/chat/completions", 200),
        ("responses", "/v1/ai/team/responses", 200),
        ("messages", "/team/v1/messages", 200),
        ("messages", "/v1/messages", 200),
        ("messages", "/v1/messages/count_tokens", 200),
        ("messages", "/team/v1/messages/count_tokens", 404),
        ("messages", "/team/v1/v1/messages", 404),
        ("messages", "/v1/v1/messages", 404),
        ("chat", "/chat/completions", 404),
    ],
)
def test_paths(post, protocol, path, status):
    assert post(protocol, path).status_code == status


def test_only_valid_requests_use_the_script(gateway, post, protocol):
    gateway.script(Answer(Say("queued")))
    post(protocol, top_p=7)
    assert "queued" in post(protocol).text
    assert "scripted" in post(protocol).text
    assert [request.status for request in gateway.requests] == [400, 200, 200]
    first = gateway.requests[0]
    assert (first.protocol, first.body["top_p"]) == (protocol, 7)
    assert json.loads(first.raw) == first.body
    assert first.headers["authorization"] == "Bearer secret"
    assert not first.closed_early.is_set()


@pytest.mark.parametrize(
    ("protocol", "fields", "thinks"),
    [
        ("chat", {}, True),
        ("chat", {"thinking": {"type": "disabled"}}, False),
        ("responses", {}, False),
        ("responses", {"reasoning": {"effort": "high"}}, True),
        ("responses", {"reasoning": {"effort": "none"}}, False),
        ("messages", {}, False),
        ("messages", {"thinking": {"type": "adaptive"}}, True),
        ("messages", {"path": "/v1/messages", "model": "minimax-m3"}, True),
    ],
)
def test_when_m3_thinks(gateway, post, protocol, fields, thinks):
    gateway.script(Answer(Think("pondering"), Say("Hi")))
    response = post(protocol, **{"model": "MiniMax-M3"} | fields).raise_for_status()
    assert ("pondering" in response.text) == thinks


def test_raw_is_verbatim(gateway, post):
    gateway.script(Raw([b"<h1>", b"", b"\xff"], 502, {"X-Proxy": "a"}, "text/html"))
    response = post("chat")
    assert (response.status_code, response.content) == (502, b"<h1>\xff")
    assert (response.headers["x-proxy"], response.headers["content-type"]) == ("a", "text/html")


def test_errors_under_http_200(gateway, post):
    gateway.script(Refuse(200, 1008), Answer(Say("Hi"), error_after=(1, 1027)))
    assert post("chat", stream=True).json()["base_resp"]["status_code"] == 1008
    assert post("responses").json()["status"] == "failed"


def test_surrogate_halves_can_be_scripted(gateway, post):
    gateway.script(Answer(Say("\ud83d\ude42"), piece=1))
    assert '"\\ud83d"' in post("chat", stream=True).text


@pytest.mark.parametrize("stream", [True, False])
def test_cut(gateway, http, build, protocol, stream):
    gateway.script(Answer(Say("word" * 9), cut_after=5))
    received = bytearray()
    with pytest.raises(httpx.RemoteProtocolError):
        for data in http.send(build(protocol, stream=stream), stream=True).iter_bytes():
            received += data
    assert received.count(b"data: ") == (5 if stream else 0)


@pytest.mark.parametrize("pace", [{"stall_after": 1}, {"rate": 0.001}])
def test_a_leaving_client_is_noticed(gateway, http, build, pace):
    gateway.script(Answer(Say("never"), **pace))
    response = http.send(build("chat", stream=True), stream=True)
    lines = response.iter_lines()
    assert "assistant" in next(lines)
    assert not gateway.requests[0].closed_early.is_set()
    response.close()
    assert gateway.requests[0].closed_early.wait(30)


def test_shutdown_ends_a_stalled_stream(gateway, http):
    gateway.script(Answer(stall_after=0))
    with serve(gateway) as origin:
        body = {"model": "any", "input": "Hi", "stream": True}
        request = http.build_request("POST", f"{origin}/v1/responses", json=body)
        response = http.send(request, stream=True)
    with pytest.raises(httpx.RemoteProtocolError):
        response.read()


def test_chunked_requests_share_a_connection(http):
    def send():
        pieces = iter([b'{"model": "any", ', b'"input": "Hi"}'])
        headers = {"content-type": "application/json"}
        response = http.post("/v1/responses", content=pieces, headers=headers)
        return response.raise_for_status().extensions["network_stream"]

    assert send() is send()
