import pytest

from minichat.config.catalog import PROVIDERS, family_of
from minichat.config.route import plan
from minichat.core.errors import UsageError
from minichat.core.params import Params
from minichat.core.turns import Usage


def route(provider="minimax", **params):
    return plan(Params(provider, **params), PROVIDERS)


@pytest.mark.parametrize(
    ("provider", "url"),
    [
        ("minimax", "https://api.minimax.io/anthropic/v1/messages"),
        ("minimax-cn", "https://api.minimaxi.com/anthropic/v1/messages"),
        ("cloudsway", "https://genaiapi.cloudsway.net/v1/ai/e%2F1/chat/completions"),
        ("modelsite", "https://api.modelsite.ai/v1/chat/completions"),
    ],
)
def test_each_provider_has_its_host_and_default_protocol(monkeypatch, provider, url):
    monkeypatch.setenv("CLOUDSWAY_ENDPOINT", " e/1\n")
    assert route(provider).url() == url


def test_a_base_url_replaces_a_known_providers_host_and_keeps_its_paths():
    assert route(base_url="https://a.test:8/v1/").url() == "https://a.test:8/anthropic/v1/messages"


@pytest.mark.parametrize(
    ("label", "models"),
    [
        ("M3.1-Flash", ["minimax/minimax-m3.1-flash", "MaaS_Minimax_M3.1_flash_20261019"]),
        ("M3", ["MiniMax-M3", "minimax_m3:free", "minimax-m3-0601", "MiniMax-M3-20260601"]),
        ("", ["MiniMax-M2", "MiniMax-M3.5", "MiniMax-M3.5-20270101", "m3", ""]),
    ],
)
def test_a_family_is_known_whatever_the_case_and_punctuation(label, models):
    assert {family_of(model).label for model in models} == {label}


@pytest.mark.parametrize(
    ("name", "value", "sent", "others"),
    [
        ("thinking", False, True, {}),
        ("effort", "low", None, {"model": "MiniMax-M3"}),
        ("protocol", "responses", "chat", {"provider": "modelsite"}),
        ("model", "MiniMax-M3.1-Flash", "minimax-m3", {"provider": "modelsite"}),
        ("temperature", 1.5, 1, {"protocol": "responses"}),
        ("temperature", 0, 0.01, {"protocol": "responses"}),
        ("top_p", 0, 0.01, {"protocol": "responses"}),
        ("max_tokens", 524_289, 524_288, {}),
    ],
)
def test_an_impossible_value_is_adjusted_and_refused_as_a_flag(name, value, sent, others):
    planned = route(**others, **{name: value})
    assert getattr(planned.params, name) == sent
    with pytest.raises(UsageError, match=f"--{name.replace('_', '-')} can't"):
        planned.refuse_adjusted([name])


@pytest.mark.parametrize("protocol", ["chat", "messages"])
@pytest.mark.parametrize("temperature", [0, 2])
def test_the_ends_of_each_range_are_sent_as_they_are(protocol, temperature):
    assert not route(
        protocol=protocol, temperature=temperature, top_p=0, max_tokens=524_288
    ).adjusted


@pytest.mark.parametrize(
    ("params", "flag"),
    [
        ({"provider": "custom"}, "--base-url"),
        ({"provider": "custom", "base_url": "https://a.test"}, "--model"),
        ({"provider": "cloudsway"}, "--endpoint"),
    ],
)
def test_what_a_route_lacks_is_named(params, flag):
    with pytest.raises(UsageError, match=flag):
        route(**params).require_complete()


def test_list_prices_apply_on_minimaxs_own_hosts_and_double_for_long_m3_input():
    short, long = Usage(512_000, 12_000, 100_000), Usage(600_000, 100_000, 100_000)
    assert route().cost(long) == pytest.approx(0.075 + 0.0015 + 0.06)
    assert route(model="MiniMax-M3").cost(short) == pytest.approx(0.15 + 0.00072 + 0.12)
    assert route(model="MiniMax-M3").cost(long) == pytest.approx(2 * (0.15 + 0.006 + 0.12))
    assert route("modelsite").cost(long) is None
    assert route().window == route("modelsite").window == 1_000_000
