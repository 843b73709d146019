"""The file at `-o`: one line for each file, which is also the record of what is left to do."""

import codecs
import os
import stat
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from minichat.cli.output import OutputError
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.parts import Json
from minichat.system.atomic import write_atomically

_LINE_START = b'{"file":"'
_NOT_COMPLETE = ("truncated", "filtered", "interrupted", "failed")


class ResultLine(Struct, frozen=True):
    """What resuming needs of an earlier line, and enough more to tell it from another program's."""

    file: str
    status: str
    text: str
    usage: Json
    error: str | None
    conversation: str | None = None
    sha256: str | None = None  # of the file, when it was asked about
    shared: str | None = None  # likewise, of all the -a files

    @property
    def is_answered(self) -> bool:
        return not (self.error or self.status in _NOT_COMPLETE)


def identity(name: str) -> str:
    """The same for `a.txt`, `./a.txt` and its absolute path."""
    return os.path.normcase(os.path.abspath(name))


class Results:
    """Owns the open file. Until `begin`, it is only read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.earlier: dict[str, ResultLine] = {}  # by `identity`
        self._bytes: dict[str, bytes] = {}  # of each of those lines, with its line end
        self._found = b""
        self._file: BinaryIO | None = None
        with self._explained():
            if path.exists():
                if not path.is_file():
                    raise UsageError("{path} is a folder or a device. Name a file.", path=path)
                self._file = self._open("rb")
                self._found = self._file.read()
        try:
            self._read()
        except UsageError:
            self.close()
            raise

    def begin(self, names: Collection[str]) -> None:
        """Drop the lines of these files, which are about to be asked again, and a cut line."""
        again = set(map(identity, names))
        kept = b"".join(line for key, line in self._bytes.items() if key not in again)
        self.close()  # Windows can't replace an open file
        with self._explained():
            self._file = self._open("ab")
            facts = os.fstat(self._file.fileno())
            if facts.st_size != len(self._found):
                raise self._in_use()
            if kept != self._found:
                self.close()
                write_atomically(self.path, [kept], mode=stat.S_IMODE(facts.st_mode))
                self._file = self._open("ab")

    def add(self, line: bytes) -> None:
        assert self._file
        try:
            self._file.write(line + b"\n")
            self._file.flush()
        except OSError as error:
            message = phrase(
                "Can't write {path}: {cause}. Free some space, and run the same command again.",
                path=self.path,
                cause=error.strerror,
            )
            raise OutputError(message) from error

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # `add` has said so
                self._file.close()

    def _read(self) -> None:
        lines = self._found.removeprefix(codecs.BOM_UTF8).rstrip().splitlines()
        for number, data in enumerate(lines, 1):
            if not data.strip():
                continue
            try:
                line = msgspec.json.decode(data, type=ResultLine)
            except (ValueError, RecursionError):
                if number == len(lines) and self._may_be_cut(data):
                    return
                raise UsageError(
                    "{path} was left as it is: its line {number} is not a line of `ask --each` "
                    "in UTF-8. Give another -o, or repair that line.",
                    path=self.path,
                    number=number,
                ) from None
            key = identity(line.file)
            if key not in self.earlier or not self.earlier[key].is_answered:
                self.earlier[key] = line
                self._bytes[key] = data + b"\n"

    def _may_be_cut(self, data: bytes) -> bool:
        """Whether a kill may have left this. With no line before it, it must start as ours do."""
        with suppress(ValueError, RecursionError):
            msgspec.json.decode(data, type=msgspec.Raw)
            return False  # it is whole
        if self.earlier:
            return data.startswith(b"{")
        starts_alike = data.startswith(_LINE_START) or _LINE_START.startswith(data)
        return starts_alike and not self._found.endswith(b"\n")

    def _open(self, mode: str) -> BinaryIO:
        """With a lock, since two batches would each pay for every file."""
        file: BinaryIO = open(self.path, mode)  # type: ignore[assignment]  # noqa: SIM115
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                file.close()
                raise self._in_use() from None
            except OSError:
                pass  # some network disks have no locks
        return file

    def _in_use(self) -> UsageError:
        return UsageError(
            "Another batch is writing to {path}. Wait for it, or give another -o.", path=self.path
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UsageError(
                "Can't use {path}: {cause}. Give another -o.", path=self.path, cause=error.strerror
            ) from None
