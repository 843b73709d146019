"""Anthropic Messages."""

from collections.abc import Sequence

from minichat.config.route import Route
from minichat.core.builder import Kind, Slot, TurnBuilder
from minichat.core.parts import Json, Opaque, Reasoning, Text, ToolCall, parse_arguments
from minichat.core.searches import TOOL_NAME
from minichat.core.turns import Recipe, Usage
from minichat.wire.codec import Codec, Decoder, common_fields, thinking_switch
from minichat.wire.loose import (
    as_arguments,
    as_count,
    as_label,
    as_object,
    as_objects,
    as_text,
    loads,
    present,
    without,
)
from minichat.wire.replay import Media, ReadyTurn, Result, Sendable

_BLOCKS: dict[str, Kind] = {"text": "text", "thinking": "reasoning", "tool_use": "call"}
_DELTAS: dict[str, tuple[Kind, str]] = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("reasoning", "thinking"),
    "input_json_delta": ("call", "partial_json"),
}


def encode(history: Sequence[ReadyTurn], route: Route, recipe: Recipe) -> Json:
    params = route.params
    messages: list[Json] = []
    for message in history:
        role = "assistant" if message.role == "assistant" else "user"
        if not messages or messages[-1]["role"] != role:  # roles must alternate
            messages.append({"role": role, "content": []})
        messages[-1]["content"] += [_block(part) for part in message.parts if not _is_blank(part)]
    tools: list[Json] = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in recipe.tools
    ]
    if params.web:
        tools.append({"type": "web_search_20250305", "name": TOOL_NAME})
    return common_fields(route) | present(
        {
            "max_tokens": params.max_tokens,
            "thinking": thinking_switch(route),
            "output_config": {"effort": params.effort} if params.effort else None,
            "system": params.system or None,
            "tools": tools or None,
            "messages": messages,
        }
    )


def _is_blank(part: Sendable) -> bool:
    if isinstance(part, Reasoning):
        return not (part.text or part.native)
    return isinstance(part, Text) and not part.text.strip()


def _block(part: Sendable) -> Json:
    match part:
        case Text(text, native):
            return {"type": "text", "text": text, **(native or {})}
        case Reasoning(text, native):
            return {"type": "thinking", "thinking": text, **(native or {})}
        case ToolCall(call_id, name, arguments, native):
            fields = {"id": call_id, "name": name, "input": parse_arguments(arguments)}
            return {"type": "tool_use", **fields, **(native or {})}
        case Opaque(native):
            return native
        case Media(kind, media_type, data, link, options):
            inline = {"type": "base64", "media_type": media_type, "data": data}
            source = {"type": "url", "url": link} if link else inline
            return {"type": kind, "source": source | options}
        case Result(call_id, text, failed, images):
            block: Json = {"type": "tool_result", "tool_use_id": call_id, "content": text}
            if images:
                block["content"] = [_block(Text(text)), *map(_block, images)]
            if failed:
                block["is_error"] = True
            return block


class MessagesDecoder(Decoder):
    def __init__(self, turn: TurnBuilder) -> None:
        super().__init__(turn)
        self._slots: dict[str, Slot] = {}
        self._inputs: dict[Slot, str] = {}  # from the start of a block, for when no delta follows
        self._signatures: dict[Slot, str] = {}
        self._counts: dict[str, int] = {}

    def event(self, name: str, payload: Json) -> None:
        match payload.get("type") or name:
            case "content_block_delta":
                self._delta(as_label(payload.get("index")), as_object(payload.get("delta")))
            case "content_block_start":
                if block := as_object(payload.get("content_block")):
                    self._slots[as_label(payload.get("index"))] = self._start(block)
            case "content_block_stop":
                if slot := self._slots.get(as_label(payload.get("index"))):
                    _take_input(slot)  # now, so that a search's query shows while it runs
            case "message_start":
                self.whole(as_object(payload.get("message")))
            case "message_delta":
                self._usage(as_object(payload.get("usage")))
                self.finish(as_object(payload.get("delta")).get("stop_reason"))
            case "message_stop":
                self.ended = True

    def whole(self, payload: Json) -> None:
        for index, block in enumerate(as_objects(payload.get("content"))):
            self._slots[str(index)] = self._start(block)
        self._usage(as_object(payload.get("usage")))
        self.finish(payload.get("stop_reason"))

    def close(self) -> None:
        for slot in self.turn.slots:
            if slot.kind == "call" and slot.empty:
                slot.add(self._inputs.get(slot, ""))
            _take_input(slot)

    def _start(self, block: Json) -> Slot:
        block_type = as_text(block.get("type"))
        slot = self.turn.open(_BLOCKS.get(block_type, "opaque"))
        if slot.kind == "opaque":
            slot.native = block
        elif slot.kind == "call":
            slot.id = as_label(block.get("id"))
            slot.name = as_text(block.get("name"))
            self._inputs[slot] = as_arguments(block.get("input"))
            slot.native = present(without(block, "type", "id", "name", "input")) or None
        else:
            slot.add(as_text(block.get(block_type)))
            extra = without(block, "type", block_type)
            slot.native = {name: value for name, value in extra.items() if value} or None
        return slot

    def _delta(self, index: str, delta: Json) -> None:
        delta_type = as_text(delta.get("type"))
        if known := _DELTAS.get(delta_type):
            kind, field = known
            if text := as_text(delta.get(field)):
                self._slot(index, kind).add(text)
        elif delta_type == "signature_delta" and (piece := as_text(delta.get("signature"))):
            slot = self._slot(index, "reasoning")
            signature = self._signatures[slot] = self._signatures.get(slot, "") + piece
            slot.native = (slot.native or {}) | {"signature": signature}
        elif delta_type == "citations_delta":
            slot = self._slot(index, "text")
            native = slot.native or {}
            citations = [*as_objects(native.get("citations")), as_object(delta.get("citation"))]
            slot.native = native | {"citations": citations}

    def _slot(self, index: str, kind: Kind) -> Slot:
        slot = self._slots.get(index)
        if not slot and not index and self.turn.slots:
            slot = self.turn.slots[-1]
        if not slot or not (slot.kind == kind or (slot.kind, kind) == ("opaque", "call")):
            slot = self._slots[index] = self.turn.open(kind)
        return slot

    def _usage(self, usage: Json) -> None:
        self.take_cost(usage)
        thinking = as_object(usage.get("output_tokens_details")).get("thinking_tokens")
        usage = {"reasoning_tokens": thinking} | usage
        self._counts |= {name: as_count(value) for name, value in present(usage).items()}
        if any(self._counts.values()):
            count = self._counts.get
            cached = count("cache_read_input_tokens", 0)
            fresh = count("input_tokens", 0) + count("cache_creation_input_tokens", 0)
            self.turn.usage = Usage(
                input=fresh + cached,
                cached=cached,
                output=count("output_tokens", 0),
                reasoning=count("reasoning_tokens", 0),
            )


def _take_input(slot: Slot) -> None:
    """The input of a server's own tool streams in the same way as a call's arguments."""
    if slot.kind == "opaque" and (given := loads(slot.text)) is not None:
        slot.native = (slot.native or {}) | {"input": given}


CODEC = Codec(encode, MessagesDecoder, "messages", {"anthropic-version": "2023-06-01"})
