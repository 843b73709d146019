"""Keeps one conversation on disk as it happens, and catches up after a write has failed."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal

from msgspec.structs import replace

from minichat.chat.workspace import Workspace
from minichat.core.builder import Piece
from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError
from minichat.store import conversations
from minichat.store.conversations import Change
from minichat.store.database import Database
from minichat.store.faults import Deleted
from minichat.store.merging import frozen, merged


class Saver:
    """Follows a conversation, and writes what differs from the last time that it looked.

    It owns the writes that are still to be made. A background write that fails is tried again
    with the next one. `on_trouble` hears of it once, and once of the chat being `Deleted`.
    """

    def __init__(
        self,
        workspace: Workspace,
        conversation: Conversation,
        on_trouble: Callable[[StoreError], None],
        *,
        keep: bool = True,
    ) -> None:
        self._keeps = keep and workspace.save
        self._workspace = workspace
        self.conversation = conversation
        self._on_trouble = on_trouble
        self.deleted = False
        self._complained = False
        self._reading = asyncio.Lock()
        self._own: set[str] = set()  # the turns that this process wrote
        loaded = workspace.database.last_read.pop(conversation.id, None) if keep else None
        fields, turn_ids = conversation, frozenset[str]()
        # One that was created at another time is a different chat under the same id.
        is_stored = loaded is not None and loaded[0].created == conversation.created
        if loaded and is_stored:
            fields, turn_ids = loaded
        self._seen = _as_loaded(conversation, fields, turn_ids)
        self._backlog = _Backlog(conversation.id, stored=is_stored)

    def touch(self) -> None:
        """Save whatever has changed, turns included. An empty chat leaves no trace."""
        if not self._keeps or self.deleted or not self.conversation.turns:
            return
        before, after = self._change_to(self.conversation)
        if before != after:
            self._seen = after
            self._in_background(self._backlog.save, (before, after))

    async def save(self, proposed: Conversation) -> None:
        """Save a changed copy of the conversation. The owner then makes the same change.

        If this raises, `Deleted` or another StoreError, the change is forgotten.
        """
        if self._keeps:
            change = self._change_to(proposed)
            try:
                await self._workspace.stored(self._backlog.save_or_forget, change)
            except Deleted:
                self.deleted = True
                raise
            self._seen = merged(*change, self._seen)

    def append(self, turn_id: str, pieces: Sequence[Piece]) -> None:
        """Add to a live turn."""
        if not self.deleted:
            self._in_background(self._backlog.append, turn_id, pieces)

    def write(self, job: Callable[..., None], *arguments: Any) -> None:
        """Run another function of the database in the background, such as saving the draft."""
        self._in_background(self._backlog.run, job, arguments)

    async def news(self) -> Conversation | Literal["deleted"] | None:
        """The conversation with what other processes did, or None if they did nothing.

        The owner must take it over before its next `await` (see `merging.adopt`): from here on,
        whatever differs from it counts as this process's change.
        """
        if not self._keeps:
            return None
        async with self._reading:
            asked = self._seen
            try:
                stored = await self._workspace.stored(self._backlog.read, asked, set(self._own))
            except Deleted:
                self.deleted = True
                return "deleted"
            if stored == asked:
                return None
            # The conversation may have changed here while the disk was being read.
            self._seen = merged(asked, self._seen, stored)
            return frozen(merged(asked, self.conversation, stored))

    async def flush(self) -> None:
        """Save everything, also what failed before. Raises a StoreError if something is unsaved."""
        self.touch()
        if self._keeps:
            await self._workspace.stored(self._backlog.flush)

    def _change_to(self, conversation: Conversation) -> Change:
        seen = self._seen.turns
        self._own.update(key for key, turn in conversation.turns.items() if seen.get(key) != turn)
        return self._seen, frozen(conversation)

    def _in_background(self, job: Callable[..., None], *arguments: Any) -> None:
        if self._keeps:
            self._workspace.stored(job, *arguments).add_done_callback(self._written)

    def _written(self, future: "asyncio.Future[None]") -> None:
        try:
            future.result()
        except Deleted as error:
            if not self.deleted:
                self.deleted = True
                self._on_trouble(error)
        except StoreError as error:
            if not self._complained:
                self._complained = True
                self._on_trouble(error)
        else:
            if not self._backlog.waiting:
                self._complained = False


def _as_loaded(now: Conversation, fields: Conversation, ids: frozenset[str]) -> Conversation:
    """The conversation as it was read from disk, before flags and the like changed it."""
    loaded = replace(frozen(fields), turns={k: t for k, t in now.turns.items() if k in ids})
    if loaded.tip in loaded.turns and now.tip == loaded.newest_leaf(loaded.tip):
        loaded.tip = now.tip  # opening a chat at the end of its branch doesn't move the tip
    return loaded


class _Backlog:
    """The writes that have not succeeded yet. Its methods run in the store's thread."""

    def __init__(self, conversation_id: str, *, stored: bool) -> None:
        self._id = conversation_id
        self._stored = stored
        self._changes: list[Change] = []
        self._pieces: dict[str, list[Piece]] = {}
        self._jobs: deque[tuple[Callable[..., None], Sequence[Any]]] = deque()

    @property
    def waiting(self) -> bool:
        return bool(self._changes or self._pieces or self._jobs)

    def save(self, database: Database, change: Change) -> None:
        self._changes.append(change)
        self._catch_up(database)

    def save_or_forget(self, database: Database, change: Change) -> None:
        self._catch_up(database)
        self._write(database, [change])

    def append(self, database: Database, turn_id: str, pieces: Sequence[Piece]) -> None:
        self._pieces.setdefault(turn_id, []).extend(pieces)
        self._catch_up(database)

    def run(self, database: Database, job: Callable[..., None], arguments: Sequence[Any]) -> None:
        self._jobs.append((job, arguments))
        self._run_jobs(database)

    def flush(self, database: Database) -> None:
        with suppress(Deleted):
            self._catch_up(database)
        self._run_jobs(database)

    def read(self, database: Database, known: Conversation, own: set[str]) -> Conversation:
        """What will be on disk once the backlog is written."""
        if not self._stored:
            return known
        conversation = conversations.reload(database, known, own)
        for change in self._changes:
            conversation = merged(*change, conversation)
        return conversation

    def _write(self, database: Database, changes: Sequence[Change]) -> None:
        conversations.write(database, changes, may_create=not self._stored)
        self._stored = True

    def _catch_up(self, database: Database) -> None:
        try:
            if self._changes:
                self._write(database, self._changes)
                self._changes.clear()
            for turn_id in list(self._pieces):
                conversations.append(database, self._id, turn_id, self._pieces[turn_id])
                del self._pieces[turn_id]
        except Deleted:
            self._changes.clear()
            self._pieces.clear()
            raise

    def _run_jobs(self, database: Database) -> None:
        while self._jobs:
            job, arguments = self._jobs.popleft()
            try:
                job(database, *arguments)
            except StoreError:
                self._jobs.appendleft((job, arguments))
                raise
