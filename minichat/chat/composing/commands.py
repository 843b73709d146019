"""Telling a command from a dropped path and from a message, since all three may start with /."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from minichat.chat.chat import Chat
from minichat.core.errors import UsageError

_AS_TEXT = "To send it as a message, start with a space."


def submit(chat: Chat, commands: Mapping[str, str]) -> tuple[str, str] | None:
    """Send or attach what was typed, or else take it as a command and return it with its argument.

    `commands` has each one's argument as help shows it.
    """
    from minichat.media.paths import dropped

    outbox, draft = chat.outbox, chat.outbox.draft
    command = re.fullmatch(r"/([A-Za-z-]+)(?:\s+(.*))?", draft.text, re.DOTALL)
    if command and (name := command[1].lower()) in commands:
        return name, _take_argument(chat, name, (command[2] or "").strip(), commands[name])
    if sources := dropped(draft.text, chat.workspace.cwd):
        outbox.put(replace(draft, text="", mentions=()))
        outbox.attach(sources, chat.route)
    elif command:
        from difflib import get_close_matches

        nearest = get_close_matches(command[1].lower(), commands, 1)
        hint = f"Did you mean /{nearest[0]}?" if nearest else "Type / to list them."
        raise UsageError(f"There is no command /{command[1]}. {hint} {_AS_TEXT}")
    else:
        chat.send()
    return None


def _take_argument(chat: Chat, name: str, argument: str, expected: str) -> str:
    outbox, draft = chat.outbox, chat.outbox.draft
    if argument and not expected:
        raise UsageError(f"/{name} takes nothing after it. {_AS_TEXT}")
    if expected == "[TEXT]" and draft.pastes and draft.text[len(name) + 1 :]:
        # The text was pasted after the command, and was long enough to fold.
        argument = "\n\n".join(filter(None, (argument, draft.pastes[-1].text)))
        outbox.remove(draft.pastes[-1])
    if " " in argument or "\n" in argument:  # it may have been meant as a message
        outbox.set_text("")
    else:
        outbox.put(replace(outbox.draft, text="", mentions=()))
    return argument
