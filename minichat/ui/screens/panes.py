"""The panes of one chat: where they stand, how tall they are, and which has the keys."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen
from textual.widget import Widget

from minichat.ui.widgets import sidebar
from minichat.ui.widgets.bars import Status, Tabs, Title
from minichat.ui.widgets.composer import Composer
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.reasoning import Reasoning, ReasoningHeading
from minichat.ui.widgets.transcript import Transcript
from minichat.ui.widgets.tray import Tray, TrayContent

_ROOM_FOR_SIDEBAR = 110  # columns
_ROOM_FOR_REASONING, _ROOM_FOR_GAP = 15, 20  # rows


class Panes(Screen[None], inherit_bindings=False):
    """Owns the layout and the focus. It knows nothing of the chat that fills the panes."""

    AUTO_FOCUS = "Composer"
    ALLOW_SELECT = False

    def __init__(self, composer: Composer, parameters: sidebar.Sidebar) -> None:
        super().__init__()
        self.tabs, self.heading, self.status, self.tray = Tabs(), Title(), Status(), Tray()
        self.transcript, self.composer, self.sidebar = Transcript(), composer, parameters
        self.reasoning, self.reasoning_heading = Reasoning(), ReasoningHeading()
        self.focus_on: Widget = self.composer
        self.wants_sidebar: bool | None = None  # until the user says, the width decides
        self.reasoning_is_open, self.reasoning_is_full = True, False
        self._reasoning_may_grow = True

    @property
    def column_width(self) -> int:
        return self.app.size.width - (sidebar.WIDTH if self.sidebar.display else 0)

    @property
    def pane(self) -> Pane:
        """The one that reading keys act on."""
        reading = self.focus_on is self.reasoning or self.reasoning_is_full
        return self.reasoning if reading else self.transcript

    def compose(self) -> ComposeResult:
        self.sidebar.styles.width = sidebar.WIDTH
        self.sidebar.display = self.app.size.width >= _ROOM_FOR_SIDEBAR
        self.reasoning.display = self.reasoning_heading.display = False
        reading = self.heading, self.transcript, self.reasoning_heading, self.reasoning
        yield self.tabs
        yield Vertical(*reading, self.tray, self.composer)
        yield self.sidebar
        yield self.status

    def on_resize(self) -> None:
        self.arrange_panes()

    def on_descendant_focus(self) -> None:
        if self.focused is self.composer and self.focus_on is not self.composer:
            self.move_focus(self.composer)

    def rearranged(self) -> None:
        """The sizes or the focus have changed. A subclass shows what depends on them."""

    def arrange_panes(self) -> None:
        roomy = self.app.size.width >= _ROOM_FOR_SIDEBAR
        self.sidebar.display = roomy if self.wants_sidebar is None else self.wants_sidebar
        self.transcript.display = not self.reasoning_is_full
        self.fit_reasoning()
        if not self.focus_on.display:
            self.move_focus(self.composer)
        self.rearranged()

    def move_focus(self, widget: Widget) -> None:
        if widget is self.focus_on:
            return
        self.focus_on = widget
        self.set_focus(widget if widget is self.composer else None)
        self.transcript.show_focus(widget is self.transcript)
        self.sidebar.show_focus(widget is self.sidebar)
        self.fit_reasoning()
        self.rearranged()

    def focus_next_pane(self) -> None:
        panes = self.composer, self.transcript, self.reasoning, self.sidebar
        order: list[Widget] = [pane for pane in panes if pane.display]
        self.move_focus(order[(order.index(self.focus_on) + 1) % len(order)])

    def show_tray(self, content: TrayContent) -> None:
        height, earlier = self.app.size.height, self.tray.height
        gap = self.reasoning.display and height >= _ROOM_FOR_GAP
        self.tray.show(content, self.column_width, max(min(height // 7, 5), 1), gap)
        if self.tray.height != earlier:
            self.fit_reasoning()

    def reasoning_grew(self) -> None:
        self.reasoning.grew()
        if self._reasoning_may_grow:
            self.fit_reasoning()

    def fit_reasoning(self) -> None:
        """As tall as its text, up to a fifth of the screen: the answer has the room."""
        pane, has_focus = self.reasoning, self.focus_on is self.reasoning
        self.reasoning_heading.display = pane.has_text or self.reasoning_is_full
        self.reasoning_heading.show_state(self.reasoning_is_open, has_focus)
        if self.reasoning_is_full:
            pane.display, pane.styles.height = True, "1fr"
            return
        room = self.app.size.height - self.tray.height
        most = room // 5 if room >= _ROOM_FOR_REASONING else 0
        shown = self.reasoning_is_open and pane.has_text and most > 0
        height = pane.rows_needed(self.column_width, most) if shown else 0
        self._reasoning_may_grow = not pane.has_text or (shown and height < most)
        pane.set_height(most if shown and has_focus else height)
        if has_focus and not shown:
            self.move_focus(self.transcript if self.reasoning_is_open else self.composer)
