"""The terminal window: its title, and a ring when the user is looking elsewhere."""

from minichat.core.events import Ended, Event
from minichat.core.language import tr
from minichat.core.text import one_line
from minichat.ui.base_app import BaseApp

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_LONG_REPLY = 5.0


class Window:
    def __init__(self, app: BaseApp, *, rings: bool) -> None:
        self._app = app
        self._rings = rings
        self._title = ""
        self._asking: set[str] = set()  # the chats that wait for an approval

    def set_title(self, chat_title: str) -> None:
        title = " · ".join(filter(None, (one_line(chat_title), "minichat")))
        if title == self._title:
            return
        if not self._title:
            self._app.write_terminal(SAVE_TITLE)
        self._app.write_terminal(f"\x1b]2;{title}\x07")
        self._title = title

    def hear(self, event: Event, chat: str, *, needs_approval: bool) -> None:
        if not needs_approval:
            self._asking.discard(chat)
        elif chat not in self._asking:
            self._asking.add(chat)
            self._ring(tr("a tool needs your approval"))
        if isinstance(event, Ended):
            turn = event.turn
            goes_on = turn.calls or (turn.paused and turn.status == "complete")
            if turn.timing.total >= _LONG_REPLY and not goes_on:
                self._ring(tr("the reply has ended"))

    def _ring(self, news: str) -> None:
        if self._rings and not self._app.app_focus:
            self._app.write_terminal(f"\x1b]9;minichat: {news}\x07\a")
