import json
import socket

import pytest

from minichat.demo.script import Answer, Raw, Refuse, Say
from minichat.demo.server import serve
from minichat.wire.errors import WireError, error_for, seconds_to_wait
from minichat.wording.problems import explain
from tests.conftest import KEY
from tests.support.gateway import Gateway
from tests.support.wire import ask, chunk, configure, decode, response_event, says, sse

CAUSES = {
    "server": (1000, 1001, 1002, 1013, 1024, 1033, 1039, 1041, 2045),
    "key": (1004, 2049),
    "balance": (1008, 1028, 1030, 2056, 2067),
    "plan": (2061,),
    "input_filter": (1026,),
    "output_filter": (1027,),
    "request": (1042, 2013),
}
AT_ONCE = {"retry-after": "0"}
BROKE = {"base_resp": {"status_code": 1008, "status_msg": "no funds"}}
PAGE = b"<html><head><title>Gateway trouble</title></head><body><h1>Sorry</h1></body></html>"


@pytest.mark.parametrize(("cause", "code"), [(c, n) for c, codes in CAUSES.items() for n in codes])
def test_the_code_decides_before_the_http_status(cause, code):
    for status in (200, 400, 401, 429, 500):
        for body in (
            {"base_resp": {"status_code": code, "status_msg": "said"}},
            {"type": "error", "error": {"type": "api_error", "message": f"said ({code})"}},
            {"error": {"code": str(code), "message": "said"}},
        ):
            error = error_for(status, json.dumps(body))
            assert (error.cause, error.retry) == (cause, cause == "server")
            assert "said" in explain(error)
            assert explain(error).count(str(code)) == 1


@pytest.mark.parametrize("body", ["", '{"error": {"message": "odd (9999)"}}', PAGE.decode()])
def test_without_a_known_code_the_status_decides_on_a_retry(body):
    statuses = (301, 400, 401, 402, 403, 404, 408, 413, 422, 429, 500, 502, 503, 529)
    assert [s for s in statuses if error_for(s, body).retry] == [408, 429, 500, 502, 503, 529]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"input_sensitive": True}, "input_filter"),
        ({"output_sensitive": True}, "output_filter"),
        ({"error": "input_sensitive"}, "input_filter"),
        ({"error": {"code": "content_filter"}}, "output_filter"),
        ({"error": {"type": "insufficient_quota"}}, "balance"),
        ({"error": {"message": "invalid params, context window exceeds limit (2013)"}}, "context"),
    ],
)
@pytest.mark.parametrize("status", [200, 429, 500])
def test_moderation_quota_and_a_full_context_are_never_retried(body, cause, status):
    error = error_for(status, json.dumps(body))
    assert (error.cause, error.retry) == (cause, False)


@pytest.mark.parametrize(
    "body",
    [
        {"detail": [{"loc": ["body", "some_field"], "msg": "not known", "input": "private"}]},
        {"detail": {"error": {"param": "some_field", "message": "not known"}}},
        {"errors": [{"field": "some_field", "message": "not known"}]},
        [{"error": {"message": "some_field: not known"}}],
        {"error": "Bad Request", "message": ["some_field: not known"]},
        {"error": "some_field: not known"},
        {"error": {"message": "Upstream", "metadata": {"raw": '{"msg": "some_field: not known"}'}}},
    ],
)
def test_the_field_and_the_reason_are_read_from_any_shape(body):
    said = explain(error_for(422, json.dumps(body)))
    assert ": some_field: not known (HTTP 422)." in said and "private" not in said


def test_a_key_of_the_other_region_is_suspected():
    assert "minimax-cn" in explain(error_for(401, '{"base_resp": {"status_code": 2049}}'))


