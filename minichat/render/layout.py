"""Small arrangements of spans that the panes share."""

import re
from collections.abc import Iterable, Sequence

from minichat.core.language import translated
from minichat.render.buttons import role_at
from minichat.render.rows import Row, Span
from minichat.render.wrap import cells, fit, wrap

BLANK = Row()
MARKS = {  # that a notice of each level begins with
    "information": Span("• ", "muted", ""),
    "warning": Span("! ", "warning", ""),
    "error": Span("✗ ", "error", ""),
}


def spread(left: Sequence[Span], right: Sequence[Span], width: int, fill: str = " ") -> Row:
    """One row with something at each end. If they don't fit, the left is cut first."""
    right = fit(right, width // 2 + width // 8).spans
    room = width - cells(right)
    left = fit(left, room - 1 if right else room).spans  # at least a cell between them
    gap = room - cells(left)
    between = f" {fill * (gap - 2)} " if gap > 2 else " " * gap
    return Row((*left, Span(between, "border", ""), *right))


def indented(rows: Sequence[Row], *prefix: Span) -> list[Row]:
    return [Row((*prefix, *row.spans), row.end) for row in rows]


def marked_rows(mark: Span, spans: Sequence[Span], width: int) -> list[Row]:
    """Text that hangs behind a mark of two cells."""
    rows = wrap(spans, width - 2)
    return indented(rows[:1], mark) + indented(rows[1:], Span("  ", "", ""))


def dotted(items: Iterable[Sequence[Span]]) -> list[Span]:
    """On one line, with a dot between each and the next."""
    spans: list[Span] = []
    for item in items:
        spans += [Span(" · ", "muted", ""), *item]
    return spans[1:]


def dotted_rows(items: Sequence[Sequence[Span]], width: int) -> list[Row]:
    """On as many rows as they need. A row ends between two items, and takes their dot's place."""
    lines: list[list[Sequence[Span]]] = [[]]
    for item in items:
        if lines[-1] and cells(dotted([*lines[-1], item])) > width:
            lines.append([])
        lines[-1].append(item)
    return [row for line in lines for row in wrap(dotted(line), width)]


def padded(row: Row, width: int, role: str = "") -> Row:
    """The row filled out to a width, with a style role, such as a background, on every span."""
    spans = [*row.spans, Span(" " * (width - cells(row.spans)), "", "")]
    if role:
        spans = [span._replace(style=f"{role} {span.style}") for span in spans]
    return Row(tuple(spans), row.end)


def beside(left: Sequence[Row], right: Sequence[Row], gap: int = 2) -> list[Row]:
    width = max((cells(row.spans) for row in left), default=-gap) + gap
    rows = []
    for n in range(max(len(left), len(right))):
        first = left[n] if n < len(left) else BLANK
        second = right[n] if n < len(right) else BLANK
        rows.append(Row(padded(first, width).spans + second.spans, second.end))
    return rows


def page_tabs(names: Iterable[str], shown: str) -> list[Span]:
    """The names of a dialog's pages. Under a click, `key_at` finds "#0" for the first."""
    spans = []
    for number, name in enumerate(names):
        role = "selected" if name == shown else "band muted"
        spans += [Span(" "), Span(f" {translated(name)} ", f"{role} key:#{number}")]
    return spans


def hints(pairs: Sequence[tuple[str, str]]) -> list[Span]:
    """Keys and what they do, on one line. A pair without a key is left out."""
    return dotted(hint(key, verb) for key, verb in pairs if key)


def hint(key: str, verb: str) -> list[Span]:
    """A key and its verb, marked so that `key_at` finds the key under a click.

    Of several keys, as in "←→" or "p n", each is itself, and the verb stands for the last.
    """
    keys = list(key) if set(key) <= set("←→↑↓") else re.split("( )", key)
    spans = [Span(each, f"accent key:{each}") for each in keys]
    return [*spans, Span(f" {translated(verb)}", f"muted key:{keys[-1]}")]


def button_rows(pairs: Sequence[tuple[str, str]], width: int) -> list[Row]:
    """Keys and what they do as buttons, on as many rows as they need."""
    rows = [BLANK]
    for key, verb in pairs:
        role = f"band key:{key}"
        button = (Span(f" {key}", f"{role} accent bold"), Span(f" {translated(verb)} ", role))
        if not rows[-1].spans:
            rows[-1] = Row(button)
        elif cells([*rows[-1].spans, *button]) < width:
            rows[-1] = Row((*rows[-1].spans, Span(" "), *button))
        else:
            rows += [BLANK, Row(button)]
    return rows


def key_at(row: Row, column: int) -> str:
    """The label of the key whose hint is at that column, or ""."""
    return role_at(row, column, "key")


def hint_rows(pairs: Sequence[tuple[str, str]], width: int) -> list[Row]:
    """Hints on as many rows as they need, with no key parted from its verb."""
    return dotted_rows([hint(key, verb) for key, verb in pairs if key], width)
