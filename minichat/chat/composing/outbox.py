"""The draft of a chat, with its chips, until it is sent. It is saved as it is typed."""

import asyncio
import time
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from minichat.chat.chat import Chat
from minichat.chat.composing.send_queue import PLAINLY, Queued, Sending, SendQueue
from minichat.chat.conversions import Job, has_failed
from minichat.core.draft import Draft, Paste
from minichat.core.errors import MinichatError, UsageError
from minichat.core.events import Changed, Failed, Notice
from minichat.core.language import phrase
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.core.turns import Turn
from minichat.store import drafts

if TYPE_CHECKING:
    from minichat.attach.sources.source import Source

_SAVE_AFTER = 0.3  # seconds


class Outbox:
    """Owns one chat's draft, queue and conversions, and hands each message to the chat in turn."""

    def __init__(self, chat: Chat) -> None:
        self.chat = chat
        self.conversions = chat.conversions
        self.draft = Draft()
        self.jobs: list[Job] = []  # the draft's files that are still converting
        self.cleared: list[tuple[float, Draft]] = []  # with the time of each
        self.picked: set[Source] = set()  # files that the user agreed to, for this text alone
        self._replaces = WeakKeyDictionary[Job, Attachment]()  # the chip that a job will replace
        self._set_aside = Queued(Draft())  # what was being typed before an edit began
        self._queue = SendQueue(
            chat, with_files=self._with_files, on_saved=self.save, on_ended=self._queue_ended
        )
        self._timer: asyncio.TimerHandle | None = None

    @property
    def busy(self) -> bool:
        """Whether a message or an answer is on its way."""
        return self.chat.busy or self._queue.task is not None

    @property
    def queue(self) -> list[Queued]:
        """The messages that wait for their turn."""
        return self._queue.waiting

    @property
    def sending(self) -> Queued | None:
        """The message whose turn it is, until it is saved as a prompt."""
        return self._queue.sending

    async def restore(self, conversation_id: str = "") -> None:
        """Bring back what was being typed here, or in a chat that was never sent."""
        conversation = self.chat.conversation
        workspace = self.chat.workspace
        left = await workspace.stored(
            partial(drafts.adopt, or_unsent=False), conversation_id or conversation.id
        )
        if not left:
            return
        replaces = left.replaces if left.replaces in conversation.turns else ""
        self.put(replace(left, replaces=replaces, unfinished=(), project="") + self.draft)
        if conversation_id:
            self.save()
            self.chat.save_in_background(drafts.move, conversation_id, conversation.id)
        if left.unfinished:
            names = ", ".join(left.unfinished)
            message = phrase(
                "Not attached, since minichat ended while converting: {names}. Attach again.",
                names=names,
            )
            self.chat.emit(Notice(message, "warning"))

    def type(self, text: str, cursor: int) -> None:
        if text != self.draft.text:
            self.draft = self.draft.edited(text, cursor)
            if not text:
                self.picked.clear()
            self._save_soon()

    def put(self, draft: Draft) -> None:
        if not draft.text or self.draft.text not in draft.text:
            self.picked.clear()  # it is another message
        self.draft = draft
        self._save_soon()
        self.chat.emit(Changed())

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
            aside = self._set_aside
            self._set_aside = Queued(aside.draft + self.draft, aside.jobs + self.jobs)
            self.jobs = []
        self.put(replace(Draft.of(prompt), replaces=prompt.id))

    def attach(self, sources: Sequence["Source"]) -> None:
        if not sources:
            return  # the readers are slow to import
        for job in self.conversions.of_sources(sources, self.files):
            self.expect(job)

    def attach_bytes(self, name: str, data: bytes) -> None:
        self.expect(self.conversions.of_bytes(name, data, self.files))

    def set_options(self, chip: Attachment, options: MediaOptions) -> None:
        self._require_settled(chip)
        self.expect(self.conversions.with_options(chip, options, self._besides(chip)), chip)

    def transcribe(self, chip: Attachment) -> None:
        if not self._jobs_for(chip):
            self._require_settled(chip)
            self.expect(self.conversions.with_transcript(chip, self._besides(chip)), chip)

    def send_hidden(self, chip: Attachment) -> None:
        self._require_settled(chip)
        self.expect(self.conversions.with_hidden(chip, self._besides(chip)), chip)

    def leave_out(self, folder: Attachment, names: Collection[str]) -> None:
        """Take these files out of a folder's chip."""
        from minichat.attach.folders.listing import without

        self._require_settled(folder)
        job = self.conversions.start(folder.name, partial(without, folder, names))
        self.expect(job, in_place_of=folder)

    @property
    def files(self) -> list[Attachment | Job]:
        return [*self.draft.attachments, *self.jobs]

    def expect(self, job: Job, in_place_of: Attachment | None = None) -> None:
        """Make a chip of a job's result. If the job fails, the chip that it would replace stays."""
        self.jobs.append(job)
        if in_place_of:
            self._replaces[job] = in_place_of
        job.add_done_callback(self._finished)
        self.put(self.draft)

    def remove(self, chip: Attachment | Paste) -> None:
        for job in self._jobs_for(chip):
            self.jobs.remove(job)
            job.cancel()
        attachments = tuple(file for file in self.draft.attachments if file is not chip)
        pastes = tuple(paste for paste in self.draft.pastes if paste is not chip)
        self.put(replace(self.draft, attachments=attachments, pastes=pastes))

    def send(self, mentioned: Sequence["Source"] = (), how: Sending = PLAINLY) -> None:
        """Send the draft with the files that it mentions, or queue it while a reply streams."""
        if not (self.draft or self.jobs):
            return
        self.chat.checked()
        self.attach(mentioned)
        self._queue.add(Queued(self.draft, self.jobs, how))
        self.jobs = []
        self._start_afresh()

    def send_remade(self, draft: Draft, jobs: Mapping[Job, Attachment], how: Sending) -> None:
        """Send a draft that is not the composer's, once each job has replaced its chip."""
        self._replaces.update(jobs)
        for job in jobs:
            job.add_done_callback(self._finished)
        self._queue.add(Queued(draft, list(jobs), how))

    def take_back(self, messages: Sequence[Queued]) -> None:
        """Return messages to the composer, ahead of what is being typed."""
        for message in reversed(messages):
            self._queue.remove(message)
            self.jobs += message.jobs
            self.draft = message.draft + self.draft
        self._collect()

    def stop(self) -> bool:
        """Cancel the conversions, or else the reply. False if there was nothing to stop."""
        jobs = list(self.jobs)
        if self.sending:
            jobs += self.sending.jobs
        cancelled = [job.cancel() for job in jobs]
        return any(cancelled) or self.chat.stop() or self._queue.cancel()

    async def converted(self) -> None:
        """Wait until the draft's files are chips."""
        while self.jobs:
            await asyncio.wait(self.jobs)

    async def idle(self) -> None:
        while self.busy:
            if self._queue.task:
                await asyncio.wait([self._queue.task])
            else:
                await self.chat.idle()

    async def close(self) -> None:
        """Stop everything, and save what is unsent, with the names of unfinished files."""
        self._queue.cancel()
        await self.chat.close()
        await self.idle()
        self.save()
        self.draft = self.unsent
        jobs = self.jobs + self._set_aside.jobs
        self.jobs = []
        self._set_aside = Queued(Draft())
        for job in jobs:
            job.cancel()

    def put_down(self) -> None:
        """After `close`: leave the draft for whoever opens the chat next."""
        conversation = self.chat.conversation
        if conversation.turns:
            self.chat.save_in_background(drafts.put_down, conversation.id)
        else:  # there is no chat to open again, so the draft waits among the cleared ones
            self.clear()
            self.save()

    @property
    def unsent(self) -> Draft:
        """All that is unsent as one draft, which is how it comes back after a crash."""
        present = Queued(self.draft, self.jobs)
        messages = [*self._queue.unsent, present, self._set_aside]
        return sum((self._with_files(each.draft, each.jobs) for each in messages), Draft())

    def save(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        conversation = self.chat.conversation
        unsent = replace(self.unsent, project=conversation.project_name)
        self.chat.save_in_background(drafts.save, conversation.id, unsent)

    def _queue_ended(self, unsent: list[Queued], task: "asyncio.Task[None]") -> None:
        self.take_back(unsent)
        self._report(task)

    def _finished(self, job: Job) -> None:
        if job in self.jobs:
            self._collect()
        elif not job.cancelled():
            job.exception()  # marks it as seen. It is reported when its message comes back

    def _report(self, task: "asyncio.Task[object]") -> None:
        try:
            if not task.cancelled():
                task.result()
        except MinichatError as error:
            self.chat.emit(Failed(error))

    def _collect(self) -> None:
        """Make chips of the files that are ready, in the order that they were given."""
        failed = [job for job in self.jobs if has_failed(job)]
        self.jobs = [job for job in self.jobs if job not in failed]
        ready = []
        while self.jobs and self.jobs[0].done():
            ready.append(self.jobs.pop(0))
        self.put(self._with_files(self.draft, ready))
        for job in failed:
            self._report(job)

    def _besides(self, chip: Attachment) -> list[Attachment | Job]:
        return [file for file in self.files if file is not chip]

    def _jobs_for(self, chip: Attachment | Paste) -> list[Job]:
        return [job for job in self.jobs if self._replaces.get(job) is chip]

    def _require_settled(self, chip: Attachment) -> None:
        """Two conversions of one chip would end as two chips."""
        if self._jobs_for(chip) or not any(chip is each for each in self.draft.attachments):
            raise UsageError(
                "Another change to {name} came first. Choose it again once it is ready.",
                name=chip.name,
            )

    def _with_files(self, draft: Draft, jobs: Sequence[Job]) -> Draft:
        """The draft with the results of the jobs, and the names of those that are still running."""
        if not jobs:
            return draft
        ready = [job for job in jobs if job.done() and not has_failed(job)]
        remade = {id(self._replaces[job]): job.result() for job in ready if job in self._replaces}
        chips = tuple(remade.get(id(chip), chip) for chip in draft.attachments)
        running = (job for job in jobs if not job.done() and job not in self._replaces)
        draft = replace(draft, attachments=chips, unfinished=tuple(j.get_name() for j in running))
        return draft.with_files(job.result() for job in ready)

    def _start_afresh(self) -> None:
        """Empty the composer, or bring back what was set aside for an edit."""
        self.draft = self._set_aside.draft
        self.jobs = self.jobs + self._set_aside.jobs
        self._set_aside = Queued(Draft())
        self.picked.clear()
        self._collect()

    def _save_soon(self) -> None:
        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_SAVE_AFTER, self.save)

    def _remember(self, draft: Draft) -> None:
        """Keep a draft that is being cleared, so that it can be recalled."""
        draft = replace(draft, replaces="")
        if draft:
            conversation = self.chat.conversation
            keep = partial(drafts.save, cleared=True, needs_chat=bool(conversation.turns))
            self.chat.save_in_background(keep, conversation.id, draft)
            self.cleared.append((time.time(), draft))
