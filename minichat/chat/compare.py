"""The last prompt, answered in two or three ways at once."""

import asyncio

from msgspec import Struct

from minichat.chat.chat import Chat
from minichat.chat.choices import from_word
from minichat.config.route import Route
from minichat.config.settings import Choices
from minichat.core.errors import UsageError
from minichat.core.turns import Turn


class Lane(Struct):
    label: str
    choices: Choices
    route: Route
    first: Turn
    task: "asyncio.Task[Turn] | None" = None


class Comparison:
    def __init__(self, chat: Chat, words: list[str]) -> None:
        if len(words) not in (2, 3):
            raise UsageError("Name two or three efforts, protocols or models: /compare low max")
        self._chat, prompt = chat, chat.prompt_to_answer()
        self._tip = chat.conversation.tip
        self.lanes = []
        self._picked: Lane | None = None
        for word in words:
            choices = from_word(chat, word)
            first = Turn("assistant", parent=prompt.id)
            self.lanes.append(Lane(word, choices, chat.checked(choices), first))
        chat.start(self._run())

    def turns(self, lane: Lane) -> list[Turn]:
        conversation = self._chat.conversation
        if lane.first.id not in conversation.turns:
            return []
        branch = conversation.branch(conversation.newest_leaf(lane.first.id))
        return branch[len(conversation.branch(lane.first.parent)) :]

    def pick(self, lane: Lane) -> None:
        """Go on with this answer and its settings. The others stop, and stay as branches."""
        self._picked = lane
        self._stop_others(lane)
        if self.turns(lane):
            self._chat.go_to(lane.first.id)
        self._chat.choose(**lane.choices)

    def abandon(self) -> None:
        """Go back to where the chat was. What came stays as branches."""
        self._stop_others(None)
        if self._tip and self._chat.conversation.turns[self._tip].role != "user":
            self._chat.go_to(self._tip)

    def _stop_others(self, lane: Lane | None) -> None:
        for other in self.lanes:
            if other is not lane and other.task:
                other.task.cancel()

    async def _run(self) -> Turn | None:
        async with asyncio.TaskGroup() as group:
            for lane in self.lanes:
                answer = self._chat.answer(lane.first, lane.route, follow=lane is self.lanes[0])
                lane.task = group.create_task(answer)
        if self._picked and self._picked.task and not self._picked.task.cancelled():
            return self._picked.task.result()
        return None  # with no pick, there is no telling which answer a queued message is about
