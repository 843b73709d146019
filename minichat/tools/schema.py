"""An MCP tool's input schema as the APIs take it: one object schema with no `$ref`."""

import json
import math
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from minichat.core.parts import Json

GROWTH_LIMIT = 50_000  # characters that inlining may add to one schema

# Only these keywords hold schemas. Elsewhere, as in `default`, "$ref" is plain data.
_SCHEMAS = {
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
}
_NAMED_SCHEMAS = {"properties", "patternProperties", "dependentSchemas", "dependencies"}
# What only serves references; a discriminator maps values to them.
_DROPPED = {"$ref", "$dynamicRef", "$defs", "definitions", "$id", "$schema", "discriminator"}


class _TooLarge(Exception):
    pass


def parameters(schema: Json) -> Json:
    inlined = _inline(schema)
    inlined["type"] = "object"
    if not isinstance(inlined.get("properties"), dict):
        inlined["properties"] = {}
    return inlined


def _inline(schema: Json) -> Json:
    """Follow references as deep as fits, so that every argument keeps the same detail."""
    room = len(json.dumps(schema)) + GROWTH_LIMIT
    for depth in (16, 8, 4, 3, 2, 1):
        with suppress(_TooLarge, RecursionError):
            return _Inliner(schema, depth, room).expand(schema, ())
    return _Inliner(schema, 0, math.inf).expand(schema, ())


class _Inliner:
    def __init__(self, root: Json, depth: int, room: float) -> None:
        self._root = root
        self._depth = depth
        self._room = room

    def expand(self, schema: Json, trail: tuple[str, ...]) -> Json:
        reference = schema.get("$ref")
        result = self._follow(reference, trail) if isinstance(reference, str) else {}
        for key, value in schema.items():
            if key in _DROPPED:
                continue
            self._spend(key)
            if key in _NAMED_SCHEMAS and isinstance(value, dict):
                value = {self._spend(name): self._any(one, trail) for name, one in value.items()}
            elif key in _SCHEMAS:
                value = self._any(value, trail)
            else:
                self._spend(value)
            # Keywords beside a reference add to its target.
            match key, result.get(key), value:
                case "properties", dict(inherited), dict():
                    value = inherited | value
                case "required", list(inherited), list():
                    value = inherited + [name for name in value if name not in inherited]
            result[key] = value
        return result

    def _any(self, value: Any, trail: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            self._spend({})
            return self.expand(value, trail)
        if isinstance(value, list):
            return [self._any(item, trail) for item in value]
        return self._spend(value)

    def _follow(self, reference: str, trail: tuple[str, ...]) -> Json:
        target = self._target(reference)
        if reference not in trail and len(trail) < self._depth:
            return self.expand(target, (*trail, reference))
        kind = target.get("type")
        if isinstance(kind, str):  # a circle, or too deep: only the type is kept
            return {self._spend("type"): self._spend(kind)}
        return {}

    def _target(self, reference: str) -> Json:
        """A JSON pointer (RFC 6901) into this schema. Any other reference allows any value."""
        start, *steps = unquote(reference).split("/")
        node: Any = self._root if start == "#" else None
        try:
            for step in steps:
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key) if isinstance(node, list) else key]
        except (LookupError, TypeError, ValueError):
            return {}
        return node if isinstance(node, dict) else {}

    def _spend(self, value: Any) -> Any:
        """Count a value against the room, and hand it back."""
        self._room -= len(json.dumps(value)) + 2  # with its separator
        if self._room < 0:
            raise _TooLarge
        return value
