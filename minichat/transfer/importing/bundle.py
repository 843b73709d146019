"""The files of an export, be it a ZIP, a folder or one file, and reading their JSON."""

import io
import json
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from msgspec import Struct

from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.text import short_size, well_formed
from minichat.transfer.json_format import map_strings
from minichat.wire.loose import as_object

SUPPORTED = phrase(
    "Give a JSON export or a backup of minichat, an export of ChatGPT or Claude (the ZIP file, "
    "its folder or its conversations.json), or a Chat Completions or Messages `messages` array."
)
IMPORT_LIMIT = 1_000_000_000  # bytes of a file that is read whole
LARGEST_ITEM = 100_000_000  # characters of one chat, or bytes of one of its files
# What a damaged, encrypted or oddly compressed archive raises.
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_ZIP_STARTS = (b"PK\3\4", b"PK\5\6")  # the second is an empty one
_CHUNK = 1 << 20
_GAP = re.compile(r"[\s,]*")
_CHAT_LIST = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_FILE_ID = re.compile(r"file[-_][A-Za-z0-9]+")
_DEEPEST_FOLDER = 2
_DEEPEST_ZIP = 2  # a folder of downloads, the Privacy Portal's ZIP, and the export in that


class Member(Struct, frozen=True):
    name: str  # without its folders
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def is_chat_list(self) -> bool:
        """By its name."""
        return bool(_CHAT_LIST.fullmatch(self.name))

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

    def __init__(
        self,
        documents: list[Member],
        others: Callable[[], Iterable[Member]] = list,
        *,
        is_one_chat: bool = False,
    ) -> None:
        self.documents = sorted(documents, key=lambda member: member.name)
        self.is_one_chat = is_one_chat
        self.damaged: list[str] = []  # the ZIP files among its parts that can't be opened
        self._others = others  # a function, since a folder is only searched if a chat has files

    def file(self, file_id: str) -> Member | None:
        return self._by_id.get(file_id)

    @cached_property
    def _by_id(self) -> dict[str, Member]:
        matches = ((_FILE_ID.match(member.name), member) for member in self._others())
        return {found[0]: member for found, member in matches if found}


def open_bundle(path: Path, stack: ExitStack) -> Bundle:
    """`stack` closes the files that it keeps open."""
    try:
        if path.is_dir():
            paths = [each for each in path.iterdir() if _is_json(each.name) and each.is_file()]
            documents = [_member_at(each) for each in paths]
            folder = Bundle(documents, partial(_files_in, path, _FILE_ID.match))
            return _unwrapped(folder, _files_in(path, _is_zip), stack)
        member = _member_at(path) if path.is_file() else _piped(path)
        file = stack.enter_context(member.open())
        if file.read(4) in _ZIP_STARTS:
            members = _zipped(stack.enter_context(zipfile.ZipFile(file)))
            return _unwrapped(_bundle_of(members), members, stack)
        is_one_chat = not lists_chats(member)
        if path.is_file():  # it may be part of an unpacked export, with its pictures beside it
            beside = partial(_files_in, path.parent, _FILE_ID.match)
            return Bundle([member], beside, is_one_chat=is_one_chat)
        return Bundle([member], is_one_chat=is_one_chat)
    except zipfile.BadZipFile:
        raise UsageError("The ZIP file is damaged or cut short. Download it again.") from None
    except OSError as error:
        raise UsageError(
            "{reason}. Check the path and its permissions.", reason=error.strerror
        ) from None


def _unwrapped(outer: Bundle, members: Iterable[Member], stack: ExitStack) -> Bundle:
    """The export that is spread over the ZIP files among the members, if `outer` is none itself.

    OpenAI's Privacy Portal puts them in another ZIP, and Claude's are downloaded one by one.
    """
    if any(member.is_chat_list or is_own_export(member) for member in outer.documents):
        return outer
    damaged = []
    for _ in range(_DEEPEST_ZIP):
        inside = []
        for member in members:
            if not _is_zip(member.name):
                continue
            try:
                inside += _zipped(_open_zip(member, stack))
            except READ_ERRORS:
                damaged.append(member.name)
        if any(member.is_chat_list for member in inside):
            outer = _bundle_of(inside)
            break
        members = inside
    outer.damaged = damaged
    return outer


