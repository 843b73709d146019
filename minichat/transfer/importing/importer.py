"""Importing whatever the user names: one chat, a backup, or ChatGPT's or Claude's whole export."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from minichat.attach.prepare import prepare_bytes
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.source import display_name
from minichat.attach.target import Target
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.parts import Attachment, Json
from minichat.core.text import one_line
from minichat.core.work import Work
from minichat.files.names import as_stored
from minichat.store import conversations
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.transfer.importing import message_tree
from minichat.transfer.importing.bundle import READ_ERRORS, Bundle, Member, items, member_at
from minichat.transfer.importing.chatgpt import read_chatgpt
from minichat.transfer.importing.claude import read_claude
from minichat.transfer.importing.minichat_json import read_archive
from minichat.transfer.importing.single_file import (
    IMPORT_LIMIT,
    SUPPORTED,
    import_member,
    keep_files,
    load_json,
)
from minichat.transfer.json_format import FORMAT
from minichat.wire.loose import as_object

_CHAT_LIST = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_FILE_NAMES = "conversation_asset_file_names.json"
_OWN_START = re.compile(rb'"format"\s*:\s*"minichat"')
_ID = re.compile(r"[a-z0-9]{1,64}")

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
            source = _open(path, stack)
            if isinstance(source, Member):
                yield ImportResult("added", source.name, import_member(database, blobs, source))
            else:
                yield from _Importer(database, blobs, source).run()
    except UsageError as error:
        raise UsageError("Can't import {path}. {reason}", path=path, reason=error.args[0]) from None


def _open(path: Path, stack: ExitStack) -> Bundle | Member:
    """A package of many chats, or the one file of a single chat."""
    try:
        if path.is_dir():
            return Bundle.of_folder(path)
        member, folder = member_at(path), path.parent if path.is_file() else None
        if not folder:  # a pipe, which can be read only once
            with path.open("rb") as pipe:
                data = pipe.read(IMPORT_LIMIT + 1)
            member = Member(path.name, len(data), partial(io.BytesIO, data))
        file = stack.enter_context(member.open())
        if file.read(4) in (b"PK\3\4", b"PK\5\6"):
            return Bundle.of_zip(stack.enter_context(zipfile.ZipFile(file)))
        return Bundle.of_file(member, folder) if _lists_chats(member) else member
    except zipfile.BadZipFile:
        raise UsageError("The ZIP file is damaged or cut short. Download it again.") from None
    except OSError as error:
        raise UsageError(
            "{reason}. Check the path and its permissions.", reason=error.strerror
        ) from None


def _lists_chats(member: Member) -> bool:
    with suppress(ValueError, *READ_ERRORS), member.open() as file:
        return any(map(_is_chat, islice(items(file), 20)))
    return False


def _is_chat(item: object) -> bool:
    return not as_object(item).keys().isdisjoint(("mapping", "chat_messages"))


class _Importer:
    def __init__(self, database: Database, blobs: Blobs, package: Bundle) -> None:
        self._database, self._blobs, self._package = database, blobs, package
        self._file_names: Json = {}
        self._lacking = 0

    def run(self) -> Iterator[ImportResult]:
        documents = self._package.documents
        lists = [m for m in documents if _CHAT_LIST.fullmatch(m.name)]
        if any(map(_lists_chats, lists)):
            documents, read = lists, self._chats_in
        elif len(documents) == 1 and _lists_chats(documents[0]):
            read = self._chats_in
        elif any(map(_is_own, documents)):
            read = self._backup_in
        else:
            raise UsageError(
                "It holds no chats that minichat can read. {supported}", supported=SUPPORTED
            )
        for member in self._package.documents:
            if member.name == _FILE_NAMES:
                with suppress(UsageError):
                    self._file_names = as_object(load_json(member))
        total, behind = sum(member.size for member in documents) or 1, 0
        for member in documents:
            for outcome in read(member):
                yield replace(outcome, done=(behind + outcome.done * member.size) / total)
            behind += member.size

    def _chats_in(self, member: Member) -> Iterator[ImportResult]:
        number = 0
        try:
            with member.open() as file:
                for number, item in enumerate(items(file), 1):
                    title = as_object(item).get("title") or as_object(item).get("name")
                    name = one_line(message_tree.text_of(title), 60) or phrase(
                        "{name}, chat {number}", name=member.name, number=number
                    )
                    outcome = self._tried(name, partial(self._foreign, item))
                    yield replace(outcome, done=file.tell() / member.size)
        except (ValueError, *READ_ERRORS):
            reason = phrase(
                "It is damaged or cut short after {number:,} chats. Download it again.",
                number=number,
            )
            yield ImportResult("skipped", member.name, reason=reason)

    def _backup_in(self, member: Member) -> Iterator[ImportResult]:
        yield self._tried(member.name, partial(self._own, member))

    def _tried(self, name: str, add: Callable[[], tuple[State, str]]) -> ImportResult:
        self._lacking = 0
        try:
            state, conversation_id = add()
        except UsageError as error:
            return ImportResult("skipped", name, reason=error.args[0])
        except RecursionError:
            return ImportResult("skipped", name, reason=phrase("Its data is nested too deeply."))
        return ImportResult(state, name, conversation_id, files_lacking=self._lacking)

    def _foreign(self, item: Any) -> tuple[State, str]:
        if not _is_chat(item):
            raise UsageError("It has no list of messages.")
        chat = read_chatgpt(item, self._file_names) if "mapping" in item else read_claude(item)
        place, stored, known = self._place(message_tree.identity(chat))
        conversation = message_tree.build(chat, known, self._attach)
        return self._save(replace(conversation, id=place), stored, known)

    def _own(self, member: Member) -> tuple[State, str]:
        document = as_object(load_json(member))
        if document.get("format") != FORMAT:
            raise UsageError("It is not a JSON export of minichat.")
        conversation, contents = read_archive(document)
        own_id = message_tree.text_of(document["conversation"].get("id"))
        conversation.id = own_id if _ID.fullmatch(own_id) else message_tree.digest(own_id)[:10]
        conversation.id, stored, known = self._place(conversation)
        saved = self._save(conversation, stored, known)
        if contents:  # also where the chat is known, since its files may have been lost
            keep_files(self._database, self._blobs, conversation, contents)
        return saved

    def _place(self, conversation: Conversation) -> tuple[str, Conversation | None, set[str]]:
        """The id to store it under, what is stored of it already, and the ids of those turns."""
        place = conversation.id
        while True:
            found = conversations.outline(self._database, place)
            if not found:
                return place, None, set()
            if found[0].cache_key == conversation.cache_key:
                return place, *found
            place = message_tree.digest(place, conversation.cache_key)[
                :10
            ]  # another chat has that id

    def _save(
        self, conversation: Conversation, stored: Conversation | None, known: set[str]
    ) -> tuple[State, str]:
        """A chat that is there gains the new turns. What the user did to it since stays."""
        new = {key: turn for key, turn in conversation.turns.items() if key not in known}
        if stored and not new:
            return "known", stored.id
        if stored:
            tip = conversation.tip if conversation.updated >= stored.updated else stored.tip
            grown = replace(stored, turns=new, tip=tip, updated=conversation.updated)
            conversations.write(self._database, [(stored, grown)])
        else:
            conversations.save(self._database, conversation, new)
        return "extended" if stored else "added", conversation.id

    def _attach(self, file: message_tree.ImportedFile) -> Attachment | None:
        if file.text:
            # Only the text is there, whatever the name's ending promises.
            sha256, size = self._blobs.put(io.BytesIO(file.text.encode()))
            name = display_name(file.name)
            return Attachment("text", name, "text/plain", sha256, size=size)
        member = self._package.file(file.id)
        if member:
            name = member.name if file.name == file.id else file.name
            with suppress(UsageError):
                return prepare_bytes(
                    name, member.read(), Conversion(Target(), Room(), self._blobs, Work())
                )
        self._lacking += 1
        return None


def _is_own(member: Member) -> bool:
    with suppress(*READ_ERRORS), member.open() as file:
        # A formatter that sorts keys puts the format after the attachments.
        return bool(_OWN_START.search(file.read(1 << 20).replace(b"\0", b"")))
    return False
