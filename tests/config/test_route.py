import pytest
from msgspec.structs import replace

from minichat.config.providers_and_models import PROVIDERS, family_of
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
        ("M3", ["MiniMax-M3-4bit", "mlx/MiniMax-M3-4-bit", "MiniMax-M3-GGUF:Q4_K_M"]),
        ("M3.1-Flash", ["minimax-m3-1-flash", "MiniMaxM31Flash", "MiniMax-M3.1-Flash-FP8"]),
        ("M4", ["MiniMax-M4", "MiniMaxAI/minimax-m4-8bit"]),
        ("M4-Highspeed", ["MiniMax-M4-Highspeed", "minimax-m4-high-speed"]),
        ("", ["MiniMax-M2", "MiniMax-M3.5", "MiniMax-M3.5-20270101", "MiniMax-M4-Pro", "m3", ""]),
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
        ("max_tokens", 524_289, 524_288, {"model": "MiniMax-M3"}),
        ("max_tokens", 262_145, 262_144, {"model": "MiniMax-M4"}),
        ("thinking", False, True, {"model": "MiniMax-M4-Highspeed"}),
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


@pytest.mark.parametrize(
    ("model", "nearest"),
    [
        ("MiniMax-M3.5", "MiniMax-M3.1-Flash"),
        ("MiniMax-M3-Turbo", "MiniMax-M3"),
        ("MiniMax-M4-Pro", "MiniMax-M4"),
        ("MiniMax-M5.1-Highspeed", "MiniMax-M4"),
    ],
)
def test_a_newer_id_gets_the_nearest_familys_rules_and_no_price(model, nearest):
    newer, known = route(model=model), route(model=nearest)
    assert newer.params == replace(known.params, model=model)
    assert (newer.window, newer.family.vision) == (known.window, known.family.vision)
    assert newer.cost(Usage(10, 0, 10)) is None


def test_an_older_id_gets_no_rules():
    assert not route(model="MiniMax-M2.7-highspeed").family.known


@pytest.mark.parametrize(
    ("provider", "model", "sent"),
    [
        ("cloudsway", "MiniMax-M3.1-Flash", "MaaS_Minimax_M3.1_flash_20261019"),
        ("modelsite", "MiniMax-M3", "minimax-m3"),
        ("minimax", "m4", "MiniMax-M4"),
        ("cloudsway", "MaaS_Minimax_M3.1_flash_20270101", "MaaS_Minimax_M3.1_flash_20270101"),
    ],
)
def test_a_familys_usual_name_becomes_the_providers_own_id(provider, model, sent):
    planned = route(provider, model=model)
    assert (planned.params.model, planned.adjusted) == (sent, {})


def test_the_cost_is_that_of_the_model_that_answered():
    asked, usage = route(model="MiniMax-M4"), Usage(100_000, 0, 0)
    answered = ("", "MiniMax-M4-20270101", "an-internal-name", "MiniMax-M3", "MiniMax-M5")
    costs = [asked.cost(usage, model) for model in answered]
    assert costs == pytest.approx([0.08, 0.08, 0.08, 0.03, None])
    assert route(model="MiniMax-M4-Highspeed").cost(usage) is None
