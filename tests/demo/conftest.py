import httpx
import pytest

from minichat.demo.server import serve
from tests.support.gateway import Gateway

PATHS = {
    "chat": "/v1/chat/completions",
    "responses": "/v1/responses",
    "messages": "/anthropic/v1/messages",
}


@pytest.fixture
def gateway():
    return Gateway(key="secret")


@pytest.fixture
def origin(gateway):
    with serve(gateway) as origin:
        yield origin


@pytest.fixture
def http(origin):
    headers = {"authorization": "Bearer secret", "anthropic-version": "2023-06-01"}
    # Plain HTTP needs no CA bundle, which is slow to load.
    with httpx.Client(
        base_url=origin, headers=headers, trust_env=False, verify=False, timeout=30
    ) as client:
        yield client


@pytest.fixture(params=PATHS)
def protocol(request):
    return request.param


@pytest.fixture
def build(http):
    """Builds a valid request, with `fields` laid over it."""

    def build(protocol, path=None, **fields):
        history = "input" if protocol == "responses" else "messages"
        turns = fields.pop("turns", [{"role": "user", "content": "Hello"}])
        body = {"model": "MiniMax-M3.1-Flash", history: turns, **fields}
        return http.build_request("POST", path or PATHS[protocol], json=body)

    return build


@pytest.fixture
def post(http, build):
    return lambda *args, **fields: http.send(build(*args, **fields))
