"""Importing a file that holds one conversation."""

import io
import json
from contextlib import suppress
from typing import Any

from minichat.core.conversation import Conversation
from minichat.core.errors import MinichatError, UsageError
from minichat.core.language import phrase
from minichat.core.text import short_size, well_formed
from minichat.store import conversations, erasing
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.transfer.importing.api_history import read_messages
from minichat.transfer.importing.bundle import Member
from minichat.transfer.importing.minichat_json import read_archive
from minichat.transfer.json_format import FORMAT, files_of, map_strings
from minichat.wire.loose import as_object, as_objects

IMPORT_LIMIT = 1_000_000_000
SUPPORTED = phrase(
    "Give a JSON export or a backup of minichat, an export of ChatGPT or Claude (the ZIP file, "
    "its folder or its conversations.json), or a Chat Completions or Messages `messages` array."
)


def import_member(database: Database, blobs: Blobs, member: Member) -> str:
    """Add a file as a new conversation, and return its id. A refused file changes nothing."""
    conversation, contents = _read(load_json(member))
    conversations.save(database, conversation, conversation.turns)
    try:
        keep_files(database, blobs, conversation, contents)
    except BaseException:
        with suppress(MinichatError):
            erasing.delete(database, blobs, conversation.id)
        raise
    return conversation.id


def load_json(member: Member) -> Any:
    if member.size > IMPORT_LIMIT:
        limit = short_size(IMPORT_LIMIT)
        raise UsageError(
            "It is over the limit of {limit}. Remove its largest attachments.", limit=limit
        )
    try:
        document = json.loads(member.read(IMPORT_LIMIT))
    except UnicodeDecodeError:
        raise UsageError("It is not UTF-8 text. {supported}", supported=SUPPORTED) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(
            "It is not valid JSON: {error}. {supported}", error=error, supported=SUPPORTED
        ) from None
    return map_strings(document, lambda text: text if text.isascii() else well_formed(text))


def keep_files(
    database: Database, blobs: Blobs, conversation: Conversation, contents: dict[str, bytes]
) -> None:
    # Saving notes the files of turns, but not the smaller copies that only past requests name.
    with database.writing() as db:
        conversations.note_uses(db, conversation.id, files_of(conversation))
    for data in contents.values():
        blobs.put(io.BytesIO(data))


def _read(document: Any) -> tuple[Conversation, dict[str, bytes]]:
    if as_object(document).get("format") == FORMAT:
        return read_archive(document)
    messages = as_object(document).get("messages", document)
    if messages == [] or any("role" in message for message in as_objects(messages)):
        return read_messages(document)
    raise UsageError(
        "It holds no conversation that minichat can read. {supported}", supported=SUPPORTED
    )
