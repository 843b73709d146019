"""All conversations, searched as you type, with a preview."""

import os
import re
from collections.abc import Awaitable, Collection, Sequence
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from minichat.chat.history import browsing
from minichat.chat.history.excerpts import search_pattern
from minichat.core.language import phrase, tr
from minichat.core.markdown import fenced_blocks
from minichat.core.text import one_line, short_date
from minichat.core.turns import Turn
from minichat.render.finder import Finder
from minichat.render.layout import hint, padded, page_tabs, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Prose, Section, line
from minichat.render.transcript.branch import gap
from minichat.render.transcript.prompts import Prompt
from minichat.render.wrap import fit
from minichat.store.history import CHATS, Entry, Only
from minichat.ui.dialogs.picker import BOXES, Choice, Picker
from minichat.ui.widgets.pane import Pane
from minichat.wording.models import answerer

_BEFORE = 160  # characters of a preview that come before the match
_PREVIEWED = 4000  # characters of a turn


class _ChatList(NamedTuple):
    name: str
    only: Only
    if_empty: str


_LISTS = (
    _ChatList(phrase("Chats"), CHATS, phrase("No chats here.")),
    _ChatList(
        phrase("Runs of ask"),
        Only(archived=False, by_ask=True),
        phrase("No runs of `minichat ask` here."),
    ),
    _ChatList(phrase("Archive"), Only(archived=True), phrase("Nothing is archived here.")),
)
_KEYS = (
    ("Enter", phrase("open")),
    ("F2", phrase("rename")),
    ("Ctrl+P", phrase("pin")),
    ("Ctrl+E", phrase("archive")),
    ("Ctrl+D", phrase("delete")),
    ("Tab", phrase("select")),
    ("Ctrl+A", phrase("all")),
    ("Ctrl+T", phrase("attach")),
    ("Ctrl+F", phrase("narrow")),
)


class HistorySource(Protocol):
    """Gives the dialog its rows, and makes the changes that it asks for."""

    async def listed(self, only: Only) -> Sequence[browsing.Listed]: ...
    async def found(
        self, query: str, within: Only, excerpt_length: int
    ) -> Sequence[browsing.Listed]: ...
    async def preview(self, entry: Entry) -> Sequence[Turn]: ...
    async def rename(self, entry: Entry) -> None: ...
    async def mark(self, entries: Sequence[Entry], name: str) -> None: ...
    async def delete(self, entries: Sequence[Entry]) -> None: ...
    async def narrow(self, within: Only) -> Only: ...
    async def attach(self, entries: Sequence[Entry]) -> bool: ...


