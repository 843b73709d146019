"""One chat of ChatGPT's export. The format has no specification, so any field may be missing."""

import time
from collections import defaultdict
from collections.abc import Iterator

from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.parts import Json, Reasoning, Text, ToolCall, ToolResult
from minichat.core.text import one_line
from minichat.transfer.importing.chatgpt_markup import as_markdown
from minichat.transfer.importing.message_tree import (
    ForeignChat,
    ImportedFile,
    Message,
    Step,
    moment,
    not_imported,
    text_of,
    tool_call,
)
from minichat.wire.loose import as_label, as_object, as_objects, as_text

# Content that may have no words without anything being lost. A `reasoning_recap` only says how
# long the model thought.
_MAY_BE_EMPTY = {
    "",
    "text",
    "multimodal_text",
    "code",
    "execution_output",
    "thoughts",
    "reasoning_recap",
    "tether_browsing_display",
    "model_editable_context",
}
_MADE_FILES = "[The files of this chat that ChatGPT made, or kept in its library.]"


class ChatGptFiles:
    """What the export says about files, outside its chats."""

    def __init__(self, names: Json, library: list[Json]) -> None:
        self._names = names  # the real ones of the files that are called `<id>.dat`
        self._by_chat: dict[str, list[ImportedFile]] = defaultdict(list)
        self._seen: set[str] = set()
        for row in library:
            if file_id := as_text(row.get("file_id")):
                file = self.named(file_id, text_of(row.get("file_name")))
                self._by_chat[as_text(row.get("origination_thread_id"))].append(file)

    def named(self, file_id: str, name: str) -> ImportedFile:
        listed = self._names.get(f"{file_id}.dat") or self._names.get(file_id)
        return ImportedFile(name or text_of(listed or file_id), file_id)

    def in_library(self, chat_id: str) -> list[ImportedFile]:
        return self._by_chat.get(chat_id, [])

    def claim(self, file_ids: set[str]) -> None:
        self._seen |= file_ids

    def unclaimed(self) -> int:
        """How many files of the library no chat has taken."""
        return len({file.id for files in self._by_chat.values() for file in files} - self._seen)


def read_chatgpt(chat: Json, files: ChatGptFiles) -> ForeignChat:
    mapping = chat.get("mapping")
    if not isinstance(mapping, dict):
        raise UsageError("Its list of messages is damaged.")
    key = as_label(chat.get("conversation_id") or chat.get("id")) or next(iter(mapping), "")
    created = moment(chat.get("create_time"), time.time())
    read = ForeignChat(
        key=f"chatgpt {key}",
        title=text_of(chat.get("title")),
        created=created,
        updated=moment(chat.get("update_time"), created),
        messages=[],
        tip=as_text(chat.get("current_node")),
        pinned=bool(chat.get("is_starred") or chat.get("pinned_time")),
        archived=bool(chat.get("is_archived")),
    )
    made = list(files.in_library(key))
    for node_id, node in mapping.items():
        message = as_object(as_object(node).get("message"))
        parent = as_text(as_object(node).get("parent"))
        named = _files(message, files)
        steps: list[Step] = []
        is_system = _role(message) == "system" and not _is_hidden(message)
        if is_system:
            read.system = read.system or _text(message)
        elif not _is_hidden(message):
            steps += _steps(node_id, message, _call_before(mapping, parent), named)
        is_kept = steps or (is_system and read.system and read.system == _text(message))
        if lost := _left_out(message):
            read.left_out.update(lost)
        elif not is_kept and (named or not _is_placeholder(message)):
            read.left_out.add(phrase("messages that ChatGPT never showed"))
        if _role(message) in ("assistant", "tool"):
            made += named
        when = moment(message.get("create_time"), created)
        model = as_object(message.get("metadata")).get("model_slug")
        model = one_line(text_of(model or chat.get("default_model_slug")))
        read.messages.append(Message(node_id, parent, when, steps, model))
    shown = {file.id for each in read.messages for step in each.steps for file in step.files}
    files.claim(shown | {file.id for file in made})
    _append_files(read, [file for file in made if file.id not in shown])
    return read


def _append_files(chat: ForeignChat, files: list[ImportedFile]) -> None:
    """An answer can't hold files, so those that no prompt or tool result has end the chat."""
    if not (files and chat.messages):
        return
    by_id = {file.id: file for file in reversed(files)}  # the first mention has the best name
    last = max(reversed(chat.messages), key=lambda each: (each.id == chat.tip, each.created))
    step = Step("user", (Text(_MADE_FILES, pasted=True),), tuple(reversed(by_id.values())))
    # Named after its place too, so that it moves to the new end of a chat that has grown.
    chat.tip = " ".join([last.id, *sorted(by_id)])
    chat.messages.append(Message(chat.tip, last.id, last.created, [step]))


