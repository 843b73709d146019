"""The words around a search match."""

import re
from collections.abc import Sequence

from minichat.core.text import one_line
from minichat.core.turns import Turn


def search_pattern(typed: str) -> re.Pattern[str]:
    """Any of the typed words, without the punctuation that a search ignores."""
    words = sorted(re.findall(r"[^\W_]+(?:\+\+|#)?", typed), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, words)) or "(?!)", re.IGNORECASE)


def excerpt(turns: Sequence[Turn], typed: str, length: int = 120) -> str:
    pattern = search_pattern(typed)
    for turn in turns:
        for text in (turn.text, turn.reasoning):
            found = pattern.search(text)
            if found:
                start = found.start() - length // 4
                if start <= 0:
                    return one_line(text[: length * 8], length)
                # At the start of a word, where there is one.
                start = max(text.find(" ", start - 1, found.start()) + 1, start)
                return "…" + one_line(text[start : start + length * 8], length)
    return ""
