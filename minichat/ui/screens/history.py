"""All conversations, searched as you type, with a preview."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import date, datetime
from functools import partial

from minichat.chat.excerpts import search_pattern
from minichat.core.turns import Turn
from minichat.render.finder import Finder
from minichat.render.layout import spread
from minichat.render.rows import Span
from minichat.render.sections import Drawn, Prose, Section
from minichat.store import history
from minichat.store.database import Database
from minichat.ui.screens.picker import Choice, Picker
from minichat.ui.widgets.pane import Pane
from minichat.wording.models import model_label

Change = Callable[[str, str], Awaitable[None]]  # of a conversation's id and title
_LISTED, _FOUND = 2000, 100
_BEFORE, _PREVIEWED = 160, 4000


class History(Picker):
    def __init__(
        self,
        database: Database,
        query: str,
        open_ids: Collection[str],
        rename: Change,
        delete: Change,
    ) -> None:
        self._database, self._open_ids, self._glimpse = database, open_ids, Pane()
        self._glimpse.margin = " "
        super().__init__(
            "History",
            self._entries,
            [("Enter", "open"), ("F2", "rename"), ("^D", "delete")],
            query=query,
            actions={"f2": partial(self._change, rename), "ctrl+d": partial(self._change, delete)},
            on_move=self._show_preview,
            preview=self._glimpse,
            if_empty="No conversations match.",
        )

    async def _entries(self, query: str) -> Sequence[Choice]:
        if query.strip():
            entries = await asyncio.to_thread(history.search, self._database, query, _FOUND)
        else:
            entries = await asyncio.to_thread(history.newest, self._database, _LISTED)
        return [
            Choice(e, e.title, _when(e.updated), "● " if e.id in self._open_ids else "  ")
            for e in entries
        ]

    async def _show_preview(self, choice: Choice) -> None:
        turns = await asyncio.to_thread(history.glimpse, self._database, choice.value)
        if self.is_attached and self.choices[self.index : self.index + 1] == [choice]:
            query = self.field.value
            self._glimpse.show([s for turn in turns for s in _sections(turn, query)], from_top=True)
            self._glimpse.highlights = Finder(self._glimpse.viewport, query, search_pattern(query))

    async def _change(self, change: Change, choice: Choice) -> None:
        await change(choice.value.id, choice.value.title)
        if self.is_attached:
            self.reload()


def _sections(turn: Turn, query: str) -> list[Section]:
    name = model_label(turn.origin.model) if turn.origin else "Assistant"
    name, text, pattern = "You" if turn.role == "user" else name, turn.text, search_pattern(query)
    if not pattern.search(text) and pattern.search(turn.reasoning):
        name, text = f"{name} · reasoning", turn.reasoning
    if not text.strip():
        return []
    start = _start_near(text, found.start()) if (found := pattern.search(text)) else 0
    in_code = text.count("```", 0, start) % 2 == 1
    rule = Drawn(lambda width: [spread([Span(name, "muted")], [], width, "─")])
    return [rule, Prose(text[start : start + _PREVIEWED], plain=in_code or turn.role == "user")]


def _start_near(text: str, match: int) -> int:
    """The start of the match's line, or of a word shortly before it."""
    start = text.rfind("\n", 0, match) + 1
    if match - start > _BEFORE:
        return max(text.find(" ", match - _BEFORE, match) + 1, match - _BEFORE)
    return start


def _when(moment: float) -> str:
    then = datetime.fromtimestamp(moment)
    return then.time().isoformat("minutes") if then.date() == date.today() else str(then.date())
