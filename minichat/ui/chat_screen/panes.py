"""The panes of one chat: where they stand, how tall they are, and which has the keys."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from minichat.ui.widgets import sidebar
from minichat.ui.widgets.bars import Status, Tabs
from minichat.ui.widgets.composer import Composer
from minichat.ui.widgets.composer_border import ComposerBorder
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.reasoning import ReasoningHeading, ReasoningPane
from minichat.ui.widgets.transcript import TranscriptPane
from minichat.ui.widgets.tray import Tray, TrayContent

_ROOM_FOR_SIDEBAR, _ROOM_BESIDE = 110, 170  # columns
_ROOM_FOR_REASONING, _ROOM_FOR_GAP, _ROOM_WITHIN_ANSWERS = 15, 20, 30  # rows


class Panes:
    """Owns the layout and the focus. It knows nothing of the chat that fills the panes."""

    def __init__(
        self,
        screen: Screen[None],
        composer: Composer,
        parameters: sidebar.Sidebar,
        on_rearrange: Callable[[], None],
    ) -> None:
        """`on_rearrange` is called when the sizes or the focus have changed.

        A message would come too late: the very next key may be for a sidebar that it has to fill.
        """
        self.screen = screen
        self._rearranged = on_rearrange
        self.tabs = Tabs()
        self.transcript = TranscriptPane()
        self.reasoning_heading = ReasoningHeading()
        self.reasoning = ReasoningPane()
        self.tray = Tray()
        self.composer = composer
        self.composer.add_class("has-keys")
        self.composer_border = ComposerBorder()
        self.sidebar = parameters
        self.status = Status()
        self.focus_on: Widget = self.composer
        self.wants_sidebar: bool | None = None  # until the user says, the width decides
        self.wants_reasoning: bool | None = None  # until the user says, the answer folds it
        self.reasoning_is_full = False
        self.answer_has_begun = False  # the one whose reasoning is shown
        self._reasoning_may_grow = True
        thoughts = Vertical(self.reasoning_heading, self.reasoning, id="thoughts")
        self._reading = Container(self.transcript, thoughts, id="reading")

    @property
    def reasoning_is_open(self) -> bool:
        if self.reasoning_is_full or self.reasoning.has_match:
            return True
        if self.wants_reasoning is not None:
            return self.wants_reasoning
        is_being_read = self.focus_on is self.reasoning or bool(self.reasoning.selection)
        return is_being_read or not self.answer_has_begun

    @property
    def _size(self) -> Size:
        return self.screen.app.size

    @property
    def reading_height(self) -> int:
        """Under the tabs, and above the tray and an empty composer."""
        return self._size.height - 6 - self.tray.height

    @property
    def is_short(self) -> bool:
        return self._size.height < _ROOM_WITHIN_ANSWERS

    @property
    def _shows_sidebar(self) -> bool:
        if self.wants_sidebar is None:
            return self._size.width >= _ROOM_FOR_SIDEBAR
        return self.wants_sidebar

    @property
    def column_width(self) -> int:
        return self._size.width - (sidebar.WIDTH if self.sidebar.display else 0)

    @property
    def pane(self) -> Pane:
        """The one that reading keys act on."""
        reading = self.focus_on is self.reasoning or self.reasoning_is_full
        return self.reasoning if reading else self.transcript

    def compose(self) -> ComposeResult:
        self.sidebar.styles.width = sidebar.WIDTH
        self.sidebar.display = self._shows_sidebar
        self.reasoning.display = self.reasoning_heading.display = False
        yield self.tabs
        yield Vertical(self._reading, self.tray, self.composer, self.composer_border)
        yield self.sidebar
        yield self.status

    def arrange(self) -> None:
        self.sidebar.display = self._shows_sidebar
        self.transcript.display = not self.reasoning_is_full
        self._reading.set_class(self.reasoning_is_full, "full")
        self.fit_reasoning()
        if not self.focus_on.display:
            self.move_focus(self.composer)
        self._rearranged()

    def move_focus(self, widget: Widget) -> None:
        if widget is self.focus_on:
            return
        self.focus_on = widget
        self.screen.set_focus(widget if widget is self.composer else None)
        self.composer.set_class(widget is self.composer, "has-keys")
        self.transcript.show_focus(has_keys=widget is self.transcript)
        self.sidebar.show_focus(has_keys=widget is self.sidebar)
        self.fit_reasoning()
        self._rearranged()

    def focus_next_pane(self) -> None:
        panes = self.composer, self.transcript, self.reasoning, self.sidebar
        order: list[Widget] = [pane for pane in panes if pane.display]
        self.move_focus(order[(order.index(self.focus_on) + 1) % len(order)])

    def show_tray(self, content: TrayContent) -> None:
        height = self._size.height
        earlier = self.tray.height
        picture_height = max(min(height // 7, 5), 1)
        self.tray.show(content, self.column_width, picture_height, gap=height >= _ROOM_FOR_GAP)
        if self.tray.height != earlier:
            self.fit_reasoning()

    def show_sidebar(self, *, shown: bool) -> None:
        self.wants_sidebar = shown
        self.arrange()
        if shown:
            self.move_focus(self.sidebar)

    def toggle_reasoning(self) -> None:
        """Once opened it stays open. Closed where it would fold anyway, it is left to do so."""
        opens = not self.reasoning_is_open
        self.wants_reasoning = opens
        if not opens and self.answer_has_begun:
            self.wants_reasoning = None
        self.reasoning_is_full = self.reasoning.has_match = False
        if not opens:
            self.reasoning.unselect()
            if self.focus_on is self.reasoning:
                self.move_focus(self.composer)
        self.arrange()

    def reasoning_grew(self) -> None:
        self.reasoning.grew()
        if self._reasoning_may_grow:
            self.fit_reasoning()

    def fit_reasoning(self) -> None:
        """Below the transcript and as tall as its text, or beside it if it needs a column."""
        pane = self.reasoning
        has_focus = self.focus_on is pane
        was_shown = pane.display
        is_open = self.reasoning_is_open and pane.has_text
        self.reasoning_heading.display = is_open or self.reasoning_is_full
        self.reasoning_heading.show_focus(has_focus=has_focus)
        room = self._size.height - self.tray.height
        most = room // 5 if room >= _ROOM_FOR_REASONING else 0
        needed = pane.rows_needed(self.column_width, most + 1) if is_open else 0
        # Only when asked for, or the transcript would rewrap twice at every reply.
        may_be_beside = self.wants_reasoning and self._size.width >= _ROOM_BESIDE
        beside = bool(may_be_beside) and needed > most and not self.reasoning_is_full
        self._reading.set_class(beside, "beside")
        self.reasoning_heading.is_apart = beside or self.reasoning_is_full
        if self.reasoning_is_full or beside:
            pane.display = True
            pane.styles.height = "1fr"
            self._reasoning_may_grow = False
            return
        shown = is_open and most > 0
        self._reasoning_may_grow = not pane.has_text or (shown and needed <= most)
        pane.display = shown
        pane.styles.height = min(needed, most)
        if shown != was_shown:
            self._rearranged()  # the hints offer to open it
        if has_focus and not shown:
            self.move_focus(self.transcript if self.reasoning_is_open else self.composer)
