"""Keeping a model's paths to the working folder."""

import re
from pathlib import Path

from minichat.files.names import as_stored
from minichat.files.regular import real_inside
from minichat.tools.outcome import ToolError

_NETWORK_OR_DEVICE = re.compile(r"[\\/]([\\/]|\?\?)")


def confine(root: Path, path: str) -> Path:
    """The real place of `path`, which must exist under `root`, itself a real path."""
    if "\0" in path:
        raise ToolError("The path holds a NUL character. Give a path that list_files shows.")
    # Merely resolving \\host\share makes Windows log in to that host.
    elsewhere = _NETWORK_OR_DEVICE.match(path) or (root / path).drive.lower() != root.drive.lower()
    if elsewhere or not (real := real_inside(root, as_stored(root / path))):
        raise ToolError(f"{path} is outside the working folder. Give a relative path inside it.")
    if not real.exists():
        raise ToolError(f"{path} does not exist. Use list_files to see what does.")
    return real
