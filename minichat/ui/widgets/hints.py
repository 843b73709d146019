"""Key hints that do their action on a click."""

from collections.abc import Sequence

from minichat.render.buttons import clickable
from minichat.render.layout import hint
from minichat.render.rows import Span
from minichat.ui.keymap import Keymap


def action_hints(keymap: Keymap, pairs: Sequence[tuple[str, str]]) -> list[Span]:
    """Each pair is an action, or else a key's own name, and a verb."""
    spans: list[Span] = []
    for action, verb in pairs:
        if action not in keymap.actions:
            words = hint(action, verb)
        elif keymap.label(action):
            words = clickable(hint(keymap.label(action), verb), action)
        else:
            continue
        if spans:
            spans.append(Span(" · ", "muted"))
        spans += words
    return spans
