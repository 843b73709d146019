"""What a request says, whatever its protocol."""

import json
import re
from dataclasses import dataclass, field

from minichat.config.vision import MINIMAX_VISION, Vision
from minichat.core.params import Protocol
from minichat.core.parts import Json
from minichat.demo.media import SeenMedia, see_media

# Written apart from the client's table, so that the tests can catch a mistake there.
FAMILIES = {
    "flash": "minimaxm3p?1flash",
    "m4": "minimaxm[4-9]",
    "m3": r"minimaxm3(?!p?\d(?!bit|\d))",
}

Span = tuple[int, int]  # the hash of one piece of a request, and its tokens


def count_tokens(text: str) -> int:
    return (len(text) + 3) // 4


def blocks_of(content: str | list[Json] | None) -> list[Json]:
    """A plain string stands for one text block."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content or []


@dataclass
class Prompt:
    """A protocol's reader fills this in the request's order."""

    protocol: Protocol
    model: str
    thinks_by_default: bool = True  # of M3, where the request doesn't say
    web: bool = False  # the request declares the search tool
    lists_sources: bool = False  # on Responses, it asks for each search's own addresses
    thinking: bool = True
    effort: str | None = None
    cap: int | None = None
    turns: int = 0
    replies: int = 0
    reasoning_blocks: int = 0
    signatures: int = 0
    role: str = ""  # who says what is being read
    question: str = ""  # the text of the last user turn
    last_result: str | None = None  # set only while a tool result ends the conversation
    tools: list[str] = field(default_factory=list)
    media: list[SeenMedia] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)  # by which a cached start is known

    @property
    def family(self) -> str | None:
        name = re.sub(r"[^a-z0-9]", "", self.model.lower())
        return next((family for family, mark in FAMILIES.items() if re.search(mark, name)), None)

    @property
    def vision(self) -> Vision | None:
        return MINIMAX_VISION if self.family else None

    @property
    def tokens(self) -> int:
        return sum(tokens for _, tokens in self.spans)

    def set_thinking(self, body: Json, effort: str | None) -> None:
        switch = (body.get("thinking") or {}).get("type")
        self.effort = effort
        self.thinking = switch != "disabled" and effort != "none"
        if self.family == "m3":
            self.effort = None  # it has no levels; on Responses the effort is its switch
            said = effort if self.protocol == "responses" else switch
            if said is None:
                self.thinking = self.thinks_by_default

    def add_tool(self, tool: Json) -> None:
        self.tools.append(tool["name"])
        self.count(json.dumps(tool))

    def add_search_tool(self) -> None:
        self.tools.append("web_search")
        self.web = True

    def begin(self, role: str) -> None:
        """What follows is said by `role`."""
        if role == self.role:
            return
        self.role = role
        self.count(role)
        if role != "tool":
            self.last_result = None
        if role == "user":
            self.turns += 1
            self.question = ""
        elif role == "assistant":
            self.turns += 1
            self.replies += 1

    def add_text(self, text: str) -> None:
        if self.role == "user":
            self.question += text + "\n"
        self.count(text)

    def add_reasoning(self, text: str) -> None:
        self.reasoning_blocks += 1
        self.count(text)

    def add_media(self, kind: str, source: Json) -> None:
        self.count_media(see_media(kind, source, self.vision))

    def add_result(self, content: list[Json]) -> None:
        """The reader adds the content's blocks itself, since their form is the protocol's."""
        self.begin("tool")
        self.last_result = "".join(block.get("text") or "" for block in content)

    def count(self, text: str) -> None:
        self.spans.append((hash(text), count_tokens(text)))

    def count_media(self, media: SeenMedia) -> None:
        self.media.append(media)
        self.spans.append((hash(media), media.tokens))
