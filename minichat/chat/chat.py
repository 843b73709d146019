"""One open conversation: sending, stopping, asking again and moving between branches."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from minichat.chat.outbox import Message, Outbox
from minichat.chat.rounds import Approver, Rounds
from minichat.chat.saver import Saver
from minichat.chat.workspace import Workspace
from minichat.config.keys import check_key
from minichat.config.route import Route
from minichat.config.settings import Choices, overlay
from minichat.core.conversation import Conversation
from minichat.core.draft import Draft
from minichat.core.errors import MinichatError, UsageError
from minichat.core.events import Changed, Notice
from minichat.core.params import Params
from minichat.core.turns import Turn

if TYPE_CHECKING:
    from minichat.chat.reply import Reply

CONTINUE = "Continue from where you stopped."


class Chat:
    def __init__(self, workspace: Workspace, conversation: Conversation, approve: Approver) -> None:
        self.workspace, self.conversation = workspace, conversation
        self.saver = Saver(workspace, conversation)
        self.outbox = Outbox(workspace, self.saver, conversation.id)
        self.route = workspace.settings.route(conversation.params)
        self.replies: dict[str, Reply] = {}  # the live ones, by turn
        self.last_reply: Reply | None = None
        self._rounds = Rounds(workspace, conversation, self.saver, approve)
        self._task: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        return self._task is not None

    @property
    def branch(self) -> list[Turn]:
        return self.conversation.branch(self.conversation.tip)

    def choose(self, **choices: Any) -> None:
        """Change parameters for the next turn. What the user chose is kept, even if not sent."""
        params = self.params_with(choices)
        self.route = self.workspace.settings.route(params)
        self.conversation.params = params
        self.changed()

    def params_with(self, choices: Choices) -> Params:
        return self.workspace.settings.with_account(overlay(self.conversation.params, choices))

    def checked(self, choices: Choices | None = None) -> Route:
        """A route that can be used at once. Choices that it can't honour are refused."""
        settings = self.workspace.settings
        route = settings.route(self.params_with(choices or {}))
        for name in route.adjusted.keys() & (choices or {}).keys():
            raise UsageError(f"That can't be sent: {route.adjusted[name]}.")
        route.require_complete()
        check_key(route, settings.key(route, run_command=False))
        return route

    def changed(self) -> None:
        self.saver.touch()
        self.workspace.emit(Changed())

    def send(self) -> None:
        """Send the draft, or queue it while a reply streams."""
        if self.outbox.draft or self.outbox.jobs:
            self.outbox.enqueue(self.checked())
            if not self.busy:
                self.start(None)

    def retry(self, turn_id: str | None = None, choices: Choices | None = None) -> None:
        """Answer a prompt again, as a sibling. A live reply is stopped and kept."""
        route, prompt = self.checked(choices), self.prompt_to_answer(turn_id)
        self.start(self.answer(Turn("assistant", parent=prompt.id), route, follow=True))

    def answer_now(self) -> None:
        quick: Choices = {"effort": "low"} if self.route.family.has_effort else {"thinking": False}
        self.retry(choices=quick)

    def carry_on(self) -> None:
        if self.busy or not self.branch:
            raise UsageError("There is no stopped reply to continue.")
        route, last = self.checked(), self.branch[-1]
        if last.role != "assistant" or last.calls or not last.text.strip():
            self.start(self.answer(Turn("assistant", parent=last.id), route))
        else:
            self.outbox.queue.insert(0, Message(Draft(CONTINUE)))
            self.start(None)

    def stop(self) -> bool:
        """False if there was nothing to stop."""
        return self.outbox.cancel_jobs() or bool(self._task and self._task.cancel())

    def go_to(self, turn_id: str) -> None:
        if turn_id not in (turn.id for turn in self.branch):
            self.conversation.tip = self.conversation.newest_leaf(turn_id)
            self.changed()

    def step_branch(self, turn_id: str, step: int) -> str:
        """Show the next or previous sibling of a turn, and return it."""
        siblings = self.conversation.children()[self.conversation.turns[turn_id].parent]
        sibling = siblings[(siblings.index(turn_id) + step) % len(siblings)]
        self.go_to(sibling)
        return sibling

    def toggle_left_out(self, key: str) -> None:
        self.conversation.left_out ^= {key}
        self.changed()

    def switch_tools(self, names: set[str]) -> None:
        """Turn them all off if any is on, and otherwise on."""
        from minichat.tools.toolbox import BUILT_IN

        toolbox, built_in = self.workspace.toolbox, {spec.name for spec in BUILT_IN}
        on = {spec.name for spec in toolbox.specs(self.route.params.tools)}
        on = on - names if on & names else on | names
        served = {spec.name for server in toolbox.servers for spec in server.tools}
        toolbox.off = (served | (built_in if on & built_in else set())) - on
        self.choose(tools=bool(on & built_in))

    def prompt_to_answer(self, turn_id: str | None = None) -> Turn:
        if not (prompt := self.conversation.prompt_of(turn_id or self.conversation.tip)):
            raise UsageError("There is no prompt to answer yet. Send one first.")
        if prompt.id in self.conversation.left_out:
            raise UsageError("That prompt is left out. Restore it with /context, or send another.")
        return prompt

    async def answer(self, first: Turn, route: Route, follow: bool = False) -> Turn:
        """All the rounds of one answer. With `follow`, the tip moves to it."""
        from minichat.chat.reply import Reply

        async def ask(turn: Turn) -> Turn:
            reply = Reply(self.workspace, self.conversation, self.saver, route, turn)
            self.replies[turn.id] = self.last_reply = reply
            try:
                return await reply.run()
            finally:
                del self.replies[turn.id]

        if follow:
            self.conversation.tip = first.parent
        return await self._rounds.run(first, ask)

    def start(self, work: Coroutine[Any, Any, Turn | None] | None) -> None:
        """Do `work` in place of whatever is running, and then send what is queued."""
        earlier = self._task
        self._task = task = asyncio.create_task(self._run(earlier, work))
        task.add_done_callback(lambda _: self._settle(task, work))
        if earlier:
            earlier.cancel()

    async def idle(self) -> None:
        while self._task:
            await asyncio.wait([self._task])

    async def close(self) -> None:
        while self.stop():
            await asyncio.wait([*self.outbox.jobs, *filter(None, [self._task])])
        self.outbox.save()

    async def send_next(self) -> Turn:
        """Send the first queued message, and return the last turn of its answer."""
        prompt = await self.outbox.next_prompt(self.conversation.tip)
        route = self.checked()
        self.conversation.params = replace(self.conversation.params, model=route.params.model)
        saving = asyncio.ensure_future(self.saver.add_prompt(prompt))
        try:
            await asyncio.shield(saving)
        finally:
            await saving  # once the write has begun, a stop must not undo half of it
            self.outbox.sending = None
            self.outbox.save()
        return await self.answer(Turn("assistant", parent=prompt.id), route)

    async def _run(
        self, earlier: "asyncio.Task[None] | None", work: Coroutine[Any, Any, Turn | None] | None
    ) -> None:
        if earlier:
            await asyncio.wait([earlier])
        try:
            last = await work if work else None
            # After a failure the user should look first, so the queue goes back to the composer.
            while self.outbox.queue and (not last or last.status == "complete"):
                last = await self.send_next()
        except MinichatError as error:
            self.workspace.emit(Notice(str(error), "error"))

    def _settle(self, task: "asyncio.Task[None]", work: Coroutine[Any, Any, Any] | None) -> None:
        if work:
            work.close()  # it never began if the task was stopped at once
        outbox = self.outbox
        unsent: Sequence[Message] = [outbox.sending] if outbox.sending else []
        outbox.sending = None
        if self._task is task:
            self._task, unsent = None, [*unsent, *outbox.queue]
        if unsent:
            outbox.take_back(unsent)
        self.workspace.emit(Changed())
        if not task.cancelled():
            task.result()
