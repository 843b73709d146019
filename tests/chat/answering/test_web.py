"""Answers that search the web, from the request to `ask` and the exports."""

import json

import pytest

from minichat.chat.answering.rounds import MOST_PAUSES
from minichat.core.events import Grew
from minichat.demo.script import Answer, Call, FoundPage, Say, Think, WebSearch
from minichat.transfer.export.files import export_text
from tests.support.running import chatting, configure, notices, run, run_json, say

RAIN = FoundPage("Rain [in] <Oslo>", "https://example.com/a_(b)", "12 mm by noon")
WIND = FoundPage("Wind", "https://example.org/wind")
PAUSE = Answer(Think("Look."), WebSearch("oslo rain", (RAIN,)), finish="pause")
REST = Answer(Say("One more."), WebSearch("oslo wind", (WIND, RAIN)), Say("## Wet"))


@pytest.fixture(autouse=True)
def at_gateway(gateway):
    configure(gateway, provider="minimax")


async def test_a_pause_goes_on_by_itself_beside_a_local_tool(gateway, tmp_path):
    (tmp_path / "a.txt").write_text("local words")
    both = Answer(WebSearch("oslo", (WIND,)), Call("read_file", {"path": "a.txt"}))
    gateway.script(PAUSE, both, Answer(Say("Wet")))
    async with chatting(tmp_path, web=True, tools=True) as chat:
        last = await say(chat, "Weather?")
    assert (last.status, last.text) == ("complete", "Wet")
    resumed, final = (request.body["messages"] for request in gateway.requests[1:])
    kinds = [block["type"] for block in resumed[-1]["content"]]
    assert kinds == ["thinking", "server_tool_use", "web_search_tool_result"]
    assert "local words" in json.dumps(final[-1])
    assert chat.branch[1].cost > 0.01


async def test_endless_pauses_stop_at_the_limit_and_can_be_continued(gateway):
    gateway.script(*[PAUSE] * (MOST_PAUSES + 1))
    async with chatting(web=True) as chat:
        last = await say(chat, "Weather?")
        assert (last.status, last.problem.reason) == ("truncated", "search_pauses")
        assert len(gateway.requests) == MOST_PAUSES + 1
        chat.carry_on()
        assert (await chat.idle()).status == "complete"
    assert [message["role"] for message in gateway.requests[-1].body["messages"]] == [
        "user",
        "assistant",
    ]


@pytest.mark.parametrize("protocol", ["messages", "responses"])
async def test_what_streams_is_what_is_stored(gateway, protocol):
    gateway.script(REST)
    async with chatting(web=True, protocol=protocol) as chat:
        last = await say(chat, "Weather?")
    news = [event for event in chat.events if isinstance(event, Grew)]
    assert "".join(each.text for each in news) == last.text == "One more.\n\n## Wet"
    assert [search.query for search in news[-1].searches] == ["oslo wind"]


async def test_a_switch_says_that_the_web_is_off_and_keeps_what_was_found(gateway):
    gateway.script(PAUSE, REST)
    async with chatting(web=True) as chat:
        await say(chat, "Weather?")
        chat.choose(protocol="chat")
        assert "only on the protocols messages, responses" in notices(chat)[-1]
        assert (await say(chat, "How much?")).status == "complete"
        assert RAIN.content in json.dumps(gateway.requests[-1].body)
        assert "tools" not in gateway.requests[-1].body
        chat.choose(protocol="messages")
        assert chat.route.params.web


async def test_an_export_without_reasoning_keeps_the_sources_of_responses(gateway):
    gateway.script(REST)
    async with chatting(web=True, protocol="responses") as chat:
        await say(chat, "Weather?")
        pieces = export_text(chat.conversation, chat.workspace.blobs, "md", reasoning=False)
        assert WIND.url in "".join(pieces)


async def test_exports_have_the_queries_and_each_source_once_as_a_link(gateway):
    gateway.script(PAUSE, REST)
    async with chatting(web=True) as chat:
        await say(chat, "Weather?")
        markdown, html = (
            "".join(export_text(chat.conversation, chat.workspace.blobs, kind, reasoning=False))
            for kind in ("md", "html")
        )
    assert markdown.endswith(
        "One more.\n\n## Wet\n\n**Sources**\n\n"
        "1. [Rain \\[in\\] &lt;Oslo\\>](https://example.com/a_%28b%29)\n"
        "2. [Wind](https://example.org/wind)\n"
    )
    assert html.count('<a href="https://example.com/a_(b)">Rain [in] &lt;Oslo&gt;</a>') == 1
    for text in (markdown, html):
        assert text.index("Searched the web: oslo rain") < text.index("Searched the web: oslo wind")


def test_ask_keeps_queries_and_sources_off_stdout(gateway):
    gateway.script(PAUSE, REST, REST)
    done = run("ask", "--web", "Weather?")
    assert (done.returncode, done.stdout) == (0, "One more.\n\n## Wet")
    assert done.stderr.splitlines() == [
        "minichat: Searching the web: oslo rain",
        "minichat: Searching the web: oslo wind",
        "minichat: Sources:",
        f"  1. {RAIN.title} <{RAIN.url}>",
        f"  2. {WIND.title} <{WIND.url}>",
    ]
    _, report = run_json("ask", "-c", "And now?")
    assert report["sources"] == [{"title": page.title, "url": page.url} for page in (WIND, RAIN)]


def test_ask_refuses_the_flag_and_mentions_the_setting_where_there_is_no_search(gateway):
    done = run("ask", "--web", "--protocol", "chat", "Weather?")
    assert (done.returncode, gateway.requests) == (2, [])
    assert "only on the protocols" in done.stderr
    configure(gateway, provider="modelsite", web=True)
    done = run("ask", "Weather?")
    assert done.returncode == 0
    assert "The web is off" in done.stderr
