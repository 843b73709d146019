"""The action table under the user's own keys."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from minichat.chat.chat import Chat
from minichat.chat.composing.commands import Argument
from minichat.config.settings import Settings
from minichat.config.values import not_one_of, tidy_name
from minichat.core.language import phrase

# `reading` is any pane of text, and `transcript` the conversation's two panes.
Scope = Literal["anywhere", "composer", "reading", "transcript"]

_NAMED = (
    "enter escape tab space backspace delete insert home end pageup pagedown up down left right"
)
_NAMES = (*_NAMED.split(), *(f"f{n}" for n in range(1, 13)))
_SPELLINGS = {
    "esc": "escape",
    "return": "enter",
    "control": "ctrl",
    "pgup": "pageup",
    "pgdn": "pagedown",
}
_MODIFIERS = ("ctrl", "alt", "shift")
_SAME_AS = {"ctrl+h": "Backspace", "ctrl+i": "Tab", "ctrl+m": "Enter"}
_LABELS = {
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


class Action(NamedTuple):
    id: str
    name: str  # a word or two, for a list
    summary: str
    run: Callable[[Any, str], object]  # of a ChatView and the argument
    keys: str = ""  # separated by spaces
    command: str = ""
    argument: Argument = Argument()
    scope: Scope = "anywhere"
    words: Callable[[Chat], Sequence[str]] | None = None  # completions of the argument
    over_dialogs: bool = False  # its key works while a dialog is open too
    numbered: bool = False  # the digit of its key is its argument
    aliases: str = ""  # what other programs call the command, separated by spaces
    group: str = ""  # the task that it is listed under

    def argument_of(self, key: str) -> str:
        return key[-1] if self.numbered and key[-1].isdecimal() else ""


class Keymap:
    def __init__(self, actions: Sequence[Action], settings: Settings | None = None) -> None:
        self.actions = {action.id: action for action in actions}
        self.commands = {action.command: action for action in actions if action.command}
        self.aliases = {name: action for action in actions for name in action.aliases.split()}
        self.typed_commands = self.commands | self.aliases
        self.keys = {action.id: action.keys.split() for action in actions}
        self.problems: list[str] = []
        if settings:
            self._customise(settings)
        self._by_key: dict[tuple[str, str], Action] = {
            (self.actions[name].scope, key): self.actions[name]
            for name, keys in self.keys.items()
            for key in keys
        }

    def action(self, key: str, text: str, scopes: Sequence[str]) -> Action | None:
        """The key's action in the first of these scopes that has one."""
        name = text if text.strip() else key
        for scope in scopes:
            if (scope, name) in self._by_key:
                return self._by_key[scope, name]
        return None

    def label(self, action_id: str) -> str:
        """Its first key, or else its command."""
        if action_id not in self.keys:
            return ""
        if self.keys[action_id]:
            return key_label(self.keys[action_id][0])
        command = self.actions[action_id].command
        return f"/{command}" if command else ""

    def _customise(self, settings: Settings) -> None:
        if not settings.preferences.enter_sends:
            self.keys["send"], self.keys["newline"] = self.keys["newline"], self.keys["send"]
        chosen: dict[str, list[str]] = {}
        for name, keys in settings.preferences.keys.items():
            action_id = tidy_name(name)
            where = f"{settings.home.config_file}: keys.{name}"
            try:
                if action_id not in self.actions:
                    raise ValueError(
                        phrase("the action {fault}", fault=not_one_of(name, self.actions))
                    )
                scope = self.actions[action_id].scope
                chosen[action_id] = [_read_key(key, scope) for key in keys if key.strip()]
            except ValueError as error:
                self.problems.append(phrase("{where}: {fault}", where=where, fault=error.args[0]))
        self.keys |= chosen
        for action_id, wanted in chosen.items():
            for key in list(wanted):
                for other in self._clashes(action_id, key):
                    self.keys[other].remove(key)
                    self.problems.append(
                        phrase(
                            "{file}: keys.{action} takes {key} from {other}. "
                            "Give {other} its own keys, or none with [].",
                            file=settings.home.config_file,
                            action=action_id,
                            key=key_label(key),
                            other=other,
                        )
                    )

    def _clashes(self, action_id: str, key: str) -> list[str]:
        """The other actions that have this key where this action needs it."""

        def overlap(one: Scope, other: Scope) -> bool:
            return "anywhere" in (one, other) or (one == "composer") == (other == "composer")

        scope = self.actions[action_id].scope
        return [
            other
            for other, keys in self.keys.items()
            if other != action_id and key in keys and overlap(scope, self.actions[other].scope)
        ]


def key_label(key: str) -> str:
    if len(key) == 1:
        return key
    return "+".join(_LABELS.get(part, part.capitalize()) for part in key.split("+"))


def key_of(label: str) -> str:
    """The key that a label stands for."""
    if len(label) == 1 and label.isascii():
        return label
    names = {shown: name for name, shown in _LABELS.items()}
    return "+".join(names.get(part, part.lower()) for part in label.split("+"))


def _read_key(typed: str, scope: Scope) -> str:
    typed = typed.strip()
    if len(typed) == 1:
        if scope in ("anywhere", "composer"):
            raise ValueError(phrase("{key!r} is needed for typing. Add ctrl+ or alt+.", key=typed))
        return typed
    *modifiers, name = (_SPELLINGS.get(p, p) for p in re.split(r"\s*[+-]\s*", typed.lower()))
    for modifier in modifiers:
        if modifier not in _MODIFIERS:
            raise ValueError(not_one_of(modifier, _MODIFIERS))
    if name not in _NAMES and not (re.fullmatch("[a-z0-9]", name) and modifiers != ["shift"]):
        raise ValueError(not_one_of(name, _NAMES))
    key = "+".join([*sorted(set(modifiers)), name])
    if key in _SAME_AS:
        raise ValueError(
            phrase(
                "terminals send {key} as {other}. Choose another key.", key=key, other=_SAME_AS[key]
            )
        )
    return key
