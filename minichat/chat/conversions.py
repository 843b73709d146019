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
    from minichat.media.reading import Target
    from minichat.media.source import Source
    from minichat.media.work import Work
    from minichat.store.blobs import Blobs

Job = asyncio.Task[Attachment]
Maker = Callable[["Target", "Blobs", "Work"], Attachment]
Beside = Sequence[Attachment | Job]  # what the same message holds already


class Conversions:
    """Makes files ready for one chat's model, and for the room that the chat has left."""

    def __init__(self, record: Record, dry_run: bool = False) -> None:
        self._record, self._dry_run = record, dry_run
        self._at_once = asyncio.Semaphore(2)
        self._named: dict[str, Source] = {}  # so that no two files of a chat share a name

    def of_sources(self, sources: Sequence["Source"], beside: Beside = ()) -> list[Job]:
        from minichat.media.formats import IMAGE_EXTENSIONS
        from minichat.media.prepare import prepare

        jobs: list[Job] = []
        ca_bundle = self._record.workspace.settings.preferences.ca_bundle
        for source in self._named_apart(sources):
            # A file that may take much of the context must know what the earlier ones took.
            waits = source.name.rpartition(".")[2].lower() not in IMAGE_EXTENSIONS
            jobs.append(
                self.start(
                    source.name,
                    partial(prepare, source, ca_bundle=ca_bundle),
                    [*beside, *jobs],
                    waits,
                )
            )
        return jobs

    def _named_apart(self, sources: Sequence["Source"]) -> "list[Source]":
        from minichat.media.source import named_apart

        places = {source.location for source in sources}
        taken = [name for name, source in self._named.items() if source.location not in places]
        named = named_apart(sources, taken)
        self._named |= {source.name: source for source in named}
        return named

    def of_bytes(self, name: str, data: bytes, beside: Beside = ()) -> Job:
        from minichat.media.prepare import prepare_bytes

        return self.start(name, partial(prepare_bytes, name, data), beside)

    def with_options(self, chip: Attachment, options: MediaOptions, beside: Beside) -> Job:
        from minichat.media.remake import with_options

        def make(target: "Target", blobs: "Blobs", work: "Work") -> Attachment:
            return with_options(chip, replace(target, options=options), blobs, work)

        return self.start(chip.name, make, beside)

    def of_moment(self, video: Attachment, moment: Moment, beside: Beside) -> Job:
        def make(target: "Target", blobs: "Blobs", work: "Work") -> Attachment:
            from minichat.media.closer import closer

            return closer(video, moment, target, blobs, work)

        return self.start(f"{video.name}#{moment}", make, beside)

    def with_transcript(self, chip: Attachment, beside: Beside) -> Job:
        from minichat.media.remake import with_transcript

        return self.start(chip.name, partial(with_transcript, chip), beside)

    def start(self, name: str, make: Maker, beside: Beside, waits: bool = False) -> Job:
        """Run `make` in a thread. With `waits`, only after the jobs in `beside` have ended."""
        return asyncio.create_task(self._run(make, beside, waits), name=name)

    async def _run(self, make: Maker, beside: Beside, waits: bool) -> Attachment:
        from minichat.chat.room import target_for
        from minichat.chat.transcribing import with_transcriber

        record, workspace = self._record, self._record.workspace
        jobs = [each for each in beside if not isinstance(each, Attachment)]
        if waits and jobs:
            await asyncio.wait(jobs)
        async with self._at_once:
            conversation = record.conversation
            route = await workspace.with_served_window(
                workspace.settings.route(conversation.params)
            )
            files = [each for each in beside if isinstance(each, Attachment)]
            files += [job.result() for job in jobs if job.done() and not has_failed(job)]
            target = target_for(conversation, conversation.tip, route, files)
            target = with_transcriber(target, workspace, route, self._dry_run)
            return await record.in_thread(partial(make, target, workspace.blobs))


def has_failed(job: Job) -> bool:
    return job.done() and (job.cancelled() or job.exception() is not None)
