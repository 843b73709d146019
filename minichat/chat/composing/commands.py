"""Telling a command from a dropped path and from a message, since all three may start with /."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from minichat.chat.composing.attaching import Attaching
from minichat.chat.composing.outbox import Outbox
from minichat.chat.composing.saved_prompts import with_saved_prompt
from minichat.config.prompts import saved_prompts
from minichat.core.errors import UsageError
from minichat.core.language import joined, phrase

_ALIKE = 0.65  # difflib's own 0.6 takes any word with the same first three letters
_AS_TEXT = phrase("To send it as a message, start with a space.")


class Argument(NamedTuple):
    """What may follow a command."""

    name: str = ""  # for help; empty where nothing may follow
    required: bool = False
    is_long: bool = False  # it may be pasted, and so be folded into a chip
    keeps_draft: bool = False  # a message may follow, so the command sees to the draft itself

    def __str__(self) -> str:
        if self.name and not self.required:
            return f"[{self.name}]"
        return self.name


def submit(
    outbox: Outbox, attaching: Attaching, commands: Mapping[str, Argument]
) -> tuple[str, str] | None:
    """Send or attach what was typed, or else return it as a command's name and argument."""
    home = outbox.chat.workspace.settings.home
    filled = with_saved_prompt(outbox.draft, home, commands)
    if filled:
        outbox.put(filled)
        attaching.send()
        return None
    command = re.fullmatch(r"/([A-Za-z][\w-]*)(?:\s+(.*))?", outbox.draft.text, re.DOTALL)
    name = command[1].lower() if command else ""
    if command and name in commands:
        return name, _take_argument(outbox, name, (command[2] or "").strip(), commands[name])
    if attaching.take_dropped():
        return None
    if command:
        from difflib import get_close_matches

        nearest = get_close_matches(name, [*commands, *saved_prompts(home)], 1, _ALIKE)
        if name == "fork":  # what other programs call a new branch
            hint = phrase("/edit and /retry each start a new branch.")
        elif nearest:
            hint = phrase("Did you mean /{name}?", name=nearest[0])
        else:
            hint = phrase("Type / to list them.")
        unknown = phrase("There is no command /{name}.", name=command[1])
        raise UsageError(joined(" ", [unknown, hint, _AS_TEXT]))
    attaching.send()
    return None


def _take_argument(outbox: Outbox, name: str, argument: str, expected: Argument) -> str:
    draft = outbox.draft
    if expected.keeps_draft:
        return argument
    if argument and not expected.name:
        raise UsageError(
            joined(" ", [phrase("/{name} takes nothing after it.", name=name), _AS_TEXT])
        )
    if expected.is_long and draft.pastes and draft.text[len(name) + 1 :]:
        # The text was pasted after the command, and was long enough to fold.
        argument = "\n\n".join(filter(None, (argument, draft.pastes[-1].text)))
        outbox.remove(draft.pastes[-1])
    if " " in argument or "\n" in argument:  # it may have been a message, so keep it for recall
        outbox.set_text("")
    else:
        outbox.put(replace(outbox.draft, text="", mentions=()))
    return argument
