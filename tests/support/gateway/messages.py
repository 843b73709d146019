"""What the strict gateway refuses on Messages."""

import json

from minichat.core.parts import Json
from minichat.demo.messages import sign
from tests.support.gateway.checks import Invalid, blocks, objects, optional, require, required
from tests.support.gateway.prompt import StrictPrompt


def read(body: Json, prompt: StrictPrompt) -> None:
    prompt.set_thinking(body, optional(optional(body, "output_config", dict) or {}, "effort", str))
    prompt.set_sampling(body, "max_tokens")
    for tool in objects(body, "tools"):
        if tool.get("type", "custom") == "custom":
            prompt.check_tool(tool, "input_schema")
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


def _read_user(block: Json, prompt: StrictPrompt) -> None:
    if block.get("type") == "tool_result":
        content = blocks(block, "content")
        prompt.check_result(required(block, "tool_use_id", str), content)
        for inner in content:
            require(inner.get("type") in ("text", "image"), "a tool result holds text or images")
            _read_content(inner, prompt)
    else:
        prompt.begin("user")
        _read_content(block, prompt)


def _read_assistant(block: Json, prompt: StrictPrompt) -> None:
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
            prompt.check_call(required(block, "id", str), required(block, "name", str), arguments)
        case "server_tool_use":
            query = required(required(block, "input", dict), "query", str)
            prompt.add_search(required(block, "id", str), query)
        case "web_search_tool_result":
            results = json.dumps(required(block, "content", list, dict))
            prompt.end_search(required(block, "tool_use_id", str), results)
        case "image" | "video" | "tool_result" as kind:
            raise Invalid(f"an assistant message cannot hold {kind}")


def _read_content(block: Json, prompt: StrictPrompt) -> None:
    match block.get("type"):
        case "text":
            require(required(block, "text", str), "a text block must not be empty")
            prompt.add_text(block["text"])
        case "image" | "video" as kind:
            source = required(block, "source", dict)
            require(source.get("type") in ("base64", "url"), "source.type must be base64 or url")
            prompt.check_media(kind, block, source)
        case other:
            raise Invalid(f"content type {other} is invalid")
