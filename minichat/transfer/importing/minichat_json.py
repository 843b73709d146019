"""Reading a JSON export. It may come from anyone, so nothing in it is taken on trust."""

import hashlib
import re
import time
from collections.abc import Mapping
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import asdict, replace

from minichat.attach.media_types import EXTENSION_OF_TYPE
from minichat.config.values import read_param
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.params import MediaOptions, Params
from minichat.core.parts import Attachment, Json, Opaque, Reasoning, Text, ToolCall, ToolResult
from minichat.core.turns import Role, Turn, new_id
from minichat.transfer.json_format import VERSION, Archive, files_of, without_access

_ID = re.compile(r"[A-Za-z0-9]{1,64}")
_WEB_URL = re.compile(r"https?://[^\s/?#]\S*", re.IGNORECASE)
_LARGEST_NUMBER = 10**11  # above any count or length, and as a date still before the year 9999
_LARGEST_PREVIEW = 256
_PARTS: dict[Role, tuple[type, ...]] = {
    "user": (Text, Attachment),
    "assistant": (Text, Reasoning, ToolCall, Opaque),
    "tool": (ToolResult,),
}


def read_archive(document: Json) -> tuple[Conversation, dict[str, bytes]]:
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise UsageError(
            "It is in format {version}, from a newer release, "
            "and this one reads up to format {newest}. Upgrade minichat.",
            version=version,
            newest=VERSION,
        )
    try:
        _require(
            version in range(1, VERSION + 1),
            phrase("the format version is not 1 to {newest}", newest=VERSION),
        )
        archive = msgspec.convert(document, Archive)
        conversation = replace(archive.conversation, turns=_tree(archive.turns))
        check_conversation(conversation, archive.attachments)
    except msgspec.ValidationError as error:
        raise UsageError(
            "The export is damaged: {reason}. Export it again.", reason=error.args[0]
        ) from None
    conversation = replace(
        without_access(conversation),
        id=new_id(),
        updated=min(conversation.updated, time.time()),  # or it would stay the latest for ever
    )
    # What may be read and sent, and to whom, is for this user to choose.
    conversation.params = replace(
        conversation.params, provider="", tools=False, web=False, with_hidden=False
    )
    for turn in conversation.turns.values():
        if turn.params:
            params = replace(turn.params, with_hidden=False)
            conversation.turns[turn.id] = replace(turn, params=params)
    used = {file.sha256 for file in files_of(conversation)}
    return conversation, {name: data for name, data in archive.attachments.items() if name in used}


def check_conversation(conversation: Conversation, contents: Mapping[str, bytes]) -> None:
    turns = conversation.turns
    is_empty = not turns and conversation.tip is None
    _require(is_empty or conversation.tip in turns, phrase("the tip is none of the turns"))
    _require(_ID.fullmatch(conversation.cache_key), phrase("cache_key is not letters and digits"))
    _check_numbers(phrase("the conversation"), conversation.created, conversation.updated)
    _check_params(conversation.params, "")
    for turn in turns.values():
        _check_turn(turn)
    for sha256, data in contents.items():
        matches = hashlib.sha256(data).hexdigest() == sha256
        _require(matches, phrase("the attachment {hash} doesn't match its hash", hash=sha256[:12]))
    for file in files_of(conversation):
        _check_file(file, contents)


def _tree(listed: list[Turn]) -> dict[str, Turn]:
    """With each parent ahead of its children, there can be no cycle."""
    turns: dict[str, Turn] = {}
    for n, turn in enumerate(listed, 1):
        _require(
            _ID.fullmatch(turn.id),
            phrase("the id of turn {number} is not letters and digits", number=n),
        )
        _require(turn.id not in turns, phrase("two turns have the id {id}", id=turn.id))
        placed = turn.parent is None or turn.parent in turns
        _require(
            placed, phrase("the parent of turn {id} is not among the turns before it", id=turn.id)
        )
        turns[turn.id] = turn
    return turns


def _check_turn(turn: Turn) -> None:
    where = phrase("turn {id}", id=turn.id)
    fitting = all(isinstance(part, _PARTS[turn.role]) for part in turn.parts)
    _require(
        fitting,
        phrase("{where} has a part that no {role} turn can have", where=where, role=turn.role),
    )
    counts = asdict(turn.usage).values() if turn.usage else ()
    seconds = [*asdict(turn.timing).values(), *(result.seconds for result in turn.results)]
    _check_numbers(where, turn.created, turn.cost or 0, *counts, *seconds)
    if turn.origin:
        _require(
            _is_host(turn.origin.host),
            phrase("the origin of {where} is not a host name", where=where),
        )
    if turn.params:
        _check_params(turn.params, f"{where}: ")
    for result in turn.results:
        only_images = all(image.kind == "image" and not image.original for image in result.images)
        _require(only_images, phrase("an image in {where} is not of the kind image", where=where))


def _check_file(file: Attachment, contents: Mapping[str, bytes]) -> None:
    where = phrase("the attachment {name!r}", name=file.name[:80])
    if file.url:
        linked = _WEB_URL.fullmatch(file.url) and file.url.isprintable()
        _require(linked, phrase("{where} has a URL that is not http or https", where=where))
        _require(
            not file.sha256 and file.kind != "text",
            phrase("{where} can't be given by URL", where=where),
        )
    else:
        # A hash alone would reach a file that this home holds for another conversation.
        _require(
            file.sha256 in contents, phrase("{where} is not embedded in the file", where=where)
        )
        _require(
            len(contents[file.sha256]) == file.size,
            phrase("{where} has the wrong size", where=where),
        )
    known = file.media_type in EXTENSION_OF_TYPE and file.media_type.startswith(file.kind)
    _require(
        known or (file.url and not file.media_type),
        phrase("{where} has an unknown media type", where=where),
    )
    _check_numbers(where, file.size, file.width, file.height, file.duration, file.frames)
    _check_numbers(where, *(file.span or ()), *(file.region or ()), file.at or 0)
    _require(
        not any(part.more for part in file.more),
        phrase("{where} has parts within its parts", where=where),
    )
    _require(
        not any(part.original or part.on_disk for part in file.more),
        phrase("{where} names a file on a disk", where=where),
    )
    for options in filter(None, (file.options, file.asked)):
        _check_params(options, f"{where}: ")
    preview = file.preview
    if preview:
        small = all(0 < side <= _LARGEST_PREVIEW for side in (preview.width, preview.height))
        whole = len(preview.rgb) == 3 * preview.width * preview.height
        _require(small and whole, phrase("the preview of {where} has the wrong size", where=where))


def _check_params(params: Params | MediaOptions, where: str) -> None:
    for name, value in asdict(params).items():
        if type(value) in (int, float):
            try:
                read_param(name, value, where + name)
            except UsageError as error:
                raise msgspec.ValidationError(str(error).rstrip(".")) from None


def _check_numbers(where: str, *numbers: float) -> None:
    sane = all(0 <= number < _LARGEST_NUMBER for number in numbers)
    _require(
        sane, phrase("{where} has a date, a count or a length that is out of range", where=where)
    )


def _is_host(host: str) -> bool:
    try:
        return urlsplit(f"//{host}").netloc == host
    except ValueError:
        return False


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise msgspec.ValidationError(fault)
