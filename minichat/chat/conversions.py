"""Files on their way to becoming attachments, each as a task named after its file."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from minichat.chat.record import Record
from minichat.core.moments import Moment
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment

if TYPE_CHECKING:
    from minichat.attach.reading import Conversion
    from minichat.attach.room import Room
    from minichat.attach.sources.source import Source

Job = asyncio.Task[Attachment]
Maker = Callable[["Conversion"], Attachment]  # it may be sent to a worker, so no lambda will do
Beside = Sequence[Attachment | Job]  # what the same message holds already


class Conversions:
    """Makes files ready for one chat's model, and for the room that the chat has left."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self.dry_run = False  # nothing is sent to be transcribed
        self._at_once = asyncio.Semaphore(2)
        self._named: dict[str, Source] = {}  # so that no two files of a chat share a name

    def of_sources(self, sources: Sequence["Source"], beside: Beside = ()) -> list[Job]:
        from minichat.attach.kinds import IMAGE_EXTENSIONS

        jobs: list[Job] = []
        for source in self._named_apart(sources):
            # A file that may take much of the context must know what the earlier ones took.
            waits = source.name.rpartition(".")[2].lower() not in IMAGE_EXTENSIONS
            make = partial(_prepare, source)
            jobs.append(self.start(source.name, make, [*beside, *jobs], waits=waits))
        return jobs

    def of_bytes(self, name: str, data: bytes, beside: Beside = ()) -> Job:
        from minichat.attach.prepare import prepare_bytes

        return self.start(name, partial(prepare_bytes, name, data), beside)

    def of_moment(self, video: Attachment, moment: Moment, beside: Beside) -> Job:
        from minichat.attach.viewing.closer import closer

        return self.start(f"{video.name}#{moment}", partial(closer, video, moment), beside)

    def with_options(
        self,
        chip: Attachment,
        options: MediaOptions,
        beside: Beside = (),
        room: "Room | None" = None,
    ) -> Job:
        from minichat.attach.reconvert import with_options

        return self.start(chip.name, partial(with_options, chip, options), beside, room=room)

    def with_transcript(self, chip: Attachment, beside: Beside) -> Job:
        from minichat.attach.reconvert import with_transcript

        return self.start(chip.name, partial(with_transcript, chip), beside)

    def with_hidden(self, chip: Attachment, beside: Beside) -> Job:
        from minichat.attach.reconvert import with_hidden

        return self.start(chip.name, partial(with_hidden, chip), beside)

    def start(
        self,
        name: str,
        make: Maker,
        beside: Beside = (),
        *,
        waits: bool = False,
        room: "Room | None" = None,
    ) -> Job:
        """With `waits`, only after the jobs in `beside`. The `room` is the chat's by default."""
        return asyncio.create_task(self._run(make, beside, waits=waits, room=room), name=name)

    async def _run(
        self, make: Maker, beside: Beside, *, waits: bool, room: "Room | None"
    ) -> Attachment:
        from minichat.chat.converting import convert, room_after, target_for
        from minichat.chat.transcribing import with_transcriber

        record = self._record
        workspace, conversation = record.workspace, record.conversation
        jobs = [each for each in beside if not isinstance(each, Attachment)]
        if waits and jobs:
            await asyncio.wait(jobs)
        async with self._at_once:
            route = workspace.settings.route(conversation.params)
            route = await workspace.with_served_window(route)
            files = [each for each in beside if isinstance(each, Attachment)]
            files += [job.result() for job in jobs if job.done() and not has_failed(job)]
            room = room or room_after(conversation, conversation.tip, route, files)
            target = with_transcriber(target_for(route), record, route, dry_run=self.dry_run)
            return await convert(record, make, target, room)

    def _named_apart(self, sources: Sequence["Source"]) -> "list[Source]":
        from minichat.attach.sources.source import named_apart

        places = {source.location for source in sources}
        taken = [name for name, source in self._named.items() if source.location not in places]
        named = named_apart(sources, taken)
        self._named |= {source.name: source for source in named}
        return named


def _prepare(source: "Source", conversion: "Conversion") -> Attachment:
    from minichat.attach.prepare import prepare

    return replace(prepare(source, conversion), source=source.written)


def has_failed(job: Job) -> bool:
    return job.done() and (job.cancelled() or job.exception() is not None)
