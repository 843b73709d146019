"""Responses, as the server sees it."""

from collections.abc import Iterator

from minichat.core.parts import Json
from minichat.demo import chat
from minichat.demo.checks import Invalid, blocks, objects, optional, require, required
from minichat.demo.prompt import Prompt
from minichat.demo.reply import Reply, text_of
from minichat.demo.script import Call, Say, Step, Think, Unknown, WebSearch

ROLES = ("user", "assistant", "system", "developer", "tool")
INCOMPLETE = {"length": "max_output_tokens", "filter": "content_filter"}


def read(body: Json, prompt: Prompt) -> None:
    prompt.set_thinking(body, optional(optional(body, "reasoning", dict) or {}, "effort", str))
    prompt.set_sampling(body, "max_output_tokens")
    for tool in objects(body, "tools"):
        if tool.get("type") == "web_search":
            prompt.add_search_tool()
        else:
            require(tool.get("type") == "function", "a tool's type must be function or web_search")
            prompt.add_tool(tool, "parameters")
    included = optional(body, "include", list) or []
    prompt.lists_sources = "web_search_call.action.sources" in included
    if instructions := optional(body, "instructions", str):
        prompt.begin("system")
        prompt.add_text(instructions)
    require(body.get("input"), "input must not be empty")
    plain = isinstance(body["input"], str)
    for item in [{"role": "user", "content": body["input"]}] if plain else objects(body, "input"):
        _read_item(item, prompt)


def _read_item(item: Json, prompt: Prompt) -> None:
    # Items of other types pass, since a script can hand them out.
    match item.get("type", "message"):
        case "message":
            require(item.get("role") in ROLES, f"role {item.get('role')} is invalid")
            prompt.begin(item["role"])
            _read_content(blocks(item, "content", "input_text"), prompt)
        case "reasoning":
            prompt.begin("assistant")
            content = _joined(item, "content", "reasoning_text")
            summary = _joined(item, "summary", "summary_text")
            require(content or summary, "a reasoning item needs content or a summary")
            prompt.add_reasoning(content or summary)
        case "function_call":
            prompt.begin("assistant")
            prompt.add_call(*(required(item, key, str) for key in ("call_id", "name", "arguments")))
        case "web_search_call":
            prompt.begin("assistant")
            query = required(required(item, "action", dict), "query", str)
            prompt.add_search(required(item, "id", str), query)
            prompt.end_search(item["id"], "")
        case "function_call_output":
            output = blocks(item, "output", "input_text")
            prompt.add_result(required(item, "call_id", str), output)
            _read_content(output, prompt)


def _joined(item: Json, name: str, kind: str) -> str:
    parts = objects(item, name)
    require(all(part.get("type") == kind for part in parts), f"{name} must hold {kind}")
    return "".join(required(part, "text", str) for part in parts)


def _read_content(content: list[Json], prompt: Prompt) -> None:
    for block in content:
        match block.get("type"):
            case "input_text" | "output_text":
                prompt.add_text(required(block, "text", str))
            case "input_image" | "input_video" as name:
                kind = name.removeprefix("input_")
                given = required(block, f"{kind}_url", str, dict)
                source = {"url": given} if isinstance(given, str) else given
                sized = kind == "image" and "max_long_side_pixel" in source
                require(not sized, "max_long_side_pixel is not supported for images")
                prompt.add_media(kind, block, source)
            case other:
                raise Invalid(f"content type {other} is invalid")


def whole(reply: Reply) -> Json:
    reason = INCOMPLETE.get(reply.finish)
    text = "".join(step.text for step in reply.steps if isinstance(step, Say))
    return _head(reply, "incomplete" if reason else "completed") | {
        "output": [_item(reply, index, step) for index, step in enumerate(reply.steps)],
        "output_text": text or None,
        "incomplete_details": {"reason": reason} if reason else None,
        "usage": _usage(reply),
    }


