import asyncio
import json
import os
import subprocess
import sys

import psutil
import pytest
from mcp import types

from minichat.config.credentials import redact
from minichat.config.servers import McpServer
from minichat.system.workers import Workers
from minichat.tools import server
from minichat.tools.content import outcome_of
from minichat.tools.outcome import TEXT_LIMIT
from minichat.tools.toolbox import Outcome, Toolbox
from tests.support.tools import gone, odd, opened, real, until

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and signals")
PRELUDE = """
import asyncio, pathlib, sys
from minichat.config.servers import McpServer
from minichat.tools.toolbox import Toolbox
async def main(**servers):
    report = lambda s: print(s.state, s.message, flush=True)
    box = Toolbox(pathlib.Path(), servers, None, report, None)
    await box.ready()
    await asyncio.to_thread(sys.stdin.read)
    await box.close()
"""


def names(box, off=()):
    return [spec.name for spec in box.specs(files=False, off=off)]


def run(code):
    command = [sys.executable, "-c", PRELUDE + code]
    return subprocess.run(command, input="", capture_output=True, text=True, check=True)


async def test_a_real_server_from_start_to_death(tmp_path, monkeypatch):
    monkeypatch.setenv("MINIMAX_API_KEY", "sk-ours")
    network = {"https_proxy": "http://127.0.0.1:1", "NODE_EXTRA_CA_CERTS": "ca.pem"}
    for name, value in (network | {"MINE": "own"}).items():
        monkeypatch.setenv(name, value)
    changes = []
    async with opened(tmp_path, changes.append, test=real(env={"TOKEN": "its-${MINE}"})) as box:
        box.start()
        assert (box.servers[0].state, box.specs(files=False)) == ("starting", [])
        assert await box.call("add", {"a": 2, "b": 3}) == Outcome("5")
        [count] = [spec for spec in box.specs(files=False) if spec.name == "count"]
        assert "$ref" not in json.dumps(count.parameters)
        assert "children" in count.parameters["properties"]["tree"]["properties"]
        assert (await box.call("picture", {})).images[0].startswith(b"\x89PNG")
        both = await asyncio.gather(box.call("meet", {}), box.call("meet", {}))
        assert both == [Outcome("met")] * 2

        wrong = await box.call("add", {"a": "two", "b": 3})
        assert wrong.failed and "valid integer" in wrong.text
        assert await box.call("echo", {"text": "\ud800"}) == Outcome("\ufffd")
        assert await box.call("echo", {"text": ""}) == Outcome("(no text)")
        long = await box.call("echo", {"text": "x", "times": TEXT_LIMIT + 1})
        assert long.text.startswith("x" * TEXT_LIMIT + "\n[The result was cut")

        assert await box.call("variable", {"name": "MINIMAX_API_KEY"}) == Outcome("unset")
        assert await box.call("variable", {"name": "TOKEN"}) == Outcome("its-own")
        for name, value in network.items():
            assert await box.call("variable", {"name": name}) == Outcome(value)
        refused = await box.call("fail", {"message": "bad key its-own"})
        assert refused.failed and refused.text.endswith("bad key [hidden]")

        with pytest.raises(TimeoutError):
            await asyncio.wait_for(box.call("sleep", {"seconds": 60}), 0.05)
        assert await box.call("add", {"a": 1, "b": 1}) == Outcome("2")

        lost = await asyncio.gather(box.call("sleep", {"seconds": 60}), box.call("die", {}))
        assert all(outcome.failed and "was lost" in outcome.text for outcome in lost)
        assert await box.call("add", {"a": 1, "b": 1}) == Outcome("2")
    assert [change.state for change in changes] == ["ready", "starting", "ready"]


@pytest.mark.parametrize("flags", [[], ["--endless"], ["--strict"], ["--modern"]])
async def test_every_page_of_old_and_new_servers_is_read(tmp_path, flags):
    async with opened(tmp_path, old=odd("c", "a", "b", *flags)) as box:
        await box.ready()
        assert names(box) == ["a", "b", "c"]


async def test_a_server_may_have_no_tools(tmp_path):
    async with opened(tmp_path, bare=odd()) as box:
        await box.ready()
        assert (box.servers[0].state, names(box)) == ("ready", [])


