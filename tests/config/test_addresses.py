"""Base URLs as people paste them. Nothing here is sent."""

import pytest

from minichat.config.credentials import Account, redact
from minichat.core.params import Params

MINIMAX, CLOUDSWAY = "https://api.minimax.io", "https://genaiapi.cloudsway.net"
PASTED = [
    (f"{MINIMAX}/anthropic", "minimax", f"{MINIMAX}/anthropic/v1/messages"),
    (f"{MINIMAX}/anthropic/v1/", "minimax", f"{MINIMAX}/anthropic/v1/messages"),
    (f" {MINIMAX.upper()}/v1 ", "minimax", f"{MINIMAX}/v1/chat/completions"),
    (f"{MINIMAX}/v1/responses", "minimax", f"{MINIMAX}/v1/responses"),
    (MINIMAX, "minimax", f"{MINIMAX}/anthropic/v1/messages"),
    ("https://api-us.minimax.io/v1", "minimax", "https://api-us.minimax.io/v1/chat/completions"),
    ("https://api.minimax.cn/v1", "minimax-cn", "https://api.minimax.cn/v1/chat/completions"),
    (f"{CLOUDSWAY}/v1/ai/Ep1", "cloudsway", f"{CLOUDSWAY}/v1/ai/Ep1/chat/completions"),
    (f"{CLOUDSWAY}/Ep1/v1", "cloudsway", f"{CLOUDSWAY}/Ep1/v1/messages"),
    ("https://api.modelsite.ai/v1", "modelsite", "https://api.modelsite.ai/v1/chat/completions"),
]


def route(settings, **flags):
    return settings.route(settings.params(flags))


@pytest.mark.parametrize(("pasted", "provider", "url"), PASTED)
def test_a_pasted_url_selects_provider_protocol_and_endpoint(load, pasted, provider, url):
    line = f'base_url = "{pasted}"'
    preset = load(f"[presets.p]\n{line}")
    for found in (
        route(load('provider = "demo"'), base_url=pasted),
        route(load(line)),
        route(preset, **preset.preset("p")),
    ):
        assert (found.params.provider, found.url()) == (provider, url)
    assert route(load(f"[providers.work]\n{line}"), provider="work").url().lower() == url.lower()


def test_a_named_protocol_or_provider_outranks_the_url(load):
    assert route(load(), base_url=f"{MINIMAX}/v1", protocol="responses").protocol == "responses"
    assert route(load(), base_url=f"{MINIMAX}/v1", provider="custom").params.provider == "custom"


def test_a_pages_placeholder_is_no_endpoint(load):
    assert not route(load(), base_url=CLOUDSWAY + "/v1/ai/{endpoint}").params.endpoint


@pytest.mark.parametrize("url", [f"{MINIMAX}.a.test", f"{MINIMAX}:8443", "http://api.minimax.io"])
def test_a_lookalike_selects_nothing(load, url):
    assert route(load(), base_url=url).params.provider == "custom"


def test_a_second_account_does_not_take_the_providers_key(load, monkeypatch):
    monkeypatch.setenv("MINIMAX_API_KEY", "sk-the-first-account")
    settings = load(f'[providers.work]\nbase_url = "{MINIMAX}/v1"')
    assert not settings.key(route(settings, provider="work"))


def test_a_key_saved_for_a_providers_other_host_brings_that_host(load):
    load().add_account("minimax", Account("https://api-us.minimax.io", "saved"))
    assert load().params({}) == Params("minimax", "https://api-us.minimax.io")


def test_a_query_is_kept_and_hidden(load):
    base, query = "https://lab.test/v1", "api-version=1&key=hunter-2"
    pasted = f"{base}/chat/completions?{query}#top"
    entry = load(f'[providers.lab]\nbase_url = "{pasted}"')
    for found in (route(load(), base_url=pasted), route(entry)):
        assert found.url() == f"{base}/chat/completions?{query}"
        assert found.url("/models") == f"{base}/models?{query}"
        assert redact(f"{found.base} hunter-2") == f"{base}?[hidden] [hidden]"
