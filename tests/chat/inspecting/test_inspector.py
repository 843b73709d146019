import json
import os
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from minichat.chat.inspecting import curl
from minichat.chat.inspecting.inspector import inspect
from minichat.core.draft import Draft
from minichat.core.errors import UsageError
from minichat.core.turns import Turn
from minichat.demo.script import Answer, Call, Refuse, Say, Think
from tests.conftest import KEY
from tests.support import samples
from tests.support.running import chatting, configure, say

AWKWARD = (
    "it's \"quoted\" $HOME $(echo no) `echo no` \\n %s !! 中文\nEOF\n'EOF'\n}\n\x1b\x7f\x9b\u202e"
)


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


def body_of(inspection):
    return json.loads(inspection.request.partition("\n\n")[2])


@pytest.fixture(params=["sh", "pwsh"])
def run_in_shell(request, monkeypatch, tmp_path):
    shell, program = shutil.which(request.param), shutil.which("curl")
    if not (shell and program):
        pytest.skip(f"needs {request.param} and curl")
    monkeypatch.setattr(curl, "POWERSHELL", request.param == "pwsh")
    shutil.copy(program, tmp_path / "curl.exe")  # its name on Windows
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{tmp_path}")

    def run(command, **variables):
        (script := tmp_path / "command.ps1").write_bytes(command.encode())
        environment = os.environ | variables
        done = subprocess.run([shell, script], capture_output=True, env=environment, timeout=30)
        assert (done.returncode, done.stderr) == (0, b"")

    return run


async def test_every_past_request_is_rebuilt_exactly(gateway, protocol, tmp_path):
    gateway.script(Answer(Think("Look."), Call("list_files", {})), Answer(Say("Done.")))
    async with chatting(tmp_path, protocol=protocol, tools=True) as chat:
        await say(chat, "One")
        chat.choose(protocol="messages", model="MiniMax-M3", system="Be brief.", tools=False)
        chat.toggle_left_out(chat.branch[2].id)
        await say(chat, "Two")
    async with chatting(resume=True) as chat:
        answers = [turn for turn in chat.branch if turn.role == "assistant"]
        for turn, sent in zip(answers, gateway.requests, strict=True):
            shown = await inspect(chat, turn.id)
            assert body_of(shown) == sent.body
            for fact in ("Exact", "HTTP 200", turn.exchange.request_id, gateway.url + sent.path):
                assert fact in shown.summary
        assert "Reasoning blocks translated, unsigned: 1" in shown.summary
        assert "the model changed" in shown.summary


async def test_curl_reads_the_query_of_a_base_url_from_the_environment(gateway, run_in_shell):
    query = "api-version=2026-01-01&sig=not-for-the-clipboard"
    async with chatting(base_url=f"{gateway.url}/v1?{query}", model="MiniMax-M3") as chat:
        shown = await inspect(chat, (await say(chat, "One")).id)
    assert "$MINICHAT_URL_QUERY" in shown.summary and "clipboard" not in shown.curl()
    keys = dict.fromkeys(("MINICHAT_API_KEY", chat.route.provider.key_variable), gateway.key)
    run_in_shell(shown.curl(), MINICHAT_URL_QUERY=query, **keys)
    first, again = (request for request in gateway.requests if request.method == "POST")
    assert (again.path, again.raw) == (first.path, first.raw) and again.path.endswith(query)


async def test_the_next_request_is_what_gets_sent_and_asking_changes_nothing(gateway, protocol):
    async with chatting(protocol=protocol) as chat:
        await say(chat, "One")
        shown = await inspect(chat, None, Draft("Two"))
        assert (len(gateway.requests), len(chat.conversation.turns)) == (1, 2)
        assert "The whole previous request is kept" in shown.summary
        await say(chat, "Two")
    assert body_of(shown) == gateway.requests[-1].body


async def test_it_says_where_the_prefix_breaks(protocol):
    async with chatting(protocol=protocol) as chat:
        await say(chat, "One")
        await say(chat, "Two")
        chat.toggle_left_out(chat.branch[1].id)
        assert "First differs at history item" in (await inspect(chat, None)).summary
        chat.choose(tools=True)
        assert "First differs in the tools" in (await inspect(chat, None)).summary
        chat.choose(system="Be brief.")
        assert "First differs in the system prompt" in (await inspect(chat, None)).summary


