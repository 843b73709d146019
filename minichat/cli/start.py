"""From chat options to an open workspace and conversation."""

import gc
from argparse import Namespace

from minichat.chat.opening import latest_id, open_conversation
from minichat.chat.workspace import Workspace
from minichat.cli.chat_options import PARAMETER_FLAGS
from minichat.cli.output import complain
from minichat.config.home import find_home
from minichat.config.projects import NO_PROJECT, project_of_folder, tidy_project_name
from minichat.config.prompts import system_prompt
from minichat.config.settings import Choices, Settings
from minichat.config.values import read_param
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.params import Params
from minichat.wording.models import destination


def start(arguments: Namespace, *, save: bool = True) -> tuple[Workspace, Conversation]:
    flags = {
        name: read_param(name, value, f"--{name.replace('_', '-')}")
        for name, value in vars(arguments).items()
        if name in PARAMETER_FLAGS
    }
    if arguments.latest and arguments.resume is not None:
        raise UsageError("Give either -c or --resume, not both.")
    if arguments.resume == "":
        raise UsageError("--resume needs an id. `minichat list` shows them.")
    workspace = Workspace(Settings(find_home()), save=save and arguments.save)
    workspace.allowed_tools.update(name.strip() for name in arguments.allow_tool)
    by_ask = arguments.command == "ask"
    if "system" in flags:
        flags["system"] = system_prompt(flags["system"], workspace.cwd)
    project = tidy_project_name(arguments.project or "")
    if project in NO_PROJECT:
        project = ""
    wanted = arguments.resume
    if arguments.latest:
        wanted = latest_id(workspace, prefer_chats=not by_ask, project=project or None)
    if arguments.project is None and not (arguments.command or wanted):
        project = _project_here(workspace)
    conversation = open_conversation(workspace, wanted, flags, arguments.preset, project)
    if not wanted:
        conversation.by_ask = by_ask
    is_told = by_ask and not arguments.quiet
    if is_told and _model_chose_provider(workspace.settings, flags, conversation.params):
        complain(destination(workspace.settings.route(conversation.params)))
    return workspace, conversation


def _project_here(workspace: Workspace) -> str:
    """A script must name its project, so this is only for the chat."""
    project, problems = project_of_folder(workspace.settings, workspace.folder)
    workspace.settings.problems += problems
    return project.name if project else ""


def _model_chose_provider(settings: Settings, flags: Choices, params: Params) -> bool:
    """Whether a model's name alone led away from the usual provider."""
    given = set(flags)
    if params.preset:
        given.update(settings.presets.get(params.preset.name, ()))
    if "model" not in given or given & {"provider", "base_url"}:
        return False
    return params.provider != settings.params({}).provider


def resume_collection() -> None:
    """Turn on the garbage collector, which `main` turned off for the imports."""
    gc.freeze()
    gc.enable()
