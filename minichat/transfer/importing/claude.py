"""One chat of Claude's export. The format has no specification, so any field may be missing."""

import re
import time
from collections.abc import Iterator
from html import unescape

from minichat.core.errors import UsageError
from minichat.core.markdown import fenced, fenced_blocks
from minichat.core.parts import Json, Part, Reasoning, Text, ToolCall, ToolResult
from minichat.core.text import one_line
from minichat.transfer.importing.message_tree import (
    ForeignChat,
    ImportedFile,
    Message,
    Step,
    moment,
    not_imported,
    source_link,
    text_of,
    tool_call,
)
from minichat.wire.loose import as_label, as_object, as_objects, as_text

# The kinds of block that may have no words without anything being lost.
_MAY_BE_EMPTY = {"", "text", "thinking", "tool_use", "tool_result", "token_budget"}
# Older answers have these in their text. One that was cut short lacks the closing tag.
_TAG = re.compile(r"<(antThinking|antArtifact)\b([^>]*)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_LANGUAGES = {
    "text/markdown": "markdown",
    "text/html": "html",
    "image/svg+xml": "svg",
    "application/vnd.ant.mermaid": "mermaid",
    "application/vnd.ant.react": "jsx",
}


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
        key=f"claude {as_label(chat.get('uuid')) or (chat.get('name'), chat.get('created_at'))}",
        title=text_of(chat.get("name")),
        created=created,
        updated=moment(chat.get("updated_at"), created),
        messages=messages,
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


def _answer(key: str, message: Json) -> list[Step]:
    blocks = as_objects(message.get("content")) or [{"type": "text", "text": message.get("text")}]
    steps = list(_steps(key, blocks))
    lost = [_name(file) for file in as_objects(message.get("files"))]
    for block in blocks:
        kind = text_of(block.get("type"))
        if kind not in _MAY_BE_EMPTY and not block.get("text"):
            lost.append(f"Content of the type {kind}")
    notes = "\n".join(not_imported(name) for name in lost if name)
    if notes and steps and steps[-1].role == "assistant":
        # In the last step, since a turn's id depends on their number, and has to stay the same.
        steps[-1] = Step("assistant", (*steps[-1].parts, Text(f"\n\n{notes}")))
    elif notes:
        steps.append(Step("assistant", (Text(notes),)))
    return steps


def _steps(key: str, blocks: list[Json]) -> Iterator[Step]:
    waiting: list[ToolCall] = []
    for n, block in enumerate(blocks):
        kind = block.get("type")
        if kind == "thinking" and block.get("thinking"):
            yield Step("assistant", (Reasoning(text_of(block["thinking"])),))
        elif kind == "tool_use" or (kind == "tool_result" and not waiting):
            waiting.append(tool_call(f"{key} {n}", block.get("name"), block.get("input")))
            yield Step("assistant", (waiting[-1],))
        elif kind != "tool_result" and text_of(block.get("text")).strip():
            yield Step("assistant", _text_parts(block))
        if kind == "tool_result":
            yield Step("tool", (_result(waiting.pop(0), block),))


def _result(call: ToolCall, block: Json) -> ToolResult:
    content = block.get("content")
    text = _words(content) or text_of(content)
    if any(each.get("type") == "image" for each in as_objects(content)):
        text = f"{text}\n{not_imported('An image')}".strip()
    return ToolResult(call.id, text, "failed" if block.get("is_error") else "done")


def _text_parts(block: Json) -> tuple[Part, ...]:
    """A block's text with its sources, after any reasoning that was in tags."""
    thoughts: list[Part] = []

    def untagged(tag: re.Match[str]) -> str:
        before = tag.string[: tag.start()]
        in_fence = any(code.end == len(before) for code in fenced_blocks(before))
        if in_fence or before.endswith("`"):
            return tag[0]
        name, attributes, body = tag.groups()
        if name == "antArtifact":
            return _artifact(dict(_ATTRIBUTE.findall(attributes)), body)
        thoughts.append(Reasoning(body.strip()))
        return ""

    text = text_of(block["text"])
    if "<ant" in text:
        text = _TAG.sub(untagged, text).strip()
    details = (as_object(each.get("details")) for each in as_objects(block.get("citations")))
    urls = dict.fromkeys(text_of(each.get("url")) for each in details)
    if links := "".join(source_link("", url) for url in urls if url):
        text = f"{text.rstrip()}\n\n{links.lstrip()}"
    return (*thoughts, Text(text)) if text else tuple(thoughts)


def _artifact(attributes: dict[str, str], body: str) -> str:
    title = one_line(unescape(attributes.get("title", ""))) or "Artifact"
    language = attributes.get("language") or _LANGUAGES.get(attributes.get("type", ""), "")
    code = fenced(body.lstrip("\n"), language)
    return f"**{title}**\n\n{code}\n"


def _name(file: Json) -> str:
    return text_of(file.get("file_name"))


def _words(blocks: object) -> str:
    """The text of some blocks. A search result also has a title and an address."""
    fields = (block.get(name) for block in as_objects(blocks) for name in ("title", "url", "text"))
    return "\n\n".join(filter(None, map(text_of, fields)))