def _steps(
    node_id: str, message: Json, call: ToolCall | None, files: tuple[ImportedFile, ...]
) -> Iterator[Step]:
    role = _role(message)
    content = as_object(message.get("content"))
    kind = as_text(content.get("content_type"))
    text = _text(message)
    if not (text or files or kind in _MAY_BE_EMPTY or _left_out(message)):
        text = not_imported(f"Content of the type {text_of(kind)}")
    if role == "assistant" and kind == "thoughts":
        if thought := _thought(content):
            yield Step("assistant", (Reasoning(thought),))
    elif own_call := _call(node_id, message):
        yield Step("assistant", (own_call,))
    elif role == "tool" and (text or files or call):
        if not call:  # a second result, or one that nothing asked for
            call = tool_call(node_id, as_object(message.get("author")).get("name"), None)
            yield Step("assistant", (call,))
        yield Step("tool", (ToolResult(call.id, text),), files)
    elif role == "user" and (text or files):
        yield Step("user", (Text(text),) if text else (), files)
    elif role == "assistant" and (text or files):
        notes = [f"[{one_line(file.name)} is at the end of this chat.]" for file in files]
        yield Step("assistant", (Text("\n\n".join(filter(None, [text, *notes]))),))


def _left_out(message: Json) -> list[str]:
    content = as_object(message.get("content"))
    in_metadata = as_object(message.get("metadata")).get("user_context_message_data")  # older
    if in_metadata or content.get("content_type") == "user_editable_context":
        return [phrase("custom instructions")]
    if content.get("model_set_context"):
        return [phrase("memories")]
    if any(map(_is_sound, as_objects(content.get("parts")))):
        return [phrase("voice recordings")]
    return []


def _is_placeholder(message: Json) -> bool:
    content = as_object(message.get("content"))
    if _text(message) or _thought(content):
        return False
    fields = (value for name, value in content.items() if name != "content_type")
    return as_text(content.get("content_type")) in _MAY_BE_EMPTY or not any(fields)


def _thought(content: Json) -> str:
    thoughts = as_objects(content.get("thoughts"))
    pieces = (text_of(each.get(name)) for each in thoughts for name in ("summary", "content"))
    return "\n\n".join(filter(None, pieces))


def _is_sound(part: Json) -> bool:
    kind = as_text(part.get("content_type"))
    return "audio" in kind and kind.endswith("asset_pointer")


def _is_hidden(message: Json) -> bool:
    return bool(as_object(message.get("metadata")).get("is_visually_hidden_from_conversation"))


def _role(message: Json) -> str:
    return as_text(as_object(message.get("author")).get("role"))


def _call(node_id: str, message: Json) -> ToolCall | None:
    recipient = as_text(message.get("recipient"))
    if _role(message) != "assistant" or recipient in ("", "all"):
        return None
    return tool_call(node_id, recipient, _text(message))


def _call_before(mapping: Json, parent: str) -> ToolCall | None:
    message = as_object(as_object(mapping.get(parent)).get("message"))
    return None if _is_hidden(message) else _call(parent, message)


def _text(message: Json) -> str:
    content = as_object(message.get("content"))
    parts = content.get("parts")
    pieces = parts if isinstance(parts, list) else [content.get("text") or content.get("result")]
    # The object with a text is the transcript of something spoken.
    texts = (text_of(piece) or text_of(as_object(piece).get("text")) for piece in pieces)
    text = "\n\n".join(filter(None, texts))
    if not text.strip():
        return ""
    if _role(message) == "user":
        return text
    return as_markdown(text, as_object(message.get("metadata")))


def _files(message: Json, files: ChatGptFiles) -> tuple[ImportedFile, ...]:
    listed = as_objects(as_object(message.get("metadata")).get("attachments"))
    names = {as_text(each.get("id")): text_of(each.get("name")) for each in listed}
    for part in as_objects(as_object(message.get("content")).get("parts")):
        pointer = as_text(part.get("asset_pointer"))
        if pointer and not _is_sound(part):
            names.setdefault(pointer.rpartition("/")[2], "")
    return tuple(files.named(file_id, name) for file_id, name in names.items())
