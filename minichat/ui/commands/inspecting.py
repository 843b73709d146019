"""Looking at what is sent: the context, and the request itself."""

import asyncio
from functools import cache

from minichat.attach.describe import about_tokens
from minichat.chat.context import context_used, items, shares
from minichat.core.language import phrase, tr, translated
from minichat.core.text import short_size
from minichat.render.sections import Prose
from minichat.ui.chat_screen.view import ChatView
from minichat.ui.commands.reading import copy_text


async def context(view: ChatView, _: str) -> None:
    from minichat.chat.inspecting.counting import count_on_server
    from minichat.ui.dialogs.picker import BOXES, Choice, Picker, matching

    chat = view.chat
    counting: asyncio.Task[None] | None = None
    listed = cache(lambda: items(chat.conversation))  # every key of a search asks for them

    counted: int | None = None  # by the server

    def total() -> int:
        return counted or context_used(chat.conversation, chat.conversation.tip, chat.route).tokens

    def retitle() -> None:
        tokens = tr("about {count:,} tokens", count=total())
        if counted:
            tokens = tr("{count:,} tokens by the server's count", count=counted)
        size = sum(item.size for item in listed() if not item.left_out)
        picker.heading = tr("Context · {tokens} · {size}", tokens=tokens, size=short_size(size))
        picker.head.update()

    async def count() -> None:
        nonlocal counted
        retitle()
        counted = await count_on_server(chat)
        if counted:
            retitle()
            if picker.is_attached:
                picker.reload()

    def toggle(choice: Choice) -> None:
        nonlocal counting, counted
        if not choice.value:
            return
        counted = None
        chat.toggle_left_out(choice.value)
        listed.cache_clear()
        if counting:
            counting.cancel()
        counting = view.spawn(count())

    def choices() -> list[Choice]:
        tokens, rest = shares(listed(), total())
        rows = [
            Choice(
                item.key,
                item.label,
                f"{translated(about_tokens(tokens[item.key]))} · {short_size(item.size)}",
                ("    " if item.attachment else "") + BOXES[not item.left_out],
            )
            for item in listed()
        ]
        if rest:
            note = about_tokens(rest)
            rows.append(Choice("", phrase("System prompt, tools and the rest"), note, "    "))
        return rows

    keys = [("Enter", tr("leave out or restore"))]
    picker = Picker(
        tr("Context"),
        matching(choices),
        keys,
        actions={"enter": toggle},
        if_empty=tr("Nothing yet."),
    )
    counting = view.spawn(count())
    await view.ask(picker)
    counting.cancel()


async def inspect(view: ChatView, which: str) -> None:
    from minichat.chat.inspecting.inspector import inspect
    from minichat.ui.dialogs.reader import Reader

    transcript = view.panes.transcript
    rounds = [turn.id for turn in transcript.current_answer if turn.role == "assistant"]
    if which.isdecimal():
        rounds = rounds[: int(which)]
    turn_id = rounds[-1] if rounds and which.lower() != "next" else None
    draft = view.outbox.unsent if view.outbox.jobs else view.outbox.draft
    found = await inspect(view.chat, turn_id, draft)
    texts: dict[str, str] = {
        phrase("Summary"): found.summary,
        phrase("Request"): found.request,
        phrase("Events"): found.events,
    }
    actions = {
        "c": (tr("copy as curl"), lambda _: copy_text(view, found.curl(), phrase("The command"))),
        "y": (tr("copy this page"), lambda page: copy_text(view, translated(texts[page]), page)),
    }
    pages = {name: [Prose(translated(text), plain=True)] for name, text in texts.items()}
    await view.ask(Reader(found.title, pages, actions))
