"""Parameters as keys and commands choose them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from minichat.chat.chat import Chat
from minichat.chat.opening import with_models_provider
from minichat.config.model_names import find_model, listed_as, split_provider, way_to
from minichat.config.presets import with_preset, without_preset
from minichat.config.providers_and_models import family_of
from minichat.config.route import Route
from minichat.config.settings import Choices, overlay
from minichat.config.values import not_one_of, read_param
from minichat.core.errors import UsageError
from minichat.core.params import DETAILS, EFFORTS, PROTOCOLS, VIDEO_MODES, Params


def options(route: Route, name: str) -> Sequence[Any]:
    """The values that can be sent, for a parameter that has few. None is the server's default."""
    match name:
        case "protocol":
            return [protocol for protocol in PROTOCOLS if protocol in route.provider.paths]
        case "effort":
            return EFFORTS if route.family.default_effort else (None, *EFFORTS)
        case "detail":
            return DETAILS
        case "thinking" | "stream" | "tools" | "web" | "original" | "speech" | "with_hidden":
            return (True, False)
        case "video":
            return VIDEO_MODES
    return ()


def depth_name(route: Route) -> str:
    """The parameter that sets how much this model thinks."""
    return "effort" if route.family.has_effort else "thinking"


def shown(route: Route, name: str) -> Any:
    value = getattr(route.params, name)
    if name == "detail" and not value:
        return "default"
    return value


def stepped(route: Route, name: str, step: int = 1) -> Any:
    values = list(options(route, name))
    return values[(values.index(shown(route, name)) + step) % len(values)]


def cycle(chat: Chat, name: str) -> None:
    chat.choose(**{name: stepped(chat.route, name)})


def set_typed(chat: Chat, name: str, typed: str) -> None:
    """Nothing, or "default", gives the parameter back to the model's default."""
    word = typed.strip().lower()
    # For these two, "default" is a value of its own.
    if not word or (word == "default" and name not in ("system", "detail")):
        value = getattr(Params(), name)
    else:
        value = read_param(name, typed, name.replace("_", " "))
    chat.workspace.settings.route(chat.params_with({name: value})).refuse_choices([name])
    chat.choose(**{name: value})


def use_preset(chat: Chat, name: str) -> None:
    """Use a preset in place of the present one. With no name, only leave that one."""
    settings = chat.workspace.settings
    params = without_preset(chat.conversation.params)
    if name:
        choices = with_models_provider(settings, settings.preset(name), params)
        instructions = chat.conversation.instructions
        if instructions and "system" in choices:
            choices = {**choices, "system": f"{choices['system']}\n\n{instructions}".strip()}
        params = with_preset(name, params, settings.with_account(overlay(params, choices)))
    now = asdict(chat.conversation.params)
    changed = {key: value for key, value in asdict(params).items() if value != now[key]}
    if "provider" in changed:  # or else `choose` would drop these
        changed |= {key: getattr(params, key) for key in ("base_url", "endpoint", "model")}
    chat.choose(**changed)


def from_word(chat: Chat, word: str) -> dict[str, Any]:
    """An effort, a protocol, on or off, a model or a provider; several may be joined by +."""
    choices: dict[str, Any] = {}
    names = []
    for part in word.split("+"):
        lower = part.lower()
        if lower in EFFORTS:
            choices["effort"] = lower
        elif lower in PROTOCOLS:
            choices["protocol"] = lower
        elif lower in ("on", "off"):
            choices["thinking"] = lower == "on"
        else:
            names.append(part)
    if names:
        choices |= model_named(chat, "+".join(names), [*EFFORTS, *PROTOCOLS])
    return choices


def model_named(chat: Chat, word: str, others: Sequence[str] = ()) -> Choices:
    """The choices for MODEL, PROVIDER or PROVIDER+MODEL. `others` are words to suggest as well."""
    settings = chat.workspace.settings
    params = chat.conversation.params
    name, model = split_provider(settings, word)
    way: Choices = {}
    if name:
        way = way_to(settings, params, name, chat.used_providers)
    elif found := find_model(settings, params, model, chat.used_providers):
        return found
    params = chat.params_with(way)
    provider = settings.providers[params.provider]
    listed = listed_as(settings, params, model)
    family = family_of(model)
    is_newer = family.known and not family.label  # a MiniMax model that our table lacks
    if not (listed or provider.open_ended or is_newer):
        raise UsageError(not_one_of(model, [*others, *provider.models]))
    return {**way, "model": listed or model}
