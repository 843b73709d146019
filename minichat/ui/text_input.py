"""Keys applied to a text widget directly.

Left to Textual, letters are inserted at once but Backspace travels up to the app and back, so
fast typing is applied out of order.
"""

from functools import cache

from textual import events
from textual.binding import Binding
from textual.widget import Widget


def typed(event: events.Key) -> str:
    """The text that a key stands for, if any."""
    if event.is_printable and not event.key.startswith("alt+"):
        return event.character or ""
    return ""


async def edit_by_binding(widget: Widget, key: str) -> None:
    action = _bindings(type(widget)).get(key)
    if action:
        await widget.run_action(action)


@cache
def _bindings(kind: type[Widget]) -> dict[str, str]:
    return {binding.key: binding.action for binding in Binding.make_bindings(kind.BINDINGS)}
