import json
import os
import sys

import pytest

from minichat.config.credentials import Account, Key, check_key, redact
from minichat.core.errors import UsageError

MINIMAX = "https://api.minimax.io"


@pytest.fixture(autouse=True)
def no_known_secrets(monkeypatch):
    monkeypatch.setattr("minichat.config.credentials._secrets", set())


def key_for(settings, **flags):
    return settings.key(settings.route(settings.params({"provider": "minimax"} | flags)))


def running(code):
    return f"[providers.minimax]\nkey_command = {json.dumps([sys.executable, '-Sc', code])}"


def test_keys_are_looked_up_in_order(load, monkeypatch):
    load().add_account("minimax", Account(MINIMAX, "saved"))
    assert key_for(load()).value == "saved"
    settings = load(running("print(' printed '); print('a note')"))
    monkeypatch.setenv("MINICHAT_API_KEY", " ")
    monkeypatch.setenv("MODELSITE_API_KEY", "another provider's")
    assert key_for(settings).value == "printed"
    monkeypatch.setenv("MINIMAX_API_KEY", "own\r\n")
    assert key_for(settings).value == "own"
    monkeypatch.setenv("MINICHAT_API_KEY", "any")
    assert key_for(settings).value == "any"
    assert not key_for(settings, provider="demo")


@pytest.mark.parametrize(
    "base", ["https://a.test", f"{MINIMAX}.a.test", f"{MINIMAX}:8443", "http://api.minimax.io"]
)
def test_a_saved_or_printed_key_never_goes_to_another_host(load, base):
    load().add_account("minimax", Account(MINIMAX, "saved"))
    assert not key_for(load(running("print('printed')")), base_url=base)
    assert not key_for(load(f'[providers.minimax]\nbase_url = "{base}"'))
    assert not key_for(load(), provider="minimax-cn")


def test_a_saved_custom_account_brings_its_host_and_keeps_its_key_there(load):
    load().add_account("custom", Account("https://a.test/v1", "saved", model="small"))
    settings = load()
    assert settings.ready(settings.params({}))
    assert key_for(settings, provider="custom").value == "saved"
    assert not key_for(settings, provider="custom", base_url="https://b.test/v1")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_saved_keys_are_private_and_keep_each_other(load, home):
    for name in ("minimax", "modelsite"):
        load().add_account(name, Account(MINIMAX, name))
    assert (home / "keys.toml").stat().st_mode & 0o777 == 0o600
    assert list(load().accounts) == ["minimax", "modelsite"]


def test_a_key_command_runs_once_and_only_when_the_key_is_needed(load, tmp_path):
    log = tmp_path / "runs"
    settings = load(running(f"open({str(log)!r}, 'a').write('x'); print('k')"))
    assert settings.ready(settings.params({}))
    assert not log.exists()
    assert [key_for(settings).value, key_for(settings).value, log.read_text()] == ["k", "k", "x"]


def test_a_key_command_in_one_string_is_split_without_a_shell(load):
    provider = load("[providers.minimax]\nkey_command = 'pass show $KEY'").providers["minimax"]
    assert provider.key_command == ("pass", "show", "$KEY")


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (running("print('hunter2'); raise SystemExit(3)"), "exit status 3"),
        (running("pass"), "gave no key"),
        (running("print('password: hunter2')"), "has a space"),
        ("[providers.minimax]\nkey_command = 'no-such-program'", "no-such-program failed"),
    ],
)
def test_a_key_command_that_fails_is_reported_without_its_output(load, config, said):
    with pytest.raises(UsageError, match=said) as caught:
        key_for(load(config))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("value", ["hunter2\nb", "Bearer hunter2", "hunter2\u200b", "“hunter2”"])
def test_a_key_that_was_pasted_badly_is_refused_by_its_source(value):
    with pytest.raises(UsageError, match="from MY_KEY") as caught:
        Key(value, "MY_KEY")
    assert "hunter2" not in str(caught.value)


def test_a_missing_key_names_its_variable(load):
    settings = load()
    assert not settings.ready(settings.params({}))
    with pytest.raises(UsageError, match="MINIMAX_API_KEY"):
        check_key(settings.route(settings.params({})), Key())


@pytest.mark.parametrize(
    ("host", "key", "more", "allowed"),
    [
        ("localhost:8", "k", "", True),
        ("127.0.0.2", "k", "", True),
        ("[::1]:8", "k", "", True),
        ("a.test", "", "", True),
        ("a.test", "k", "allow_http = true", True),
        ("a.test", "k", "", False),
        ("localhost.a.test", "k", "", False),
        ("a.test", "", "headers.X-Key = 'k'", False),
    ],
)
def test_a_secret_goes_over_plain_http_only_to_loopback_or_by_leave(load, host, key, more, allowed):
    settings = load(f'[providers.lab]\nbase_url = "http://{host}/v1"\n{more}')
    try:
        check_key(settings.route(settings.params({})), Key(key))
    except UsageError as error:
        assert not allowed
        assert "allow_http = true under [providers.lab]" in str(error)
    else:
        assert allowed


def test_every_known_secret_is_hidden_and_a_placeholder_is_not(load):
    load().add_account("modelsite", Account(MINIMAX, "saved-key"))
    load("[providers.minimax]\nheaders = { X-Token = 'Basic header-key', X-Team = 'platform' }")
    key, _ = Key("saved-key-longer"), Key("x")
    text = "saved-key header-key saved-key-longer x platform"
    assert redact(text) == "[hidden] [hidden] [hidden] x platform"
    assert "saved" not in repr(key) + key.masked
