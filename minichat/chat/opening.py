"""Which conversation a command line means, and with what parameters."""

from minichat.chat.workspace import Workspace
from minichat.config.model_names import find_model, split_provider
from minichat.config.presets import with_preset, without_preset
from minichat.config.settings import Choices, Settings, under
from minichat.core.conversation import Conversation
from minichat.core.params import Params
from minichat.store import conversations, history


def latest_id(workspace: Workspace, *, prefer_chats: bool = False) -> str | None:
    """With `prefer_chats`, a run of `ask` or an archived chat only if there is no other."""
    found = []
    if prefer_chats:
        found = history.newest(workspace.database, 1, history.CHATS)
    if not found:
        found = history.newest(workspace.database, 1)
    return found[0].id if found else None


def open_conversation(
    workspace: Workspace, wanted: str | None, flags: Choices, preset: str = ""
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
    choices = under(settings.with_pasted_url(flags), settings.preset(preset) if preset else {})
    choices = with_models_provider(settings, choices, remembered)
    params = settings.params(choices, remembered)
    if preset:
        params = with_preset(preset, settings.params(flags, remembered), params)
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
    if brings_host and params.preset and params.preset.before.provider in settings.providers:
        beneath = settings.route(params.preset.before)  # where leaving the preset leads
        if not settings.names_host(flags, beneath):
            settings.key_hosts.resume(beneath.base)
    return conversation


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
