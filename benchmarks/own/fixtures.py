"""Big files are built once, and kept between runs with --keep."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.own.session import Session


def fixture(session: Session, name: str, write: Callable[[Path, int], None]) -> Path:
    path = session.fixtures / f"seed{session.seed}-{name}"
    if not path.exists():
        print(f"building {path.name}", file=sys.stderr)
        # An interrupted build must not be taken for a finished one.
        partial = path.with_name(f"partial{os.getpid()}-{path.name}")
        write(partial, session.seed)
        flush(partial)
        partial.rename(path)
    return path


def flush(path: Path) -> None:
    """So that the disk isn't busy with a fixture during the timed part."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
