"""Fills the panes from one chat, and keeps them up with its events."""

import asyncio
import time

from msgspec.structs import replace
from textual.events import ScreenResume

from minichat.chat.chat import Chat
from minichat.chat.composing.attaching import Attaching
from minichat.chat.composing.outbox import Outbox
from minichat.chat.figures import figures_of, pace_of, spending_of
from minichat.chat.remedies import remedy
from minichat.config.catalog import FIRST_PROVIDER
from minichat.core.events import Ended, Event, Grew, Notice, Progress, Started
from minichat.core.language import tr, translated
from minichat.core.text import one_line
from minichat.render.layout import hints
from minichat.render.transcript.branch import TurnViews, messages_of
from minichat.render.transcript.turns import depth_label, note
from minichat.ui.base import app_of
from minichat.ui.screens.panes import Panes
from minichat.ui.widgets.bars import Tab, TabState
from minichat.ui.widgets.composer import Composer
from minichat.ui.widgets.sidebar import Sidebar
from minichat.ui.widgets.tray import TrayContent
from minichat.ui.widgets.welcome import welcome
from minichat.wording.models import model_label

_NOTICE_SECONDS, _MOST_NOTICES = 6, 3


class ChatScreen(Panes):
    """Owns what is made from a chat's turns for the screen, its notices, and whether it is unread.

    While it is hidden it only gathers the text that arrives, and is filled again when it is shown.
    """

    def __init__(self, chat: Chat, composer: Composer) -> None:
        super().__init__(composer, Sidebar(lambda name, value: chat.choose(**{name: value})))
        self.chat, self.workspace = chat, chat.workspace
        self.outbox = Outbox(chat)
        self.attaching = Attaching(self.outbox)
        providers = self.workspace.settings.providers
        scripted = [name for name, provider in providers.items() if provider.scripted]
        self.turn_views = TurnViews(chat.conversation, scripted, app_of(self).graphics.pictures)
        self.transcript.thoughts_of = self.turn_views.thoughts_of
        self.ready = asyncio.Event()
        self._notices: list[Notice] = []
        self._progress = Progress()
        self._unseen: TabState = "idle"  # what happened while it was hidden
        self._working_since: float | None = None
        self._refill: asyncio.Handle | None = None

    @property
    def tab(self) -> Tab:
        working = self.outbox.busy or bool(self.outbox.jobs)
        self._working_since = (self._working_since or time.monotonic()) if working else None
        state = "working" if working else self._unseen
        typed = self.outbox.draft.text
        title = self.chat.conversation.title or ("" if typed.startswith("/") else typed)
        seconds = time.monotonic() - self._working_since if self._working_since else 0
        return Tab(title, "approval" if self.chat.approvals.waiting else state, seconds)

    def on_mount(self) -> None:
        self.ready.set()
        self.fill()

    def on_screen_resume(self, event: ScreenResume) -> None:
        event.refresh_styles = False  # half of a switch's time, and a new theme restyles by itself

    def set_shown(self, shown: bool) -> None:
        self.chat.watched = shown
        if shown:
            self._unseen = "idle"
            self.fill()

    def take_event(self, event: Event) -> None:
        shown = self.chat.watched
        match event:
            case Grew() if not self.turn_views.grow(event):
                if shown and event.text:
                    self.transcript.grew()
                    if not self.answer_has_begun:
                        self.fill_reasoning()
                if shown and event.reasoning:
                    self.reasoning_grew()
                return
            case Notice():
                self.add_notice(event)
                return
            case Progress():
                self._progress = event
                self.fill_tray()
                return
            case Started(turn):
                self.turn_views.start(turn)
                self.transcript.selected = ""
            case Ended(turn):
                self.turn_views.end(turn)
                if not shown:
                    self._unseen = "unread" if turn.status == "complete" else "failed"
        self.composer.show(self.outbox.draft.text)  # at once, since the next key edits it
        self.fill_soon()

    def fill_soon(self) -> None:
        """Several events in a row cost one filling."""
        self._refill = self._refill or asyncio.get_running_loop().call_soon(self.fill)

    def fill_if_due(self) -> None:
        if self._refill:
            self.fill()

    def fill(self) -> None:
        if self._refill:
            self._refill.cancel()
            self._refill = None
        if not (self.ready.is_set() and self.chat.watched):
            return
        self.composer.show(self.outbox.draft.text)
        flags = [tr("scripted demo")] if self.chat.route.provider.scripted else []
        flags += [] if self.workspace.save else [tr("not saved")]
        preset = self.chat.conversation.params.preset
        flags += [tr("preset {preset}", preset=one_line(preset.name, 20))] if preset else []
        self.heading.show(self.chat.conversation.title, flags)
        self.fill_transcript()
        self.rearranged()

    def fill_transcript(self) -> None:
        keymap, messages = app_of(self).keymap, messages_of(self.chat.branch)
        sections = self.turn_views.transcript(messages, self.chat.busy)
        offered = remedy(self.chat)
        if offered:
            sections.append(note(hints([(keymap.label("remedy"), offered.label)]), "accent"))
        scripted = self.chat.route.provider.scripted
        self.transcript.show_messages(messages, sections or welcome(keymap, scripted))
        self.fill_reasoning()

    def fill_reasoning(self) -> None:
        answer = self.transcript.current_answer
        live = any(turn.id in self.chat.rounds.replies for turn in answer)
        sections = self.turn_views.reasoning(answer)
        self.reasoning.show_answer(answer[0].id if answer else "", sections, live)
        self.reasoning.show_find(self.transcript.finder)
        self.reasoning_heading.show(figures_of(self.chat, answer))
        self.answer_has_begun = any(self.turn_views.answer(turn).size for turn in answer)
        self.fit_reasoning()

    def fill_tray(self) -> None:
        if not (self.ready.is_set() and self.chat.watched):
            return
        outbox = self.outbox
        content = TrayContent(
            self.chat.route,
            outbox.draft,
            self._notices,
            self._progress,
            self.attaching.offer,
            [job.get_name() for job in outbox.jobs],
            outbox.sending.draft if outbox.sending and outbox.sending.jobs else None,
            [message.draft for message in outbox.queue],
            self.composer.suggestions,
            self.composer.chosen,
        )
        self.show_tray(content)

    def fill_status(self) -> None:
        route, pace = self.chat.route, pace_of(self.chat)
        facts = [] if self.sidebar.display else [model_label(route.params.model)]
        if facts and route.params.provider != FIRST_PROVIDER and not route.provider.scripted:
            facts.append(one_line(translated(route.provider.label), 20))
        facts += [route.protocol, depth_label(route.params) or tr("auto effort")]
        facts += [tr("web")] if route.params.web else []
        if pace and pace.state == "done" and self.focus_on is not self.composer:
            pace = None  # the room goes to that pane's keys
        self.status.show(facts, pace, self._key_hints())

    def rearranged(self) -> None:
        if self.sidebar.display:
            # Typing doesn't repaint the sidebar, so only the draft's chips count.
            chips = replace(self.outbox.draft, text="").parts()
            self.sidebar.show(self.chat.route, spending_of(self.chat, chips))
        self.fill_tray()
        self.fill_status()

    def tick(self) -> None:
        """Move on the clocks of a reply."""
        if self.chat.busy:
            self.fill_status()
            self.reasoning_heading.show(figures_of(self.chat, self.transcript.current_answer))
        if self._progress.until:
            self.fill_tray()

    def add_notice(self, notice: Notice) -> None:
        kept = [old for old in self._notices if old != notice and old.level != "information"]
        self._notices = [*kept, notice][-_MOST_NOTICES:]
        self.fill_tray()

        def expire() -> None:
            self._notices = [other for other in self._notices if other is not notice]
            self.fill_tray()

        if not self.chat.watched:
            self._unseen = "failed" if notice.level == "error" else self._unseen
        elif notice.level == "information":
            self.set_timer(_NOTICE_SECONDS, expire)

    def clear_notices(self) -> None:
        if self._notices:
            self._notices = []
            self.fill_tray()

    def _key_hints(self) -> list[tuple[str, str]]:
        if self.transcript.selected_link:
            return [("expand", tr("view")), ("next_time", tr("next")), ("back", tr("back"))]
        if self.transcript.selection or self.reasoning.selection:
            return [("interrupt", tr("copy")), ("quote", tr("quote"))]
        if self.focus_on is self.sidebar:
            return [("←→ Enter", tr("change")), ("↑↓", tr("move")), ("back", tr("back"))]
        if self.focus_on is self.reasoning:
            return [
                ("back", tr("back")),
                ("find", tr("find")),
                ("zoom", tr("zoom")),
                ("yank", tr("copy")),
            ]
        if self.focus_on is self.transcript:
            reading = [
                ("yank", tr("copy")),
                ("edit", tr("edit")),
                ("again", tr("again")),
                ("find", tr("find")),
            ]
            return [("back", tr("back")), ("previous_message", tr("up")), *reading]
        if self.outbox.busy:
            return [("back", tr("stop")), ("new", tr("another chat"))]
        return [("help", tr("help")), ("history", tr("history")), ("sidebar", tr("parameters"))]
