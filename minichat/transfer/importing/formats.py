"""Telling what kind of export a bundle is, and reading its chats one by one."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.parts import Json
from minichat.core.text import one_line
from minichat.transfer.importing.api_history import read_messages
from minichat.transfer.importing.bundle import (
    READ_ERRORS,
    SUPPORTED,
    Bundle,
    Member,
    is_chat,
    items,
    lists_chats,
    load_json,
)
from minichat.transfer.importing.chatgpt import read_chatgpt
from minichat.transfer.importing.claude import read_claude
from minichat.transfer.importing.message_tree import ForeignChat, digest, identity, text_of
from minichat.transfer.importing.minichat_json import read_archive
from minichat.transfer.json_format import FORMAT
from minichat.wire.loose import as_object, as_objects

_CHAT_LIST = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_FILE_NAMES = "conversation_asset_file_names.json"
_OWN_START = re.compile(rb'"format"\s*:\s*"minichat"')
_ID = re.compile(r"[a-z0-9]{1,64}")


class Incoming(Struct, frozen=True):
    """A chat that has been read and checked. Its id is the one that it would like to have."""

    conversation: Conversation
    contents: dict[str, bytes] = {}  # the files that were embedded, by hash
    # Another client's messages. They become turns once it is known which are stored already.
    foreign: ForeignChat | None = None


class Entry(Struct, frozen=True):
    """One chat of a bundle, not yet read."""

    name: str
    read: Callable[[], Incoming]  # raises UsageError
    done: float = 1  # the share of the bundle that is behind once it is read


def entries(bundle: Bundle) -> Iterator[Entry]:
    documents = bundle.documents
    lists = [member for member in documents if _CHAT_LIST.fullmatch(member.name)]
    entries_in: Callable[[Member], Iterator[Entry]]
    if bundle.is_one_chat:
        entries_in = _single_chat
    elif any(map(lists_chats, lists)):
        documents = lists
        entries_in = partial(_listed_chats, file_names=_file_names(bundle))
    elif len(documents) == 1 and lists_chats(documents[0]):
        entries_in = partial(_listed_chats, file_names={})
    elif any(map(_is_own, documents)):
        entries_in = _backed_up_chat
    else:
        raise UsageError(
            "It holds no chats that minichat can read. {supported}", supported=SUPPORTED
        )
    total = sum(member.size for member in documents) or 1
    behind = 0
    for member in documents:
        for entry in entries_in(member):
            yield replace(entry, done=(behind + entry.done * member.size) / total)
        behind += member.size


def _single_chat(member: Member) -> Iterator[Entry]:
    yield Entry(member.name, partial(_read_single, member))


def _backed_up_chat(member: Member) -> Iterator[Entry]:
    yield Entry(member.name, partial(_read_backed_up, member))


def _listed_chats(member: Member, file_names: Json) -> Iterator[Entry]:
    number = 0
    try:
        with member.open() as file:
            for number, item in enumerate(items(file), 1):
                title = text_of(as_object(item).get("title") or as_object(item).get("name"))
                untitled = phrase("{name}, chat {number}", name=member.name, number=number)
                read = partial(_read_foreign, item, file_names)
                yield Entry(one_line(title, 60) or untitled, read, file.tell() / member.size)
    except (ValueError, *READ_ERRORS):
        reason = phrase(
            "It is damaged or cut short after {number:,} chats. Download it again.", number=number
        )
        yield _skipped(member.name, reason)


def _skipped(name: str, reason: str) -> Entry:
    def refuse() -> Incoming:
        raise UsageError(reason)

    return Entry(name, refuse)


def _read_single(member: Member) -> Incoming:
    """It gets a new id, so it is added even if it is there already."""
    document = load_json(member)
    if as_object(document).get("format") == FORMAT:
        return Incoming(*read_archive(document))
    messages = as_object(document).get("messages", document)
    if messages == [] or any("role" in message for message in as_objects(messages)):
        return Incoming(*read_messages(document))
    raise UsageError(
        "It holds no conversation that minichat can read. {supported}", supported=SUPPORTED
    )


def _read_backed_up(member: Member) -> Incoming:
    """It keeps its id, by which it is recognised if it is there already."""
    document = as_object(load_json(member))
    if document.get("format") != FORMAT:
        raise UsageError("It is not a JSON export of minichat.")
    conversation, contents = read_archive(document)
    own_id = text_of(document["conversation"].get("id"))
    conversation.id = own_id if _ID.fullmatch(own_id) else digest(own_id)[:10]
    return Incoming(conversation, contents)


def _read_foreign(item: Any, file_names: Json) -> Incoming:
    if not is_chat(item):
        raise UsageError("It has no list of messages.")
    chat = read_chatgpt(item, file_names) if "mapping" in item else read_claude(item)
    return Incoming(identity(chat), foreign=chat)


def _file_names(bundle: Bundle) -> Json:
    for member in bundle.documents:
        if member.name == _FILE_NAMES:
            with suppress(UsageError):
                return as_object(load_json(member))
    return {}


def _is_own(member: Member) -> bool:
    with suppress(*READ_ERRORS), member.open() as file:
        # A formatter that sorts keys puts the format after the attachments, and UTF-16 has zeros.
        return bool(_OWN_START.search(file.read(1 << 20).replace(b"\0", b"")))
    return False
