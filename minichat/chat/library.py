"""Going from one conversation to another, and renaming, deleting and exporting them."""

import asyncio
import os
from pathlib import Path

from minichat.chat.chat import Chat
from minichat.chat.opening import open_conversation
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.events import Changed
from minichat.core.text import one_line
from minichat.store import history


async def switch(chat: Chat, conversation_id: str | None) -> Chat:
    """To a stored conversation or a new one. A reply that is coming is stopped and kept."""
    workspace = chat.workspace
    conversation = Conversation(params=chat.conversation.params)
    if conversation_id:
        conversation = await asyncio.to_thread(open_conversation, workspace, conversation_id, {})
    return await chat.succeeded_by(conversation)


async def rename(chat: Chat, conversation_id: str, title: str) -> None:
    is_open = conversation_id == chat.conversation.id
    if chat.workspace.save or not is_open:
        await chat.workspace.stored(history.rename, conversation_id, one_line(title))
    if is_open:
        chat.conversation.title = one_line(title)
        chat.workspace.emit(Changed())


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
