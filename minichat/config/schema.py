"""What `config.toml` holds besides the parameters."""

import os
import re
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.addresses import choices_in, clean_base
from minichat.config.credentials import SECRET_NAME, keep_secret
from minichat.config.providers_and_models import (
    CUSTOM,
    PROVIDERS,
    CapField,
    Prices,
    Provider,
    ReasoningField,
)
from minichat.config.servers import McpServer
from minichat.config.values import not_one_of, read_params, read_value, tidy_name
from minichat.core.errors import UsageError
from minichat.core.language import Language
from minichat.core.params import Protocol
from minichat.system.programs import split_command

_HEADER = re.compile(r"[\w-]+: [ -~]*", re.ASCII)
# The fields of an entry that go into the provider's row as they are, where they are given.
_COPIED = (
    "endpoint",
    "key_variable",
    "responses_reasoning",
    "cap_field",
    "prices",
    "body",
    "allow_http",
)


class ProviderEntry(Struct, frozen=True):
    """A new provider, or changes to a built-in one."""

    base_url: str = ""
    protocols: tuple[Protocol, ...] = ()
    models: tuple[str, ...] = ()
    context: int | None = None
    endpoint: str | None = None
    key_variable: str | None = None
    key_command: tuple[str, ...] = ()
    responses_reasoning: ReasoningField | None = None
    cap_field: CapField | None = None
    prices: dict[str, Prices] | None = None
    headers: dict[str, str] = {}
    body: dict[str, Any] | None = None
    allow_http: bool | None = None


class Transcription(Struct, frozen=True):
    """An OpenAI-compatible speech server."""

    base_url: str
    model: str = ""
    key_variable: str = ""
    allow_http: bool = False


class Preferences(Struct, frozen=True):
    theme: str = "minichat-dark"
    enter_sends: bool = True
    notify: bool = True
    pictures: Literal["auto", "kitty", "sixel", "blocks", "off"] = "auto"
    language: Language = "auto"
    timeout: float = 600
    retries: int = 3
    confirm_above: float = 0.25  # US dollars
    ca_bundle: str = ""
    allow_tools: tuple[str, ...] = ()
    keys: dict[str, tuple[str, ...]] = {}
    presets: dict[str, Any] = {}
    providers: dict[str, ProviderEntry] = {}
    mcp: dict[str, McpServer] = {}
    transcription: Transcription | None = None


def read_settings(table: dict[str, Any], where: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters and the preferences that one file sets."""
    kinds = Preferences.__annotations__
    choices = read_params(table, where, kinds)
    found = {
        name: read_value(value, kinds[name], name, where + key)
        for key, value in table.items()
        if (name := tidy_name(key)) in kinds
    }
    for section in found.keys() & {"providers", "presets"}:
        found[section] = {key.strip().lower(): entry for key, entry in found[section].items()}
    for key, preset in found.get("presets", {}).items():
        found["presets"][key] = read_params(preset, f"{where}presets.{key}.")
    for key, server in found.get("mcp", {}).items():
        if bool(server.command) == bool(server.url):
            raise UsageError(
                "{where}mcp.{key}: give either `command` or `url`.", where=where, key=key
            )
    if "transcription" in found:
        read_base(found["transcription"].base_url, CUSTOM, f"{where}transcription.")
    return choices, found


def read_base(url: str, provider: Provider, where: str) -> str:
    try:
        return clean_base(url, provider)
    except UsageError as error:
        raise UsageError("{where}base_url: {error}", where=where, error=error.args[0]) from None


def _starting_row(name: str, url: str, where: str) -> Provider:
    """The built-in row that an entry changes, or that its base URL belongs to."""
    row = PROVIDERS.get(name) or replace(CUSTOM, label=name)
    if not url:
        return row
    read_base(url, CUSTOM, f"{where}.")  # for its error, which says where the URL is written
    pasted = choices_in(url, PROVIDERS)
    if not pasted:
        return row
    if row.open_ended and name != pasted["provider"]:
        # A second account with that provider must not take the first one's key.
        row = replace(PROVIDERS[pasted["provider"]], label=row.label, key_variable="", hosts=())
        row = replace(row, needs_key=not row.open_ended)  # the entry's headers may hold it
    # The URL's own protocol goes first, which makes it the default.
    paths = sorted(row.paths.items(), key=lambda item: item[0] != pasted.get("protocol"))
    return replace(row, paths=dict(paths), endpoint=pasted.get("endpoint", ""))


def provider_from(name: str, entry: ProviderEntry, where: str) -> Provider:
    if name not in PROVIDERS and not entry.base_url:
        raise UsageError(
            "{where}.base_url is missing, and {wrong}",
            where=where,
            wrong=not_one_of(name, PROVIDERS),
        )
    row = _starting_row(name, entry.base_url, where)
    for protocol in entry.protocols:
        if protocol not in row.paths:
            raise UsageError(
                "{where}.protocols: {wrong}", where=where, wrong=not_one_of(protocol, row.paths)
            )
    headers = _checked_headers(entry, where)
    base = row.base or row.default_base
    if entry.base_url:
        base = read_base(entry.base_url, row, f"{where}.")
    if entry.key_command and not base:
        raise UsageError(
            "{where}.key_command needs a base_url beside it: the host it is for.", where=where
        )
    copied = {key: value for key in _COPIED if (value := getattr(entry, key)) is not None}
    return replace(
        row,
        base=base,
        paths={protocol: row.paths[protocol] for protocol in entry.protocols} or row.paths,
        models=tuple(model.strip() for model in entry.models) or row.models,
        window=entry.context,
        key_command=_key_command(entry, where),
        headers=headers,
        **copied,
    )


def _checked_headers(entry: ProviderEntry, where: str) -> dict[str, str]:
    headers = {key.strip(): value.strip() for key, value in entry.headers.items()}
    for key, value in headers.items():
        if not _HEADER.fullmatch(f"{key}: {value}"):
            raise UsageError(
                "{where}.headers.{key}: a header must be one line of ASCII.", where=where, key=key
            )
        if SECRET_NAME.search(key):
            keep_secret(value.rpartition(" ")[2])  # without "Bearer"
    return headers


def _key_command(entry: ProviderEntry, where: str) -> tuple[str, ...]:
    """It may be written as a list of words, or as one line."""
    words = list(entry.key_command)
    if len(words) == 1:
        try:
            words = split_command(words[0])
        except ValueError as error:
            raise UsageError(
                "{where}.key_command: {error}. Check its quotes.", where=where, error=error
            ) from None
    return tuple(map(os.path.expanduser, words))
