"""Messages that Enter was pressed on, which go to the chat one after another."""

import asyncio
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from minichat.chat.chat import Answerer, Chat
from minichat.chat.conversions import Job, has_failed
from minichat.config.route import Route
from minichat.core.draft import Draft
from minichat.core.events import Changed
from minichat.core.parts import Part


class Sending(Struct, frozen=True):
    """How a command sends the draft that it stands in front of.

    The command stays in the text until then, so that a message which comes back is whole.
    """

    command_length: int = 0
    answerer: Answerer | None = None
    routes: tuple[Route, ...] = ()  # that the answerer will use


PLAINLY = Sending()


class Queued(Struct):
    """A draft that Enter was pressed on. Its files may still be converting."""

    draft: Draft
    jobs: list[Job] = []
    how: Sending = PLAINLY


class SendQueue:
    """Sends each message once its files are ready and the answer before it has ended well."""

    def __init__(
        self,
        chat: Chat,
        *,
        with_files: Callable[[Draft, list[Job]], Draft],
        on_saved: Callable[[], None],
        on_ended: Callable[[list[Queued], "asyncio.Task[None]"], None],
    ) -> None:
        """`on_ended` gets the messages that were not sent, and the task that may say why."""
        self._chat = chat
        self._with_files = with_files
        self._on_saved = on_saved
        self._on_ended = on_ended
        self.waiting: list[Queued] = []
        self.sending: Queued | None = None  # no longer waiting, and not yet saved as a prompt
        self.task: asyncio.Task[None] | None = None

    @property
    def unsent(self) -> list[Queued]:
        if self.sending:
            return [self.sending, *self.waiting]
        return list(self.waiting)

    def add(self, message: Queued) -> None:
        self.waiting.append(message)
        if not self.task:
            self.task = asyncio.create_task(self._send_all())
            self.task.add_done_callback(self._ended)

    def remove(self, message: Queued) -> None:
        self.waiting = [other for other in self.waiting if other is not message]

    def cancel(self) -> bool:
        """False if there was nothing to cancel."""
        return bool(self.task and self.task.cancel())

    async def _send_all(self) -> None:
        chat = self._chat
        after = ""  # a queued message follows the answer that it waited for, wherever the tip is
        while self.waiting:
            if chat.busy:
                last = await chat.idle()
                if not last or last.status != "complete":
                    return  # the user should look first, so the queue goes back to the composer
                after = last.id
            if not self.waiting:
                return  # the user took the messages back meanwhile
            message = self.sending = self.waiting.pop(0)
            chat.emit(Changed())
            for job in message.jobs:
                await asyncio.wait([job])
                if has_failed(job):
                    return
            await chat.idle()  # the user may have asked again while the files converted
            draft = self._with_files(message.draft, message.jobs)
            chat.mark("by_ask", value=False)  # a run of `ask` becomes a chat here
            last = await chat.ask(
                _parts(draft, message.how),
                after=after,
                replaces=draft.replaces,
                on_saved=self._saved,
                answerer=message.how.answerer,
                routes=message.how.routes,
            )
            if self.sending:
                return  # it was stopped before the prompt was saved
            ended_well = last and last.status == "complete"
            # If the chat is busy, the user has asked again, and the next round waits for that.
            if not (ended_well or chat.busy):
                return
            after = last.id if last else ""

    def _saved(self) -> None:
        self.sending = None
        self._on_saved()

    def _ended(self, task: "asyncio.Task[None]") -> None:
        unsent = self.unsent
        self.task = None
        self.sending = None
        self._on_ended(unsent, task)


def _parts(draft: Draft, how: Sending) -> tuple[Part, ...]:
    """What is sent of a draft: neither the command ahead of it, nor the secrets in its URLs."""
    text = draft.text[how.command_length :]
    if "://" in text:
        from minichat.attach.sources.mentions import without_url_secrets

        text = without_url_secrets(text)
    return tuple(replace(draft, text=text).parts())
