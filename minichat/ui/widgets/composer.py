"""The box that messages are typed in. The draft itself lives in the chat's outbox."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from textual.geometry import Offset

from minichat.chat.composing.full_width import BANG, reads_as_command
from minichat.core.language import tr
from minichat.core.text import printable
from minichat.ui.patches.text_area import PatchedTextArea
from minichat.ui.suggestions import PathSearch, Suggestion

_LONGEST_WAIT = 0.5  # seconds that a key waits for a first match


class Composer(PatchedTextArea):
    """It reports by calls, since a posted message could arrive after the next key."""

    def __init__(
        self,
        cwd: Path,
        *,
        on_edit: Callable[[str, int], list[Suggestion] | PathSearch],
        on_suggestions: Callable[[], None],
        on_pick: Callable[[Suggestion], None],
    ) -> None:
        super().__init__(
            placeholder=tr("Ask anything · @ attaches · / commands · ! runs"),
            highlight_cursor_line=False,
        )
        self.cursor_blink = self.match_cursor_bracket = False  # a blink keeps the program awake
        self.suggestions: list[Suggestion] = []
        self.chosen = 0
        self._cwd = cwd
        self._moved = False  # the user has picked among the suggestions
        self._loading = False
        self._search: asyncio.Task[None] | None = None
        self._caught_up = asyncio.Event()  # the search has found something, or has ended
        self._first_key = ""  # the one that was typed when the composer was empty
        self.all_typed = True  # none of the text was pasted, recalled or put there otherwise
        self._report_edit = on_edit
        self._report_list = on_suggestions
        self._report_pick = on_pick

    @property
    def before_cursor(self) -> str:
        row, column = self.cursor_location
        return self.document.get_line(row)[:column]

    def _cursor_index(self) -> int:
        return len(self.get_text_range((0, 0), self.cursor_location))

    @property
    def holds_command(self) -> bool:
        """Whether the text starts with a `!` that was typed into the empty composer."""
        if self._first_key not in ("!", BANG) or not self.text.startswith(self._first_key):
            return False
        return self._first_key == "!" or reads_as_command(self.text[1:], self._cwd)

    def type(self, text: str, *, pasted: bool = False) -> None:
        if self.document.end == (0, 0):
            self._first_key = "" if pasted else text
            self.all_typed = True
        self.all_typed &= not pasted
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def undo(self) -> None:
        self._forget_typing()
        super().undo()

    def redo(self) -> None:
        self._forget_typing()
        super().redo()

    def action_paste(self) -> None:
        self.type(self.app.clipboard, pasted=True)

    def _forget_typing(self) -> None:
        """The text may no longer be what was typed."""
        self._first_key = ""
        self.all_typed = False
        self._say_what_enter_does()

    def _say_what_enter_does(self) -> None:
        title = tr("Shell command · its output becomes a chip") if self.holds_command else None
        if bool(title) != bool(self.border_title):
            self.border_title = title

    def show(self, text: str) -> None:
        text = printable(text)
        if self.is_mounted and text != self.text:
            self._forget_typing()
            self._loading = True
            self.load_text(text)
            self._loading = False
            self.move_cursor(self.document.end)
            self.offer([])

    def update_suggestion(self) -> None:
        """TextArea calls this at once after every edit, where its message would come late."""
        if not self.is_mounted or self._loading:
            return
        self._say_what_enter_does()
        found = self._report_edit(self.text, self._cursor_index())
        if isinstance(found, PathSearch):
            self._start_search(found)
        else:
            self.offer(found)

    async def catch_up(self, key: str) -> None:
        """A key may come before the list that it is meant for."""
        if self._search and (key == "tab" or (self.suggestions and key in ("up", "down"))):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up.wait(), _LONGEST_WAIT)

    def _start_search(self, search: PathSearch) -> None:
        """The list stays until the next one is there, or it would flicker at each key."""
        self._stop_search()
        shown = (each for each in self.suggestions if each.kind == "path")
        self._show_list([each._replace(replaces=len(search.start)) for each in shown])
        caught_up = self._caught_up = asyncio.Event()
        self._search = asyncio.create_task(self._follow(search))
        self._search.add_done_callback(lambda _: caught_up.set())

    async def _follow(self, search: PathSearch) -> None:
        cursor = None
        async for found in search.results():
            cursor = cursor or self.cursor_location
            is_elsewhere = not self.before_cursor.endswith(search.start)
            if self._moved or is_elsewhere or cursor != self.cursor_location:
                return  # the list must not change under the user's hands
            self._show_list(found)
            if found:
                self._caught_up.set()

    def _stop_search(self) -> None:
        if self._search:
            self._search.cancel()
            self._search = None

    def on_unmount(self) -> None:
        self._stop_search()

    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        # An undo that removes the scroll bar calls this while the cursor is on a line that is gone.
        if self.cursor_location[0] >= self.document.line_count:
            return Offset()
        return super().scroll_cursor_visible(center, animate)

    def offer(self, suggestions: list[Suggestion]) -> None:
        self._stop_search()
        self._show_list(suggestions)

    def _show_list(self, suggestions: list[Suggestion]) -> None:
        looks_same = not self.chosen and _looks(suggestions) == _looks(self.suggestions)
        self.suggestions = suggestions
        self.chosen = 0
        self._moved = False
        if not looks_same:
            self._report_list()

    def accept(self, index: int) -> None:
        suggestion = self.suggestions[index]
        row, column = self.cursor_location
        self._report_pick(suggestion)
        start = row, max(column - suggestion.replaces, 0)
        self.replace(suggestion.text, start, (row, column), maintain_selection_offset=False)

    def press_suggestion(self, key: str) -> bool:
        """True if the list used the key up."""
        chosen = self.suggestions[self.chosen]
        if key in ("up", "down"):
            self.chosen = (self.chosen + (1 if key == "down" else -1)) % len(self.suggestions)
            self._moved = True
            self._report_list()
            return True
        # Enter completes a command's name, but a word that merely starts like a file stays text.
        if key == "tab" or (key == "enter" and (self._moved or chosen.kind == "command")):
            typed_whole = "/" + self.before_cursor[1:].lower() == chosen.text.strip()
            self.accept(self.chosen)
            return key == "tab" or not (chosen.whole or typed_whole)
        if key in ("escape", "left", "right", "home", "end"):
            self.offer([])
        return key == "escape"


def _looks(suggestions: list[Suggestion]) -> list[tuple[str, str]]:
    return [(each.label, each.note) for each in suggestions]
