"""One open chat on the screen: its keys, clicks and dialogs. Commands act on a view."""

import asyncio
import time
from collections.abc import Awaitable, Coroutine, Sequence
from typing import Protocol, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from minichat.chat.approvals import Question, Verdict
from minichat.chat.chat import Chat
from minichat.chat.composing.attaching import Attaching
from minichat.chat.composing.full_width import SLASHES, means_slash
from minichat.chat.composing.outbox import Outbox
from minichat.chat.composing.recall import Recall
from minichat.chat.start import recent, sidebar_was_open
from minichat.chat.workspace import Workspace
from minichat.config.prompts import saved_prompts
from minichat.config.themes import Theme
from minichat.core.conversation import Conversation
from minichat.core.events import Event, Level, Notice
from minichat.core.moments import Moment
from minichat.core.parts import Attachment
from minichat.core.text import printable
from minichat.ui.base_app import Perform, app_of, reporting
from minichat.ui.chat_screen.panes import Panes
from minichat.ui.chat_screen.presenter import Presenter
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.keymap import Keymap
from minichat.ui.suggestions import PathSearch, Suggestion, suggest
from minichat.ui.text_input import edit_by_binding, typed
from minichat.ui.widgets.composer import Composer
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.sidebar import Sidebar
from minichat.ui.widgets.transcript import TranscriptPane
from minichat.ui.widgets.tray import Tray
from minichat.wording.problems import worded

T = TypeVar("T")
_HELD_KEY = 0.3  # seconds; a key that is held down repeats faster


class OpenChats(Protocol):
    """What a view may ask of the app, which holds all the views."""

    @property
    def views(self) -> Sequence["ChatView"]: ...
    async def open_chat(self, conversation_id: str | None) -> "ChatView": ...
    async def open_new(self, conversation: Conversation) -> "ChatView": ...
    def show_chat(self, view: "ChatView") -> None: ...
    async def close_chat(self, view: "ChatView") -> None: ...
    def chat_changed(self, view: "ChatView", event: Event) -> None: ...
    def use_theme(self, theme: Theme) -> None: ...


