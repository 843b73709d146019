"""Opening, closing and moving between chats, and quitting."""

from collections.abc import Sequence

from minichat.core.errors import StoreError, UsageError
from minichat.core.language import phrase, plural, tr
from minichat.ui.chat_screen.view import ChatView
from minichat.wording.problems import explain

_STATES = {
    "idle": "",
    "working": phrase("working"),
    "unread": phrase("done, unread"),
    "failed": phrase("failed"),
    "approval": phrase("waiting for your approval"),
}


async def new(view: ChatView, _: str) -> None:
    await view.open_chats.open_chat(None)


def step(by: int, view: ChatView, _: str) -> None:
    views = view.open_chats.views
    view.open_chats.show_chat(views[(views.index(view) + by) % len(views)])


def go_to(view: ChatView, number: str) -> None:
    view.open_chats.show_chat(_numbered(view, number))


async def pick(view: ChatView, number: str) -> None:
    from minichat.ui.dialogs.picker import Choice, Picker

    if number:
        go_to(view, number)
        return
    choices = [
        Choice(
            each,
            f"{n} {each.presenter.tab.title or tr('New chat')}",
            _STATES[each.presenter.tab.state],
        )
        for n, each in enumerate(view.open_chats.views, 1)
    ]
    picked = await view.ask(Picker(phrase("Open chats"), choices, start_at=view))
    if picked:
        view.open_chats.show_chat(picked.value)


async def close(view: ChatView, number: str) -> None:
    closing = _numbered(view, number) if number else view
    stop = phrase("Close it: stop, and keep what came")
    lose = phrase("Close it: lose what is not saved")
    if await _may_end(view, [closing], stop, lose):
        await view.open_chats.close_chat(closing)


async def quit_app(view: ChatView, _: str) -> None:
    asked_already = any(dialog.has_class("ending") for dialog in view.dialogs)
    stop = phrase("Quit: stop, and keep what came")
    lose = phrase("Quit: lose what is not saved")
    if asked_already or await _may_end(view, view.open_chats.views, stop, lose):
        view.app.exit()


async def _may_end(view: ChatView, ending: Sequence[ChatView], stop: str, lose: str) -> bool:
    """Ask first where a reply would be stopped, or where something could not be saved."""
    from minichat.ui.dialogs.picker import Choice, Picker

    async def agrees(question: str, stay: str, go: str) -> bool:
        choices = [Choice(False, stay), Choice(True, go)]
        picker = Picker(question, choices, searches=False)
        picker.add_class("ending")
        picked = await view.ask(picker)
        return bool(picked and picked.value)

    working = sum(each.outbox.busy for each in ending)
    question = plural("A reply is still coming.", "{count} replies are still coming.", working)
    if working and not await agrees(question, phrase("Go on waiting"), stop):
        return False
    try:
        for each in ending:
            each.outbox.save()
            await each.chat.flush()
    except StoreError as error:
        question = phrase("Not everything is saved. {why}", why=explain(error))
        stay = phrase("Stay, to free some space or to copy it")
        return await agrees(question, stay, lose)
    return True


def _numbered(view: ChatView, number: str) -> ChatView:
    views = view.open_chats.views
    if not (number.isdecimal() and 1 <= int(number) <= len(views)):
        raise UsageError(
            "There is no chat {number}. Give a number from 1 to {last}.",
            number=number,
            last=len(views),
        )
    return views[int(number) - 1]
