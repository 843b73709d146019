"""One chat of Claude's export. The format has no specification, so any field may be missing."""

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
from minichat.wire.loose import as_label, as_objects, as_text


def read_claude(chat: Json) -> ForeignChat:
    if not isinstance(chat.get("chat_messages"), list):
        raise UsageError("Its list of messages is damaged.")
    created = moment(chat.get("created_at"), time.time())
    model = one_line(text_of(chat.get("model"))) or "Claude"
    messages: list[Message] = []
    for n, message in enumerate(as_objects(chat["chat_messages"])):
        key = as_label(message.get("uuid")) or str(n)
        # Older exports name no parents, and hold one branch in order.
        before = messages[-1].id if messages else ""
        parent = as_text(message.get("parent_message_uuid", before))
        by_user = message.get("sender") == "human"
        steps = list(_prompt(message) if by_user else _answer(key, message))
        when = moment(message.get("created_at"), created)
        messages.append(Message(key, parent, when, steps, model))
    return ForeignChat(
        f"claude {as_label(chat.get('uuid')) or (chat.get('name'), chat.get('created_at'))}",
        text_of(chat.get("name")),
        created,
        moment(chat.get("updated_at"), created),
        messages,
        tip=as_text(chat.get("current_leaf_message_uuid")),
        pinned=bool(chat.get("is_starred")),
    )


def _prompt(message: Json) -> Iterator[Step]:
    text = _words(message.get("content")) or text_of(message.get("text"))
    files = [
        ImportedFile(_name(each) or "paste.txt", text=text_of(each.get("extracted_content")))
        for each in as_objects(message.get("attachments"))
    ]
    # `files` has no content, and names the attachments once more.
    named = {file.name for file in files}
    others = map(_name, as_objects(message.get("files")))
    files += [ImportedFile(name) for name in others if name and name not in named]
    if text.strip() or files:
        yield Step("user", (Text(text),) if text.strip() else (), tuple(files))


def _answer(key: str, message: Json) -> Iterator[Step]:
    blocks = as_objects(message.get("content")) or [{"type": "text", "text": message.get("text")}]
    waiting: list[ToolCall] = []
    for n, block in enumerate(blocks):
        kind = block.get("type")
        if kind == "thinking" and block.get("thinking"):
            yield Step("assistant", (Reasoning(text_of(block["thinking"])),))
        elif kind == "tool_use" or (kind == "tool_result" and not waiting):
            waiting.append(tool_call(f"{key} {n}", block.get("name"), block.get("input")))
            yield Step("assistant", (waiting[-1],))
        elif kind != "tool_result" and text_of(block.get("text")).strip():
            yield Step("assistant", (Text(text_of(block["text"])),))
        if kind == "tool_result":
            text = _words(block.get("content")) or text_of(block.get("content"))
            result = ToolResult(
                waiting.pop(0).id, text, "failed" if block.get("is_error") else "done"
            )
            yield Step("tool", (result,))


def _name(file: Json) -> str:
    return text_of(file.get("file_name"))


def _words(blocks: object) -> str:
    """The text of some blocks. A search result also has a title and an address."""
    fields = (block.get(name) for block in as_objects(blocks) for name in ("title", "url", "text"))
    return "\n\n".join(filter(None, map(text_of, fields)))
