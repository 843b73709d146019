"""What a chat tells its front end. `ask` and the UI consume the same events."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from minichat.core.errors import MinichatError
from minichat.core.problems import Problem
from minichat.core.searches import Search
from minichat.core.turns import Turn

Level = Literal["information", "warning", "error"]


class Changed(Struct, frozen=True):
    """The branch, the parameters, the draft or the queue is different: read it again."""


class Started(Struct, frozen=True):
    turn: Turn


class Grew(Struct, frozen=True):
    """One frame's worth of a live turn, with leaked reasoning already split off."""

    turn_id: str
    reasoning: str = ""
    text: str = ""
    calls: tuple[tuple[str, str], ...] = ()  # each one's name and the start of its arguments
    unsure: bool = False  # the text so far may yet turn out to be reasoning
    retracts: bool = False  # it did: drop the earlier text, which `reasoning` now holds
    searches: tuple[Search, ...] = ()  # all of this turn's so far


class Ended(Struct, frozen=True):
    """An assistant turn or a round of tool results is final."""

    turn: Turn


class Progress(Struct, frozen=True):
    """A wait that Esc cancels. An empty label ends it."""

    label: str = ""
    fraction: float | None = None
    until: float | None = None  # on the monotonic clock, for a countdown


class Notice(Struct, frozen=True):
    text: str
    level: Level = "information"


class Trouble(Struct, frozen=True):
    """A problem that belongs to no turn. The front end words it as a `Notice`."""

    problem: Problem
    level: Level = "warning"


class Failed(Struct, frozen=True):
    """Work in the background came to nothing. The front end words it as a `Notice`."""

    error: MinichatError


class Retrying(Struct, frozen=True):
    """The wait before another attempt. The front end words it as a `Progress`."""

    problem: Problem
    attempt: int
    retries: int
    until: float


Event = Changed | Started | Grew | Ended | Progress | Notice | Trouble | Failed | Retrying
Emit = Callable[[Event], None]
