"""Responses, as the server sees it."""

from collections.abc import Iterator

from minichat.core.parts import Json
from minichat.demo import chat
from minichat.demo.prompt import Prompt, blocks_of
from minichat.demo.reply import ScriptedReply, text_of
from minichat.demo.script import Call, Say, Step, Think, Unknown, WebSearch

INCOMPLETE = {"length": "max_output_tokens", "filter": "content_filter"}


def read(body: Json, prompt: Prompt) -> None:
    prompt.set_thinking(body, (body.get("reasoning") or {}).get("effort"))
    prompt.cap = body.get("max_output_tokens")
    for tool in body.get("tools") or []:
        if tool["type"] == "web_search":
            prompt.add_search_tool()
        else:
            prompt.add_tool(tool)
    prompt.lists_sources = "web_search_call.action.sources" in (body.get("include") or [])
    if body.get("instructions"):
        prompt.begin("system")
        prompt.add_text(body["instructions"])
    items = body["input"]
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    for item in items:
        _read_item(item, prompt)


def _read_item(item: Json, prompt: Prompt) -> None:
    match item.get("type", "message"):
        case "message":
            prompt.begin(item["role"])
            _read_content(blocks_of(item["content"]), prompt)
        case "reasoning":
            prompt.begin("assistant")
            parts = item.get("content") or item.get("summary") or []
            prompt.add_reasoning("".join(part["text"] for part in parts))
        case "function_call":
            prompt.begin("assistant")
            prompt.count(item["name"] + item["arguments"])
        case "function_call_output":
            output = blocks_of(item["output"])
            prompt.add_result(output)
            _read_content(output, prompt)


def _read_content(content: list[Json], prompt: Prompt) -> None:
    for block in content:
        if block["type"] in ("input_image", "input_video"):
            kind = block["type"].removeprefix("input_")
            source = block[f"{kind}_url"]
            if isinstance(source, str):
                source = {"url": source}
            prompt.add_media(kind, source)
        else:
            prompt.add_text(block["text"])


def whole(reply: ScriptedReply) -> Json:
    reason = INCOMPLETE.get(reply.finish)
    text = "".join(step.text for step in reply.steps if isinstance(step, Say))
    return _head(reply, "incomplete" if reason else "completed") | {
        "output": [_item(reply, index, step) for index, step in enumerate(reply.steps)],
        "output_text": text or None,
        "incomplete_details": {"reason": reason} if reason else None,
        "usage": _usage(reply),
    }


def _usage(reply: ScriptedReply) -> Json:
    usage: Json = {
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "input_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
    if reply.counts_reasoning:
        usage["output_tokens_details"] = {"reasoning_tokens": reply.reasoning_tokens}
    return usage | reply.billing


def events(reply: ScriptedReply, body: Json) -> Iterator[Json | str]:
    for number, event in enumerate(_unnumbered(reply)):
        event["sequence_number"] = number
        yield event


def _unnumbered(reply: ScriptedReply) -> Iterator[Json]:
    yield {"type": "response.created", "response": _head(reply, "in_progress")}
    yield {"type": "response.in_progress", "response": _head(reply, "in_progress")}
    final = whole(reply)
    for index, (step, item) in enumerate(zip(reply.steps, final["output"], strict=True)):
        opened = _opened(step, item)
        yield {"type": "response.output_item.added", "output_index": index, "item": opened}
        yield from _fill(reply, step, item, {"item_id": item.get("id"), "output_index": index})
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{final['status']}", "response": final}


def _opened(step: Step, item: Json) -> Json:
    """The item before any of its text has come."""
    if isinstance(step, Unknown):
        return item
    opened = item | {"status": "in_progress"}
    if isinstance(step, Call):
        opened["arguments"] = ""
    elif isinstance(step, Say | Think):
        opened["content"] = []
    return opened


def _fill(reply: ScriptedReply, step: Step, item: Json, place: Json) -> Iterator[Json]:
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


def error_event(reply: ScriptedReply, code: int, message: str) -> Json:
    response = _head(reply, "failed") | error(200, code, message)
    return {"type": "response.failed", "response": response}


def _head(reply: ScriptedReply, status: str) -> Json:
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


def _item(reply: ScriptedReply, index: int, step: Step) -> Json:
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


def _citations(reply: ScriptedReply, index: int) -> list[Json]:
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
