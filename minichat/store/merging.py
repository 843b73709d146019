"""Carrying one process's changes over to a conversation that others may have changed too."""

from copy import copy
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from minichat.core.conversation import Conversation
from minichat.core.params import Params

# These change together. Mixed from two processes, they could send one's key to the other's host.
_ACCOUNT = ("provider", "base_url", "endpoint")
_ABSENT = object()


def frozen(conversation: Conversation) -> Conversation:
    """A copy that no later change reaches."""
    values = _fields(conversation).items()
    return replace(conversation, **{k: copy(v) for k, v in values if isinstance(v, dict | set)})


def merged(before: Conversation, after: Conversation, onto: Conversation) -> Conversation:
    """`onto`, with what differs between `before` and `after`: each field, each parameter, and
    each element of a set or dict by itself. Where both changed the same thing, `after` wins."""
    fields = _merged_fields(before, after, onto)
    return replace(onto, **fields | {"updated": max(after.updated, onto.updated)})


def adopt(conversation: Conversation, news: Conversation) -> None:
    """Make a conversation equal to another, in place. Only its owner may call this."""
    for name, value in _fields(news).items():
        setattr(conversation, name, value)


def _fields(struct: Struct) -> dict[str, Any]:
    return {name: getattr(struct, name) for name in struct.__struct_fields__}


def _merged_fields(before: Struct, after: Struct, onto: Struct) -> dict[str, Any]:
    old, new = _fields(before), _fields(after)
    return {name: _merged(old[name], new[name], value) for name, value in _fields(onto).items()}


def _merged(before: Any, after: Any, onto: Any) -> Any:
    if before == after:
        return onto
    if isinstance(after, Params):
        fields = _merged_fields(before, after, onto)
        account = {name: getattr(after, name) for name in _ACCOUNT}
        if replace(before, **account) != before:
            fields |= account
        return replace(onto, **fields)
    if all(isinstance(value, set | frozenset) for value in (before, after, onto)):
        return (onto - (before - after)) | (after - before)
    if all(isinstance(value, dict) for value in (before, after, onto)):
        kept = {key: value for key, value in onto.items() if key in after or key not in before}
        return kept | {k: value for k, value in after.items() if before.get(k, _ABSENT) != value}
    return after
