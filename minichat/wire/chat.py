"""OpenAI Chat Completions."""

from collections.abc import Iterator, Sequence

from minichat.config.route import Route
from minichat.core.builder import Slot, TurnBuilder
from minichat.core.parts import Json, Reasoning, Text, ToolCall
from minichat.core.turns import Recipe, Usage
from minichat.wire.codec import Codec, Decoder, common_fields, thinking_switch
from minichat.wire.fragments import CallFragments, DetailFragments, fill_call
from minichat.wire.loose import as_count, as_object, as_objects, as_text, present
from minichat.wire.replay import Media, ReadyTurn, Result, Sendable

# In a reasoning part's native payload: the field that its server uses, if not the usual one.
# Mistral's is `content`, where thinking is one of the parts.
_CAME_AS = "came_as"


def encode(history: Sequence[ReadyTurn], route: Route, recipe: Recipe) -> Json:
    params = route.params
    messages = [{"role": "system", "content": params.system}] if params.system else []
    messages += [entry for message in history for entry in _entries(message, route)]
    tools = [
        {
            "type": "function",
            "function": {"name": t.name, "description": t.description, "parameters": t.parameters},
        }
        for t in recipe.tools
    ]
    return common_fields(route) | present(
        {
            "stream_options": {"include_usage": True} if params.stream else None,
            route.provider.cap_field: params.max_tokens,
            **_thinking_fields(route),
            "reasoning_split": route.family.known or None,
            "response_format": _response_format(route, recipe),
            "tools": tools or None,
            "messages": messages,
        }
    )


def _response_format(route: Route, recipe: Recipe) -> Json | None:
    """Only in the form that MiniMax tests: an object, and no tools to call first."""
    schema = recipe.schema
    if not (schema and route.takes_schema and schema.get("type") == "object") or recipe.tools:
        return None
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


def _thinking_fields(route: Route) -> Json:
    params = route.params
    if route.provider.takes_effort_none:
        return {"reasoning_effort": "none" if params.thinking is False else params.effort}
    return {
        "thinking": thinking_switch(route),
        "chat_template_kwargs": _template_kwargs(route),
        "reasoning_effort": params.effort,
    }


def _template_kwargs(route: Route) -> Json | None:
    if route.provider.takes_template_kwargs and route.params.thinking is False:
        return route.family.template_thinking_off
    return None


def _entries(message: ReadyTurn, route: Route) -> Iterator[Json]:
    parts = message.parts
    if message.role == "assistant":
        yield _assistant(parts, route.provider.chat_reasoning)
    elif message.role == "tool":
        yield from _results([part for part in parts if isinstance(part, Result)])
    elif all(isinstance(part, Text) for part in parts):
        text = "\n\n".join(part.text for part in parts if isinstance(part, Text))
        yield {"role": "user", "content": text}
    else:
        yield {"role": "user", "content": [_content(part) for part in parts]}


def _results(results: Sequence[Result]) -> Iterator[Json]:
    """A tool message holds only text, and nothing may come between two. So images follow them."""
    shown: list[Sendable] = []
    for result in results:
        text = result.text
        if result.images:
            text += "\n[Its images follow the results.]"
            shown += [Text(f"[From the result of the tool call {result.call_id}]"), *result.images]
        yield {"role": "tool", "tool_call_id": result.call_id, "content": text}
    if shown:
        yield {"role": "user", "content": [_content(part) for part in shown]}


def _content(part: Sendable) -> Json:
    if isinstance(part, Media):
        return {"type": f"{part.kind}_url", f"{part.kind}_url": {"url": part.url, **part.options}}
    assert isinstance(part, Text)
    return {"type": "text", "text": part.text}


