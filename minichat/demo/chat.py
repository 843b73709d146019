"""Chat Completions, as the server sees it."""

from collections.abc import Iterator

from minichat.core.parts import Json
from minichat.demo.prompt import Prompt, blocks_of
from minichat.demo.reply import ScriptedReply, text_of
from minichat.demo.script import Call, Say, Think

FINISH = {"stop": "stop", "tools": "tool_calls", "length": "length", "filter": "content_filter"}
_FINE = {"status_code": 0, "status_msg": ""}


def read(body: Json, prompt: Prompt) -> None:
    prompt.set_thinking(body, body.get("reasoning_effort"))
    prompt.cap = body.get("max_tokens") or body.get("max_completion_tokens")
    for tool in body.get("tools") or []:
        prompt.add_tool(tool["function"])
    for message in body["messages"]:
        _read_message(message, prompt)


def _read_message(message: Json, prompt: Prompt) -> None:
    content = blocks_of(message.get("content"))
    if message["role"] == "tool":
        prompt.add_result(content)
    else:
        prompt.begin(message["role"])
    details = "".join(detail.get("text") or "" for detail in message.get("reasoning_details") or [])
    if reasoning := message.get("reasoning_content") or details:
        prompt.add_reasoning(reasoning)
    for block in content:
        kind = block["type"]
        if kind == "text":
            prompt.add_text(block["text"])
        elif kind in ("image_url", "video_url"):
            prompt.add_media(kind.removesuffix("_url"), block[kind])
    for call in message.get("tool_calls") or []:
        prompt.count(call["function"]["name"] + call["function"]["arguments"])


def whole(reply: ScriptedReply) -> Json:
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


def events(reply: ScriptedReply, body: Json) -> Iterator[Json | str]:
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


def _deltas(reply: ScriptedReply) -> Iterator[Json]:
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


def error_event(reply: ScriptedReply, code: int, message: str) -> Json:
    return error(500, code, message)


def _head(reply: ScriptedReply, kind: str) -> Json:
    return {"id": reply.id, "object": kind, "created": reply.created, "model": reply.model}


def _detail(index: int, text: str) -> Json:
    return {
        "type": "reasoning.text",
        "id": f"reasoning-text-{index + 1}",
        "format": "MiniMax-response-v1",
        "index": index,
        "text": text,
    }


def _call(reply: ScriptedReply, call: Call, position: int, arguments: str) -> Json:
    function = {"name": call.name, "arguments": arguments}
    return {"id": reply.call_id(call, position), "type": "function", "function": function}


def _usage(reply: ScriptedReply) -> Json:
    usage: Json = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
    if reply.counts_reasoning:
        usage["completion_tokens_details"] = {"reasoning_tokens": reply.reasoning_tokens}
    return usage | reply.billing
