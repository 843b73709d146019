"""Looking under the lid: the context, the wire, the tools, and the actions themselves."""

import asyncio
from typing import TYPE_CHECKING

from minichat.chat.choices import set_typed, switch_tools
from minichat.chat.inspecting.context import context_used, items
from minichat.core.text import one_line, short_count, short_size
from minichat.render.sections import Prose
from minichat.ui.commands.reading import copy_text

if TYPE_CHECKING:
    from minichat.ui.app import ChatApp

_BOXES = {True: "[x] ", False: "[ ] "}


async def context(app: "ChatApp", _: str) -> None:
    from minichat.chat.inspecting.counting import count_on_server
    from minichat.ui.screens.picker import Choice, Picker, matching

    chat = app.chat
    counting: asyncio.Task[None] | None = None

    def retitle(tokens: str) -> None:
        size = sum(item.size for item in items(chat.conversation) if not item.left_out)
        picker.heading = f"Context · {tokens} · {short_size(size)}"
        picker.head.update()

    async def count() -> None:
        used = context_used(chat.branch, chat.conversation.left_out, chat.route.params.system)
        retitle(f"about {used.tokens:,} tokens")
        if counted := await count_on_server(chat):
            retitle(f"{counted:,} tokens by the server's count")

    def toggle(choice: Choice) -> None:
        nonlocal counting
        chat.toggle_left_out(choice.value)
        if counting:
            counting.cancel()
        counting = app.spawn(count())

    def choices() -> list[Choice]:
        return [
            Choice(
                item.key,
                item.label,
                f"~{short_count(item.tokens)} tokens · {short_size(item.size)}",
                ("    " if item.attachment else "") + _BOXES[not item.left_out],
            )
            for item in items(chat.conversation)
        ]

    keys = [("Enter", "leave out or restore")]
    picker = Picker(
        "Context", matching(choices), keys, actions={"enter": toggle}, if_empty="Nothing yet."
    )
    counting = app.spawn(count())
    await app.ask(picker)
    counting.cancel()


async def inspect(app: "ChatApp", which: str) -> None:
    from minichat.chat.inspecting.inspector import inspect
    from minichat.ui.screens.reader import Reader

    transcript = app.main.transcript
    rounds = [turn.id for turn in transcript.current_answer if turn.role == "assistant"]
    if which.isdecimal():
        rounds = rounds[: int(which)]
    turn_id = rounds[-1] if rounds and which.lower() != "next" else None
    found = await inspect(app.chat, turn_id)
    texts = {"Summary": found.summary, "Request": found.request, "Events": found.events}
    actions = {
        "c": ("copy as curl", lambda _: copy_text(app, found.curl(), "The command")),
        "y": ("copy this page", lambda page: copy_text(app, texts[page], page)),
    }
    pages = {name: [Prose(text, plain=True)] for name, text in texts.items()}
    await app.ask(Reader(found.title, pages, actions))


async def tools(app: "ChatApp", switch: str) -> None:
    from minichat.tools.toolbox import BUILT_IN
    from minichat.ui.screens.picker import Choice, Picker, matching

    chat, toolbox = app.chat, app.workspace.toolbox
    if switch:
        return set_typed(chat, "tools", switch)

    def choices() -> list[Choice]:
        on = {spec.name for spec in toolbox.specs(chat.route.params.tools)}
        allowed = chat.conversation.allowed_tools | app.workspace.allowed_tools
        groups = [("File tools", "built in", BUILT_IN)]
        groups += [(s.name, f"{s.state} {s.message}", s.tools) for s in toolbox.servers]
        rows = []
        for name, state, specs in groups:
            names = {spec.name for spec in specs}
            rows.append(Choice(names, name, state, _BOXES[bool(names & on)]))
            for spec in specs:
                note = ("approved · " if spec.name in allowed else "") + one_line(
                    spec.description, 44
                )
                rows.append(Choice({spec.name}, spec.name, note, "    " + _BOXES[spec.name in on]))
        return rows

    def toggle(choice: Choice) -> None:
        switch_tools(chat, choice.value)

    await app.ask(
        Picker("Tools", matching(choices), [("Enter", "switch")], actions={"enter": toggle})
    )
    return None


async def palette(app: "ChatApp", _: str) -> None:
    from minichat.ui.screens.picker import Choice, Picker

    keymap = app.keymap
    choices = [
        Choice(
            action,
            action.summary,
            " · ".join(dict.fromkeys(("/" + name, keymap.long_label(action.id)))),
        )
        for name, action in keymap.commands.items()
    ]
    if picked := await app.ask(Picker("Commands", choices, [("Enter", "run")])):
        action = picked.value
        if action.argument[:1].isalpha():
            app.chat.outbox.set_text(f"/{action.command} ")
        else:
            app.perform(action.id)


async def show_help(app: "ChatApp", _: str) -> None:
    from minichat.ui.manual import help_pages
    from minichat.ui.screens.reader import Reader

    await app.ask(Reader("Help", help_pages(app.keymap)))
