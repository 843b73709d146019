"""Where the viewer opens, among all that a chat has to look at."""

from collections.abc import Callable, Sequence

from minichat.attach.viewing.drawing import Drawer, Spot, cited_pdf, viewables_of
from minichat.chat.composing.outbox import Outbox
from minichat.core.moments import Moment
from minichat.core.parts import Attachment
from minichat.ui.viewer.screen import Viewer


def viewer_at(
    outbox: Outbox,
    files: Sequence[Attachment],
    time: float,
    moments_of: Callable[[Attachment], Sequence[Moment]],
) -> Viewer | None:
    """At the first of these files that can be looked at. In a PDF, `time` is a page."""
    chat = outbox.chat
    sent = [file for turn in chat.branch for file in turn.attachments]
    cited = []
    if time and files[0].kind == "text" and not files[0].is_video:
        files = [cited_pdf(files[0], chat.workspace.cwd)]
        cited = [file for file in files if file not in sent]
    items = viewables_of([*sent, *cited, *outbox.draft.attachments])
    # By identity, since the same file may have been attached twice.
    places = (n for file in files for n, item in enumerate(items) if item.chip is file)
    first = next(places, None)
    if first is None:
        return None
    vision = chat.route.family.vision
    drawer = Drawer(items, chat.workspace.blobs, vision, chat.conversation.stand_ins)
    return Viewer(drawer, Spot(first, time), moments_of)
