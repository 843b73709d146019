"""A tree of turns with a movable tip."""

import time
from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct, field
from msgspec.structs import replace

from minichat.core.params import Params, Preset
from minichat.core.parts import Attachment, Text
from minichat.core.text import one_line
from minichat.core.turns import Turn, new_id

TITLE_LENGTH = 60
FILE_TOOLS = frozenset({"read_file", "list_files", "search_files"})


class Conversation(Struct, omit_defaults=True):
    id: str = field(default_factory=new_id)
    title: str = ""
    created: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)
    params: Params = Params()
    tip: str | None = None
    cache_key: str = field(default_factory=new_id)  # unlike the id, it survives an import
    left_out: frozenset[str] = frozenset()
    stand_ins: dict[str, Attachment] = {}
    # Tools are named by id. `approvals` has the standing ones, by working folder.
    approvals: dict[str, frozenset[str]] = {}
    tools_off: frozenset[str] = frozenset()
    folder: str = ""  # the working folder that it was started in. It never leaves this machine
    project: Preset | None = None  # the one that it is in, which stays on this machine too
    by_ask: bool = False  # a run of `minichat ask` that nobody has gone on with in the chat
    pinned: bool = False
    archived: bool = False
    turns: dict[str, Turn] = {}  # parents before their children

    @property
    def project_name(self) -> str:
        return self.project.name if self.project else ""

    @property
    def instructions(self) -> str:
        """What its project adds to the system prompt."""
        if not self.project:
            return ""
        return self.project.after.system.removeprefix(self.project.before.system).strip()

    def add(self, turn: Turn) -> None:
        """Add a turn, or put a finished one in the place of its live self."""
        self.turns[turn.id] = turn
        self.updated = time.time()
        if not self.title:
            self.title = title_from(turn)

    def set_params(self, params: Params) -> None:
        """Turning the file tools off withdraws their approvals."""
        self.params = params
        self._withdraw(self._all_off())

    def approve(self, tools: Collection[str], folder: str) -> None:
        """Give a standing approval to those of the tools that are on."""
        approved = self.approvals.get(folder, frozenset()).union(tools) - self._all_off()
        self.approvals = self.approvals | {folder: approved}  # snapshots share the old dict

    def switch_tools(self, tools: Collection[str], *, on: bool) -> None:
        """Switching a tool off withdraws its approval, in every folder."""
        off = self._all_off()
        off = off.difference(tools) if on else off.union(tools)
        self._withdraw(off)
        # With all three file tools off, `params.tools` alone says so, and --tools undoes it.
        any_file_tool = not FILE_TOOLS.issubset(off)
        self.tools_off = off if any_file_tool else off - FILE_TOOLS
        self.params = replace(self.params, tools=any_file_tool)

    def _all_off(self) -> frozenset[str]:
        return self.tools_off if self.params.tools else self.tools_off | FILE_TOOLS

    def _withdraw(self, tools: frozenset[str]) -> None:
        self.approvals = {
            folder: approved - tools
            for folder, approved in self.approvals.items()
            if approved - tools
        }

    def snapshot(self) -> "Conversation":
        """A copy that later turns don't reach, for another thread or a request on the side."""
        return replace(self, turns=dict(self.turns))

    def branch(self, tip: str | None) -> list[Turn]:
        turns = []
        while tip is not None:
            turns.append(self.turns[tip])
            tip = turns[-1].parent
        return turns[::-1]

    def children(self) -> defaultdict[str | None, list[str]]:
        children = defaultdict(list)
        for turn in self.turns.values():
            children[turn.parent].append(turn.id)
        return children

    def newest_leaf(self, turn_id: str) -> str:
        below = {turn_id}
        for turn in self.turns.values():
            if turn.parent in below:
                turn_id = turn.id
                below.add(turn_id)
        return turn_id

    def prompt_of(self, turn_id: str | None) -> Turn | None:
        """The user turn at or above a turn."""
        return next((turn for turn in self.branch(turn_id)[::-1] if turn.role == "user"), None)


def title_from(prompt: Turn) -> str:
    """What was typed, and the names of the files where they fit. A paste is only described."""
    texts = [part for part in prompt.parts if isinstance(part, Text)]
    typed = " ".join(part.text for part in texts if not part.pasted).replace("\\ ", " ")
    title = one_line(typed, TITLE_LENGTH)
    own = (file.name for file in prompt.attachments if not file.fingerprint)
    names = ", ".join(name for name in own if name not in title)
    if title:
        with_names = f"{title} · {one_line(names)}"
        if names and len(with_names) <= TITLE_LENGTH:
            return with_names
        return title
    if names:
        return one_line(names, TITLE_LENGTH)
    pasted = "\n".join(part.text.strip() for part in texts)
    lines = pasted.count("\n") + 1
    if lines == 1:  # as from `echo`: a question like any other
        return one_line(pasted, TITLE_LENGTH)
    return f"Text of {lines:,} lines"
