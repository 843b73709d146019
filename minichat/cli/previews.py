"""The words around a search match as they read, without their Markdown."""

from collections.abc import Sequence

from minichat.chat.history.excerpts import excerpt, search_pattern
from minichat.core.markdown import fenced_blocks
from minichat.core.parts import Text
from minichat.core.turns import Turn
from minichat.render.plain_text import plain_text

_REACH = 400  # characters that are parsed on each side of the match


def plain_excerpt(turns: Sequence[Turn], typed: str) -> str:
    pattern = search_pattern(typed)
    for turn in turns:
        for text in (turn.text, turn.reasoning):
            if found := pattern.search(text):
                plain = Turn(turn.role, (Text(_plain_around(text, found.start())),))
                # A match inside the markup, such as a link's address, is shown as written.
                return excerpt([plain], typed) or excerpt(turns, typed)
    return ""


def _plain_around(text: str, at: int) -> str:
    for block in fenced_blocks(text):
        if block.code_start <= at < block.code_end:
            return text[block.code_start : block.code_end]
    paragraph = text.rfind("\n\n", 0, at) + 1
    start = max(paragraph, at - _REACH)
    return plain_text(text[start : at + _REACH])
