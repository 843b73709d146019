"""The main screen: it places the panes and tells them what happened."""

import time
from typing import TYPE_CHECKING, cast

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget

from minichat.core.events import Event, Grew, Notice, Progress, Started
from minichat.core.text import printable
from minichat.render.viewport import START
from minichat.ui.editing import edit_by_binding, typed
from minichat.ui.widgets import sidebar
from minichat.ui.widgets.bars import Status, Title
from minichat.ui.widgets.composer import Composer
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.reasoning import Reasoning
from minichat.ui.widgets.transcript import Transcript
from minichat.ui.widgets.tray import Tray

if TYPE_CHECKING:
    from minichat.ui.app import ChatApp

_ROOM_FOR_SIDEBAR = 110
_TICK, _NOTICE_SECONDS, _MOST_NOTICES = 0.5, 6, 3


class ChatScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "Composer"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.heading, self.status, self.tray = Title(), Status(), Tray()
        self.transcript, self.reasoning = Transcript(), Reasoning()
        self.composer, self.sidebar = Composer(), sidebar.Sidebar()
        self.tab_order: list[Widget] = [
            self.composer,
            self.transcript,
            self.reasoning,
            self.sidebar,
        ]
        self.focus_on: Widget = self.composer
        self.wants_sidebar: bool | None = None  # until the user says, the width decides
        self._ticker: Timer | None = None

    @property
    def chat_app(self) -> "ChatApp":
        return cast("ChatApp", self.app)

    @property
    def column_width(self) -> int:
        return self.app.size.width - (sidebar.WIDTH if self.sidebar.display else 0)

    @property
    def pane(self) -> Pane:
        """The one that reading keys act on."""
        reading = self.focus_on is self.reasoning or self.reasoning.is_full
        return self.reasoning if reading else self.transcript

    def compose(self) -> ComposeResult:
        self.sidebar.styles.width = sidebar.WIDTH
        self.sidebar.display = self.app.size.width >= _ROOM_FOR_SIDEBAR
        self.reasoning.display = False
        panes = self.heading, self.transcript, self.reasoning.heading, self.reasoning
        yield Vertical(*panes, self.tray, self.composer)
        yield self.sidebar
        yield self.status

    def on_mount(self) -> None:
        self.sync()

    def on_resize(self) -> None:
        self.arrange_panes()

    def on_descendant_focus(self) -> None:
        if self.focused is self.composer and self.focus_on is not self.composer:
            self.move_focus(self.composer)

    def arrange_panes(self) -> None:
        roomy = self.app.size.width >= _ROOM_FOR_SIDEBAR
        self.sidebar.display = roomy if self.wants_sidebar is None else self.wants_sidebar
        self.transcript.display = not self.reasoning.is_full
        self.reasoning.fit()
        if not self.focus_on.display:
            self.move_focus(self.composer)
        self.tray.sync()
        self.status.update()

    def move_focus(self, widget: Widget) -> None:
        self.focus_on = widget
        self.set_focus(widget if widget is self.composer else None)
        self.transcript.mark()
        self.reasoning.fit()
        self.sidebar.update()
        self.status.update()

    def sync(self) -> None:
        for part in (self.composer, self.transcript, self.reasoning, self.tray):
            part.sync()
        for bar in (self.heading, self.sidebar, self.status):
            bar.update()
        self._keep_time()

    def show(self, event: Event, reshaped: bool) -> None:
        match event:
            case Grew(_, reasoning, text) if not reshaped:
                if text:
                    self.transcript.grew()
                if reasoning:
                    self.reasoning.grew()
            case Notice():
                self._add_notice(event)
            case Progress():
                self.tray.progress = event
                self.tray.sync()
            case _:
                if isinstance(event, Started):
                    self.transcript.selected = ""
                self.sync()

    def reveal(self, turn_id: str, query: str) -> None:
        """Show where a search of the history matched."""
        from minichat.chat.excerpts import search_pattern

        pattern, transcript = search_pattern(query), self.transcript
        transcript.select(turn_id)
        turn = self.chat_app.chat.conversation.turns[turn_id]
        if not pattern.search(turn.text) and pattern.search(turn.reasoning):
            self.reasoning.is_open = True
            self.reasoning.fit()
            self.call_after_refresh(self.reasoning.highlight, pattern, START)
        else:
            transcript.toggle(transcript.folds() - self.chat_app.views.opened)
            transcript.highlight(pattern, transcript.start_of(transcript.current) or START)

    def clear_notices(self) -> None:
        if self.tray.notices:
            self.tray.notices = []
            self.tray.sync()

    async def press(self, event: events.Key) -> None:
        app, key, text = self.chat_app, event.key, typed(event)
        if self.pane.typing:
            app.last_typed = time.monotonic()
            return self.pane.type_query(key, text)
        if self.focus_on is self.sidebar and self.sidebar.press(key):
            return None
        if self.composer.suggestions and self.composer.press_suggestion(key):
            return None
        scopes = ["anywhere"]
        if self.focus_on is not self.sidebar:
            scopes += ["composer"] if self.focus_on is self.composer else ["reading", "transcript"]
        if action := app.keymap.action(key, text, scopes):
            return app.perform(action.id, text if action.id == "copy_code" else "")
        if text and self.focus_on is not self.composer:
            self.move_focus(self.composer)
        if self.focus_on is self.composer:
            await self.edit(key, text)
        return None

    async def edit(self, key: str, text: str) -> None:
        outbox = self.chat_app.chat.outbox
        if text:
            self.chat_app.last_typed = time.monotonic()
            self.composer.type(text)
        elif key == "backspace" and not self.composer.text:
            if outbox.draft.chips and self._paused():
                outbox.remove(outbox.draft.chips[-1])
        else:
            await edit_by_binding(self.composer, key)
        if key == "backspace":
            self.chat_app.last_typed = time.monotonic()
        self.chat_app.painter.soon(self.composer)

    def paste(self, text: str) -> None:
        if self.pane.typing:
            return self.pane.type_query("", " ".join(printable(text[:200]).split()))
        chat = self.chat_app.chat
        self.move_focus(self.composer)
        if inserted := chat.outbox.paste(text, chat.route):
            self.composer.type(inserted)
            self.composer.offer([])
        return None

    def _paused(self) -> bool:
        """A Backspace that is held down stops at the end of the text, short of the chips."""
        return time.monotonic() - self.chat_app.last_typed > 0.3

    def _add_notice(self, notice: Notice) -> None:
        kept = [old for old in self.tray.notices if old != notice and old.level != "information"]
        self.tray.notices = [*kept, notice][-_MOST_NOTICES:]
        self.tray.sync()

        def expire() -> None:
            self.tray.notices = [other for other in self.tray.notices if other is not notice]
            self.tray.sync()

        if notice.level == "information":
            self.set_timer(_NOTICE_SECONDS, expire)

    def _keep_time(self) -> None:
        """The clock runs only during a reply, so that an idle chat uses no CPU."""
        busy = self.chat_app.chat.busy
        if busy and not self._ticker:
            self._ticker = self.set_interval(_TICK, self._tick)
        elif self._ticker and not busy:
            self._ticker.stop()
            self._ticker = None

    def _tick(self) -> None:
        self.status.update()
        self.reasoning.heading.update()
        if self.tray.progress.until:
            self.tray.sync()
