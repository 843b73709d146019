"""Stored chats: browsing, renaming, deleting and exporting them."""

from functools import partial

from msgspec.structs import replace

from minichat.chat import library
from minichat.core.draft import Draft
from minichat.core.errors import UsageError
from minichat.core.text import one_line
from minichat.store import erasing, history
from minichat.ui.view import ChatView


async def browse(view: ChatView, query: str) -> None:
    from minichat.ui.screens.history import History

    open_ids = {each.chat.conversation.id for each in view.desk.views}
    changes = partial(_rename, view), partial(_delete, view)
    browser = History(view.workspace.database, query, open_ids, *changes)
    picked = await view.ask(browser)
    if not picked:
        return
    entry: history.Entry = picked.value
    opened = await view.desk.open_chat(entry.id)
    if entry.turn and entry.turn in opened.chat.conversation.turns:
        opened.chat.go_to(entry.turn)
        opened.fill()
        opened.reveal(entry.turn, browser.field.value)


async def rename(view: ChatView, title: str) -> None:
    conversation = view.chat.conversation
    if not conversation.turns:
        raise UsageError("There is nothing to name yet. Send a message first.")
    if title:
        await view.chat.record.rename(one_line(title))
    else:
        await _rename(view, conversation.id, conversation.title)


async def delete(view: ChatView, _: str) -> None:
    if not view.chat.conversation.turns:
        raise UsageError("This chat is empty, and was never saved.")
    await _delete(view, view.chat.conversation.id, view.chat.conversation.title)


async def export(view: ChatView, name: str) -> None:
    from minichat.chat.transfer.files import AlreadyThere
    from minichat.ui.screens.picker import Choice, Picker

    try:
        path = await library.export(view.chat, name)
    except AlreadyThere as taken:
        choices = [Choice(False, "Keep it, and export nothing"), Choice(True, "Replace it")]
        picked = await view.ask(Picker(f"{taken.path.name} exists. Replace it?", choices))
        if not (picked and picked.value):
            return
        path = await library.export(view.chat, name, force=True)
    view.tell(f"Exported to {path}.")


async def forget(view: ChatView, _: str) -> None:
    for each in view.desk.views:
        each.outbox.cleared.clear()
    workspace = view.workspace
    count = await workspace.stored(erasing.forget_cleared, workspace.blobs) if workspace.save else 0
    view.tell(f"Cleared drafts removed for good: {count}.")


def _view_of(view: ChatView, conversation_id: str) -> ChatView | None:
    found = (each for each in view.desk.views if each.chat.conversation.id == conversation_id)
    return next(found, None)


async def _rename(view: ChatView, conversation_id: str, old: str) -> None:
    from minichat.ui.screens.prompt import Prompt

    title = one_line(await view.ask(Prompt("Title", value=old)) or "")
    owner = _view_of(view, conversation_id)
    if title and owner:
        await owner.chat.record.rename(title)
    elif title:
        await view.workspace.stored(history.rename, conversation_id, title)


async def _delete(view: ChatView, conversation_id: str, title: str) -> None:
    from minichat.ui.screens.picker import Choice, Picker

    choices = [Choice(False, "Keep it"), Choice(True, "Delete it and its attachments for good")]
    picked = await view.ask(Picker(f"Delete “{title}”?", choices))
    if not (picked and picked.value):
        return
    workspace, owner, teller = view.workspace, _view_of(view, conversation_id), view
    if owner is view or (owner and owner.outbox.draft):
        # What is being typed was never part of the chat, so it moves to a new one.
        teller = await view.desk.open_chat(None)
        teller.outbox.put(replace(owner.outbox.draft, replaces="") + teller.outbox.draft)
        teller.outbox.save()
        owner.outbox.put(Draft())
    if owner:
        await view.desk.close_chat(owner)
    for each in view.desk.views:
        each.outbox.cleared.clear()  # the store keeps those that are no copy of a deleted prompt
    await workspace.stored(erasing.delete, workspace.blobs, conversation_id)
    teller.tell(f"Deleted “{title}”.")
