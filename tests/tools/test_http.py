import asyncio
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from minichat.config.servers import McpServer
from minichat.tools.outcome import ToolError
from minichat.tools.toolbox import Outcome
from minichat.tools.transports import checked_url
from tests.support.tools import free_port, opened, serving, until

HEADERS = {"Authorization": "Bearer sk-private"}


@contextmanager
def refusing(status, location="/mcp"):
    """A server that answers every request with `status`, quoting the key. Yields URL and paths."""
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            paths.append(self.path)
            self.rfile.read(int(self.headers["Content-Length"]))
            error = {"code": -32000, "message": "bad key sk-private"}
            self.send_response(status)
            self.send_header("Location", location)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": None, "error": error}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", paths
        finally:
            server.shutdown()


async def failure(root, **fields):
    async with opened(root, web=McpServer(**fields)) as box:
        await box.ready()
        assert box.servers[0].state == "failed"
        return box.servers[0].message


async def test_a_real_server_from_start_to_death(tmp_path, monkeypatch):
    changes = []
    with refusing(502) as (proxy, proxied), serving(free_port()) as url:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        async with opened(tmp_path, hasty=McpServer(url=url, timeout=0.1)) as box:
            late = await box.call("sleep", {"seconds": 60})
            assert late.failed and "timed out after 0.1 s" in late.text
            assert box.servers[0].state == "ready"
        monkeypatch.setenv("WEB_KEY", "sk-private")
        # The server answers /mcp/ with a 307 to /mcp.
        moved = McpServer(url=f"{url}/", headers={"Authorization": "Bearer ${WEB_KEY}"})
        async with opened(tmp_path, changes.append, web=moved) as box:
            assert await box.call("add", {"a": 2, "b": 3}) == Outcome("5")
            assert (await box.call("picture", {})).images[0].startswith(b"\x89PNG")
            both = await asyncio.gather(box.call("meet", {}), box.call("meet", {}))
            assert both == [Outcome("met")] * 2
            sent = await box.call("header", {"name": "Authorization"})
            assert sent == Outcome("Bearer sk-private")
            long = await box.call("echo", {"text": "x", "times": 2_000_000})
            assert not long.failed and "of 2,000,000 characters" in long.text
            await box.call("grow", {})
            await until(lambda: box.find("grown"))
            assert (await box.call("die", {})).failed
            await box.ready()
    assert [change.state for change in changes] == ["ready", "ready", "starting", "failed"]
    assert "cannot be reached" in changes[-1].message
    assert proxied == []


async def test_a_restarted_server_is_used_again(tmp_path):
    port = free_port()
    config = McpServer(url=f"http://127.0.0.1:{port}/mcp")
    async with opened(tmp_path, web=config) as box:
        with serving(port):
            await box.ready()
        assert (await box.call("add", {"a": 1, "b": 1})).failed
        with serving(port):  # blocks the loop, so the second connection waits for it
            assert await box.call("add", {"a": 1, "b": 1}) == Outcome("2")


@pytest.mark.parametrize(
    ("status", "says"),
    [(307, "redirects"), (401, "refused access (HTTP 401)"), (500, "500): bad key [hidden]")],
)
async def test_a_refusal_is_explained_without_the_key(tmp_path, status, says):
    with refusing(status) as (url, paths):
        message = await failure(tmp_path, url=f"{url}/mcp", headers=HEADERS)
    assert says in message and "sk-private" not in message
    assert set(paths) == {"/mcp"}


async def test_headers_do_not_follow_a_redirect_to_another_origin(tmp_path):
    with refusing(500) as (other, reached), refusing(307, f"{other}/mcp") as (url, _):
        assert "redirects" in await failure(tmp_path, url=url, headers=HEADERS)
    assert reached == []


async def test_a_malformed_header_is_named_but_not_quoted(tmp_path):
    with refusing(500) as (url, paths):
        message = await failure(tmp_path, url=url, headers={"X-Key": "sk-private\n"})
    assert "X-Key" in message and "sk-private" not in message
    assert paths == []


@pytest.mark.parametrize(
    ("config", "says"),
    [
        (McpServer(url="http://tools.invalid", headers=HEADERS), "allow_http"),
        (McpServer(url="http://127.0.0.1.invalid", headers=HEADERS), "allow_http"),
        (McpServer(url="http://me:password@tools.invalid"), "allow_http"),
        (McpServer(url="tools.invalid/mcp"), "not an http"),
        (McpServer(url="http://tools.invalid:port"), "not an http"),
    ],
)
def test_urls_that_are_refused(config, says):
    with pytest.raises(ToolError, match=says):
        checked_url(config)


@pytest.mark.parametrize(
    "config",
    [
        McpServer(url="http://tools.invalid"),
        McpServer(url="http://tools.invalid", headers=HEADERS, allow_http=True),
        McpServer(url="https://tools.invalid", headers=HEADERS),
        McpServer(url="http://localhost", headers=HEADERS),
        McpServer(url="http://[::1]", headers=HEADERS),
    ],
)
def test_urls_that_are_accepted(config):
    assert checked_url(config) == config.url
