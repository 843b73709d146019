"""Chat Completions, as the server sees it."""

from collections.abc import Iterator

from minichat.core.parts import Json
from minichat.demo.checks import Invalid, blocks, objects, optional, require, required
from minichat.demo.prompt import Prompt
from minichat.demo.reply import Reply, text_of
from minichat.demo.script import Call, Say, Think

FINISH = {"stop": "stop", "tools": "tool_calls", "length": "length", "filter": "content_filter"}
_FINE = {"status_code": 0, "status_msg": ""}


def read(body: Json, prompt: Prompt) -> None:
    prompt.set_thinking(body, optional(body, "reasoning_effort", str))
    prompt.set_sampling(body, "max_tokens" if "max_tokens" in body else "max_completion_tokens")
    split = optional(body, "reasoning_split", bool)
    require(not prompt.family or split is not False, "reasoning_split false is not supported")
    optional(body, "stream_options", dict)
    if wanted := optional(body, "response_format", dict):
        kind = wanted.get("type")
        require(kind in ("text", "json_object", "json_schema"), "response_format.type is invalid")
        if kind == "json_schema":
            required(required(wanted, "json_schema", dict), "schema", dict)
    for tool in objects(body, "tools"):
        prompt.add_tool(_function(tool), "parameters")
    require(objects(body, "messages"), "messages must not be empty")
    for message in body["messages"]:
        _read_message(message, prompt)


def _function(entry: Json) -> Json:
    require(entry.get("type") == "function", "a tool's type must be function")
    function: Json = required(entry, "function", dict)
    return function


def _read_message(message: Json, prompt: Prompt) -> None:
    role = message.get("role")
    require(role in ("system", "user", "assistant", "tool"), f"role {role} is invalid")
    content = blocks(message, "content")
    if role == "tool":
        prompt.add_result(required(message, "tool_call_id", str), content)
    else:
        prompt.require_results()
        prompt.begin(message["role"])
    details = objects(message, "reasoning_details")
    detailed = "".join(optional(detail, "text", str) or "" for detail in details)
    if reasoning := optional(message, "reasoning_content", str) or detailed:
        prompt.add_reasoning(reasoning)
    for block in content:
        match block.get("type"):
            case "text":
                prompt.add_text(required(block, "text", str))
            case "thinking" if prompt.vendor == "mistral":
                prompt.add_reasoning("".join(each["text"] for each in objects(block, "thinking")))
            case "image_url" | "video_url" as name:
                require(role != "tool", "a tool message holds only text")
                prompt.add_media(name.removesuffix("_url"), block, required(block, name, dict))
            case other:
                raise Invalid(f"content type {other} is invalid")
    for call in objects(message, "tool_calls"):
        function = _function(call)
        name, arguments = required(function, "name", str), required(function, "arguments", str)
        prompt.add_call(required(call, "id", str), name, arguments)


def whole(reply: Reply) -> Json:
    text = "".join(step.text for step in reply.steps if isinstance(step, Say))
    message: Json = {"role": "assistant", "content": text or None}
    if thoughts := [step.text for step in reply.steps if isinstance(step, Think)]:
        message["reasoning_content"] = "".join(thoughts)
        message["reasoning_details"] = [_detail(*entry) for entry in enumerate(thoughts)]
    if calls := [step for step in reply.steps if isinstance(step, Call)]:
        message["tool_calls"] = [_call(reply, c, i, text_of(c)) for i, c in enumerate(calls)]
    return _head(reply, "chat.completion") | {
        "choices": [{"index": 0, "message": message, "finish_reason": FINISH[reply.finish]}],
        "usage": _usage(reply),
        "input_sensitive": False,
        "output_sensitive": reply.finish == "filter",
        "base_resp": _FINE,
    }


def events(reply: Reply, body: Json) -> Iterator[Json | str]:
    """MiniMax names the role in every delta, and sends no `[DONE]`."""
    head = _head(reply, "chat.completion.chunk") | {"usage": None}

    def chunk(delta: Json, **ending: str) -> Json:
        choice = {"index": 0, "delta": {**delta, "role": "assistant"}, **ending}
        return {**head, "choices": [choice]}

    yield chunk({})
    last: Json = {}
    if reply.fragmented:
        yield from map(chunk, _deltas(reply))
    else:
        for delta in _deltas(reply):
            if last:
                yield chunk(last)
            last = delta
    yield chunk(last, finish_reason=FINISH[reply.finish])
    if (body.get("stream_options") or {}).get("include_usage"):
        yield {**head, "choices": [], "usage": _usage(reply), "base_resp": _FINE}


def _deltas(reply: Reply) -> Iterator[Json]:
    thoughts = calls = 0
    for step in reply.steps:
        if isinstance(step, Say):
            for piece in reply.pieces(step):
                yield {"content": piece}
        elif isinstance(step, Think):
            for piece in reply.pieces(step):
                yield {"reasoning_content": piece, "reasoning_details": [_detail(thoughts, piece)]}
            thoughts += 1
        elif isinstance(step, Call):
            pieces = reply.pieces(step)
            first = "" if reply.fragmented else next(pieces, "")
            yield {"tool_calls": [{"index": calls, **_call(reply, step, calls, first)}]}
            for piece in pieces:
                yield {"tool_calls": [{"index": calls, "function": {"arguments": piece}}]}
            calls += 1


def error(status: int, code: int | None, message: str) -> Json:
    if status == 200 and code:
        return {"base_resp": {"status_code": code, "status_msg": message}}
    kind = "invalid_request_error" if 400 <= status < 500 else "server_error"
    return {"error": {"type": kind, "message": f"{message} ({code})" if code else message}}


def error_event(reply: Reply, code: int, message: str) -> Json:
    return error(500, code, message)


def _head(reply: Reply, kind: str) -> Json:
    return {"id": reply.id, "object": kind, "created": reply.created, "model": reply.model}


def _detail(index: int, text: str) -> Json:
    return {
        "type": "reasoning.text",
        "id": f"reasoning-text-{index + 1}",
        "format": "MiniMax-response-v1",
        "index": index,
        "text": text,
    }


def _call(reply: Reply, call: Call, position: int, arguments: str) -> Json:
    function = {"name": call.name, "arguments": arguments}
    return {"id": reply.call_id(call, position), "type": "function", "function": function}


def _usage(reply: Reply) -> Json:
    usage: Json = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
    if reply.counts_reasoning:
        usage["completion_tokens_details"] = {"reasoning_tokens": reply.reasoning_tokens}
    return usage | reply.billing
