"""One prompt, answered in two or three ways at once."""

import asyncio
import re

from msgspec import Struct
from msgspec.structs import replace

from minichat.chat.chat import Chat
from minichat.chat.choices import from_word
from minichat.config.providers_and_models import family_of
from minichat.config.route import Route
from minichat.config.settings import Choices
from minichat.core.errors import UsageError
from minichat.core.language import joined
from minichat.core.turns import Turn
from minichat.wording.models import model_label

# The command, two words, perhaps a third, and a group that matches if the third ends its line.
_COMMAND = re.compile(r"/\S+\s+(\S+)\s+(\S+)(?:[ \t]+(\S+)([ \t]*$)?)?", re.MULTILINE)
_LIKE_A_NAME = re.compile(r"[\w.+/:@-]+", re.ASCII)


def read_command(chat: Chat, text: str) -> tuple[list[str], int]:
    """The lanes that `/compare …` names, and where in the text its message begins.

    A third word names a lane if it is a known choice. So does a name that ends the line: a slip
    there should be refused, and not sent.
    """
    found = _COMMAND.match(text)
    if not found:
        raise UsageError("Name two or three efforts, protocols or models: /compare low max")
    third = found[3]
    ends_line = found[4] is not None
    count = 2
    if third and _looks_like_a_choice(third) and (ends_line or _is_known(chat, third)):
        count = 3
    message = text[found.end(count) :].lstrip()
    return list(found.groups()[:count]), len(text) - len(message)


def _looks_like_a_choice(word: str) -> bool:
    starts_a_sentence = word.istitle() and word.isalpha()  # "High tide is when?"
    return bool(_LIKE_A_NAME.fullmatch(word)) and not starts_a_sentence


def _is_known(chat: Chat, word: str) -> bool:
    try:
        choices = from_word(chat, word)
    except UsageError:
        return False
    model = choices.get("model", "")
    if "provider" in choices:  # "local laws…" or "flash floods…" must not reach another host
        return "+" in word or word.lower() == model.lower()
    return not model or model in chat.route.provider.models or family_of(model).known


class Lane(Struct):
    """One of the answers, and the choices that it is asked with."""

    label: str
    choices: Choices
    route: Route
    first: Turn
    task: "asyncio.Task[Turn] | None" = None


class Comparison:
    def __init__(self, chat: Chat, words: list[str]) -> None:
        """Raises if one of the lanes can't be used. Nothing is asked until `run`."""
        self._chat = chat
        self._tip: str | None = None
        self.lanes = []
        self._picked: Lane | None = None
        for word in words:
            choices = from_word(chat, word)
            self.lanes.append(Lane(word, choices, chat.checked(choices), first=Turn("assistant")))
        if any(lane.route.params.provider != chat.route.params.provider for lane in self.lanes):
            for lane in self.lanes:
                if lane.label.lower() == lane.route.params.provider:
                    lane.label = model_label(lane.route.params.model)
                lane.label = joined(" · ", [lane.label, lane.route.provider.label])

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

    async def run(self, prompt: Turn) -> Turn | None:
        self._tip = self._chat.conversation.tip
        async with asyncio.TaskGroup() as group:
            for lane in self.lanes:
                lane.first = replace(lane.first, parent=prompt.id)
                answer = self._chat.answer(lane.first, lane.route, follow=lane is self.lanes[0])
                lane.task = group.create_task(answer)
        if self._picked and self._picked.task and not self._picked.task.cancelled():
            return self._picked.task.result()
        return None  # with no pick, there is no telling which answer a queued message is about