def _open_zip(member: Member, stack: ExitStack) -> zipfile.ZipFile:
    file = stack.enter_context(member.open())
    if isinstance(file, zipfile.ZipExtFile):
        # Inside another ZIP, each seek backwards would unpack it again from its start.
        if member.size > shutil.disk_usage(tempfile.gettempdir()).free:
            raise UsageError(
                "There is no room to unpack {name}. Unpack the ZIP file yourself, "
                "and import its folder.",
                name=member.name,
            )
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (the stack closes it)
        shutil.copyfileobj(file, copy)
        file = copy
    return stack.enter_context(zipfile.ZipFile(file))


def _bundle_of(members: list[Member]) -> Bundle:
    return Bundle([member for member in members if _is_json(member.name)], lambda: members)


def _zipped(archive: zipfile.ZipFile) -> list[Member]:
    return [
        Member(PurePosixPath(info.filename).name, info.file_size, partial(archive.open, info))
        for info in archive.infolist()
        if not info.is_dir()
    ]


def _piped(path: Path) -> Member:
    """A pipe can be read only once, so it is kept in memory."""
    with path.open("rb") as pipe:
        data = pipe.read(IMPORT_LIMIT + 1)
    return Member(path.name, len(data), partial(io.BytesIO, data))


def _member_at(path: Path) -> Member:
    return Member(path.name, path.stat().st_size, lambda: path.open("rb"))


def lists_chats(member: Member) -> bool:
    with suppress(ValueError, *READ_ERRORS), member.open() as file:
        return any(map(is_chat, islice(items(file), 20)))
    return False


def is_own_export(member: Member) -> bool:
    return found_near_start(member, rb'"format"\s*:\s*"minichat"')


def found_near_start(member: Member, pattern: bytes) -> bool:
    """A quick look at a JSON file. It goes far in, since a formatter may have sorted the keys."""
    with suppress(*READ_ERRORS), member.open() as file:
        start = file.read(1 << 20).replace(b"\0", b"")  # UTF-16 has a zero beside each letter
        return bool(re.search(pattern, start))
    return False


def is_chat(item: object) -> bool:
    """Whether it is one of ChatGPT's chats or one of Claude's."""
    return "mapping" in as_object(item) or "chat_messages" in as_object(item)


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
        text = reader.read(_CHUNK).lstrip()
        if not text.startswith("["):
            raise ValueError("not an array")
        at = 1
        while True:
            at = _GAP.match(text, at).end()  # type: ignore[union-attr]
            if text.startswith("]", at):
                return
            try:
                item, at = decode(text, at)
            except RecursionError:
                raise ValueError("nested too deeply") from None
            except ValueError:  # the item may go on in what is not yet read
                unread = len(text) - at
                more = reader.read(max(unread, _CHUNK)) if unread < LARGEST_ITEM else ""
                if not more:
                    raise
                text = text[at:] + more
                at = 0
            else:
                yield item
    finally:
        reader.detach()  # or it would close the file


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json") and not name.startswith(".")


def _is_zip(name: str) -> bool:
    """Not one that the user once attached to a chat."""
    return name.lower().endswith(".zip") and not name.startswith(".") and not _FILE_ID.match(name)


def _files_in(folder: Path, wanted: Callable[[str], object], depth: int = 0) -> Iterator[Member]:
    """No link is followed, so an unpacked export reaches nothing outside itself."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False) and depth < _DEEPEST_FOLDER:
            yield from _files_in(Path(entry.path), wanted, depth + 1)
        elif wanted(entry.name) and entry.is_file(follow_symlinks=False):
            yield _member_at(Path(entry.path))
