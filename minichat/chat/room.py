"""The room that a chat has left for another file."""

from collections import Counter
from collections.abc import Sequence

from minichat.chat.context import context_used, part_tokens, sent_files
from minichat.config.route import Route
from minichat.core.conversation import Conversation
from minichat.core.parts import Attachment
from minichat.media.reading import INLINE_VIDEO_LIMIT, UPLOAD_VIDEO_LIMIT, Target


def target_for(
    conversation: Conversation, tip: str | None, route: Route, beside: Sequence[Attachment] = ()
) -> Target:
    """For a file that follows `tip`, in a message that has the files `beside` already."""
    sight, params = route.family.sight, route.params
    video_bytes = UPLOAD_VIDEO_LIMIT if route.provider.upload_path else INLINE_VIDEO_LIMIT
    usual = Target()
    files = [*sent_files(conversation, tip).values(), *beside]
    counts = Counter(part.kind for file in files for part in file.as_sent(conversation.stand_ins))
    most = sight.most_items if sight else {"image": usual.images, "video": usual.videos}
    used = context_used(conversation, tip, route).tokens + part_tokens(beside, sight)
    free = (route.window or 2 * usual.tokens) - used
    return Target(
        sight,
        params.media,
        params.original,
        tokens=max(free // 2, 0),
        images=max(most["image"] - counts["image"], 0),
        videos=max(most["video"] - counts["video"], 0),
        video_bytes=video_bytes,
    )
