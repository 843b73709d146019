"""`!command`: what a command writes becomes a chip of the draft."""

import asyncio
import io

from msgspec.structs import replace

from minichat.chat.chat import Chat
from minichat.chat.composing.outbox import Outbox
from minichat.config.credentials import redact
from minichat.config.known_secrets import learn_keys
from minichat.core.errors import AttachmentError
from minichat.core.events import Progress
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.core.text import one_line, short_size
from minichat.system.shell import OUTPUT_LIMIT, Output, run_command


def attach_output(outbox: Outbox, command: str) -> None:
    learn_keys(outbox.chat.workspace.settings)
    name = "$ " + one_line(redact(command))
    outbox.expect(asyncio.create_task(_chip(outbox.chat, command, name), name=name))


def remarks(output: Output) -> list[str]:
    """What both the user and the model should know about the output, in short phrases."""
    found: list[str] = []
    if output.status is None:
        found.append(phrase("stopped after the first {limit}", limit=short_size(OUTPUT_LIMIT)))
    elif output.status:
        found.append(phrase("exit status {status}", status=output.status))
    if output.redrawn:
        found.append(phrase("redrawn lines as they ended up"))
    if output.hid_keys:
        found.append(phrase("keys hidden"))
    return found


async def _chip(chat: Chat, command: str, name: str) -> Attachment:
    chat.emit(Progress(phrase("Running the command")))
    try:
        output = await run_command(command, chat.workspace.cwd, redact=redact)
    finally:
        chat.emit(Progress())
    if output.is_binary:
        raise AttachmentError(
            "{name} wrote no text. Send its output to a file, and attach that.", name=name
        )
    if not output.text.strip():
        raise AttachmentError(
            "{name} wrote nothing, and ended with status {status}.", name=name, status=output.status
        )
    content = io.BytesIO(output.text.encode())
    sha256, size = await asyncio.to_thread(chat.workspace.blobs.put, content)
    chip = Attachment("text", name, "text/plain", sha256, size=size)
    changes = remarks(output)
    return replace(chip, note="; ".join(changes)).with_changes(*changes)
