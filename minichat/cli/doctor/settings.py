"""For `doctor`: each setting and key, and where it came from."""

import os
from argparse import Namespace
from collections.abc import Iterator

from msgspec.structs import asdict
from rich.cells import cell_len

from minichat.config.credentials import ANY_PROVIDER, Key, check_key, redact
from minichat.config.providers_and_models import PROVIDERS
from minichat.config.settings import Settings
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.language import phrase, translated
from minichat.core.params import Params
from minichat.core.text import one_line

Row = tuple[str, str]
_PREFERENCES = ("theme", "language", "enter_sends", "notify", "timeout", "retries", "ca_bundle")
_FLAGS = {"stream": "--no-stream"}
# What in a provider's row decides each parameter that the user left open.
_PROVIDER_FIELDS = {
    "provider": "key_command",
    "base_url": "base",
    "endpoint": "endpoint",
    "model": "models",
    "protocol": "paths",
}


def setting_rows(
    settings: Settings, conversation: Conversation, arguments: Namespace
) -> Iterator[Row]:
    from minichat.config.network import proxy_for

    route = settings.route(conversation.params)
    sent = asdict(route.params) | {"base_url": route.base, "preset": None}
    for name, value in sent.items():
        if value not in (None, "") or name in route.adjusted:
            source = _source(name, settings, conversation, arguments)
            if name in route.fixed_params:
                fixed = route.fixed_params[name]
                source = phrase(
                    "{source}; the provider fixes it at {fixed:g}", source=source, fixed=fixed
                )
            yield name, _sourced(value, route.adjusted.get(name, source))
    for name in _PREFERENCES:
        value = getattr(settings.preferences, name)
        if value != "":
            path = settings.sources.get(name)
            yield name, _sourced(value, path.name if path else phrase("default"))
    if route.base and not route.provider.scripted:
        proxy = proxy_for(route.base)
        if proxy:
            without_login = proxy.rpartition("@")[2]
            yield "proxy", _sourced(without_login, phrase("the environment"))
    route.require_complete()


def key_rows(settings: Settings | None, params: Params) -> Iterator[Row]:
    providers = settings.providers if settings else PROVIDERS
    variables = [ANY_PROVIDER, *(provider.key_variable for provider in providers.values())]
    for name in dict.fromkeys(filter(None, variables)):
        key = Key(os.environ.get(name, ""), name)
        yield name, phrase("set ({masked})", masked=key.masked) if key else phrase("not set")
    if not settings:
        return
    for name, account in settings.accounts.items():
        key = Key(account.key, "keys.toml")
        if key:
            yield "keys.toml", f"{name} ({key.masked})"
    route = settings.route(params)
    key = settings.key(route, run_command=False)
    if key.source == "key_command":
        yield (
            phrase("in use"),
            phrase(
                "the output of {key_command}, which --live runs",
                key_command=route.provider.key_command[0],
            ),
        )
    elif key:
        yield (
            phrase("in use"),
            phrase("{masked} from {source}", masked=key.masked, source=key.source),
        )
    try:
        check_key(route, key)
    except UsageError as error:
        if key or not route.provider.needs_key:
            raise
        yield phrase("in use"), error.args[0]  # a first start has no key, and nothing is broken
    else:
        if not key:
            yield phrase("in use"), phrase("none, which this provider allows")


def _source(name: str, settings: Settings, conversation: Conversation, arguments: Namespace) -> str:
    """Where a parameter's value came from. Sources are tried in their order of precedence."""
    params = conversation.params
    provider = settings.providers[params.provider]
    account = settings.accounts.get(params.provider)
    value = getattr(params, name)
    if name in vars(arguments):
        return _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if value not in (None, ""):
        url = getattr(arguments, "base_url", "")
        if url and name in settings.with_pasted_url({"base_url": url}):
            return "--base-url"
        if arguments.preset and name in settings.preset(arguments.preset):
            return phrase("preset {preset}", preset=arguments.preset)
        model_may_have_chosen = name == "provider" and "model" in vars(arguments)
        if model_may_have_chosen and value != settings.params({}).provider:
            return "--model"
        if conversation.turns:
            return phrase("the conversation")
        if name in settings.sources:
            return settings.sources[name].name
    if name == "endpoint" and os.environ.get(provider.endpoint_variable, "").strip():
        return provider.endpoint_variable
    if name == "provider":
        if params.base_url and not account:
            return phrase("chosen for the base URL")
        if os.environ.get(provider.key_variable, "").strip():
            return phrase("{key_variable} is set", key_variable=provider.key_variable)
    if account and value and name in ("provider", "base_url", "endpoint", "model"):
        return settings.home.keys_file.name
    built_in = PROVIDERS.get(params.provider)
    field = _PROVIDER_FIELDS.get(name)
    if field and (not built_in or getattr(built_in, field) != getattr(provider, field)):
        return phrase("providers.{provider} in config.toml", provider=params.provider)
    return phrase("default")


def _sourced(value: object, source: str) -> str:
    if isinstance(value, bool):
        value = "on" if value else "off"
    shown = phrase("not sent") if value is None else one_line(redact(str(value)), 60)
    return padded(shown, 28) + translated(source)


def padded(text: str, width: int) -> str:
    """Translated, and filled up to so many terminal cells, with at least one space."""
    text = translated(text)
    return text + " " * max(width - cell_len(text), 1)
