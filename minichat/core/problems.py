"""Why something did not end well, as a cause and its facts. `minichat.wording` has the words.

These structs are the stored format: add fields and names, never change them.
"""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from minichat.core.stored_phrases import Kept

# What code acts on. Each comment names the facts that go with a cause.
Cause = Literal[
    "key",  # source
    "balance",
    "plan",  # the account's plan lacks the model
    "input_filter",
    "output_filter",
    "request",  # items, where the server gave no reason and the request held new media
    "media",  # the server refused a picture: kind, items (the likely file)
    "server",  # seconds, where it asks for a longer wait than we give
    "network",  # host
    "stopped",
    "cap",
    "loop",
    "empty",
    "size",  # amount and limit in bytes, items
    "count",  # kind, amount, limit, items
    "context",  # amount and limit in tokens, items; none of them if the server found it out
]

# The particular case of a cause, where it needs other words or other advice.
Reason = Literal[
    # key
    "other_region",
    # request
    "not_an_api",
    "redirect",
    "not_found",
    "proxy_login",
    "body_refused",
    "unbuildable",
    "upload_refused",  # items
    # server
    "huge_event",  # limit
    "no_file_id",
    # network
    "unreachable",
    "certificate",
    "not_socks",
    "silent",  # seconds
    "no_answer",  # seconds
    "broken",
    "cut",
    # of any cause, where sound could not be transcribed: host, items
    "not_transcribed",
    "not_srt",
    "slow_transcription",  # seconds
    # stopped
    "during_retries",  # earlier
    "during_tools",
    "closed",
    "exported",
    "internal_error",
    # cap
    "all_thinking",
    "tool_rounds",  # limit
    "search_pauses",  # limit
]


class Culprit(Struct, frozen=True, omit_defaults=True):
    """An item whose leaving out may solve a problem."""

    name: str
    amount: int = 0  # its share of the problem's amount
    key: str = ""  # as `Conversation.left_out` names it


class Problem(Struct, frozen=True, omit_defaults=True):
    """It is shown, and never sent to a model."""

    cause: Cause
    message: str = ""  # a finished sentence in place of facts: from an error, or release 0.1.0
    reason: Reason | None = None
    said: str = ""  # the words of the server, or of the system
    status: int = 0  # HTTP's
    code: int = 0  # MiniMax's
    host: str = ""
    source: str | None = None  # where the key came from; empty if there was no key
    seconds: float = 0
    kind: Literal["image", "video"] | None = None
    amount: int = 0
    limit: int = 0
    items: tuple[Culprit, ...] = ()  # the best one to leave out first
    earlier: "Problem | None" = None
    phrase: Kept = ""  # how `message` was made, so that it can be translated

    def censored(self, hide: Callable[[str], str]) -> "Problem":
        """With `hide` applied to every fact that can quote a key or an address."""
        return replace(
            self,
            message=hide(self.message),
            phrase="",
            said=hide(self.said),
            host=hide(self.host),
            source=self.source and hide(self.source),
            earlier=self.earlier and self.earlier.censored(hide),
        )
