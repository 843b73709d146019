"""New chats and old ones."""

from typing import TYPE_CHECKING

from minichat.chat import library
from minichat.core.errors import UsageError
from minichat.store import erasing, history

if TYPE_CHECKING:
    from minichat.ui.app import ChatApp


async def new(app: "ChatApp", _: str) -> None:
    await app.open(None)


async def browse(app: "ChatApp", query: str) -> None:
    from minichat.ui.screens.history import History

    browser = History(app, query)
    if not (picked := await app.ask(browser)):
        return
    entry: history.Entry = picked.value
    if entry.id != app.chat.conversation.id:
        await app.open(entry.id)
    if entry.turn and entry.turn in app.chat.conversation.turns:
        app.chat.go_to(entry.turn)
        app.main.reveal(entry.turn, browser.field.value)


async def rename(app: "ChatApp", title: str) -> None:
    from minichat.ui.screens.prompt import Prompt

    conversation = app.chat.conversation
    if not conversation.turns:
        raise UsageError("There is nothing to name yet. Send a message first.")
    if title := title or await app.ask(Prompt("Title", value=conversation.title)) or "":
        await library.rename(app.chat, conversation.id, title)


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
            await app.open(None)
        await app.workspace.stored(erasing.delete, app.workspace.blobs, conversation_id)
        app.tell(f"Deleted “{title}”.")


async def export(app: "ChatApp", name: str) -> None:
    from minichat.chat.transfer.files import AlreadyThere
    from minichat.ui.screens.picker import Choice, Picker

    chat = app.chat
    try:
        path = await library.export(chat, name)
    except AlreadyThere as taken:
        choices = [Choice(False, "Keep it, and export nothing"), Choice(True, "Replace it")]
        picked = await app.ask(Picker(f"{taken.path.name} exists. Replace it?", choices))
        if not (picked and picked.value):
            return
        path = await library.export(chat, name, force=True)
    app.tell(f"Exported to {path}.")