FORMS = {
    "plain JSON": json.dumps(BROKE, indent=2).encode(),
    "plain JSON after a keep-alive": b": ping\n\n" + json.dumps(BROKE).encode(),
    "an event": sse(BROKE),
    "an error event": b"event: error\n" + sse({"message": "no funds (1008)"}),
    "an object labelled as an error": sse({"object": "error", "message": "no funds (1008)"}),
    "an error object": sse({"error": {"message": "no funds (1008)"}}),
    "beside a finish reason": sse(chunk("error") | BROKE),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_error_is_found_under_http_200(protocol, form):
    with pytest.raises(WireError, match="no funds") as caught:
        decode(protocol, FORMS[form])
    assert caught.value.cause == "balance"


@pytest.mark.parametrize(
    ("protocol", "data"),
    [
        ("responses", sse(response_event("failed"))),
        ("responses", b'{"status": "failed", "error": null}'),
        ("messages", sse({"type": "error", "error": {"type": "overloaded_error"}})),
        ("messages", b"event: error\ndata: not JSON\n\n"),
        ("chat", sse(chunk("error"))),
    ],
)
def test_a_failure_without_a_code_is_the_servers(protocol, data):
    with pytest.raises(WireError) as caught:
        decode(protocol, data)
    assert "busy or failing" in explain(caught.value)


@pytest.mark.parametrize("body", [PAGE, b"Welcome", b'{"hello": 1}', b"[]"])
def test_a_success_that_is_no_reply_points_at_the_base_url(protocol, body):
    with pytest.raises(WireError) as caught:
        decode(protocol, body)
    assert "check the base URL" in explain(caught.value)


@pytest.mark.parametrize("status", [200, 502])
async def test_a_proxys_page_is_shown_by_its_title(gateway, home, status):
    configure(home, "retries = 0")
    gateway.script(Raw(PAGE, status, content_type="text/html"))
    turn = await ask(gateway.url)
    assert (turn.status, turn.parts) == ("failed", ())
    assert "Gateway trouble" in explain(turn.problem)
    assert "<" not in explain(turn.problem)


async def test_what_can_succeed_is_asked_again_with_the_same_bytes(gateway, protocol, stream):
    refusals = Refuse(529, headers=AT_ONCE), Refuse(200, 1002, headers=AT_ONCE)
    gateway.script(*refusals, Answer(Say("Yes")))
    turn = await ask(gateway.url, protocol=protocol, stream=stream)
    assert (turn.status, turn.text, turn.exchange.attempts) == ("complete", "Yes", 3)
    assert len({request.raw for request in gateway.requests}) == 1


@pytest.mark.parametrize("status", [200, 429])
async def test_retry_after_is_read_under_any_status(gateway, status):
    gateway.script(Refuse(status, 1002, headers={"retry-after": "3600"}))
    assert "3600 s" in explain((await ask(gateway.url)).problem)


def test_retry_after_may_be_seconds_or_a_date():
    values = "2", "0.5", "Mon, 01 Jan 2001 00:00:00 GMT", "", "soon", "-1"
    assert list(map(seconds_to_wait, values)) == [2, 0.5, 0, None, None, None]


async def test_an_empty_balance_under_429_is_asked_once(gateway, protocol, stream):
    gateway.script(Refuse(429, 1008, headers=AT_ONCE))
    turn = await ask(gateway.url, protocol=protocol, stream=stream)
    assert (turn.status, turn.problem.cause, len(gateway.requests)) == ("failed", "balance", 1)


@pytest.mark.parametrize(("code", "status"), [(1027, "filtered"), (1002, "failed")])
async def test_an_error_after_good_text_keeps_it_and_is_not_retried(
    gateway, protocol, code, status
):
    gateway.script(Answer(Say("word " * 50), error_after=(20, code)))
    turn = await ask(gateway.url, protocol=protocol)
    assert (turn.status, len(gateway.requests)) == (status, 1)
    assert turn.text and ("word " * 50).startswith(turn.text)


async def test_text_in_the_same_event_as_an_error_is_kept(gateway, protocol):
    gateway.script(Raw(sse(says(protocol, "Some") | {"output_sensitive": True})))
    turn = await ask(gateway.url, protocol=protocol)
    assert (turn.status, turn.text) == ("filtered", "Some")


@pytest.mark.parametrize("status", [301, 307])
async def test_a_redirect_is_not_followed(gateway, status):
    with serve(other := Gateway()) as url:
        gateway.script(Raw(b"", status, {"location": f"{url}/anthropic/v1/messages"}))
        turn = await ask(gateway.url)
    assert "Redirects are not followed" in explain(turn.problem)
    assert not other.requests


@pytest.mark.parametrize("padding", [0, 285])
async def test_an_echoed_key_is_stored_nowhere_even_in_part(gateway, home, padding):
    gateway.script(Refuse(401, message=f"{'x' * padding} {KEY} \x1b[2J is wrong"))
    message = explain((await ask(gateway.url)).problem)
    assert "MINICHAT_API_KEY" in message
    assert "\x1b" not in message
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert KEY[:10].encode() not in stored


async def test_a_failed_connection_names_the_host(gateway, home):
    configure(home, "retries = 0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        turn = await ask(f"http://{host}")
    assert (turn.status, turn.problem.cause) == ("failed", "network")
    assert f"Can't connect to {host}" in explain(turn.problem)