def _assistant(parts: Sequence[Sendable], usual_field: str) -> Json:
    text = "".join(part.text for part in parts if isinstance(part, Text))
    entry: Json = {"role": "assistant", "content": text or None}
    thoughts = [part for part in parts if isinstance(part, Reasoning)]
    native = {name: value for part in thoughts for name, value in (part.native or {}).items()}
    reasoning_field = native.pop(_CAME_AS, usual_field)
    reasoning = "\n\n".join(part.text for part in thoughts)
    if reasoning and reasoning_field == "content":
        entry["content"] = [{"type": "thinking", "thinking": [_content(Text(reasoning))]}]
        if text:
            entry["content"].append(_content(Text(text)))
    elif reasoning:
        entry[reasoning_field] = reasoning
    entry |= native
    calls = [
        {
            **(part.native or {}),
            "id": part.id,
            "type": "function",
            "function": {"name": part.name, "arguments": part.arguments},
        }
        for part in parts
        if isinstance(part, ToolCall)
    ]
    if calls:
        entry["tool_calls"] = calls
    return entry


class ChatDecoder(Decoder):
    def __init__(self, turn: TurnBuilder) -> None:
        super().__init__(turn)
        # A message has one field for each, so these are its first two parts.
        self._reasoning: Slot = turn.open("reasoning")
        self._text: Slot = turn.open("text")
        self._details = DetailFragments()
        self._came_as: str | None = None
        self._calls = CallFragments(turn)

    def event(self, name: str, payload: Json) -> None:
        if usage := payload.get("usage"):
            self._usage(as_object(usage))
        if not (choices := payload.get("choices")) or type(choices) is not list:
            return
        choice = as_object(choices[0])
        if delta := as_object(choice.get("delta")):
            self._words(delta, streamed=True)
            if calls := delta.get("tool_calls"):
                for fragment in as_objects(calls):
                    self._calls.add(fragment)
        elif not self.turn.has_output:
            self._message(as_object(choice.get("message")))
        if reason := choice.get("finish_reason"):
            self.finish(reason)

    def whole(self, payload: Json) -> None:
        self.event("", payload)

    def close(self) -> None:
        native = {"reasoning_details": self._details.merged() or None, _CAME_AS: self._came_as}
        self._reasoning.native = present(native) or None

    def _message(self, message: Json) -> None:
        self._words(message, streamed=False)
        for call in as_objects(message.get("tool_calls")):
            fill_call(self.turn.open("call"), call)

    def _words(self, fields: Json, *, streamed: bool) -> None:
        thought = fields.get("reasoning_content")
        if not thought and as_text(fields.get("reasoning")):
            thought = fields["reasoning"]
            self._note_field("reasoning")
        if details := fields.get("reasoning_details"):
            words = [self._details.add(entry, streamed=streamed) for entry in as_objects(details)]
            thought = as_text(thought) or "".join(words)
        if thought and type(thought) is str:
            self._reasoning.add(thought)
        if content := fields.get("content") or fields.get("refusal"):
            if type(content) is str:
                self._text.add(content)
            else:
                self._parts(as_objects(content))

    def _parts(self, parts: list[Json]) -> None:
        for part in parts:
            if part.get("type") != "thinking":
                self._text.add(as_text(part.get("text")))
                continue
            thinking = part.get("thinking")
            pieces = (as_text(piece.get("text")) for piece in as_objects(thinking))
            if thought := as_text(thinking) or "".join(pieces):
                self._reasoning.add(thought)
                self._note_field("content")

    def _note_field(self, name: str) -> None:
        """At once, so that a turn which is recovered after a crash knows it too."""
        if name != self._came_as:
            self._came_as = name
            self._reasoning.native = {_CAME_AS: name}

    def _usage(self, usage: Json) -> None:
        self.take_cost(usage)
        so_far = self.turn.usage or Usage()
        cached = as_object(usage.get("prompt_tokens_details")).get("cached_tokens")
        reasoning = as_object(usage.get("completion_tokens_details")).get("reasoning_tokens")
        counted = Usage(
            input=as_count(usage.get("prompt_tokens")) or so_far.input,
            cached=as_count(cached) or so_far.cached,
            output=as_count(usage.get("completion_tokens")) or so_far.output,
            reasoning=as_count(reasoning) or so_far.reasoning,
        )
        self.turn.usage = counted if counted != Usage() else None


CODEC = Codec(encode, ChatDecoder, "messages")
