"""Bold, faint and coloured text on stdout, in the terminal's own palette."""

import os
import sys
from typing import Literal

from minichat.cli.console import is_terminal

Style = Literal["plain", "bold", "muted", "match", "success", "error"]
# No yellow or cyan: they can't be read on a light background.
_CODES = {"bold": "1", "muted": "2", "match": "1;4", "success": "32", "error": "1;31"}


def styled(text: str, style: Style) -> str:
    """Unchanged for a pipe, a dumb terminal or NO_COLOR. The text must be printable already."""
    is_unwanted = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    if not text or style == "plain" or is_unwanted or not is_terminal(sys.stdout):
        return text
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m"
