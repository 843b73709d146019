"""All conversations, searched as you type, with a preview."""

import asyncio
import os
import re
from collections.abc import Awaitable, Collection, Sequence
from datetime import date, datetime
from typing import Protocol

from msgspec.structs import replace

from minichat.chat.history import browsing
from minichat.chat.history.excerpts import search_pattern
from minichat.core.language import phrase, tr
from minichat.core.text import one_line
from minichat.core.turns import Turn
from minichat.render.finder import Finder
from minichat.render.layout import padded, page_tabs, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn, Prose, Section
from minichat.render.wrap import fit
from minichat.store import history
from minichat.store.database import Database
from minichat.store.history import Entry, Only
from minichat.ui.screens.picker import BOXES, Choice, Picker
from minichat.ui.widgets.pane import Pane
from minichat.wording.models import answerer

_BEFORE, _PREVIEWED = 160, 4000
_LISTS = (
    (phrase("Chats"), history.CHATS, phrase("No chats here.")),
    (
        phrase("Runs of ask"),
        Only(archived=False, by_ask=True),
        phrase("No runs of `minichat ask` here."),
    ),
    (phrase("Archive"), Only(archived=True), phrase("Nothing is archived here.")),
)
_KEYS = (
    ("Enter", phrase("open")),
    ("Tab", phrase("select")),
    ("^A", phrase("all")),
    ("^P", phrase("pin")),
    ("^E", phrase("archive")),
    ("^D", phrase("delete")),
    ("F2", phrase("rename")),
    ("^F", phrase("folder")),
    ("←→", phrase("lists")),
)


class Keeper(Protocol):
    """Makes the changes that the list asks for, since some of its chats may be open."""

    async def rename(self, entry: Entry) -> None: ...
    async def mark(self, entries: Sequence[Entry], name: str) -> None: ...
    async def delete(self, entries: Sequence[Entry]) -> None: ...
    async def pick_folder(self, folder: str | None) -> str | None: ...


