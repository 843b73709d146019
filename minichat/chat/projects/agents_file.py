"""The working folder's AGENTS.md, which is offered once as the start of a project."""

import hashlib
from contextlib import suppress

from minichat.chat.workspace import Workspace
from minichat.config.home import read_text, write_private
from minichat.core.errors import UsageError

NAME = "AGENTS.md"

_MOST_BYTES = 200_000


def text_to_offer(workspace: Workspace) -> str:
    """Empty if there is none or it was offered before. This notes that it has been."""
    with suppress(OSError, UsageError):  # nobody asked for it, so a fault is not worth a word
        path = next((each for each in workspace.cwd.glob("[Aa]*") if _is_it(each.name)), None)
        # A link in a folder that came from somebody else could lead to any file.
        if not (workspace.save and path and path.is_file()) or path.is_symlink():
            return ""
        record = workspace.settings.home.offered_folders
        offered = read_text(record, missing_ok=True).split()
        mark = hashlib.sha256(workspace.folder.encode()).hexdigest()[:16]
        if mark in offered or path.stat().st_size > _MOST_BYTES:
            return ""
        text = read_text(path).strip()
        write_private(record, "\n".join([*offered, mark]))
        return text
    return ""


def _is_it(name: str) -> bool:
    return name.lower() == NAME.lower()
