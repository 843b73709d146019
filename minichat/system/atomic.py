"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path

PRIVATE = 0o600  # only the user may read it
_ORDINARY = 0o666  # before the umask


def write_atomically(
    path: Path, chunks: Iterable[bytes], *, mode: int | None = PRIVATE, overwrite: bool = True
) -> None:
    """Write beside `path`, then rename. A symlink stays, and its target is written.

    `mode` holds whatever the umask is; None gives what any new file gets.
    Raises OSError, and without `overwrite` FileExistsError, even if the file appears meanwhile.
    """
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{os.urandom(6).hex()}.partial")
    # Closed to others from the first byte, unless the file is to be an ordinary one.
    partial.touch(_ORDINARY if mode is None else PRIVATE, exist_ok=False)
    try:
        with partial.open("wb") as file:
            file.writelines(chunks)
        if mode is not None and mode != PRIVATE:  # some disks refuse a needless chmod
            partial.chmod(mode)
        if overwrite:
            partial.replace(target)
        else:
            _take_free_name(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def _take_free_name(partial: Path, target: Path) -> None:
    try:
        os.link(partial, target)  # unlike a rename, this fails if the name is taken
    except OSError:
        # Either it is taken, and this fails too, or the disk has no links, as on a FAT stick.
        target.touch(PRIVATE, exist_ok=False)
        partial.replace(target)
