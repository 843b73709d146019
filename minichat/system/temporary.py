"""Temporary folders for what other programs must open, which never outlive minichat."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A killed process can't tidy up, so a second one waits for a pipe that closes however the first
# ends. Its command line doesn't name minichat, so killing minichat by name spares it.
if sys.platform == "win32":
    _REMOVE = "import os, shutil; os.read(0, 1); shutil.rmtree(os.environ['FOLDER'], True)"
    _WATCHER = [sys.executable, "-I", "-c", _REMOVE]
else:
    _REMOVE = 'trap "" HUP INT TERM; read -r line; command -p rm -rf -- "$FOLDER"'
    _WATCHER = ["/bin/sh", "-c", _REMOVE]


@contextmanager
def private_folder() -> Iterator[Path]:
    """A folder that only the user can read, removed after the block or when this process dies."""
    folder = tempfile.mkdtemp(prefix="minichat-")
    try:
        with subprocess.Popen(
            _WATCHER,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"FOLDER": folder},
            start_new_session=True,  # out of reach of the terminal's signals
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        ):
            yield Path(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
