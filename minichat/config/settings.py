"""Settings from all their sources. Nothing is ever read from the working folder."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import asdict, replace

from minichat.config.addresses import choices_in, clean_base, is_own_host
from minichat.config.credentials import (
    Account,
    Key,
    find_key,
    keep_query_secret,
    read_accounts,
    same_host,
    save_account,
)
from minichat.config.home import Home, read_toml, write_toml
from minichat.config.key_hosts import KeyHosts
from minichat.config.providers_and_models import (
    CUSTOM,
    FIRST_PROVIDER,
    PROVIDERS,
    URL_PROVIDER,
    Provider,
    family_of,
)
from minichat.config.route import Route, is_loopback, plan
from minichat.config.schema import Preferences, provider_from, read_base, read_settings
from minichat.config.values import not_one_of
from minichat.core.errors import UsageError
from minichat.core.params import PARAM_NAMES, Params

Choices = Mapping[str, Any]  # some of the parameters, by name


def overlay(params: Params, choices: Choices) -> Params:
    """A change of provider drops what only made sense for the old one."""
    if params.provider and choices.get("provider", params.provider) != params.provider:
        params = replace(params, base_url="", endpoint="", model="")
    return replace(params, **choices)


def under(upper: Choices, lower: Choices) -> Choices:
    """Two sets of choices as one, by the rule of `overlay`."""
    merged = overlay(Params(**lower), upper)
    return {name: getattr(merged, name) for name in {**lower, **upper}}


def _with_provider(choices: Choices) -> Choices:
    """A URL alone never draws a provider's own key to another host."""
    if choices.get("base_url") and not choices.get("provider"):
        return {**choices, "provider": URL_PROVIDER}
    return choices


