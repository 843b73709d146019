"""One connection to an MCP server. Importing this module loads the SDK, which is slow."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
from anyio.abc import ObjectSendStream
from mcp import Client, types
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.shared.message import SessionMessage

from minichat import __version__
from minichat.config.credentials import redact
from minichat.config.servers import McpServer
from minichat.core.language import phrase
from minichat.core.parts import Json, ToolSpec
from minichat.core.text import one_line, well_formed
from minichat.tools.content import outcome_of
from minichat.tools.outcome import Outcome, ToolError
from minichat.tools.schema import parameters
from minichat.tools.transports import Streams, over_http, over_stdio

# These would print over the screen, and they quote URLs and payloads.
for _name in ("mcp", "client", "httpx2", "httpcore2"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False

_SHORTEST_SECRET = 4  # hiding the "1" of DEBUG=1 would only garble the message
_PAUSE = 1.0  # seconds between two listings or subscriptions, however often a server causes one


class Session:
    def __init__(
        self,
        config: McpServer,
        root: Path,
        log: Path | None,
        on_listed: Callable[[list[ToolSpec], str], None],
        on_lost: Callable[[str], None],
    ) -> None:
        self._config = config
        self._root = root
        self._log = log
        self._on_listed = on_listed  # gets the tools and the instructions, at each change
        self._on_lost = on_lost
        self._list_changed = asyncio.Event()
        self._listing = asyncio.Lock()
        # The SDK's clean-up is shielded from anyio's cancellation, but not from asyncio's.
        self._scope = anyio.CancelScope()
        self._client: Client | None = None
        self._status = 0  # of the last HTTP reply
        self._output_ended = False

    async def run(self) -> None:
        """Connect and stay connected until `stop`. A failure goes to `on_lost`."""
        with self._scope:
            try:
                await self._negotiate()
            except Exception as error:
                self._lose(self._explain(_first(error)))

    def stop(self) -> None:
        self._scope.cancel()

    async def call(self, name: str, arguments: Json) -> Outcome:
        assert self._client is not None
        try:
            with anyio.fail_after(self._config.timeout):
                result = await self._client.call_tool(name, arguments)
        except TimeoutError:
            raise ToolError(
                f"The call timed out after {self._config.timeout:g} s, and may still have had "
                "its effect. The user can raise the server's timeout in config.toml."
            ) from None
        except (ConnectionClosedError, SessionNotFoundError) as error:
            self._lose(self._explain(error))
            raise ToolError(
                "The connection to the tool's server was lost. The call may have had its "
                "effect, so check before repeating it."
            ) from None
        except Exception as error:
            raise ToolError(f"The call failed: {self._detail(error, 2000)}") from None
        outcome = await asyncio.to_thread(outcome_of, result)
        await self._list_again(self._client)  # the next round must offer what this call unlocked
        if outcome.failed:
            return Outcome(self._redact(outcome.text), failed=True, images=outcome.images)
        return outcome

    async def _negotiate(self) -> None:
        """Over stdio `initialize` goes first: older servers hang or exit on the SDK's probe."""
        if self._config.command:
            try:
                return await self._connect("legacy")
            except Exception as error:
                cause = _first(error)
                if not isinstance(cause, MCPError) or isinstance(cause, ConnectionClosedError):
                    raise
        return await self._connect("auto")

    async def _connect(self, mode: str) -> None:
        client = Client(
            self._http() if self._config.url else self._stdio(),
            mode=mode,
            client_info=types.Implementation(name="minichat", version=__version__),
            validate_tool_results=False,  # a model can read a result that strays from its schema
            cache=None,
            message_handler=self._notice,
        )
        async with client, anyio.create_task_group() as tasks:
            tools = await asyncio.to_thread(_specs, await _list_tools(client))
            await anyio.lowlevel.checkpoint()  # `stop` may have come meanwhile
            if self._output_ended:
                raise ToolError(self._exited())
            self._client = client
            self._announce(client, tools)
            capability = client.server_capabilities.tools
            if capability and capability.list_changed:
                tasks.start_soon(self._subscribe, client)
            while True:
                await self._list_changed.wait()
                await self._list_again(client)
                await anyio.sleep(_PAUSE)

    def _announce(self, client: Client, tools: list[ToolSpec]) -> None:
        if not self._scope.cancel_called:
            self._on_listed(tools, well_formed(client.instructions or "").strip())

    async def _notice(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._list_changed.set()

    async def _subscribe(self, client: Client) -> None:
        """Since protocol 2026-07-28 a server tells of changes only to those who ask."""
        while True:
            try:
                async with client.listen(tools_list_changed=True) as changes:
                    self._list_changed.set()  # a change before this moment was not told
                    async for _ in changes:
                        self._list_changed.set()
            except SubscriptionLost:
                pass
            except Exception:  # an older protocol, or a refusal: the tools work all the same
                return
            await anyio.sleep(_PAUSE)

    async def _list_again(self, client: Client) -> None:
        """If the server said that its tools changed. When that fails, the old list stays."""
        async with self._listing:
            if self._list_changed.is_set():
                self._list_changed.clear()
                with suppress(Exception), anyio.fail_after(self._config.timeout):
                    tools = await asyncio.to_thread(_specs, await _list_tools(client))
                    self._announce(client, tools)

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Streams]:
        def note(status: int) -> None:
            self._status = status

        async with over_http(self._config, note) as streams:
            yield streams

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Streams]:
        self._output_ended = False
        send, receive = anyio.create_memory_object_stream[SessionMessage | Exception]()
        with send, receive:
            async with (
                over_stdio(self._config, self._root, self._log) as streams,
                anyio.create_task_group() as tasks,
            ):
                tasks.start_soon(self._relay, streams, send)
                yield receive, streams[1]
                tasks.cancel_scope.cancel()

    async def _relay(
        self, streams: Streams, send: ObjectSendStream[SessionMessage | Exception]
    ) -> None:
        """Pass on the server's output, to see it end: the SDK tells only a waiting call."""
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async with send:
                async for message in streams[0]:
                    await send.send(message)
        self._output_ended = True
        if self._client:
            self._lose(self._exited())

    def _lose(self, message: str) -> None:
        if not self._scope.cancel_called:
            self.stop()
            self._on_lost(message)

    def _exited(self) -> str:
        if self._log:
            return phrase("The server exited. See {log}. /tools starts it again.", log=self._log)
        return phrase(
            "The server exited. Run its command by hand to see why. /tools starts it again."
        )

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, ToolError):
            message: str = error.args[0]
            return message
        if isinstance(error, ConnectionClosedError):
            if not self._config.url:
                return self._exited()
            return phrase(
                "The server cannot be reached: {cause}. Check that it runs at its url. "
                "/tools connects again.",
                cause=self._detail(error.__cause__ or error),
            )
        if self._status in (401, 403):
            return phrase(
                "The server refused access (HTTP {status}). Check its headers.", status=self._status
            )
        if 300 <= self._status < 400:
            return phrase(
                "The server redirects (HTTP {status}) in a way that is not followed. "
                "Put the final url in config.toml.",
                status=self._status,
            )
        if self._status >= 400:
            return phrase(
                "The server failed (HTTP {status}): {error}. Check its entry in config.toml.",
                status=self._status,
                error=self._detail(error),
            )
        return phrase(
            "The server failed: {error}. Check its entry in config.toml.", error=self._detail(error)
        )

    def _detail(self, error: BaseException, limit: int = 200) -> str:
        return one_line(self._redact(str(error)), limit).rstrip(".") or type(error).__name__

    def _redact(self, text: str) -> str:
        """Hide configured values in an error, since servers quote the key that they refuse."""
        headers = self._config.headers.values()
        tokens = [value.rpartition(" ")[2] for value in headers]  # without "Bearer"
        secrets = [*headers, *tokens, *self._config.env.values()]
        for secret in sorted(secrets, key=len, reverse=True):  # one may hold another
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return redact(text)


async def _list_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    seen: set[str | None] = set()
    cursor = None
    while cursor not in seen:  # the last page leads back to None
        seen.add(cursor)
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND and client.server_capabilities.tools is None:
                break
            raise
        tools += page.tools
        cursor = page.next_cursor
    return tools


def _specs(tools: list[types.Tool]) -> list[ToolSpec]:
    """One for each name, sorted, since a server's own order may differ from run to run."""
    return [
        ToolSpec(name, tool.description or tool.title or name, parameters(tool.input_schema))
        for name, tool in sorted({tool.name: tool for tool in tools}.items())
    ]


def _first(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
