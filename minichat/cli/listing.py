"""The rows of `list` and `search` on a terminal. A pipe gets plain lines instead."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.cells import cell_len, set_cell_size

from minichat.chat.history.excerpts import search_pattern
from minichat.cli.styles import styled
from minichat.core.language import tr
from minichat.core.text import one_line
from minichat.store.history import Entry

_LEAST_TITLE = 20


def terminal_rows(rows: Sequence[tuple[Entry, str]], typed: str, width: int) -> Iterator[str]:
    """Each entry comes with the words around its match, if there was a search."""
    pattern = search_pattern(typed)
    last_day = ""
    for entry, match in rows:
        updated = datetime.fromtimestamp(entry.updated)
        day = f"{updated:%Y-%m-%d}"
        shown_day = day
        if day == last_day and not typed:  # a list is in order, so each day is named once
            shown_day = " " * len(day)
        last_day = day
        lead = f"{entry.id}  {shown_day} {updated:%H:%M}  "
        marks = _marks(entry)
        room = max(width - cell_len(lead + marks), _LEAST_TITLE)
        title = _fitted(one_line(entry.title), room)
        yield f"{styled(lead, 'muted')}{_marked(title, pattern)}{styled(marks, 'muted')}\n"
        if match:
            yield f"    {_marked(_fitted(match, max(width - 4, _LEAST_TITLE)), pattern)}\n\n"


def _marks(entry: Entry) -> str:
    marks = {tr("pinned"): entry.pinned, tr("archived"): entry.archived, "ask": entry.by_ask}
    return "".join(f" · {mark}" for mark, applies in marks.items() if applies)


def _fitted(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1).rstrip() + "…"


def _marked(text: str, pattern: re.Pattern[str]) -> str:
    return pattern.sub(lambda found: styled(found[0], "match"), text)
