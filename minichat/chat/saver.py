"""Keeps one conversation on disk as it happens, and catches up after a write has failed."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from minichat.chat.workspace import Workspace
from minichat.core.builder import Piece
from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError
from minichat.core.events import Notice
from minichat.core.turns import Turn
from minichat.store import conversations
from minichat.store.database import Database


class Saver:
    def __init__(self, workspace: Workspace, conversation: Conversation, keep: bool = True) -> None:
        self._keeps = keep and workspace.save
        self._workspace, self.conversation = workspace, conversation
        self._complained = False
        # What failed to be written. Only the store's thread touches these.
        self._unsaved: set[str] = set()
        self._pieces: dict[str, list[Piece]] = {}

    async def add_prompt(self, prompt: Turn) -> None:
        """Raises if the prompt is not on disk, and then the conversation is unchanged."""
        conversation = self.conversation
        if self._keeps:
            proposed = self.conversation.snapshot()
            proposed.add(prompt)
            proposed.tip = prompt.id
            await self._workspace.stored(self._save, proposed, {prompt.id})
        conversation.add(prompt)
        conversation.tip = prompt.id

    def add(self, turn: Turn) -> None:
        self.conversation.add(turn)
        if self.conversation.tip == turn.parent:
            self.conversation.tip = turn.id
        self.write(self._save, self.conversation.snapshot(), {turn.id})

    def touch(self) -> None:
        """Save the tip, the parameters and the like. An empty chat leaves no trace."""
        if self.conversation.turns:
            self.write(self._save, self.conversation.snapshot(), set())

    def append(self, turn_id: str, pieces: Sequence[Piece]) -> None:
        self.write(self._append, turn_id, pieces)

    def write(self, job: Callable[..., None], *arguments: Any) -> None:
        """In the background. A failure is reported once, and the chat goes on."""
        if self._keeps:
            self._workspace.stored(job, *arguments).add_done_callback(self._written)

    def _written(self, future: "asyncio.Future[None]") -> None:
        try:
            future.result()
        except StoreError as error:
            if not self._complained:
                self._complained = True
                message = f"{error} What is on screen can still be copied."
                self._workspace.emit(Notice(message, "error"))

    def _save(self, database: Database, conversation: Conversation, changed: set[str]) -> None:
        self._unsaved |= changed
        conversations.save(database, conversation, self._unsaved)
        self._unsaved.clear()
        self._complained = False

    def _append(self, database: Database, turn_id: str, pieces: Sequence[Piece]) -> None:
        waiting = self._pieces.setdefault(turn_id, [])
        waiting += pieces
        conversations.append(database, self.conversation.id, turn_id, waiting)
        del self._pieces[turn_id]
