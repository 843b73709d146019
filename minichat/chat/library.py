"""Exporting the open conversation."""

import asyncio
import os
from pathlib import Path

from minichat.chat.chat import Chat
from minichat.core.errors import UsageError


async def export(chat: Chat, name: str, force: bool = False) -> Path:
    """`name` may be a format alone. Raises AlreadyThere for a file that needs `force`."""
    from minichat.chat.transfer.files import export_to

    conversation = chat.conversation
    if not conversation.turns:
        raise UsageError("There is nothing to export yet. Send a message first.")
    if name.lower() in ("", "md", "json", "html"):
        name = f"minichat-{conversation.id}.{name.lower() or 'md'}"
    path = chat.workspace.cwd / os.path.expanduser(name.strip("'\""))
    if path.suffix.lower() not in (".md", ".markdown", ".txt", ".html", ".htm", ".json"):
        raise UsageError("The name must end in .md, .html or .json, which chooses the format.")
    snapshot = conversation.snapshot()  # a reply may be coming
    await asyncio.to_thread(export_to, snapshot, chat.workspace.blobs, path, None, force)
    return path
