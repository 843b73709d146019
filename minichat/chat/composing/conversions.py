"""Files on their way to becoming attachments, each as a task named after its file."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from minichat.chat.workspace import Workspace
from minichat.core.parts import Attachment
from minichat.media.work import Work

if TYPE_CHECKING:
    from minichat.media.reading import Target
    from minichat.media.source import Source
    from minichat.store.blobs import Blobs

Job = asyncio.Task[Attachment]


def convert(
    workspace: Workspace, source: "Source", target: Callable[[], "Target"], after: Sequence[Job]
) -> Job:
    from minichat.media.formats import IMAGE_EXTENSIONS
    from minichat.media.prepare import prepare

    # A file that may take much of the context must know what the earlier ones took.
    is_small = source.name.rpartition(".")[2].lower() in IMAGE_EXTENSIONS
    return start(
        workspace, source.name, partial(prepare, source), target, [] if is_small else after
    )


def start(
    workspace: Workspace,
    name: str,
    make: "Callable[[Target, Blobs, Work], Attachment]",
    target: Callable[[], "Target"],
    after: Sequence[Job] = (),
) -> Job:
    async def run() -> Attachment:
        if after:
            await asyncio.wait(after)
        async with workspace.converters:
            return await workspace.in_thread(partial(make, target(), workspace.blobs))

    return asyncio.create_task(run(), name=name)
