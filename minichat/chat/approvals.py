"""Which tools a chat offers, and which of their calls run without a question."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from minichat.chat.workspace import Workspace
from minichat.core.conversation import FILE_TOOLS, Conversation
from minichat.core.parts import Json, ToolCall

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

    def __init__(self, workspace: Workspace, conversation: Conversation, ask: Approver) -> None:
        self._workspace, self._conversation, self._ask = workspace, conversation, ask
        self._one_question = asyncio.Lock()

    async def decide(self, tool: "Tool", call: ToolCall, arguments: Json) -> tuple[Verdict, bool]:
        """The verdict on a call, and whether the user was told that it reads a private file."""
        workspace, conversation = self._workspace, self._conversation
        async with self._one_question:
            if tool.id in conversation.tools_off:
                return Verdict("no", f"{call.name} is switched off. Go on without it."), False
            private = await workspace.toolbox.private_file(tool, arguments)
            if not private and is_approved(workspace, conversation, tool):
                return Verdict("once"), False
            verdict = await self._ask(Question(call, tool.server, private))
            if verdict.approval == "tool":
                conversation.approve({tool.id}, _folder(workspace))
            elif verdict.approval == "file_tools":
                conversation.approve(FILE_TOOLS, _folder(workspace))
            return verdict, private is not None


def is_approved(workspace: Workspace, conversation: Conversation, tool: "Tool") -> bool:
    """Whether a standing approval covers the tool. None covers a private file."""
    here = conversation.approvals.get(_folder(workspace), ())
    return tool.id in here or tool.spec.name in workspace.allowed_tools


def tools_on(workspace: Workspace, conversation: Conversation) -> set[str]:
    """The ids of the tools that the next request offers."""
    offered = workspace.toolbox.offered(conversation.params.tools, conversation.tools_off)
    return {tool.id for tool in offered}


def switch_tools(workspace: Workspace, conversation: Conversation, ids: Collection[str]) -> None:
    """Turn them all off if any is on, and otherwise on. The caller saves the conversation."""
    conversation.switch_tools(ids, on=tools_on(workspace, conversation).isdisjoint(ids))


def _folder(workspace: Workspace) -> str:
    # As a URI, even a name that is not valid UTF-8 can be stored.
    return workspace.toolbox.root.as_uri()
