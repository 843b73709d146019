"""OpenRouter and Ollama as built-in providers, and where MiniMax's keys are made."""

import pytest

from minichat.config.credentials import Key, check_key
from minichat.config.home import find_home
from minichat.config.providers_and_models import PROVIDERS
from minichat.config.settings import Settings
from minichat.core.errors import UsageError
from tests.support.wire import M3, configure

OPENROUTER = "https://openrouter.ai/api/v1"


def route(**flags):
    settings = Settings(find_home())
    return settings.route(settings.params(flags))


def test_each_has_its_address_and_neither_is_taken_unasked():
    assert route(provider="ollama").url() == "http://localhost:11434/v1/chat/completions"
    assert route(provider="openrouter").url() == f"{OPENROUTER}/chat/completions"
    assert route().params.provider == "minimax"


def test_openrouter_takes_any_model_and_needs_a_key():
    assert route(provider="openrouter", model=M3).params.model == "minimax/minimax-m3"
    pasted = route(base_url=f"{OPENROUTER}/chat/completions", model="lab/other")
    chosen = pasted.params
    assert (chosen.provider, chosen.base_url, chosen.model) == ("openrouter", "", "lab/other")
    with pytest.raises(UsageError, match="No key for openrouter"):
        check_key(pasted, Key())


@pytest.mark.parametrize("name", ["openrouter", "router"])
def test_an_entry_with_openrouters_address_keeps_its_own_settings(home, name):
    entry = f'base_url = "{OPENROUTER}"\nmodels = ["lab/other"]\nkey_variable = "MINE"'
    configure(home, f"[providers.{name}]\n{entry}")
    found = route()
    assert (found.params.provider, found.params.model) == (name, "lab/other")
    assert (found.base, found.provider.key_variable) == (OPENROUTER, "MINE")


@pytest.mark.parametrize("name", ["minimax", "minimax-cn"])
def test_the_key_pages_of_both_kinds_of_account_are_named(name):
    assert all(page in PROVIDERS[name].key_page for page in ("/interface-key", "/console/plan"))


def test_openrouters_variable_is_used_only_once_it_is_chosen(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or-0123456789")
    assert route().params.provider == "minimax"
    assert route(base_url="http://127.0.0.1:1").params.provider == "custom"
    key = Settings(find_home()).key(route(provider="openrouter"), run_command=False)
    assert key.source == "OPENROUTER_API_KEY"
