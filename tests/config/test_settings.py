import re
from pathlib import Path

import pytest

from minichat.config.credentials import Account
from minichat.config.schema import Preferences, ProviderEntry
from minichat.core.errors import UsageError
from minichat.core.params import PARAM_NAMES, Params

LAB = '[providers.lab]\nbase_url = "https://lab.test/v1"\n'
DOCS = (Path(__file__).parents[2] / "docs" / "providers.md").read_text(encoding="utf-8")


def test_a_file_is_read_as_people_type_it(load):
    text = '\ufeffEffort = " High"\r\ntop-p = "0.5"\r\nprovider = "ModelSite"\r\nthinking = "Off"'
    expected = Params("modelsite", effort="high", top_p=0.5, thinking=False)
    assert load(text).params({}) == expected


@pytest.mark.parametrize("end", ["", "/", " ", "/chat/completions", "/responses/", "/messages"])
def test_a_base_url_may_be_a_whole_endpoint(load, end):
    settings = load(f'[providers.Lab]\nbase_url = "https://lab.test/v1{end}"')
    assert settings.route(settings.params({})).url() == "https://lab.test/v1/chat/completions"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('effort = "hihg"', "effort: .* Did you mean 'high'"),
        ("temprature = 1", "temprature: .* Did you mean 'temperature'"),
        ('provider = "minmax"', "provider: .* Did you mean 'minimax'"),
        ("temperature = 3", "temperature: 3.0 is outside the range 0 to 2"),
        ("temperature = nan", "temperature: nan is outside"),
        ("max_tokens = 1.5", "max_tokens: must be a whole number"),
        ("max_tokens = true", "max_tokens: must be a whole number"),
        ("model = 3", "model: must be text"),
        ("providers = 3", "providers: must be a table"),
        ('base_url = "lab.test/v1"', "base_url: The base URL must look like"),
        ("top_p = 1\ntop-p = 1", "top_p is set twice"),
        ("effort = high", "not valid TOML.*line 1"),
        ("a = 1".encode("utf-16"), "not UTF-8"),
        ('[presets.a]\neffrot = "low"', "presets.a.effrot: .* Did you mean 'effort'"),
        ('[presets.a]\nprovider = "costum"', "presets.a.provider: .* Did you mean 'custom'"),
        ("[providers.minmax]", "providers.minmax.base_url is missing.* Did you mean 'minimax'"),
        ('[providers.modelsite]\nprotocols = "responses"', "is not one of chat, messages"),
        ('[providers.custom]\nkey_command = "pass a"', "key_command needs a base_url"),
        (LAB + 'key_command = "pass \\"a"', "providers.lab.key_command: No closing quotation"),
        (LAB + "prices.m = { input = 1 }", "providers.lab.prices.m.output is missing"),
        ("[mcp.a]", "mcp.a: give either"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(load, home, text, said):
    with pytest.raises(UsageError, match=said) as caught:
        load(text)
    assert str(caught.value).startswith(str(home / "config.toml"))


@pytest.mark.parametrize(
    "text",
    [
        'api_key = "hunter2"',
        LAB + 'key = "hunter2"',
        LAB + 'headers.X-Key = "hunter2\\nb"',
        LAB + 'headers.X-Key = ["hunter2"]',
        'base_url = "https://me:hunter2@lab.test/v1"',
    ],
)
def test_a_misplaced_secret_is_refused_without_being_quoted(load, text):
    with pytest.raises(UsageError) as caught:
        load(text)
    assert "hunter2" not in str(caught.value)


def test_an_action_takes_one_key_or_a_list(load):
    text = 'enter-sends = "no"\nnotify = false\n[keys]\nhelp = "f9"\nnew = ["f7", "f8"]'
    keys = {"help": ("f9",), "new": ("f7", "f8")}
    assert load(text).preferences == Preferences(enter_sends=False, notify=False, keys=keys)


def test_presets_are_found_whatever_their_case(load):
    settings = load('[presets.Quick]\neffort = "Low"')
    assert settings.preset("QUICK") == {"effort": "low"}
    with pytest.raises(UsageError, match="Did you mean 'quick'"):
        settings.preset("quik")


def test_flags_beat_the_conversation_which_beats_config_which_beats_saved(load):
    load().save({"effort": "low", "top_p": 0.5})
    settings = load('effort = "medium"')
    remembered = Params("minimax", effort="high")
    assert (settings.params({}).top_p, settings.params({}).effort) == (0.5, "medium")
    assert settings.params({}, remembered) == remembered
    assert settings.params({"effort": "max"}, remembered).effort == "max"


def test_saving_leaves_config_alone_and_says_what_it_overrules(load, home):
    text = '# mine\neffort = "medium"\n'
    assert load(text).save_defaults(Params("minimax", effort="low", top_p=0.5)) == ["effort"]
    assert (home / "config.toml").read_text() == text


def test_a_saved_provider_that_was_removed_is_forgotten(load):
    load(LAB).save_defaults(Params("lab", model="small", effort="low"))
    assert load().params({}) == Params("minimax", effort="low")


def test_a_change_of_provider_drops_the_old_ones_host_and_model(load):
    remembered = Params("cloudsway", "https://a.test", "ep", "m", effort="low")
    assert load().params({"provider": "minimax"}, remembered) == Params("minimax", effort="low")


@pytest.mark.parametrize("name", ["minimax", "minimax-cn", "cloudsway", "modelsite"])
def test_the_provider_whose_key_is_set_is_the_default(load, monkeypatch, name):
    monkeypatch.setenv(f"{name.upper().replace('-', '_')}_API_KEY", "k")
    assert load(LAB).params({}).provider == name


def test_without_such_a_key_the_default_is_saved_then_configured_and_never_the_demo(
    load, monkeypatch
):
    monkeypatch.setenv("MINICHAT_API_KEY", "k")
    assert load().params({}).provider == "minimax"
    assert load(LAB).params({}).provider == "lab"
    load().add_account("cloudsway", Account("https://genaiapi.cloudsway.net", "k", "ep"))
    assert load(LAB).params({}) == Params("cloudsway", endpoint="ep")


def test_a_url_alone_belongs_to_the_custom_provider(load, monkeypatch):
    monkeypatch.setenv("MINIMAX_API_KEY", "k")
    custom = Params("custom", "https://lab.test/v1")
    assert load().params({"base_url": custom.base_url}) == custom
    load().save({"provider": "minimax"})
    settings = load(f'base_url = "{custom.base_url}"')
    assert settings.params({}) == custom
    assert settings.params({"provider": "minimax"}) == Params("minimax")


def test_an_imported_conversation_goes_to_the_users_own_provider(load):
    imported = Params("", "https://theirs.test", model="minimax-m3", effort="low")
    assert load().params({}, imported) == Params("minimax", model="MiniMax-M3", effort="low")


def test_the_working_folder_is_never_read(load, home, tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text('effort = "low"')
    monkeypatch.chdir(tmp_path)
    settings = load('ca_bundle = "ca.pem"')
    assert settings.params({}).effort is None
    assert settings.preferences.ca_bundle == str(home / "ca.pem")


def test_the_docs_name_every_key():
    keys = PARAM_NAMES + Preferences.__struct_fields__ + ProviderEntry.__struct_fields__
    assert [key for key in keys if not re.search(rf"`\[?{key}\b", DOCS)] == []


def test_the_docs_examples_load(load):
    settings = load("\n".join(re.findall(r"```toml\n(.*?)```", DOCS, re.DOTALL)))
    assert settings.route(settings.params({"provider": "work"})).params.model == "MiniMax-M3"
