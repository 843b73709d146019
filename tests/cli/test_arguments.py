import shlex
import sys

import pytest

from minichat.chat.opening import open_conversation
from minichat.chat.workspace import Workspace
from minichat.cli.arguments import parse_arguments
from minichat.config.credentials import Key, redact
from minichat.config.home import find_home
from minichat.config.settings import Settings


def test_repeated_options_add_up_on_both_sides_of_the_command(monkeypatch):
    line = "minichat -a x --allow-tool t ask -a y --allow-tool u"
    monkeypatch.setattr(sys, "argv", line.split())
    arguments = parse_arguments()
    assert (arguments.attach, arguments.allow_tool) == (["x", "y"], ["t", "u"])


def parsed(monkeypatch, line):
    monkeypatch.setattr(sys, "argv", ["minichat", *shlex.split(line)])
    return parse_arguments()


@pytest.mark.parametrize(
    ("line", "command", "prompt"),
    [
        ("", None, []),
        ("hello", None, ["hello"]),
        ("'list the planets'", None, ["list the planets"]),
        ("-s list 'a question'", None, ["a question"]),
        ("is it -m m3 raining", None, ["is", "it", "raining"]),
        ("help me with this", None, ["help", "me", "with", "this"]),
        ("-c -- lsit -x", None, ["lsit", "-x"]),
        ("-- list", None, ["list"]),
        ("-m m3 ask -- -x", "ask", ["-x"]),
    ],
)
def test_words_are_a_prompt_unless_the_first_is_a_command(monkeypatch, line, command, prompt):
    arguments = parsed(monkeypatch, line)
    assert (arguments.command, arguments.prompt) == (command, prompt)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("lsit", "list"),
        ("LIST --json", "list"),
        ("-m m3 aks 'Why?'", "ask"),
        ("serach two words", "search"),
        ("exprot 3f9c -o chat.md", "export"),
        ("help", "--help"),
        ("history", "list"),
    ],
)
def test_a_mistyped_command_is_not_a_prompt(monkeypatch, capsys, line, meant):
    with pytest.raises(SystemExit, match="2"):
        parsed(monkeypatch, line)
    assert f"`minichat {meant}`" in capsys.readouterr().err


def test_model_and_system_have_short_flags(monkeypatch):
    arguments = parsed(monkeypatch, "-m m3 ask -s Terse Why")
    assert (arguments.model, arguments.system) == ("m3", "Terse")


def test_a_url_with_a_preset_draws_no_providers_key(home, monkeypatch):
    monkeypatch.setenv("MINIMAX_API_KEY", "sk-for-minimax-only")
    home.mkdir()
    (home / "config.toml").write_text(
        '[presets.q]\neffort = "low"\n[presets.far]\nbase_url = "http://localhost:1"'
    )
    workspace = Workspace(Settings(find_home()))
    for flags, preset in (({"base_url": "http://localhost:1/v1"}, "q"), ({}, "far")):
        params = open_conversation(workspace, None, flags, preset).params
        assert not workspace.settings.key(workspace.settings.route(params))


def test_a_placeholder_key_does_not_garble_text():
    Key("ollama"), Key("sk-real1")
    assert redact("ollama sk-real1") == "ollama [hidden]"


def test_a_bare_host_takes_the_keyed_provider_only_on_this_machine(monkeypatch):
    monkeypatch.setenv("MODELSITE_API_KEY", "sk-for-modelsite")
    urls = "http://127.0.0.1:9", "http://127.0.0.1:9/v1", "https://other.example"
    chosen = [Settings(find_home()).params({"base_url": url}).provider for url in urls]
    assert chosen == ["modelsite", "custom", "custom"]


def test_a_password_header_is_hidden_as_soon_as_the_config_is_read(home):
    home.mkdir()
    (home / "config.toml").write_text('[providers.custom]\nheaders = { X-Password = "hunter-2-2" }')
    Settings(find_home())
    assert redact("bad login hunter-2-2") == "bad login [hidden]"
