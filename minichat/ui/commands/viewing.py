"""Looking at pictures and moments, and attaching a moment in full detail."""

from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.moments import Moment, read_moment, require_video_at
from minichat.core.parts import Attachment
from minichat.ui.chat_screen.view import ChatView


async def view_at(view: ChatView, time: str) -> None:
    """With no time: the selected link, else the draft's last file, else the nearest message's."""
    link = view.panes.transcript.selected_link
    if time:
        moment = read_moment(time)
        await view.open_viewer([_video_at(view, moment)], moment.start)
    elif link:
        await view.open_viewer([link.file], link.moment.start)
    else:
        sent = view.panes.transcript.files_near()
        drafted = view.outbox.draft.attachments[::-1]
        is_reading = view.panes.focus_on is view.panes.transcript
        if not await view.open_viewer([*sent, *drafted] if is_reading else [*drafted, *sent]):
            if view.outbox.jobs:
                name = view.outbox.jobs[0].get_name()
                view.tell(
                    phrase("{name} is still being attached. Try again once it is ready.", name=name)
                )
                return
            raise UsageError("This chat has no picture, PDF or video to view. Attach one first.")


def closer(view: ChatView, time: str) -> None:
    if not time:
        raise UsageError("Give a time or a range: /closer 4:32, or /closer 4:30-4:35")
    moment = read_moment(time)
    view.attach_moment(_video_at(view, moment), moment)


def step_link(step: int, view: ChatView, _: str) -> None:
    if not view.panes.transcript.step_link(step):
        raise UsageError("No answer here cites a time in a video or a page of a PDF.")
    view.panes.move_focus(view.panes.transcript)
    view.presenter.fill_status()


def _video_at(view: ChatView, moment: Moment) -> Attachment:
    """A video in the draft is preferred, and then the nearest to the selected message."""
    near = view.panes.transcript.files_near()[::-1]
    return require_video_at([*near, *view.outbox.draft.attachments], moment.start)
