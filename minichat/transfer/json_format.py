"""The JSON export: a conversation with all its branches and files, fit to leave this machine."""

import base64
import hashlib
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from minichat.config.credentials import redact
from minichat.core.conversation import Conversation, title_from
from minichat.core.errors import StoreError, UsageError
from minichat.core.parts import Attachment, Opaque, Part, Reasoning, Text
from minichat.core.problems import Problem
from minichat.core.think_tags import split_leak
from minichat.core.turns import Turn
from minichat.store.blobs import Blobs

FORMAT = "minichat"
VERSION = 2
DEEPEST = 200
_CHUNK = 3 * 2**18  # a multiple of three, so that chunks of base64 join without padding
_HIDDEN_REASONING = ("redacted_thinking", "reasoning")
_UNFINISHED = Problem("stopped", reason="exported")


class Archive(Struct):
    """Turns are a list, so that a tool which sorts keys can't put a child before its parent."""

    conversation: Conversation
    turns: list[Turn]
    attachments: dict[str, bytes] = {}


class Shareable:
    """A copy of a conversation without keys, addresses or approvals. All formats start here."""

    def __init__(self, conversation: Conversation, blobs: Blobs) -> None:
        self._blobs = blobs
        self._rewritten: dict[str, bytes] = {}
        self._new_hashes: dict[str, str] = {}
        for sha256 in {file.sha256 for file in files_of(conversation) if file.kind == "text"}:
            with suppress(StoreError):  # each format has its own way with a missing file
                self._redact_file(sha256)
        plain = msgspec.to_builtins(without_access(conversation), builtin_types=[bytes])
        hidden = map_strings(plain, cache(self._redact))  # most strings are names of fields
        self.conversation = msgspec.convert(hidden, Conversation)
        self.conversation.title = shareable_title(conversation)
        if self._rewritten:
            for turn in self.conversation.turns.values():
                self.conversation.turns[turn.id] = _with_files(turn, self._resized)

    def open(self, file: Attachment) -> BinaryIO:
        if file.sha256 in self._rewritten:
            return io.BytesIO(self._rewritten[file.sha256])
        return self._blobs.open(file.sha256)

    def has(self, file: Attachment) -> bool:
        try:
            self.open(file).close()
        except StoreError:
            return False
        return True

    def text(self, file: Attachment) -> str:
        with self.open(file) as content:
            return content.read().decode(errors="replace")

    def base64(self, file: Attachment) -> Iterator[str]:
        with self.open(file) as content:
            while chunk := content.read(_CHUNK):
                yield base64.b64encode(chunk).decode()

    def _resized(self, file: Attachment) -> Attachment:
        size = len(self._rewritten[file.sha256]) if file.sha256 in self._rewritten else file.size
        return replace(file, size=size, more=tuple(map(self._resized, file.more)))

    def _redact_file(self, sha256: str) -> None:
        text = self._blobs.read(sha256).decode(errors="replace")
        hidden = redact(text)
        if hidden != text:
            data = hidden.encode()
            new = hashlib.sha256(data).hexdigest()
            self._new_hashes[sha256] = new
            self._rewritten[new] = data

    def _redact(self, text: str) -> str:
        for old, new in self._new_hashes.items():
            text = text.replace(old, new)
        return redact(text)


def _without_local_paths(file: Attachment) -> Attachment:
    """Where the user's file is, and what the skipped files of a folder are called, stay here."""
    skipped = file.skipped and tuple(replace(group, paths=()) for group in file.skipped)
    return replace(file, original=None, source="", fingerprint="", on_disk=(), skipped=skipped)


def write_json(shared: Shareable) -> Iterator[str]:
    conversation = shared.conversation
    files = {file.sha256: file for file in files_of(conversation) if file.sha256}
    for file in files.values():
        if not shared.has(file):
            raise UsageError(
                "The stored copy of {name} is missing, so a JSON export would not be whole. "
                "Restore the attachments folder from a backup, or export as md or html.",
                name=file.name,
            )
    yield f'{{"format":"{FORMAT}","version":{VERSION},\n'
    yield f'"conversation":{_json(replace(conversation, turns={}))},\n"turns":['
    for n, turn in enumerate(conversation.turns.values()):
        yield ",\n" if n else "\n"
        yield _json(turn)
    yield '\n],\n"attachments":{'
    for n, file in enumerate(files.values()):
        yield ",\n" if n else "\n"
        yield f'"{file.sha256}":"'
        yield from shared.base64(file)
        yield '"'
    yield "\n}}\n"


