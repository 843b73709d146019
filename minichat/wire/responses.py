"""OpenAI Responses, used without server-side state."""

from collections.abc import Sequence

from minichat.config.providers_and_models import ReasoningField
from minichat.config.route import Route
from minichat.core.builder import Kind, Slot, TurnBuilder
from minichat.core.parts import Json, Opaque, Reasoning, Text, ToolCall
from minichat.core.turns import Recipe, Usage
from minichat.wire.codec import Codec, Decoder, common_fields
from minichat.wire.errors import error_in, server_failed
from minichat.wire.loose import (
    as_arguments,
    as_count,
    as_label,
    as_object,
    as_objects,
    as_text,
    present,
    without,
)
from minichat.wire.replay import Media, ReadyTurn, Result, Sendable

_ITEMS: dict[str, Kind] = {"message": "text", "reasoning": "reasoning", "function_call": "call"}
_DELTAS: dict[str, Kind] = {
    "response.output_text.delta": "text",
    "response.refusal.delta": "text",
    "response.reasoning_text.delta": "reasoning",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.function_call_arguments.delta": "call",
}
_DONE: dict[str, tuple[Kind, str]] = {
    "response.output_text.done": ("text", "text"),
    "response.reasoning_text.done": ("reasoning", "text"),
    "response.function_call_arguments.done": ("call", "arguments"),
}


def encode(history: Sequence[ReadyTurn], route: Route, recipe: Recipe) -> Json:
    params = route.params
    items: list[Json] = []
    for message in history:
        if message.role == "user":
            content = [_content(part, route) for part in message.parts]
            items.append({"type": "message", "role": "user", "content": content})
        else:
            items += filter(None, (_item(part, route) for part in message.parts))
    effort: str | None = params.effort
    if params.thinking is False:
        effort = "none"
    elif route.family.has_switch:
        effort = "high"
    tools: list[Json] = [
        {
            "type": "function",
            "name": t.name,
            "description": t.description,
            "parameters": t.parameters,
        }
        for t in recipe.tools
    ]
    if params.web:
        tools.append({"type": "web_search"})
    return common_fields(route) | present(
        {
            "max_output_tokens": params.max_tokens,
            "reasoning": {"effort": effort} if effort else None,
            "prompt_cache_key": recipe.cache_key or None,
            "instructions": params.system or None,
            "tools": tools or None,
            "include": ["web_search_call.action.sources"] if params.web else None,
            "input": items,
        }
    )


def _content(part: Sendable, route: Route) -> Json:
    if isinstance(part, Text):
        return {"type": "input_text", "text": part.text}
    assert isinstance(part, Media)
    options = part.options
    if part.kind == "image" and not route.takes_image_options:
        return {"type": "input_image", "image_url": part.url, **options}
    if part.kind == "image":
        options = without(options, "max_long_side_pixel")  # not documented here
    # The bare string is the form that other servers know too.
    source = {"url": part.url, **options} if options or part.kind == "video" else part.url
    return {"type": f"input_{part.kind}", f"{part.kind}_url": source}


def _item(part: Sendable, route: Route) -> Json | None:
    match part:
        case Text(text, native):
            item = {**(native or {}), "type": "message", "role": "assistant"}
            if _words(item.get("content")) != text:
                item["content"] = [{"type": "output_text", "text": text}]
            return item
        case Reasoning(text, native):
            return _reasoning(text, native or {}, route.provider.responses_reasoning)
        case ToolCall(call_id, name, arguments, native):
            fields = {"call_id": call_id, "name": name, "arguments": arguments}
            return {"type": "function_call", **(native or {}), **fields}
        case Result(call_id, text, _, images):
            shown = [_content(image, route) for image in images]
            output = [_content(Text(text), route), *shown] if images else text
            return {"type": "function_call_output", "call_id": call_id, "output": output}
    assert isinstance(part, Opaque)
    return part.native


def _reasoning(text: str, native: Json, field: ReasoningField) -> Json | None:
    if native.get("encrypted_content") or _words(native.get("summary")):
        return native
    if not text:
        return None
    item = {"type": "reasoning", **native}
    item["summary"] = []
    if field != "content":
        item["summary"].append({"type": "summary_text", "text": text})
    if _words(item.get("content")) != text:
        item["content"] = [{"type": "reasoning_text", "text": text}]
    if field == "summary":
        del item["content"]
    return item


def _words(content: object, between: str = "") -> str:
    blocks = as_objects(content)
    return as_text(content) or between.join(
        as_text(block.get("text")) or as_text(block.get("refusal")) for block in blocks
    )


