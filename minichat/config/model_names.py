"""Which model a typed name means, and which provider has it."""

import os
from collections.abc import Iterable, Mapping

from minichat.config.providers_and_models import family_of
from minichat.config.settings import Choices, Settings
from minichat.core.errors import UsageError
from minichat.core.params import Params


def find_model(
    settings: Settings, params: Params, word: str, used: Mapping[str, Params]
) -> Choices:
    """The choices that lead to a model, or to a provider, from `params`. Empty if none has it.

    `used` is how the chat had each provider that it has left. Where it is unclear which provider
    is meant, this raises.
    """
    here = settings.route(params).provider
    own = listed_as(settings, params, word)
    if own:
        return {"model": own}
    if word.lower() in settings.providers:
        return way_to(settings, params, word.lower(), used)
    ways: dict[str, Choices] = {}
    for name, provider in settings.providers.items():
        if name != params.provider and (name in used or not provider.scripted):
            way = way_to(settings, params, name, used)
            model = listed_as(settings, settings.with_account(Params(**way)), word)
            if model:
                ways[name] = {**way, "model": model}
    # Providers that this chat has used come first, and then those that are set up.
    likely = [name for name in ways if name in used]
    likely = likely or [name for name in ways if _is_set_up(settings, name)]
    # A server of the user's own may well have MiniMax's models, and such a chat must stay on it.
    may_have_any = here.open_ended and not _listed(settings, params)
    if family_of(word).known and (may_have_any or not likely):
        return {}
    if len(likely) == 1:
        return ways[likely[0]]
    if not ways or (may_have_any and not likely):
        return {}
    raise UsageError(
        "{provider} doesn't list {model}. Say whose you mean: {ways}.",
        provider=here.label,
        model=word,
        ways=", ".join(f"{name}+{word}" for name in likely or ways),
    )


def split_provider(settings: Settings, word: str) -> tuple[str, str]:
    """The two halves of PROVIDER+MODEL. In any other word, the provider is empty."""
    provider, _, model = word.partition("+")
    if model and provider.lower() in settings.providers:
        return provider.lower(), model
    return "", word


def way_to(settings: Settings, params: Params, name: str, used: Mapping[str, Params]) -> Choices:
    """The choices that lead to a provider, at the address that the user had given it."""
    known = params
    if name != params.provider:
        known = used.get(name, settings.params({}))
    if known.provider != name:
        return {"provider": name}
    fields = ("provider", "base_url", "endpoint", "model")
    return {field: getattr(known, field) for field in fields}


def listed_as(settings: Settings, params: Params, word: str) -> str:
    """The id under which the provider of `params` has a model, or "" if it isn't known to."""
    models = [*_listed(settings, params), *filter(None, [params.model])]
    names = _short_names(models) | {model.lower(): model for model in models}
    own = settings.providers[params.provider].own_id(word)
    return names.get(own.lower(), "")


def _listed(settings: Settings, params: Params) -> list[str]:
    route = settings.route(params)
    return [*route.provider.models, *settings.served.get(route.base, ())]


def _short_names(models: Iterable[str]) -> dict[str, str]:
    """Such as m3.1-flash and flash."""
    names: dict[str, str] = {}
    for model in models:
        label = family_of(model).label.lower()
        if label:
            names.setdefault(label, model)
            names.setdefault(label.rpartition("-")[2], model)
    return names


def _is_set_up(settings: Settings, name: str) -> bool:
    """The general key doesn't count: nothing says which provider it is for."""
    has_own_key = os.environ.get(settings.providers[name].key_variable, "").strip()
    is_written = name in settings.accounts or name in settings.preferences.providers
    return bool(has_own_key) or is_written or name == settings.default_provider
