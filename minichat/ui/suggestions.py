"""Completions for what stands before the cursor: a command, its argument, or an @path."""

import asyncio
import re
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

from minichat.chat.chat import Chat
from minichat.chat.composing.full_width import SLASHES
from minichat.chat.workspace import Workspace
from minichat.config.prompts import saved_prompts
from minichat.core.language import tr
from minichat.ui.keymap import Keymap

_MENTION = re.compile(r"(?<![A-Za-z0-9_.+-])[@＠]((?:\\.|[^\s@＠])*)\Z")
_WHILE_WALKING = 0.1  # seconds between two searches
# One at a time, so that a search which the next key has overtaken never starts.
_SEARCHER = ThreadPoolExecutor(1, "completion")


class Suggestion(NamedTuple):
    kind: Literal["command", "argument", "path"]
    replaces: int  # characters before the cursor
    text: str
    label: str
    note: str = ""
    whole: bool = False  # Enter may run the command with it


class PathSearch(NamedTuple):
    """Suggestions that come later, since they are read from the disk."""

    start: str
    workspace: Workspace

    async def results(self) -> AsyncIterator[list[Suggestion]]:
        """The list, and again as it fills while the tree is being walked."""
        loop, is_last = asyncio.get_running_loop(), False
        while not is_last:
            paths, is_last = await loop.run_in_executor(_SEARCHER, self._search)
            yield [
                Suggestion("path", len(self.start), path + " " * (not path.endswith("/")), path)
                for path in paths
            ]
            await asyncio.sleep(0 if is_last else _WHILE_WALKING)

    def _search(self) -> tuple[list[str], bool]:
        from minichat.attach.sources.completion import complete_anywhere

        index = self.workspace.file_index
        walks = index.walks_done
        paths = complete_anywhere(self.start, index)
        return paths, not index.is_walking and index.walks_done == walks


def suggest(before: str, keymap: Keymap, chat: Chat) -> list[Suggestion] | PathSearch:
    """`before` is the text up to the cursor."""
    if re.fullmatch(rf"[{SLASHES}][\w-]*", before):
        before = "/" + before[1:]
    command = re.fullmatch(r"/([\w-]*)(?: +(.*))?", before)
    if not command:
        mention = _MENTION.search(before[-1100:])
        return PathSearch(mention[1], chat.workspace) if mention else []
    name, argument = command[1].lower(), command[2]
    if argument is None:
        return _commands(keymap, name, chat)
    if name == "attach":
        return PathSearch(re.split(r"(?<!\\) ", argument)[-1], chat.workspace)
    action, start = keymap.typed_commands.get(name), argument.rpartition(" ")[2]
    if action and action.argument.keeps_draft and len(argument.split(" ")) > 2:
        mention = _MENTION.search(before[-1100:])  # the message may have begun
        if mention or len(argument.split(" ")) > 3:
            return PathSearch(mention[1], chat.workspace) if mention else []
    words = action.words(chat) if action and action.words else ()
    matching = (word for word in words if word.startswith(start.lower()))
    return [Suggestion("argument", len(start), word + " ", word) for word in matching]


def _commands(keymap: Keymap, start: str, chat: Chat) -> list[Suggestion]:
    commands = keymap.typed_commands
    listed = commands if start else keymap.commands
    names = sorted((name for name in listed if name.startswith(start)), key=start.__ne__)
    found = [
        Suggestion(
            "command",
            len(start) + 1,
            f"/{name} ",
            f"/{name} {commands[name].argument}".strip(),
            commands[name].summary,
            whole=not commands[name].argument.required,
        )
        for name in names
    ]
    for name in saved_prompts(chat.workspace.settings.home):
        if name.startswith(start) and name not in commands:
            saved = Suggestion(
                "command", len(start) + 1, f"/{name} ", f"/{name}", tr("Your saved prompt")
            )
            found.insert(0 if name == start else len(found), saved)
    return found
