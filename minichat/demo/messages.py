"""Messages, as the server sees it."""

import hashlib
import json
from collections.abc import Iterator

from minichat.core.parts import Json
from minichat.demo.prompt import Prompt, blocks_of
from minichat.demo.reply import ScriptedReply, text_of
from minichat.demo.script import Call, Say, Step, Think, Unknown, WebSearch

# The references name no stop reason for a filter, so that one is Anthropic's.
FINISH = {
    "stop": "end_turn",
    "tools": "tool_use",
    "length": "max_tokens",
    "filter": "refusal",
    "pause": "pause_turn",
}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def sign(model: str, thinking: str) -> str:
    """Keyless, so that a signature still holds after the gateway restarts."""
    return hashlib.sha256(json.dumps([model, thinking]).encode()).hexdigest()


def read(body: Json, prompt: Prompt) -> None:
    prompt.set_thinking(body, (body.get("output_config") or {}).get("effort"))
    prompt.cap = body.get("max_tokens")
    for tool in body.get("tools") or []:
        if tool.get("type", "custom") == "custom":
            prompt.add_tool(tool)
        else:
            prompt.add_search_tool()
    for block in blocks_of(body.get("system")):
        prompt.begin("system")
        prompt.add_text(block["text"])
    for message in body["messages"]:
        for block in blocks_of(message["content"]):
            if block["type"] == "tool_result":
                content = blocks_of(block.get("content"))
                prompt.add_result(content)
            else:
                content = [block]
                prompt.begin(message["role"])
            for inner in content:
                _read_block(inner, prompt)


def _read_block(block: Json, prompt: Prompt) -> None:
    match block["type"]:
        case "text":
            prompt.add_text(block["text"])
        case "image" | "video" as kind:
            prompt.add_media(kind, block["source"])
        case "thinking":
            prompt.add_reasoning(block["thinking"])
            if block.get("signature"):
                prompt.signatures += 1
        case "tool_use":
            prompt.count(block["name"] + json.dumps(block["input"]))


def whole(reply: ScriptedReply) -> Json:
    return _head(reply) | {
        "content": [block for _, block in _content(reply)],
        "stop_reason": FINISH[reply.finish],
        "usage": _usage(reply),
    }


def events(reply: ScriptedReply, body: Json) -> Iterator[Json | str]:
    yield {"type": "message_start", "message": _head(reply)}
    yield {"type": "ping"}
    for index, (step, block) in enumerate(_content(reply)):
        yield {"type": "content_block_start", "index": index, "content_block": _opened(step, block)}
        place = {"type": "content_block_delta", "index": index}
        for piece in reply.pieces(step):
            yield {**place, "delta": _delta(step, piece)}
        if isinstance(step, Think):
            yield {**place, "delta": {"type": "signature_delta", "signature": block["signature"]}}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": FINISH[reply.finish]}
    yield {"type": "message_delta", "delta": stop, "usage": _usage(reply)}
    yield {"type": "message_stop"}


def _opened(step: Step, block: Json) -> Json:
    """The block before any of its text has come."""
    if isinstance(step, Say):
        return block | {"text": ""}
    if isinstance(step, Think):
        return {"type": "thinking", "thinking": ""}  # not yet signed
    if isinstance(step, Call | WebSearch):
        return block | {"input": {}}
    return block


def _delta(step: Step, piece: str) -> Json:
    if isinstance(step, Say):
        return {"type": "text_delta", "text": piece}
    if isinstance(step, Think):
        return {"type": "thinking_delta", "thinking": piece}
    return {"type": "input_json_delta", "partial_json": piece}


def error(status: int, code: int | None, message: str) -> Json:
    kind = ERROR_TYPES.get(status, "api_error")
    text = f"{message} ({code})" if code else message
    return {"type": "error", "error": {"type": kind, "message": text}}


def error_event(reply: ScriptedReply, code: int, message: str) -> Json:
    return error(500, code, message)


def _head(reply: ScriptedReply) -> Json:
    return {
        "id": reply.id,
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        # The real counts come last, so a client has to let the last value win.
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }


def _content(reply: ScriptedReply) -> Iterator[tuple[Step, Json]]:
    """Each block, with the step whose text streams into it."""
    for index, step in enumerate(reply.steps):
        yield step, _block(reply, index, step)
        if isinstance(step, WebSearch):
            results = _results(step, reply.search_id(index))
            yield Unknown(results), results


def _results(search: WebSearch, search_id: str) -> Json:
    pages = [
        {
            "type": "web_search_result",
            "title": page.title,
            "url": page.url,
            "page_age": page.age,
            "content": page.content,
        }
        for page in search.pages
    ]
    failure = {"type": "web_search_tool_result_error", "error_code": search.error}
    content = failure if search.error else pages
    return {"type": "web_search_tool_result", "tool_use_id": search_id, "content": content}


def _block(reply: ScriptedReply, index: int, step: Step) -> Json:
    if isinstance(step, Unknown):
        return step.block
    if isinstance(step, WebSearch):
        call = {"id": reply.search_id(index), "name": "web_search", "input": {"query": step.query}}
        return {"type": "server_tool_use", **call}
    if isinstance(step, Say):
        return {"type": "text", "text": step.text}
    if isinstance(step, Think):
        signature = sign(reply.asked, step.text)
        return {"type": "thinking", "thinking": step.text, "signature": signature}
    try:
        given = json.loads(text_of(step) or "{}")
    except ValueError:
        given = step.arguments
    return {"type": "tool_use", "id": reply.call_id(step, index), "name": step.name, "input": given}


def _usage(reply: ScriptedReply) -> Json:
    return {
        "input_tokens": reply.input_tokens - reply.cached_tokens,
        "output_tokens": reply.output_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "output_tokens_details": {"thinking_tokens": reply.reasoning_tokens},
        **reply.billing,
    }
