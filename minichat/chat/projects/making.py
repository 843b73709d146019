"""Making a project from a chat, and changing it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from minichat.attach.sources.paths import resolve
from minichat.chat.chat import Chat
from minichat.chat.context import own_files
from minichat.config.presets import without_preset
from minichat.config.projects import Project, project_of_folder, write_project
from minichat.config.settings import Choices
from minichat.core.errors import AttachmentError, UsageError
from minichat.core.params import PARAM_NAMES, Params, Preset
from minichat.core.parts import Attachment
from minichat.files.private import why_private


class Proposal(NamedTuple):
    """A project that is not saved yet."""

    project: Project
    taken: list[Attachment]  # the chips that its files stand for
    refused: list[str]  # the names of those that are private, or that come from no file


def new_project(chat: Chat, name: str) -> Project:
    """An empty one for the working folder, unless it would catch too much or another has it."""
    workspace = chat.workspace
    home, here = workspace.settings.home, Path(workspace.folder)
    other, _ = project_of_folder(workspace.settings, workspace.folder)
    is_taken = other and other.base(home) == here
    is_too_wide = Path(os.path.realpath(Path.home())).is_relative_to(here) or here.parent == here
    return Project(name, folder="" if is_taken or is_too_wide else workspace.folder)


def from_chat(chat: Chat, project: Project, unsent: Sequence[Attachment]) -> Proposal:
    """The project with the chat's instructions and parameters, and with its files added."""
    conversation, settings = chat.conversation, chat.workspace.settings
    defaults, params = settings.params({}), conversation.params
    if project.folder and not project.base(settings.home).is_dir():  # it has been moved
        project = replace(project, folder=new_project(chat, project.name).folder)
    base = project.base(settings.home)
    chips = [*own_files(conversation, conversation.tip), *unsent]
    is_own = conversation.project and conversation.project.name == project.name
    files, taken, refused = list(project.files), [], []
    for chip in chips:
        if chip.fingerprint and is_own:
            continue  # it is listed already, or was taken off the list since
        if _can_be_listed(chip, base):
            files.append(_from_folder(chip.source, project, base))
            taken.append(chip)
        else:
            refused.append(chip.name)
    if is_own:  # a preset's own system prompt is no part of the project's
        params = without_preset(params)
    project = replace(
        project,
        instructions=params.system.removeprefix(defaults.system).strip(),
        files=tuple(dict.fromkeys(files)),
        choices=_changed(chat, defaults),
    )
    return Proposal(project, taken, refused)


def save_and_join(chat: Chat, project: Project) -> None:
    """The chat keeps its parameters, which are the project's now."""
    require_saving(chat)
    settings = chat.workspace.settings
    write_project(settings.home, project)
    defaults = settings.params({})
    system = project.instructing(defaults).system
    params = replace(chat.conversation.params, system=system, preset=None)
    chat.set_project(Preset(project.name, defaults, params), params)


def require_saving(chat: Chat) -> None:
    if not chat.workspace.save:
        raise UsageError("Nothing is written with --no-save. Start without it to change projects.")


def _can_be_listed(chip: Attachment, base: Path) -> bool:
    try:
        location = resolve(chip.source, base)[0].location
    except AttachmentError:
        return False
    return isinstance(location, Path) and not why_private(location, base)


def _from_folder(path: str, project: Project, base: Path) -> str:
    """A path within the project's folder is written from there, so that the folder can move."""
    within = os.path.join(base, "")
    if project.folder and path.startswith(within):
        return path.removeprefix(within) or "./"
    return path


def _changed(chat: Chat, defaults: Params) -> Choices:
    params = chat.conversation.params
    changed = {
        name: getattr(params, name)
        for name in PARAM_NAMES
        if getattr(params, name) not in (getattr(defaults, name), None, "")
    }
    changed.pop("system", None)
    # A chat's first message writes down the default model, which the user didn't choose.
    if changed.keys() & {"provider", "base_url", "endpoint"}:
        changed["provider"] = params.provider
    elif params.model == chat.workspace.settings.route(defaults).params.model:
        changed.pop("model", None)
    return changed