@pytest.mark.parametrize("late", ["one", "two"])
async def test_names_and_order_do_not_depend_on_who_is_first(tmp_path, late):
    tools = {"one": ["first", "same", "a.b"], "two": ["second", "same", "read_file"]}
    tools[late] += ["--after", tmp_path / "go"]
    async with opened(tmp_path, one=odd(*tools["one"]), two=odd(*tools["two"])) as box:
        await until(lambda: "same" in names(box))
        off = {box.find("same").id}
        (tmp_path / "go").touch()
        await box.ready()
        assert [name for name in names(box, off) if "same" in name] == [f"{late}_same"]
        assert names(box) == ["one_a_b", "first", "one_same", "two_read_file", "two_same", "second"]
        assert await box.call("two_same", {}) == Outcome("same of second")
        assert await box.call("one_a_b", {}) == Outcome("a.b of first")


async def test_every_kind_of_content_becomes_text_or_an_image(tmp_path):
    image = {"type": "image", "mimeType": "image/png", "data": "QQ=="}
    blocks = [
        {"type": "audio", "mimeType": "audio/wav", "data": ""},
        {"type": "resource_link", "name": "notes", "uri": "memo://1"},
        {"type": "resource", "resource": {"uri": "memo://2", "text": "inside"}},
        {"type": "resource", "resource": {"uri": "x://", "mimeType": "image/png", "blob": "Qg=="}},
        image | {"data": "Q"},
        *[image] * 8,
    ]
    async with opened(tmp_path, mirror=odd("reply")) as box:
        mixed = await box.call("reply", {"content": blocks})
        data = await box.call("reply", {"content": [], "structuredContent": {"a": "é"}})
        broken = await box.call("reply", {"content": 3})
    for words in ("audio content was left out", "memo://1", "inside", "not base64", "1 of 9"):
        assert words in mixed.text
    assert mixed.images == (b"B", *[b"A"] * 7)
    assert data == Outcome('{"a": "é"}')
    assert broken.failed


@pytest.mark.parametrize(
    ("config", "says"),
    [
        (McpServer("no-such-program"), "no-such-program was not found"),
        (McpServer(sys.executable, ("-c", "pass")), "exited. Run its command by hand"),
        (odd(env={"REGION": "${NO_SUCH}"}), "NO_SUCH, which the server's env.REGION names"),
        (McpServer(), "either a command or a url"),
    ],
)
async def test_a_broken_server_fails_alone(tmp_path, config, says):
    async with opened(tmp_path, bad=config, good=odd("a")) as box:
        await box.ready()
        assert [one.state for one in box.servers] == ["failed", "ready"]
        assert says in box.servers[0].message


@pytest.mark.parametrize(
    ("texts", "data", "expected"),
    [
        (["2 rows found."], {"rows": [1, 2]}, '2 rows found.\n{"rows": [1, 2]}'),
        (["Found."], {"result": 2}, 'Found.\n{"result": 2}'),
        (['{ "rows":[1,2] }'], {"rows": [1, 2]}, '{ "rows":[1,2] }'),
        (["a", "b"], {"result": ["a", "b"]}, "a\nb"),
    ],
)
def test_structured_content_is_added_unless_the_text_repeats_it(texts, data, expected):
    content = [types.TextContent(text=text) for text in texts]
    result = types.CallToolResult(content=content, structured_content=data)
    assert outcome_of(result).text == expected


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("${A}-${env:A}-${ A }", "a-a-a"),
        ("${NO_SUCH:-b}${A:-c}${NO_SUCH:-}", "ba"),
        ("$${NO_SUCH} $A ${1} $$", "${NO_SUCH} $A ${1} $$"),
    ],
)
def test_variables_are_expanded_in_every_field(monkeypatch, written, meant):
    def config(text):
        return McpServer(text, (text,), {"E": text}, text, {"H": text})

    monkeypatch.setenv("A", "a")
    assert config(written).expanded() == config(meant)


def test_a_key_from_a_variable_is_hidden_like_a_written_one(monkeypatch):
    monkeypatch.setenv("WIKI", "wiki-0123456789")
    McpServer(headers={"Authorization": "Bearer ${WIKI}"}).expanded()
    assert redact("is wiki-0123456789") == "is [hidden]"


