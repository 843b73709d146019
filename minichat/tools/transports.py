"""The two ways to reach an MCP server."""

import asyncio
import os
import re
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TextIO

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._stream_protocols import ReadStream, WriteStream
from mcp.shared.message import SessionMessage

from minichat.config.route import is_loopback
from minichat.config.servers import McpServer
from minichat.core.language import phrase
from minichat.system.programs import find_program
from minichat.tools.outcome import ToolError

Streams = tuple[ReadStream[SessionMessage | Exception], WriteStream[SessionMessage]]

LOG_LIMIT = 1_000_000  # bytes; a longer log is emptied when its server starts
EVENT_LIMIT = 64_000_000  # bytes in one streamed reply; the SDK's 1 MB is less than a screenshot

# What a server needs to reach the network from behind a proxy, or with a company's certificates.
_NETWORK_VARIABLES = {
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"),
    *("NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "DENO_CERT", "PIP_CERT", "UV_NATIVE_TLS"),
}


@asynccontextmanager
async def over_stdio(config: McpServer, root: Path, log: Path | None) -> AsyncIterator[Streams]:
    command = await asyncio.to_thread(_command, config)
    inherited = _NETWORK_VARIABLES - {name.upper() for name in config.env}
    env = {name: text for name, text in os.environ.items() if name.upper() in inherited}
    env |= config.env
    # The SDK adds only PATH, HOME and the like to `env`, so no key of ours is inherited.
    launch = StdioServerParameters(command=command[0], args=command[1:], env=env, cwd=root)
    with await asyncio.to_thread(_open_log, log) as stderr:
        async with stdio_client(launch, stderr) as streams:
            yield streams


def _command(config: McpServer) -> list[str]:
    program = find_program(os.path.expanduser(config.command), config.env.get("PATH"))
    if program is None:
        raise ToolError(
            phrase(
                "The command {command} was not found or is not executable. "
                "Install it, or give its full path in config.toml.",
                command=config.command,
            )
        )
    command = [os.path.abspath(program), *config.args]
    if sys.platform != "win32":
        guard = str(Path(__file__).with_name("guard.py"))
        command = [sys.executable, "-I", "-S", guard, str(os.getpid()), *command]
    return command


def _open_log(log: Path | None) -> TextIO:
    if log is None:
        return open(os.devnull, "w", encoding="utf-8")
    try:
        log.parent.mkdir(0o700, parents=True, exist_ok=True)
        log.touch(0o600)
        log.chmod(0o600)
        if log.stat().st_size > LOG_LIMIT:
            os.truncate(log, 0)
        return open(log, "a", encoding="utf-8")
    except OSError as error:
        raise ToolError(
            phrase(
                "Its log {log} cannot be written: {cause}. Make that folder writable.",
                log=log,
                cause=error.strerror,
            )
        ) from error


@asynccontextmanager
async def over_http(config: McpServer, on_status: Callable[[int], None]) -> AsyncIterator[Streams]:
    """`on_status` hears each POST's status, which the SDK leaves out of its errors."""

    async def note(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            on_status(response.status_code)

    client = await asyncio.to_thread(_client, config)  # loading certificates takes a while
    client.event_hooks["response"].append(note)
    transport = streamable_http_client(
        config.url,
        http_client=client,
        max_sse_event_size=EVENT_LIMIT,
        keep_open_on_network_error=True,
    )
    async with client, transport as streams:
        yield streams


def _client(config: McpServer) -> httpx2.AsyncClient:
    url = checked_url(config)
    for name, value in config.headers.items():
        # The HTTP library would refuse it too, but quoting the value.
        if not re.fullmatch(r"[\t -~]*", value) or value != value.strip():
            raise ToolError(
                phrase(
                    "The header {name} has a line break, an outer space or a character beyond "
                    "ASCII. Correct it in config.toml.",
                    name=name,
                )
            )
    return httpx2.AsyncClient(
        headers=config.headers,
        timeout=httpx2.Timeout(None, connect=10),  # start-up and calls have limits of their own
        max_redirects=5,  # the SDK follows only those that stay at the origin and keep the method
        # With a transport given, the proxy variables are not read.
        transport=httpx2.AsyncHTTPTransport() if is_loopback(str(url)) else None,
    )


def checked_url(config: McpServer) -> httpx2.URL:
    try:
        url = httpx2.URL(config.url)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ToolError(
            phrase("Its url is not an http:// or https:// address. Correct it in config.toml.")
        )
    exposed = url.scheme == "http" and not is_loopback(str(url))
    if exposed and (config.headers or url.userinfo) and not config.allow_http:
        raise ToolError(
            phrase(
                "Its headers or password would go to {host} unencrypted. "
                "Use https://, or set allow_http = true for it in config.toml.",
                host=url.host,
            )
        )
    return url
