"""What the strict gateway refuses on Chat Completions."""

from minichat.core.parts import Json
from tests.support.gateway.checks import Invalid, blocks, objects, optional, require, required
from tests.support.gateway.prompt import StrictPrompt


def read(body: Json, prompt: StrictPrompt) -> None:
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
        prompt.check_tool(_function(tool), "parameters")
    require(objects(body, "messages"), "messages must not be empty")
    for message in body["messages"]:
        _read_message(message, prompt)


def _function(entry: Json) -> Json:
    require(entry.get("type") == "function", "a tool's type must be function")
    function: Json = required(entry, "function", dict)
    return function


def _read_message(message: Json, prompt: StrictPrompt) -> None:
    role = message.get("role")
    require(role in ("system", "user", "assistant", "tool"), f"role {role} is invalid")
    content = blocks(message, "content")
    if role == "tool":
        prompt.check_result(required(message, "tool_call_id", str), content)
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
                prompt.check_media(name.removesuffix("_url"), block, required(block, name, dict))
            case other:
                raise Invalid(f"content type {other} is invalid")
    for call in objects(message, "tool_calls"):
        function = _function(call)
        name, arguments = required(function, "name", str), required(function, "arguments", str)
        prompt.check_call(required(call, "id", str), name, arguments)
