"""Files on their way to becoming attachments, each as a task named after its file."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from minichat.chat.workspace import Workspace
from minichat.config.route import Route
from minichat.core.parts import Attachment
from minichat.media.work import Work

if TYPE_CHECKING:
    from minichat.media.source import Source

Job = asyncio.Task[Attachment]


def convert(workspace: Workspace, source: "Source", route: Route) -> Job:
    from minichat.media.prepare import prepare
    from minichat.media.reading import INLINE_VIDEO_LIMIT, UPLOAD_VIDEO_LIMIT, Target

    limit = UPLOAD_VIDEO_LIMIT if route.provider.upload_path else INLINE_VIDEO_LIMIT
    work = partial(
        prepare, source, Target(options=route.params.media, video_bytes=limit), workspace.blobs
    )
    return _start(workspace, source.name, work)


def convert_bytes(workspace: Workspace, name: str, data: bytes, route: Route) -> Job:
    from minichat.media.prepare import prepare_bytes
    from minichat.media.reading import Target

    work = partial(prepare_bytes, name, data, Target(options=route.params.media), workspace.blobs)
    return _start(workspace, name, work)


def _start(workspace: Workspace, name: str, work: Callable[[Work], Attachment]) -> Job:
    async def run() -> Attachment:
        async with workspace.converters:
            return await workspace.in_thread(work)

    return asyncio.create_task(run(), name=name)
