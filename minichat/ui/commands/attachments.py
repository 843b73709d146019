"""Attaching files, and looking after the chips."""

import asyncio
from typing import TYPE_CHECKING

from msgspec.structs import replace

from minichat.attach.describe import describe, details, price
from minichat.config.values import read_param
from minichat.core.draft import Draft, Paste
from minichat.core.errors import UsageError
from minichat.core.language import phrase, tr, translated
from minichat.core.parts import Attachment
from minichat.core.text import one_line, printable
from minichat.render.sections import Prose
from minichat.ui.chat_screen.view import ChatView
from minichat.ui.widgets.tray import paste_label

if TYPE_CHECKING:
    from minichat.ui.dialogs.picker import Choice

_OPTIONS = {
    "detail": (phrase("Detail"), phrase("low, default or high; empty for the default")),
    "fps": (phrase("Frames a second"), phrase("0.2 to 5; empty for the default")),
    "max_side": (phrase("Longest side"), phrase("in pixels; empty for the default")),
}


def attach(view: ChatView, paths: str) -> None:
    from minichat.attach.sources.paths import resolve

    if not paths:
        raise UsageError("Give a path or a URL: /attach chart.png")
    view.outbox.attach(resolve(paths, view.workspace.cwd))


async def paste(view: ChatView, _: str) -> None:
    from minichat.attach.sources.clipboard import clipboard_content

    content = await asyncio.to_thread(clipboard_content)
    if isinstance(content, bytes):
        view.outbox.attach_bytes("clipboard image", content)
    else:
        view.attaching.attach_or_ask(content)


async def open_file(view: ChatView, _: str) -> None:
    from minichat.ui.dialogs.picker import Choice

    message = view.panes.transcript.current
    prompt = view.chat.conversation.prompt_of(message[0].id)
    files = [file for turn in message for file in turn.attachments]
    files = files or (prompt.attachments if prompt else [])
    if not files:
        raise UsageError("This message has no attachment to open.")
    choices = [Choice(file, describe(file)) for file in files]
    picked = await _pick_unless_one(view, phrase("Open"), choices)
    if picked:
        await _open_outside(view, picked.value)


async def chips(view: ChatView, number: str) -> None:
    from minichat.attach.viewing.drawing import viewables_of
    from minichat.ui.dialogs.picker import Choice, Picker

    draft = view.outbox.draft
    choices = [Choice(file, describe(file)) for file in draft.attachments]
    choices += [Choice(each, paste_label(each)) for each in draft.pastes]
    sent = view.panes.transcript.files_near()
    if sent and not choices:  # what has been sent can only be looked at
        choices = [Choice(file, describe(file)) for file in sent]
        picked = await _pick_unless_one(view, phrase("Sent in this chat"), choices)
        if picked:
            await _show_details(view, picked.value)
        return
    if not choices:
        raise UsageError("Nothing is attached. Type @ and a path, or drop a file here.")
    if number.isdecimal():
        choices = choices[int(number) - 1 :][:1] or choices
    picked = await _pick_unless_one(view, phrase("Attached"), choices)
    if not picked:
        return
    chip: Attachment | Paste = picked.value
    if isinstance(chip, Attachment) and chip.skipped is not None:
        await _choose_files(view, chip)
        return
    verbs = [Choice("remove", phrase("Remove"))]
    if isinstance(chip, Paste):
        verbs.append(Choice("unfold", phrase("Put it in the composer")))
    else:
        verbs[:0] = [
            Choice("details", phrase("Details")),
            Choice("open", phrase("Open in the system viewer")),
        ]
        if viewables_of([chip]):
            verbs.insert(0, Choice("view", phrase("View")))
        verbs += [
            Choice(name, label, str(getattr(chip.options, name) or tr("default")))
            for name, (label, _) in _OPTIONS.items()
            if chip.is_video or (chip.kind == "image" and name != "fps")
        ]
        if chip.can_be_transcribed:
            verbs.append(Choice("transcribe", phrase("Transcribe its sound")))
        if chip.has_hidden:
            verbs.append(Choice("with_hidden", phrase("Also send what its author hid")))
    verb = await view.ask(Picker(picked.label, verbs))
    if verb:
        await _act(view, chip, verb.value)


async def _pick_unless_one(view: ChatView, title: str, choices: "list[Choice]") -> "Choice | None":
    from minichat.ui.dialogs.picker import Picker

    if len(choices) == 1:
        return choices[0]
    return await view.ask(Picker(title, choices))


async def _choose_files(view: ChatView, folder: Attachment) -> None:
    from minichat.ui.dialogs.folder_picker import FolderPicker

    picker = FolderPicker(folder, view.chat.route.family.vision)
    await view.ask(picker)
    if not picker.selection.kept(""):
        view.outbox.remove(folder)
    elif picker.selection.left_out:
        view.outbox.leave_out(folder, picker.selection.left_out)


async def _act(view: ChatView, chip: Attachment | Paste, verb: str) -> None:
    from minichat.ui.dialogs.input_dialog import InputDialog

    outbox = view.outbox
    if verb == "remove":
        outbox.remove(chip)
    elif isinstance(chip, Paste):
        outbox.remove(chip)
        outbox.put(Draft(printable(chip.text)) + outbox.draft)
    elif verb == "transcribe":
        outbox.transcribe(chip)
    elif verb == "with_hidden":
        outbox.send_hidden(chip)
    elif verb == "view":
        await view.open_viewer([chip])
    elif verb == "details":
        await _show_details(view, chip)
    elif verb == "open":
        await _open_outside(view, chip)
    else:
        label, advice = _OPTIONS[verb]

        def accept(typed: str) -> None:
            value = read_param(verb, typed, label) if typed else None
            outbox.set_options(chip, replace(chip.asked or chip.options, **{verb: value}))

        await view.ask(InputDialog(label, advice, accept=accept))


async def _show_details(view: ChatView, chip: Attachment) -> None:
    from minichat.ui.dialogs.review import Review

    lines = [price(chip, view.chat.route), *details(chip)]
    text = "\n".join(one_line(translated(each), 2000) for each in lines)
    await view.ask(Review(one_line(chip.name), [Prose(text, plain=True)]))


async def _open_outside(view: ChatView, file: Attachment) -> None:
    from minichat.attach.viewing.desktop import open_in_viewer

    await asyncio.to_thread(open_in_viewer, file, view.workspace.blobs)
    view.tell(phrase("Handed {name} to the system viewer.", name=file.name))
