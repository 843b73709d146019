"""Text whose width terminals dispute, held to the cells that we laid it out in.

A joined emoji takes two cells in one terminal and eight in another, which would shift the rest of
its row. So the cursor is put back after each such cluster. The moves are relative, so a row can be
encoded once and written anywhere.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby
from typing import Any

from rich import cells
from rich.cells import cell_len, get_character_cell_size

_JOINER, _AS_EMOJI = "\u200d", "\ufe0f"
_SAVE, _RESTORE = "\x1b7", "\x1b8"
# The scripts of South and South-East Asia, and Korean letters not yet composed into syllables.
_SCRIPTS = "\u0900-\u11ff\u1700-\u1cff\ua800-\uabff"
# Variation selectors, the keycap, skin tones, and the letters of regional flags.
_MODIFIERS = "\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"
_FLAG_LETTERS = "\U0001f1e6-\U0001f1ff"
# Emoji that a terminal may be too old to know, and signs whose width Unicode has changed.
_LONE = "\U0001f000-\U0001faff\xad\u0600-\u0605\u2028\u2029\u2630-\u2637\u268a-\u268f\u3164"
_LONE += "\u3248-\u324f\u4dc0-\u4dff\uffa0\U00011000-\U00011fff\U0001d300-\U0001d376"
_FIRST_PICTURE_CELL = "\U00100000"  # these carry marks from the scripts above, as coordinates

_TRACE = re.compile(f"[{_SCRIPTS}{_JOINER}{_MODIFIERS}{_LONE}]")
_JOINED = f"(?:{_JOINER}.?|[{_MODIFIERS}])"
_CLUSTER = (  # compiled when it is first needed, which spares most starts
    f"[{_SCRIPTS}](?:[{_SCRIPTS}\u200c]|{_JOINED})*|[{_FLAG_LETTERS}]{{1,2}}{_JOINED}*"
    f"|{_JOINED}+|.{_JOINED}+|[{_LONE}]"
)


def is_disputed(text: str) -> bool:
    return not text.isascii() and bool(_TRACE.search(text))


def pinned(texts: Iterable[str], room: int) -> list[str]:
    """The pieces of one row, with escape codes that keep each in place and within `room` cells."""
    pieces = []
    for text in texts:
        plain = not is_disputed(text) or max(text) >= _FIRST_PICTURE_CELL
        pieces.append(text if plain else _pin_all(text, room))
        room -= cell_len(text)
    return pieces


def _pin_all(text: str, room: int) -> str:
    pieces: list[str] = []
    done = 0
    for found in re.finditer(_CLUSTER, text):
        before = text[done : found.start()]
        room -= cell_len(before)
        pieces += [before, _pin(found[0], room)]
        room -= cell_len(found[0])
        done = found.end()
    return "".join(pieces) + text[done:]


def _pin(cluster: str, room: int) -> str:
    """Where the terminal draws it narrower, blanks show. Where wider, what follows covers it."""
    width = cell_len(cluster)
    if _behind_multiplexer():
        cluster = re.sub(f"(?<![{_SCRIPTS}]){_JOINER}.?|[{_JOINER}{_MODIFIERS}]", "", cluster)
    # At the end of a row nothing follows, so there it keeps only the parts that surely fit.
    kept = 0
    for character in cluster:
        room -= _most_cells(character)
        if room < 0:
            break
        kept += 1
    shown = cluster[:kept].rstrip(_JOINER)  # a loose joiner would swallow the next character
    onward = f"\x1b[{width}C" if width else ""
    return f"{_SAVE}{' ' * width}{_RESTORE}{_SAVE}{shown}{_RESTORE}{onward}"


def _behind_multiplexer() -> bool:
    """tmux and screen redraw rows without our moves, so they get only an emoji's first part."""
    if "TMUX" in os.environ or "STY" in os.environ:
        return True
    return os.environ.get("TERM", "").startswith(("tmux", "screen"))


def _most_cells(character: str) -> int:
    """The most that any terminal gives it."""
    if character in (_AS_EMOJI, "\xad") or "\u0600" <= character <= "\u0605":
        return 1
    if unicodedata.east_asian_width(character) in "WA" and character > "\u3100":
        return 0 if unicodedata.category(character) == "Mn" else 2
    return get_character_cell_size(character) or int(unicodedata.category(character) == "Mc")


def _with_spacing_marks(table: Any) -> Any:
    """Rich gives no cell to a vowel sign such as the ि of कि, though most terminals do.

    Pinning Hindi to so few cells would write each word over the end of the one before.
    """
    widths = []
    for first, last, width in table.widths:
        if width or not 0x900 <= first < 0xAC00:  # from Devanagari up to Hangul
            widths.append((first, last, width))
            continue
        codes = range(first, last + 1)
        for spacing, run in groupby(codes, lambda code: unicodedata.category(chr(code)) == "Mc"):
            same = list(run)
            widths.append((same[0], same[-1], int(spacing)))
    return table._replace(widths=widths)


def measure_spacing_marks() -> None:
    """Mend Rich's own table, with which Textual measures too, so that all rows agree.

    The table is private. Where a release of Rich lacks it, Rich's own widths stand.
    """
    try:
        load_stock: Callable[[str], Any] = vars(cells)["load_cell_table"]
        clear_caches = cells.get_character_cell_size.cache_clear, cells.cached_cell_len.cache_clear
    except (KeyError, AttributeError):
        return

    @cache
    def load_mended(version: str = "auto") -> Any:
        table = load_stock(version)
        try:
            return _with_spacing_marks(table)
        except (AttributeError, TypeError, ValueError):  # the table has another shape
            return table

    vars(cells)["load_cell_table"] = load_mended
    for clear in clear_caches:
        clear()
