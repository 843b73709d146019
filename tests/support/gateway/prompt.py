"""The rules that all three protocols share."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from minichat.core.params import EFFORTS
from minichat.core.parts import Json
from minichat.demo.prompt import Prompt
from tests.support.gateway.checks import optional, require, required
from tests.support.gateway.media import OPTIONS, read_media

OUTPUT_LIMITS = {"flash": 524_288, "m4": 262_144, "m3": 524_288}


@dataclass
class StrictPrompt(Prompt):
    """Each method refuses its faults, and then notes what the demo would."""

    uploads: Mapping[str, bytes] = field(default_factory=dict)
    can_search: bool = True  # only MiniMax's own hosts have tools of their own
    vendor: str = ""
    _items: Counter[str] = field(default_factory=Counter)
    _call_ids: set[str] = field(default_factory=set)
    _waiting: set[str] = field(default_factory=set)
    _open_searches: set[str] = field(default_factory=set)
    _ended_search: str = ""

    def set_thinking(self, body: Json, effort: str | None) -> None:
        thinking = optional(body, "thinking", dict) or {}
        switch = optional(thinking, "type", str)
        if self.family:
            require(switch in (None, "adaptive", "disabled"), f"thinking.type {switch} is invalid")
            require("budget_tokens" not in thinking, "budget_tokens is not supported")
        super().set_thinking(body, effort)
        if self.vendor == "ollama" and self.protocol == "chat":
            self.effort = effort
            self.thinking = effort != "none"  # it reads no other switch
        elif self.family in ("flash", "m4"):
            require(self.thinking, "thinking cannot be disabled for this model")
            require(effort in (None, *EFFORTS), f"effort {effort} is invalid")
        elif self.family == "m3":
            allowed = (None, "high", "none") if self.protocol == "responses" else (None,)
            require(effort in allowed, "effort is not supported for this model")

    def set_sampling(self, body: Json, cap_name: str) -> None:
        require("cache_control" not in body, "cache_control is not supported")
        optional(body, "stream", bool)
        for name, top in (("temperature", 2), ("top_p", 1)):
            value = optional(body, name, int, float)
            if self.family and self.protocol == "responses":
                require(value is None or 0 < value <= 1, f"{name} must be in (0, 1]")
            else:
                require(value is None or 0 <= value <= top, f"{name} must be in [0, {top}]")
        self.cap = optional(body, cap_name, int)
        if self.cap is not None:
            require(self.cap >= 1, f"{cap_name} must be at least 1")
            limit = OUTPUT_LIMITS.get(self.family or "", self.cap)
            require(self.cap <= limit, f"{cap_name} must be at most {limit}")

    def check_tool(self, tool: Json, schema_name: str) -> None:
        name = required(tool, "name", str)
        require(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), f"tool name {name!r} is invalid")
        require(name not in self.tools, f"duplicate tool name {name}")
        schema = json.dumps(required(tool, schema_name, dict))
        require('"$ref": "' not in schema, f"$ref in the schema of {name} is not supported")
        self.add_tool(tool)

    def add_search_tool(self) -> None:
        require(self.can_search, "server tools are not supported")
        require("web_search" not in self.tools, "duplicate tool name web_search")
        super().add_search_tool()

    def add_search(self, search_id: str, query: str) -> None:
        require(self.can_search, "server tools are not supported")
        self._open_searches.add(search_id)
        self.count(query)

    def end_search(self, search_id: str, results: str) -> None:
        require(search_id in self._open_searches, f"tool result's tool id({search_id}) not found")
        self._open_searches.remove(search_id)
        self._ended_search = search_id
        self.count(results)

    def begin(self, role: str) -> None:
        """What follows is said by `role`. Only results may come between calls and a new role."""
        if role == self.role:
            return
        # MiniMax takes its own search blocks only in a paused turn, which ends the request.
        require(not self._ended_search, f"tool result's tool id({self._ended_search}) not found")
        if role != "tool":
            self.require_results()
        if role == "user":
            require(not self._open_searches, "a web search has no result")
        super().begin(role)

    def check_media(self, kind: str, block: Json, source: Json) -> None:
        misplaced = ", ".join(sorted(OPTIONS & block.keys()))
        is_minimax = self.family and not self.vendor
        require(not (is_minimax and misplaced), f"{misplaced} belongs beside the {kind}'s url")
        self._items[kind] += 1
        if self.vision:
            most = self.vision.most_items["video" if kind == "video" else "image"]
            too_many = f"the num of {kind} is larger than the limit:  {most}"
            require(self._items[kind] <= most, too_many)
        self.count_media(read_media(kind, source, self.uploads, self.vision))

    def check_call(self, call_id: str, name: str, arguments: str) -> None:
        require(call_id and name, "a tool call needs an id and a name")
        require(call_id not in self._call_ids, f"duplicate tool call id {call_id}")
        try:
            parsed = json.loads(arguments)
        except ValueError:
            parsed = None
        require(isinstance(parsed, dict), f"arguments of {call_id} are not a JSON object")
        self._call_ids.add(call_id)
        self._waiting.add(call_id)
        self.count(name + arguments)

    def check_result(self, call_id: str, content: list[Json]) -> None:
        for block in content:
            optional(block, "text", str)
        self.add_result(content)
        require(call_id in self._waiting, f"tool result {call_id} has no tool call")
        self._waiting.remove(call_id)
        has_media = any("text" not in block for block in content)
        require(self.last_result or has_media, f"tool result {call_id} is empty")

    def require_results(self) -> None:
        require(not self._waiting, f"tool call {', '.join(sorted(self._waiting))} has no result")