def _usage(reply: Reply) -> Json:
    usage: Json = {
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "input_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
    if reply.counts_reasoning:
        usage["output_tokens_details"] = {"reasoning_tokens": reply.reasoning_tokens}
    return usage | reply.billing


def events(reply: Reply, body: Json) -> Iterator[Json | str]:
    for number, event in enumerate(_unnumbered(reply)):
        event["sequence_number"] = number
        yield event


def _unnumbered(reply: Reply) -> Iterator[Json]:
    yield {"type": "response.created", "response": _head(reply, "in_progress")}
    yield {"type": "response.in_progress", "response": _head(reply, "in_progress")}
    final = whole(reply)
    for index, (step, item) in enumerate(zip(reply.steps, final["output"], strict=True)):
        opened = item
        if isinstance(step, WebSearch):
            opened = item | {"status": "in_progress"}
        elif not isinstance(step, Unknown):
            blank: Json = {"arguments": ""} if isinstance(step, Call) else {"content": []}
            opened = item | blank | {"status": "in_progress"}
        yield {"type": "response.output_item.added", "output_index": index, "item": opened}
        yield from _fill(reply, step, item, {"item_id": item.get("id"), "output_index": index})
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{final['status']}", "response": final}


def _fill(reply: Reply, step: Step, item: Json, place: Json) -> Iterator[Json]:
    if isinstance(step, Call):
        kind = "response.function_call_arguments"
        for piece in reply.pieces(step):
            yield {"type": f"{kind}.delta", **place, "delta": piece}
        yield {"type": f"{kind}.done", **place, "name": step.name, "arguments": item["arguments"]}
    elif isinstance(step, Say | Think):
        part = item["content"][0]
        place = place | {"content_index": 0}
        kind = f"response.{part['type']}"
        yield {"type": "response.content_part.added", **place, "part": part | {"text": ""}}
        for piece in reply.pieces(step):
            yield {"type": f"{kind}.delta", **place, "delta": piece}
        yield {"type": f"{kind}.done", **place, "text": step.text}
        yield {"type": "response.content_part.done", **place, "part": part}


def error(status: int, code: int | None, message: str) -> Json:
    if status != 200:
        return chat.error(status, code, message)
    failure = {"code": "server_error", "message": f"{message} ({code})" if code else message}
    return {"object": "response", "status": "failed", "output": [], "error": failure}


def error_event(reply: Reply, code: int, message: str) -> Json:
    response = _head(reply, "failed") | error(200, code, message)
    return {"type": "response.failed", "response": response}


def _head(reply: Reply, status: str) -> Json:
    return {
        "id": reply.id,
        "object": "response",
        "created_at": reply.created,
        "model": reply.model,
        "status": status,
        "output": [],
        "usage": None,
        "error": None,
    }


def _item(reply: Reply, index: int, step: Step) -> Json:
    if isinstance(step, Unknown):
        return step.block
    if isinstance(step, WebSearch):
        action: Json = {"type": "search", "query": step.query}
        if reply.lists_sources:
            action["sources"] = [{"type": "url", "url": page.url} for page in step.pages]
        return {
            "id": reply.search_id(index),
            "type": "web_search_call",
            "status": "failed" if step.error else "completed",
            "action": action,
        }
    item: Json = {"id": f"{reply.id}_{index}", "status": "completed"}
    if isinstance(step, Call):
        call = {"call_id": reply.call_id(step, index), "name": step.name}
        return item | {"type": "function_call", **call, "arguments": text_of(step)}
    if isinstance(step, Think):
        thought = {"type": "reasoning_text", "text": step.text}
        return item | {"type": "reasoning", "summary": [], "content": [thought]}
    part = {"type": "output_text", "text": step.text, "annotations": _citations(reply, index)}
    return item | {"type": "message", "role": "assistant", "content": [part]}


def _citations(reply: Reply, index: int) -> list[Json]:
    """The last text names every page that was found, and points at no words of its own."""
    if any(isinstance(step, Say) for step in reply.steps[index + 1 :]):
        return []
    place = {"type": "url_citation", "start_index": 0, "end_index": 0}
    return [
        place | {"title": page.title, "url": page.url, "content": page.content}
        for step in reply.steps[:index]
        if isinstance(step, WebSearch)
        for page in step.pages
    ]
