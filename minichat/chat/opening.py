"""Which conversation a command line means, and with what parameters."""

from msgspec.structs import replace

from minichat.chat.workspace import Workspace
from minichat.config.model_names import find_model, split_provider
from minichat.config.presets import with_preset, without_preset
from minichat.config.projects import Project, read_project
from minichat.config.settings import Choices, Settings, under
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.params import Params, Preset
from minichat.store import conversations, history


def latest_id(
    workspace: Workspace, *, prefer_chats: bool = False, project: str | None = None
) -> str | None:
    """With `prefer_chats`, a run of `ask` or an archived chat only if there is no other."""
    found = []
    if prefer_chats:
        found = history.newest(workspace.database, 1, replace(history.CHATS, project=project))
    if not found:
        # Never one that is both, which is how a batch's entry is filed.
        for only in (history.Only(by_ask=False), history.Only(archived=False)):
            found += history.newest(workspace.database, 1, replace(only, project=project))
    return max(found, key=lambda entry: entry.updated).id if found else None


def open_conversation(
    workspace: Workspace, wanted: str | None, flags: Choices, preset: str = "", project: str = ""
) -> Conversation:
    """A stored conversation, or a new one. Flags that can't be honoured are refused."""
    settings = workspace.settings
    conversation = Conversation(folder=workspace.folder)
    remembered = None
    if wanted:
        conversation = conversations.load(workspace.database, wanted)
        remembered = conversation.params
    if conversation.tip:
        # Another process may have gone on from the turn that was saved last.
        conversation.tip = conversation.newest_leaf(conversation.tip)
    if remembered and preset:
        remembered = without_preset(remembered)
    joined = _project_to_join(settings, conversation, project)

    def chosen(*layers: Choices) -> Choices:
        """The flags over these, and then over the project's."""
        choices = settings.with_pasted_url(flags)
        for layer in (*layers, joined.choices):
            choices = under(choices, layer)
        return with_models_provider(settings, choices, remembered)

    choices = chosen(settings.preset(preset)) if preset else chosen()
    params = plain = joined.instructing(settings.params(choices, remembered))
    if preset:
        plain = joined.instructing(settings.params(under(flags, joined.choices), remembered))
        params = with_preset(preset, plain, params)
    if joined.name:
        conversation.project = Preset(joined.name, settings.params(flags), plain)
    conversation.set_params(params)
    route = settings.route(conversation.params)
    route.refuse_adjusted(flags)
    # A key from the environment goes to a host that the user chose, but not to one that only a
    # stored chat names. An imported chat has no provider of its own, so it counts as a new one.
    brings_host = remembered and remembered.provider in settings.providers
    if brings_host and not settings.names_host(choices, route):
        settings.key_hosts.resume(route.base)
    else:
        settings.key_hosts.choose(route.base)
    for layer in (params.preset, conversation.project):
        if brings_host and layer and layer.before.provider in settings.providers:
            beneath = settings.route(layer.before)  # where leaving it leads
            if not settings.names_host(flags, beneath):
                settings.key_hosts.resume(beneath.base)
    return conversation


def _project_to_join(settings: Settings, conversation: Conversation, name: str) -> Project:
    """One with no name and nothing in it, unless a new chat is to begin in a project."""
    if not name:
        return Project("")
    project = read_project(settings, name)
    if not conversation.turns:
        return project
    if not conversation.project or conversation.project.name != project.name:
        raise UsageError(
            "That chat is not in the project {name}. Leave out --project, or start a new chat.",
            name=project.name,
        )
    return Project("")


def with_models_provider(settings: Settings, choices: Choices, now: Params | None) -> Choices:
    """A model that is named without a provider or an address goes to the provider that has it."""
    if not choices.get("model") or choices.get("provider") or choices.get("base_url"):
        return choices
    provider, model = split_provider(settings, choices["model"])
    if provider:
        return {**choices, "provider": provider, "model": model}
    if model.lower() in settings.providers:  # a server may call its model so; --provider moves
        return choices
    found = find_model(settings, settings.params({}, now), model, {})
    if not found:
        return choices
    others = {name: value for name, value in choices.items() if name != "model"}
    return {**found, **others}
