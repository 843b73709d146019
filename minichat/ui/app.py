"""The application: it holds a view for each open chat and passes keys in. It knows no turns."""

import asyncio
import os
import time
from itertools import count

from textual import events
from textual.timer import Timer

from minichat.chat.composing.first_message import FirstMessage
from minichat.chat.history.reopening import to_reopen
from minichat.chat.opening import open_conversation
from minichat.chat.projects import agents_file
from minichat.chat.projects.entering import move_to_project, next_conversation
from minichat.chat.workspace import Workspace
from minichat.config.themes import Theme
from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError
from minichat.core.events import Event, Grew, Progress
from minichat.core.language import joined
from minichat.ui import lifecycle
from minichat.ui.actions import ACTIONS
from minichat.ui.base_app import BaseApp, Perform, reporting
from minichat.ui.chat_screen.view import ChatView
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.graphics import Graphics
from minichat.ui.keymap import Keymap
from minichat.ui.painter import Painter, textual_theme
from minichat.ui.patches.messages import BunchedKey, TerminalReport
from minichat.ui.widgets.rows import RowsWidget
from minichat.ui.window import Window

_TICK = 0.5
_PAUSE = 3  # seconds without a key, in which another process may have changed the chat


class ChatApp(BaseApp, inherit_bindings=False):
    """Owns the list of open chats. Each view is one of Textual's modes, with its own dialogs."""

    ENABLE_COMMAND_PALETTE = False
    CSS_PATH = "app.tcss"
    DEFAULT_MODE = "chat-0"

    def __init__(
        self,
        workspace: Workspace,
        conversation: Conversation,
        opening: FirstMessage | None = None,
        *,
        resumed: bool = False,
        reopens: bool = False,
    ) -> None:
        """`resumed` brings back the chat's draft, and `reopens` the other chats left unfinished."""
        colour = not os.environ.get("NO_COLOR")
        super().__init__(ansi_color=None if colour else True)
        settings = workspace.settings
        theme, theme_problems = lifecycle.first_theme(settings, many_colours=self.has_many_colours)
        self.animation_level = "none"
        self.workspace = workspace
        self.window = Window(self, rings=settings.preferences.notify)
        self.keymap = Keymap(ACTIONS, settings)
        only_256 = self.console.color_system == "256"
        self.painter = Painter(theme, colour=colour, only_256=only_256)
        self.graphics = Graphics(self, workspace, self._pictures_changed)
        self.start_in(textual_theme(self.painter.shown))
        self.views: list[ChatView] = []
        self.unsaved: StoreError | None = None  # why something was lost at the end
        self._opening = opening or FirstMessage()
        self._resumed = resumed
        self._reopens = reopens
        self._setting_problems = theme_problems + self.keymap.problems + settings.problems
        self._modes_made = count(1)
        self._changing = asyncio.Lock()  # held while a view is added or removed
        self._ticker: Timer | None = None
        self._last_key = time.monotonic()
        self._finished = False
        self.add_mode(self.DEFAULT_MODE, lambda: self._new_view(self.DEFAULT_MODE, conversation))

    @property
    def view(self) -> ChatView:
        """The one that is shown."""
        return next(view for view in self.views if view.mode == self.current_mode)

    def on_ready(self) -> None:
        self.graphics.ask()
        self.view.spawn(self._begin())

    async def on_unmount(self) -> None:
        await self.finish()

    def on_resize(self, event: events.Resize) -> None:
        self.graphics.resized(event.size.height)

    def on_terminal_report(self, message: TerminalReport) -> None:
        self.graphics.hear(message.text)

    def on_app_focus(self) -> None:
        self.graphics.regained_focus()
        self._catch_up()

    def on_perform(self, message: Perform) -> None:
        self.view.perform(message.action_id, message.argument)

    def delay_update(self, delay: float = 0) -> None:
        """Textual would hold the screen still for 50 ms after each change of mode."""

    def stop_updates(self) -> None:
        super().stop_updates()
        self.graphics.stop()
        for view in self.views:
            view.chat.listeners.clear()

    async def finish(self) -> None:
        """Keep whatever has come, and end all that was started."""
        if self._finished:
            return
        self._finished = True
        self.stop_updates()
        for view in self.views:
            await view.outbox.close()
            try:
                await view.chat.flush()
            except StoreError as error:
                self.unsaved = error
        await self.workspace.close()

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, one at a time, so that none can overtake another."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        async with self._changing:  # the key is for the chat that is about to be shown
            view, screen = self.view, self.screen
        assert isinstance(screen, ChatView | Dialog)
        await screen.mounted.wait()
        if time.monotonic() - self._last_key > _PAUSE:
            self._catch_up()
        self._last_key = time.monotonic()
        self.key_was_bunched = isinstance(event, BunchedKey)
        key = event.key if isinstance(event, events.Key) else ""
        action = self.keymap.action(key, "", ["anywhere"])
        with reporting(view.notify_user):
            if isinstance(event, events.Paste):
                screen.paste(event.text)
            elif action and action.over_dialogs:
                view.perform(action.id, action.argument_of(key))
            elif isinstance(screen, Dialog):
                await screen.press(event, view.perform)
            else:
                await screen.press(event)
        if self.jobs:
            await asyncio.sleep(0)  # a command may open a dialog or a chat, which gets the next key

    async def open_chat(self, conversation_id: str | None) -> ChatView:
        """Show a stored chat or a new one beside the others, in the place of an untouched one."""
        async with self._changing:
            here = self.view
            untouched = not (here.chat.conversation.turns or here.outbox.unsent or here.dialogs)
            for view in self.views:
                if view.chat.conversation.id == conversation_id:
                    self.show_chat(view)
                    return view
            if untouched and not conversation_id:
                return here
            view = await self._add(await self._conversation(conversation_id))
            if conversation_id:
                await view.outbox.restore()
            if untouched:
                await self._remove(here)
            return view

    async def open_new(self, conversation: Conversation) -> ChatView:
        async with self._changing:
            return await self._add(conversation)

    def show_chat(self, view: ChatView) -> None:
        if view not in self.views or view is self.view:
            return
        self.view.presenter.hide()
        self.switch_mode(view.mode)
        view.presenter.show()
        self._show_tabs()
        self._catch_up()

    async def close_chat(self, view: ChatView) -> None:
        """Its reply is stopped and kept, and its draft waits until it is opened again."""
        async with self._changing:
            if view not in self.views:
                return
            if len(self.views) == 1:
                await self._add(await self._conversation(None))
            elif view is self.view:
                place = self.views.index(view)
                neighbour = place - 1 if place else 1
                self.show_chat(self.views[neighbour])
            await self._remove(view)

    def chat_changed(self, view: ChatView, event: Event) -> None:
        if not isinstance(event, Grew | Progress):
            self.window.hear(event, view.mode, needs_approval=view.chat.approvals.waiting)
            self._show_tabs()

    def use_theme(self, theme: Theme) -> None:
        self.painter.use(theme)
        converted = textual_theme(self.painter.shown)
        self.register_theme(converted)
        self.theme = converted.name
        for view in self.views:
            for screen in (view, *view.dialogs):
                for widget in screen.query(RowsWidget):
                    widget.update()

    async def _begin(self) -> None:
        first, opening = self.view, self._opening
        problems = self._setting_problems
        lifecycle.settle(self, self.finish)
        self._show_tabs()
        if problems or opening.notes:
            first.tell(joined(" ", [*problems, *opening.notes]), "warning")
        if opening.draft:
            first.outbox.put(opening.draft)
        first.outbox.attach(opening.sources)
        # Before an old draft comes back, which must not go with it. With no key yet, it waits.
        if opening.sends and self.workspace.settings.ready(first.chat.conversation.params):
            with reporting(first.notify_user):
                first.outbox.send()
        if self._resumed:
            await first.outbox.restore()
        if self._reopens and self.workspace.save:
            await self._reopen(first, stay=bool(opening.draft or opening.sources))
        if not self.workspace.settings.ready(self.view.chat.conversation.params):
            self.view.perform("setup")
        elif not (first.chat.conversation.project or self._resumed or opening.sends):
            first.presenter.offer_agents_text(agents_file.text_to_offer(self.workspace))
        await lifecycle.warm_up(self.workspace, first.chat.route)

    async def _reopen(self, first: ChatView, *, stay: bool) -> None:
        """Bring back the chats in which a process that has ended had a draft or a live reply."""
        left_open, about_the_rest = await self.workspace.stored(to_reopen)
        async with self._changing:
            shown, newest = self.view, first.chat.conversation.updated
            stay = stay or shown is not first  # quick keys have gone to another chat already
            open_ids = {view.chat.conversation.id for view in self.views}
            for left in left_open:
                if left.id in open_ids:
                    continue
                if left.stored:
                    view = await self._add(await self._conversation(left.id))
                    await view.outbox.restore()
                else:  # only a draft, which may take the place of an empty first chat
                    view = first
                    if first.chat.conversation.turns or first.outbox.draft:
                        view = await self._add(await self._conversation(None))
                    await view.outbox.restore(left.id)
                    with reporting(view.notify_user):
                        move_to_project(view.chat, left.project)
                if left.updated > newest and not stay:
                    shown, newest = view, left.updated
            self.show_chat(shown)
            if about_the_rest:
                shown.tell(about_the_rest, "warning")

    async def _conversation(self, conversation_id: str | None) -> Conversation:
        if not conversation_id:
            return next_conversation(self.workspace, self.view.chat.conversation)
        return await asyncio.to_thread(open_conversation, self.workspace, conversation_id, {})

    def _new_view(self, mode: str, conversation: Conversation) -> ChatView:
        if not self.views:
            self.graphics.start()
        view = ChatView(self, mode, self.workspace, conversation)
        self.views.append(view)
        return view

    async def _add(self, conversation: Conversation) -> ChatView:
        mode = f"chat-{next(self._modes_made)}"
        self.view.presenter.hide()
        self.add_mode(mode, lambda: self._new_view(mode, conversation))
        self.switch_mode(mode)
        self._show_tabs()
        await self.view.mounted.wait()
        return self.view

    async def _remove(self, view: ChatView) -> None:
        view.chat.listeners.clear()
        await view.outbox.close()
        view.outbox.put_down()
        self.views.remove(view)
        for dialog in view.dialogs:
            dialog.close()
        self.remove_mode(view.mode)
        self._show_tabs()

    def _pictures_changed(self) -> None:
        for view in self.views:
            view.presenter.fill_soon()
            for dialog in view.dialogs:
                if dialog.mounted.is_set():
                    dialog.pictures_changed()

    def _catch_up(self) -> None:
        if not self.view.chat.busy:
            self.view.spawn(self.view.chat.catch_up())

    def _show_tabs(self) -> None:
        """The clock runs only while a chat is working, so that an idle program uses no CPU."""
        shown = self.view
        tabs = [view.presenter.tab for view in self.views]
        shown.panes.tabs.show(tabs, self.views.index(shown))
        self.window.set_title(shown.chat.conversation.title)
        working = any(tab.state == "working" for tab in tabs)
        if working and not self._ticker:
            self._ticker = self.set_interval(_TICK, self._tick)
        elif self._ticker and not working:
            self._ticker.stop()
            self._ticker = None

    def _tick(self) -> None:
        self.view.presenter.tick()
        self._show_tabs()
