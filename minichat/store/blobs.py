"""Attachment bytes, kept once by their SHA-256."""

import hashlib
import io
import os
import re
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from minichat.core.errors import StoreError
from minichat.core.work import Shared
from minichat.store.database import Database
from minichat.store.disks import private
from minichat.store.faults import NO_ROOM

_HASH = re.compile(r"[0-9a-f]{64}")
_CHUNK = 1 << 18
_GRACE_SECONDS = 24 * 3600


class _Ledger(Shared):
    """What only the chat's own process knows: its holds in the database, and unsaved bytes."""

    def __init__(self, database: Database | None) -> None:
        self._database = database
        self._memory: dict[str, bytes] = {}

    def hold(self, *hashes: str) -> None:
        """Comes before the file is looked for, so that no other process removes it after that."""
        if self._database:
            with self._database.writing() as db:
                owner = self._database.owner()
                rows = [(owner, sha256) for sha256 in hashes]
                db.executemany("INSERT OR IGNORE INTO holds VALUES (?, ?)", rows)

    def remember(self, by_hash: dict[str, bytes]) -> None:
        self._memory.update(by_hash)

    def recall(self, sha256: str) -> bytes | None:
        return self._memory.get(sha256)


class Blobs:
    """With `save` off, new bytes stay in memory and the folder is only read.

    With a `database`, what is put is held there until something uses it or `erasing.close` runs.
    """

    def __init__(self, folder: Path, save: bool = True, database: Database | None = None) -> None:
        self._folder = folder
        self._save = save
        self._ledger = _Ledger(database)
        self._scratches: dict[BinaryIO, Path] = {}
        self._scratch_prefix = os.urandom(8).hex()

    def for_one_job(self) -> "Blobs":
        """The same store, with scratch files of its own. It can be sent to a worker process."""
        same = Blobs(self._folder, self._save)
        same._ledger = self._ledger
        return same

    def remove_scratches(self) -> None:
        """Those that a worker left behind when it was killed."""
        for path in self._folder.glob(f"{self._scratch_prefix}-*.partial"):
            with suppress(OSError):
                path.unlink()

    def put(self, source: BinaryIO) -> tuple[str, int]:
        """Keep all of a seekable stream, and return its hash and size.

        A file from `scratch` is kept without a copy, and can't be used afterwards.
        """
        source.seek(0)
        if not self._save:
            data = source.read()
            sha256 = hashlib.sha256(data).hexdigest()
            self._ledger.remember({sha256: data})
            return sha256, len(data)
        try:
            sha256, size = _digest(source)
            self._ledger.hold(sha256)
            if self._has(sha256, size):
                return sha256, size
            if source in self._scratches:
                self._keep(source, sha256)
                return sha256, size
            with self.scratch() as copy:
                first = sha256
                sha256, size = _digest(source, copy)
                if sha256 != first:  # the user's file has changed in between
                    self._ledger.hold(sha256)
                self._keep(copy, sha256)
        except OSError as error:
            raise self._refusal(error) from error
        return sha256, size

    def put_all(self, contents: Iterable[bytes]) -> None:
        """Keep many small contents, in one transaction where `put` would take one for each."""
        by_hash = {hashlib.sha256(data).hexdigest(): data for data in contents}
        if not self._save:
            self._ledger.remember(by_hash)
            return
        self._ledger.hold(*by_hash)
        try:
            self._make_folder()
            for sha256, data in by_hash.items():
                if not self._has(sha256, len(data)):
                    self._write_small(sha256, data)
        except OSError as error:
            raise self._refusal(error) from error

    def hold_stored(self, hashes: Iterable[str]) -> bool:
        """Use again what was put before. False if any of it has been removed since."""
        wanted = set(hashes)
        if self._save:
            self._ledger.hold(*wanted)
        else:
            wanted = {sha256 for sha256 in wanted if self._ledger.recall(sha256) is None}
        return all(os.path.exists(os.path.join(self._folder, sha256)) for sha256 in wanted)

    @contextmanager
    def scratch(self) -> Iterator[BinaryIO]:
        """An empty, seekable file to write big content into. It is removed unless it is `put`."""
        if not self._save:
            yield io.BytesIO()
            return
        path = self._folder / f"{self._scratch_prefix}-{os.urandom(8).hex()}.partial"
        try:
            file = self._create(path)
        except OSError as error:
            raise self._refusal(error) from error
        self._scratches[file] = path
        try:
            yield file
        except OSError as error:
            if error.errno in NO_ROOM:
                raise self._refusal(error) from error
            raise
        finally:
            if self._scratches.pop(file, None):
                with suppress(OSError):
                    file.close()
                with suppress(OSError):
                    path.unlink()

    def open(self, sha256: str) -> BinaryIO:
        if not self._save and (data := self._ledger.recall(sha256)) is not None:
            return io.BytesIO(data)
        if _HASH.fullmatch(sha256):
            with suppress(OSError):
                return (self._folder / sha256).open("rb")
        raise StoreError(
            "A stored attachment is missing from {folder}. Restore it from a backup, or leave "
            "it out with /context in the chat or --leave-out in `ask`.",
            folder=self._folder,
        )

    def read(self, sha256: str) -> bytes:
        with self.open(sha256) as file:
            return file.read()

    def remove(self, sha256: str) -> bool:
        """False if it has to stay for now, as an open file does on Windows."""
        try:
            if _HASH.fullmatch(sha256):
                (self._folder / sha256).unlink(missing_ok=True)
        except OSError:
            return False
        return True

    def sweep(self, needed: Collection[str]) -> None:
        """Remove old files that nothing needs. A recent one may still be being written."""
        for path in self._folder.glob("*"):
            with suppress(OSError):
                if path.name not in needed and path.stat().st_mtime < time.time() - _GRACE_SECONDS:
                    path.unlink()

    def _has(self, sha256: str, size: int) -> bool:
        try:
            return os.path.getsize(os.path.join(self._folder, sha256)) == size
        except FileNotFoundError:
            return False

    def _write_small(self, sha256: str, data: bytes) -> None:
        """`scratch` and pathlib would take longer than the disk does."""
        path = os.path.join(self._folder, f"{self._scratch_prefix}-{os.urandom(8).hex()}.partial")
        try:
            with open(path, "xb", opener=private) as file:
                file.write(data)
            os.replace(path, os.path.join(self._folder, sha256))
        except OSError:
            with suppress(OSError):
                os.unlink(path)
            if not self._has(sha256, len(data)):  # another process may have just stored it
                raise

    def _make_folder(self) -> None:
        if not self._folder.is_dir():
            for folder in (self._folder.parent, self._folder):  # `parents` ignores the mode
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _create(self, path: Path) -> BinaryIO:
        self._make_folder()
        return open(path, "x+b", opener=private)

    def _keep(self, scratch: BinaryIO, sha256: str) -> None:
        scratch.close()  # Windows can't rename an open file
        try:
            self._scratches[scratch].replace(self._folder / sha256)
        except PermissionError:
            # Nor replace one: another process has just stored the same bytes, and is reading them.
            if not self._has(sha256, self._scratches[scratch].stat().st_size):
                raise
        else:
            del self._scratches[scratch]

    def _refusal(self, error: OSError) -> StoreError:
        return StoreError(
            "Can't save the attachment in {folder}: {cause}. "
            "Free some space or fix the folder's permissions, or start with --no-save.",
            folder=self._folder,
            cause=error.strerror,
        )


def _digest(source: BinaryIO, copy: BinaryIO | None = None) -> tuple[str, int]:
    source.seek(0)
    digest = hashlib.sha256()
    while chunk := source.read(_CHUNK):
        digest.update(chunk)
        if copy:
            copy.write(chunk)
    return digest.hexdigest(), source.tell()
