"""The parts of a turn. These structs are the stored format: add fields, never change them.

`native` holds what a protocol sent beyond the neutral fields (a signature, an item id,
`reasoning_details`). Only the protocol that wrote it reads it.
"""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from minichat.core.params import MediaOptions
from minichat.core.stored_phrases import Kept, keep, restore

Json = dict[str, Any]
Region = tuple[int, int, int, int]  # left, top, right and bottom, in thousandths
Sound = Literal["sent", "unheard", "transcribed"]


class _Part(Struct, frozen=True, omit_defaults=True, tag_field="type"):
    pass


class Text(_Part, frozen=True, tag="text"):
    text: str
    native: Json | None = None
    pasted: bool = False  # in a prompt: it came as a chip, from a long paste or a pipe


class Reasoning(_Part, frozen=True, tag="reasoning"):
    text: str
    native: Json | None = None


class ToolCall(_Part, frozen=True, tag="tool_call"):
    id: str
    name: str
    arguments: str  # as received, even when it is not JSON
    native: Json | None = None


class Opaque(_Part, frozen=True, tag="opaque"):
    """A block of a type that we don't know, kept for its own origin."""

    native: Json


class Preview(Struct, frozen=True):
    """A thumbnail or a strip of frames, kept in the turn so that showing it reads no media."""

    width: int
    height: int
    rgb: bytes


class Original(Struct, frozen=True):
    """The user's own file, to go back to for more detail. It never leaves this machine."""

    path: str
    size: int
    modified: int  # in nanoseconds
    clip: tuple[float, float | None] | None = None  # the seconds or pages that were picked


ATTACHED = "attached:"  # begins a tool's path that means a `DiskFile`, not the working folder


class DiskFile(Struct, frozen=True, omit_defaults=True):
    """A file that the tools may read. Like an `Original`, it never leaves this machine."""

    name: str  # as the model knows it
    path: str  # with no link in it
    stamp: tuple[int, int] | None = None  # the size and time in nanoseconds that it must still have
    clip: tuple[float, float | None] | None = None  # the only pages that may be read
    lines: tuple[int, int | None] | None = None  # or the only lines
    is_source: bool = False  # if it is HTML, it is code and not a page
    was_sent: bool = False  # whole, in a folder. It is noted only for the viewer


SkipCause = Literal[
    "private", "ignored", "binary", "empty", "unreadable", "link", "room", "media", "user", "sound"
]


class Skipped(Struct, frozen=True):
    """The files of a folder that are not sent, for one cause. A folder's path ends in a slash."""

    cause: SkipCause
    count: int
    paths: tuple[str, ...] = ()  # the first of them


class Attachment(_Part, frozen=True, tag="attachment"):
    """One chip. The other parts of a split video, a document or a folder are in `more`."""

    kind: Literal["image", "video", "text"]
    name: str  # a file name for display, never a path to open
    media_type: str = ""
    sha256: str = ""  # of the bytes that are sent; empty for a URL
    url: str = ""
    size: int = 0
    width: int = 0
    height: int = 0
    duration: float = 0
    options: MediaOptions = MediaOptions()
    changes: tuple[str, ...] = ()  # how it differs from the user's file, in short English phrases
    preview: Preview | None = None
    note: str = ""  # what the model is told beside the name, such as "page 3"
    page: int = 0  # of the PDF that it is an image of
    frames: int = 0  # 1 for an image; 0 where it was stored without being checked
    span: tuple[float, float] | None = None  # the seconds of the user's file that a clip covers
    asked: MediaOptions | None = None  # the user's options, where `options` had to be lower
    sound: Sound | None = None  # what became of it; None where a file has none, or it isn't known
    original: Original | None = None
    digest: str = ""  # of all its parts, where the first doesn't tell it from other chips
    source: str = ""  # the whole path and range that -a would take. It never leaves this machine
    fingerprint: str = ""  # only a project's file has one, by which a later chat finds it unchanged
    incomplete: bool = False  # pages, sheets or pictures of the document were left out
    is_recording: bool = False  # this text heads the stills and clips of the video's `span`
    at: float | None = None  # the second of the user's file that a still shows, or words follow
    region: Region | None = None  # of the frame or the page, if it is a crop
    has_hidden: bool = False  # what its author hid was left out, and can be sent after all
    skipped: tuple[Skipped, ...] | None = None  # None unless this is a folder
    on_disk: tuple[DiskFile, ...] = ()  # the files that had no room, or room for only a part
    more: "tuple[Attachment, ...]" = ()
    phrases: tuple[Kept, ...] = ()  # how each of `changes` was made

    @property
    def worded_changes(self) -> tuple[str, ...]:
        """`changes` as phrases that can be translated. Those stored without one stay English."""
        pairs = zip_longest(self.changes, self.phrases[: len(self.changes)], fillvalue="")
        return tuple(restore(english, kept) for english, kept in pairs)

    def with_changes(self, *changes: str) -> "Attachment":
        """With these in place of its changes. Blank and repeated ones are dropped."""
        said = dict.fromkeys(filter(None, changes))
        return replace(self, changes=tuple(map(str, said)), phrases=tuple(map(keep, said)))

    def with_note(self, *notes: str) -> "Attachment":
        """With these added to what the model is told. Blank ones are dropped."""
        return replace(self, note="; ".join(map(str, filter(None, (self.note, *notes)))))

    @property
    def identity(self) -> str:
        return self.digest or self.sha256 or self.url

    @property
    def parts(self) -> "tuple[Attachment, ...]":
        return (self, *self.more)

    @property
    def is_video(self) -> bool:
        return self.kind == "video" or self.is_recording

    @property
    def stills(self) -> "list[Attachment]":
        return [part for part in self.more if part.kind == "image" and part.at is not None]

    @property
    def can_be_transcribed(self) -> bool:
        return self.sound in ("sent", "unheard")

    @property
    def stand_in_key(self) -> str:
        """The same bytes may pass under some options, and need a stand-in under others."""
        options = self.options
        chosen = f"/{options.detail}/{options.fps}/{options.max_side}"
        key = (self.sha256 or self.url) + (chosen if options != MediaOptions() else "")
        return key if self.at is None else f"{key}@{self.at}"  # two stills can be alike

    def as_sent(self, stand_ins: "Mapping[str, Attachment]") -> "list[Attachment]":
        """Its parts, with each that has a stand-in replaced by the parts of that."""
        sent: list[Attachment] = []
        for part in self.parts:
            stand_in = stand_ins.get(part.stand_in_key) if stand_ins else None
            sent += stand_in.parts if stand_in else [part]
        return [replace(part, more=()) if part.more else part for part in sent]


class ToolResult(_Part, frozen=True, tag="tool_result"):
    call_id: str
    text: str
    state: Literal["pending", "done", "failed", "declined"] = "done"
    seconds: float = 0
    images: tuple[Attachment, ...] = ()


Part = Text | Reasoning | ToolCall | ToolResult | Attachment | Opaque


class ToolSpec(Struct, frozen=True):
    """A tool as the model is told about it."""

    name: str
    description: str
    parameters: Json


def parse_arguments(arguments: str) -> Json | None:
    """None unless they are a JSON object. No arguments at all count as an empty one."""
    try:
        return msgspec.json.decode(arguments.strip() or "{}", type=Json)
    except (ValueError, RecursionError):
        return None
