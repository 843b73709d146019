"""Importing whatever the user names: one chat, a backup, or ChatGPT's or Claude's whole export.

All take one way: `bundle` opens the path, `formats` finds and reads the chats, and this saves them.
"""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from minichat.attach.prepare import prepare_bytes
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.source import display_name
from minichat.attach.target import Target
from minichat.core.conversation import Conversation
from minichat.core.errors import MinichatError, UsageError
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.core.work import Work
from minichat.files.names import as_stored
from minichat.store import conversations, erasing
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.transfer.importing import message_tree
from minichat.transfer.importing.bundle import Bundle, open_bundle
from minichat.transfer.importing.formats import ImportEntry, Incoming, entries
from minichat.transfer.json_format import files_of

State = Literal["added", "extended", "known", "skipped"]


class ImportResult(Struct, frozen=True):
    """What became of one chat."""

    state: State
    name: str
    id: str = ""
    reason: str = ""  # why it was skipped
    done: float = 1  # the share of the whole import that is behind
    files_lacking: int = 0


def import_all(database: Database, blobs: Blobs, path: Path) -> Iterator[ImportResult]:
    """Each chat is saved by itself, so an import that was stopped goes on when it is run again."""
    path = as_stored(Path(os.path.expanduser(path)))
    try:
        with ExitStack() as stack:
            bundle = open_bundle(path, stack)
            importer = _Importer(database, blobs, bundle)
            for number, entry in enumerate(entries(bundle)):
                result = importer.add(entry)
                if result.state == "skipped" and bundle.is_one_chat and number == 0:
                    raise UsageError(result.reason)  # the chat itself, not a note on it
                yield result
    except UsageError as error:
        raise UsageError("Can't import {path}. {reason}", path=path, reason=error.args[0]) from None


class _Importer:
    def __init__(self, database: Database, blobs: Blobs, bundle: Bundle) -> None:
        self._database = database
        self._blobs = blobs
        self._bundle = bundle
        self._lacking = 0  # files of the present chat

    def add(self, entry: ImportEntry) -> ImportResult:
        self._lacking = 0
        try:
            state, chat_id = self._store(entry.read())
        except UsageError as error:
            reason = error.args[0]
        except RecursionError:
            reason = phrase("Its data is nested too deeply.")
        else:
            return ImportResult(
                state, entry.name, chat_id, done=entry.done, files_lacking=self._lacking
            )
        return ImportResult("skipped", entry.name, reason=reason, done=entry.done)

    def _store(self, incoming: Incoming) -> tuple[State, str]:
        conversation = incoming.conversation
        chat_id, stored, known = self._place(conversation)
        if incoming.foreign:
            conversation = message_tree.build(incoming.foreign, known, self._attach)
        conversation.id = chat_id
        state = self._save(conversation, stored, known)
        try:
            # Also where the chat is known, since its files may have been lost.
            self._keep_files(conversation, incoming.contents)
        except BaseException:
            if state == "added":  # a new chat comes with its files or not at all
                with suppress(MinichatError):
                    erasing.delete(self._database, self._blobs, chat_id)
            raise
        return state, chat_id

    def _place(self, conversation: Conversation) -> tuple[str, Conversation | None, set[str]]:
        """The id to store it under, what is stored of it already, and the ids of those turns."""
        chat_id = conversation.id
        while found := conversations.outline(self._database, chat_id):
            stored, turn_ids = found
            if stored.cache_key == conversation.cache_key:
                return chat_id, stored, turn_ids
            # Another chat has that id. The next one is derived, so that a later import finds it.
            chat_id = message_tree.digest(chat_id, conversation.cache_key)[:10]
        return chat_id, None, set()

    def _save(
        self, conversation: Conversation, stored: Conversation | None, known: set[str]
    ) -> State:
        """A chat that is there gains the new turns. What the user did to it since stays."""
        new = {key: turn for key, turn in conversation.turns.items() if key not in known}
        if not stored:
            conversations.save(self._database, conversation, new)
            return "added"
        if not new:
            return "known"
        tip = conversation.tip if conversation.updated >= stored.updated else stored.tip
        grown = replace(stored, turns=new, tip=tip, updated=conversation.updated)
        conversations.write(self._database, [(stored, grown)])
        return "extended"

    def _keep_files(self, conversation: Conversation, contents: dict[str, bytes]) -> None:
        if not contents:
            return
        # Saving notes the files of turns, but not the smaller copies that only past requests name.
        with self._database.writing() as db:
            conversations.note_uses(db, conversation.id, files_of(conversation))
        for data in contents.values():
            self._blobs.put(io.BytesIO(data))

    def _attach(self, file: message_tree.ImportedFile) -> Attachment | None:
        if file.text:
            # Only the text is there, whatever the name's ending promises.
            sha256, size = self._blobs.put(io.BytesIO(file.text.encode()))
            return Attachment("text", display_name(file.name), "text/plain", sha256, size=size)
        member = self._bundle.file(file.id)
        if member:
            name = member.name if file.name == file.id else file.name
            conversion = Conversion(Target(), Room(), self._blobs, Work())
            with suppress(UsageError):
                return prepare_bytes(name, member.read(), conversion)
        self._lacking += 1
        return None
