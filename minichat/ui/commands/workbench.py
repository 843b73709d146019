"""Looking under the lid: the context, the wire, the tools, and the actions themselves."""

import asyncio
from typing import TYPE_CHECKING

from minichat.chat.approvals import is_approved, switch_tools, tools_on
from minichat.chat.choices import set_typed
from minichat.chat.context import context_used, items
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
        used = context_used(chat.conversation, chat.conversation.tip, chat.route)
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
    from minichat.ui.screens.picker import Choice, Picker, matching

    chat, workspace, toolbox = app.chat, app.workspace, app.workspace.toolbox
    conversation = chat.conversation
    if switch:
        set_typed(chat, "tools", switch)
        conversation.set_params(conversation.params)
        chat.changed()
        return

    def choices() -> list[Choice]:
        on = tools_on(workspace, conversation)
        groups = [("", "built in", toolbox.built_in)]
        groups += [(s.name, f"{s.state} {s.message}", s.tools) for s in toolbox.servers]
        rows = []
        for server, state, group in groups:
            ids = {tool.id for tool in group}
            rows.append(
                Choice((server, ids), server or "File tools", state, _BOXES[bool(ids & on)])
            )
            for tool in group:
                note = one_line(tool.spec.description, 44)
                if tool.id in on and is_approved(workspace, conversation, tool):
                    note = f"approved · {note}"
                box = "    " + _BOXES[tool.id in on]
                rows.append(Choice((server, {tool.id}), tool.spec.name, note, box))
        return rows

    def toggle(choice: Choice) -> None:
        server, ids = choice.value
        if ids:
            switch_tools(workspace, conversation, ids)
            chat.choose(tools=conversation.params.tools)
        else:
            toolbox.restart(server)

    keys = [("Enter", "switch, or start a failed server")]
    await app.ask(Picker("Tools", matching(choices), keys, actions={"enter": toggle}))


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
