"""Telling what kind of export a bundle is, and reading its chats one by one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.text import one_line
from minichat.transfer.importing.api_history import read_messages
from minichat.transfer.importing.bundle import (
    READ_ERRORS,
    SUPPORTED,
    Bundle,
    Member,
    found_near_start,
    is_chat,
    is_own_export,
    items,
    lists_chats,
    load_json,
)
from minichat.transfer.importing.chatgpt import ChatGptFiles, read_chatgpt
from minichat.transfer.importing.claude import read_claude
from minichat.transfer.importing.message_tree import ForeignChat, digest, identity, text_of
from minichat.transfer.importing.minichat_json import read_archive
from minichat.transfer.json_format import FORMAT
from minichat.wire.loose import as_object, as_objects

_FILE_NAMES = "conversation_asset_file_names.json"
_LIBRARY = "library_files.json"
_NOT_CHATS = ("projects.json", "memories.json")  # of Claude's export
_FOREIGN_KEYS = rb'"(mapping|chat_messages)"\s*:'
_ID = re.compile(r"[a-z0-9]{1,64}")


class Incoming(Struct, frozen=True):
    """A chat that has been read and checked. Its id is the one that it would like to have."""

    conversation: Conversation
    contents: dict[str, bytes] = {}  # the files that were embedded, by hash
    # Another client's messages. They become turns once it is known which are stored already.
    foreign: ForeignChat | None = None


class ImportEntry(Struct, frozen=True):
    """One chat of a bundle, not yet read."""

    name: str
    read: Callable[[], Incoming]  # raises UsageError
    done: float = 1  # the share of the bundle that is behind once it is read


def entries(bundle: Bundle) -> Iterator[ImportEntry]:
    """Its chats, and then whatever else it holds that the user would miss, as refused entries."""
    reader = _Reader(bundle)
    documents, entries_in = reader.plan()
    total = sum(member.size for member in documents) or 1
    behind = 0
    for member in documents:
        for entry in entries_in(member):
            yield replace(entry, done=(behind + entry.done * member.size) / total)
        behind += member.size
    yield from reader.leftovers()


class _Reader:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._unreadable: list[ImportEntry] = []
        self._left_out: Counter[str] = Counter()  # kinds of content, with how many chats had them
        names = {}
        for document in self._side_files(_FILE_NAMES):
            names.update(as_object(document))
        library = [row for document in self._side_files(_LIBRARY) for row in as_objects(document)]
        self._files = ChatGptFiles(names, library)

    def plan(self) -> tuple[list[Member], Callable[[Member], Iterator[ImportEntry]]]:
        """The files that hold chats, and how to find the chats in one of them."""
        documents = self._bundle.documents
        lists = [member for member in documents if member.is_chat_list]
        if self._bundle.is_one_chat:
            return documents, partial(_whole_file, self._read_single)
        if any(map(lists_chats, lists)):
            return lists, self._listed_chats
        if len(documents) == 1 and lists_chats(documents[0]):
            return documents, self._listed_chats
        if any(
            is_own_export(member) or found_near_start(member, _FOREIGN_KEYS) for member in documents
        ):
            return documents, partial(_whole_file, self._read_one_of_many)
        if self._bundle.damaged:
            raise UsageError(
                "{name} is damaged or cut short. Download it again.", name=self._bundle.damaged[0]
            )
        for member in documents:
            _refuse_manifest(member)
        raise UsageError(
            "It holds no chats that minichat can read. {supported}", supported=SUPPORTED
        )

    def leftovers(self) -> Iterator[ImportEntry]:
        for name in self._bundle.damaged:
            yield _skipped(name, phrase("The ZIP file is damaged or cut short. Download it again."))
        for name in _NOT_CHATS:
            if any(self._side_files(name)):
                yield _skipped(name, phrase("Only chats are imported."))
        yield from self._unreadable
        if count := self._files.unclaimed():
            reason = phrase("Files that belong to no chat in the export: {count:,}.", count=count)
            yield _skipped(_LIBRARY, reason)
        for kind, count in self._left_out.items():
            reason = phrase("Chats that were imported without them: {count:,}.", count=count)
            yield _skipped(kind, reason)

    def _side_files(self, name: str) -> Iterator[Any]:
        """An export in several ZIP files may have one in each."""
        for member in self._bundle.documents:
            if member.name == name:
                try:
                    yield load_json(member)
                except UsageError:
                    reason = phrase("It is damaged or cut short. Download it again.")
                    self._unreadable.append(_skipped(name, reason))

    def _listed_chats(self, member: Member) -> Iterator[ImportEntry]:
        number = 0
        try:
            with member.open() as file:
                for number, item in enumerate(items(file), 1):
                    title = text_of(as_object(item).get("title") or as_object(item).get("name"))
                    untitled = phrase("{name}, chat {number}", name=member.name, number=number)
                    read = partial(self._read_foreign, item)
                    yield ImportEntry(
                        one_line(title, 60) or untitled, read, file.tell() / member.size
                    )
        except (ValueError, *READ_ERRORS):
            reason = phrase(
                "It is damaged or cut short after {number:,} chats. Download it again.",
                number=number,
            )
            yield _skipped(member.name, reason)

    def _read_single(self, member: Member) -> Incoming:
        """One of ours, or a message array, gets a new id, and is added even if it is there."""
        document = load_json(member)
        if as_object(document).get("format") == FORMAT:
            return Incoming(*read_archive(document))
        if is_chat(document):
            return self._read_foreign(document)
        messages = as_object(document).get("messages", document)
        if messages == [] or any("role" in message for message in as_objects(messages)):
            return Incoming(*read_messages(document))
        _refuse_manifest(member)
        raise UsageError(
            "It holds no conversation that minichat can read. {supported}", supported=SUPPORTED
        )

    def _read_one_of_many(self, member: Member) -> Incoming:
        """It keeps its id, by which it is recognised if it is there already."""
        document = as_object(load_json(member))
        if is_chat(document):
            return self._read_foreign(document)
        if document.get("format") != FORMAT:
            raise UsageError("It is not a JSON export of minichat.")
        conversation, contents = read_archive(document)
        own_id = text_of(document["conversation"].get("id"))
        conversation.id = own_id if _ID.fullmatch(own_id) else digest(own_id)[:10]
        return Incoming(conversation, contents)

    def _read_foreign(self, item: Any) -> Incoming:
        if not is_chat(item):
            raise UsageError("It has no list of messages.")
        chat = read_chatgpt(item, self._files) if "mapping" in item else read_claude(item)
        self._left_out.update(chat.left_out)
        return Incoming(identity(chat), foreign=chat)


def _whole_file(read: Callable[[Member], Incoming], member: Member) -> Iterator[ImportEntry]:
    yield ImportEntry(member.name, partial(read, member))


def _skipped(name: str, reason: str) -> ImportEntry:
    def refuse() -> Incoming:
        raise UsageError(reason)

    return ImportEntry(name, refuse)


def _refuse_manifest(member: Member) -> None:
    if found_near_start(member, rb'"data_files"\s*:') and found_near_start(
        member, rb'"export_url"\s*:'
    ):
        raise UsageError(
            "{name} only lists the files of Claude's export. Open each export_url in your "
            "browser, save the ZIP files in one folder, and import that folder.",
            name=member.name,
        )
