"""Fills the panes from one chat, and keeps them up with its events."""

import asyncio
import time

from msgspec.structs import replace

from minichat.chat.composing.attaching import Attaching
from minichat.chat.composing.outbox import Outbox
from minichat.chat.figures import figures_of, pace_of, spending_of
from minichat.chat.remedies import remedy
from minichat.chat.start import Recent
from minichat.core.draft import Draft
from minichat.core.events import Ended, Event, Grew, Notice, Progress, Started
from minichat.core.language import tr
from minichat.core.text import one_line
from minichat.render.rows import Span
from minichat.render.sections import Section
from minichat.render.transcript.branch import Surroundings, TurnGroup, TurnViews, messages_of
from minichat.render.transcript.turns import spinner, way_of
from minichat.ui.base_app import BaseApp
from minichat.ui.chat_screen.panes import Panes
from minichat.ui.widgets import welcome
from minichat.ui.widgets.bars import Tab, TabState
from minichat.ui.widgets.hints import action_hints
from minichat.ui.widgets.tray import TrayContent

_NOTICE_SECONDS, _MOST_NOTICES = 6, 3


class Presenter:
    """Owns what is made from a chat's turns for the screen, its notices, and whether it is unread.

    While it is hidden it only gathers the text that arrives, and is filled again when it is shown.
    """

    def __init__(self, app: BaseApp, panes: Panes, outbox: Outbox, attaching: Attaching) -> None:
        self.chat = outbox.chat
        self.outbox = outbox
        self._keymap = app.keymap
        self._panes = panes
        self._attaching = attaching
        providers = self.chat.workspace.settings.providers
        scripted = [name for name, provider in providers.items() if provider.scripted]
        self.turn_views = TurnViews(self.chat.conversation, scripted, app.graphics.pictures)
        panes.transcript.thoughts_of = self.turn_views.thoughts_of
        self.agents_text = ""  # that is on offer while the chat is empty
        self.recent: list[Recent] | None = None  # until the history has been read
        self._has_started = False
        self._notices: list[Notice] = []
        self._progress = Progress()
        self._unseen: TabState = "idle"  # what happened while it was hidden
        self._working_since: float | None = None
        self._refill: asyncio.Handle | None = None

    @property
    def tab(self) -> Tab:
        state, seconds = self._unseen, 0.0
        if self.outbox.busy or self.outbox.jobs:
            self._working_since = self._working_since or time.monotonic()
            state, seconds = "working", time.monotonic() - self._working_since
        else:
            self._working_since = None
        if self.chat.approvals.waiting or self.chat.cost_check.question:
            state = "approval"
        title = self.chat.conversation.title
        if not title and not self.outbox.draft.text.startswith("/"):
            title = self.outbox.draft.text
        return Tab(title, state, seconds)

    @property
    def _is_on_screen(self) -> bool:
        return self._has_started and self.chat.watched

    def start(self) -> None:
        """Once the widgets are mounted."""
        self._has_started = True
        self.fill()

    def show(self) -> None:
        self.chat.watched = True
        self._unseen = "idle"
        self.fill()

    def offer_agents_text(self, text: str) -> None:
        if text:
            self.agents_text = text
            self.fill_soon()

    def hide(self) -> None:
        self.chat.watched = False

    def take_event(self, event: Event) -> None:
        match event:
            case Grew():
                needs_refill = self.turn_views.grow(event)
                if not needs_refill:
                    self._show_growth(event)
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
                self._panes.transcript.selected = ""
            case Ended(turn):
                self.turn_views.end(turn)
                if not self.chat.watched:
                    self._unseen = "unread" if turn.status == "complete" else "failed"
        self._panes.composer.show(self.outbox.draft.text)  # at once, since the next key edits it
        self.fill_soon()

    def _show_growth(self, event: Grew) -> None:
        if not self.chat.watched:
            return
        if event.text:
            self._panes.transcript.grew()
        if event.reasoning:
            if not self._panes.reasoning_heading.display and not self._panes.answer_has_begun:
                self._show_activity()  # the wait has turned into thinking
                self._panes.transcript.update()
            self._panes.reasoning_grew()

    def resized(self) -> None:
        """The start page is placed by the height, and answers are set closer on a short screen."""
        if not self.chat.conversation.turns or self.turn_views.is_short != self._panes.is_short:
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
        if not self._is_on_screen:
            return
        self._panes.composer.show(self.outbox.draft.text)
        flags = [] if self.chat.workspace.save else [tr("not saved")]
        remark = tr("scripted demo") if self.chat.route.provider.scripted else ""
        self._panes.tabs.show_flags(flags, remark)
        self.fill_transcript()
        self.fill_surroundings()

    def fill_transcript(self) -> None:
        messages = messages_of(self.chat.branch)
        thought = None
        if messages and self.chat.busy:
            thought = figures_of(self.chat, messages[-1]).thought
        route, offered = self.chat.route, remedy(self.chat)
        around = Surroundings(
            way=way_of(route.params, route.origin),
            is_short=self._panes.is_short,
            offer=action_hints(self._keymap, [("remedy", offered.label)] if offered else []),
        )
        sections = self.turn_views.transcript(messages, around, thought)
        self._show_activity()
        self._panes.transcript.show_messages(messages, sections or self._start_page())
        self.fill_reasoning()

    def _start_page(self) -> list[Section]:
        chat = self.chat
        parts = [welcome.invitation(scripted=chat.route.provider.scripted)]
        if self.recent:
            parts += welcome.recent_lists(self._keymap, self.recent)
        if chat.conversation.project and chat.project_files.chips:
            parts.append(welcome.project_contents(chat.project_files.chips, chat.route))
        elif self.agents_text and not chat.conversation.project:
            parts.append(welcome.agents_offer(self._keymap, self.agents_text))
        elif self.recent == []:
            parts.append(welcome.first_keys(self._keymap))
        self.fill_tray()  # whose chips leave the page less room
        return welcome.start_page(parts, self._panes.reading_height)

    def _show_activity(self) -> None:
        live = self.chat.rounds.replies.values()
        if not live:
            return
        seconds = max(reply.live.timing.total for reply in live)
        is_thinking = any(reply.live.thinking for reply in live)
        words = tr("Thinking") if is_thinking else tr("Waiting")
        spans = [Span(f"{spinner(seconds)} {words}", "bold", "")]
        spans.append(Span(" " + tr("{seconds:.0f} s", seconds=seconds) + "   ", "muted", ""))
        if is_thinking:
            spans += action_hints(self._keymap, [("answer_now", tr("answer now"))])
        self.turn_views.activity.show(spans)

    def fill_reasoning(self) -> None:
        answer = self._panes.transcript.current_answer
        live = any(turn.id in self.chat.rounds.replies for turn in answer)
        sections = self.turn_views.reasoning(answer)
        self._panes.reasoning.show_answer(answer[0].id if answer else "", sections, live=live)
        self._panes.reasoning.show_find(self._panes.transcript.finder)
        self._panes.reasoning_heading.question = self._question_of(answer)
        self._panes.reasoning_heading.show(figures_of(self.chat, answer))
        self._panes.answer_has_begun = any(self.turn_views.answer(turn).size for turn in answer)
        self._panes.fit_reasoning()

    def _question_of(self, answer: TurnGroup) -> str:
        prompt = self.chat.conversation.prompt_of(answer[0].id) if answer else None
        return one_line(prompt.text, 80) if prompt else ""

    def fill_tray(self) -> None:
        if not self._is_on_screen:
            return
        outbox = self.outbox
        content = TrayContent(
            route=self.chat.route,
            draft=outbox.draft,
            notices=self._notices,
            progress=self._progress,
            offer=self._attaching.offer,
            cost=self.chat.cost_check.question,
            converting=[job.get_name() for job in outbox.jobs],
            sending=self._held_draft(),
            queue=[message.draft for message in outbox.queue],
            suggestions=self._panes.composer.suggestions,
            chosen=self._panes.composer.chosen,
        )
        self._panes.show_tray(content)

    def _held_draft(self) -> Draft | None:
        """A message that has left the composer, and waits for its files or for the user."""
        sending, chat = self.outbox.sending, self.chat
        if sending and (sending.jobs or chat.project_files.busy or chat.cost_check.question):
            return sending.draft
        return None

    def fill_status(self) -> None:
        self._panes.status.show(pace_of(self.chat), self._key_hints())

    def fill_surroundings(self) -> None:
        """The sidebar, the tray and the lines below, which depend on the layout and the focus."""
        panes, conversation, route = self._panes, self.chat.conversation, self.chat.route
        # Typing repaints neither of these, so only the draft's chips count.
        spending = spending_of(self.chat, replace(self.outbox.draft, text="").parts())
        has_keys = panes.focus_on is panes.composer
        panes.composer_border.show(conversation, route, spending, has_keys=has_keys)
        if panes.sidebar.display:
            panes.sidebar.show(route, conversation.params, spending)
        self.fill_tray()
        self.fill_status()

    def tick(self) -> None:
        """Move on the clocks of a reply."""
        if self.chat.busy:
            self.fill_status()
            self._show_activity()
            self._panes.transcript.update()
            self._panes.reasoning_heading.show(
                figures_of(self.chat, self._panes.transcript.current_answer)
            )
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
            if notice.level == "error":
                self._unseen = "failed"
        elif notice.level == "information":
            self._panes.screen.set_timer(_NOTICE_SECONDS, expire)

    def clear_notices(self) -> None:
        if self._notices:
            self._notices = []
            self.fill_tray()

    def _key_hints(self) -> list[tuple[str, str]]:
        if self._panes.transcript.selected_link:
            return [("expand", tr("view")), ("next_time", tr("next")), ("back", tr("back"))]
        if self._panes.transcript.selection or self._panes.reasoning.selection:
            return [("interrupt", tr("copy")), ("quote", tr("quote"))]
        if self._panes.focus_on is self._panes.sidebar:
            return [("←→ Enter", tr("change")), ("↑↓", tr("move")), ("back", tr("back"))]
        if self._panes.focus_on is self._panes.reasoning:
            return [
                ("back", tr("back")),
                ("find", tr("find")),
                ("zoom", tr("zoom")),
                ("yank", tr("copy")),
            ]
        if self._panes.focus_on is self._panes.transcript:
            reading = [
                ("yank", tr("copy")),
                ("edit", tr("edit")),
                ("again", tr("retry")),
                ("find", tr("find")),
            ]
            return [("back", tr("back")), ("previous_message", tr("up")), *reading]
        if self.outbox.busy:
            return [("back", tr("stop")), ("new", tr("another chat"))]
        keys = [("help", tr("help")), ("history", tr("history")), ("sidebar", tr("parameters"))]
        if self.outbox.draft.attachments:
            keys.insert(1, ("chips", tr("details")))
        elif self._panes.reasoning.has_text and not self._panes.reasoning_is_open:
            keys.append(("reasoning", tr("reasoning")))
        return keys
