"""Reading JSON from untidy servers: a null or a value of the wrong type counts as absent."""

import json
from typing import Any

import msgspec

from minichat.core.parts import Json

_decode = msgspec.json.Decoder().decode


def loads(text: str) -> Any:
    """None for text that is not JSON."""
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        pass
    try:
        return json.loads(text)  # it alone accepts half of a surrogate pair
    except (ValueError, RecursionError):
        return None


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
