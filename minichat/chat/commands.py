"""Telling a command from a dropped path and from a message, since all three may start with /."""

import re
from collections.abc import Collection

from minichat.chat.chat import Chat
from minichat.core.errors import UsageError


def submit(chat: Chat, commands: Collection[str]) -> tuple[str, str] | None:
    """Send or attach what was typed, or else return the command that it is, with its argument."""
    from minichat.media.paths import dropped

    outbox = chat.outbox
    text = outbox.draft.text
    command = re.fullmatch(r"/([A-Za-z-]+)(?:\s+(.*))?", text, re.DOTALL)
    if command and command[1].lower() in commands:
        return command[1].lower(), (command[2] or "").strip()
    if sources := dropped(text, chat.workspace.cwd):
        outbox.type("")
        outbox.attach(sources, chat.route)
    elif command:
        from difflib import get_close_matches

        nearest = get_close_matches(command[1].lower(), commands, 1)
        hint = f"Did you mean /{nearest[0]}?" if nearest else "Type / to list them."
        raise UsageError(
            f"There is no command /{command[1]}. {hint} To send it as text, start with a space."
        )
    else:
        chat.send()
    return None
