"""Values as people type them, checked against a type. Files, flags and commands share this."""

from collections.abc import Iterable
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Struct

from minichat.core.errors import UsageError
from minichat.core.language import blank, joined, phrase
from minichat.core.params import PARAM_NAMES, Params
from minichat.core.text import well_formed

_SWITCH = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
_RANGES = {
    "temperature": (0, 2),
    "top_p": (0, 1),
    "max_tokens": (1, 1_000_000),
    "fps": (0.2, 5),
    "max_side": (1, 16_384),
    "timeout": (0.1, 86_400),
    "retries": (0, 10),
    "confirm_above": (0, 1_000_000),
    "context": (1, 100_000_000),
    "input": (0, 10_000),
    "output": (0, 10_000),
    "cached": (0, 10_000),
}
_MOST_LISTED = 20
_MUST_BE = {
    str: blank("{where}: must be text in quotes."),
    int: blank("{where}: must be a whole number."),
    float: blank("{where}: must be a number."),
}


def not_one_of(value: object, choices: Iterable[str]) -> str:
    import difflib

    choices = list(choices)
    nearest = difflib.get_close_matches(str(value).lower(), choices, 1, 0.5)
    hints = [phrase("Did you mean {name!r}?", name=name) for name in nearest]
    if len(choices) > _MOST_LISTED:
        unknown = phrase("{value!r} is unknown.", value=value)
        hints = hints or [phrase("The manual lists the choices.")]
    else:
        listed = ", ".join(choices)
        unknown = phrase("{value!r} is not one of {choices}.", value=value, choices=listed)
    return joined(" ", [unknown, *hints])


def tidy_name(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def read_param(name: str, value: object, where: str) -> Any:
    value = read_value(value, Params.__annotations__[name], name, where)
    if name == "provider":
        return value.strip().lower()
    if name == "encoding" and value:
        return _text_encoding(value.strip(), where)
    if name in ("model", "endpoint", "base_url"):
        return value.strip()
    return value


def _text_encoding(name: str, where: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise UsageError(
            "{where}: {name} is not a known encoding. Give one such as utf-8, cp1252 or gb18030.",
            where=where,
            name=name,
        ) from None
    return name


def read_params(table: object, where: str, others: Iterable[str] = ()) -> dict[str, Any]:
    """The parameters in a table. `others` are keys that the caller reads."""
    entries = _entries(table, [*PARAM_NAMES, *others], where)
    return {
        name: read_param(name, value, f"{where}{name}")
        for name, value in entries.items()
        if name in PARAM_NAMES
    }


def read_value(value: Any, kind: Any, name: str, where: str) -> Any:
    """`value` as the type `kind`. `name` picks its range, and `where` starts each error."""
    origin = get_origin(kind)
    arguments = get_args(kind)
    if origin in (Union, UnionType):
        return read_value(value, next(a for a in arguments if a is not NoneType), name, where)
    if kind is Any:
        return value
    if origin is Literal or kind is bool:
        choices: dict[str, Any] = _SWITCH if kind is bool else {word: word for word in arguments}
        word = str(value).strip().lower()
        if word not in choices:
            raise UsageError("{where}: {wrong}", where=where, wrong=not_one_of(value, choices))
        return choices[word]
    if origin is tuple:
        values = value if isinstance(value, list) else [value]
        return tuple(read_value(item, arguments[0], name, where) for item in values)
    if origin is dict:
        items = _table(value, where).items()
        return {key: read_value(item, arguments[1], "", f"{where}.{key}") for key, item in items}
    if issubclass(kind, Struct):
        return _read_struct(value, kind, f"{where}.")
    if kind is str and isinstance(value, str):
        return well_formed(value)
    return _read_scalar(value, kind, name, where)


def _read_scalar(value: Any, kind: Any, name: str, where: str) -> Any:
    try:
        value = kind(value.strip()) if isinstance(value, str) else msgspec.convert(value, kind)
    except ValueError:
        # The value is left out: it may be a header that holds a key.
        raise UsageError(_MUST_BE[kind](where=where)) from None
    low, high = _RANGES.get(name, (value, value))
    if not low <= value <= high:
        raise UsageError(
            "{where}: {value} is outside the range {low} to {high}.",
            where=where,
            value=value,
            low=low,
            high=high,
        )
    return value


def _read_struct(table: object, kind: type[Struct], where: str) -> Struct:
    fields = {field.name: field for field in msgspec.structs.fields(kind)}
    entries = _entries(table, fields, where)
    for name, field in fields.items():
        if field.required and name not in entries:
            raise UsageError("{where}{name} is missing.", where=where, name=name)
    return kind(**{k: read_value(v, fields[k].type, k, where + k) for k, v in entries.items()})


def _table(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError("{where}: must be a table.", where=where.rstrip("."))
    return value


def _entries(table: object, known: Iterable[str], where: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in _table(table, where).items():
        name = tidy_name(key)
        if name in ("key", "api_key"):
            raise UsageError(
                "{where}{key}: keys don't go in this file. "
                "Use MINICHAT_API_KEY, /setup, or a provider's key_variable or key_command.",
                where=where,
                key=key,
            )
        if name not in known:
            raise UsageError(
                "{where}{key}: the key {wrong}", where=where, key=key, wrong=not_one_of(key, known)
            )
        if name in entries:
            raise UsageError(
                "{where}{key}: {name} is set twice. Remove one.", where=where, key=key, name=name
            )
        entries[name] = value
    return entries
