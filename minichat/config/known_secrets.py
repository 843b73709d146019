"""Telling `redact` of every key that the user has, not only the one in use."""

import json
import os
from contextlib import suppress

from minichat.config.credentials import ANY_PROVIDER, SECRET_NAME, keep_secret, read_accounts
from minichat.config.home import Home
from minichat.config.providers_and_models import PROVIDERS
from minichat.config.settings import Settings
from minichat.core.errors import UsageError


def learn_keys(settings: Settings) -> None:
    """A prompt, an attached .env or a tool's result can hold any of them."""
    _learn_variables([provider.key_variable for provider in settings.providers.values()])
    speech = settings.preferences.transcription
    if speech:
        _learn_variables([speech.key_variable.strip()])
    for account in settings.accounts.values():
        _learn(account.key)
    tables = [provider.headers for provider in settings.providers.values()]
    for server in settings.preferences.mcp.values():
        with suppress(UsageError):  # a variable that isn't set holds no secret
            server = server.expanded()
        tables += [server.env, server.headers]
    for table in tables:
        for name, value in table.items():
            if SECRET_NAME.search(name):
                _learn(value.strip().rpartition(" ")[2])


def learn_keys_in(home: Home) -> None:
    """As many as can be found, also when a file of settings is broken."""
    _learn_variables([provider.key_variable for provider in PROVIDERS.values()])
    with suppress(UsageError):
        read_accounts(home)
        learn_keys(Settings(home))


def _learn_variables(names: list[str]) -> None:
    for name in (ANY_PROVIDER, *names):
        _learn(os.environ.get(name, "").strip())


def _learn(secret: str) -> None:
    keep_secret(secret)
    keep_secret(json.dumps(secret)[1:-1])  # as it is spelled inside a request body
