"""Every tool that a model may call, built in or from an MCP server, under one set of names."""

import asyncio
import json
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.servers import McpServer
from minichat.core.parts import Json, ToolSpec
from minichat.core.text import one_line, well_formed
from minichat.tools.arguments import ARGUMENTS, BUILT_IN
from minichat.tools.files import FileTools
from minichat.tools.names import Tool, api_names
from minichat.tools.outcome import Outcome, ToolError, bounded
from minichat.tools.server import Server, State

__all__ = ["BUILT_IN", "Outcome", "ServerState", "Toolbox"]


class ServerState(Struct, frozen=True):
    name: str
    state: State
    message: str = ""
    tools: list[ToolSpec] = []  # under their API names; empty unless ready


class Toolbox:
    def __init__(
        self,
        root: Path,
        servers: Mapping[str, McpServer],
        log_folder: Path | None,
        on_change: Callable[[ServerState], None],
    ) -> None:
        self.off: set[str] = set()
        self.servers = [ServerState(name, "starting") for name in servers]
        self._on_change = on_change
        self._files = FileTools(root)
        self._servers = {
            name: Server(name, config, root, log_folder, self._refresh)
            for name, config in servers.items()
        }
        self._names: dict[Tool, str] = {}
        self._started = False
        self._closed = False

    def start(self) -> None:
        """Begin connecting in the background."""
        if not self._started and not self._closed:
            self._started = True
            for server in self._servers.values():
                server.start()

    async def ready(self) -> None:
        """Wait until no server is starting. Only then are the names final."""
        self.start()
        for server in self._servers.values():
            await server.settled.wait()

    def specs(self, files: bool) -> list[ToolSpec]:
        served = [spec for server in self.servers for spec in server.tools]
        return [spec for spec in (BUILT_IN if files else []) + served if spec.name not in self.off]

    async def call(self, name: str, arguments: Json) -> Outcome:
        """Run a tool. Whether the model may is for the caller to decide."""
        try:
            outcome = await self._call(name, arguments)
        except ToolError as error:
            outcome = Outcome(str(error), failed=True)
        except Exception as error:  # the model must get a result for every call
            outcome = Outcome(f"{name} failed: {one_line(repr(error))}", failed=True)
        return bounded(outcome)

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*(server.close() for server in self._servers.values()))

    async def _call(self, name: str, arguments: object) -> Outcome:
        if name not in ARGUMENTS and name not in self._names.values():
            await self.ready()
        if name in self.off:
            raise ToolError(f"The user switched {name} off. Go on without it.")
        if not isinstance(arguments, dict):
            raise ToolError(f"The arguments of {name} must be a JSON object. Call it with one.")
        # A lone surrogate cannot be encoded, and would take the connection down with it.
        clean = json.loads(well_formed(json.dumps(arguments, ensure_ascii=False)))
        if name in ARGUMENTS:
            return await self._files.call(name, clean)
        for (server, own_name), api_name in self._names.items():
            if api_name == name:
                return await self._servers[server].call(own_name, clean)
        raise ToolError(f"There is no tool named {one_line(name)}. Use one that you were given.")

    def _refresh(self) -> None:
        # A failed server keeps its names, so that its death renames nothing.
        tools = [(name, spec.name) for name, one in self._servers.items() for spec in one.tools]
        names = api_names(tools, ARGUMENTS)
        # A tool that is off stays off when a later server's tool forces it to a new name.
        self.off.update(
            [names[tool] for tool, old in self._names.items() if old in self.off and tool in names]
        )
        self._names = names
        before, self.servers = self.servers, [self._state(one) for one in self._servers.values()]
        for old, new in zip(before, self.servers, strict=True):
            if new != old and not self._closed:
                self._on_change(new)

    def _state(self, server: Server) -> ServerState:
        tools = server.tools if server.state == "ready" else []
        renamed = [replace(spec, name=self._names[server.name, spec.name]) for spec in tools]
        return ServerState(server.name, server.state, server.message, renamed)
