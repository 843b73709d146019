"""A box over the chat, with a title, a body, and a foot for its keys and notices."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen

from minichat.core.events import Event, Notice
from minichat.core.language import translated
from minichat.core.text import one_line
from minichat.render.layout import BLANK, hint_rows, key_at
from minichat.render.rows import Row, Span
from minichat.render.wrap import wrap
from minichat.ui.base_app import app_of
from minichat.ui.keymap import key_of
from minichat.ui.text_input import typed
from minichat.ui.widgets.bars import Tabs
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.rows import Label
from minichat.ui.widgets.tray import notice_rows

T = TypeVar("T")

WIDTH = 84  # as in the style sheet below
FRAME_COLUMNS, FRAME_ROWS = 7, 12  # the most that is around a pane's text


class Clickable(Label):
    """Rows that report a click on a hint, a button or a tab, by the label of its key."""

    def __init__(
        self,
        draw: Callable[[int], Sequence[Row]],
        on_key: Callable[[str], None],
        likely_height: int = 1,
    ) -> None:
        super().__init__(draw, likely_height)
        self._report = on_key

    def on_click(self, event: events.Click) -> None:
        margin = len(self.margin)
        rows = self._draw(self.outer_size.width - 2 * margin)
        if event.y < len(rows) and (label := key_at(rows[event.y], event.x - margin)):
            self._report(label)


class Dialog(ModalScreen[None], Generic[T], inherit_bindings=False):
    answers_by_letter = False
    returns_to_composer = True  # or else the keys go back to the pane that had them
    ALLOW_SELECT = False
    SCOPED_CSS = False
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $veil; overflow: hidden; }
    Dialog > Vertical {
        width: 84; max-width: 100%; height: auto; max-height: 100%;
        border: round $accent; background: $background;
    }
    Dialog.large, Dialog.full { background: $background; }
    Dialog.large > Vertical { width: 100%; max-width: 190; height: 100%; }
    Dialog.full > Vertical { width: 100%; height: 100%; border: none; }
    Dialog.clear { align: right bottom; background: transparent; }
    Dialog.clear > Vertical { width: 44; }
    Dialog Pane { height: 1fr; }
    """

    def __init__(self, title: str, keys: Sequence[tuple[str, str]], classes: str = "") -> None:
        super().__init__(classes=classes)
        self.heading = title
        self.key_hints = keys
        self.mounted = asyncio.Event()
        self.outcome: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self.notice: Notice | None = None
        self.pane: Pane | None = None  # the one that reading keys act on
        self.head = Clickable(self.head_rows, self.clicked)
        self.foot = Clickable(self.foot_rows, self.clicked, likely_height=2)

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def head_rows(self, width: int) -> Sequence[Row]:
        return wrap([Span(one_line(translated(self.heading), 600), "bold")], width)

    def compose(self) -> ComposeResult:
        yield Vertical(self.head, *self.body(), self.foot)

    def on_mount(self) -> None:
        self.mounted.set()

    def on_screen_resume(self) -> None:
        if self.outcome.done():
            self.close()

    def on_click(self, event: events.Click) -> None:
        """The tabs behind it still work, so that a question can wait."""
        if event.widget is self and event.screen_y == 0:
            for tabs in self.app.screen_stack[0].query(Tabs):
                if tabs.display:
                    tabs.on_click(event)

    def clicked(self, label: str) -> None:
        """A click on a hint goes the way of its key."""
        key = key_of(label)
        self.app.post_message(events.Key(key, key if len(key) == 1 else None))

    def close(self, outcome: T | None = None) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)
        if self.is_attached and self.app.screen_stack[-1:] == [self]:
            self.app.pop_screen()

    def show(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.set_notice(event)

    def set_notice(self, notice: Notice | None) -> None:
        self.notice = notice
        self.foot.update()

    def pictures_changed(self) -> None:
        """More is known about the terminal, which matters to a dialog that draws pictures."""

    def paste(self, text: str) -> None:
        """Only a dialog with a field has a use for it."""

    def spawn(self, work: Awaitable[object]) -> None:
        app_of(self).spawn(work, self.set_notice)

    async def press(self, event: events.Key, perform: Callable[[str], None]) -> None:
        """`perform` runs an action of the table, for the keys that read the dialog's pane."""
        app, pane = app_of(self), self.pane
        key, text = event.key, typed(event)
        action = app.keymap.action(key, text, ["anywhere", "reading"] if pane else ["anywhere"])
        if text and not self.answers_by_letter:
            app.last_typed = time.monotonic()
        if pane and pane.typing:
            pane.type_query(key, text)
        elif pane and pane.selection and key == "ctrl+c":
            perform("interrupt")
        elif key in ("escape", "ctrl+c"):
            if not (pane and pane.dismiss()):
                self.close()
        elif await self.own_key(key, text):
            pass
        elif pane and action and (action.scope == "reading" or action.id.startswith("page_")):
            perform(action.id)

    async def own_key(self, key: str, text: str) -> bool:
        """True if the key meant something here."""
        return False

    def foot_rows(self, width: int) -> Sequence[Row]:
        notice = notice_rows(self.notice, width) if self.notice else []
        return [BLANK, *notice, *self.key_rows(width)]

    def key_rows(self, width: int) -> Sequence[Row]:
        return hint_rows(self.key_hints, width)
