"""Exporting the open conversation."""

import asyncio
import os
from pathlib import Path

from minichat.chat.chat import Chat
from minichat.core.errors import UsageError

_NO_REASONING = "--no-reasoning"


async def export_chat(chat: Chat, name: str, force: bool = False) -> Path:
    """`name` may be a format alone, and may have --no-reasoning beside it.

    Raises AlreadyThere for a file that needs `force`.
    """
    from minichat.transfer.export.files import export_to, file_name

    conversation = chat.conversation.snapshot()  # a reply may be coming
    words = name.split(" ")
    name = " ".join(word for word in words if word != _NO_REASONING).strip()
    if not conversation.turns:
        raise UsageError("There is nothing to export yet. Send a message first.")
    if name.lower() in ("", "md", "json", "html"):
        name = await asyncio.to_thread(file_name, conversation, f".{name.lower() or 'md'}")
    else:
        name = os.path.expanduser(name.strip("'\""))
    path = chat.workspace.cwd / name
    if path.suffix.lower() not in (".md", ".markdown", ".txt", ".html", ".htm", ".json"):
        raise UsageError("The name must end in .md, .html or .json, which chooses the format.")
    blobs, reasoning = chat.workspace.blobs, _NO_REASONING not in words
    await asyncio.to_thread(export_to, conversation, blobs, path, None, force, reasoning)
    return path
