"""The terminal window: its title, and a ring when the user is looking elsewhere."""

from typing import TYPE_CHECKING

from minichat.core.events import Changed, Ended, Event, Started
from minichat.core.text import one_line

if TYPE_CHECKING:
    from minichat.ui.app import ChatApp

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_LONG_REPLY = 5.0


class Window:
    def __init__(self, app: "ChatApp") -> None:
        self._app, self._title = app, ""

    def show(self, event: Event) -> None:
        if isinstance(event, Changed | Started):
            title = " · ".join(
                filter(None, (one_line(self._app.chat.conversation.title), "minichat"))
            )
            if title != self._title:
                if not self._title:
                    self._app.write_terminal(SAVE_TITLE)
                self._app.write_terminal(f"\x1b]2;{title}\x07")
                self._title = title
        if (
            isinstance(event, Ended)
            and event.turn.timing.total >= _LONG_REPLY
            and not event.turn.calls
        ):
            self.ring("the reply has ended")

    def ring(self, news: str) -> None:
        if not self._app.app_focus and self._app.workspace.settings.preferences.notify:
            self._app.write_terminal(f"\x1b]9;minichat: {news}\x07\a")
