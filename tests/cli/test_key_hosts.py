"""A key from the environment follows a resumed chat only to a host that had it before."""

import hashlib

import pytest

from minichat.chat.chat import Chat
from minichat.chat.opening import open_conversation
from minichat.config.home import find_home
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from tests.conftest import KEY
from tests.support.running import chatting, files_in, run, say

OTHER = "sk-meant-for-another-provider"


def keys_seen(gateway):
    return {request.headers.get("authorization") for request in gateway.requests}


async def chat_with(gateway, **flags):
    flags = {"base_url": f"{gateway.url}/v1", "model": "small"} | flags
    async with chatting(**flags) as chat:
        assert (await say(chat, "Hello")).status == "complete"
        return chat.conversation.id


async def resume(**flags):
    async with chatting(resume=True, **flags) as chat:
        return (await say(chat, "Go on")).status


def test_a_new_key_does_not_follow_a_chat_to_the_old_host(gateway, monkeypatch):
    base = f"{gateway.url}/v1"
    assert run("ask", "--base-url", base, "--model", "small", "Hello").returncode == 0
    assert run("ask", "-c", "The usual script").returncode == 0
    monkeypatch.setenv("MINICHAT_API_KEY", OTHER)
    stopped = run("ask", "-c", "Go on")
    assert stopped.returncode == 2 and f"--base-url {base}" in stopped.stderr
    assert keys_seen(gateway) == {f"Bearer {KEY}"}
    gateway.key = OTHER
    assert run("ask", "-c", "--base-url", base, "It is meant").returncode == 0
    assert run("ask", "-c", "And is known now").returncode == 0


@pytest.mark.parametrize("flags", [{}, {"provider": "custom"}])
async def test_a_chat_with_no_record_needs_its_host_named(gateway, flags):
    await chat_with(gateway)
    find_home().key_hosts.unlink()
    with pytest.raises(UsageError, match="no record"):
        await resume(**flags)
    assert len(gateway.requests) == 1


async def test_a_host_named_in_the_config_is_chosen_and_a_guessed_one_is_not(
    gateway, home, monkeypatch
):
    await chat_with(gateway)
    monkeypatch.setenv("MINICHAT_API_KEY", OTHER)
    gateway.key, line = OTHER, f'base_url = "{gateway.url}/v1"'
    (home / "config.toml").write_text(f"[providers.custom]\n{line}")
    with pytest.raises(UsageError, match="no record"):
        await resume()
    (home / "config.toml").write_text(line)
    assert await resume() == "complete"


async def test_a_server_that_needed_no_key_goes_on_without_one(gateway, monkeypatch):
    gateway.key = None
    monkeypatch.delenv("MINICHAT_API_KEY")
    await chat_with(gateway)
    monkeypatch.setenv("MINICHAT_API_KEY", OTHER)
    assert await resume() == "complete"
    assert keys_seen(gateway) == {None}


async def test_a_providers_variable_follows_the_same_rule_to_a_relay(gateway, monkeypatch):
    await chat_with(gateway, provider="minimax")
    monkeypatch.setenv("MINICHAT_API_KEY", OTHER)
    monkeypatch.setenv("MINIMAX_API_KEY", KEY)
    assert await resume() == "complete"
    monkeypatch.setenv("MINIMAX_API_KEY", "sk-a-new-one")
    with pytest.raises(UsageError, match="no record"):
        await resume()
    assert keys_seen(gateway) == {f"Bearer {KEY}"}


async def test_a_chat_opened_from_the_history_chooses_no_host(gateway, monkeypatch):
    old = await chat_with(gateway)
    monkeypatch.setenv("MINICHAT_API_KEY", OTHER)
    async with chatting(provider="demo") as chat:
        workspace = chat.workspace
        opened = open_conversation(workspace, old, {})
        for conversation in (opened, Conversation(params=opened.params)):
            each = Chat(workspace, conversation, None)
            with pytest.raises(UsageError, match="no record"):
                each.checked()


@pytest.mark.parametrize("key", [KEY, "password"])
async def test_no_key_or_plain_hash_of_one_is_stored(gateway, home, monkeypatch, key):
    gateway.key = key
    monkeypatch.setenv("MINICHAT_API_KEY", key)
    records = set()
    for _ in range(2):
        find_home().key_hosts.unlink(missing_ok=True)
        await chat_with(gateway)
        records.add(find_home().key_hosts.read_text())
    assert await resume() == "complete"
    stored = b"".join(files_in(home).values())
    assert key.encode() not in stored
    assert hashlib.sha256(key.encode()).hexdigest()[:8].encode() not in stored
    assert len(records) == 2  # salted


async def test_no_save_writes_no_record_and_a_broken_one_is_replaced(gateway):
    await chat_with(gateway, save=False)
    assert not find_home().key_hosts.exists()
    await chat_with(gateway)
    find_home().key_hosts.write_text("[broken")
    await chat_with(gateway)
    assert await resume() == "complete"
