"""Attaching files, and looking after the chips."""

import asyncio
from typing import TYPE_CHECKING

from msgspec.structs import replace

from minichat.config.values import read_param
from minichat.core.draft import Draft, Paste
from minichat.core.errors import UsageError
from minichat.core.parts import Attachment
from minichat.core.text import printable
from minichat.media.describe import describe
from minichat.ui.widgets.tray import paste_label

if TYPE_CHECKING:
    from minichat.ui.app import ChatApp

_OPTIONS = {
    "detail": ("Detail", "low, default or high"),
    "fps": ("Frames a second", "0.2 to 5"),
    "max_side": ("Longest side", "in pixels"),
}


def attach(app: "ChatApp", paths: str) -> None:
    from minichat.media.paths import resolve

    if not paths:
        raise UsageError("Give a path or a URL: /attach chart.png")
    app.chat.outbox.attach(resolve(paths, app.workspace.cwd), app.chat.route)


async def paste(app: "ChatApp", _: str) -> None:
    from minichat.media.system import clipboard_content

    content = await asyncio.to_thread(clipboard_content)
    if isinstance(content, bytes):
        app.chat.outbox.attach_bytes("clipboard image", content, app.chat.route)
    else:
        app.chat.outbox.attach(content, app.chat.route)


async def open_file(app: "ChatApp", _: str) -> None:
    from minichat.ui.screens.picker import Choice, Picker

    message = app.main.transcript.current
    prompt = app.chat.conversation.prompt_of(message[0].id)
    files = [file for turn in message for file in turn.attachments]
    if not (files := files or (prompt.attachments if prompt else [])):
        raise UsageError("This message has no attachment to open.")
    choices = [Choice(file, describe(file)) for file in files]
    if picked := choices[0] if len(files) == 1 else await app.ask(Picker("Open", choices)):
        await _view(app, picked.value)


async def chips(app: "ChatApp", number: str) -> None:
    from minichat.ui.screens.picker import Choice, Picker

    draft = app.chat.outbox.draft
    choices = [Choice(file, describe(file)) for file in draft.attachments]
    choices += [Choice(each, paste_label(each)) for each in draft.pastes]
    if not choices:
        raise UsageError("Nothing is attached. Type @ and a path, or drop a file here.")
    if number.isdecimal():
        choices = choices[int(number) - 1 :][:1] or choices
    picked = choices[0] if len(choices) == 1 else await app.ask(Picker("Attached", choices))
    if not picked:
        return
    chip: Attachment | Paste = picked.value
    verbs = [Choice("remove", "Remove")]
    if isinstance(chip, Paste):
        verbs.append(Choice("unfold", "Put it in the composer"))
    else:
        verbs.insert(0, Choice("open", "Open in the system viewer"))
        verbs += [
            Choice(name, label, str(getattr(chip.options, name) or "default"))
            for name, (label, _) in _OPTIONS.items()
            if chip.kind == "video" or (chip.kind == "image" and name != "fps")
        ]
    if verb := await app.ask(Picker(picked.label, verbs)):
        await _act(app, chip, verb.value)


async def _act(app: "ChatApp", chip: Attachment | Paste, verb: str) -> None:
    from minichat.ui.screens.prompt import Prompt

    outbox = app.chat.outbox
    if verb == "remove":
        outbox.remove(chip)
    elif isinstance(chip, Paste):
        outbox.remove(chip)
        outbox.put(Draft(printable(chip.text)) + outbox.draft)
    elif verb == "open":
        await _view(app, chip)
    else:
        label, advice = _OPTIONS[verb]

        def accept(typed: str) -> None:
            value = read_param(verb, typed, label) if typed else None
            outbox.set_options(chip, replace(chip.options, **{verb: value}))

        await app.ask(Prompt(label, f"{advice}; empty for the default", accept=accept))


async def _view(app: "ChatApp", file: Attachment) -> None:
    from minichat.media.system import open_in_viewer

    await asyncio.to_thread(open_in_viewer, file, app.workspace.blobs)
    app.tell(f"Handed {file.name} to the system viewer.")
