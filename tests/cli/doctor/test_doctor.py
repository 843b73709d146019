import re

import pytest

from minichat.accounts import key_test
from minichat.cli.doctor import report as command
from minichat.cli.options import build_parser
from minichat.config.credentials import Key
from minichat.core.errors import MinichatError
from minichat.demo.script import Answer, Raw, Refuse, Say, Think
from tests.conftest import KEY
from tests.support.running import chatting, configure, files_in, run

GOOD = Answer(Think("Easy."), Say("9 Red, 42."))


@pytest.fixture
def doctor(gateway, capsys, monkeypatch):
    """The exit status, and the report with its columns closed up."""
    configure(gateway)
    monkeypatch.setattr(command, "resume_collection", lambda: None)

    def doctor(*flags):
        status = command.run(build_parser().parse_args(["doctor", *flags]))
        return status, re.sub(" +", " ", capsys.readouterr().out)

    return doctor


def counted(tokens):
    body = b'{"status": "completed", "output": [], "usage": {"input_tokens": %d}}' % tokens
    return Raw(body, content_type="application/json")


def test_a_first_start_is_reported_and_nothing_is_created(home):
    done = run("doctor")
    assert (done.returncode, done.stderr) == (0, "")
    for words in (f"{home / 'config.toml'} (none yet)", "No key for minimax", "copies to"):
        assert words in done.stdout
    assert not home.exists()


def test_each_setting_and_key_names_its_source(doctor, gateway, home, monkeypatch):
    configure(gateway, effort="low", presets={"cool": {"top_p": 0.5}})
    (home / "saved.toml").write_text('protocol = "chat"')
    monkeypatch.setenv("CLOUDSWAY_API_KEY", "sk-other-0123456789-wxyz")
    monkeypatch.setenv("CLOUDSWAY_ENDPOINT", "mine")
    status, report = doctor("--temperature", "0.3", "--preset", "cool", "--system", KEY)
    assert (status, gateway.requests) == (0, [])
    for row in (
        "provider cloudsway CLOUDSWAY_API_KEY is set",
        "endpoint mine CLOUDSWAY_ENDPOINT",
        f"base_url {gateway.url} providers.cloudsway in config.toml",
        "effort low config.toml",
        "protocol chat saved.toml",
        "temperature 0.3 --temperature",
        "top_p 0.5 preset cool",
        "max_tokens 131072 default",
        "CLOUDSWAY_API_KEY set (…wxyz)",
        "in use …mnop from MINICHAT_API_KEY",
    ):
        assert row in report
    assert "0123456789" not in report


def test_broken_files_are_all_named_and_the_rest_is_still_shown(doctor, gateway, home):
    (home / "config.toml").write_text('efort = "low"')
    (home / "history.db").write_text("not a database" * 100)
    (home / "themes").mkdir()
    (home / "themes" / "bad.toml").write_text("=")
    before = files_in(home)
    status, report = doctor("--live")
    assert (status, gateway.requests, files_in(home)) == (1, [], before)
    for words in ("Did you mean 'effort'", "is damaged", "bad.toml", "set (…mnop)", "copies to"):
        assert words in report


def test_live_tries_every_protocol_and_saves_nothing(doctor, gateway, home):
    gateway.script(*[GOOD] * 27)
    before = files_in(home)
    status, report = doctor("--live")
    assert (status, files_in(home)) == (0, before)
    for protocol in ("chat", "responses", "messages"):
        for check in ("plain reply", "streaming", "replayed reasoning", "image"):
            assert f"{protocol} {check} ok" in report
        for check in ("converted clip", "split video"):
            assert re.search(rf"{protocol} {check} ok 1,0\d\d tokens against .* of 1,008", report)
    assert "reasoning field ok counts content and summary" in report
    assert [request.status for request in gateway.requests] == [200] * 27
    assert b'"signature"' in gateway.requests[2].raw
    assert max(len(request.raw) for request in gateway.requests) < 20_000


def test_live_tells_which_reasoning_field_is_counted(doctor, gateway):
    gateway.script(*[GOOD] * 24, counted(20), Refuse(400, 2013), counted(170))
    assert "counts summary (content refused, summary +150 tokens)" in doctor("--live")[1]


def test_live_goes_on_after_a_protocol_fails(doctor, gateway):
    gateway.script(Refuse(404), Refuse(500))
    status, report = doctor("--live", "--provider", "modelsite")
    assert status == 1
    for row in ("chat streaming FAILED", "chat image skipped", "messages streaming ok"):
        assert row in report


def test_live_stops_at_a_wrong_key(doctor, gateway):
    gateway.key = "another"
    status, report = doctor("--live")
    assert (status, len(gateway.requests)) == (1, 1)
    assert "The key was refused" in report


async def test_an_account_is_tested_with_one_small_request(gateway, home):
    configure(gateway, retries=3)
    async with chatting(save=False) as chat:
        workspace, params = chat.workspace, chat.conversation.params
        await key_test.test_account(workspace, params, Key(KEY))
        assert gateway.requests[0].body["max_tokens"] == 16
        with pytest.raises(MinichatError) as refusal:
            await key_test.test_account(workspace, params, Key("sk-wrong-key"))
        assert refusal.value.problem.cause == "key"
        gateway.script(Refuse(503))
        with pytest.raises(MinichatError, match="503"):
            await key_test.test_account(workspace, params, Key(KEY))
    assert len(gateway.requests) == 3