class Settings:
    """Owns the preferences, the providers and their keys, and what servers have listed."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.accounts = read_accounts(home)
        self.providers = dict(PROVIDERS)
        self.presets: dict[str, Choices] = {}
        self.preferences = Preferences()
        self.sources: dict[str, Path] = {}
        self.key_hosts = KeyHosts(home.key_hosts)
        self.served: dict[str, dict[str, int | None]] = {}
        self.problems: list[str] = []  # in files that the chat can start without
        saved = self._read(home.saved_file)
        written = self._read(home.config_file)
        for name, preset in self.presets.items():
            where = f"{home.config_file}: presets.{name}."
            self.presets[name] = self.checked_choices(preset, where)
        self._check(written, f"{home.config_file}: ")
        written = self.with_pasted_url(written)
        self.sources |= dict.fromkeys(written, home.config_file)
        defaults = Params(**saved)
        if defaults.provider not in self.providers:  # it has been removed from config.toml since
            defaults = overlay(defaults, {"provider": ""})
        # What the user wrote by hand has the last word.
        self._defaults = overlay(defaults, _with_provider(written))

    @property
    def default_provider(self) -> str:
        """The one that the files of settings name, if they do."""
        return self._defaults.provider

    def _read(self, path: Path) -> Choices:
        """Take in a file's preferences, and return its parameters."""
        choices, preferences = read_settings(read_toml(path), f"{path}: ")
        self.preferences = replace(self.preferences, **preferences)
        self.sources |= dict.fromkeys([*choices, *preferences], path)
        for name, entry in preferences.get("providers", {}).items():
            self.providers[name] = provider_from(name, entry, f"{path}: providers.{name}")
        self.presets |= preferences.get("presets", {})
        bundle = preferences.get("ca_bundle")
        if bundle:
            beside = path.parent / os.path.expanduser(bundle)
            self.preferences = replace(self.preferences, ca_bundle=str(beside))
        return choices

    def checked_choices(self, choices: Choices, where: str) -> Choices:
        """Those of a preset or a project, with the provider that their base URL stands for."""
        self._check(choices, where)
        return _with_provider(self.with_pasted_url(choices))

    def _check(self, choices: Choices, where: str) -> None:
        name = choices.get("provider")
        url = choices.get("base_url")
        if name and name not in self.providers:
            raise UsageError(
                "{where}provider: {wrong}", where=where, wrong=not_one_of(name, self.providers)
            )
        if url:
            read_base(url, CUSTOM, where)

    def with_pasted_url(self, choices: Choices) -> Choices:
        """Add what a base URL from a provider's page stands for. Other choices outrank it."""
        url = choices.get("base_url")
        if not url:
            return choices
        pasted = choices_in(url, self.providers)
        if not pasted or choices.get("provider") not in (None, "", pasted["provider"]):
            return choices
        return {**pasted, **choices, "provider": pasted["provider"], "base_url": pasted["base_url"]}

    def params(self, flags: Choices, remembered: Params | None = None) -> Params:
        """The defaults, or what a conversation remembers, under the flags."""
        flags = self.with_pasted_url(flags)
        params = remembered or self._defaults
        if remembered and remembered.provider not in self.providers:
            params = self._adopt(remembered, flags)
        if not params.provider and not self._is_local_relay(flags.get("base_url", "")):
            flags = _with_provider(flags)
        params = overlay(params, flags)
        params = replace(params, provider=params.provider or self._likely_provider())
        return self.with_account(params)

    def names_host(self, flags: Choices, route: Route) -> bool:
        """Whether the flags or the files of settings name the route's host. A guess doesn't."""
        named = flags.get("provider") or flags.get("base_url") or self._defaults.provider
        return bool(named) and same_host(self.route(self.params(flags)).base, route.base)

    def _adopt(self, imported: Params, flags: Choices) -> Params:
        """An imported conversation goes to the user's own provider, with its model if offered."""
        own = self.params(flags)
        provider = self.providers[own.provider]
        family = family_of(imported.model)
        takes_any = provider.open_ended and not own.model and not provider.models
        if takes_any or imported.model in provider.models:
            model = imported.model
        else:
            alike = (name for name in provider.models if family.known and family_of(name) == family)
            model = next(alike, own.model)
        return replace(
            imported,
            provider=own.provider,
            base_url=own.base_url,
            endpoint=own.endpoint,
            model=model,
        )

    def with_account(self, params: Params) -> Params:
        """Fill in what the set-up screen was told."""
        account = self.accounts.get(params.provider)
        provider = self.providers.get(params.provider)
        if not account or not provider or params.base_url not in ("", account.base):
            return params
        from_environment = os.environ.get(provider.endpoint_variable, "").strip()
        both_own = all(is_own_host(base, provider) for base in (account.base, provider.base))
        is_other_region = both_own and account.base != provider.base
        if not provider.base or is_other_region:
            params = replace(params, base_url=account.base)
        return replace(
            params,
            endpoint=params.endpoint or from_environment or account.endpoint,
            model=params.model or account.model,
        )

    def _is_local_relay(self, url: str) -> bool:
        """A bare host on this machine stands in for that of the provider whose key is set."""
        if not url or not any(os.environ.get(p.key_variable) for _, p in self._guessable()):
            return False
        base = clean_base(url, CUSTOM)
        return is_loopback(base) and not urlsplit(base).path

    def _guessable(self) -> list[tuple[str, Provider]]:
        """OpenRouter's key is often set for other programs, so it alone draws no chat there."""
        return [(name, p) for name, p in self.providers.items() if p.base or not p.default_base]

    def _likely_provider(self) -> str:
        """Where none is named: one that lists the model, has a key, was set up, or has a base."""
        rows = self._guessable()
        entries = self.preferences.providers.items()
        listing = [name for name, entry in entries if self._defaults.model in entry.models]
        keyed = [n for n, p in rows if os.environ.get(p.key_variable, "").strip() or p.key_command]
        newest_saved = [name for name in reversed(self.accounts) if name in self.providers]
        configured = [name for name, provider in rows if provider.open_ended and provider.base]
        return next(iter(listing + keyed + newest_saved + configured), FIRST_PROVIDER)

    def preset(self, name: str) -> Choices:
        if not self.presets:
            raise UsageError(
                "There are no presets. Add [presets.NAME] to {config_file}.",
                config_file=self.home.config_file,
            )
        preset = self.presets.get(name.strip().lower())
        if preset is None:
            raise UsageError("Unknown preset: {wrong}", wrong=not_one_of(name, self.presets))
        return preset

    def route(self, params: Params) -> Route:
        route = plan(params, self.providers, self.served)
        keep_query_secret(route.base)
        return route

    def key(self, route: Route, *, run_command: bool = True) -> Key:
        """With `run_command` off it is only looked at; otherwise it is about to be sent."""
        account = self.accounts.get(route.params.provider)
        key = find_key(route, account, self.key_hosts, run_command=run_command)
        if run_command and not (key.withheld or route.provider.scripted):
            self.key_hosts.note_given(route.base, key.value)
        return key

    def ready(self, params: Params) -> bool:
        """Whether a request could be sent without the set-up screen."""
        route = self.route(params)
        try:
            route.require_complete()
        except UsageError:
            return False
        if not route.provider.needs_key:
            return True
        key = self.key(route, run_command=False)
        return bool(key or key.withheld)

    def add_account(self, name: str, account: Account, *, save: bool = True) -> None:
        if save:
            save_account(self.home, name, account)
        self.accounts[name] = account

    def save_defaults(self, params: Params) -> list[str]:
        """Returns the names that `config.toml` overrules."""
        return self.save({name: getattr(params, name) for name in PARAM_NAMES})

    def save(self, values: Choices) -> list[str]:
        path = self.home.saved_file
        table = read_toml(path) | dict(values)
        write_toml(path, {name: value for name, value in table.items() if value not in (None, "")})
        fresh = Settings(self.home)
        self._defaults = fresh._defaults
        self.sources = fresh.sources
        now = asdict(fresh._defaults) | asdict(fresh.preferences)
        return [name for name, value in values.items() if now[name] != value]