async def test_a_request_that_cannot_be_rebuilt_exactly_says_so(gateway):
    async with chatting() as chat:
        turn = await say(chat, "One")
    configure(gateway, providers={"minimax": {"base_url": gateway.url, "body": {"seed": 1}}})
    async with chatting(resume=True) as chat:
        assert "differs from what was sent" in (await inspect(chat, turn.id)).summary


async def test_events_and_errors_are_shown_for_the_latest_turn_only(gateway):
    gateway.script(Answer(Say("Hi")), Refuse(400, 2013, f"bad key {KEY}"))
    async with chatting() as chat:
        first = await say(chat, "One")
        assert "content_block_delta" in (await inspect(chat, first.id)).events
        failed = await inspect(chat, (await say(chat, "Two")).id)
        assert "failed · HTTP 400" in failed.summary and "bad key [hidden]" in failed.events
        assert "only for the latest" in (await inspect(chat, first.id)).events


async def test_a_turn_never_chooses_the_url(gateway):
    async with chatting() as chat:
        turn = await say(chat, "One")
        for provider in ("minimax", "modelsite", "unknown"):
            params = replace(turn.params, provider=provider, base_url="https://other.example")
            origin = replace(turn.origin, host="other.example")
            chat.conversation.add(replace(turn, params=params, origin=origin))
            shown = await inspect(chat, turn.id)
            assert gateway.url in shown.curl()
            assert "other.example" not in shown.curl() + shown.request


async def test_a_turn_without_a_request_has_no_command():
    async with chatting() as chat:
        chat.conversation.add(turn := Turn("assistant"))
        shown = await inspect(chat, turn.id)
    assert "No request is on record" in shown.summary
    with pytest.raises(UsageError, match="No request"):
        shown.curl()


@pytest.mark.parametrize("save", [True, False])
async def test_curl_sends_the_same_request(
    gateway, protocol, tmp_path, monkeypatch, save, run_in_shell
):
    monkeypatch.setenv("MINICHAT_HOME", str(tmp_path / "it's a $home"))
    configure(gateway)
    files = samples.png(tmp_path / "a.png", (400, 400), noisy=True), samples.mp4(tmp_path / "a.mp4")
    async with chatting(protocol=protocol, save=save) as chat:
        turn = await say(chat, AWKWARD + "it’s ‘so’ " + "long " * 30_000, *files)
        shown = await inspect(chat, turn.id)
        command = shown.curl()
    assert "[base64 of 48" in shown.request and len(shown.request) < 160_000
    assert (len(command) < 160_000) == save
    assert command.replace("\n", "").isprintable()
    run_in_shell(command)
    sent, again = gateway.requests
    assert (again.status, again.path, again.body) == (200, sent.path, sent.body)


async def test_secrets_are_hidden_and_curl_reads_them_from_the_environment(
    gateway, monkeypatch, run_in_shell
):
    headers = {"X-Token": "abc", "X-Team": "blue's"}
    configure(gateway, providers={"minimax": {"base_url": gateway.url, "headers": headers}})
    monkeypatch.delenv("MINICHAT_API_KEY")
    monkeypatch.setenv("MINIMAX_API_KEY", KEY)
    async with chatting() as chat:
        shown = await inspect(chat, (await say(chat, f"My key is {KEY}")).id)
    assert KEY not in shown.summary + shown.request + shown.events + shown.curl()
    assert "authorization: Bearer [hidden]\n" in shown.request
    assert "x-token: [hidden]\n" in shown.request and "abc" not in shown.curl()
    assert "$MINIMAX_API_KEY, $MINICHAT_HEADER_X_TOKEN" in shown.summary
    run_in_shell(shown.curl(), MINICHAT_HEADER_X_TOKEN="abc")
    again = gateway.requests[-1]
    assert (again.status, again.headers["x-token"], again.headers["x-team"]) == (
        200,
        "abc",
        "blue's",
    )
