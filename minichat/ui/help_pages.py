"""A keymap as the pages of the help screen."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from minichat.core.language import phrase, translated
from minichat.render.layout import beside, padded, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn, Section
from minichat.render.transcript.branch import gap
from minichat.render.wrap import wrap
from minichat.ui.keymap import Action, Keymap, key_label

_WIDEST = 110
_KEY_COLUMN = 20
_COMMAND_COLUMN = 28
MOUSE = phrase(
    "The wheel scrolls. Drag to select; a double click takes a word, and a triple click a line. "
    "A click selects a message, opens a tool call, steps through ‹ 2/3 ›, or changes a parameter. "
    "On a tab it shows that chat, and a middle click closes it."
)


def keys_label(keys: Sequence[str]) -> str:
    labels = [key_label(key) for key in keys]
    if len(labels) > 4:
        return phrase("{first} to {last}", first=labels[0], last=labels[-1])
    return ", ".join(labels)


def command_label(action: Action) -> str:
    if not action.command:
        return ""
    aliases = (f"/{alias}" for alias in action.aliases.split())
    return ", ".join([f"/{action.command} {action.argument}".strip(), *aliases])


def grouped(
    keymap: Keymap, is_listed: Callable[[Action], object]
) -> Iterator[tuple[str, Iterator[Action]]]:
    return groupby(filter(is_listed, keymap.actions.values()), lambda action: action.group)


def help_pages(keymap: Keymap) -> dict[str, list[Section]]:
    shortcuts: list[Section] = []
    for group, actions in grouped(keymap, lambda action: keymap.keys[action.id]):
        shortcuts.append(_heading(group))
        for action in actions:
            keys = keys_label(keymap.keys[action.id])
            shortcuts.append(_entry(keys, _KEY_COLUMN, action.summary))
        shortcuts.append(gap())
    mouse = translated(MOUSE)
    shortcuts.append(_heading(phrase("Mouse")))
    shortcuts.append(Drawn(lambda width: wrap([Span(mouse)], min(width, _WIDEST)), mouse))

    commands: list[Section] = []
    for group, actions in grouped(keymap, lambda action: action.command):
        commands.append(_heading(group))
        for action in actions:
            commands.append(_entry(command_label(action), _COMMAND_COLUMN, action.summary))
        commands.append(gap())
    return {phrase("Shortcuts"): shortcuts, phrase("Commands"): commands}


def _heading(group: str) -> Section:
    title = Span(translated(group), "muted")
    return Drawn(lambda width: [spread([title], [], min(width, _WIDEST), "─")], title.text)


def _entry(typed: str, column: int, summary: str) -> Section:
    """What to press or to type, and right beside it what that does."""
    typed, summary = translated(typed), translated(summary)

    def draw(width: int) -> list[Row]:
        left = [padded(row, column) for row in wrap([Span(typed, "accent")], column)]
        return beside(left, wrap([Span(summary)], max(min(width, _WIDEST) - column - 2, 1)))

    return Drawn(draw, f"{typed} {summary}")
