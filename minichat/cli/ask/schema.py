"""`ask --schema`: a JSON Schema, and answers checked against it. Nothing is ever fetched."""

import json
from itertools import islice
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from minichat.config.home import read_text
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.parts import Json
from minichat.core.text import one_line, well_formed

_MOST_ERRORS = 10


class Schema:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self.document: Json = _parse(read_text(path))
            if not isinstance(self.document, dict):
                raise UsageError(
                    '{path} must hold an object, such as {{"type": "array"}}.', path=path
                )
            # A `$schema` that is no string would crash the look-up. The check reports it instead.
            can_look_up = isinstance(self.document.get("$schema", ""), str)
            kind = validator_for(self.document if can_look_up else {}, Draft202012Validator)
            kind.check_schema(self.document)
            root = Resource.from_contents(self.document, DRAFT202012)
            _follow_references(root, Registry().resolver_with_root(root))
        except SchemaError as error:
            raise UsageError(
                "{path} is not a valid JSON Schema. At {json_path}: {message}",
                path=path,
                json_path=error.json_path,
                message=_words(error.message),
            ) from None
        except Unresolvable as error:
            raise self._unresolved(error) from None
        except (ValueError, RecursionError) as error:
            raise UsageError(
                "{path} is not valid JSON: {error}. Correct that place.", path=path, error=error
            ) from None
        # Without a registry of its own, a validator downloads what a $ref names.
        self._validator = kind(self.document, registry=Registry())

    @property
    def instruction(self) -> str:
        schema = well_formed(json.dumps(self.document, ensure_ascii=False))
        return f"Reply with nothing but one JSON value that fits this JSON Schema:\n\n{schema}"

    def correction(self, faults: list[str]) -> str:
        listed = "\n".join(f"- {fault}" for fault in faults)
        return f"That does not fit the schema:\n\n{listed}\n\nReply with only the corrected JSON."

    def is_json(self, text: str) -> bool:
        try:
            _parse(text)
        except (ValueError, RecursionError):
            return False
        return True

    def faults(self, text: str) -> list[str]:
        """What is wrong with an answer, in words for both the user and the model."""
        try:
            value = _parse(text)
        except (ValueError, RecursionError) as error:
            return [phrase("The reply is not JSON: {error}", error=error)]
        try:
            errors = list(islice(self._validator.iter_errors(value), _MOST_ERRORS))
        except Unresolvable as error:
            raise self._unresolved(error) from None
        except RecursionError:
            return [
                phrase(
                    "The reply is nested too deeply, or the schema refers to itself without end."
                )
            ]
        return [_words(f"At {error.json_path}: {error.message}") for error in errors]

    def _unresolved(self, error: Unresolvable) -> UsageError:
        return UsageError(
            "{path} refers to {ref}, which is not in it. "
            "Other files and addresses are never read: copy that part into its $defs.",
            path=self._path,
            ref=one_line(error.ref),
        )


def _follow_references(resource: Resource[Any], resolver: Any) -> None:
    """Finds a $ref that leads nowhere now, and not after an answer has been paid for."""
    contents = resource.contents
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(contents, dict) and isinstance(contents.get(keyword), str):
            resolver.lookup(contents[keyword])
    for inner in resource.subresources():
        _follow_references(inner, resolver.in_subresource(inner))


def _parse(text: str) -> Any:
    def refuse(word: str) -> None:
        raise ValueError(f"JSON has no {word}")

    return json.loads(text, parse_constant=refuse)


def _words(message: str) -> str:
    """A message quotes the whole value first and gives the fault last, so its middle is cut."""
    if len(message) > 400:
        message = f"{message[:150]} … {message[-240:]}"
    return one_line(message, 400)
