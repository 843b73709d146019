"""Stored chats: browsing, renaming, pinning, archiving and deleting them, and what they cost."""

import asyncio
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from minichat.chat.history import browsing
from minichat.config.projects import project_paths
from minichat.core.draft import Draft
from minichat.core.errors import UsageError
from minichat.core.language import joined, phrase
from minichat.core.text import one_line
from minichat.core.turns import Turn
from minichat.render.viewport import START
from minichat.store import erasing, history
from minichat.store.history import Entry, Only
from minichat.ui.base_app import reporting
from minichat.ui.chat_screen.view import ChatView

_MARKED = {
    ("pinned", True): phrase("Pinned to the top of the history."),
    ("pinned", False): phrase("No longer pinned."),
    ("archived", True): phrase("Moved to the history's archive. A search still finds it."),
    ("archived", False): phrase("Taken out of the archive."),
}


async def browse(view: ChatView, query: str) -> None:
    from minichat.ui.dialogs.history import History

    open_ids = {each.chat.conversation.id for each in view.open_chats.views}
    browser = History(_StoredChats(view), query, open_ids)
    picked = await view.ask(browser)
    if not picked:
        return
    entry: history.Entry = picked.value
    opened = await view.open_chats.open_chat(entry.id)
    if entry.turn and entry.turn in opened.chat.conversation.turns:
        opened.chat.go_to(entry.turn)
        opened.presenter.fill()
        _reveal(opened, entry.turn, browser.field.value)


def _reveal(view: ChatView, turn_id: str, query: str) -> None:
    """Show where a search of the history matched."""
    from minichat.chat.history.excerpts import search_pattern

    pattern = search_pattern(query)
    transcript = view.panes.transcript
    view.select(turn_id)
    turn = view.chat.conversation.turns[turn_id]
    if not pattern.search(turn.text) and pattern.search(turn.reasoning):
        view.panes.wants_reasoning = True
        view.panes.fit_reasoning()
        view.call_after_refresh(view.panes.reasoning.highlight, pattern, START)
    else:
        view.toggle_folds(transcript.folds() - view.presenter.turn_views.opened)
        transcript.highlight(pattern, transcript.start_of(transcript.current) or START)


async def rename(view: ChatView, title: str) -> None:
    from minichat.chat.history.titles import suggest_title
    from minichat.ui.dialogs.rename import Rename

    chat = view.chat
    if not chat.conversation.turns:
        raise UsageError("There is nothing to name yet. Send a message first.")
    if not title:
        title = await view.ask(Rename(chat.conversation.title, partial(suggest_title, chat))) or ""
    if one_line(title):
        await chat.rename(one_line(title))


async def mark(name: str, view: ChatView, _: str) -> None:
    await _StoredChats(view).mark([_own_entry(view)], name)


async def delete(view: ChatView, _: str) -> None:
    await _StoredChats(view).delete([_own_entry(view)])


async def show_usage(view: ChatView, typed: str) -> None:
    from minichat.chat.history import usage
    from minichat.ui.dialogs.usage import UsageDialog

    workspace = view.workspace
    days = usage.read_days(typed)
    report = await workspace.stored(usage.report, workspace.settings.providers, days)
    await view.ask(UsageDialog(report, partial(usage.remaining, workspace, view.chat.route)))


async def forget(view: ChatView, _: str) -> None:
    for each in view.open_chats.views:
        each.outbox.cleared.clear()
    count = 0
    if view.workspace.save:
        count = await view.workspace.stored(erasing.forget_cleared, view.workspace.blobs)
    view.tell(phrase("Cleared drafts removed for good: {count}.", count=count))


def _own_entry(view: ChatView) -> Entry:
    chat = view.chat.conversation
    if not chat.turns:
        raise UsageError("This chat is empty, so it is not in the history. Send a message first.")
    return Entry(chat.id, chat.title, chat.updated, pinned=chat.pinned, archived=chat.archived)


