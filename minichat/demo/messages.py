"""Messages, as the server sees it."""

import hashlib
import json
from collections.abc import Iterator

from minichat.core.parts import Json
from minichat.demo.checks import Invalid, blocks, objects, optional, require, required
from minichat.demo.prompt import Prompt
from minichat.demo.reply import Reply, text_of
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
    prompt.set_thinking(body, optional(optional(body, "output_config", dict) or {}, "effort", str))
    prompt.set_sampling(body, "max_tokens")
    for tool in objects(body, "tools"):
        if tool.get("type", "custom") == "custom":
            prompt.add_tool(tool, "input_schema")
        else:
            require(tool["type"] == "web_search_20250305", f"invalid tool type: {tool['type']}")
            require(tool.get("name") == "web_search", "the search tool must be named web_search")
            prompt.add_search_tool()
    for block in blocks(body, "system"):
        prompt.begin("system")
        prompt.add_text(required(block, "text", str))
    require(objects(body, "messages"), "messages must not be empty")
    for position, message in enumerate(body["messages"]):
        role = "assistant" if position % 2 else "user"
        require(message.get("role") == role, "roles must alternate, starting with user")
        require(blocks(message, "content"), "content must not be empty")
        for block in blocks(message, "content"):
            (_read_assistant if role == "assistant" else _read_user)(block, prompt)


def _read_user(block: Json, prompt: Prompt) -> None:
    if block.get("type") == "tool_result":
        content = blocks(block, "content")
        prompt.add_result(required(block, "tool_use_id", str), content)
        for inner in content:
            require(inner.get("type") in ("text", "image"), "a tool result holds text or images")
            _read_content(inner, prompt)
    else:
        prompt.begin("user")
        _read_content(block, prompt)


def _read_assistant(block: Json, prompt: Prompt) -> None:
    prompt.begin("assistant")
    # Blocks of other types pass, since a script can hand them out.
    match required(block, "type", str):
        case "text":
            _read_content(block, prompt)
        case "thinking":
            thinking = required(block, "thinking", str)
            if signature := optional(block, "signature", str):
                require(signature == sign(prompt.model, thinking), "thinking signature is invalid")
                prompt.signatures += 1
            prompt.add_reasoning(thinking)
        case "tool_use":
            arguments = json.dumps(block.get("input"))
            prompt.add_call(required(block, "id", str), required(block, "name", str), arguments)
        case "server_tool_use":
            query = required(required(block, "input", dict), "query", str)
            prompt.add_search(required(block, "id", str), query)
        case "web_search_tool_result":
            results = json.dumps(required(block, "content", list, dict))
            prompt.end_search(required(block, "tool_use_id", str), results)
        case "image" | "video" | "tool_result" as kind:
            raise Invalid(f"an assistant message cannot hold {kind}")


def _read_content(block: Json, prompt: Prompt) -> None:
    match block.get("type"):
        case "text":
            require(required(block, "text", str), "a text block must not be empty")
            prompt.add_text(block["text"])
        case "image" | "video" as kind:
            source = required(block, "source", dict)
            require(source.get("type") in ("base64", "url"), "source.type must be base64 or url")
            prompt.add_media(kind, block, source)
        case other:
            raise Invalid(f"content type {other} is invalid")


def whole(reply: Reply) -> Json:
    return _head(reply) | {
        "content": [block for _, block in _content(reply)],
        "stop_reason": FINISH[reply.finish],
        "usage": _usage(reply),
    }


def events(reply: Reply, body: Json) -> Iterator[Json | str]:
    yield {"type": "message_start", "message": _head(reply)}
    yield {"type": "ping"}
    for index, (step, block) in enumerate(_content(reply)):
        blank: Json = {}
        kind = name = ""
        if isinstance(step, Say):
            blank, kind, name = {"text": ""}, "text_delta", "text"
        elif isinstance(step, Think):
            blank, kind, name = {"thinking": ""}, "thinking_delta", "thinking"
        elif isinstance(step, Call | WebSearch):
            blank, kind, name = {"input": {}}, "input_json_delta", "partial_json"
        opened = {"type": "thinking"} if isinstance(step, Think) else block  # not yet signed
        yield {"type": "content_block_start", "index": index, "content_block": opened | blank}
        place = {"type": "content_block_delta", "index": index}
        for piece in reply.pieces(step):
            yield {**place, "delta": {"type": kind, name: piece}}
        if isinstance(step, Think):
            yield {**place, "delta": {"type": "signature_delta", "signature": block["signature"]}}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": FINISH[reply.finish]}
    yield {"type": "message_delta", "delta": stop, "usage": _usage(reply)}
    yield {"type": "message_stop"}


def error(status: int, code: int | None, message: str) -> Json:
    kind = ERROR_TYPES.get(status, "api_error")
    text = f"{message} ({code})" if code else message
    return {"type": "error", "error": {"type": kind, "message": text}}


def error_event(reply: Reply, code: int, message: str) -> Json:
    return error(500, code, message)


def _head(reply: Reply) -> Json:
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


def _content(reply: Reply) -> Iterator[tuple[Step, Json]]:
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


def _block(reply: Reply, index: int, step: Step) -> Json:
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


def _usage(reply: Reply) -> Json:
    return {
        "input_tokens": reply.input_tokens - reply.cached_tokens,
        "output_tokens": reply.output_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "output_tokens_details": {"thinking_tokens": reply.reasoning_tokens},
        **reply.billing,
    }
