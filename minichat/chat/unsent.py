"""The file tools, for what the user attached but had no room for. That needs no approval."""

import os
from pathlib import Path

from minichat.chat.context import own_files
from minichat.core.conversation import Conversation
from minichat.core.parts import ATTACHED, DiskFile


def unsent_files(conversation: Conversation, tip: str | None) -> tuple[DiskFile, ...]:
    """Of the chips that are still sent. A file that is attached again replaces its older self."""
    latest: dict[object, DiskFile] = {}
    for chip in own_files(conversation, tip):
        latest |= {(file.name, file.clip, file.lines): file for file in chip.on_disk}
    return tuple(file for file in latest.values() if not file.was_sent)


def means_unsent(path: object, files: tuple[DiskFile, ...], root: Path) -> bool:
    """Whether a path is for these files, in a chat whose tools also reach the working folder."""
    if not isinstance(path, str):
        return False
    if path.startswith(ATTACHED):
        return True
    for file in files:
        is_whole = not (file.clip or file.lines)
        if file.name == path and is_whole and os.path.realpath(root / path) == file.path:
            return True
        if f"{file.name}/".startswith(path.rstrip("/") + "/"):
            return not os.path.lexists(root / path)
    return False
