"""Attachment bytes, kept once by their SHA-256."""

import hashlib
import io
import os
import re
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from minichat.core.errors import StoreError

_HASH = re.compile(r"[0-9a-f]{64}")
_GRACE_SECONDS = 24 * 3600


class Blobs:
    """With `save` off, new bytes stay in memory and the folder is only read."""

    def __init__(self, folder: Path, save: bool = True) -> None:
        self._folder = folder
        self._memory: dict[str, bytes] | None = None if save else {}

    def put(self, source: BinaryIO) -> tuple[str, int]:
        """Keep all of a seekable stream, and return its hash and size."""
        source.seek(0)
        if self._memory is not None:
            data = source.read()
            sha256 = hashlib.sha256(data).hexdigest()
            self._memory[sha256] = data
            return sha256, len(data)
        partial = self._folder / f"{os.urandom(8).hex()}.partial"
        try:
            for folder in (self._folder.parent, self._folder):  # `parents` ignores the mode
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial.touch(mode=0o600)
            with partial.open("r+b") as copy:
                shutil.copyfileobj(source, copy)
                size = copy.tell()
                copy.seek(0)
                sha256 = hashlib.file_digest(copy, "sha256").hexdigest()
            partial.replace(self._folder / sha256)
        except OSError as error:
            with suppress(OSError):
                partial.unlink()
            raise StoreError(
                f"Can't save the attachment in {self._folder}: {error.strerror}. "
                "Free some space or fix the folder's permissions, or start with --no-save."
            ) from error
        return sha256, size

    def open(self, sha256: str) -> BinaryIO:
        if self._memory and sha256 in self._memory:
            return io.BytesIO(self._memory[sha256])
        if _HASH.fullmatch(sha256):
            with suppress(OSError):
                return (self._folder / sha256).open("rb")
        raise StoreError(
            f"A stored attachment is missing from {self._folder}. "
            "Restore it from a backup, or leave it out with /context."
        )

    def read(self, sha256: str) -> bytes:
        with self.open(sha256) as file:
            return file.read()

    def sweep(self, used: Collection[str], released: Collection[str]) -> None:
        """Remove unused files. A recent one may be on its way into another window's draft."""
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                old = path.stat().st_mtime < time.time() - _GRACE_SECONDS
                if path.name not in used and (old or path.name in released):
                    path.unlink()
