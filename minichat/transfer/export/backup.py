"""Exporting every conversation into one folder, which `import` reads again."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from minichat.config.home import find_home
from minichat.config.known_secrets import learn_keys_in
from minichat.core.errors import MinichatError, UsageError
from minichat.store import conversations, history
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.transfer.export.files import AlreadyThere, export_text, file_name, write_export
from minichat.wording.problems import explain


class Written(Struct, frozen=True):
    entry: history.Entry
    done: float  # the share of all chats that is behind
    fault: str = ""  # why it has no file


def export_all(
    database: Database, blobs: Blobs, folder: Path, format: str, *, force: bool, reasoning: bool
) -> Iterator[Written]:
    """One file for each chat, named by its title and id. A chat that fails stops no other."""
    folder = Path(os.path.expanduser(folder))
    entries = history.newest(database)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        earlier = {path.stem.rpartition(" ")[2]: path for path in folder.glob(f"* *.{format}")}
    except OSError as error:
        raise UsageError(
            "Can't make the folder {folder}: {reason}. Name another with -o.",
            folder=folder,
            reason=error.strerror,
        ) from None
    taken = next((earlier[entry.id] for entry in entries if entry.id in earlier), None)
    if taken and not force:
        raise AlreadyThere(taken)
    learn_keys_in(find_home())
    for number, entry in enumerate(entries, 1):
        try:
            conversation = conversations.read(database, entry.id)
            # A chat that was renamed keeps its file, so that the folder holds it once.
            name = file_name(conversation, f" {entry.id}.{format}", keys_known=True)
            path = earlier.get(entry.id, folder / name)
            pieces = export_text(conversation, blobs, format, reasoning=reasoning, keys_known=True)
            write_export(path, pieces, force=force)
        except MinichatError as error:
            yield Written(entry, number / len(entries), explain(error))
        else:
            yield Written(entry, number / len(entries))