class _StoredChats:
    """Reads the history for its dialog, and changes it after asking the user in one view."""

    def __init__(self, view: ChatView) -> None:
        self._view = view
        self._workspace = view.workspace

    async def listed(self, only: Only) -> Sequence[browsing.Listed]:
        return await asyncio.to_thread(browsing.listed, self._workspace.database, only)

    async def found(
        self, query: str, within: Only, excerpt_length: int
    ) -> Sequence[browsing.Listed]:
        database = self._workspace.database
        return await asyncio.to_thread(browsing.found, database, query, within, excerpt_length)

    async def preview(self, entry: Entry) -> Sequence[Turn]:
        return await asyncio.to_thread(history.glimpse, self._workspace.database, entry)

    async def rename(self, entry: Entry) -> None:
        from minichat.ui.dialogs.input_dialog import InputDialog

        typed = await self._view.ask(InputDialog(phrase("Title"), value=entry.title))
        title = one_line(typed or "")
        if title:
            await self._workspace.rename_chat(entry.id, title)

    async def mark(self, entries: Sequence[Entry], name: str) -> None:
        """Pin or archive them all, or undo that if they all are."""
        value = not all(getattr(entry, name) for entry in entries)
        await self._workspace.mark_chats([entry.id for entry in entries], name, value=value)
        self._view.tell(_MARKED[name, value])

    async def narrow(self, within: Only) -> Only:
        from minichat.ui.dialogs.history import short_folder
        from minichat.ui.dialogs.picker import Choice, Picker

        counts = dict(await asyncio.to_thread(history.folders, self._workspace.database))
        here = self._workspace.folder
        choices = [
            Choice(Only(), phrase("All folders")),
            Choice(Only(folder=here), short_folder(here), phrase("this folder")),
        ]
        for name in project_paths(self._workspace.settings.home):
            choices.append(Choice(Only(project=name), name, phrase("project")))
        for path, count in counts.items():
            if path != here:
                choices.append(Choice(Only(folder=path), short_folder(path), f"{count:,}"))
        project = self._view.chat.conversation.project
        likely = Only(project=project.name) if project else Only(folder=here)
        start_at = likely if within == Only() else Only()
        picked = await self._view.ask(
            Picker(phrase("Chats started in"), choices, start_at=start_at)
        )
        return picked.value if picked else within

    async def attach(self, entries: Sequence[Entry]) -> bool:
        """To the chat that is being written. False if the user went back."""
        from minichat.chat.history.quoting import as_text
        from minichat.ui.dialogs.picker import Choice, Picker

        answer = phrase("Only the last answer")
        if any(entry.turn for entry in entries):
            answer = phrase("Only the answer that was found")
        choices = [Choice(True, phrase("The whole chat")), Choice(False, answer)]
        picked = await self._view.ask(Picker(phrase("Attach"), choices, searches=False))
        if not picked:
            return False
        for entry in entries:
            read = partial(as_text, whole=picked.value)
            name, text = await self._workspace.stored(read, entry)
            self._view.outbox.attach_bytes(name, text.encode())
        return True

    async def delete(self, entries: Sequence[Entry]) -> None:
        from minichat.ui.dialogs.picker import Choice, Picker

        self._workspace.require_saving()
        title, count = entries[0].title, len(entries)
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
        view = await self._close(self._views_of(entries))  # the one that asked may be among them
        for each in view.open_chats.views:
            each.outbox.cleared.clear()  # the store keeps those that copy no deleted prompt
        if view.dialogs:
            view.tell(phrase("Deleting…"))
        with reporting(view.notify_user):
            erased = await self._workspace.delete_chats([entry.id for entry in entries])
            if erased.in_log:
                view.tell(joined(" ", [done, erasing.STILL_IN_LOG]), "warning")
            else:
                view.tell(done)
            if erased.uploads:
                view.spawn(_delete_uploads(view, erased))

    async def _close(self, owners: list[ChatView]) -> ChatView:
        """Returns the view that is shown afterwards."""
        shown = self._view
        if shown in owners or any(owner.outbox.draft for owner in owners):
            # What is being typed was never part of a chat, so it moves to a new one.
            shown = await shown.open_chats.open_chat(None)
            for owner in owners:
                shown.outbox.put(replace(owner.outbox.draft, replaces="") + shown.outbox.draft)
                shown.outbox.save()
                owner.outbox.put(Draft())
        for owner in owners:
            await shown.open_chats.close_chat(owner)
        return shown

    def _views_of(self, entries: Sequence[Entry]) -> list[ChatView]:
        ids = {entry.id for entry in entries}
        return [view for view in self._view.open_chats.views if view.chat.conversation.id in ids]


async def _delete_uploads(view: ChatView, erased: erasing.Erased) -> None:
    from minichat.chat.history.uploads import delete_uploads, left_behind

    left = await delete_uploads(view.workspace.settings, view.workspace.client, erased)
    if left:
        view.tell(left_behind(left), "warning")
