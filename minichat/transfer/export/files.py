"""Exporting a conversation to a file."""

import os
from collections.abc import Iterator
from pathlib import Path

from minichat.config.home import find_home
from minichat.config.known_secrets import learn_keys_in
from minichat.config.values import not_one_of
from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError, UsageError
from minichat.core.language import phrase
from minichat.core.text import one_line
from minichat.store.blobs import Blobs
from minichat.system.atomic import write_atomically
from minichat.transfer.json_format import Shareable, shareable_title, without_reasoning, write_json

FORMATS = ("md", "json", "html")
_SUFFIXES = {".json": "json", ".html": "html", ".htm": "html"}
_TYPED_SUFFIXES = (".md", ".markdown", ".txt", *_SUFFIXES)
_NO_REASONING = "--no-reasoning"
_NAME_BYTES = 150  # with an id and an ending, well within what any file system takes


class AlreadyThere(UsageError):
    """An export would replace a file, and that was not asked for."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            phrase("{path} exists. Give another name, or add --force to replace it.", path=path)
        )
        self.path = path


def file_name(conversation: Conversation, ending: str, *, keys_known: bool = False) -> str:
    """The title, as a name that is safe on every system and that no command takes for a flag."""
    from pathvalidate import sanitize_filename

    if not keys_known:
        learn_keys_in(find_home())
    title = one_line(shareable_title(conversation)).removesuffix("…")
    title = title.encode()[:_NAME_BYTES].decode(errors="ignore")
    title = " ".join(sanitize_filename(title, " ", "universal").split()).strip(" .-~")
    # Stripping may have bared a name that Windows reserves, such as CON.
    return str(sanitize_filename((title or "Untitled") + ending, platform="universal"))


def export_text(
    conversation: Conversation,
    blobs: Blobs,
    format: str,
    *,
    reasoning: bool = True,
    keys_known: bool = False,
) -> Iterator[str]:
    """`keys_known` spares reading the settings for the keys to hide, which is slow for a backup."""
    if format not in FORMATS:
        raise UsageError("Unknown format: {reason}", reason=not_one_of(format, FORMATS))
    if not keys_known:
        learn_keys_in(find_home())
    if not reasoning:
        conversation = without_reasoning(conversation)
    shared = Shareable(conversation, blobs)
    if format == "json":
        return write_json(shared)
    if format == "md":
        from minichat.transfer.export.markdown import write_markdown

        return write_markdown(shared)
    from minichat.transfer.export.html import write_html

    return write_html(shared)


def export_to(
    conversation: Conversation,
    blobs: Blobs,
    path: Path,
    format: str | None,
    *,
    force: bool = False,
    reasoning: bool = True,
) -> None:
    """Without a format, the path's suffix chooses one."""
    format = format or _SUFFIXES.get(path.suffix.lower(), "md")
    write_export(path, export_text(conversation, blobs, format, reasoning=reasoning), force=force)


def write_export(path: Path, pieces: Iterator[str], *, force: bool) -> None:
    """The file appears whole or not at all, and only the user can read it.

    Raises AlreadyThere, unless `force` is set, even for a file that appears during the export.
    """
    chunks = (piece.encode() for piece in pieces)
    try:
        path = Path(os.path.expanduser(path))
        if path.exists() and not path.is_file():
            # A pipe or a device must not be replaced, and a folder fails here.
            with path.open("wb") as file:
                file.writelines(chunks)
        elif path.exists() and not force:
            raise AlreadyThere(path)
        else:
            write_atomically(path, chunks, overwrite=force)
    except FileExistsError:
        raise AlreadyThere(path) from None
    except OSError as error:
        raise UsageError(
            "Can't write {path}: {reason}. Name a file in a folder that exists, "
            "can be written to and has space.",
            path=path,
            reason=error.strerror,
        ) from None
    except StoreError as error:
        raise UsageError(error.args[0]) from None


def export_as_typed(
    conversation: Conversation, blobs: Blobs, folder: Path, typed: str, *, force: bool = False
) -> Path:
    """Do what `/export` was given: a name, a format alone or nothing, and perhaps --no-reasoning.

    Raises AlreadyThere for a file that needs `force`.
    """
    if not conversation.turns:
        raise UsageError("There is nothing to export yet. Send a message first.")
    words = typed.split(" ")
    name = " ".join(word for word in words if word != _NO_REASONING).strip() or "md"
    if name.lower() in FORMATS:
        path = folder / file_name(conversation, f".{name.lower()}")
    else:
        path = folder / os.path.expanduser(name.strip("'\""))
    if path.suffix.lower() not in _TYPED_SUFFIXES:
        raise UsageError("The name must end in .md, .html or .json, which chooses the format.")
    export_to(conversation, blobs, path, None, force=force, reasoning=_NO_REASONING not in words)
    return path
