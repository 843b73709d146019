"""An MCP result as text and images."""

import base64
import json

from mcp import types

from minichat.tools.outcome import Outcome


def outcome_of(result: types.CallToolResult) -> Outcome:
    pieces = [_piece(block) for block in result.content]
    texts = [piece for piece in pieces if isinstance(piece, str)]
    images = tuple(piece for piece in pieces if isinstance(piece, bytes))
    # The specification has servers repeat structured content as text, so once is enough.
    if not texts and result.structured_content is not None:
        texts = [json.dumps(result.structured_content, ensure_ascii=False)]
    if not any(texts) and images:
        texts = ["The result is an image." if len(images) == 1 else "The result is images."]
    return Outcome("\n".join(texts), result.is_error, images)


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
