"""One open conversation: sending, stopping, asking again and moving between branches."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from minichat.chat.answering.rounds import Rounds
from minichat.chat.approvals import Approver
from minichat.chat.composing.outbox import Outbox, Queued
from minichat.chat.saver import Saver
from minichat.chat.workspace import Workspace
from minichat.config.credentials import check_key
from minichat.config.route import Route
from minichat.config.settings import Choices, overlay
from minichat.core.conversation import Conversation
from minichat.core.draft import Draft
from minichat.core.errors import MinichatError, UsageError
from minichat.core.events import Changed, Notice
from minichat.core.params import Params
from minichat.core.turns import Turn
from minichat.wording.problems import explain

if TYPE_CHECKING:
    from minichat.chat.answering.reply import Reply

CONTINUE = "Continue from where you stopped."


class Chat:
    def __init__(self, workspace: Workspace, conversation: Conversation, approve: Approver) -> None:
        self.workspace, self.conversation = workspace, conversation
        self.saver = Saver(workspace, conversation)
        self.outbox = Outbox(workspace, self.saver)
        self.route = workspace.settings.route(conversation.params)
        self.replies: dict[str, Reply] = {}  # the live ones, by turn
        self.last_reply: Reply | None = None
        self._approve = approve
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
        params, settings = self.params_with(choices), self.workspace.settings
        earlier, self.route = self.route, settings.route(params)
        for name in ("protocol", "temperature", "top_p", "max_tokens"):
            if name in self.route.adjusted and name not in earlier.adjusted:
                sent = f"{name.replace('_', ' ')} goes as {getattr(self.route.params, name)}"
                self.workspace.emit(Notice(f"For now, {sent}: {self.route.adjusted[name]}."))
        self.conversation.params = params
        self.changed()

    def params_with(self, choices: Choices) -> Params:
        return self.workspace.settings.with_account(overlay(self.conversation.params, choices))

    def checked(self, choices: Choices | None = None) -> Route:
        """A route that can be used at once. Choices that it can't honour are refused."""
        settings = self.workspace.settings
        route = settings.route(self.params_with(choices or {}))
        route.refuse_choices(choices or ())
        route.require_complete()
        check_key(route, settings.key(route, run_command=False))
        return route

    async def learn_window(self) -> None:
        """Make `route.window` a self-hosted server's own. Other providers are not asked."""
        await self.workspace.with_served_window(self.route)
        self.route = self.workspace.settings.route(self.conversation.params)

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
            self.outbox.queue.insert(0, Queued(Draft(CONTINUE)))
            self.start(None)

    def stop(self) -> bool:
        """False if there was nothing to stop."""
        return self.outbox.cancel_jobs() or bool(self._task and self._task.cancel())

    def go_to(self, turn_id: str) -> None:
        if turn_id not in (turn.id for turn in self.branch):
            self.conversation.tip = self.conversation.newest_leaf(turn_id)
            self.changed()

    def step_branch(self, turn_id: str, step: int) -> str:
        """Show another sibling at the nearest fork at or above a turn, and return it."""
        children = self.conversation.children()
        for turn in reversed(self.conversation.branch(turn_id)):
            if len(siblings := children[turn.parent]) > 1:
                sibling = siblings[(siblings.index(turn.id) + step) % len(siblings)]
                self.go_to(sibling)
                return sibling
        raise UsageError("There is no other branch here. Editing or retrying makes one.")

    def toggle_left_out(self, key: str) -> None:
        self.conversation.left_out ^= {key}
        self.changed()

    def prompt_to_answer(self, turn_id: str | None = None) -> Turn:
        if not (prompt := self.conversation.prompt_of(turn_id or self.conversation.tip)):
            raise UsageError("There is no prompt to answer yet. Send one first.")
        if prompt.id in self.conversation.left_out:
            raise UsageError("That prompt is left out. Restore it with /context, or send another.")
        return prompt

    async def answer(self, first: Turn, route: Route, follow: bool = False) -> Turn:
        """All the rounds of one answer. With `follow`, the tip moves to it."""
        from minichat.chat.answering.reply import Reply

        async def ask(turn: Turn) -> Turn:
            reply = Reply(self.workspace, self.conversation, self.saver, route, turn)
            self.replies[turn.id] = self.last_reply = reply
            try:
                return await reply.run()
            finally:
                del self.replies[turn.id]

        if route.params.max_tokens:  # vLLM refuses a cap that doesn't fit in its window
            route = await self.workspace.with_served_window(route)
            self.route = self.workspace.settings.route(self.conversation.params)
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

    async def succeeded_by(self, conversation: Conversation) -> "Chat":
        """Stop here, and take all that is unsent to another conversation."""
        await self._end_task()
        following = Chat(self.workspace, conversation, self._approve)
        following.outbox = self.outbox
        self.outbox.move_to(following.saver)
        return following

    async def close(self) -> None:
        await self._end_task()
        self.outbox.cancel_jobs()
        self.outbox.save()

    async def _end_task(self) -> None:
        while self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def send_next(self, after: str | None = None) -> Turn:
        """Send the first queued message, and return the last turn of its answer."""
        prompt = await self.outbox.next_prompt(after or self.conversation.tip)
        route = self.checked()
        self.conversation.params = replace(self.conversation.params, model=route.params.model)
        saving = asyncio.ensure_future(self.saver.add_prompt(prompt))
        stopped = False
        while not saving.done():  # once the write has begun, a stop must not undo half of it
            try:
                await asyncio.wait([saving])
            except asyncio.CancelledError:
                stopped = True
        saving.result()
        self.outbox.sent()
        if stopped:
            raise asyncio.CancelledError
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
                last = await self.send_next(last.id if last else None)
        except MinichatError as error:
            self.workspace.emit(Notice(explain(error), "error"))

    def _settle(self, task: "asyncio.Task[None]", work: Coroutine[Any, Any, Any] | None) -> None:
        if work:
            work.close()  # it never began if the task was stopped at once
        outbox = self.outbox
        unsent: Sequence[Queued] = [outbox.sending] if outbox.sending else []
        outbox.sending = None
        if self._task is task:
            self._task, unsent = None, [*unsent, *outbox.queue]
        if unsent:
            outbox.take_back(unsent)
        self.workspace.emit(Changed())
        if not task.cancelled():
            task.result()
