"""One chat of ChatGPT's export. The format has no specification, so any field may be missing."""

import re
import time
from collections.abc import Iterator

from minichat.core.errors import UsageError
from minichat.core.parts import Json, Reasoning, Text, ToolCall, ToolResult
from minichat.core.text import one_line
from minichat.transfer.importing.message_tree import (
    ForeignChat,
    ImportedFile,
    Message,
    Step,
    moment,
    text_of,
    tool_call,
)
from minichat.wire.loose import as_label, as_object, as_objects, as_text

# Citations and widgets, between private-use characters that only ChatGPT's own page can draw.
_MARKER = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]")


def read_chatgpt(chat: Json, file_names: Json) -> ForeignChat:
    """`file_names` has the real names of the files that the export calls `<id>.dat`."""
    mapping = as_object(chat.get("mapping"))
    key = as_label(chat.get("conversation_id") or chat.get("id")) or next(iter(mapping), "")
    if not isinstance(chat.get("mapping"), dict):
        raise UsageError("Its list of messages is damaged.")
    created = moment(chat.get("create_time"), time.time())
    read = ForeignChat(
        f"chatgpt {key}",
        text_of(chat.get("title")),
        created,
        moment(chat.get("update_time"), created),
        [],
        tip=as_text(chat.get("current_node")),
        pinned=bool(chat.get("is_starred") or chat.get("pinned_time")),
        archived=bool(chat.get("is_archived")),
    )
    for node_id, node in mapping.items():
        message, parent = as_object(as_object(node).get("message")), as_object(node).get("parent")
        metadata = as_object(message.get("metadata"))
        steps: list[Step] = []
        if metadata.get("is_visually_hidden_from_conversation"):
            pass
        elif _role(message) == "system":
            read.system = read.system or _text(message)
        else:
            call = _call_before(mapping, as_text(parent))
            steps += _steps(node_id, message, call, file_names)
        when = moment(message.get("create_time"), created)
        model = one_line(text_of(metadata.get("model_slug")))
        read.messages.append(Message(node_id, as_text(parent), when, steps, model))
    return read


def _steps(node_id: str, message: Json, call: ToolCall | None, names: Json) -> Iterator[Step]:
    role, content = _role(message), as_object(message.get("content"))
    text, files = _text(message), _files(message, names)
    if role == "assistant" and content.get("content_type") == "thoughts":
        thoughts = as_objects(content.get("thoughts"))
        pieces = (text_of(each.get(name)) for each in thoughts for name in ("summary", "content"))
        thought = "\n\n".join(filter(None, pieces))
        if thought:
            yield Step("assistant", (Reasoning(thought),))
    elif own_call := _call(node_id, message):
        yield Step("assistant", (own_call,))
    elif role == "tool" and (text or files or call):
        if not call:  # a second result, or one that nothing asked for
            call = tool_call(node_id, as_object(message.get("author")).get("name"), None)
            yield Step("assistant", (call,))
        yield Step("tool", (ToolResult(call.id, text),), files)
    elif role in ("user", "assistant") and (text or files):
        yield Step("user" if role == "user" else "assistant", (Text(text),) if text else (), files)


def _role(message: Json) -> str:
    return as_text(as_object(message.get("author")).get("role"))


def _call(node_id: str, message: Json) -> ToolCall | None:
    recipient = as_text(message.get("recipient"))
    if _role(message) != "assistant" or recipient in ("", "all"):
        return None
    return tool_call(node_id, recipient, _text(message))


def _call_before(mapping: Json, parent: str) -> ToolCall | None:
    message = as_object(as_object(mapping.get(parent)).get("message"))
    hidden = as_object(message.get("metadata")).get("is_visually_hidden_from_conversation")
    return None if hidden else _call(parent, message)


def _text(message: Json) -> str:
    """A `reasoning_recap`, which only says how long the model thought, has none of these fields."""
    content = as_object(message.get("content"))
    parts = content.get("parts")
    pieces = parts if isinstance(parts, list) else [content.get("text") or content.get("result")]
    # The object with a text is the transcript of something spoken.
    texts = (text_of(piece) or text_of(as_object(piece).get("text")) for piece in pieces)
    text = "\n\n".join(filter(None, texts))
    if text.isascii() or _role(message) == "user":
        return text if text.strip() else ""
    references = as_objects(as_object(message.get("metadata")).get("content_references"))
    links = {as_text(each.get("matched_text")): text_of(each.get("alt")) for each in references}
    return _MARKER.sub(lambda marker: links.get(marker[0], ""), text)


def _files(message: Json, names: Json) -> tuple[ImportedFile, ...]:
    listed = as_objects(as_object(message.get("metadata")).get("attachments"))
    files = {as_text(each.get("id")): text_of(each.get("name")) for each in listed}
    for part in as_objects(as_object(message.get("content")).get("parts")):
        pointer = as_text(part.get("asset_pointer"))
        if pointer and "audio" not in as_text(part.get("content_type")):
            files.setdefault(pointer.rpartition("/")[2], "")
    return tuple(
        ImportedFile(name or text_of(names.get(f"{key}.dat") or names.get(key) or key), key)
        for key, name in files.items()
    )
