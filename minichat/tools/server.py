"""The life of one configured MCP server: starting, ready, failed, and starting again."""

import asyncio
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

from minichat.config.servers import McpServer
from minichat.core.errors import UsageError
from minichat.core.language import joined, phrase
from minichat.core.parts import Json, ToolSpec
from minichat.tools.outcome import Outcome, ToolError

if TYPE_CHECKING:
    from minichat.tools.session import Session

State = Literal["starting", "ready", "failed"]

START_LIMIT = 30.0  # seconds to connect and list the tools
RESTARTS = 3  # from one answer to the next, so that a server that keeps dying can't spin

# Threads that import the same circular package at once can see half-made modules.
_importing = threading.Lock()
MISSING_SDK = phrase(
    "MCP support is not installed. In the minichat checkout, run `{executable} -m pip install "
    "'.[mcp]'`, or install '.[mcp]' again with pipx or uv.",
    executable=sys.executable,
)


def _load_sdk() -> "type[Session]":
    with _importing:
        from minichat.tools.session import Session

    return Session


class Server:
    def __init__(
        self,
        name: str,
        config: McpServer,
        root: Path,
        log_folder: Path | None,
        on_change: Callable[[], None],
    ) -> None:
        self.name = name
        self.state: State = "starting"
        self.message = ""
        self.tools: list[ToolSpec] = []  # under the server's own names; kept after a failure
        self.instructions = ""
        self.settled = asyncio.Event()
        self._config = config
        self._root = root
        self._log = log_folder / f"mcp-{quote(name, safe='')}.log" if log_folder else None
        self._on_change = on_change
        self._session: Session | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._restarts = 0
        self._worth_reviving = False
        self._closed = False

    def start(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(START_LIMIT, self._give_up)
        self._tasks = [task for task in self._tasks if not task.done()]
        self._tasks.append(asyncio.create_task(self._run(), name=f"mcp {self.name}"))

    def revive(self) -> None:
        """Start again if it once worked. One that never did, or that hangs, is left alone."""
        self._restarts = 0
        if self._worth_reviving:
            self.restart()

    def restart(self) -> None:
        if self.state == "failed" and not self._closed:
            self.start()
            self._enter("starting")

    async def call(self, tool: str, arguments: Json) -> Outcome:
        await self.settled.wait()
        if self.state != "ready" or self._session is None:
            raise ToolError(f"The server {self.name} is not available. {self.message}")
        return await self._session.call(tool, arguments)

    async def close(self) -> None:
        self._closed = True
        self._fail(phrase("The server was stopped. Restart minichat to use it."))
        if self._tasks:
            # Unlike gather, wait lets the clean-up go on when the caller is cancelled.
            await asyncio.wait(self._tasks)

    async def _run(self) -> None:
        if bool(self._config.command) == bool(self._config.url):
            self._fail(
                phrase("It needs either a command or a url. Set one of them in config.toml.")
            )
            return
        try:
            config = self._config.expanded()
            session_type = await asyncio.to_thread(_load_sdk)
        except UsageError as error:
            self._fail(error.args[0])
            return
        except ImportError:
            self._fail(MISSING_SDK)
            return
        if self.state == "starting":
            self._session = session_type(config, self._root, self._log, self._listed, self._lost)
            await self._session.run()

    def _listed(self, tools: list[ToolSpec], instructions: str) -> None:
        self.tools = tools
        self.instructions = instructions
        self._worth_reviving = True
        self._enter("ready")

    def _lost(self, message: str) -> None:
        if self.state == "ready" and self._restarts < RESTARTS:
            self._restarts += 1
            self.start()
            self._enter("starting", phrase("The connection was lost. Connecting again."))
        else:
            self._fail(message)

    def _give_up(self) -> None:
        self._worth_reviving = False
        late = phrase("The server was not ready after {seconds:g} s.", seconds=START_LIMIT)
        if self._log and self._config.command:
            advice = phrase(
                "Check its entry in config.toml and see {log}. /tools starts it again.",
                log=self._log,
            )
        else:
            advice = phrase("Check its entry in config.toml. /tools starts it again.")
        self._fail(joined(" ", [late, advice]))

    def _fail(self, message: str) -> None:
        if self._session:
            self._session.stop()
        if self.state != "failed":
            self._enter("failed", message)

    def _enter(self, state: State, message: str = "") -> None:
        self.state = state
        self.message = message
        if state == "starting":
            self.settled.clear()
        else:
            self.settled.set()
            if self._timer:
                self._timer.cancel()
        self._on_change()
