"""Completions for what stands before the cursor: a command, its argument, or an @path."""

import re
from typing import Literal, NamedTuple

from minichat.chat.chat import Chat
from minichat.ui.keymap import Keymap

_MENTION = re.compile(r"(?<![A-Za-z0-9_.+-])@((?:\\.|[^\s@])*)\Z")


class Suggestion(NamedTuple):
    kind: Literal["command", "argument", "path"]
    replaces: int  # characters before the cursor
    text: str
    label: str
    note: str = ""
    whole: bool = False  # Enter may run the command with it


def suggest(before: str, keymap: Keymap, chat: Chat) -> list[Suggestion]:
    """`before` is the text up to the cursor."""
    command = re.fullmatch(r"/([\w-]*)(?: +(.*))?", before)
    if not command:
        mention = _MENTION.search(before[-1100:])
        return _paths(chat, mention[1]) if mention else []
    name, argument = command[1].lower(), command[2]
    if argument is None:
        return _commands(keymap, name)
    if name == "attach":
        return _paths(chat, re.split(r"(?<!\\) ", argument)[-1])
    action, start = keymap.commands.get(name), argument.rpartition(" ")[2]
    words = action.words(chat) if action and action.words else ()
    matching = (word for word in words if word.startswith(start.lower()))
    return [Suggestion("argument", len(start), word + " ", word) for word in matching]


def _commands(keymap: Keymap, start: str) -> list[Suggestion]:
    commands = keymap.commands
    names = sorted((name for name in commands if name.startswith(start)), key=start.__ne__)
    return [
        Suggestion(
            "command",
            len(start),
            name + " ",
            f"/{name} {commands[name].argument}".strip(),
            commands[name].summary,
            whole=not commands[name].argument.required,
        )
        for name in names
    ]


def _paths(chat: Chat, start: str) -> list[Suggestion]:
    from minichat.media.mentions import complete

    paths = complete(start, chat.workspace.cwd)
    return [Suggestion("path", len(start), p if p.endswith("/") else p + " ", p) for p in paths]
