"""An assistant turn while it arrives: the one vocabulary that every protocol decodes to."""

import json
from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct

from minichat.core.parts import Json, Opaque, Part, Reasoning, Text, ToolCall
from minichat.core.text import well_formed
from minichat.core.turns import Status, Usage, new_id

Kind = Literal["text", "reasoning", "call", "opaque"]


class Piece(Struct, frozen=True, omit_defaults=True):
    """What is new in one slot. Pieces are shown, and saved so that a crash loses nothing."""

    slot: int
    kind: Kind
    text: str = ""
    id: str = ""
    name: str = ""
    native: Json | None = None


class Slot:
    """One part in the making. For a call, the text is its arguments."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.id = self.name = ""
        # Assign a new dict to change it: `news` can't see a change made in place.
        self.native: Json | None = None
        self._told: list[str] = []
        self._new: list[str] = []
        self._told_fields: tuple[str, str, Json | None] = ("", "", None)
        self.add = self._new.append

    @property
    def text(self) -> str:
        return "".join(self._told + self._new)

    @property
    def empty(self) -> bool:
        return not any(self._told) and not any(self._new)

    def settle(self, text: str) -> None:
        """Take a finished item's text in place of the deltas, unless it has none."""
        so_far = self.text
        if text.startswith(so_far):
            self.add(text[len(so_far) :])
        elif text:
            self._told = [text]
            self._new.clear()

    def news(self, index: int) -> Piece | None:
        text = "".join(self._new)
        self._new.clear()
        if "\ud800" <= text[-1:] <= "\udbff":  # its other half is in the next delta
            self.add(text[-1])
            text = text[:-1]
        fields = (self.id, self.name, self.native)
        if not text and fields == self._told_fields:
            return None
        native = None if self.native is self._told_fields[2] else _storable(self.native)
        self._told.append(text)
        self._told_fields = fields
        text, call_id, name = map(well_formed, (text, self.id, self.name))
        return Piece(index, self.kind, text=text, id=call_id, name=name, native=native)

    def part(self) -> Part | None:
        text = well_formed(self.text)
        native = _storable(self.native)
        match self.kind:
            case "text" if text:
                return Text(text, native)
            case "reasoning" if text or native:
                return Reasoning(text, native)
            case "call" if text or self.name:
                self.id = self.id or f"call_{new_id()}"
                return ToolCall(well_formed(self.id), well_formed(self.name), text, native)
            case "opaque" if native:
                return Opaque(native)
        return None


class TurnBuilder:
    def __init__(self) -> None:
        self.slots: list[Slot] = []
        self.order: list[Slot] = []  # the server's last word on the order, if it gave one
        self.usage: Usage | None = None
        self.cost: float | None = None  # in US dollars, where the server reports it
        self.finish: Status | None = None
        self.paused = False

    def open(self, kind: Kind) -> Slot:
        self.slots.append(Slot(kind))
        return self.slots[-1]

    @property
    def has_output(self) -> bool:
        return any(slot.name or not slot.empty for slot in self.slots)

    def news(self) -> list[Piece]:
        """All that came since the last call, at most one piece for each slot."""
        return [piece for n, slot in enumerate(self.slots) if (piece := slot.news(n))]

    def parts(self) -> tuple[Part, ...]:
        slots = self.order if set(self.order) == set(self.slots) else self.slots
        return tuple(part for slot in slots if (part := slot.part()))


def parts_from(pieces: Iterable[Piece]) -> tuple[Part, ...]:
    """Rebuild the parts of a turn that never finished."""
    slots: dict[int, Slot] = {}
    for piece in pieces:
        if piece.slot not in slots:
            slots[piece.slot] = Slot(piece.kind)
        slot = slots[piece.slot]
        slot.add(piece.text)
        slot.id = piece.id
        slot.name = piece.name
        slot.native = piece.native or slot.native
    return tuple(part for index in sorted(slots) if (part := slots[index].part()))


def _storable(native: Json | None) -> Json | None:
    try:
        msgspec.json.encode(native)
    except UnicodeEncodeError:
        return dict(json.loads(well_formed(json.dumps(native, ensure_ascii=False))))
    return native or None
