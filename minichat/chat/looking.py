"""The tool `look`. It needs no approval: it shows only what the user attached and still sends."""

import asyncio
import time
from collections import defaultdict
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from minichat.chat.context import own_files
from minichat.chat.record import Record
from minichat.config.route import Route
from minichat.config.vision import MINIMAX_VISION
from minichat.core.conversation import Conversation
from minichat.core.errors import AttachmentError, MinichatError
from minichat.core.moments import has_frames, read_moment, video_at
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment, Region, ToolCall, ToolResult, ToolSpec
from minichat.core.turns import Turn
from minichat.wire.labels import media_label

TOKENS_PER_ANSWER = 40_000

_LARGE_SIDE = MINIMAX_VISION.longest_side("image", MediaOptions())

LOOK = ToolSpec(
    "look",
    "See part of an attached video, PDF or large image in full detail. Use it when what you "
    "were sent doesn't show something clearly, rather than guessing. A start alone gives that "
    "frame or page. With an end you get six frames, or up to six pages. A region enlarges a part.",
    {
        "type": "object",
        "properties": {
            "file": {"type": "string", "description": "The name in the attachment's label."},
            "start": {"type": "string", "description": "A time such as 4:32, or a page number."},
            "end": {"type": "string", "description": "The end of a stretch, in the same form."},
            "region": {
                "type": "array",
                "items": {"type": "integer"},
                "description": "[left, top, right, bottom] in thousandths of the whole picture.",
            },
        },
        "required": ["file"],
    },
)


class _Arguments(Struct):
    file: str
    start: str | float | None = None
    end: str | float | None = None
    region: tuple[float, float, float, float] | None = None


def offers_look(conversation: Conversation, tip: str | None, route: Route) -> bool:
    return route.family.known and bool(_files(conversation, tip))


class Looker:
    """Takes the looks of one answer, and keeps them within its tokens."""

    def __init__(self, record: Record, route: Route) -> None:
        self._record = record
        self._route = route
        self._tokens = TOKENS_PER_ANSWER
        self._by_round: dict[str, list[Attachment]] = defaultdict(list)
        self._one_at_a_time = asyncio.Lock()  # so that calls made together share the room

    async def look(self, asking: Turn, call: ToolCall) -> ToolResult:
        began = time.monotonic()
        try:
            async with self._one_at_a_time:
                seen = await self._take(
                    asking, msgspec.json.decode(call.arguments, type=_Arguments)
                )
        except (msgspec.DecodeError, MinichatError) as error:
            return ToolResult(call.id, str(error), "failed")
        pictures = tuple(replace(part, more=()) for part in seen.parts)
        lines = ["The pictures, in order:", *map(media_label, pictures)]
        if seen.incomplete:
            lines.append("There was no room for the rest.")
        seconds = round(time.monotonic() - began, 3)
        return ToolResult(call.id, "\n".join(lines), seconds=seconds, images=pictures)

    async def _take(self, asking: Turn, asked: _Arguments) -> Attachment:
        from minichat.attach.target import Target
        from minichat.attach.viewing.look import Look, take_look
        from minichat.chat.converting import convert, room_after

        conversation, vision = self._record.conversation, self._route.family.vision
        start, end = _number(asked.start), _number(asked.end)
        chip = _named(_files(conversation, asking.id), asked.file, start)
        wanted = Look(chip, start, end, _region(asked.region))
        room = room_after(conversation, asking.id, self._route, self._by_round[asking.id])
        room.tokens = min(room.tokens, self._tokens)
        seen = await convert(self._record, partial(take_look, wanted), Target(vision), room)
        self._by_round[asking.id].append(seen)
        self._tokens -= room.tokens_of(seen)
        return seen


def _files(conversation: Conversation, tip: str | None) -> list[Attachment]:
    """The user's own, of which there is more to see than was sent."""
    return [file for file in own_files(conversation, tip) if _has_more(file)]


def _has_more(chip: Attachment) -> bool:
    if chip.skipped is not None:  # a folder
        return False
    if has_frames(chip):
        return True
    if chip.kind == "image":
        return not chip.more and max(chip.width, chip.height) >= _LARGE_SIDE
    return bool(chip.original and chip.original.path.lower().endswith(".pdf"))


def _named(files: list[Attachment], name: str, start: float | None) -> Attachment:
    wanted = name.strip().casefold()
    matching = [file for file in files if file.name.casefold() == wanted]
    if not matching:
        names = ", ".join(dict.fromkeys(file.name for file in files))
        raise AttachmentError(f"There is no such file to look at. Use one of: {names}.")
    if start is None:
        return matching[-1]
    # Several ranges of one file may be attached.
    return video_at(matching, start) or next(
        (file for file in reversed(matching) if _has_page(file, start)), matching[-1]
    )


def _has_page(chip: Attachment, page: float) -> bool:
    first, last = (chip.original and chip.original.clip) or (0, None)
    return first <= page <= (last or page)


def _number(written: str | float | None) -> float | None:
    """A time in seconds, or a page."""
    if isinstance(written, str):
        return read_moment(written).start if written.strip() else None
    return written


def _region(edges: tuple[float, float, float, float] | None) -> Region | None:
    if edges is None:
        return None
    left, top, right, bottom = (round(min(max(edge, 0), 1000)) for edge in edges)
    if right - left < 2 or bottom - top < 2:
        raise AttachmentError("Give the region as [left, top, right, bottom], from 0 to 1000.")
    return left, top, right, bottom
