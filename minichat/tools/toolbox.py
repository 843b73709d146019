"""Every tool that a model may call, built in or from an MCP server, under one set of names."""

import asyncio
import json
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.servers import McpServer
from minichat.core.parts import Json, ToolSpec
from minichat.core.searches import TOOL_NAME
from minichat.core.text import one_line, well_formed
from minichat.system.workers import Workers
from minichat.tools.arguments import ARGUMENTS, BUILT_IN
from minichat.tools.files import Access, FileTools, PrivateFile
from minichat.tools.names import Origin, api_names
from minichat.tools.outcome import Outcome, ToolError, bounded
from minichat.tools.server import Server, State

__all__ = ["BUILT_IN", "Outcome", "ServerState", "Tool", "Toolbox"]

INSTRUCTIONS_LIMIT = 8000  # characters of one server's instructions


class Tool(Struct, frozen=True):
    """A chat remembers a tool by `id`, since `spec.name` changes when two servers' names clash."""

    id: str  # a file tool's name, or SERVER/NAME
    spec: ToolSpec
    server: str = ""


class ServerState(Struct, frozen=True):
    name: str
    state: State
    message: str = ""
    tools: list[Tool] = []  # empty unless ready
    instructions: str = ""


class Toolbox:
    """Owns the running servers. Chats share it, so it knows nothing of approvals or switches."""

    def __init__(
        self,
        root: Path,
        servers: Mapping[str, McpServer],
        log_folder: Path | None,
        on_change: Callable[[ServerState], None],
        workers: Workers,
    ) -> None:
        self.root = Path(os.path.realpath(root))
        self.built_in = [Tool(spec.name, spec) for spec in BUILT_IN]
        self.servers = [ServerState(name, "starting") for name in servers]
        self._on_change = on_change
        self._files = FileTools(self.root, workers)
        self._servers = {
            name: Server(name, config, root, log_folder, self._refresh)
            for name, config in servers.items()
        }
        self._served: dict[Origin, Tool] = {}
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

    def revive(self) -> None:
        """Before an answer: give servers that worked, and have died since, another start."""
        for server in self._servers.values():
            server.revive()

    def restart(self, server: str) -> None:
        """Start a failed server again, whatever it failed of."""
        self._servers[server].restart()

    def offered(self, *, files: bool, off: Collection[str] = ()) -> list[Tool]:
        """The tools that are ready, without those whose id is in `off`."""
        tools = [tool for server in self.servers for tool in server.tools]
        if files:
            tools = self.built_in + tools
        return [tool for tool in tools if tool.id not in off]

    def specs(self, *, files: bool, off: Collection[str] = ()) -> list[ToolSpec]:
        """What the model is told. A server's instructions go with the first of its tools."""
        unsaid = {server.name: server.instructions for server in self.servers}
        return [
            _with_instructions(tool, unsaid.pop(tool.server, ""))
            for tool in self.offered(files=files, off=off)
        ]

    def find(self, name: str) -> Tool | None:
        """By the name that the model knows, or by id."""
        tools = [*self.built_in, *self._served.values()]
        return next((tool for tool in tools if name in (tool.spec.name, tool.id)), None)

    async def private_file(self, tool: Tool, arguments: Json) -> PrivateFile | None:
        """The private file that a call would send. What a server's tool reads can't be known."""
        if tool.server:
            return None
        return await self._files.private_file(tool.id, _clean(arguments))

    async def call(self, name: str, arguments: Json, access: Access | None = None) -> Outcome:
        """Run a tool that the caller has approval for."""
        try:
            outcome = await self._call(name, arguments, access or Access())
        except ToolError as error:
            outcome = Outcome(str(error), failed=True)
        except Exception as error:  # the model must get a result for every call
            outcome = Outcome(f"{name} failed: {one_line(repr(error))}", failed=True)
        return bounded(outcome)

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*(server.close() for server in self._servers.values()))

    async def _call(self, name: str, arguments: object, access: Access) -> Outcome:
        if not self.find(name):
            await self.ready()
        if not isinstance(arguments, dict):
            raise ToolError(f"The arguments of {name} must be a JSON object. Call it with one.")
        if name in ARGUMENTS:
            return await self._files.call(name, _clean(arguments), access)
        wanted = self.find(name)
        for (server, own_name), tool in self._served.items():
            if tool is wanted:
                return await self._servers[server].call(own_name, _clean(arguments))
        raise ToolError(f"There is no tool named {one_line(name)}. Use one that you were given.")

    def _refresh(self) -> None:
        # A failed server keeps its names, so that its death renames nothing.
        specs = {
            (one.name, spec.name): spec for one in self._servers.values() for spec in one.tools
        }
        self._served = {}
        for origin, name in api_names(specs, reserved=[*ARGUMENTS, TOOL_NAME]).items():
            server, own_name = origin
            tool_id = f"{quote(server, safe='')}/{own_name}"
            self._served[origin] = Tool(tool_id, replace(specs[origin], name=name), server)
        before = self.servers
        self.servers = [self._state(one) for one in self._servers.values()]
        for old, new in zip(before, self.servers, strict=True):
            if new != old and not self._closed:
                self._on_change(new)

    def _state(self, server: Server) -> ServerState:
        specs = server.tools if server.state == "ready" else []
        tools = [self._served[server.name, spec.name] for spec in specs]
        return ServerState(server.name, server.state, server.message, tools, server.instructions)


def _with_instructions(tool: Tool, instructions: str) -> ToolSpec:
    if not instructions:
        return tool.spec
    if len(instructions) > INSTRUCTIONS_LIMIT:
        instructions = f"{instructions[:INSTRUCTIONS_LIMIT]}\n[The rest was cut.]"
    heading = f"The server {tool.server}, which has this tool, says of all its tools:"
    return replace(tool.spec, description=f"{tool.spec.description}\n\n{heading}\n{instructions}")


def _clean(arguments: Json) -> Json:
    """A lone surrogate cannot be encoded, and would take the connection down with it."""
    clean: Json = json.loads(well_formed(json.dumps(arguments, ensure_ascii=False)))
    return clean
