"""An MCP result as text and images."""

import base64
import json

from mcp import types

from minichat.tools.outcome import Outcome


def outcome_of(result: types.CallToolResult) -> Outcome:
    pieces = [_piece(block) for block in result.content]
    texts = [piece for piece in pieces if isinstance(piece, str)]
    images = tuple(piece for piece in pieces if isinstance(piece, bytes))
    data = result.structured_content
    if data is not None and not _repeats(texts, data):
        texts.append(json.dumps(data, ensure_ascii=False))
    if not any(texts) and images:
        texts = ["The result is an image." if len(images) == 1 else "The result is images."]
    return Outcome("\n".join(texts), result.is_error, images)


def _repeats(texts: list[str], data: object) -> bool:
    """Whether the text already holds the structured content, as the specification suggests."""
    values = [_parsed(text) for text in texts]
    # The Python SDK wraps what is not an object in {"result": …}, with a text for each list item.
    if isinstance(data, dict) and list(data) == ["result"]:
        result = data["result"]
        if texts and result in (texts, values, *texts, *values):
            return True
    return data in values


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _piece(block: types.ContentBlock) -> str | bytes:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent():
            return _image(block.data)
        case types.ResourceLink():
            return f"[A link to {block.name}: {block.uri}]"
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"[{resource.uri}]\n{resource.text}"
        case types.EmbeddedResource(resource=types.BlobResourceContents() as blob):
            if (blob.mime_type or "").startswith("image/"):
                return _image(blob.blob)
            return f"[{blob.uri} was left out: only text and images can be passed on.]"
    return f"[The {block.type} content was left out: only text and images can be passed on.]"


def _image(data: str) -> str | bytes:
    try:
        return base64.b64decode(data)
    except ValueError:
        return "[An image was left out: its data is not base64.]"
