"""Writing a piece of an answer to a file that the user names."""

import codecs
import os
import stat
from pathlib import Path

from msgspec import Struct

from minichat.core.errors import UsageError
from minichat.system.atomic import write_atomically

_DIFF_LIMIT = 2_000_000  # bytes of the old file
_DIFF_PAIRS = 25_000_000  # old lines times new lines, which the time of a diff can grow with


class Save(Struct, frozen=True):
    """What a save would do. Nothing is written until `write`."""

    path: Path
    data: bytes
    found: tuple[int, int] | None = None  # the size and time of the file that it replaces
    diff: str | None = None  # empty if nothing changes; None where the two can't be compared

    def write(self) -> None:
        """The file appears whole or not at all, and keeps its permissions."""
        try:
            if _version(self.path) != self.found:
                raise UsageError(
                    "{path} has changed meanwhile. Save again to see how.", path=self.path
                )
            mode = stat.S_IMODE(self.path.stat().st_mode) if self.found else None
            write_atomically(self.path, [self.data], mode=mode)
        except OSError as error:
            raise _unwritable(self.path, error) from None


def plan_save(text: str, typed_path: str, cwd: Path) -> Save:
    name = typed_path
    if len(name) > 2 and name[0] == name[-1] and name[0] in "'\"":
        name = name[1:-1]
    path = Path(os.path.realpath(cwd / os.path.expanduser(name)))
    try:
        if name.endswith(("/", os.sep)) or (path.exists() and not path.is_file()):
            raise UsageError("{name} is a folder or a device. Name a file.", name=name)
        if not path.parent.is_dir():
            raise UsageError(
                "There is no folder {folder}. Create it, or name another.", folder=path.parent
            )
        found = _version(path)
        if not found:
            return Save(path, text.encode())
        if not os.access(path, os.W_OK):
            raise UsageError(
                "{name} is read-only. Name another file, or allow writing to it.", name=name
            )
        size, _ = found
        if size > _DIFF_LIMIT:
            return Save(path, text.encode(), found)
        return _over(path.read_bytes(), text, path, found)
    except OSError as error:
        raise _unwritable(path, error) from None


def _over(old: bytes, text: str, path: Path, found: tuple[int, int]) -> Save:
    """The file keeps its line ends and its byte order mark, so only real changes are made."""
    from difflib import unified_diff

    if b"\0" in old:
        return Save(path, text.encode(), found)
    data = text.encode()
    if old.count(b"\r\n") == old.count(b"\n") > 0:
        data = data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    if old.startswith(codecs.BOM_UTF8):
        data = codecs.BOM_UTF8 + data
    if data == old:
        return Save(path, data, found, "")
    before = old.decode("utf-8-sig", "replace").splitlines()
    after = text.splitlines()
    if len(before) * len(after) > _DIFF_PAIRS:
        return Save(path, data, found)
    lines = unified_diff(before, after, path.name, path.name, lineterm="")
    return Save(path, data, found, "\n".join(lines) or None)


def _version(path: Path) -> tuple[int, int] | None:
    try:
        facts = path.stat()
    except FileNotFoundError:
        return None
    return facts.st_size, facts.st_mtime_ns


def _unwritable(path: Path, error: OSError) -> UsageError:
    return UsageError(
        "Can't write {path}: {reason}. Check its permissions and the disk.",
        path=path,
        reason=error.strerror,
    )
