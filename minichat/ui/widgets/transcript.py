"""The conversation pane, and which of its messages is selected."""

from collections.abc import Callable, Sequence
from itertools import groupby

from textual import events
from textual.message import Message

from minichat.core.errors import UsageError
from minichat.core.parts import Attachment
from minichat.render.buttons import action_at
from minichat.render.rows import Row
from minichat.render.sections import Section
from minichat.render.selection import Point, marked
from minichat.render.transcript.attachments import Gallery, file_at
from minichat.render.transcript.branch import TurnGroup
from minichat.render.transcript.citations import Citations, Link
from minichat.render.viewport import START, Place
from minichat.ui.widgets.pane import Pane


class TranscriptPane(Pane):
    class Selected(Message):
        """Another message is selected."""

    class ButtonClicked(Message):
        """One that acts on the selected message."""

        def __init__(self, action_id: str, argument: str) -> None:
            super().__init__()
            self.action_id = action_id
            self.argument = argument

    class FoldClicked(Message):
        def __init__(self, key: str) -> None:
            super().__init__()
            self.key = key

    class FileClicked(Message):
        """A picture or its name, a time in a video, or a page of a PDF."""

        def __init__(self, file: Attachment, time: float = 0) -> None:
            super().__init__()
            self.file = file
            self.time = time

    def __init__(self) -> None:
        super().__init__()
        self.citations = Citations(self.viewport, [])
        self.messages: list[TurnGroup] = []
        self.selected = ""  # a message's first turn; none means the latest
        # Asked for only by a find, so that no reasoning is laid out before it is needed.
        self.thoughts_of: Callable[[TurnGroup], Sequence[Section]] = lambda _: ()
        self._has_keys = False

    @property
    def current(self) -> TurnGroup:
        if not self.messages:
            raise UsageError("The conversation is empty. Send a message first.")
        return self.messages[self._index()]

    @property
    def current_answer(self) -> TurnGroup:
        """The selected answer, or the one to the selected prompt."""
        near = self.messages[self._index() :][:2]
        return next((message for message in near if message[0].role != "user"), [])

    @property
    def selected_link(self) -> Link | None:
        if not self.selection:
            return None
        line = next(self.viewport.forward(self.selection.start.place), None)
        if not line:
            return None
        links = self.citations.in_row(*line)
        return next((link for link in links if link.selection == self.selection), None)

    def files_near(self) -> list[Attachment]:
        """The selected message's, then those of the messages before it and after it."""
        after = self._index() + 1
        messages = [*reversed(self.messages[:after]), *self.messages[after:]]
        return [file for message in messages for turn in message for file in turn.attachments]

    def step_link(self, step: int) -> bool:
        """Select the next or previous cited time, going round at the ends. False with none."""
        links = list(self.citations.all())[::step]
        if not links:
            return False
        if self.selection:
            here = self.selection.start
        else:
            here = Point(self.start_of(self.current) or START, -1)
        starts = ((link, link.selection.start) for link in links)
        beyond = (link for link, start in starts if start != here and (start > here) == (step > 0))
        self.selection = next(beyond, links[0]).selection
        place = self.selection.start.place
        self._bring_into_view(place)
        self.select(self.viewport.sections[place.section].owner, reveal=False)
        return True

    def show_messages(self, messages: list[TurnGroup], sections: Sequence[Section]) -> None:
        self.messages = messages
        self.citations = Citations(self.viewport, messages)
        self.show(sections)
        self._mark()

    def show_focus(self, *, has_keys: bool) -> None:
        self._has_keys = has_keys
        self._mark()

    def _mark(self) -> None:
        self.marked_owner = self.current[0].id if self._has_keys and self.messages else ""
        self.update()

    def select(self, turn_id: str, *, reveal: bool = True) -> None:
        message = next((m for m in self.messages if any(turn.id == turn_id for turn in m)), None)
        self.selected = ""
        if message and message is not self.messages[-1]:
            self.selected = message[0].id
        start = self.start_of(message) if message and reveal else None
        if start:
            shown = [place for place, _ in self.viewport.visible()]
            if start not in shown[: max(len(shown) - 3, 1)]:
                self.go(start, above=1)
        self._mark()
        self.post_message(self.Selected())

    def start_of(self, message: TurnGroup) -> Place | None:
        owners = (section.owner for section in self.viewport.sections)
        return next(
            (Place(n, 0, 0) for n, owner in enumerate(owners) if owner == message[0].id), None
        )

    def step(self, step: int) -> None:
        if self.messages:
            index = min(max(self._index() + step, 0), len(self.messages) - 1)
            self.select(self.messages[index][0].id)

    def folds(self) -> set[str]:
        """What can be opened in the selected message."""
        owner = self.current[0].id
        targets = {each.target for each in self.viewport.sections if each.owner == owner}
        return targets - {""}

    def stay(self) -> None:
        """Stop following the end, so that what is in view stays there."""
        visible = self.viewport.visible()
        if visible:
            top, _ = visible[0]
            self.viewport.go(top)

    def find_next(self, step: int) -> None:
        super().find_next(step)
        if self.finder and self.finder.found:
            section = self.finder.found.section
            self.select(section.owner, reveal=section not in self.viewport.sections)

    def searched(self) -> Sequence[Section]:
        """Each message, and then its reasoning."""
        messages = {message[0].id: message for message in self.messages}
        sections: list[Section] = []
        for owner, shown in groupby(self.viewport.sections, lambda section: section.owner):
            sections += shown
            if owner in messages:
                sections += self.thoughts_of(messages[owner])
        return sections

    def clicked(self, section: Section, event: events.Click) -> None:
        self.select(section.owner, reveal=False)
        _, row = self._point(event)
        action = action_at(row, event.x - len(self.margin))
        if action:
            self.post_message(self.ButtonClicked(*action))
        elif section.target:
            self.post_message(self.FoldClicked(section.target))
        else:
            self._open_at(section, event)

    def _open_at(self, section: Section, event: events.Click) -> None:
        point, row = self._point(event)
        number = file_at(row, event.x - len(self.margin))
        if isinstance(section, Gallery) and number is not None:
            self.post_message(self.FileClicked(section.files[number]))
        for link in self.citations.in_row(point.place, row):
            if link.selection.start <= point < link.selection.end:
                self.post_message(self.FileClicked(link.file, link.moment.start))

    def _has_marks(self) -> bool:
        has_links = any(self.citations.in_row(place, row) for place, row in self.lines)
        return has_links or super()._has_marks()

    def _decorated(self, place: Place, row: Row) -> Row:
        for link in self.citations.in_row(place, row):
            row = marked(row, link.selection.start.offset, link.selection.end.offset, "link")
        return super()._decorated(place, row)

    def _index(self) -> int:
        if self.selected:
            for index, message in enumerate(self.messages):
                if message[0].id == self.selected:
                    return index
        return len(self.messages) - 1
