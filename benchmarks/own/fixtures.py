"""Big files are built once, and kept between runs with --keep."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.own.trial import Trial


def fixture(trial: Trial, name: str, write: Callable[[Path, int], None]) -> Path:
    path = trial.fixtures / f"seed{trial.seed}-{name}"
    if not path.exists():
        print(f"building {path.name}", file=sys.stderr)
        # An interrupted build must not be taken for a finished one.
        partial = path.with_name(f"partial{os.getpid()}-{path.name}")
        write(partial, trial.seed)
        flush(partial)
        partial.rename(path)
    return path


def flush(path: Path) -> None:
    """So that the disk isn't busy with a fixture during the timed part."""
    if path.is_dir():
        os.sync()
        return
    with path.open("rb") as file:
        os.fsync(file.fileno())
