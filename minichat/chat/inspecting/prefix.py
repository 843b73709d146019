"""Where two requests part ways. A server's cache holds only up to that point."""

import msgspec

from minichat.config.credentials import redact
from minichat.core.language import phrase, tr, translated
from minichat.core.parts import Json
from minichat.core.text import one_line
from minichat.wire.loose import as_objects, as_text
from minichat.wire.request import Request

_SYSTEM_FIELDS = ("system", "instructions")
_ORIGIN = {"host": phrase("host"), "model": phrase("model"), "protocol": phrase("protocol")}
# The characters that are shown around the first difference.
_BEFORE = 20
_AFTER = 50


def prefix_change(previous: Request, current: Request) -> str:
    for name, label in _ORIGIN.items():
        old = getattr(previous.route.origin, name)
        new = getattr(current.route.origin, name)
        if old != new:
            return tr(
                "Differs from the start: the {what} changed from {old} to {new}.",
                what=translated(label),
                old=old,
                new=new,
            )
    old_system, old_tools, old_items = _sections(previous)
    system, tools, items = _sections(current)
    if old_system != system:
        return tr("First differs in the system prompt.") + _contrast(old_system, system)
    if old_tools != tools:
        return tr("First differs in the tools.") + _contrast(old_tools, tools)
    for n, (old, new) in enumerate(zip(old_items, items, strict=False), 1):
        if _encode(old) != _encode(new):
            kind = as_text(new.get("role") or new.get("type"))
            where = tr(
                "First differs at history item {number} of {count} ({kind}).",
                number=n,
                count=len(items),
                kind=kind,
            )
            return where + _contrast(old, new)
    if len(items) < len(old_items):
        return tr(
            "It ends after {count} of the previous request's {before} items.",
            count=len(items),
            before=len(old_items),
        )
    return tr(
        "The whole previous request is kept. History items: {kept} the same, {added} new.",
        kept=len(old_items),
        added=len(items) - len(old_items),
    )


def _sections(request: Request) -> tuple[object, object, list[Json]]:
    fields = msgspec.json.decode(request.body.folded())
    items = as_objects(fields.get(request.codec.history_field))
    system = next(filter(None, map(fields.get, _SYSTEM_FIELDS)), "")
    if items and items[0].get("role") == "system":
        system = items.pop(0).get("content")
    return system, fields.get("tools", []), items


def _encode(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _contrast(old: object, new: object) -> str:
    # Redact first: the cut could leave half a key, which would no longer match.
    texts = [redact(_encode(value)) for value in (old, new)]
    unlike = (n for n, (one, other) in enumerate(zip(*texts, strict=False)) if one != other)
    start = max(next(unlike, 0) - _BEFORE, 0)
    lead = "…" if start else ""
    was, now = (lead + one_line(text[start:], _BEFORE + _AFTER) for text in texts)
    return "\n" + tr("was  {was}\nnow  {now}", was=was, now=now)
