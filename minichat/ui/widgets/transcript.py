"""The conversation pane, and which of its messages is selected."""

from textual import events

from minichat.core.errors import UsageError
from minichat.render.layout import hints
from minichat.render.sections import Section
from minichat.render.transcript import Message, messages_of
from minichat.render.turns import note
from minichat.render.viewport import Place
from minichat.ui.widgets.pane import Pane
from minichat.ui.widgets.welcome import welcome


class Transcript(Pane):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[Message] = []
        self.selected = ""  # a message's first turn; none means the latest

    @property
    def current(self) -> Message:
        if not self.messages:
            raise UsageError("The conversation is empty. Send a message first.")
        return self.messages[self._index()]

    @property
    def current_answer(self) -> Message:
        """The selected answer, or the one to the selected prompt."""
        near = self.messages[self._index() :][:2]
        return next((message for message in near if message[0].role != "user"), [])

    def sync(self) -> None:
        app = self.chat_app
        self.messages = messages_of(app.chat.branch)
        sections = app.views.transcript(self.messages, app.chat.busy) or welcome(app)
        if self.messages and (remedy := app.remedy()):
            sections.append(note(hints([(app.keymap.label("remedy"), remedy.label)]), "accent"))
        self.show(sections)
        self.mark()

    def mark(self) -> None:
        reading = self.chat_app.main.focus_on is self
        self.marked_owner = self.current[0].id if reading and self.messages else ""
        self.update()

    def select(self, turn_id: str, reveal: bool = True) -> None:
        message = next((m for m in self.messages if any(turn.id == turn_id for turn in m)), None)
        self.selected = message[0].id if message and message is not self.messages[-1] else ""
        if message and reveal and (start := self.start_of(message)):
            shown = [place for place, _ in self.viewport.visible()]
            if start not in shown[: max(len(shown) - 3, 1)]:
                self.go(start, above=1)
        self.mark()
        self.chat_app.main.reasoning.sync()

    def start_of(self, message: Message) -> Place | None:
        owners = (section.owner for section in self.viewport.sections)
        return next(
            (Place(n, 0, 0) for n, owner in enumerate(owners) if owner == message[0].id), None
        )

    def step(self, step: int) -> None:
        if self.messages:
            index = min(max(self._index() + step, 0), len(self.messages) - 1)
            self.select(self.messages[index][0].id)

    def step_branch(self, step: int) -> None:
        self.select(self.chat_app.chat.step_branch(self.current[0].id, step))

    def folds(self) -> set[str]:
        """What can be opened in the selected message."""
        owner = self.current[0].id
        return {each.target for each in self.viewport.sections if each.owner == owner} - {
            "",
            "branch",
        }

    def toggle(self, keys: set[str]) -> None:
        opened = self.chat_app.views.opened
        if keys <= opened:
            opened.difference_update(keys)
        else:
            opened.update(keys)
        if lines := self.viewport.visible():
            self.viewport.go(lines[0][0])
        self.sync()

    def find_next(self, step: int) -> None:
        super().find_next(step)
        if self.finder and (match := self.finder.current):
            self.select(self.viewport.sections[match.start.place.section].owner, reveal=False)

    def clicked(self, section: Section, event: events.Click) -> None:
        self.select(section.owner, reveal=False)
        from_right = self.outer_size.width - len(self.margin) - event.x
        if section.target == "branch":
            if from_right <= 9:
                self.step_branch(1 if from_right <= 4 else -1)
        elif section.target:
            self.toggle({section.target})

    def _index(self) -> int:
        places = (n for n, message in enumerate(self.messages) if message[0].id == self.selected)
        return next(places, len(self.messages) - 1) if self.selected else len(self.messages) - 1
