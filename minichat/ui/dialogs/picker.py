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
from minichat.render.wrap import fit
from minichat.ui.base_app import reporting
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.widgets.field import Field
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.rows import RowsWidget

BOXES = {True: "[x] ", False: "[ ] "}
_NAME_COLUMN = 28
_TALLEST = 30
_CHOOSE = (("Enter", phrase("choose")),)
_NO_MATCH = phrase("Nothing matches.")


class Choice(NamedTuple):
    value: Any
    label: str
    note: str = ""
    mark: str = ""
    group: str = ""  # the heading that it stands under, until something is typed
    key: str = ""  # that does the same without the list
    about: str = ""  # shown under the list while the cursor is on it

    @property
    def searched(self) -> str:
        """Its words in English and in the user's language, so that either finds it."""
        texts = (self.label, self.note, self.about)
        return " ".join([*texts, *map(translated, texts)]).lower()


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
        self._has_keys = self._has_about = False
        self._loading = asyncio.Lock()

    @property
    def current(self) -> Choice | None:
        return self.choices[self.index] if self.index < len(self.choices) else None

    def body(self) -> ComposeResult:
        if self.preview:  # a height that is known at once spares a second layout
            self._list.set_height(max(min((self.app.size.height - 9) // 2, 18), 1))
        yield from filter(None, (self.field, self._list, self.preview))

    def row(self, choice: Choice, width: int, *, here: bool) -> Row:
        left = [Span("› " if here else "  "), Span(printable(choice.mark))]
        left.append(Span(one_line(translated(choice.label))))
        note = Span(one_line(translated(choice.note)), "muted")
        if self._has_keys:
            name = padded(fit(left, _NAME_COLUMN), _NAME_COLUMN + 1)
            return spread([*name.spans, note], [Span(choice.key, "accent")], width)
        return spread(left, [note], width)

    def foot_rows(self, width: int) -> Sequence[Row]:
        """What lies below the list takes the place of the blank row."""
        more = []
        if self._list.below:
            more = [Span(tr("{count:,} more ↓", count=self._list.below), "muted key:PgDn")]
        rows = [spread([], more, width)]
        if self._has_about:
            about = self.current.about if self.current else ""
            rows.append(fit([Span(one_line(translated(about)))], width))
        return [*rows, *super().foot_rows(width)[1:]]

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
        self.foot.update()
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
        self._has_keys |= any(choice.key for choice in self.choices)
        if not self._has_about and any(choice.about for choice in self.choices):
            self._has_about = True
            self.foot.set_height(3)  # with the list's, or the box would jump
        self._list.set_lines(with_headings=not query.strip())
        self._tallest = max(self._tallest, len(self._list.lines))
        if not self.preview:
            self._list.set_height(max(min(self._tallest, self.app.size.height - 9, _TALLEST), 1))
        self.move_to(index)


class _List(RowsWidget):
    def __init__(self, picker: Picker) -> None:
        super().__init__()
        self._picker = picker
        self._first = 0  # the index of the top line
        self.lines: list[int | str] = []  # each the index of a choice, or a heading
        self.below = 0  # how many choices come after the last that is shown
        self.styles.height = 1

    def set_lines(self, *, with_headings: bool) -> None:
        self.lines = []
        group = ""
        for index, choice in enumerate(self._picker.choices):
            if with_headings and choice.group != group:
                group = choice.group
                self.lines.append(group)
            self.lines.append(index)

    def rows(self, width: int, height: int) -> Sequence[Row]:
        picker = self._picker
        self._scroll_to_cursor(height)
        below = sum(isinstance(line, int) for line in self.lines[self._first + height :])
        if below != self.below:
            self.below = below
            self.call_later(picker.foot.update)
        if not picker.choices:
            return [Row((Span(translated(picker.if_empty), "muted"),))]
        rows = []
        for line in self.lines[self._first : self._first + height]:
            if isinstance(line, str):
                rows.append(spread([Span(one_line(translated(line)), "muted")], [], width, "─"))
            else:
                here = line == picker.index
                row = picker.row(picker.choices[line], width, here=here)
                rows.append(padded(row, width, "selected" if here else ""))
        return rows

    def _scroll_to_cursor(self, height: int) -> None:
        index = self._picker.index
        top = cursor = self.lines.index(index) if index in self.lines else 0
        if cursor and height > 1 and isinstance(self.lines[cursor - 1], str):
            top -= 1  # its heading comes into view with it
        first = min(max(self._first, cursor - height + 1), top, len(self.lines) - height)
        self._first = max(first, 0)

    def on_click(self, event: events.Click) -> None:
        place = self._first + event.y
        if place < len(self.lines) and isinstance(line := self.lines[place], int):
            self._picker.move_to(line)
            with reporting(self._picker.set_notice):
                self._picker.act("enter")

    def on_mouse_scroll_up(self) -> None:
        self._picker.move_to(self._picker.index - 1)

    def on_mouse_scroll_down(self) -> None:
        self._picker.move_to(self._picker.index + 1)