def shareable_title(conversation: Conversation) -> str:
    """A title may be cut from the first prompt, and the start of a key matches no key."""
    first = next(iter(conversation.turns.values()), None)
    if first and conversation.title.endswith("…") and redact(first.text) != first.text:
        parts = (replace(p, text=redact(p.text)) if isinstance(p, Text) else p for p in first.parts)
        return redact(title_from(replace(first, parts=tuple(parts))))
    return redact(conversation.title)


def without_reasoning(conversation: Conversation) -> Conversation:
    """No reasoning in any form: as text, in think tags, signed or encrypted."""

    def is_reasoning(part: Part) -> bool:
        hidden = isinstance(part, Opaque) and part.native.get("type") in _HIDDEN_REASONING
        return hidden or isinstance(part, Reasoning)

    turns = {}
    for turn in conversation.turns.values():
        parts = [part for part in turn.parts if not is_reasoning(part)]
        written = "".join(part.text for part in parts if isinstance(part, Text))
        _, answer = split_leak(written, untagged=turn.may_hold_reasoning)
        if turn.role == "assistant" and written != answer:
            parts = [Text(turn.text), *(part for part in parts if not isinstance(part, Text))]
        turns[turn.id] = replace(turn, parts=tuple(parts))
    return replace(conversation, turns=turns)


def without_access(conversation: Conversation) -> Conversation:
    """No address, no path, no approval of a tool, and no turn that waits for a process."""

    def all_pathless(files: dict[str, Attachment]) -> dict[str, Attachment]:
        return {key: _without_local_paths(file) for key, file in files.items()}

    turns = {}
    for turn in conversation.turns.values():
        if turn.status == "streaming":
            turn = replace(turn, status="interrupted", problem=_UNFINISHED)
        for address in (conversation.params.base_url, conversation.params.endpoint):
            if address and turn.problem:  # a server's error may quote the URL
                hide = partial(re.compile(rf"\b{re.escape(address)}(?!\w)").sub, "[hidden]")
                turn = replace(turn, problem=turn.problem.censored(hide))
        if turn.exchange and turn.exchange.recipe.stand_ins:
            recipe = turn.exchange.recipe
            recipe = replace(recipe, stand_ins=all_pathless(recipe.stand_ins))
            turn = replace(turn, exchange=replace(turn.exchange, recipe=recipe))
        turn = _with_files(turn, _without_local_paths)
        turns[turn.id] = replace(turn, params=turn.params and turn.params.without_host())
    return replace(
        conversation,
        params=conversation.params.without_host(),
        stand_ins=all_pathless(conversation.stand_ins),
        approvals={},
        folder="",
        project=None,
        turns=turns,
    )


def files_of(conversation: Conversation) -> Iterator[Attachment]:
    """Every part of every attachment that a past or a future request names."""
    files = list(conversation.stand_ins.values())
    for turn in conversation.turns.values():
        files += turn.attachments
        if turn.exchange:
            files += turn.exchange.recipe.stand_ins.values()
    return (part for file in files for part in file.parts)


def _with_files(turn: Turn, change: Callable[[Attachment], Attachment]) -> Turn:
    parts = (change(part) if isinstance(part, Attachment) else part for part in turn.parts)
    return replace(turn, parts=tuple(parts))


def map_strings(value: Any, change: Callable[[str], str], depth: int = 0) -> Any:
    """JSON data with each of its strings changed, keys included."""
    if isinstance(value, str):
        return change(value)
    if depth > DEEPEST:
        raise UsageError(
            "Its data is nested over {limit} levels deep, which is the limit.", limit=DEEPEST
        )
    if isinstance(value, dict):
        return {change(key): map_strings(item, change, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change, depth + 1) for item in value]
    return value


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
