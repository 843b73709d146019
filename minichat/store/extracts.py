"""The text that the tools have read out of documents, so that the next search needn't again."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from minichat.system.atomic import write_atomically

LIMIT = 200_000_000  # bytes


class Extracts(Struct, frozen=True):
    """Only a cache, so a disk that fails is no error. With `save` off it is only read."""

    folder: Path
    save: bool = True

    @classmethod
    def beside(cls, database: Path, *, save: bool = True) -> "Extracts":
        return cls(database.with_name("extracts"), save)

    def get(self, key: object) -> bytes | None:
        try:
            return self._path(key).read_bytes()
        except OSError:
            return None

    def put(self, key: object, data: bytes) -> None:
        if not self.save:
            return
        with suppress(OSError):
            for folder in (self.folder.parent, self.folder):  # `parents` ignores the mode
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._path(key), [data])
            self._remove_oldest()

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, key: object) -> Path:
        return self.folder / hashlib.sha256(ascii(key).encode()).hexdigest()

    def _remove_oldest(self) -> None:
        size = 0
        for entry in sorted(os.scandir(self.folder), key=lambda entry: -entry.stat().st_mtime_ns):
            size += entry.stat().st_size
            if size > LIMIT:
                os.unlink(entry)
