"""Another client's tree of messages, made into a conversation.

Ids are derived from that client's own, so a chat that is imported again is recognised.
"""

import hashlib
import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from minichat.core.conversation import Conversation, title_from
from minichat.core.errors import UsageError
from minichat.core.params import Params
from minichat.core.parts import Attachment, Part, Text, ToolCall, parse_arguments
from minichat.core.text import one_line, well_formed
from minichat.core.turns import Role, Turn
from minichat.wire.loose import as_text


class ImportedFile(Struct, frozen=True):
    """A file that a message names. The export has it under an id, or has its text, or neither."""

    name: str
    id: str = ""
    text: str = ""


class Step(Struct, frozen=True):
    """A piece of a message. Those that follow each other in one role become one turn."""

    role: Role
    parts: tuple[Part, ...] = ()
    files: tuple[ImportedFile, ...] = ()  # of a prompt, or of the tool result that is its only part


class Message(Struct, frozen=True):
    id: str
    parent: str
    created: float
    steps: list[Step]  # none for a message that the other client doesn't show
    model: str = ""


class ForeignChat(Struct):
    key: str  # the client's name and its id for the chat
    title: str
    created: float
    updated: float
    messages: list[Message]
    tip: str = ""
    system: str = ""
    pinned: bool = False
    archived: bool = False
    left_out: set[str] = set()  # the kinds of content that it had, and that no message names


class _Open(Struct, frozen=True):
    """A turn that the next message may still add to."""

    turn: Turn
    files: tuple[ImportedFile, ...]


Attach = Callable[[ImportedFile], Attachment | None]


def digest(*names: str) -> str:
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()


def text_of(value: object) -> str:
    text = as_text(value)
    return text if text.isascii() else well_formed(text)


def moment(value: object, otherwise: float) -> float:
    """A time from seconds or from ISO text. Nothing may lie ahead, or it would stay the latest."""
    if isinstance(value, str):
        try:
            written = datetime.fromisoformat(value.strip())
            value = written.replace(tzinfo=written.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            return otherwise
    if isinstance(value, int | float) and 0 < value < 10**14:
        is_milliseconds = value > 10**11  # as seconds, it would be past the year 5000
        return min(value / 1000 if is_milliseconds else value, time.time())
    return otherwise


def not_imported(name: str) -> str:
    """What stands in a message for something that is lost, so that user and model both know."""
    return f"[{one_line(name)} could not be imported.]"


def source_link(title: str, url: str) -> str:
    """A cited page, to follow the words that it supports."""
    label = re.sub(r"[\\\[\]`*_<$]", r"\\\g<0>", one_line(title or url))
    if not re.match(r"https?://", url, re.IGNORECASE):
        return f" ({label})"
    address = re.sub(r"[\s()<>\\]", lambda found: quote(found[0]), url)
    return f" ([{label}]({address}))"


def tool_call(call_id: str, name: object, given: object) -> ToolCall:
    """With a name and arguments that any protocol takes when the chat goes on."""
    if not isinstance(given, dict):
        wrapped = {"input": given} if given else {}
        given = parse_arguments(text_of(given)) or wrapped
    arguments = text_of(json.dumps(given, ensure_ascii=False))
    name = re.sub(r"[^A-Za-z0-9_-]", "_", as_text(name))[:64] or "tool"
    return ToolCall(f"call_{digest(call_id)[:16]}", name, arguments)


def identity(chat: ForeignChat) -> Conversation:
    """The conversation before its turns are made."""
    key = digest(chat.key)
    return Conversation(
        id=key[:10],
        cache_key=key[10:30],
        title=one_line(chat.title),
        created=chat.created,
        updated=chat.updated,
        params=Params(system=chat.system),
        pinned=chat.pinned,
        archived=chat.archived,
    )


def build(chat: ForeignChat, known: Collection[str], attach: Attach) -> Conversation:
    """No file is converted for the turns that are `known`, since they are stored already."""
    conversation = identity(chat)
    turns = conversation.turns

    def close(last: _Open) -> str:
        if last.turn.id not in turns:
            turn = last.turn if last.turn.id in known else _with_files(last, attach)
            turns[turn.id] = turn
        return last.turn.id

    # One answer may be a chain of messages, and may fork half-way. So each message keeps the
    # turn as it stands there, and a turn is closed when the role changes or the branch ends.
    ends: dict[str, _Open | None] = {}
    parents = {message.parent for message in chat.messages}
    for message in _parents_first(chat.messages):
        last = ends.get(message.parent)
        for n, step in enumerate(message.steps):
            key = digest(chat.key, message.id, str(n))[:16]
            model = message.model if step.role == "assistant" else ""
            if last and last.turn.role == step.role and step.role != "user":
                grown = replace(last.turn, id=key, parts=_joined(last.turn.parts, step.parts))
                last = _Open(replace(grown, model=grown.model or model), last.files + step.files)
            else:
                parent = close(last) if last else None
                turn = Turn(
                    step.role, step.parts, parent, id=key, created=message.created, model=model
                )
                last = _Open(turn, step.files)
        ends[message.id] = last
        if last and message.id not in parents:
            close(last)
    if not turns:
        raise UsageError("It has no messages.")
    tip = ends.get(chat.tip)
    newest = max(reversed(turns.values()), key=lambda turn: turn.created)
    conversation.tip = close(tip) if tip else conversation.newest_leaf(newest.id)
    conversation.title = conversation.title or title_from(next(iter(turns.values())))
    return conversation


def _parents_first(messages: list[Message]) -> Iterator[Message]:
    """Depth first, with the older of two siblings first."""
    by_id = {message.id: message for message in messages}
    children = defaultdict(list)
    for message in sorted(by_id.values(), key=lambda message: message.created):
        children[message.parent if message.parent in by_id else None].append(message)
    waiting = children[None][::-1]
    seen = 0
    while waiting:
        message = waiting.pop()
        waiting += children[message.id][::-1]
        seen += 1
        yield message
    if seen < len(by_id):
        raise UsageError("Some of its messages follow each other in a circle.")


def _joined(earlier: tuple[Part, ...], later: tuple[Part, ...]) -> tuple[Part, ...]:
    """The texts of an answer are shown with nothing between them, so two messages need a gap."""
    if any(isinstance(part, Text) for part in earlier):
        for n, part in enumerate(later):
            if isinstance(part, Text):
                return (*earlier, *later[:n], Text(f"\n\n{part.text}"), *later[n + 1 :])
    return earlier + later


def _with_files(last: _Open, attach: Attach) -> Turn:
    turn = last.turn
    if not last.files:
        return turn
    kept = []
    notes = []
    for file in last.files:
        attachment = attach(file)
        if attachment and (turn.role == "user" or attachment.kind == "image"):
            kept.append(attachment)
        else:
            notes.append(not_imported(file.name))
    note = "\n".join(notes)
    if turn.role == "user":
        noted = [Text(note, pasted=True)] if note else []
        return replace(turn, parts=(*kept, *noted, *turn.parts))
    result = turn.results[-1]
    result = replace(result, text=f"{result.text}\n{note}".strip(), images=tuple(kept))
    return replace(turn, parts=(*turn.parts[:-1], result))
