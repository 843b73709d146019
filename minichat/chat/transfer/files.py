"""Exporting a conversation to a file, and importing one."""

import io
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from minichat.chat.transfer.archive import FORMAT, Shareable, files_of, map_strings, write_json
from minichat.config.home import find_home
from minichat.config.known_secrets import learn_keys_in
from minichat.config.values import not_one_of
from minichat.core.conversation import Conversation
from minichat.core.errors import MinichatError, StoreError, UsageError
from minichat.core.text import short_size, well_formed
from minichat.store import conversations, erasing
from minichat.store.blobs import Blobs
from minichat.store.database import Database

FORMATS = ("md", "json", "html")
IMPORT_LIMIT = 1_000_000_000
_SUFFIXES = {".json": "json", ".html": "html", ".htm": "html"}
_EXPECTED = "Give a JSON export of minichat, or a Chat Completions or Messages `messages` array."


class AlreadyThere(UsageError):
    """An export would replace a file, and that was not asked for."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} exists. Give another name, or add --force to replace it.")
        self.path = path


def export_text(conversation: Conversation, blobs: Blobs, format: str) -> Iterator[str]:
    if format not in FORMATS:
        raise UsageError(f"Unknown format: {not_one_of(format, FORMATS)}")
    learn_keys_in(find_home())
    shared = Shareable(conversation, blobs)
    if format == "json":
        return write_json(shared)
    if format == "md":
        from minichat.chat.transfer.export_markdown import write_markdown

        return write_markdown(shared)
    from minichat.chat.transfer.export_html import write_html

    return write_html(shared)


def export_to(
    conversation: Conversation, blobs: Blobs, path: Path, format: str | None, force: bool = False
) -> None:
    """The file appears whole or not at all, and only the user can read it.

    Raises AlreadyThere, unless `force` is set, even for a file that appears during the export.
    """
    pieces = export_text(conversation, blobs, format or _SUFFIXES.get(path.suffix.lower(), "md"))
    try:
        path = Path(os.path.expanduser(path))
        if path.exists() and not path.is_file():
            _write(path, pieces)  # a pipe or a device must not be replaced, and a folder fails
        elif path.exists() and not force:
            raise AlreadyThere(path)
        else:
            _write_whole(Path(os.path.realpath(path)), pieces, force)
    except FileExistsError:
        raise AlreadyThere(path) from None
    except OSError as error:
        raise UsageError(
            f"Can't write {path}: {error.strerror}. "
            "Name a file in a folder that exists, can be written to and has space."
        ) from None
    except StoreError as error:
        raise UsageError(str(error)) from None


def import_file(database: Database, blobs: Blobs, path: Path) -> str:
    """Add a file as a new conversation, and return its id. A refused file changes nothing."""
    try:
        conversation, contents = _read(_load(Path(os.path.expanduser(path))))
    except UsageError as error:
        raise UsageError(f"Can't import {path}. {error}") from None
    conversations.save(database, conversation, conversation.turns)
    try:
        _keep(database, blobs, conversation, contents)
    except BaseException:
        with suppress(MinichatError):
            erasing.delete(database, blobs, conversation.id)
        raise
    return conversation.id


def _write(path: Path, pieces: Iterator[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def _write_whole(path: Path, pieces: Iterator[str], force: bool) -> None:
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    partial.touch(mode=0o600, exist_ok=False)
    try:
        _write(partial, pieces)
        if force:
            partial.replace(path)
        else:
            _take_free_name(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _take_free_name(partial: Path, path: Path) -> None:
    try:
        os.link(partial, path)  # unlike a rename, this fails if the name is taken
    except OSError:
        # Either it is, and this fails too, or the disk has no links, as on a FAT memory stick.
        path.touch(mode=0o600, exist_ok=False)
        partial.replace(path)


def _load(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # which is zero for a pipe
            data = file.read(size or IMPORT_LIMIT + 1) if size <= IMPORT_LIMIT else b""
    except OSError as error:
        raise UsageError(f"{error.strerror}. Check the path and its permissions.") from None
    if max(size, len(data)) > IMPORT_LIMIT:
        limit = short_size(IMPORT_LIMIT)
        raise UsageError(f"It is over the limit of {limit}. Remove its largest attachments.")
    try:
        document = json.loads(data)
    except UnicodeDecodeError:
        raise UsageError("It is not UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"It is not valid JSON: {error}. {_EXPECTED}") from None
    return map_strings(document, lambda text: text if text.isascii() else well_formed(text))


def _read(document: Any) -> tuple[Conversation, dict[str, bytes]]:
    from minichat.chat.transfer.import_archive import read_archive
    from minichat.chat.transfer.import_messages import read_messages

    if isinstance(document, dict) and document.get("format") == FORMAT:
        return read_archive(document)
    if isinstance(document, list) or (isinstance(document, dict) and "messages" in document):
        return read_messages(document)
    raise UsageError(f"It holds no conversation. {_EXPECTED}")


def _keep(
    database: Database, blobs: Blobs, conversation: Conversation, contents: dict[str, bytes]
) -> None:
    # Saving notes the files of turns, but not the smaller copies that only past requests name.
    with database.writing() as db:
        conversations.note_uses(db, conversation.id, files_of(conversation))
    for data in contents.values():
        blobs.put(io.BytesIO(data))
