"""Sending pictures again, after a change to how closely the model should look."""

from msgspec import Struct
from msgspec.structs import replace

from minichat.chat.chat import Chat
from minichat.chat.composing.outbox import Outbox
from minichat.chat.composing.send_queue import Sending
from minichat.chat.context import sent_files
from minichat.chat.conversions import Job
from minichat.chat.converting import room_after
from minichat.config.route import Route
from minichat.core.draft import Draft
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.core.turns import Turn

MEDIA_PARAMS = ("detail", "fps", "max_side", "original", "video")


class Outdated(Struct, frozen=True):
    """Files that were sent under other parameters than the chat has now."""

    files: list[Attachment]
    changes: dict[str, object]  # the new values, by parameter

    @property
    def names(self) -> str:
        return ", ".join(file.name for file in self.files)


def outdated(chat: Chat, prompt_id: str | None) -> Outdated | None:
    """Among the newest images and videos that the user sent, at or above a prompt."""
    conversation = chat.conversation
    sent = sent_files(conversation, prompt_id)
    for turn in reversed(conversation.branch(prompt_id)):
        files = [file for file in turn.attachments if turn.item(file) in sent and _pictures(file)]
        if files and turn.role == "user":
            break
    else:
        return None
    answers = (each for each in conversation.turns.values() if each.parent == turn.id)
    then = next((answer.params for answer in answers if answer.params), None)
    if not then:
        return None
    now = conversation.params
    changes = {n: getattr(now, n) for n in MEDIA_PARAMS if getattr(now, n) != getattr(then, n)}
    if "video" in changes and "original" not in changes:
        files = [file for file in files if file.is_video]
    elif "original" not in changes:
        files = [file for file in files if _options(file, changes) != _options(file, {})]
    return Outdated(files, changes) if files else None


async def send_again(outbox: Outbox, prompt: Turn, stale: Outdated, route: Route) -> None:
    """As an edit of the prompt. A file of an earlier prompt stays there, and is added to this."""
    chat, conversation = outbox.chat, outbox.chat.conversation
    chat.stop()
    await outbox.idle()
    sent = sent_files(conversation, prompt.id)
    own = [file for file in prompt.attachments if prompt.item(file) in sent]
    files = own + [file for file in stale.files if file not in own]
    others = [file for file in own if file not in stale.files]
    jobs: dict[Job, Attachment] = {}
    for file in stale.files:
        options = _options(file, stale.changes)
        # The room is that before the prompt, since its old self and its answer are not sent.
        room = room_after(conversation, prompt.parent, route, others)
        room.tokens //= len(stale.files)
        jobs[outbox.conversions.with_options(file, options, room=room)] = file

    async def answer(new: Turn) -> Turn:
        return await chat.answer(Turn("assistant", parent=new.id), route)

    draft = replace(Draft.of(prompt), attachments=tuple(files), replaces=prompt.id)
    outbox.send_remade(draft, jobs, Sending(answerer=answer))


def _pictures(file: Attachment) -> list[Attachment]:
    return [part for part in file.parts if part.kind != "text"]


def _options(file: Attachment, changes: dict[str, object]) -> MediaOptions:
    """Those that the file was given, with the changes that apply to its kind."""
    picture = _pictures(file)[0]
    names = ["detail", "max_side"]
    if file.is_recording:  # the options of its parts are ours, and not the user's
        picture = file
    if file.is_video or picture.kind == "video":
        names.append("fps")
    given = picture.asked or picture.options
    return replace(given, **{name: changes[name] for name in names if name in changes})
