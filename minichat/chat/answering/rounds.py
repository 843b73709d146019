"""An answer with tools: a reply, its calls, their results, and round again."""

import asyncio
import time
from functools import partial
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from minichat.chat.approvals import Approvals
from minichat.chat.looking import LOOK, Looker
from minichat.chat.record import Record
from minichat.chat.unsent import means_unsent, unsent_files
from minichat.config.credentials import redact
from minichat.config.route import Route
from minichat.config.vision import MINIMAX_VISION
from minichat.core.errors import MinichatError
from minichat.core.events import Changed, Ended, Progress
from minichat.core.parts import Attachment, ToolCall, ToolResult, parse_arguments
from minichat.core.problems import Problem
from minichat.core.turns import Turn

if TYPE_CHECKING:
    from minichat.chat.answering.reply import Reply
    from minichat.tools.files import Access

MOST_ROUNDS = 25
MOST_PAUSES = 5


class Rounds:
    """Owns a chat's live replies, and runs the tools that they call."""

    def __init__(self, record: Record, approvals: Approvals) -> None:
        self._record, self._workspace, self._approvals = record, record.workspace, approvals
        self.replies: dict[str, Reply] = {}  # the live ones, by turn
        self.last_reply: Reply | None = None

    async def run(self, first: Turn, route: Route) -> Turn:
        """Returns the last turn, whose status is that of the whole answer."""
        if self._workspace.settings.preferences.mcp:
            self._workspace.toolbox.revive()
        if route.params.max_tokens:  # vLLM refuses a cap that doesn't fit in its window
            route = await self._workspace.with_served_window(route)
        turn, rounds, pauses = first, 0, 0
        looker = Looker(self._record, route)
        while True:
            turn = await self._reply(turn, route, may_pause=pauses < MOST_PAUSES)
            if turn.status != "complete" or not (turn.calls or turn.paused):
                return turn
            if turn.calls:
                rounds += 1
                turn = await self._results(turn, route, looker, last=rounds == MOST_ROUNDS)
                if turn.status != "complete":
                    return turn
            else:
                pauses += 1
            turn = Turn("assistant", parent=turn.id)

    async def _reply(self, turn: Turn, route: Route, *, may_pause: bool) -> Turn:
        from minichat.chat.answering.reply import Reply  # it loads httpx

        if_paused = None if may_pause else Problem("cap", reason="search_pauses", limit=MOST_PAUSES)
        reply = Reply(self._record, route, turn, if_paused)
        self.replies[turn.id] = self.last_reply = reply
        try:
            return await reply.run()
        finally:
            del self.replies[turn.id]

    async def _results(self, asking: Turn, route: Route, looker: Looker, *, last: bool) -> Turn:
        turn = Turn("tool", parent=asking.id, status="streaming")
        specs = asking.exchange.recipe.tools if asking.exchange else ()
        offered = {spec.name for spec in specs}
        # Every call has a result from the start, so that a stop or a crash leaves none open.
        results = [
            ToolResult(call.id, "The call was stopped before it gave a result.", "pending")
            for call in asking.calls
        ]

        def show() -> None:
            self._record.add(replace(turn, parts=tuple(results)))
            self._record.emit(Changed())

        async def settle(n: int, call: ToolCall) -> None:
            if call.name == LOOK.name and LOOK in specs:
                results[n] = await looker.look(asking, call)
            else:
                results[n] = await self._result(asking, call, offered, route)
            show()

        show()
        problem: Problem | None = Problem("stopped", reason="during_tools")
        try:
            async with asyncio.TaskGroup() as group:
                for n, call in enumerate(asking.calls):
                    group.create_task(settle(n, call))
            problem = Problem("cap", reason="tool_rounds", limit=MOST_ROUNDS) if last else None
        finally:
            turn = replace(turn, parts=tuple(results), problem=problem, status="complete")
            if problem:
                turn = replace(
                    turn, status="truncated" if problem.cause == "cap" else "interrupted"
                )
            self._record.add(turn)
            self._record.emit(Ended(turn))
        return turn

    async def _result(
        self, asking: Turn, call: ToolCall, offered: set[str], route: Route
    ) -> ToolResult:
        tool = self._workspace.toolbox.find(call.name) if call.name in offered else None
        if tool is None:
            offered = offered - {call.name}
            choice = (
                f"Use one of: {', '.join(sorted(offered))}." if offered else "Go on without it."
            )
            return ToolResult(call.id, f"There is no tool named {call.name!r}. {choice}", "failed")
        arguments = parse_arguments(call.arguments)
        if arguments is None:
            return ToolResult(call.id, "The arguments are not a JSON object. Try again.", "failed")
        access = self._access(route)
        unsent = unsent_files(self._record.conversation, asking.id)
        root = self._workspace.toolbox.root
        is_for_unsent = not route.params.tools or means_unsent(arguments.get("path"), unsent, root)
        if is_for_unsent and not tool.server:
            access = replace(access, attached=unsent)
        else:
            verdict, private = await self._approvals.decide(tool, call, arguments)
            if verdict.approval == "no":
                note = f" They say: {verdict.note}" if verdict.note else ""
                return ToolResult(call.id, f"The user declined this call.{note}", "declined")
            access = replace(access, private=private)
        began = time.monotonic()
        try:
            outcome = await self._workspace.toolbox.call(tool.id, arguments, access)
        finally:
            self._record.emit(Progress())
        seconds = round(time.monotonic() - began, 3)
        text, images = redact(outcome.text), []
        for n, data in enumerate(outcome.images, 1):
            try:
                images.append(await self._image(f"{call.name} image {n}", data))
            except MinichatError as error:
                text += f"\n{error}"
        state: Literal["failed", "done"] = "failed" if outcome.failed else "done"
        return ToolResult(call.id, text, state, seconds, tuple(images))

    def _access(self, route: Route) -> "Access":
        from minichat.store.extracts import Extracts
        from minichat.tools.documents import ReadOptions
        from minichat.tools.files import Access

        def show(label: str, fraction: float | None) -> None:
            self._record.emit(Progress(label, fraction))

        cache = Extracts.beside(self._workspace.database.path, save=self._workspace.save)
        options = ReadOptions(route.params.with_hidden, route.params.encoding, cache)
        return Access(options=options, on_progress=show)

    async def _image(self, name: str, data: bytes) -> Attachment:
        from minichat.attach.prepare import prepare_bytes
        from minichat.chat.converting import convert_plainly

        make = partial(prepare_bytes, name, data)
        image = await convert_plainly(self._record, make, MINIMAX_VISION)
        if image.kind != "image":
            raise MinichatError(f"{name} is not an image, and was left out.")
        return image
