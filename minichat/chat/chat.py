"""One open conversation: asking, stopping, asking again and moving between branches."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from minichat.chat.answering.budget import Budget
from minichat.chat.answering.rounds import Rounds
from minichat.chat.answering.uploader import Uploader
from minichat.chat.approvals import Approvals, Approver
from minichat.chat.conversions import Conversions
from minichat.chat.cost_check import CostCheck
from minichat.chat.project_files import ProjectFiles
from minichat.chat.record import Record
from minichat.chat.running import Answering, Running
from minichat.chat.workspace import Workspace
from minichat.config.credentials import check_key
from minichat.config.route import Route
from minichat.config.settings import Choices, overlay
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.events import Changed, Event, Notice
from minichat.core.language import phrase
from minichat.core.params import Params, Preset
from minichat.core.parts import Json, Part, Text
from minichat.core.turns import Turn
from minichat.wire.request import Request

if TYPE_CHECKING:
    from minichat.tools.toolbox import ServerState

CONTINUE = "Continue from where you stopped."
ANSWER_NOW = "Stop thinking, and give your answer now from what you have."

Answerer = Callable[[Turn], Answering]  # of a prompt, in place of the usual single answer


def least_thinking(route: Route) -> Choices:
    """The choices with which a model answers soonest."""
    if route.family.has_effort:
        return {"effort": "low"}
    return {"thinking": False}


class Chat:
    """Owns a conversation, its events, its approvals and the answer that is running."""

    def __init__(
        self,
        workspace: Workspace,
        conversation: Conversation,
        approve: Approver,
        *,
        keep: bool = True,
    ) -> None:
        """Without `keep`, it leaves no trace in the history."""
        self.workspace = workspace
        self.conversation = conversation
        self._record = Record(workspace, conversation, keep=keep)
        self.listeners = self._record.listeners
        self.approvals = Approvals(self._record, approve)
        self.rounds = Rounds(self._record, self.approvals)
        self.budget = Budget(self._record)
        self.uploader = Uploader(self._record)
        self.conversions = Conversions(self._record)
        self.project_files = ProjectFiles(self._record, self.conversions)
        self.cost_check = CostCheck(self._record)
        # The parameters that the chat last had with each provider, for when it goes back to one.
        self.used_providers: dict[str, Params] = {}
        self._running = Running(self._record.emit)
        workspace.open_chats.append(self)

    @property
    def busy(self) -> bool:
        return self._running.busy

    @property
    def branch(self) -> list[Turn]:
        return self.conversation.branch(self.conversation.tip)

    @property
    def route(self) -> Route:
        return self.workspace.settings.route(self.conversation.params)

    @property
    def watched(self) -> bool:
        """False while the chat is hidden, when a live reply is shown less often."""
        return self._record.watched

    @watched.setter
    def watched(self, watched: bool) -> None:
        self._record.watched = watched

    @property
    def deleted(self) -> bool:
        """Whether the stored chat was deleted while it was open."""
        return self._record.saver.deleted

    def emit(self, event: Event) -> None:
        self._record.emit(event)

    def save_in_background(self, job: Callable[..., None], *arguments: Any) -> None:
        """Run a function of the database with the chat's own writes, and retry it as they are."""
        self._record.saver.write(job, *arguments)

    async def flush(self) -> None:
        """Wait until all is saved. Raises StoreError if it can't be."""
        await self._record.saver.flush()

    async def catch_up(self) -> None:
        """Take in what other processes have done to this conversation."""
        await self._record.catch_up()

    async def ask(
        self,
        parts: Sequence[Part],
        *,
        after: str = "",
        replaces: str = "",
        on_saved: Callable[[], None] | None = None,
        answerer: Answerer | None = None,
        routes: Sequence[Route] = (),
    ) -> Turn | None:
        """Send a message, and return the last turn of its answer, or None if that was stopped.

        It follows the tip, or the turn `after`, or it is an edit of the prompt that it `replaces`.
        `routes` are those that the `answerer` will use.
        If this raises before `on_saved` is called, the conversation is unchanged.
        """

        async def send() -> Turn | None:
            await self._record.catch_up()
            whole = await self.project_files.ahead_of(parts)
            prompt = self.new_prompt(whole, after=after, replaces=replaces)
            await self.cost_check.confirm(prompt, routes or [self.checked()])
            return await self._send(prompt, self.checked(), on_saved, answerer)

        self.stop()
        return await self._running.finish(send())

    async def dry_run(self, parts: Sequence[Part]) -> Request:
        """Add a prompt, and return the request for it. Nothing is uploaded or sent."""
        prompt = self.new_prompt(await self.project_files.ahead_of(parts))
        await self._record.add_prompt(prompt)
        key = self.workspace.settings.key(self.route, run_command=False)
        return await self.budget.fit(prompt.id, self.route, key, send=False)

    def require_schema(self, schema: Json) -> None:
        """Ask for answers that fit a JSON Schema, for as long as this process runs."""
        self._record.schema = schema

    def new_prompt(self, parts: Sequence[Part], *, after: str = "", replaces: str = "") -> Turn:
        """The turn that `ask` would add. An edit also goes on from the same stopped thinking."""
        edited = self.conversation.turns.get(replaces)
        if edited:
            return Turn("user", tuple(parts), edited.parent, resumes=edited.resumes)
        return Turn("user", tuple(parts), after or self.conversation.tip)

    def retry(self, turn_id: str | None = None, choices: Choices | None = None) -> None:
        """Answer a prompt again, as a sibling. A live reply is stopped and kept."""
        route = self.checked(choices)
        prompt = self.prompt_to_answer(turn_id)

        async def again() -> Turn:
            await self.cost_check.confirm(prompt, [route])
            return await self.answer(Turn("assistant", parent=prompt.id), route, follow=True)

        self.start(again())

    def carry_on(self, choices: Choices | None = None) -> None:
        """Go on from a stopped reply, with its thinking so far."""
        if self.busy or not self.branch:
            raise UsageError("There is no stopped reply to continue.")
        self.start(self._resume(CONTINUE, self.checked(choices)))

    def answer_now(self) -> None:
        """Cut the thinking short, and ask for an answer from it with as little more as can be."""
        quick = least_thinking(self.route)
        route = self.checked(quick)
        if not self.branch or self.branch[-1].status == "complete":
            self.retry(choices=quick)
        else:
            self.start(self._resume(ANSWER_NOW, route))

    def stop(self) -> bool:
        """False if there was nothing to stop."""
        stopped_files = self.project_files.stop()
        return self._running.stop() or stopped_files

    def set_project(self, project: Preset | None, params: Params) -> None:
        """Join or leave one, with the parameters that this gives."""
        self._record.set_params(params)
        self._record.set_project(project)
        self.project_files.start()

    def choose(self, **choices: Any) -> None:
        """Change parameters for the next turn. What the user chose is kept, even if not sent."""
        params = self.params_with(choices)
        earlier = self.route
        route = self.workspace.settings.route(params)
        for name in ("protocol", "temperature", "top_p", "max_tokens"):
            if name in route.adjusted and name not in earlier.adjusted:
                message = phrase(
                    "For now, {name} goes as {value}: {reason}.",
                    name=name.replace("_", " "),
                    value=getattr(route.params, name),
                    reason=route.adjusted[name],
                )
                self._record.emit(Notice(message))
        if "web" in route.adjusted and ("web" in choices or "web" not in earlier.adjusted):
            message = phrase("The web is off for now: {reason}.", reason=route.adjusted["web"])
            self._record.emit(Notice(message, "warning"))
        if params.provider != earlier.params.provider:
            self.used_providers[earlier.params.provider] = self.conversation.params
        self._record.set_params(params)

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

    def go_to(self, turn_id: str) -> None:
        if turn_id not in (turn.id for turn in self.branch):
            self._record.move_tip(self.conversation.newest_leaf(turn_id))

    def step_branch(self, turn_id: str, step: int) -> str:
        """Show another sibling at the nearest fork at or above a turn, and return it."""
        children = self.conversation.children()
        for turn in reversed(self.conversation.branch(turn_id)):
            siblings = children[turn.parent]
            if len(siblings) > 1:
                sibling = siblings[(siblings.index(turn.id) + step) % len(siblings)]
                self.go_to(sibling)
                return sibling
        raise UsageError("There is no other branch here. Editing or retrying makes one.")

    async def rename(self, title: str) -> None:
        await self._record.rename(title)

    def mark(self, name: str, *, value: bool) -> None:
        """Set `pinned`, `archived` or `by_ask`, by which the history files the chat."""
        self._record.mark(name, value=value)

    def toggle_left_out(self, key: str) -> None:
        self._record.set_left_out(self.conversation.left_out ^ {key})

    def leave_out(self, keys: Collection[str]) -> None:
        """Stop sending these turns or attachments."""
        self._record.set_left_out(self.conversation.left_out.union(keys))

    def add_branch(self, turns: Sequence[Turn], left_out: Collection[str]) -> None:
        """Add finished turns, of which some items are left out, and move the tip to the last."""
        for turn in turns:
            self._record.add(turn)
        self.leave_out(left_out)
        self._record.move_tip(turns[-1].id)

    def prompt_to_answer(self, turn_id: str | None = None) -> Turn:
        prompt = self.conversation.prompt_of(turn_id or self.conversation.tip)
        if not prompt:
            raise UsageError("There is no prompt to answer yet. Send one first.")
        if prompt.id in self.conversation.left_out:
            raise UsageError("That prompt is left out. Restore it with /context, or send another.")
        return prompt

    async def answer(self, first: Turn, route: Route, *, follow: bool = False) -> Turn:
        """All the rounds of one answer. With `follow`, the tip moves to it."""
        if follow:
            self._record.move_tip(first.parent)
        return await self.rounds.run(first, route)

    def start(self, work: Answering) -> None:
        """Do `work` in the background, in place of whatever is running. A failure is announced."""
        self.stop()
        self._running.start(work)

    async def idle(self) -> Turn | None:
        """Wait until nothing runs, and return what the last work ended with."""
        return await self._running.idle()

    async def close(self) -> None:
        """Stop, and keep what came. `flush` then tells whether all of it is saved."""
        self.project_files.stop()
        while self.busy:
            self.stop()
            await self.idle()
        if self in self.workspace.open_chats:
            self.workspace.open_chats.remove(self)

    def server_changed(self, server: "ServerState") -> None:
        """Hear from the workspace that a tool server has started or failed."""
        if server.state == "failed":
            self._record.emit(Notice(server.message, "warning"))
        self._record.emit(Changed())

    async def _send(
        self,
        prompt: Turn,
        route: Route,
        on_saved: Callable[[], None] | None = None,
        answerer: Answerer | None = None,
    ) -> Turn | None:
        if not self.conversation.params.model:  # a later change of the default must not move it
            self._record.set_params(replace(self.conversation.params, model=route.params.model))
        saving = asyncio.ensure_future(self._record.add_prompt(prompt))
        stopped = False
        while not saving.done():  # once the write has begun, a stop must not undo half of it
            try:
                await asyncio.wait([saving])
            except asyncio.CancelledError:
                stopped = True
        saving.result()
        if on_saved:
            on_saved()
        if stopped:
            raise asyncio.CancelledError
        if answerer:
            return await answerer(prompt)
        return await self.answer(Turn("assistant", parent=prompt.id), route)

    async def _resume(self, words: str, route: Route) -> Turn | None:
        """Go on from the last turn. Only a reply that has said something needs a new prompt."""
        last = self.branch[-1]
        await self.cost_check.confirm(last, [route])
        if last.role != "assistant" or last.calls or last.paused:
            return await self.answer(Turn("assistant", parent=last.id), route)
        if not (last.text + last.reasoning).strip():
            return await self.answer(Turn("assistant", parent=last.parent), route, follow=True)
        resumes = last.status != "complete" and bool(last.reasoning.strip())
        return await self._send(Turn("user", (Text(words),), last.id, resumes=resumes), route)
