"""Key hints that do their action on a click."""

from collections.abc import Sequence

from minichat.render.buttons import clickable
from minichat.render.layout import dotted, hint
from minichat.render.rows import Span
from minichat.ui.keymap import Keymap


def action_hints(keymap: Keymap, pairs: Sequence[tuple[str, str]]) -> list[Span]:
    """Each pair is an action, or else a key's own name, and a verb."""
    items = []
    for action, verb in pairs:
        if action not in keymap.actions:
            items.append(hint(action, verb))
        elif keymap.label(action):
            items.append(clickable(hint(keymap.label(action), verb), action))
    return dotted(items)
