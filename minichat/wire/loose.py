"""Reading JSON from untidy servers: a null or a value of the wrong type counts as absent."""

import json
from typing import Any

import msgspec

from minichat.core.parts import Json

DEEPEST = 300  # levels of nesting; near Python's own limit, what was read might not be written

_decode = msgspec.json.Decoder().decode


def loads(text: str) -> Any:
    """None for text that is not JSON, or is nested too deeply."""
    try:
        value = _decode(text)
    except (ValueError, RecursionError):
        try:
            value = json.loads(text)  # it alone accepts half of a surrogate pair
        except (ValueError, RecursionError):
            return None
    if len(text) > 2 * DEEPEST and _too_deep(text, value):  # a level takes two brackets
        return None
    return value


def _too_deep(text: str, value: object) -> bool:
    if text.count("[") + text.count("{") <= DEEPEST:
        return False
    level = [value]
    for _ in range(DEEPEST):
        in_lists = [inner for item in level if type(item) is list for inner in item]
        level = in_lists + [inner for item in level for inner in as_object(item).values()]
    return bool(level)


def as_object(value: object) -> Json:
    return value if type(value) is dict else {}


def as_objects(value: object) -> list[Json]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def as_text(value: object) -> str:
    return value if type(value) is str else ""


def as_count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**53 else 0


def as_label(value: object) -> str:
    """An id or an index, which may come as a number or as text."""
    return str(value) if type(value) in (str, int) else ""


def as_arguments(value: object) -> str:
    """Some servers send a call's arguments already parsed."""
    return json.dumps(value, ensure_ascii=False) if type(value) is dict else as_text(value)


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
