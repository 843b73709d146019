"""Reading a request's JSON, and refusing what has the wrong shape."""

from typing import Any

from minichat.core.parts import Json


class Invalid(Exception):
    """A request that the references refuse: HTTP 400, code 2013."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Invalid(complaint)


def optional(source: Json, name: str, *kinds: type) -> Any:
    value = source.get(name)
    # Exact types, since isinstance takes true for an integer.
    require(value is None or type(value) in kinds, f"{name} has the wrong type")
    return value


def required(source: Json, name: str, *kinds: type) -> Any:
    require(source.get(name) is not None, f"{name} is required")
    return optional(source, name, *kinds)


def objects(source: Json, name: str) -> list[Json]:
    entries: list[Json] = optional(source, name, list) or []
    for entry in entries:
        require(isinstance(entry, dict), f"{name} must hold objects")
        require("cache_control" not in entry, "cache_control is not supported")
    return entries


def blocks(source: Json, name: str, text_type: str = "text") -> list[Json]:
    """Content, where a plain string stands for one text block."""
    if isinstance(source.get(name), str):
        return [{"type": text_type, "text": source[name]}]
    return objects(source, name)
