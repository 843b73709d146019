"""Putting together what Chat Completions streams in fragments."""

from io import StringIO

from minichat.core.builder import Slot, TurnBuilder
from minichat.core.parts import Json
from minichat.wire.loose import as_arguments, as_label, as_object, as_text, loads, present, without

_GROWING = ("text", "summary", "data")


def fill_call(slot: Slot, fragment: Json) -> None:
    function = as_object(fragment.get("function"))
    name = as_text(function.get("name"))
    slot.id = slot.id or as_label(fragment.get("id"))
    if name != slot.name:  # some servers repeat the name, and others split it
        slot.name = name if name.startswith(slot.name) else slot.name + name
    slot.add(as_arguments(function.get("arguments")))
    if extra := present(without(fragment, "id", "index", "type", "function")):
        slot.native = (slot.native or {}) | extra


class CallFragments:
    """Neither ids nor indexes can be trusted alone: either may be missing, reused or odd."""

    def __init__(self, turn: TurnBuilder) -> None:
        self._turn = turn
        self._by_index: dict[str, Slot] = {}
        self._by_id: dict[str, Slot] = {}
        self._last: Slot | None = None

    def add(self, fragment: Json) -> None:
        function = as_object(fragment.get("function"))
        index = as_label(fragment.get("index"))
        call_id = as_label(fragment.get("id"))
        name = as_text(function.get("name"))
        arguments = as_arguments(function.get("arguments"))
        if not (call_id or name or arguments):
            return
        slot = self._continued(index, call_id, name, arguments)
        if slot and arguments.lstrip().startswith("{") and _is_whole(slot):
            if slot.text == "{}" and not name:  # a placeholder before the real arguments
                slot.settle(arguments)
                return
            # A second object after a whole one is another call of that tool.
            name = name or slot.name
            slot = None
        if not slot:
            slot = self._turn.open("call")
            slot.name = name
        fill_call(slot, fragment)
        self._by_index[index] = self._by_id[call_id] = self._last = slot

    def _continued(self, index: str, call_id: str, name: str, arguments: str) -> Slot | None:
        """The call that a fragment goes on with, or None if it begins one."""
        by_index = self._by_index.get(index) if index else None
        by_id = self._by_id.get(call_id) if call_id else None
        has_new_id = bool(call_id) and not by_id
        if index and not by_index:
            # A new index is a new call, unless the server numbers its fragments.
            if name or has_new_id:
                return None
            return by_id or self._last
        slot = by_id or by_index or self._last
        if by_index and by_index.id == call_id:
            slot = by_index
        if not slot or not slot.name:
            return slot
        has_other_id = has_new_id and slot.id not in ("", call_id)
        if not name:  # an id may come ahead of its name, but some servers give each fragment one
            begins_call = has_other_id and not arguments and _is_whole(slot)
        elif name != slot.name:  # before any arguments, this may be the rest of a split name
            begins_call = has_other_id or not slot.empty
        else:
            goes_on = arguments and not slot.empty and not arguments.startswith("{")
            begins_call = has_other_id and not goes_on
        return None if begins_call else slot


def _is_whole(slot: Slot) -> bool:
    text = slot.text.rstrip()
    return text.endswith("}") and loads(text) is not None


class DetailFragments:
    """`reasoning_details`, with the fragments of each entry merged."""

    def __init__(self) -> None:
        self._entries: list[tuple[Json, dict[str, StringIO]]] = []

    def add(self, fragment: Json, *, streamed: bool) -> str:
        """Returns the readable words of the fragment."""
        found = next((e for e in reversed(self._entries) if _same(e[0], fragment)), None)
        if not (found and streamed):
            found = {}, {}
            self._entries.append(found)
        fields, growing = found
        for name, value in fragment.items():
            if name in _GROWING and type(value) is str:
                if name not in growing:
                    growing[name] = StringIO()  # a list would hold half a million tiny strings
                growing[name].write(value)
            if name not in fields or value not in (None, ""):
                fields[name] = value
        return as_text(fragment.get("text")) or as_text(fragment.get("summary"))

    def merged(self) -> list[Json]:
        return [
            fields | {name: text.getvalue() for name, text in growing.items()}
            for fields, growing in self._entries
        ]


def _same(entry: Json, fragment: Json) -> bool:
    for name in ("index", "id", "type"):
        mine, theirs = entry.get(name), fragment.get(name)
        if mine != theirs and mine not in (None, "") and theirs not in (None, ""):
            return False
    return True