class History(Picker):
    """Owns which list is shown, the folder or project that narrows it, and the selection."""

    def __init__(self, chats: HistorySource, query: str, open_ids: Collection[str]) -> None:
        self._chats = chats
        self._open_ids = open_ids
        self._preview = Pane()
        self._preview.margin = " "
        self._shown_list = 0
        self._within = Only()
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
                "ctrl+t": self._attach_chats,
                "f2": lambda choice: self._then_reload(chats.rename(choice.value)),
            },
            on_move=self._show_preview,
            preview=self._preview,
        )
        # At its true height from the start, or the first preview would be pushed up.
        self.foot.styles.height = len(self.foot_rows(self.app.size.width - 4))

    def head_rows(self, width: int) -> Sequence[Row]:
        facts = []
        if self._within.folder:
            facts.append(tr("in {folder}", folder=short_folder(self._within.folder)))
        if self._within.project:
            facts.append(tr("project {name}", name=one_line(self._within.project)))
        if self._selected:
            facts.append(tr("{count:,} selected", count=len(self._selected)))
        elif len(self.choices) >= (browsing.FOUND if self._searching else browsing.LISTED):
            facts.append(tr("only the first {count:,}", count=len(self.choices)))
        left = [Span(tr("History"), "bold"), *(Span(f" · {fact}") for fact in facts)]
        if self._searching:
            right = [Span(tr("in all lists"), "muted")]
        else:
            tabs = page_tabs([each.name for each in _LISTS], _LISTS[self._shown_list].name)
            right = [*hint("←→", ""), *tabs[1:]]
        return [spread(left, right, width)]

    def row(self, choice: Choice, width: int, *, here: bool) -> Row:
        entry: Entry = choice.value
        box = BOXES[entry.id in self._selected] if self._selected else ""
        marks = "●" if entry.id in self._open_ids else " "
        marks += "★ " if entry.pinned else " "
        left = [Span(f"{'›' if here else ' '} {box}{marks}")]
        pattern = search_pattern(self.field.value)
        title = _marked(one_line(entry.title), pattern, "")
        facts = [short_date(entry.updated)]
        if self._searching and (entry.archived or entry.by_ask):
            facts.insert(0, tr("archived") if entry.archived else "ask")
        if choice.note:
            column = _title_column(width)
            left = [*padded(fit([*left, *title], column), column + 2).spans]
            left += _marked(choice.note, pattern, "muted")
        else:
            left += title
            if entry.folder and entry.folder != self._within.folder:
                facts.insert(0, one_line(os.path.basename(entry.folder) or entry.folder, 20))
        return spread(left, [Span(" " + " · ".join(facts), "muted")], width)

    async def own_key(self, key: str, text: str) -> bool:
        if key == "ctrl+f":
            self.spawn(self._then_reload(self._narrow()))
        elif key in ("left", "right") and not self.field.value:
            await self._show_list(self._shown_list + (1 if key == "right" else -1))
        else:
            return await super().own_key(key, text)
        return True

    def clicked(self, label: str) -> None:
        if label.startswith("#"):
            self.spawn(self._show_list(int(label[1:])))
        else:
            super().clicked(label)

    async def _show_list(self, number: int) -> None:
        self._shown_list = number % len(_LISTS)
        self.index = 0
        await self.load()

    @property
    def _searching(self) -> bool:
        return bool(self.field.value.strip())

    async def _entries(self, query: str) -> Sequence[Choice]:
        shown_list = _LISTS[self._shown_list]
        if query.strip():
            self.if_empty = tr("No conversations match.")
            width = min(self.app.size.width, 190)
            length = max(width - _title_column(width) - 10, 20)
            rows = await self._chats.found(query, self._within, length)
        else:
            self.if_empty = shown_list.if_empty
            folder, project = self._within.folder, self._within.project
            rows = await self._chats.listed(
                replace(shown_list.only, folder=folder, project=project)
            )
        ids = [row.entry.id for row in rows]
        self._selected.intersection_update(ids)  # no key may act on a chat that isn't listed
        if self._follow in ids:
            self.index = ids.index(self._follow)
        self._follow = ""
        self.head.update()
        return [Choice(entry, entry.title, match) for entry, match in rows]

    async def _show_preview(self, choice: Choice) -> None:
        turns = await self._chats.preview(choice.value)
        if self.is_attached and self.current == choice:
            query = self.field.value
            sections = [section for turn in turns for section in _sections(turn, query)]
            self._preview.show(sections, from_top=True)
            self._preview.highlights = Finder(self._preview.viewport, query, search_pattern(query))

    def _select(self, choice: Choice, step: int) -> None:
        self._selected ^= {choice.value.id}
        self.head.update()
        self.move_to(self.index + step)

    def _select_all(self, _: Choice) -> None:
        every = {choice.value.id for choice in self.choices}
        self._selected = set() if self._selected == every else every
        self.head.update()
        self.move_to(self.index)

    def _targets(self, choice: Choice) -> list[Entry]:
        """What a key acts on: the selected chats, or else the one under the cursor."""
        selected = [each.value for each in self.choices if each.value.id in self._selected]
        return selected or [choice.value]

    async def _mark(self, choice: Choice, name: str) -> None:
        entries = self._targets(choice)
        self._selected = set()
        await self._chats.mark(entries, name)
        self._follow = choice.value.id
        self.reload()

    async def _delete(self, choice: Choice) -> None:
        await self._then_reload(self._chats.delete(self._targets(choice)))

    async def _attach_chats(self, choice: Choice) -> None:
        if await self._chats.attach(self._targets(choice)):
            self.close()

    async def _narrow(self) -> None:
        self._within = await self._chats.narrow(self._within)
        self.index = 0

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
    """Splitting by a group puts the matches at the odd places."""
    pieces = re.split(f"({pattern.pattern})", text, flags=pattern.flags)
    return [
        Span(piece, "warning bold underline" if n % 2 else role) for n, piece in enumerate(pieces)
    ]


def _sections(turn: Turn, query: str) -> list[Section]:
    text, pattern = turn.text, search_pattern(query)
    name = answerer(turn) or tr("Assistant")
    if not pattern.search(text) and pattern.search(turn.reasoning):
        name = tr("{name} · reasoning", name=name)
        text = turn.reasoning
    if not text.strip():
        return []
    found = pattern.search(text)
    start = _start_near(text, found.start()) if found else 0
    shown = text[start : start + _PREVIEWED]
    if turn.role == "user":
        return [gap(), Prompt(shown, plain=True, style="user")]
    in_code = any(block.start <= start < block.end for block in fenced_blocks(text))
    return [gap(), line(Span(name, "muted", "")), Prose(shown, plain=in_code)]


def _start_near(text: str, match: int) -> int:
    """The start of the match's line, or of a word shortly before it."""
    start = text.rfind("\n", 0, match) + 1
    if match - start > _BEFORE:
        return max(text.find(" ", match - _BEFORE, match) + 1, match - _BEFORE)
    return start
