"""Making a stored attachment again, for another target."""

from msgspec.structs import replace

from minichat.core.errors import AttachmentError
from minichat.core.parts import Attachment
from minichat.core.text import short_size
from minichat.media.prepare import prepare_file
from minichat.media.reading import Target
from minichat.media.work import Work
from minichat.store.blobs import Blobs


def shrink(attachment: Attachment, max_bytes: int, blobs: Blobs, work: Work) -> Attachment:
    """The same image or video in at most max_bytes. One that is small enough comes back as is."""
    if attachment.size <= max_bytes:
        return attachment
    name = attachment.name
    if attachment.kind == "text" or attachment.url:
        raise AttachmentError(f"{name} can't be made smaller. Leave it out, or attach a part.")
    target = Target(options=attachment.options, image_bytes=max_bytes, video_bytes=max_bytes)
    with blobs.open(attachment.sha256) as file:
        smaller = prepare_file(name, file, target, blobs, work)
    changes = (*attachment.changes, f"shrunk from {short_size(attachment.size)}", *smaller.changes)
    # After two rounds the first "scaled from" is the one that describes the user's file.
    firsts = {change.partition(" from ")[0]: change for change in reversed(changes)}
    return replace(smaller, changes=tuple(sorted(firsts.values(), key=changes.index)))
