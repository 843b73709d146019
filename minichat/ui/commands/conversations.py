"""Stored chats: browsing, renaming, filing, deleting and exporting them, and what they cost."""

import asyncio
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from minichat.core.draft import Draft
from minichat.core.errors import UsageError
from minichat.core.language import joined, phrase
from minichat.core.text import one_line
from minichat.store import erasing, history
from minichat.store.history import Entry
from minichat.ui.base import reporting
from minichat.ui.commands.exporting import export_chat
from minichat.ui.view import ChatView

_MARKED = {
    ("pinned", True): phrase("Pinned to the top of the history."),
    ("pinned", False): phrase("No longer pinned."),
    ("archived", True): phrase("Moved to the history's archive. A search still finds it."),
    ("archived", False): phrase("Taken out of the archive."),
}


async def browse(view: ChatView, query: str) -> None:
    from minichat.ui.screens.history import History

    open_ids = {each.chat.conversation.id for each in view.desk.views}
    browser = History(view.workspace.database, query, open_ids, _Keeper(view))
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
    from minichat.chat.history.titles import suggest_title
    from minichat.ui.screens.rename import Rename

    chat = view.chat
    if not chat.conversation.turns:
        raise UsageError("There is nothing to name yet. Send a message first.")
    if not title:
        title = await view.ask(Rename(chat.conversation.title, partial(suggest_title, chat))) or ""
    if one_line(title):
        await chat.record.rename(one_line(title))


async def mark(name: str, view: ChatView, _: str) -> None:
    await _Keeper(view).mark([_own_entry(view)], name)


async def delete(view: ChatView, _: str) -> None:
    await _Keeper(view).delete([_own_entry(view)])


async def show_usage(view: ChatView, typed: str) -> None:
    from minichat.chat.history import usage
    from minichat.ui.screens.usage import UsageDialog

    workspace, days = view.workspace, usage.read_days(typed)
    report = await workspace.stored(usage.report, workspace.settings.providers, days)
    await view.ask(UsageDialog(report, partial(usage.remaining, workspace, view.chat.route)))


async def export(view: ChatView, name: str) -> None:
    from minichat.transfer.export.files import AlreadyThere
    from minichat.ui.screens.picker import Choice, Picker

    try:
        path = await export_chat(view.chat, name)
    except AlreadyThere as taken:
        choices = [
            Choice(False, phrase("Keep it, and export nothing")),
            Choice(True, phrase("Replace it")),
        ]
        picked = await view.ask(
            Picker(phrase("{name} exists. Replace it?", name=taken.path.name), choices)
        )
        if not (picked and picked.value):
            return
        path = await export_chat(view.chat, name, force=True)
    view.tell(phrase("Exported to {path}.", path=path))


async def forget(view: ChatView, _: str) -> None:
    for each in view.desk.views:
        each.outbox.cleared.clear()
    workspace = view.workspace
    count = await workspace.stored(erasing.forget_cleared, workspace.blobs) if workspace.save else 0
    view.tell(phrase("Cleared drafts removed for good: {count}.", count=count))


def _own_entry(view: ChatView) -> Entry:
    chat = view.chat.conversation
    if not chat.turns:
        raise UsageError("This chat is empty, so it is not in the history. Send a message first.")
    return Entry(chat.id, chat.title, chat.updated, pinned=chat.pinned, archived=chat.archived)


class _Keeper:
    """Changes stored chats on behalf of one view. Those that are open change with them."""

    def __init__(self, view: ChatView) -> None:
        self._view, self._workspace = view, view.workspace

    async def rename(self, entry: Entry) -> None:
        from minichat.ui.screens.prompt import InputDialog

        title = one_line(
            await self._view.ask(InputDialog(phrase("Title"), value=entry.title)) or ""
        )
        owners = self._views_of([entry])
        if title and owners:
            await owners[0].chat.record.rename(title)
        elif title:
            await self._workspace.stored(history.rename, entry.id, title)

    async def mark(self, entries: Sequence[Entry], name: str) -> None:
        """Pin or archive them all, or undo that if they all are."""
        value = not all(getattr(entry, name) for entry in entries)
        await self._workspace.stored(history.mark, [entry.id for entry in entries], {name: value})
        for owner in self._views_of(entries):
            owner.chat.mark(name, value=value)
        self._view.tell(_MARKED[name, value])

    async def pick_folder(self, folder: str | None) -> str | None:
        from minichat.ui.screens.history import short_folder
        from minichat.ui.screens.picker import Choice, Picker

        counts = dict(await asyncio.to_thread(history.folders, self._workspace.database))
        here = self._workspace.folder
        choices = [
            Choice(None, phrase("All folders")),
            Choice(here, short_folder(here), phrase("this folder")),
        ]
        choices += [
            Choice(path, short_folder(path), f"{n:,}") for path, n in counts.items() if path != here
        ]
        picker = Picker(phrase("Chats started in"), choices, start_at=None if folder else here)
        picked = await self._view.ask(picker)
        return picked.value if picked else folder

    async def delete(self, entries: Sequence[Entry]) -> None:
        from minichat.ui.screens.picker import Choice, Picker

        workspace, title, count = self._workspace, entries[0].title, len(entries)
        if not workspace.save:
            raise UsageError("The history can't be changed with --no-save. Start without it.")
        if count == 1:
            question = phrase("Delete “{title}”?", title=title)
            done = phrase("Deleted “{title}”.", title=title)
            no, yes = phrase("Keep it"), phrase("Delete it and its attachments for good")
        else:
            question = phrase("Delete {count:,} chats?", count=count)
            done = phrase("Deleted {count:,} chats.", count=count)
            no, yes = phrase("Keep them"), phrase("Delete them and their attachments for good")
        picked = await self._view.ask(Picker(question, [Choice(False, no), Choice(True, yes)]))
        if not (picked and picked.value):
            return
        teller = await self._close(self._views_of(entries))
        for each in teller.desk.views:
            each.outbox.cleared.clear()  # the store keeps those that copy no deleted prompt
        if teller.dialogs:
            teller.tell(phrase("Deleting…"))
        ids = [entry.id for entry in entries]
        with reporting(teller.notify_user):  # the view that asked may have closed
            erased = await workspace.stored(erasing.delete, workspace.blobs, *ids)
            if erased.in_log:
                teller.tell(joined(" ", [done, erasing.STILL_IN_LOG]), "warning")
            else:
                teller.tell(done)
            if erased.uploads:
                teller.spawn(_delete_uploads(teller, erased))

    async def _close(self, owners: list[ChatView]) -> ChatView:
        """Returns the view that is shown afterwards."""
        shown = self._view
        if shown in owners or any(owner.outbox.draft for owner in owners):
            # What is being typed was never part of a chat, so it moves to a new one.
            shown = await shown.desk.open_chat(None)
            for owner in owners:
                shown.outbox.put(replace(owner.outbox.draft, replaces="") + shown.outbox.draft)
                shown.outbox.save()
                owner.outbox.put(Draft())
        for owner in owners:
            await shown.desk.close_chat(owner)
        return shown

    def _views_of(self, entries: Sequence[Entry]) -> list[ChatView]:
        ids = {entry.id for entry in entries}
        return [view for view in self._view.desk.views if view.chat.conversation.id in ids]


async def _delete_uploads(view: ChatView, erased: erasing.Erased) -> None:
    from minichat.chat.history.uploads import delete_uploads, left_behind

    left = await delete_uploads(view.workspace.settings, view.workspace.client, erased)
    if left:
        view.tell(left_behind(left), "warning")
