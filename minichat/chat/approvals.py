"""Which tools a chat offers, and which of their calls run without a question."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from minichat.chat.looking import LOOK, offers_look
from minichat.chat.record import Record
from minichat.chat.unsent import unsent_files
from minichat.config.route import Route
from minichat.core.conversation import FILE_TOOLS
from minichat.core.events import Changed, Progress
from minichat.core.language import phrase
from minichat.core.parts import Json, ToolCall, ToolSpec

if TYPE_CHECKING:
    from minichat.tools.files import PrivateFile
    from minichat.tools.toolbox import Tool


class Question(Struct, frozen=True):
    """A call that waits for the user's approval."""

    call: ToolCall
    server: str = ""  # empty for a file tool
    private: "PrivateFile | None" = None  # the file that it would send, if that is private


class Verdict(Struct, frozen=True):
    """`tool` and `file_tools` are standing approvals, for this chat in this folder."""

    approval: Literal["once", "tool", "file_tools", "no"]
    note: str = ""  # for the model, on why a call was declined


Approver = Callable[[Question], Awaitable[Verdict]]


class Approvals:
    """Puts one chat's questions to the user, one at a time, and notes the answers in the chat."""

    def __init__(self, record: Record, ask: Approver) -> None:
        self._record = record
        self._ask = ask
        self.waiting = False  # for the user's answer
        self._one_question = asyncio.Lock()

    async def decide(self, tool: "Tool", call: ToolCall, arguments: Json) -> tuple[Verdict, bool]:
        """The verdict on a call, and whether the user was told that it reads a private file."""
        record = self._record
        async with self._one_question:
            if tool.id in record.conversation.tools_off:
                return Verdict("no", f"{call.name} is switched off. Go on without it."), False
            private = await record.workspace.toolbox.private_file(tool, arguments)
            if not private and self.is_approved(tool):
                return Verdict("once"), False
            self.waiting = True
            record.emit(Changed())
            try:
                verdict = await self._ask(Question(call, tool.server, private))
            finally:
                self.waiting = False
                record.emit(Changed())
            if verdict.approval == "tool":
                record.approve({tool.id}, self._folder)
            elif verdict.approval == "file_tools":
                record.approve(FILE_TOOLS, self._folder)
            return verdict, private is not None

    def is_approved(self, tool: "Tool") -> bool:
        """Whether a standing approval covers the tool. None covers a private file."""
        approved_here = self._record.conversation.approvals.get(self._folder, ())
        return tool.id in approved_here or tool.spec.name in self._record.workspace.allowed_tools

    def tools_on(self) -> set[str]:
        """The ids of the tools that the next request offers."""
        conversation = self._record.conversation
        toolbox = self._record.workspace.toolbox
        offered = toolbox.offered(files=conversation.params.tools, off=conversation.tools_off)
        return {tool.id for tool in offered}

    def switch_tools(self, ids: Collection[str]) -> None:
        """Turn them all off if any is on, and otherwise on."""
        self._record.switch_tools(ids, on=self.tools_on().isdisjoint(ids))

    async def offered(self, route: Route) -> tuple[ToolSpec, ...]:
        """What the next request on this route offers."""
        return await tool_specs(self._record, self._record.conversation.tip, route)

    @property
    def _folder(self) -> str:
        # As a URI, even a name that is not valid UTF-8 can be stored.
        return self._record.workspace.toolbox.root.as_uri()


async def tool_specs(record: Record, tip: str | None, route: Route) -> tuple[ToolSpec, ...]:
    """What a request offers, once the tool servers have started."""
    specs = await _toolbox_specs(record, files=route.params.tools)
    # Nothing runs the calls of a request on the side, such as one for a summary.
    if record.is_aside:
        return specs
    if not route.params.tools and route.family.known and unsent_files(record.conversation, tip):
        from minichat.tools.arguments import FOR_UNSENT

        specs = (*FOR_UNSENT, *specs)
    is_taken = any(spec.name == LOOK.name for spec in specs)
    if is_taken or not offers_look(record.conversation, tip, route):
        return specs
    return (*specs, LOOK)


async def _toolbox_specs(record: Record, *, files: bool) -> tuple[ToolSpec, ...]:
    workspace = record.workspace
    if not (files or workspace.settings.preferences.mcp):
        return ()
    starting = [server.name for server in workspace.toolbox.servers if server.state == "starting"]
    if starting:
        record.emit(Progress(phrase("Waiting for {servers} to start", servers=", ".join(starting))))
        try:
            await workspace.toolbox.ready()
        finally:
            record.emit(Progress())
    return tuple(workspace.toolbox.specs(files=files, off=record.conversation.tools_off))
