"""Spans that stand for an action of the table. Their role is `do:ACTION:ARGUMENT`."""

from collections.abc import Iterable

from minichat.render.rows import Row, Span
from minichat.render.time_links import role_value
from minichat.render.wrap import cells


def clickable(spans: Iterable[Span], action: str, argument: str = "") -> list[Span]:
    return [span._replace(style=f"{span.style} do:{action}:{argument}") for span in spans]


def button(text: str, action: str, argument: str = "") -> list[Span]:
    return clickable([Span(f" {text} ", "band muted", "")], action, argument)


def role_at(row: Row, column: int, name: str) -> str:
    """What follows the colon in a role such as `file:2`, at a cell of a row."""
    if column < 0:
        return ""
    for span in row.spans:
        column -= cells([span])
        if column < 0:
            return role_value(span, name)
    return ""


def action_at(row: Row, column: int) -> tuple[str, str] | None:
    """The action at a cell of a row, and its argument."""
    action, _, argument = role_at(row, column, "do").partition(":")
    return (action, argument) if action else None
