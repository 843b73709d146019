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
from minichat.ui.keymap import Action, Keymap

_MENTION = re.compile(r"(?<![A-Za-z0-9_.+-])[@＠]((?:\\.|[^\s@＠])*)\Z")
_LONGEST_MENTION = 1100  # characters; no more of a long draft is searched at each key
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
    key: str = ""  # that does the same from the composer


class PathSearch(NamedTuple):
    """Suggestions that come later, since they are read from the disk."""

    start: str
    workspace: Workspace

    async def results(self) -> AsyncIterator[list[Suggestion]]:
        """The list, and again as it fills while the tree is being walked."""
        loop = asyncio.get_running_loop()
        while True:
            paths, is_last = await loop.run_in_executor(_SEARCHER, self._search)
            yield [self._suggestion(path) for path in paths]
            if is_last:
                return
            await asyncio.sleep(_WHILE_WALKING)

    def _suggestion(self, path: str) -> Suggestion:
        is_folder = path.endswith("/")  # the user will go on typing its path
        return Suggestion("path", len(self.start), path if is_folder else f"{path} ", path)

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
        return _mention_search(before, chat) or []
    name, argument = command[1].lower(), command[2]
    if argument is None:
        return _commands(keymap, name, chat)
    if name == "attach":
        return PathSearch(re.split(r"(?<!\\) ", argument)[-1], chat.workspace)
    action = keymap.typed_commands.get(name)
    typed_words = argument.split(" ")
    start = typed_words[-1]
    # In /compare, the message begins at the third word or at the fourth.
    if action and action.argument.keeps_draft and len(typed_words) > 2:
        search = _mention_search(before, chat)
        if search or len(typed_words) > 3:
            return search or []
    words = action.words(chat) if action and action.words else ()
    matching = (word for word in words if word.startswith(start.lower()))
    return [Suggestion("argument", len(start), word + " ", word) for word in matching]


def _mention_search(before: str, chat: Chat) -> PathSearch | None:
    mention = _MENTION.search(before[-_LONGEST_MENTION:])
    return PathSearch(mention[1], chat.workspace) if mention else None


def _key_from_composer(keymap: Keymap, action: Action) -> str:
    if action.scope == "anywhere" and keymap.keys[action.id]:
        return keymap.label(action.id)
    return ""


def _commands(keymap: Keymap, start: str, chat: Chat) -> list[Suggestion]:
    commands = keymap.typed_commands
    listed = commands if start else keymap.commands  # aliases only once something is typed
    found = [
        Suggestion(
            kind="command",
            replaces=len(start) + 1,
            text=f"/{name} ",
            label=f"/{name} {action.argument}".strip(),
            note=action.summary,
            whole=not action.argument.required,
            key=_key_from_composer(keymap, action),
        )
        for name, action in listed.items()
        if name.startswith(start)
    ]
    for name in saved_prompts(chat.workspace.settings.home):
        if name.startswith(start) and name not in commands:
            note = tr("Your saved prompt")
            found.append(Suggestion("command", len(start) + 1, f"/{name} ", f"/{name}", note))
    return sorted(found, key=lambda each: each.text != f"/{start} ")  # an exact match first
