"""Turns and what is known about them. These structs are the stored format."""

import os
import time
from typing import Literal

from msgspec import Struct, field

from minichat.core.params import Params, Protocol
from minichat.core.parts import (
    Attachment,
    Json,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from minichat.core.problems import Problem
from minichat.core.searches import is_query
from minichat.core.think_tags import split_leak

Role = Literal["user", "assistant", "tool"]
Status = Literal["streaming", "complete", "truncated", "filtered", "interrupted", "failed"]


def new_id() -> str:
    return os.urandom(5).hex()


class Origin(Struct, frozen=True):
    """Who wrote a turn. Native payloads go back only to an equal origin."""

    protocol: Protocol
    host: str
    model: str


class Usage(Struct, frozen=True):
    """`input` includes `cached`, and `output` includes `reasoning`."""

    input: int = 0
    cached: int = 0
    output: int = 0
    reasoning: int = 0


class Timing(Struct, frozen=True, omit_defaults=True):
    first_token: float = 0
    thought: float = 0
    total: float = 0


class Recipe(Struct, frozen=True, omit_defaults=True):
    """With a branch and its parameters, all that is needed to build a request again."""

    cache_key: str = ""
    left_out: frozenset[str] = frozenset()
    stand_ins: dict[str, Attachment] = {}  # by the hash of the attachment that each replaces
    uploads: dict[str, str] = {}  # File API ids by hash
    tools: tuple[ToolSpec, ...] = ()
    schema: Json | None = None  # the JSON Schema that the answer must fit


class Exchange(Struct, frozen=True, omit_defaults=True):
    """What the inspector shows of a request after the fact."""

    recipe: Recipe = field(default_factory=Recipe)
    checksum: int = 0
    http_status: int = 0
    request_id: str = ""
    attempts: int = 1


class Turn(Struct, frozen=True, omit_defaults=True):
    role: Role
    parts: tuple[Part, ...] = ()
    parent: str | None = None
    id: str = field(default_factory=new_id)
    created: float = field(default_factory=time.time)
    status: Status = "complete"
    summary: bool = False  # a user turn that stands for earlier ones
    resumes: bool = False  # a user turn that is sent with the stopped thinking of its parent
    origin: Origin | None = None
    params: Params | None = None
    usage: Usage | None = None
    cost: float | None = None
    timing: Timing = Timing()
    problem: Problem | None = None
    exchange: Exchange | None = None
    model: str = ""  # the one that the server says answered; `origin` has the one asked for
    paused: bool = False  # by the server, between web searches. Sending it back goes on with it

    @property
    def text(self) -> str:
        return self._split()[1]

    @property
    def reasoning(self) -> str:
        thoughts = [part.text for part in self.parts if isinstance(part, Reasoning)]
        leaked = self._split()[0]
        if leaked.strip() not in map(str.strip, thoughts):
            thoughts.append(leaked)
        return "\n\n".join(filter(None, thoughts))

    @property
    def may_hold_reasoning(self) -> bool:
        """Whether the text may begin with untagged reasoning, since none came apart from it."""
        if self.params and self.params.thinking is False:
            return False
        return not any(isinstance(part, Reasoning) and part.text for part in self.parts)

    @property
    def signed(self) -> bool:
        natives = (part.native for part in self.parts if isinstance(part, Reasoning))
        return any(native and native.get("signature") for native in natives)

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    @property
    def results(self) -> list[ToolResult]:
        return [part for part in self.parts if isinstance(part, ToolResult)]

    @property
    def attachments(self) -> list[Attachment]:
        """The user's files, or the images that tools returned."""
        files = [part for part in self.parts if isinstance(part, Attachment)]
        return files + [image for result in self.results for image in result.images]

    def item(self, attachment: Attachment) -> str:
        """How `left_out` names one attachment. A whole turn is named by its id."""
        return f"{self.id}/{attachment.identity}"

    def _split(self) -> tuple[str, str]:
        """The reasoning that leaked into the text, and the text without it."""
        if self.role != "assistant":
            return "", "\n\n".join(part.text for part in self.parts if isinstance(part, Text))
        texts: list[str] = []
        gap = ""  # what is said after a search begins a new paragraph
        for part in self.parts:
            if isinstance(part, Text):
                texts += [gap, part.text]
                gap = ""
            elif texts and is_query(part):
                gap = "\n\n"
        return split_leak("".join(texts), self.may_hold_reasoning)
