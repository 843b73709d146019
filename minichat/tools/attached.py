"""The files that the user attached without room for them, and the paths that name them."""

from collections.abc import Sequence
from pathlib import Path

from minichat.core.parts import ATTACHED, DiskFile
from minichat.files.patterns import WILDCARD, Pattern
from minichat.tools.outcome import ToolError

_NAMED = 10

Place = Path | Sequence[DiskFile]  # what a call may reach: the working folder, or these files


def files_at(files: Sequence[DiskFile], path: str) -> list[DiskFile]:
    """Those of a name, a folder or a glob. The path is only compared, and never looked up."""
    wanted = _plain(path)
    if wanted in ("", "."):
        return list(files)
    found = [file for file in files if f"{_plain(file.name)}/".startswith(f"{wanted}/")]
    if not found and WILDCARD.search(wanted):
        pattern = Pattern(wanted)
        found = [file for file in files if pattern.matches(file.name)]
    if not found:
        raise ToolError(
            f"{path} is not among the attached files that had no room. "
            f"Use one of: {some_of([file.name for file in files])}."
        )
    return found


def ranges_of(files: Sequence[DiskFile], path: str) -> list[DiskFile]:
    """Those with exactly this name. One file may be attached with several ranges."""
    return [file for file in files if _plain(file.name) == _plain(path)]


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_NAMED])
    if len(names) > _NAMED:
        shown += f" and {len(names) - _NAMED:,} more"
    return shown or "none"


def _plain(path: str) -> str:
    return path.removeprefix(ATTACHED).strip().removeprefix("./").rstrip("/")
