"""What the strict gateway refuses on Responses."""

from minichat.core.parts import Json
from tests.support.gateway.checks import Invalid, blocks, objects, optional, require, required
from tests.support.gateway.prompt import StrictPrompt

ROLES = ("user", "assistant", "system", "developer", "tool")


def read(body: Json, prompt: StrictPrompt) -> None:
    prompt.set_thinking(body, optional(optional(body, "reasoning", dict) or {}, "effort", str))
    prompt.set_sampling(body, "max_output_tokens")
    for tool in objects(body, "tools"):
        if tool.get("type") == "web_search":
            prompt.add_search_tool()
        else:
            require(tool.get("type") == "function", "a tool's type must be function or web_search")
            prompt.check_tool(tool, "parameters")
    included = optional(body, "include", list) or []
    prompt.lists_sources = "web_search_call.action.sources" in included
    if instructions := optional(body, "instructions", str):
        prompt.begin("system")
        prompt.add_text(instructions)
    require(body.get("input"), "input must not be empty")
    plain = isinstance(body["input"], str)
    for item in [{"role": "user", "content": body["input"]}] if plain else objects(body, "input"):
        _read_item(item, prompt)


def _read_item(item: Json, prompt: StrictPrompt) -> None:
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
            prompt.check_call(
                *(required(item, key, str) for key in ("call_id", "name", "arguments"))
            )
        case "web_search_call":
            prompt.begin("assistant")
            query = required(required(item, "action", dict), "query", str)
            prompt.add_search(required(item, "id", str), query)
            prompt.end_search(item["id"], "")
        case "function_call_output":
            output = blocks(item, "output", "input_text")
            prompt.check_result(required(item, "call_id", str), output)
            _read_content(output, prompt)


def _joined(item: Json, name: str, kind: str) -> str:
    parts = objects(item, name)
    require(all(part.get("type") == kind for part in parts), f"{name} must hold {kind}")
    return "".join(required(part, "text", str) for part in parts)


def _read_content(content: list[Json], prompt: StrictPrompt) -> None:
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
                prompt.check_media(kind, block, source)
            case other:
                raise Invalid(f"content type {other} is invalid")
