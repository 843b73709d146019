"""Messages that are not yet sent: the draft, the files on their way into it, and the queue."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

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
from minichat.media.work import Work
from minichat.store import drafts

if TYPE_CHECKING:
    from minichat.media.source import Source

TEXT_LIMIT = 16_000_000  # characters of one paste or of stdin: four times the largest window
INLINE_VIDEO_LIMIT, UPLOAD_VIDEO_LIMIT = 47_000_000, 100_000_000
_SAVE_AFTER = 0.3

Job = asyncio.Task[Attachment]


class Message(Struct):
    """A draft that Enter was pressed on. Its files may still be converting."""

    draft: Draft
    jobs: list[Job] = []
    replaces: Turn | None = None


class Outbox:
    def __init__(self, workspace: Workspace, saver: Saver, conversation_id: str) -> None:
        self._workspace, self._saver, self._id = workspace, saver, conversation_id
        self.draft = Draft()
        self.jobs: list[Job] = []  # named after their files
        self.queue: list[Message] = []
        self.sending: Message | None = None
        self.editing: Turn | None = None  # the prompt that the draft will be a sibling of
        self.cleared: list[tuple[float, Draft]] = []
        self.keeps_draft = True
        self._timer: asyncio.TimerHandle | None = None
        self._two_at_once = asyncio.Semaphore(2)

    def type(self, text: str) -> None:
        if text != self.draft.text:
            self.draft = replace(self.draft, text=text)
            self._save_soon()

    def put(self, draft: Draft) -> None:
        self.draft = draft
        self._save_soon()
        self._workspace.emit(Changed())

    def begin_command(self, command: str) -> None:
        """Start a command in the composer. What was typed there stays in the history."""
        files = Draft(attachments=self.draft.attachments, pastes=self.draft.pastes)
        self.clear()
        self.put(Draft(command) + files)

    def hand_over(self) -> Draft:
        """Give the draft up to another conversation."""
        draft, self.draft = self.draft, Draft()
        self.save()
        return draft

    async def restore(self) -> None:
        """Bring back what was being typed when minichat last ended."""
        if self._workspace.save and (left := await self._workspace.stored(drafts.adopt, self._id)):
            self.put(left + self.draft)

    def paste(self, text: str, route: Route) -> str:
        """Returns what the composer should insert: nothing for a drop, or for a paste that is
        long or holds control characters, which becomes a chip."""
        from minichat.media.paths import dropped

        if len(text) > TEXT_LIMIT:
            limit = short_size(TEXT_LIMIT)
            raise UsageError(f"That paste is over {limit}, more than any model reads. Paste less.")
        text = well_formed(text).replace("\r\n", "\n").replace("\r", "\n")
        in_command = self.draft.text.startswith("/") or self.draft.text.endswith("@")
        if not in_command and (sources := dropped(text, self._workspace.cwd)):
            self.attach(sources, route)
        elif is_long(text) or printable(text) != text:
            self.put(self.draft + Draft(pastes=(Paste(text),)))
        else:
            self.draft += Draft(inert=(text,) * ("@" in text))
            return text
        return ""

    def attach(self, sources: Sequence["Source"], route: Route) -> None:
        from minichat.media.prepare import prepare

        limit = UPLOAD_VIDEO_LIMIT if route.provider.upload_path else INLINE_VIDEO_LIMIT
        for source in sources:
            job = partial(prepare, source, route.params.media, self._workspace.blobs)
            self._start(source.name, partial(job, video_limit=limit))

    def attach_bytes(self, name: str, data: bytes, route: Route) -> None:
        from minichat.media.prepare import prepare_bytes

        self._start(
            name, partial(prepare_bytes, name, data, route.params.media, self._workspace.blobs)
        )

    def remove(self, chip: Attachment | Paste) -> None:
        attachments = tuple(file for file in self.draft.attachments if file is not chip)
        pastes = tuple(paste for paste in self.draft.pastes if paste is not chip)
        self.put(replace(self.draft, attachments=attachments, pastes=pastes))

    def set_options(self, chip: Attachment, options: MediaOptions) -> None:
        files = (replace(f, options=options) if f is chip else f for f in self.draft.attachments)
        self.put(replace(self.draft, attachments=tuple(files)))

    def clear(self) -> None:
        """The draft stays in the history that Up recalls."""
        self._saver.write(drafts.save, self._id, self.draft, True)
        self.cleared.append((time.time(), self.draft))
        self.editing = None
        self.put(Draft())

    def edit(self, prompt: Turn) -> None:
        self.clear()
        self.editing = prompt
        self.put(Draft.of(prompt))

    def enqueue(self, route: Route) -> None:
        """Raises, and leaves the draft as it is, when it mentions a file that is missing."""
        if mentioned := self._mentioned():
            self.attach(mentioned, route)
        self.queue.append(Message(self.draft, self.jobs, self.editing))
        self.jobs, self.editing = [], None
        self.put(Draft())

    def take_back(self, messages: Sequence[Message]) -> None:
        """Return messages to the composer, ahead of what is being typed."""
        for message in reversed(messages):
            self.queue = [other for other in self.queue if other is not message]
            self.editing = self.editing or message.replaces
            self.jobs += message.jobs
            self.draft = message.draft + self.draft
            for job in filter(Job.done, message.jobs):
                self._finished(job, quiet=True)
        self.put(self.draft)

    async def next_prompt(self, tip: str | None) -> Turn:
        """The first queued message as a turn, once its files are ready."""
        message = self.sending = self.queue.pop(0)
        self._workspace.emit(Changed())
        files = tuple([await job for job in message.jobs])
        draft = message.draft + Draft(attachments=files)
        draft = replace(draft, attachments=_distinct(draft.attachments))
        parent = message.replaces.parent if message.replaces else tip
        return Turn("user", draft.parts(), parent)

    def cancel_jobs(self) -> bool:
        return any([job.cancel() for job in self.jobs])  # noqa: C419

    def save(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        waiting = [message.draft for message in (self.sending, *self.queue) if message]
        if self.keeps_draft:
            self._saver.write(drafts.save, self._id, sum(waiting, Draft()) + self.draft)

    def _save_soon(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(_SAVE_AFTER, self.save)

    def _mentioned(self) -> list["Source"]:
        text = self.draft.text
        for pasted in sorted(self.draft.inert, key=len, reverse=True):
            # Line by line, so that an edit to one part of a paste doesn't wake the rest.
            for line in pasted.splitlines():
                for word in line.split() if line not in text else [line]:
                    text = text.replace(word, word.replace("@", "\0"))
        if "@" not in text:
            return []
        from minichat.media.mentions import mentions

        return [s for mention in mentions(text, self._workspace.cwd) for s in mention.sources]

    def _start(self, name: str, prepare: Callable[[Work], Attachment]) -> None:
        async def run() -> Attachment:
            async with self._two_at_once:
                return await self._workspace.in_thread(prepare)

        self.jobs.append(asyncio.create_task(run(), name=name))
        self.jobs[-1].add_done_callback(self._finished)
        self._workspace.emit(Changed())

    def _finished(self, job: Job, quiet: bool = False) -> None:
        error = None if job.cancelled() else job.exception()
        if job not in self.jobs:
            return  # a queued message waits for it
        if error or job.cancelled():
            self.jobs.remove(job)
        if error and not isinstance(error, MinichatError):
            raise error
        if error and not quiet:
            self._workspace.emit(Notice(str(error), "error"))
        # Chips appear in the order that the files were given.
        files = self.draft.attachments
        while self.jobs and (first := self.jobs[0]).done():
            if first.cancelled() or first.exception():
                break
            files += (self.jobs.pop(0).result(),)
        self.put(replace(self.draft, attachments=_distinct(files)))


def _distinct(files: Sequence[Attachment]) -> tuple[Attachment, ...]:
    found: dict[tuple[str, str], Attachment] = {}
    for file in files:
        found.setdefault((file.name, file.sha256 or file.url), file)
    return tuple(found.values())
