"""Messages that are not yet sent: the draft and the queue. They go along to the next chat."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from minichat.chat.composing.conversions import Job, convert, start
from minichat.chat.saver import Saver
from minichat.chat.workspace import Workspace
from minichat.config.route import Route
from minichat.core.draft import Draft, Paste, is_long
from minichat.core.errors import MinichatError, UsageError
from minichat.core.events import Changed, Notice
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.core.text import printable, short_size, well_formed
from minichat.core.turns import Turn
from minichat.store import drafts

if TYPE_CHECKING:
    from minichat.media.reading import Target
    from minichat.media.source import Source

TEXT_LIMIT = 16_000_000  # characters of one paste or of stdin: four times the largest window
_SAVE_AFTER = 0.3


class Queued(Struct):
    """A draft that Enter was pressed on. Its files may still be converting."""

    draft: Draft
    jobs: list[Job] = []


class Outbox:
    def __init__(self, workspace: Workspace, saver: Saver) -> None:
        self._workspace, self._saver = workspace, saver
        self.draft = Draft()
        self.jobs: list[Job] = []
        self.queue: list[Queued] = []
        self.sending: Queued | None = None
        self.cleared: list[tuple[float, Draft]] = []
        self._set_aside = Draft()  # what was being typed before an edit began
        self.keeps_draft = True
        self._timer: asyncio.TimerHandle | None = None

    def move_to(self, saver: Saver) -> None:
        """Belong to another conversation from now on."""
        self._saver.write(drafts.save, self._saver.conversation.id, Draft())
        self._saver, self.cleared = saver, []
        self.draft = replace(self.draft, replaces="")
        self.save()

    async def restore(self) -> None:
        """Bring back what was being typed when minichat last ended."""
        conversation = self._saver.conversation
        if left := await self._workspace.stored(drafts.adopt, conversation.id):
            known = left.replaces in conversation.turns
            self.put((left if known else replace(left, replaces="")) + self.draft)

    def type(self, text: str, cursor: int) -> None:
        if text != self.draft.text:
            self.draft = self.draft.edited(text, cursor)
            self._save_soon()

    def put(self, draft: Draft) -> None:
        self.draft = draft
        self._save_soon()
        self._workspace.emit(Changed())

    def set_text(self, text: str) -> None:
        """Other text beside the same chips. What was typed stays in the history."""
        self._remember(Draft(self.draft.text))
        self.put(replace(self.draft, text=text, mentions=()))

    def clear(self) -> None:
        self._remember(self.draft)
        self._start_afresh()

    def edit(self, prompt: Turn) -> None:
        self._remember(self.draft)
        if not self.draft.replaces:
            self._set_aside = self.draft
        self.put(replace(Draft.of(prompt), replaces=prompt.id))

    def paste(self, text: str, route: Route) -> str:
        """Returns what the composer should insert: nothing for a drop, or for a paste that is
        long or holds control characters, which becomes a chip."""
        from minichat.media.paths import dropped

        if len(text) > TEXT_LIMIT:
            limit = short_size(TEXT_LIMIT)
            raise UsageError(f"That paste is over {limit}, more than any model reads. Paste less.")
        text = well_formed(text).replace("\r\n", "\n").replace("\r", "\n")
        is_argument = self.draft.text.startswith("/") or self.draft.text.endswith("@")
        if not is_argument and (sources := dropped(text, self._workspace.cwd)):
            self.attach(sources, route)
        elif is_long(text) or printable(text) != text:
            self.put(self.draft + Draft(pastes=(Paste(text),)))
        else:
            return text
        return ""

    def attach(self, sources: Sequence["Source"], route: Route) -> None:
        for source in sources:
            self._expect(convert(self._workspace, source, self._target(route), list(self.jobs)))

    def attach_bytes(self, name: str, data: bytes, route: Route) -> None:
        from minichat.media.prepare import prepare_bytes

        make = partial(prepare_bytes, name, data)
        self._expect(start(self._workspace, name, make, self._target(route)))

    def _target(self, route: Route) -> "Callable[[], Target]":
        from minichat.chat.room import target_for

        jobs, chips, conversation = (
            list(self.jobs),
            self.draft.attachments,
            self._saver.conversation,
        )

        def target() -> "Target":
            ready = [job.result() for job in jobs if job.done() and not _failed(job)]
            return target_for(conversation, conversation.tip, route, [*chips, *ready])

        return target

    def remove(self, chip: Attachment | Paste) -> None:
        attachments = tuple(file for file in self.draft.attachments if file is not chip)
        pastes = tuple(paste for paste in self.draft.pastes if paste is not chip)
        self.put(replace(self.draft, attachments=attachments, pastes=pastes))

    def set_options(self, chip: Attachment, options: MediaOptions) -> None:
        files = (replace(f, options=options) if f is chip else f for f in self.draft.attachments)
        self.put(replace(self.draft, attachments=tuple(files)))

    def enqueue(self, route: Route) -> None:
        """Raises, and leaves the draft as it is, when it mentions a file that is missing."""
        if self.draft.mentions:
            from minichat.media.mentions import mentions

            for mention in mentions(self.draft.typed_text(), self._workspace.cwd):
                self.attach(mention.sources, route)
        self.queue.append(Queued(self.draft, self.jobs))
        self.jobs = []
        self._start_afresh()

    def take_back(self, messages: Sequence[Queued]) -> None:
        """Return messages to the composer, ahead of what is being typed."""
        for message in reversed(messages):
            self.queue = [other for other in self.queue if other is not message]
            self.jobs += message.jobs
            self.draft = message.draft + self.draft
        self._collect()

    async def next_prompt(self, tip: str | None) -> Turn:
        """The first queued message as a turn, once its files are ready."""
        message = self.sending = self.queue.pop(0)
        self._workspace.emit(Changed())
        files = [await asyncio.shield(job) for job in message.jobs]
        draft = message.draft.with_files(files)
        edited = self._saver.conversation.turns.get(draft.replaces)
        return Turn("user", draft.parts(), edited.parent if edited else tip)

    def sent(self) -> None:
        self.sending = None
        self.save()

    def cancel_jobs(self) -> bool:
        """False if no file was being converted."""
        jobs = [*self.jobs, *(self.sending.jobs if self.sending else ())]
        return sum(job.cancel() for job in jobs) > 0

    def save(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        waiting = [message.draft for message in (self.sending, *self.queue) if message]
        if self.keeps_draft:
            whole = sum(waiting, Draft()) + self.draft
            self._saver.write(drafts.save, self._saver.conversation.id, whole)

    def _start_afresh(self) -> None:
        waiting, self._set_aside = self._set_aside, Draft()
        self.put(waiting)

    def _save_soon(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(_SAVE_AFTER, self.save)

    def _remember(self, draft: Draft) -> None:
        if draft := replace(draft, replaces=""):
            self._saver.write(drafts.save, self._saver.conversation.id, draft, True)
            self.cleared.append((time.time(), draft))

    def _expect(self, job: Job) -> None:
        self.jobs.append(job)
        job.add_done_callback(self._finished)
        self._workspace.emit(Changed())

    def _finished(self, job: Job) -> None:
        error = None if job.cancelled() else job.exception()
        if job not in self.jobs:
            return  # a queued message waits for it, and reports it
        self._collect()
        if isinstance(error, MinichatError):
            self._workspace.emit(Notice(str(error), "error"))
        elif error:
            raise error

    def _collect(self) -> None:
        """Make chips of the files that are ready, in the order that they were given."""
        self.jobs = [job for job in self.jobs if not _failed(job)]
        files = []
        while self.jobs and self.jobs[0].done():
            files.append(self.jobs.pop(0).result())
        self.put(self.draft.with_files(files))


def _failed(job: Job) -> bool:
    return job.done() and (job.cancelled() or job.exception() is not None)
