"""The files of a whole export, zipped or not, and reading a huge JSON array item by item."""

import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from msgspec import Struct

from minichat.core.errors import UsageError
from minichat.core.text import short_size

LARGEST_ITEM = 100_000_000  # characters of one chat, or bytes of one of its files
# What a damaged, encrypted or oddly compressed archive raises.
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_CHUNK = 1 << 20
_GAP = re.compile(r"[\s,]*")
_FILE_ID = re.compile(r"file[-_][A-Za-z0-9]+")
_DEEPEST_FOLDER = 2


class Member(Struct, frozen=True):
    name: str  # without its folders
    size: int
    open: Callable[[], IO[bytes]]

    def read(self, limit: int = LARGEST_ITEM) -> bytes:
        if self.size > limit:
            raise UsageError(
                "{name} is over the limit of {limit}.", name=self.name, limit=short_size(limit)
            )
        try:
            with self.open() as file:
                return file.read(self.size)
        except READ_ERRORS as error:
            raise UsageError(
                "{name} can't be read: {error}.", name=self.name, error=error
            ) from None


class Bundle:
    """The JSON files that may hold chats, and the files that those chats refer to by id."""

    def __init__(self, documents: list[Member], others: Callable[[], Iterator[Member]]) -> None:
        self.documents = sorted(documents, key=lambda member: member.name)
        self._others = others

    @classmethod
    def of_zip(cls, archive: zipfile.ZipFile) -> "Bundle":
        members = [
            Member(PurePosixPath(info.filename).name, info.file_size, partial(archive.open, info))
            for info in archive.infolist()
            if not info.is_dir()
        ]
        return cls([member for member in members if _is_json(member.name)], lambda: iter(members))

    @classmethod
    def of_folder(cls, folder: Path) -> "Bundle":
        paths = [path for path in folder.iterdir() if _is_json(path.name) and path.is_file()]
        return cls([member_at(path) for path in paths], partial(_files_with_ids, folder))

    @classmethod
    def of_file(cls, member: Member, folder: Path | None) -> "Bundle":
        """One file out of an unpacked export. Its pictures may still lie beside it."""
        return cls([member], partial(_files_with_ids, folder) if folder else lambda: iter(()))

    def file(self, file_id: str) -> Member | None:
        return self._by_id.get(file_id)

    @cached_property
    def _by_id(self) -> dict[str, Member]:
        matches = ((_FILE_ID.match(member.name), member) for member in self._others())
        return {found[0]: member for found, member in matches if found}


def member_at(path: Path) -> Member:
    return Member(path.name, path.stat().st_size, lambda: path.open("rb"))


def items(file: IO[bytes]) -> Iterator[Any]:
    """The items of a JSON array, with one in memory at a time. Raises ValueError.

    Python's own decoder does the work, since it alone takes the halves of surrogate pairs
    that a browser leaves in text.
    """
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    reader = io.TextIOWrapper(file, encoding, "replace", newline="")
    decode = json.JSONDecoder(strict=False).raw_decode
    try:
        text, at = reader.read(_CHUNK).lstrip(), 1
        if not text.startswith("["):
            raise ValueError("not an array")
        while True:
            at = _GAP.match(text, at).end()  # type: ignore[union-attr]
            if text.startswith("]", at):
                return
            try:
                item, at = decode(text, at)
            except RecursionError:
                raise ValueError("nested too deeply") from None
            except ValueError:
                unread = len(text) - at
                more = reader.read(max(unread, _CHUNK)) if unread < LARGEST_ITEM else ""
                if not more:
                    raise
                text, at = text[at:] + more, 0
            else:
                yield item
    finally:
        reader.detach()  # or it would close the file


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json") and not name.startswith(".")


def _files_with_ids(folder: Path, depth: int = 0) -> Iterator[Member]:
    """No link is followed, so an unpacked export reaches nothing outside itself."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False) and depth < _DEEPEST_FOLDER:
            yield from _files_with_ids(Path(entry.path), depth + 1)
        elif _FILE_ID.match(entry.name) and entry.is_file(follow_symlinks=False):
            yield member_at(Path(entry.path))