class History(Picker):
    """Owns which list is shown, the folder that narrows it, and the selection within it."""

    def __init__(
        self, database: Database, query: str, open_ids: Collection[str], keeper: Keeper
    ) -> None:
        self._database, self._open_ids, self._keeper = database, open_ids, keeper
        self._glimpse = Pane()
        self._glimpse.margin = " "
        self._shown_list = 0
        self._folder: str | None = None
        self._selected: set[str] = set()
        self._follow = ""  # the id of the chat to stay on when the list is loaded again
        super().__init__(
            tr("History"),
            self._entries,
            _KEYS,
            query=query,
            actions={
                "tab": lambda choice: self._select(choice, 1),
                "shift+tab": lambda choice: self._select(choice, -1),
                "ctrl+a": self._select_all,
                "ctrl+p": lambda choice: self._mark(choice, "pinned"),
                "ctrl+e": lambda choice: self._mark(choice, "archived"),
                "ctrl+d": self._delete,
                "f2": lambda choice: self._then_reload(keeper.rename(choice.value)),
            },
            on_move=self._show_preview,
            preview=self._glimpse,
        )

    def head_rows(self, width: int) -> Sequence[Row]:
        facts = [tr("in {folder}", folder=short_folder(self._folder))] if self._folder else []
        if self._selected:
            facts.append(tr("{count:,} selected", count=len(self._selected)))
        elif len(self.choices) >= (browsing.FOUND if self._searching else browsing.LISTED):
            facts.append(tr("only the first {count:,}", count=len(self.choices)))
        left = [Span(tr("History"), "accent bold"), *(Span(f" · {fact}") for fact in facts)]
        tabs = page_tabs([name for name, _, _ in _LISTS], _LISTS[self._shown_list][0])
        return [
            spread(left, [Span(tr("in all lists"), "muted")] if self._searching else tabs, width)
        ]

    def row(self, choice: Choice, here: bool, width: int) -> Row:
        entry: Entry = choice.value
        box = BOXES[entry.id in self._selected] if self._selected else ""
        marks = ("●" if entry.id in self._open_ids else " ") + ("★ " if entry.pinned else " ")
        left = [Span(f"{'›' if here else ' '} {box}{marks}", "accent")]
        pattern = search_pattern(self.field.value)
        title = _marked(one_line(entry.title), pattern, "bold" if here else "")
        facts = [_when(entry.updated)]
        if self._searching and (entry.archived or entry.by_ask):
            facts.insert(0, tr("archived") if entry.archived else "ask")
        if choice.note:
            column = _title_column(width)
            left = [*padded(fit([*left, *title], column), column + 2).spans]
            left += _marked(choice.note, pattern, "muted")
        else:
            left += title
            if entry.folder and entry.folder != self._folder:
                facts.insert(0, one_line(os.path.basename(entry.folder) or entry.folder, 20))
        return spread(left, [Span(" " + " · ".join(facts), "muted")], width)

    async def own_key(self, key: str, text: str) -> bool:
        if key == "ctrl+f":
            self.spawn(self._then_reload(self._pick_folder()))
        elif key in ("left", "right") and not self.field.value:
            self._shown_list = (self._shown_list + (1 if key == "right" else -1)) % len(_LISTS)
            self.index = 0
            await self.load()
        else:
            return await super().own_key(key, text)
        return True

    @property
    def _searching(self) -> bool:
        return bool(self.field.value.strip())

    async def _entries(self, query: str) -> Sequence[Choice]:
        _, only, self.if_empty = _LISTS[self._shown_list]
        if query.strip():
            self.if_empty = tr("No conversations match.")
            width = min(self.app.size.width, 190)
            length = max(width - _title_column(width) - 10, 20)
            rows = await asyncio.to_thread(
                browsing.found, self._database, query, self._folder, length
            )
        else:
            only = replace(only, folder=self._folder)
            rows = await asyncio.to_thread(browsing.listed, self._database, only)
        ids = [row.entry.id for row in rows]
        self._selected.intersection_update(ids)  # no key may act on a chat that isn't listed
        if self._follow in ids:
            self.index = ids.index(self._follow)
        self._follow = ""
        self.head.update()
        return [Choice(entry, entry.title, match) for entry, match in rows]

    async def _show_preview(self, choice: Choice) -> None:
        turns = await asyncio.to_thread(history.glimpse, self._database, choice.value)
        if self.is_attached and self.choices[self.index : self.index + 1] == [choice]:
            query = self.field.value
            self._glimpse.show([s for turn in turns for s in _sections(turn, query)], from_top=True)
            self._glimpse.highlights = Finder(self._glimpse.viewport, query, search_pattern(query))

    def _select(self, choice: Choice, step: int) -> None:
        self._selected ^= {choice.value.id}
        self.head.update()
        self.move_to(self.index + step)

    def _select_all(self, _: Choice) -> None:
        every = {choice.value.id for choice in self.choices}
        self._selected = set() if self._selected == every else every
        self.head.update()
        self.move_to(self.index)

    def _meant(self, choice: Choice) -> list[Entry]:
        return [c.value for c in self.choices if c.value.id in self._selected] or [choice.value]

    async def _mark(self, choice: Choice, name: str) -> None:
        entries, self._selected = self._meant(choice), set()
        await self._keeper.mark(entries, name)
        self._follow = choice.value.id
        self.reload()

    async def _delete(self, choice: Choice) -> None:
        await self._then_reload(self._keeper.delete(self._meant(choice)))

    async def _pick_folder(self) -> None:
        self._folder, self.index = await self._keeper.pick_folder(self._folder), 0

    async def _then_reload(self, change: Awaitable[object]) -> None:
        await change
        if self.is_attached:
            self.reload()


def short_folder(folder: str) -> str:
    home = os.path.expanduser("~")
    below = folder == home or folder.startswith(home + os.sep)
    return one_line("~" + folder[len(home) :] if below else folder)


def _title_column(width: int) -> int:
    return min(width // 3, 50)


def _marked(text: str, pattern: re.Pattern[str], role: str) -> list[Span]:
    pieces = re.split(f"({pattern.pattern})", text, flags=pattern.flags)
    return [Span(piece, "accent bold" if n % 2 else role) for n, piece in enumerate(pieces)]


def _sections(turn: Turn, query: str) -> list[Section]:
    name = tr("You") if turn.role == "user" else answerer(turn) or tr("Assistant")
    text, pattern = turn.text, search_pattern(query)
    if not pattern.search(text) and pattern.search(turn.reasoning):
        name, text = tr("{name} · reasoning", name=name), turn.reasoning
    if not text.strip():
        return []
    found = pattern.search(text)
    start = _start_near(text, found.start()) if found else 0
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
