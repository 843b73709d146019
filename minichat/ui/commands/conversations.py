"""New chats and old ones."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from minichat.chat.opening import open_conversation
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.events import Changed
from minichat.core.text import one_line
from minichat.store import history

if TYPE_CHECKING:
    from minichat.ui.app import ChatApp


async def new(app: "ChatApp", _: str) -> None:
    await app.open(Conversation(params=app.chat.conversation.params))


async def browse(app: "ChatApp", query: str) -> None:
    from minichat.ui.screens.history import History

    browser = History(app, query)
    if not (picked := await app.ask(browser)):
        return
    entry: history.Entry = picked.value
    if entry.id != app.chat.conversation.id:
        await app.open(await asyncio.to_thread(open_conversation, app.workspace, entry.id, {}))
    if entry.turn in app.chat.conversation.turns:
        app.chat.go_to(entry.turn or "")
        app.main.reveal(entry.turn or "", browser.field.value)


async def rename(app: "ChatApp", title: str) -> None:
    from minichat.ui.screens.prompt import Prompt

    conversation = app.chat.conversation
    if not conversation.turns:
        raise UsageError("There is nothing to name yet. Send a message first.")
    if title := title or await app.ask(Prompt("Title", value=conversation.title)) or "":
        await set_title(app, conversation.id, title)


async def set_title(app: "ChatApp", conversation_id: str, title: str) -> None:
    is_open = conversation_id == app.chat.conversation.id
    if app.workspace.save or not is_open:
        await app.workspace.stored(history.rename, conversation_id, one_line(title))
    if is_open:
        app.chat.conversation.title = one_line(title)
        app.workspace.emit(Changed())


async def delete(app: "ChatApp", _: str) -> None:
    if not app.chat.conversation.turns:
        raise UsageError("This chat is empty, and was never saved.")
    await confirm_delete(app, app.chat.conversation.id, app.chat.conversation.title)


async def confirm_delete(app: "ChatApp", conversation_id: str, title: str) -> None:
    from minichat.ui.screens.picker import Choice, Picker

    choices = [Choice(False, "Keep it"), Choice(True, "Delete it and its attachments for good")]
    picked = await app.ask(Picker(f"Delete “{title}”?", choices))
    if picked and picked.value:
        if conversation_id == app.chat.conversation.id:
            await new(app, "")
        await app.workspace.stored(history.delete, app.workspace.blobs, conversation_id)
        app.tell(f"Deleted “{title}”.")


async def export(app: "ChatApp", name: str) -> None:
    from minichat.chat.transfer import export_to

    conversation = app.chat.conversation
    if not conversation.turns:
        raise UsageError("There is nothing to export yet. Send a message first.")
    if name.lower() in ("", "md", "json", "html"):
        name = f"minichat-{conversation.id}.{name.lower() or 'md'}"
    path = app.workspace.cwd / Path(name.strip("'\"")).expanduser()
    if path.exists():
        raise UsageError(f"{path} exists. Give another name: /export FILE")
    snapshot = replace(conversation, turns=dict(conversation.turns))  # a reply may be coming
    await asyncio.to_thread(export_to, snapshot, app.workspace.blobs, path, None)
    app.tell(f"Exported to {path}.")
