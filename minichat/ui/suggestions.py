"""Completions for what stands before the cursor: a command, its argument, or an @path."""

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from minichat.ui.app import ChatApp

_MENTION = re.compile(r"(?<![A-Za-z0-9_.+-])@((?:\\.|[^\s@])*)\Z")


class Suggestion(NamedTuple):
    replaces: int  # characters before the cursor
    text: str
    label: str
    note: str = ""
    whole: bool = False  # Enter may run the command with it


def suggest(app: "ChatApp", before: str, at_start: bool) -> list[Suggestion]:
    """`before` is the cursor's line up to the cursor, and `at_start` says that it is the first."""
    if at_start and (command := re.fullmatch(r"/([\w-]*)(?: +(.*))?", before)):
        name, argument = command[1].lower(), command[2]
        if argument is None:
            return _commands(app, name)
        if name == "attach":
            return _paths(app, re.split(r"(?<!\\) ", argument)[-1])
        action, word = app.keymap.commands.get(name), argument.rpartition(" ")[2]
        words = action.words(app) if action and action.words else ()
        return [Suggestion(len(word), w + " ", w) for w in words if w.startswith(word.lower())]
    mention = _MENTION.search(before[-1100:])
    return _paths(app, mention[1]) if mention else []


def _commands(app: "ChatApp", start: str) -> list[Suggestion]:
    commands = app.keymap.commands
    names = sorted((name for name in commands if name.startswith(start)), key=start.__ne__)
    return [
        Suggestion(
            len(start),
            name + " ",
            f"/{name} {commands[name].argument}".strip(),
            commands[name].summary,
            whole=not commands[name].argument[:1].isalpha(),
        )
        for name in names
    ]


def _paths(app: "ChatApp", start: str) -> list[Suggestion]:
    from minichat.media.mentions import complete

    paths = complete(start, app.workspace.cwd)
    return [Suggestion(len(start), p + (" " if not p.endswith("/") else ""), p) for p in paths]
