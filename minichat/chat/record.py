"""The one place where an open conversation is changed."""

import asyncio
from collections.abc import Collection, Mapping

from minichat.chat.saver import Saver
from minichat.chat.workspace import Workspace
from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError
from minichat.core.events import Changed, Emit, Event, Notice
from minichat.core.language import phrase
from minichat.core.params import Params, Preset
from minichat.core.parts import Attachment, Json
from minichat.core.turns import Turn
from minichat.store import history
from minichat.store.faults import Deleted
from minichat.store.merging import adopt


class Record:
    """A chat's conversation and its listeners. Each change made here is saved, and announced.

    The `Chat` hands it to the parts that work for it. They read `conversation`, and never assign
    to it.
    """

    def __init__(
        self,
        workspace: Workspace,
        conversation: Conversation,
        *,
        keep: bool = True,
        is_aside: bool = False,
    ) -> None:
        self.workspace = workspace
        self.conversation = conversation
        self.saver = Saver(workspace, conversation, self._unsaved, keep=keep)
        self.is_aside = is_aside
        self.listeners: list[Emit] = []
        self.schema: Json | None = None  # that answers must fit, while this process runs
        self.watched = True  # False while the chat is hidden, when a reply is shown less often
        # The lanes of a comparison would otherwise each convert and upload the same file.
        self.media_lock = asyncio.Lock()

    def emit(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    def add(self, turn: Turn) -> None:
        """Add or update a turn. The tip follows from its parent. The caller announces it."""
        self.conversation.add(turn)
        if self.conversation.tip == turn.parent:
            self.conversation.tip = turn.id
        self.saver.touch()

    async def add_prompt(self, prompt: Turn) -> None:
        """Raises if the prompt is not on disk, and then the conversation is unchanged."""
        proposed = self.conversation.snapshot()
        proposed.add(prompt)
        proposed.tip = prompt.id
        await self.saver.save(proposed)
        self.conversation.add(prompt)
        self.conversation.tip = prompt.id
        self.conversation.updated = proposed.updated

    def move_tip(self, turn_id: str | None) -> None:
        self.conversation.tip = turn_id
        self._changed()

    def set_params(self, params: Params) -> None:
        self.conversation.set_params(params)
        self._changed()

    def set_project(self, project: Preset | None) -> None:
        self.conversation.project = project
        self._changed()

    def set_left_out(self, keys: frozenset[str]) -> None:
        self.conversation.left_out = keys
        self._changed()

    def add_stand_ins(self, stand_ins: Mapping[str, Attachment]) -> None:
        self.conversation.stand_ins = {**self.conversation.stand_ins, **stand_ins}
        self._changed()

    def approve(self, tools: Collection[str], folder: str) -> None:
        self.conversation.approve(tools, folder)
        self._changed()

    def switch_tools(self, tools: Collection[str], *, on: bool) -> None:
        self.conversation.switch_tools(tools, on=on)
        self._changed()

    async def rename(self, title: str) -> None:
        if self.workspace.save:
            await self.workspace.stored(history.rename, self.conversation.id, title)
        self.conversation.title = title
        self._changed()

    def mark(self, name: str, *, value: bool) -> None:
        """Set `pinned`, `archived` or `by_ask`, by which the history files the chat."""
        if getattr(self.conversation, name) != value:
            setattr(self.conversation, name, value)
            self._changed()

    async def catch_up(self) -> None:
        """Take in what other processes have done to this conversation."""
        known_deleted = self.saver.deleted
        news = await self.saver.news()
        if news == "deleted" and not known_deleted:
            self._unsaved(Deleted())
        elif isinstance(news, Conversation):
            settings = self.workspace.settings
            # The other process may have chosen a provider that is unknown here, or a host that
            # this one's key isn't meant for.
            news.params = settings.params({}, news.params)
            settings.key_hosts.resume(settings.route(news.params).base)
            adopt(self.conversation, news)
            self.emit(Changed())

    def _changed(self) -> None:
        self.saver.touch()
        self.emit(Changed())

    def _unsaved(self, error: StoreError) -> None:
        message = phrase("{error} What is on screen can still be copied.", error=error.args[0])
        self.emit(Notice(message, "error"))
