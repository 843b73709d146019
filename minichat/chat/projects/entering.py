"""A project lies between the user's defaults and a preset, and can be taken off again."""

from msgspec.structs import replace

from minichat.chat.chat import Chat
from minichat.chat.opening import with_models_provider
from minichat.chat.workspace import Workspace
from minichat.config.presets import without_preset
from minichat.config.projects import Project, project_of_folder, project_paths, read_project
from minichat.config.settings import Settings, overlay
from minichat.core.conversation import Conversation
from minichat.core.params import Params, Preset


def entered(settings: Settings, before: Params, project: Project) -> Preset:
    """The project in use. Its `after` has the parameters that it gives."""
    before = replace(before, preset=None)
    choices = with_models_provider(settings, project.choices, before)
    after = project.instructing(settings.with_account(overlay(before, choices)))
    if project.choices.keys() & {"provider", "base_url"}:
        settings.key_hosts.choose(settings.route(after).base)
    return Preset(project.name, before, after)


def params_outside(conversation: Conversation) -> Params:
    """What the project set goes back to what it was. What the user has changed since stays."""
    params = conversation.params
    if not conversation.project:
        return params
    params = without_preset(replace(without_preset(params), preset=conversation.project))
    if conversation.instructions:  # they must not follow the user out, however they were edited
        return replace(params, system=conversation.project.before.system)
    return params


def move_to_project(chat: Chat, name: str) -> None:
    """Put an empty chat in this project, or in none if there is no such one any more."""
    settings = chat.workspace.settings
    if name == chat.conversation.project_name:
        return
    outside = params_outside(chat.conversation)
    chat.set_project(None, outside)
    if name in project_paths(settings.home):
        in_use = entered(settings, outside, read_project(settings, name))
        chat.set_project(in_use, in_use.after)


def next_conversation(
    workspace: Workspace, present: Conversation, project: Project | None = None
) -> Conversation:
    """A new chat with the parameters of the present one, in its project or else the folder's."""
    settings, now = workspace.settings, present.project
    new = Conversation(params=params_outside(present), folder=workspace.folder)
    if not project and now and now.name in project_paths(settings.home):
        project = read_project(settings, now.name)
    project = project or project_of_folder(settings, workspace.folder)[0]
    if not project:
        return new
    if now and entered(settings, now.before, project) == now:  # its file has not changed
        return replace(new, params=present.params, project=now)
    in_use = entered(settings, new.params, project)
    return replace(new, params=in_use.after, project=in_use)
