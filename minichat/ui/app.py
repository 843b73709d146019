"""The application: it holds the open chat, and passes keys in and events out."""

import asyncio
import os
from collections.abc import Awaitable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from textual import events

from minichat.chat.approvals import Question, Verdict
from minichat.chat.chat import Chat
from minichat.chat.composing.recall import Recall
from minichat.chat.library import switch
from minichat.chat.remedies import Remedy, remedy
from minichat.chat.workspace import Workspace
from minichat.config.themes import Theme
from minichat.core.conversation import Conversation
from minichat.core.errors import MinichatError
from minichat.core.events import Changed, Ended, Event, Grew, Level, Notice, Started
from minichat.render.transcript import TurnViews
from minichat.ui import lifecycle
from minichat.ui.actions import ACTIONS
from minichat.ui.keymap import Keymap
from minichat.ui.painter import Painter, textual_theme
from minichat.ui.patches.app import PatchedApp
from minichat.ui.screens.chat import ChatScreen
from minichat.ui.screens.dialog import Dialog
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.rows import RowsWidget
from minichat.ui.window import Window
from minichat.wording.problems import explain, worded

if TYPE_CHECKING:
    from minichat.media.source import Source

T = TypeVar("T")


class ChatApp(PatchedApp, inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    CSS_PATH = "app.tcss"

    workspace: Workspace
    chat: Chat
    main: ChatScreen

    def __init__(
        self,
        workspace: Workspace,
        conversation: Conversation,
        attach: Sequence["Source"] = (),
        resumed: bool = False,
    ) -> None:
        colour = not os.environ.get("NO_COLOR")
        theme, theme_problems = lifecycle.first_theme(workspace.settings, colour)
        super().__init__(ansi_color=None if colour else True)
        self.animation_level = "none"
        self.workspace, self.window = workspace, Window(self)
        self.keymap = Keymap(ACTIONS, workspace.settings)
        self.painter = Painter(theme, colour)
        self.start_in(textual_theme(theme))
        self.last_interrupt = self.last_typed = 0.0
        self._jobs: set[asyncio.Task[Any]] = set()
        self._beginning = attach, resumed, theme_problems + self.keymap.problems
        self._opening = asyncio.Lock()
        self._adopt(Chat(workspace, conversation, self._approve))
        workspace.listeners.append(self._show)

    def get_default_screen(self) -> ChatScreen:
        self.main = ChatScreen()
        return self.main

    def on_ready(self) -> None:
        self.spawn(lifecycle.begin(self, *self._beginning))

    async def on_unmount(self) -> None:
        await self.finish()

    async def finish(self) -> None:
        """Keep whatever has come, and end all that was started."""
        if self._show in self.workspace.listeners:
            self.workspace.listeners.remove(self._show)
            for job in self._jobs - {asyncio.current_task()}:
                job.cancel()
            await self.chat.close()
            await self.workspace.close()

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, one at a time, so that none can overtake another."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        screen = self.screen
        assert isinstance(screen, ChatScreen | Dialog)
        if isinstance(screen, Dialog):
            await screen.shown.wait()
        with self.reporting():
            if isinstance(event, events.Paste):
                screen.paste(event.text)
            elif event.key in self.keymap.keys["quit"]:
                self.exit()
            else:
                if event.key not in self.keymap.keys["interrupt"]:
                    self.last_interrupt = 0.0
                await screen.press(event)
        if self._jobs:
            await asyncio.sleep(0)  # a command may open a dialog, which gets the next key

    def perform(self, action_id: str, argument: str = "") -> None:
        with self.reporting():
            self.start(action_id, argument)

    def start(self, action_id: str, argument: str) -> None:
        if isinstance(work := self.keymap.actions[action_id].run(self, argument), Coroutine):
            self.spawn(work)

    def spawn(self, work: Awaitable[object]) -> "asyncio.Task[None]":
        async def run() -> None:
            try:
                with self.reporting():
                    await work
            except Exception as error:
                self.fail(error)

        self._jobs.add(job := asyncio.create_task(run()))
        job.add_done_callback(self._jobs.discard)
        return job

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except MinichatError as error:
            self.tell(explain(error), "error")

    def tell(self, text: str, level: Level = "information") -> None:
        """An answer to what the user just did, shown where they are looking."""
        if isinstance(self.screen, Dialog):
            self.screen.set_notice(Notice(text, level))
        else:
            self._show(Notice(text, level))

    async def ask(self, dialog: Dialog[T]) -> T | None:
        self.push_screen(dialog)
        try:
            return await dialog.outcome
        finally:
            dialog.close()

    @property
    def pane(self) -> Pane:
        """The one that reading keys act on."""
        return (isinstance(self.screen, Dialog) and self.screen.pane) or self.main.pane

    def remedy(self) -> Remedy | None:
        return remedy(self.chat)

    async def open(self, conversation_id: str | None) -> None:
        async with self._opening:
            was_busy = self.chat.busy
            self._adopt(await switch(self.chat, conversation_id))
        self.main.transcript.dismiss()
        self.main.transcript.go(None)
        self.main.move_focus(self.main.composer)
        self.main.clear_notices()
        self._show(Changed())
        if was_busy:
            self.tell("The other chat's reply was stopped, and what came is saved.")

    def use_theme(self, theme: Theme) -> None:
        self.painter.use(theme)
        self.register_theme(converted := textual_theme(theme))
        self.theme = converted.name
        for screen in self.screen_stack:
            for widget in screen.query(RowsWidget):
                widget.update()

    def _adopt(self, chat: Chat) -> None:
        providers = self.workspace.settings.providers
        scripted = [name for name, provider in providers.items() if provider.scripted]
        self.chat, self.recall = chat, Recall(chat)
        self.views = TurnViews(chat.conversation, scripted)

    async def _approve(self, question: Question) -> Verdict:
        from minichat.ui.screens.approval import ask_approval

        self.window.ring("a tool needs your approval")
        return await ask_approval(self, question)

    def _show(self, event: Event) -> None:
        event = worded(event)
        reshaped = isinstance(event, Grew) and self.views.grow(event)
        if isinstance(event, Started):
            self.views.start(event.turn)
        elif isinstance(event, Ended):
            self.views.end(event.turn)
        self.window.show(event)
        for screen in self.screen_stack:
            if isinstance(screen, Dialog) and screen.shown.is_set():
                screen.show(event)
        self.main.show(event, reshaped)
