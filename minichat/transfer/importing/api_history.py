"""Reading a Chat Completions or Messages history. Their fields don't clash, so one reader does."""

import base64
import os
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from minichat.attach.media_types import EXTENSION_OF_TYPE
from minichat.attach.prepare import prepare_bytes
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.config.values import read_value
from minichat.core.conversation import TITLE_LENGTH, Conversation
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.params import DETAILS, EFFORTS, Detail, MediaOptions, Params
from minichat.core.parts import (
    Attachment,
    Json,
    Opaque,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
)
from minichat.core.text import one_line
from minichat.core.turns import Role, Turn, new_id
from minichat.core.work import Work
from minichat.store.blobs import Blobs
from minichat.transfer.importing.minichat_json import check_conversation
from minichat.transfer.json_format import files_of
from minichat.wire.loose import as_arguments, as_label, as_object, as_text

_Content = str | list[Json | str] | None
_MediaKind = Literal["image", "video"]
_Speaker = Literal["system", "developer", "user", "assistant", "tool"]
_MEDIA: dict[str, _MediaKind] = {
    "image": "image",
    "image_url": "image",
    "video": "video",
    "video_url": "video",
}


class _Function(Struct):
    name: str
    arguments: str | Json | None = None


class _Call(Struct):
    function: _Function
    id: str | int | None = None


class _Message(Struct):
    role: str
    content: _Content = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Json] | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | int | None = None


class _Body(Struct):
    messages: list[_Message]
    system: _Content = None
    model: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    reasoning_effort: str | None = None
    output_config: Json | None = None


def read_messages(document: Any) -> tuple[Conversation, dict[str, bytes]]:
    reader = _Reader()
    try:
        fields = {"messages": document} if isinstance(document, list) else document
        conversation = reader.read(msgspec.convert(fields, _Body, strict=False))
        hashes = {file.sha256 for file in files_of(conversation) if file.sha256}
        contents = {sha256: reader.blobs.read(sha256) for sha256 in hashes}
        check_conversation(conversation, contents)
    except msgspec.ValidationError as error:
        raise UsageError(
            "Its messages can't be read: {reason}. Correct that first.", reason=error.args[0]
        ) from None
    return conversation, contents


