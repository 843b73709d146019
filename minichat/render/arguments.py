"""A tool call's arguments for a person to approve: every value whole, with its real lines."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial

from minichat.core.parts import Json
from minichat.core.text import visible
from minichat.render.layout import beside, indented
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn
from minichat.render.wrap import cells, expand_tabs, wrap

_BAR = Span("│ ", "muted", "")  # before each row of a long value, so that none can pose as a name
_LINES_AT_ONCE = 50
_SHORT_VALUE = 40  # characters
_SHORT_NAME = 24
_NOT_TEXT = re.compile(r"true|false|null|-?\d[\d.eE+-]*|\[\]|\{\}|\".*|")


def argument_sections(arguments: Json) -> list[Drawn]:
    named = list(_flattened(arguments))
    widths = (cells([Span(name)]) for name, _ in named)
    column = min(max(widths, default=0), _SHORT_NAME)
    sections = []
    for name, value in named:
        if isinstance(value, str) and ("\n" in value or len(value) > _SHORT_VALUE):
            sections.append(Drawn(partial(wrap, [Span(name, "muted")]), name))
            sections += text_sections(value)
        else:
            shown = _literal(value)
            sections.append(Drawn(partial(_pair, name, shown, column), f"{name} {shown}"))
    return sections


def text_sections(text: str) -> list[Drawn]:
    lines = visible(text).split("\n")
    runs = (lines[n : n + _LINES_AT_ONCE] for n in range(0, len(lines), _LINES_AT_ONCE))
    return [Drawn(partial(_barred, run), "\n".join(run)) for run in runs]


def _flattened(arguments: Json) -> Iterator[tuple[str, object]]:
    """Each innermost value under its path, such as edits[0].old."""
    waiting = [(_name(key), value) for key, value in reversed(arguments.items())]
    while waiting:
        path, value = waiting.pop()
        if value and isinstance(value, dict):
            waiting += [(f"{path}.{_name(key)}", value[key]) for key in reversed(value)]
        elif value and isinstance(value, list):
            waiting += [(f"{path}[{n}]", value[n]) for n in reversed(range(len(value)))]
        else:
            yield path, value


def _name(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key) else _as_json(key)


def _literal(value: object) -> str:
    """Text has no quotes, unless they show its edges or tell it from a number."""
    if isinstance(value, str) and value == value.strip() and not _NOT_TEXT.fullmatch(value):
        return visible(value)
    return _as_json(value)


def _as_json(value: object) -> str:
    return visible(json.dumps(value, ensure_ascii=False))


def _pair(name: str, value: str, column: int, width: int) -> list[Row]:
    column = min(column, width // 2)
    padding = " " * (column - cells([Span(name)]))
    names = wrap([Span(name + padding, "muted")], column)
    return beside(names, wrap(expand_tabs([Span(value)]), width - column - 2))


def _barred(lines: Sequence[str], width: int) -> list[Row]:
    rows = [row for line in lines for row in wrap(expand_tabs([Span(line)]), width - 2)]
    return indented(rows, _BAR)
