"""The files that a new chat of a project begins with."""

import asyncio
from collections.abc import Sequence
from functools import partial
from importlib import import_module

from minichat.chat.conversions import Conversions
from minichat.chat.record import Record
from minichat.core.errors import MinichatError
from minichat.core.events import Changed, Failed, Notice
from minichat.core.language import phrase
from minichat.core.parts import Attachment, Part
from minichat.store import history

_CHATS_SEARCHED = 3


class ProjectFiles:
    """Owns the chips that will head the first prompt, and the task that makes them ready."""

    def __init__(self, record: Record, conversions: Conversions) -> None:
        self._record = record
        self._conversions = conversions
        self.chips: list[Attachment] = []
        self._task: asyncio.Task[None] | None = None

    @property
    def are_due(self) -> bool:
        """A chat keeps what it was sent, so only its first prompt gets them."""
        conversation = self._record.conversation
        return bool(conversation.project and not conversation.turns)

    @property
    def busy(self) -> bool:
        return bool(self._task and not self._task.done())

    def start(self) -> None:
        """Make them ready in the background, while the user types."""
        self.stop()
        self.chips = []
        if self.are_due:
            self._task = asyncio.create_task(self._load_and_report())
            self._task.add_done_callback(lambda _: self._record.emit(Changed()))

    def stop(self) -> bool:
        return bool(self._task and self._task.cancel())

    async def ahead_of(self, parts: Sequence[Part]) -> tuple[Part, ...]:
        """The parts of a prompt, with the project's files as they are now."""
        if not self.are_due:
            return tuple(parts)
        if self._task:
            await asyncio.wait([self._task])
        await self._load()
        fresh = {(chip.name, chip.identity) for chip in self.chips}

        def is_repeated(part: Part) -> bool:  # a recalled prompt has an earlier chat's copies
            if not isinstance(part, Attachment):
                return False
            return bool(part.fingerprint) or (part.name, part.identity) in fresh

        return (*self.chips, *(part for part in parts if not is_repeated(part)))

    async def _load_and_report(self) -> None:
        await asyncio.to_thread(import_module, "minichat.attach.reuse")  # keys echo meanwhile
        try:
            await self._load()
        except MinichatError as error:
            self._record.emit(Failed(error))

    async def _load(self) -> None:
        from minichat.attach.reuse import is_left_out, project_file
        from minichat.chat.converting import room_after
        from minichat.config.projects import read_project

        workspace, conversation = self._record.workspace, self._record.conversation
        assert conversation.project
        project = read_project(workspace.settings, conversation.project.name)
        base = project.base(workspace.settings.home)
        if project.folder and not base.is_dir() and not self.chips:
            message = phrase(
                "The project's folder {folder} is gone. If it has moved, start minichat there and "
                "save the project with /project.",
                folder=base,
            )
            self._record.emit(Notice(message, "error"))
        route = await workspace.with_served_window(workspace.settings.route(conversation.params))
        room, chips = room_after(conversation, None, route), []
        async with workspace.project_lock:  # so that the runs of a batch convert each file once
            earlier = await self._earlier_chips(project.name)
            for written in dict.fromkeys(project.files):
                make = partial(project_file, written, base, earlier)
                chips.append(await self._conversions.start(written, make, room=room.copy()))
                room.spend(chips[-1])
            workspace.project_chips[project.name] = chips
        said = {chip.name for chip in self.chips if is_left_out(chip)}
        for number, chip in enumerate(chips):
            if not is_left_out(chip):
                continue
            # The reason may name a folder, so it isn't stored.
            chips[number] = chip.with_changes(phrase("left out"))
            if chip.name not in said:
                message = phrase(
                    "The project goes without {name}. {why}",
                    name=chip.name,
                    why=chip.worded_changes[0],
                )
                self._record.emit(Notice(message, "warning"))
        self.chips = chips

    async def _earlier_chips(self, name: str) -> dict[str, Attachment]:
        """The project's latest chats are its cache, so deleting them leaves no copy behind."""
        workspace = self._record.workspace
        chips = workspace.project_chips.get(name)
        if chips is None:
            prompts = await workspace.stored(history.first_prompts, name, _CHATS_SEARCHED)
            chips = [chip for prompt in prompts for chip in prompt.attachments]
        return {chip.fingerprint: chip for chip in chips if chip.fingerprint}
