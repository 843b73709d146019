"""Converting a file for a chat: for its model, within its room, and where it can't hurt it."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from minichat.attach.reading import Conversion, run_conversion
from minichat.attach.room import CONTEXT_SHARE, Room
from minichat.attach.target import INLINE_VIDEO_LIMIT, UPLOAD_VIDEO_LIMIT, Target
from minichat.chat.context import context_used, part_tokens, sent_files
from minichat.chat.record import Record
from minichat.config.route import Route
from minichat.config.vision import MINIMAX_VISION, Vision
from minichat.core.conversation import Conversation
from minichat.core.errors import AttachmentError
from minichat.core.events import Progress
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.system.workers import WorkerCrash

_ASSUMED_WINDOW = 1_000_000


def target_for(route: Route) -> Target:
    video_bytes = UPLOAD_VIDEO_LIMIT if route.provider.upload_path else INLINE_VIDEO_LIMIT
    params = route.params
    return Target(
        route.family.vision,
        params.media,
        params.original,
        video_bytes=video_bytes,
        video=params.video,
        takes_video=route.takes_video,
        scales_images=route.scales_images,
        with_hidden=params.with_hidden,
        encoding=params.encoding,
    )


def room_after(
    conversation: Conversation, tip: str | None, route: Route, beside: Sequence[Attachment] = ()
) -> Room:
    """For a file that follows `tip`, in a message that has the files `beside` already."""
    vision = route.family.vision
    files = [*sent_files(conversation, tip).values(), *beside]
    counts = Counter(part.kind for file in files for part in file.as_sent(conversation.stand_ins))
    most = (vision or MINIMAX_VISION).most_items
    used = context_used(conversation, tip, route).tokens + part_tokens(beside, vision)
    free = (route.window or _ASSUMED_WINDOW) - used
    return Room(
        tokens=max(int(free * CONTEXT_SHARE), 0),
        images=max(most["image"] - counts["image"], 0),
        videos=max(most["video"] - counts["video"], 0),
        vision=vision,
    )


async def convert(
    record: Record, make: Callable[[Conversion], Attachment], target: Target, room: Room
) -> Attachment:
    """With a progress bar. Cancelling the caller stops it."""
    workspace = record.workspace
    blobs = workspace.blobs.for_one_job()
    ca_bundle = workspace.settings.preferences.ca_bundle
    job = partial(run_conversion, make, target=target, room=room, blobs=blobs, ca_bundle=ca_bundle)
    doing: str = phrase("Converting")

    def show(label: str, fraction: float | None) -> None:
        nonlocal doing
        doing = label
        record.emit(Progress(label, fraction))

    try:
        return await workspace.workers.run(job, show)
    except WorkerCrash as crash:
        blobs.remove_scratches()
        raise AttachmentError(
            "{doing} ended in a crash ({cause}). Save the file in another format, and attach that.",
            doing=doing,
            cause=crash.cause,
        ) from None
    except asyncio.CancelledError:
        blobs.remove_scratches()
        raise
    finally:
        record.emit(Progress())


async def convert_plainly(
    record: Record,
    make: Callable[[Conversion], Attachment],
    vision: Vision | None,
    *,
    scales_images: bool = True,
) -> Attachment:
    """With none of the user's options, and with all the room that a file can have."""
    return await convert(
        record, make, Target(vision, scales_images=scales_images), Room(vision=vision)
    )