class ChatView(Screen[None], inherit_bindings=False):
    """Owns a chat, its outbox, and the dialogs over it, which stay with it when it is hidden.

    `panes` lays the widgets out, and `presenter` fills them from the chat.
    """

    AUTO_FOCUS = "Composer"
    ALLOW_SELECT = False

    def __init__(
        self, open_chats: OpenChats, mode: str, workspace: Workspace, conversation: Conversation
    ) -> None:
        super().__init__()
        self.open_chats = open_chats
        self.mode = mode
        self.workspace = workspace
        self.chat = Chat(workspace, conversation, self._approve)
        self.chat.cost_check.is_on = True
        self.outbox = Outbox(self.chat)
        self.attaching = Attaching(self.outbox)
        self.recall = Recall(self.outbox)
        composer = Composer(
            workspace.cwd,
            on_edit=self._edited,
            on_suggestions=lambda: self.presenter.fill_tray(),
            on_pick=self._picked,
        )
        sidebar = Sidebar(lambda name, value: self.chat.choose(**{name: value}))
        self.panes = Panes(self, composer, sidebar, lambda: self.presenter.fill_surroundings())
        self.panes.wants_sidebar = sidebar_was_open(workspace.settings.home)
        self.presenter: Presenter = Presenter(app_of(self), self.panes, self.outbox, self.attaching)
        self.mounted = asyncio.Event()
        self._returns_to_composer = True  # after the last dialog that was opened
        self.dialogs: list[Dialog[object]] = []
        self.last_interrupt: float | None = None
        self.sent_as_typed = False  # of the last slash command: no part was pasted or recalled
        self.chat.listeners.append(self._hear)

    @property
    def keymap(self) -> Keymap:
        return app_of(self).keymap

    @property
    def reading_pane(self) -> Pane:
        """The one that reading keys act on, which may be a dialog's."""
        if self.dialogs and self.dialogs[-1].pane:
            return self.dialogs[-1].pane
        return self.panes.pane

    def compose(self) -> ComposeResult:
        return self.panes.compose()

    def perform(self, action_id: str, argument: str = "") -> None:
        with reporting(self.notify_user):
            self.start(action_id, argument)

    def start(self, action_id: str, argument: str) -> None:
        work = self.keymap.actions[action_id].run(self, argument)
        if isinstance(work, Coroutine):
            self.spawn(work)

    def spawn(self, work: Awaitable[object]) -> "asyncio.Task[None]":
        return app_of(self).spawn(work, self.notify_user)

    def tell(self, text: str, level: Level = "information") -> None:
        self.notify_user(Notice(text, level))

    def notify_user(self, notice: Notice) -> None:
        """An answer to what the user just did, shown where they are looking."""
        if self.dialogs:
            self.dialogs[-1].set_notice(notice)
        else:
            self.presenter.add_notice(notice)

    async def ask(self, dialog: Dialog[T]) -> T | None:
        """Show a dialog over this chat. While another chat is shown, it waits here."""
        self.dialogs.append(dialog)  # type: ignore[arg-type]
        dialog.outcome.add_done_callback(lambda _: self.dialogs.remove(dialog))  # type: ignore[arg-type]
        self._returns_to_composer = dialog.returns_to_composer
        self.app.push_screen(dialog, mode=self.mode)
        try:
            return await dialog.outcome
        finally:
            dialog.close()

    async def press(self, event: events.Key) -> None:
        key, text = event.key, typed(event)
        self.presenter.fill_if_due()
        if key not in self.keymap.keys["interrupt"]:
            self.last_interrupt = None
        if self.panes.pane.typing:
            app_of(self).last_typed = time.monotonic()
            self.panes.pane.type_query(key, text)
            return
        if self.panes.focus_on is self.panes.sidebar and self.panes.sidebar.press(key):
            return
        await self.panes.composer.catch_up(key)
        if self.panes.composer.suggestions and self.panes.composer.press_suggestion(key):
            return
        scopes = ["anywhere"]
        if self.panes.focus_on is self.panes.composer:
            scopes.append("composer")
        elif self.panes.focus_on is not self.panes.sidebar:
            scopes += ["reading", "transcript"]
        action = self.keymap.action(key, text, scopes)
        if action:
            self.perform(action.id, action.argument_of(text or key))
            return
        if text:
            self.panes.move_focus(self.panes.composer)
        if self.panes.focus_on is self.panes.composer:
            await self.edit(key, text)

    async def edit(self, key: str, text: str) -> None:
        app, chips = app_of(self), self.outbox.draft.chips
        if text:
            self.panes.composer.type(text, pasted=app.key_was_bunched)
            if text == " ":
                self.mend_slash()
        elif key == "backspace" and not self.panes.composer.text:
            # A Backspace that is held down stops at the end of the text, short of the chips.
            if chips and time.monotonic() - app.last_typed > _HELD_KEY:
                self.outbox.remove(chips[-1])
        else:
            await edit_by_binding(self.panes.composer, key)
        if text or key == "backspace":
            app.last_typed = time.monotonic()
        app.painter.soon(self.panes.composer)

    def mend_slash(self) -> None:
        """Turn an input method's slash into /, once a command or a path has followed it."""
        if self.panes.composer.document.get_line(0).startswith(tuple(SLASHES)):
            names = [*self.keymap.typed_commands, *saved_prompts(self.workspace.settings.home)]
            if means_slash(self.panes.composer.text, names):
                self.panes.composer.replace("/", (0, 0), (0, 1))

    def paste(self, text: str) -> None:
        if self.panes.pane.typing:
            self.panes.pane.type_query("", " ".join(printable(text[:200]).split()))
            return
        self.panes.move_focus(self.panes.composer)
        if self.panes.composer.holds_command:  # a path is one of its words, and attaches nothing
            inserted = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
        else:
            inserted = self.attaching.paste(text)
        if inserted:
            self.panes.composer.type(inserted, pasted=True)
            self.panes.composer.offer([])

    def select(self, turn_id: str) -> None:
        self.presenter.fill_if_due()
        self.panes.transcript.select(turn_id)
        self.presenter.fill_reasoning()

    def step_branch(self, step: int) -> None:
        self.select(self.chat.step_branch(self.panes.transcript.current[0].id, step))

    def toggle_folds(self, keys: set[str]) -> None:
        """Open tool calls or long pastes, or close them if all are open."""
        opened = self.presenter.turn_views.opened
        if keys <= opened:
            opened.difference_update(keys)
        else:
            opened.update(keys)
        self.panes.transcript.stay()
        self.presenter.fill_transcript()

    async def open_viewer(self, files: Sequence[Attachment], time: float = 0) -> bool:
        """At the first of these files that can be looked at. False if none can."""
        from minichat.ui.viewer.opening import viewer_at

        if self.dialogs:  # a double click asks twice
            return True
        viewer = viewer_at(self.outbox, files, time, self.panes.transcript.citations.of)
        if not viewer:
            return False
        chosen = await self.ask(viewer)
        if chosen:
            self.attach_moment(*chosen)
        return True

    def attach_moment(self, video: Attachment, moment: Moment) -> None:
        self.panes.transcript.unselect()
        self.panes.move_focus(self.panes.composer)
        self.outbox.expect(self.outbox.conversions.of_moment(video, moment, self.outbox.files))

    def on_mount(self) -> None:
        self.mounted.set()
        self.presenter.start()
        if self.chat.project_files.are_due:  # after the first paint, which must not wait for it
            self.call_after_refresh(self.chat.project_files.start)

    def on_resize(self) -> None:
        self.panes.arrange()
        self.presenter.resized()

    def on_screen_suspend(self) -> None:
        """Textual focuses the composer on the way back, but an open find should keep its keys."""
        stays = self.panes.pane.finder or not self._returns_to_composer
        self.AUTO_FOCUS = "" if stays else "Composer"  # type: ignore[misc]

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # half of a switch's time, and a new theme restyles by itself
        if not self.chat.conversation.turns:
            self.call_after_refresh(self._read_history)

    def _read_history(self) -> None:
        self.spawn(self._list_recent())

    async def _list_recent(self) -> None:
        found = await self.workspace.stored(recent, self.workspace.settings.home)
        if found != self.presenter.recent:
            self.presenter.recent = found
            self.presenter.fill_soon()

    def on_unmount(self) -> None:
        self.attaching.early_chips.forget()

    def on_descendant_focus(self) -> None:
        if self.focused is self.panes.composer:
            self.panes.move_focus(self.panes.composer)

    def on_transcript_pane_file_clicked(self, message: TranscriptPane.FileClicked) -> None:
        self.spawn(self.open_viewer([message.file], message.time))

    def on_tray_picture_clicked(self, message: Tray.PictureClicked) -> None:
        self.spawn(self.open_viewer([message.file]))

    def on_perform(self, message: Perform) -> None:
        message.stop()
        self.perform(message.action_id, message.argument)

    def on_pane_selected_text(self) -> None:
        self.presenter.fill_status()

    def on_pane_found(self) -> None:
        self.presenter.fill_reasoning()

    def on_transcript_pane_selected(self) -> None:
        self.presenter.fill_reasoning()

    def on_transcript_pane_button_clicked(self, message: TranscriptPane.ButtonClicked) -> None:
        panes = self.panes
        if panes.focus_on is panes.reasoning:  # or else `copy` would take the reasoning
            panes.move_focus(panes.transcript)
        self.perform(message.action_id, message.argument)

    def on_transcript_pane_fold_clicked(self, message: TranscriptPane.FoldClicked) -> None:
        self.toggle_folds({message.key})

    def on_tray_chip_clicked(self, message: Tray.ChipClicked) -> None:
        chips = self.outbox.draft.chips
        if message.on_cross:
            self.outbox.remove(message.chip)
        elif message.chip in chips:
            self.perform("chips", str(chips.index(message.chip) + 1))

    def on_tray_suggestion_clicked(self, message: Tray.SuggestionClicked) -> None:
        self.panes.composer.accept(message.index)

    def _hear(self, event: Event) -> None:
        event = worded(event)
        self.presenter.take_event(event)
        for dialog in self.dialogs:
            if dialog.mounted.is_set():
                dialog.show(event)
        self.open_chats.chat_changed(self, event)

    def _edited(self, text: str, cursor: int) -> list[Suggestion] | PathSearch:
        self.outbox.type(text, cursor)
        self.attaching.early_chips.edited()
        return suggest(text[:cursor], self.keymap, self.chat)

    def _picked(self, suggestion: Suggestion) -> None:
        if suggestion.kind == "path":
            with reporting(self.notify_user):
                self.attaching.picked(f"@{suggestion.text}")

    async def _approve(self, question: Question) -> Verdict:
        from minichat.ui.dialogs.approval import Approval, verdict_of

        answer = await self.ask(Approval(question, self.chat.route.host, self.edit, self.paste))
        if answer is None:
            self.chat.stop()
        return await verdict_of(answer, self.ask)