class ResponsesDecoder(Decoder):
    def __init__(self, turn: TurnBuilder) -> None:
        super().__init__(turn)
        self._places: dict[tuple[Kind, str, str], Slot] = {}  # by kind, item id and index
        self._openings: dict[Slot, str] = {}  # from the start of an item, for when no more comes
        self._finished: set[Slot] = set()
        self._streams: dict[Slot, tuple[str, object]] = {}

    def event(self, name: str, payload: Json) -> None:
        name = as_text(payload.get("type")) or name
        index = as_label(payload.get("output_index"))
        if kind := _DELTAS.get(name):
            if text := as_text(payload.get("delta")):
                slot = self._slot(kind, as_label(payload.get("item_id")), index)
                if kind == "reasoning":
                    text = self._thought(slot, name, payload.get("summary_index"), text)
                slot.add(text)
        elif done := _DONE.get(name):
            kind, field = done
            slot = self._slot(kind, as_label(payload.get("item_id")), index)
            slot.name = slot.name or as_text(payload.get("name"))
            if not payload.get("content_index"):
                slot.settle(as_text(payload.get(field)))
        elif name in ("response.output_item.added", "response.output_item.done"):
            if item := as_object(payload.get("item")):
                item_id = as_label(item.get("id"))
                if name.endswith("done"):
                    self._fill(self._slot(_kind(item), item_id, index), item, finished=True)
                else:
                    self._fill(self._new(_kind(item), item_id, index), item, finished=False)
        elif name in ("response.completed", "response.incomplete", "response.failed"):
            response = as_object(payload.get("response"))
            self.ended = True
            self.whole({"status": name.removeprefix("response.")} | present(response))

    def whole(self, payload: Json) -> None:
        order: list[Slot] = []
        for item in as_objects(payload.get("output")):
            # Ids may differ from the stream's, so the next item of the same kind will do.
            alike = [s for s in self.turn.slots if s.kind == _kind(item) and s not in order]
            named = self._places.get((_kind(item), as_label(item.get("id")), ""))
            slot = named if named in alike else next(iter(alike), None)
            order.append(slot or self.turn.open(_kind(item)))
            self._fill(order[-1], item, finished=True)
        self.turn.order = order
        if usage := as_object(payload.get("usage")):
            self.take_cost(usage)
            self.turn.usage = Usage(
                input=as_count(usage.get("input_tokens")),
                cached=as_count(as_object(usage.get("input_tokens_details")).get("cached_tokens")),
                output=as_count(usage.get("output_tokens")),
                reasoning=as_count(
                    as_object(usage.get("output_tokens_details")).get("reasoning_tokens")
                ),
            )
        status = payload.get("status")
        if (error := error_in(payload)) or status == "failed":
            raise error or server_failed()
        if status == "completed":
            self.finish(status)
        elif status:
            self.finish(as_object(payload.get("incomplete_details")).get("reason"))
            if self.turn.finish in (None, "complete"):
                self.turn.finish = "truncated" if status == "incomplete" else "interrupted"

    def close(self) -> None:
        for slot, text in self._openings.items():
            if slot.empty:
                slot.add(text)

    def _thought(self, slot: Slot, name: str, section: object, text: str) -> str:
        """An item may stream both its reasoning and a summary: the first to come is shown."""
        first_name, last_section = self._streams.setdefault(slot, (name, section))
        if name != first_name:
            return ""
        self._streams[slot] = name, section
        return text if section == last_section else "\n\n" + text

    def _new(self, kind: Kind, item_id: str, index: str) -> Slot:
        return self._label(self.turn.open(kind), item_id, index)

    def _label(self, slot: Slot, item_id: str, index: str) -> Slot:
        self._places[slot.kind, item_id, index] = slot
        if item_id and index:
            self._places[slot.kind, item_id, ""] = self._places[slot.kind, "", index] = slot
        return slot

    def _slot(self, kind: Kind, item_id: str, index: str) -> Slot:
        """The item that an event is about. Either label may be missing, reused or changed."""
        if not (item_id or index):
            last = self.turn.slots[-1] if self.turn.slots else None
            if last and last.kind == kind and last not in self._finished:
                return last
            return self._new(kind, item_id, index)
        if slot := self._places.get((kind, item_id, index)):
            return slot
        # An open item that is known by only one of the labels, or by neither.
        for labels in (("", index), (item_id, ""), ("", "")):
            slot = self._places.get((kind, *labels))
            if slot and slot not in self._finished:
                if labels == ("", ""):  # it has labels of its own from now on
                    del self._places[kind, "", ""]
                return self._label(slot, item_id, index)
        return self._new(kind, item_id, index)

    def _fill(self, slot: Slot, item: Json, *, finished: bool) -> None:
        if slot.kind == "call":
            slot.id = as_label(item.get("call_id")) or slot.id or as_label(item.get("id"))
            slot.name = as_text(item.get("name")) or slot.name
            text = as_arguments(item.get("arguments"))
            item = without(item, "arguments")
        else:
            text = _words(item.get("content"))
            if not text and slot.empty:
                text = _words(item.get("summary"), "\n\n")
        if finished:
            self._finished.add(slot)
            if slot.kind != "opaque":
                slot.settle(text)
            slot.native = (slot.native or {}) | item
        elif slot.kind == "opaque":
            slot.native = item
        else:
            self._openings[slot] = text
            slot.native = {"id": item["id"]} if item.get("id") else None


def _kind(item: Json) -> Kind:
    return _ITEMS.get(as_text(item.get("type")) or "message", "opaque")


CODEC = Codec(encode, ResponsesDecoder, "input")
