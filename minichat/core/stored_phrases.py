"""A phrase in a form that can be stored, so that it can still be translated after a restart."""

from collections import Counter
from string import Formatter

from msgspec import Struct

from minichat.core import language

_FORMATS = ("", ",", "g")
_DEEPEST = 12
_LONGEST_SEPARATOR = 3


class KeptPhrase(Struct, frozen=True, array_like=True, tag="phrase"):
    template: str
    facts: "tuple[tuple[str, Kept], ...]" = ()


class KeptList(Struct, frozen=True, array_like=True, tag="list"):
    separator: str
    items: "tuple[Kept, ...]"


Kept = KeptPhrase | KeptList | str | int | float


def keep(value: object) -> Kept:
    """A phrase, or one of its facts."""
    if isinstance(value, language.Joined):
        return KeptList(value.separator, tuple(map(keep, value.items)))
    if isinstance(value, language.Phrase):
        return KeptPhrase(value.template, tuple((k, keep(v)) for k, v in value.facts.items()))
    return value if isinstance(value, int | float) else str(value)


def restore(english: str, kept: Kept) -> str:
    """The phrase that reads as `english`, or that text itself if `kept` doesn't make it."""
    try:
        made = _made(kept, 0)
    except (ValueError, LookupError, OverflowError):
        return english
    return made if isinstance(made, str) and made == english else english


def _made(kept: Kept, depth: int) -> str | int | float:
    """It may come from an import, so it must not reach into objects or multiply its own size."""
    if depth > _DEEPEST:
        raise ValueError("nested too deeply")
    if isinstance(kept, KeptList):
        if len(kept.separator) > _LONGEST_SEPARATOR:
            raise ValueError("not a separator")
        items = [_made(item, depth + 1) for item in kept.items]
        return language.joined(kept.separator, (item for item in items if isinstance(item, str)))
    if not isinstance(kept, KeptPhrase):
        return kept
    fields = [field[1:] for field in Formatter().parse(kept.template) if field[1] is not None]
    uses = Counter(name for name, _, _ in fields)
    for name, form, conversion in fields:
        if not str(name).isidentifier() or form not in _FORMATS or conversion or uses[name] > 1:
            raise ValueError("not a plain field")
    return language.phrase(kept.template, **{k: _made(v, depth + 1) for k, v in kept.facts})
