"""Tool names that all three protocols accept."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection

Origin = tuple[str, str]  # the server's name, and its own name for the tool

_LENGTH = 64
_INVALID = re.compile(r"[^A-Za-z0-9_-]")


def api_names(tools: Collection[Origin], reserved: Collection[str]) -> dict[Origin, str]:
    """A unique name for each tool. It depends on which tools there are, not on their order."""
    uses = Counter([*reserved, *(own for _, own in tools)])
    names = {
        (server, own): own
        for server, own in tools
        if uses[own] == 1 and 0 < len(own) <= _LENGTH and not _INVALID.search(own)
    }
    prefixed = {tool: _INVALID.sub("_", "_".join(tool)) for tool in tools if tool not in names}
    uses.update(prefixed.values())
    for tool, name in prefixed.items():
        if uses[name] > 1 or len(name) > _LENGTH:
            digest = hashlib.sha256(ascii(tool).encode()).hexdigest()[:8]
            name = f"{name[: _LENGTH - 9]}_{digest}"
        names[tool] = name
    return names
