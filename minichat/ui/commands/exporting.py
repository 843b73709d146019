"""/export: writing the open chat to a file."""

import asyncio
from pathlib import Path

from minichat.core.language import phrase
from minichat.ui.chat_screen.view import ChatView


async def export(view: ChatView, typed: str) -> None:
    from minichat.transfer.export.files import AlreadyThere, export_as_typed
    from minichat.ui.dialogs.picker import Choice, Picker

    async def write(*, force: bool) -> Path:
        conversation = view.chat.conversation.snapshot()  # a reply may be coming
        blobs, cwd = view.workspace.blobs, view.workspace.cwd
        return await asyncio.to_thread(
            export_as_typed, conversation, blobs, cwd, typed, force=force
        )

    try:
        path = await write(force=False)
    except AlreadyThere as taken:
        question = phrase("{name} exists. Replace it?", name=taken.path.name)
        choices = [
            Choice(False, phrase("Keep it, and export nothing")),
            Choice(True, phrase("Replace it")),
        ]
        picked = await view.ask(Picker(question, choices))
        if not (picked and picked.value):
            return
        path = await write(force=True)
    view.tell(phrase("Exported to {path}.", path=path))
