"""A list to choose from, narrowed by typing, with room for a preview."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

from textual import events
from textual.app import ComposeResult

from minichat.core.events import Changed, Event
from minichat.core.language import phrase, tr, translated
from minichat.core.text import one_line, printable
from minichat.render.layout import padded, spread
from minichat.render.rows import Row, Span
from minichat.ui.base_app import reporting
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.widgets.field import Field
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.rows import RowsWidget

BOXES = {True: "[x] ", False: "[ ] "}
_CHOOSE = (("Enter", phrase("choose")),)
_NO_MATCH = phrase("Nothing matches.")


class Choice(NamedTuple):
    value: Any
    label: str
    note: str = ""
    mark: str = ""

    @property
    def searched(self) -> str:
        """Its words in English and in the user's language, so that either finds it."""
        return f"{self.label} {self.note} {translated(self.label)} {translated(self.note)}".lower()


Search = Callable[[str], Awaitable[Sequence[Choice]]]


def matching(choices: Callable[[], Sequence[Choice]]) -> Search:
    """Those that hold every typed word. Whole words come first, so that m3 finds M3."""

    async def source(query: str) -> Sequence[Choice]:
        words = query.lower().split()
        found = [c for c in choices() if all(w in c.searched for w in words)]
        return sorted(found, key=lambda c: not set(words) <= set(c.label.lower().split()))

    return source


class Picker(Dialog[Choice]):
    """`actions` are keys that act on the choice and leave the list open; Enter may be one."""

    def __init__(
        self,
        title: str,
        source: Search | Sequence[Choice],
        keys: Sequence[tuple[str, str]] = _CHOOSE,
        *,
        start_at: object = None,
        query: str = "",
        actions: Mapping[str, Callable[[Choice], object]] = {},
        on_move: Callable[[Choice], object] | None = None,
        preview: Pane | None = None,
        if_empty: str = _NO_MATCH,
        searches: bool = True,
    ) -> None:
        super().__init__(title, [*keys, ("Esc", tr("close"))], "large" if preview else "")
        self._source = source if callable(source) else matching(lambda: source)
        self._start_at = start_at
        self._actions = actions
        self._on_move = on_move
        self.field = Field(query, tr("Type to search"))
        self.preview = preview
        self.field.display = searches
        self.choices: Sequence[Choice] = ()
        self.index = 0
        self.if_empty = if_empty
        self._list = _List(self)
        self._loaded_for: str | None = None
        self._tallest = 1
        self._loading = asyncio.Lock()

    @property
    def current(self) -> Choice | None:
        return self.choices[self.index] if self.index < len(self.choices) else None

    def body(self) -> ComposeResult:
        if self.preview:  # a height that is known at once spares a second layout
            self._list.set_height(max(min((self.app.size.height - 9) // 2, 18), 1))
        yield from filter(None, (self.field, self._list, self.preview))

    def row(self, choice: Choice, width: int, *, here: bool) -> Row:
        left = [Span("› " if here else "  ", "accent"), Span(printable(choice.mark), "accent")]
        left.append(Span(one_line(translated(choice.label)), "bold" if here else ""))
        return spread(left, [Span(one_line(translated(choice.note)), "muted")], width)

    def on_mount(self) -> None:
        self.reload()

    def show(self, event: Event) -> None:
        if isinstance(event, Changed) and not self.preview:
            self.reload()
        super().show(event)

    def reload(self) -> None:
        self.run_worker(self.load, exclusive=True)  # type: ignore[arg-type]

    def paste(self, text: str) -> None:
        if self.field.display:
            self.field.enter(text)
            self.reload()

    async def own_key(self, key: str, text: str) -> bool:
        page = self._list.outer_size.height
        steps = {"up": -1, "down": 1, "tab": 1, "shift+tab": -1, "pageup": -page, "pagedown": page}
        if key not in (*steps, *self._actions, "enter"):
            if self.field.display:
                await self.field.press(key, text)
                self.reload()
            return True
        if self._loaded_for != self.field.value:  # the key came before the list had caught up
            await self.load()
        if key in steps and key not in self._actions:
            self.move_to(self.index + steps[key])
        else:
            self.act(key)
        return True

    def act(self, key: str) -> None:
        choice = self.current
        if choice and key in self._actions:
            self._call(self._actions[key], choice)
        elif choice:
            self.close(choice)

    def _call(self, function: Callable[[Choice], object], choice: Choice) -> None:
        work = function(choice)
        if isinstance(work, Awaitable):
            self.spawn(work)

    def move_to(self, index: int) -> None:
        self.index = max(min(index, len(self.choices) - 1), 0)
        self._list.update()
        if self.choices and self._on_move and not self.outcome.done():
            self._call(self._on_move, self.choices[self.index])
        elif self.preview:
            self.preview.show(())

    async def load(self) -> None:
        async with self._loading:  # or a slow, older list could replace a newer one
            query = self.field.value
            with reporting(self.set_notice):
                self.choices = await self._source(query)
        index = self.index if query == self._loaded_for else 0
        if self._loaded_for is None:
            index = next((n for n, c in enumerate(self.choices) if c.value == self._start_at), 0)
        self._loaded_for = query
        self._tallest = max(self._tallest, len(self.choices))
        if not self.preview:
            self._list.set_height(max(min(self._tallest, self.app.size.height - 9, 18), 1))
        self.move_to(index)


class _List(RowsWidget):
    def __init__(self, picker: Picker) -> None:
        super().__init__()
        self._picker = picker
        self._first = 0  # the index of the top row
        self.styles.height = 1

    def rows(self, width: int, height: int) -> Sequence[Row]:
        choices, index = self._picker.choices, self._picker.index
        if not choices:
            return [Row((Span(translated(self._picker.if_empty), "muted"),))]
        first = min(max(self._first, index - height + 1), index, len(choices) - height)
        self._first = max(first, 0)
        rows = []
        for n, choice in enumerate(choices[self._first : self._first + height], self._first):
            here = n == index
            row = self._picker.row(choice, width, here=here)
            rows.append(padded(row, width, "surface" if here else ""))
        return rows

    def on_click(self, event: events.Click) -> None:
        if self._first + event.y < len(self._picker.choices):
            self._picker.move_to(self._first + event.y)
            with reporting(self._picker.set_notice):
                self._picker.act("enter")

    def on_mouse_scroll_up(self) -> None:
        self._picker.move_to(self._picker.index - 1)

    def on_mouse_scroll_down(self) -> None:
        self._picker.move_to(self._picker.index + 1)
