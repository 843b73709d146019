"""Textual always imports its command palette, and a dozen widgets with it: 30 ms of the start."""

import sys
from types import ModuleType

_NAMES = "CommandListItem CommandPalette DiscoveryHit Hit Hits Provider SimpleProvider"


def skip_command_palette() -> None:
    """minichat has its own, so Textual only needs the names to exist."""
    stand_in = ModuleType("textual.command")
    vars(stand_in).update(dict.fromkeys(_NAMES.split(), object))
    sys.modules.setdefault(stand_in.__name__, stand_in)