async def test_instructions_go_once_with_the_first_tool_that_is_on(tmp_path):
    async with opened(tmp_path, wiki=odd("a", "b", "c", "--instructions", "Cite pages.")) as box:
        await box.ready()
        told = [
            "Cite pages." in spec.description for spec in box.specs(files=False, off={"wiki/a"})
        ]
    assert told == [True, False]


async def test_a_changed_list_is_known_when_the_call_that_changed_it_ends(tmp_path):
    async with opened(tmp_path, game=odd("a", "unlock")) as box:
        await box.call("unlock", {})
        assert names(box) == ["a", "unlocked"]
        assert await box.call("unlocked", {}) == Outcome("unlocked of a")


@posix
async def test_a_server_that_keeps_dying_waits_for_the_next_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "RESTARTS", 1)
    changes = []
    async with opened(tmp_path, changes.append, a=odd("a", "--pids", tmp_path / "pids")) as box:
        for count in (1, 3):
            await until(lambda count=count: len(changes) == count)
            os.kill(int((tmp_path / "pids").read_text().split()[0]), 9)
        await until(lambda: len(changes) == 4)
        assert "a is not available" in (await box.call("a", {})).text
        box.revive()
        assert await box.call("a", {}) == Outcome("a of a")
    box.revive()
    assert [change.state for change in changes[2:]] == ["ready", "failed", "starting", "ready"]
    assert box.servers[0].state == "failed"


async def test_a_server_that_never_worked_is_started_again_only_on_request(tmp_path, monkeypatch):
    async with opened(tmp_path, late=odd("${LATE_TOOL}")) as box:
        await box.ready()
        monkeypatch.setenv("LATE_TOOL", "a")
        box.revive()
        assert box.servers[0].state == "failed"
        box.restart("late")
        assert await box.call("a", {}) == Outcome("a of a")


async def test_a_silent_server_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "START_LIMIT", 0.2)
    silent = McpServer(sys.executable, ("-c", "import sys; sys.stdin.read()"))
    async with opened(tmp_path, slow=silent) as box:
        await box.ready()
        assert "not ready after 0.2 s" in box.servers[0].message


async def test_closing_at_once_starts_nothing(tmp_path):
    changes = []
    box = Toolbox(
        tmp_path, {"a": odd("--pids", tmp_path / "pids")}, None, changes.append, Workers()
    )
    box.start()
    await box.close()
    await box.ready()
    assert changes == [] and not (tmp_path / "pids").exists()


@posix
async def test_an_idle_server_is_seen_to_die_and_leaves_a_private_log(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "RESTARTS", 0)
    changes = []
    servers = {"../a": odd("a", "--pids", tmp_path / "pids")}
    async with opened(tmp_path, changes.append, tmp_path / "logs", **servers) as box:
        await box.ready()
        pid, child = (tmp_path / "pids").read_text().split()
        os.kill(int(pid), 9)
        await until(lambda: len(changes) == 2 and gone(child))
    [log] = (tmp_path / "logs").iterdir()
    assert changes[1].state == "failed" and str(log) in changes[1].message
    assert log.read_text() == "a line on stderr\nminichat: exit status -9\n"
    assert log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("end", ["close", "kill"])
async def test_a_stubborn_server_and_its_child_end_with_minichat(tmp_path, end):
    config = odd("a", "--stubborn", "--pids", tmp_path / "pids")
    command = [sys.executable, "-c", f"{PRELUDE}asyncio.run(main(a={config!r}))"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen(command, text=True, **pipes) as parent:
        assert parent.stdout.readline() == "ready \n"
        family = [child.pid for child in parent.children(recursive=True)]
        assert {int(pid) for pid in (tmp_path / "pids").read_text().split()} <= set(family)
        if end == "kill":
            parent.kill()
        # Neither the server's stderr nor the SDK's complaint about its stray line shows.
        assert parent.communicate() == ("", "")
    await until(lambda: gone(*family))


def test_without_servers_no_slow_library_is_imported():
    code = "asyncio.run(main()); print({'mcp', 'pathspec', 'anyio', 'httpx2'} & set(sys.modules))"
    assert run(code).stdout == "set()\n"


def test_without_the_extra_the_message_gives_the_install_command():
    printed = run("sys.modules['mcp'] = None; asyncio.run(main(a=McpServer('a')))").stdout
    assert printed.startswith("failed") and "pip install '.[mcp]'" in printed
