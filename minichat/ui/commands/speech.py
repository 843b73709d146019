"""Transcribing the sound of a video that is attached already."""

from minichat.core.errors import UsageError
from minichat.ui.chat_screen.view import ChatView


def transcribe(view: ChatView, _: str) -> None:
    videos = [chip for chip in view.outbox.draft.attachments if chip.can_be_transcribed]
    if not videos:
        raise UsageError(
            "No attached video has sound to transcribe. Attach one, or use /speech on first."
        )
    for video in videos:
        view.outbox.transcribe(video)
