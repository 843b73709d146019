"""The full-text index. It keeps no copy of the text, so removal needs the same words again:
a change to `_spaced` or `words_of` needs a migration that rebuilds it.
"""

import re
import sqlite3
from functools import cache

from minichat.core.parts import Reasoning, Text
from minichat.core.turns import Turn

_THINK_TAG = re.compile(r"</?(?:mm:)?think>")
_SIGNS = re.compile(r"\+\+(?<=\w\+\+)|#(?<=[a-zA-Z]#)(?!\w)")


@cache
def _unspaced() -> re.Pattern[str]:
    return re.compile(
        "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff]+"
    )


def _spaced(text: str) -> str:
    """Make each CJK character a token, and keep the signs of c++ and c#."""
    if not text.isascii():
        text = _unspaced().sub(lambda run: f" {' '.join(run[0])} ", text)
    return _SIGNS.sub(lambda sign: "sharp" if sign[0] == "#" else "plusplus", text)


def words_of(turn: Turn) -> str:
    """From the stored parts, so that it doesn't depend on how a turn is split for display."""
    texts = [part.text for part in turn.parts if isinstance(part, Text)]
    if turn.role == "assistant":
        texts = [_THINK_TAG.sub(" ", "".join(texts))]
    thoughts = [part.text for part in turn.parts if isinstance(part, Reasoning)]
    return "\n".join([*texts, *thoughts, *(file.name for file in turn.attachments)])


def split(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _spaced(text))


def index(db: sqlite3.Connection, row: int, text: str) -> None:
    db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row, _spaced(text)))


def unindex(db: sqlite3.Connection, row: int, text: str) -> None:
    db.execute(
        "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", (row, _spaced(text))
    )


def match_query(typed: str) -> str:
    """Every word must occur, and the last may be unfinished. Nothing typed is syntax."""
    typed = re.sub("[\u0300-\u036f]", "", typed)  # an accent doesn't end a word
    words = [" ".join(split(word)) for word in typed.split()]
    phrases = [f'"{word}"' for word in words if word]
    if not phrases:
        return ""
    last_token = phrases[-1].strip('"').rpartition(" ")[2]
    if len(last_token) > 1:  # a single letter would match most of the vocabulary
        phrases[-1] += "*"
    return " ".join(phrases)