class _Reader:
    def __init__(self) -> None:
        self.blobs = Blobs(Path(os.devnull), save=False)  # in memory until all of it is accepted
        self._turns: list[tuple[Role, list[Part]]] = []
        self._system: list[str] = []
        self._files = 0

    def read(self, body: _Body) -> Conversation:
        self._system.append(_words(self._parts(body.system)))
        for n, message in enumerate(body.messages, 1):
            try:
                self._message(message)
            except (ValueError, UsageError) as error:
                reason = error.args[0] if isinstance(error, UsageError) else error
                raise UsageError("Message {number}: {reason}", number=n, reason=reason) from None
        if not self._turns:
            raise UsageError(
                "It has no user or assistant message. Check that it is the right file."
            )
        effort = body.reasoning_effort or (body.output_config or {}).get("effort")
        params = Params(
            model=body.model or "",
            effort=next((known for known in EFFORTS if known == effort), None),
            system="\n\n".join(filter(None, self._system)),
            temperature=body.temperature,
            top_p=body.top_p,
            max_tokens=body.max_completion_tokens or body.max_tokens,
        )
        conversation = Conversation(params=params)
        for role, parts in self._turns:
            turn = Turn(role, tuple(parts), conversation.tip)
            conversation.add(turn)
            conversation.tip = turn.id
        # Without the names of the files, which were made up here.
        first = next(iter(conversation.turns.values()))
        conversation.title = one_line(first.text, TITLE_LENGTH) or conversation.title
        return conversation

    def _message(self, message: _Message) -> None:
        role = read_value(message.role, _Speaker, "role", "role")
        parts = self._parts(message.content or message.refusal)
        if role == "assistant":
            self._add("assistant", _assistant(message, parts))
        elif role == "tool":
            self._add("tool", [_result(as_label(message.tool_call_id), parts)])
        elif role == "user":
            _only(parts, phrase("a user message"), Text, Attachment, ToolResult)
            self._add("tool", [part for part in parts if isinstance(part, ToolResult)])
            self._add("user", [part for part in parts if not isinstance(part, ToolResult)])
        else:
            self._system.append(_words(_only(parts, phrase("a system message"), Text)))

    def _add(self, role: Role, parts: list[Part]) -> None:
        if role == "tool" and self._turns and self._turns[-1][0] == "tool":
            self._turns[-1][1].extend(parts)  # the results of one round are one turn
        elif parts:
            self._turns.append((role, parts))

    def _parts(self, content: _Content) -> list[Part]:
        blocks = content if isinstance(content, list) else [content or ""]
        parts = (Text(b) if isinstance(b, str) else self._part(b) for b in blocks)
        return [part for part in parts if part not in (Text(""), Reasoning(""))]

    def _part(self, block: Json) -> Part:
        kind = as_text(block.get("type")) or "text"
        match kind:
            case "text" | "input_text" | "output_text" | "refusal":
                return Text(_field(block, "refusal" if kind == "refusal" else "text"))
            case "thinking":
                # A signature is good for one host and model, and the file doesn't say which.
                return Reasoning(_field(block, "thinking"))
            case "tool_use":
                arguments = as_arguments(block.get("input"))
                return ToolCall(_call_id(block.get("id")), _field(block, "name"), arguments)
            case "tool_result":
                parts = self._parts(msgspec.convert(block.get("content"), _Content))
                result = _result(as_label(block.get("tool_use_id")), parts)
                return replace(result, state="failed") if block.get("is_error") else result
            case "document" | "file":
                return self._document(block)
        if kind in _MEDIA:
            source = block.get("source") or block.get(kind)
            fields = {"url": source} if isinstance(source, str) else as_object(source)
            return self._media(_MEDIA[kind], fields)
        return Opaque(block)

    def _media(self, kind: _MediaKind, source: Json) -> Attachment:
        detail: Detail | None = next((d for d in DETAILS if d == source.get("detail")), None)
        chosen = {"fps": source.get("fps"), "max_side": source.get("max_long_side_pixel")}
        options = replace(msgspec.convert(chosen, MediaOptions), detail=detail)
        self._files += 1
        name = f"{kind}-{self._files}"
        url = as_text(source.get("url"))
        if url.lower().startswith(("http://", "https://")):
            name = urlsplit(url).path.rpartition("/")[2] or name
            return Attachment(kind, name, url=url, options=options)
        if url and not url.startswith("data:"):
            raise UsageError(
                "The {kind} at {url!r} is not in the file or on the web. "
                "Give it as base64 or as an http or https URL.",
                kind=kind,
                url=one_line(url, 60),
            )
        file = self._inline(name, url or as_text(source.get("data")), options)
        if file.kind != kind:
            raise UsageError(
                "The data of {name} is no {kind}. Correct it, or remove that block.",
                name=name,
                kind=kind,
            )
        return replace(file, name=f"{name}.{EXTENSION_OF_TYPE[file.media_type]}")

    def _document(self, block: Json) -> Part:
        source = as_object(block.get("source") or block.get("file"))
        if source.get("type") == "text":
            return Text(_field(source, "data"))
        name = as_text(block.get("title") or source.get("filename")) or "document"
        data = as_text(source.get("data") or source.get("file_data"))
        return self._inline(name, data, MediaOptions())

    def _inline(self, name: str, encoded: str, options: MediaOptions) -> Attachment:
        try:
            data = base64.b64decode("".join(encoded.rpartition(",")[2].split()), validate=True)
        except ValueError:
            data = b""
        if not data:
            raise UsageError(
                "{name} has no valid base64 data. Embed it, or remove that block.", name=name
            )
        return prepare_bytes(
            name, data, Conversion(Target(options=options), Room(), self.blobs, Work())
        )


def _assistant(message: _Message, parts: list[Part]) -> list[Part]:
    _only(parts, phrase("an assistant message"), Text, Reasoning, ToolCall, Opaque)
    details = "".join(as_text(entry.get("text")) for entry in message.reasoning_details or [])
    thought = message.reasoning_content or message.reasoning or details
    if thought and Reasoning(thought) not in parts:
        parts.insert(0, Reasoning(thought))
    for call in message.tool_calls or []:
        arguments = as_arguments(call.function.arguments)
        parts.append(ToolCall(_call_id(call.id), call.function.name, arguments))
    return parts


def _result(call_id: str, parts: list[Part]) -> ToolResult:
    _only(parts, phrase("a tool result"), Text, Attachment)
    images = tuple(part for part in parts if isinstance(part, Attachment))
    return ToolResult(call_id, _words(parts), images=images)


def _only(parts: list[Part], place: str, *kinds: type) -> list[Part]:
    """Dropping a block in silence would change what the model is told."""
    for part in parts:
        if not isinstance(part, kinds):
            kind = part.native["type"] if isinstance(part, Opaque) else part.__struct_config__.tag
            raise UsageError(
                "A block of type {kind!r} can't be kept in {place}. Remove it.",
                kind=kind,
                place=place,
            )
    return parts


def _field(block: Json, name: str) -> str:
    text = block.get(name)
    if not isinstance(text, str):
        raise UsageError(
            "A block has no text in {name!r}. Correct it, or remove that block.", name=name
        )
    return text


def _call_id(given: object) -> str:
    return as_label(given) or f"call_{new_id()}"


def _words(parts: list[Part]) -> str:
    return "\n\n".join(part.text for part in parts if isinstance(part, Text))
