"""Exports, and what survives the way to another home."""

import base64
import hashlib
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.params import Params
from minichat.core.parts import Attachment, Reasoning, Text, ToolCall, ToolResult
from minichat.core.problems import Problem
from minichat.core.turns import Turn
from minichat.demo.script import Answer, Call, Refuse, Say, Think
from minichat.store import conversations
from minichat.store.blobs import Blobs
from minichat.transfer.export.files import FORMATS, export_text, export_to
from minichat.transfer.json_format import without_access
from tests.conftest import KEY
from tests.support import samples
from tests.support.running import chatting, configure, say
from tests.support.stored import import_file
from tests.support.systems import WINDOWS

MARKUP = (
    '</details></div><script>alert(1)</script> <img src="https://example.com/x"> List<String> '
    "![pixel](https://example.com/y) [go](javascript:alert(1)) \x1b]52;c;eA==\x07"
)


@pytest.fixture
def blobs(home):
    return Blobs(home / "attachments")


def talk(*turns, **fields):
    conversation = Conversation(**fields)
    for role, parts, more in turns:
        conversation.add(turn := Turn(role, tuple(parts), conversation.tip, **more))
        conversation.tip = turn.id
    return conversation


def answering(text):
    return talk(("user", [Text("Hello")], {}), ("assistant", [Text(text)], {}))


def exported(conversation, blobs, format):
    return "".join(export_text(conversation, blobs, format))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def viewed(conversation, blobs, format):
    text = exported(conversation, blobs, format)
    return Page(MarkdownIt().render(text) if format == "md" else text)


async def test_an_import_replays_to_the_same_bytes(gateway, protocol, tmp_path, monkeypatch):
    configure(gateway)
    (tmp_path / "a.txt").write_text("apples")
    file, flags = tmp_path / "chat.json", {"protocol": protocol, "tools": True}
    gateway.script(Answer(Think("Look."), Call("read_file", '{ "path":"a.txt" }')))
    async with chatting(tmp_path, system="Be brief.", temperature=0.5, **flags) as chat:
        await say(chat, "Read 它", samples.png(tmp_path / "a.png"), tmp_path / "a.txt")
        chat.retry()
        await chat.outbox.idle()
        chat.step_branch(chat.branch[1].id, 1)
        export_to(chat.conversation, chat.workspace.blobs, file, None)
        old_id, turns = chat.conversation.id, without_access(chat.conversation).turns
        assert str(tmp_path) not in file.read_text()
        await say(chat, "Next")
    monkeypatch.setenv("MINICHAT_HOME", str(tmp_path / "elsewhere"))
    configure(gateway)
    async with chatting(tmp_path) as chat:
        assert import_file(chat.workspace.database, chat.workspace.blobs, file) != old_id
    async with chatting(tmp_path, resume=True, tools=True) as chat:
        assert chat.conversation.turns == turns
        assert (await say(chat, "Next")).status == "complete"
    assert b"apples" in gateway.requests[-1].raw
    assert gateway.requests[-1].raw == gateway.requests[-2].raw


@pytest.mark.parametrize("format", FORMATS)
async def test_no_export_holds_a_key_or_an_address(gateway, home, tmp_path, monkeypatch, format):
    keys = [f"sk-{place}-{format}-0123456789" for place in ("variable", "saved", "mcp")]
    text = " ".join([KEY, *keys])
    (tmp_path / "env.txt").write_text(text)
    flags = {"provider": "cloudsway", "base_url": gateway.url, "endpoint": "private-endpoint"}
    gateway.script(Answer(Think(text), Say(text)), Refuse(404, None, "No /private-endpoint/"))
    async with chatting(tmp_path, system=text, **flags) as chat:
        await say(chat, f"{'a' * 40} {KEY}", tmp_path / "env.txt")
        await say(chat, "Again")
        chat.conversation.approve({"trusted_tool"}, "file:///")
        monkeypatch.setenv("MODELSITE_API_KEY", keys[0])
        (home / "keys.toml").write_text(f'[minimax]\nbase = "x"\nkey = "{keys[1]}"')
        configure(gateway, mcp={"a": {"command": "a", "env": {"A_TOKEN": keys[2]}}})
        export_to(
            chat.conversation, chat.workspace.blobs, file := tmp_path / "out", format, force=True
        )
        written = file.read_text()
        if format == "json":
            database, blobs = chat.workspace.database, chat.workspace.blobs
            copy = conversations.load(database, import_file(database, blobs, file))
            attached = blobs.read(copy.branch(copy.tip)[0].attachments[0].sha256)
            assert attached.split() == [b"[hidden]"] * 4
    assert "[hidden]" in written
    for private in (KEY[:15], *keys, gateway.url, "private-endpoint", "trusted_tool"):
        assert private not in written


@pytest.mark.parametrize("format", ["md", "html"])
def test_rounds_are_shown_in_order_and_an_incomplete_turn_is_marked(blobs, format):
    cut = {"status": "interrupted", "problem": Problem("network", "private.host broke")}
    conversation = talk(
        ("user", [Text("Question")], {}),
        ("assistant", [Reasoning("First thought"), ToolCall("1", "look", '{"at":"sky"}')], {}),
        ("tool", [ToolResult("1", "``` Cloudy", "failed")], {}),
        ("assistant", [Reasoning("Second thought"), Text("```py\nunclosed")], cut),
        ("user", [Text("After")], {}),
    )
    page = viewed(conversation, blobs, format)
    expected = ("First thought", '"at": "sky"', "look · failed", "``` Cloudy", "Second thought")
    assert re.search(".*".join([*expected, "unclosed", "incomplete", "After"]), page.text, re.S)
    assert (page.tags.count("details"), page.tags.count("h2")) == (4, 3)
    assert "private.host" not in page.text


@pytest.mark.parametrize("format", ["md", "html"])
def test_text_stays_text(blobs, format):
    file = Attachment("image", MARKUP, url='https://example.com/"><script>')
    conversation = talk(
        ("user", [Text(MARKUP), file], {}),
        ("assistant", [Reasoning(MARKUP), Text(MARKUP), ToolCall("1", MARKUP, MARKUP)], {}),
        ("tool", [ToolResult("1", MARKUP)], {}),
        params=Params(system=MARKUP),
        title=MARKUP,
    )
    page = viewed(conversation, blobs, format)
    assert not {"script", "img", "string"} & set(page.tags)
    assert all(value.startswith("https://") for name, value in page.attributes if name == "href")
    assert page.text.count("<script>alert(1)</script>") >= 10
    assert "\x1b" not in page.text


def test_html_is_self_contained_and_highlighted(blobs, tmp_path):
    with samples.png(tmp_path / "a.png").open("rb") as png:
        sha256, size = blobs.put(png)
    image = Attachment("image", "a.png", "image/png", sha256, size=size)
    answer = "```python\ndef f(): ...\n```\n\n|a|\n|-:|\n|1|\n\n$a*b$ $c*d$ \\(x\\) **注意：**这是"
    html = exported(talk(("user", [image], {}), ("assistant", [Text(answer)], {})), blobs, "html")
    page, style = Page(html), re.search("<style>(.*)</style>", html, re.S)[1]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert "default-src 'none'" in html and f"'sha256-{digest}'" in html
    sources = [value for name, value in page.attributes if name in ("src", "href", "style")]
    assert sources == ["data:image/png;base64," + base64.b64encode(blobs.read(sha256)).decode()]
    assert '<span class="k">def</span>' in html and "<strong>注意：</strong>" in html
    assert page.tags.count("math") == 3 and "em" not in page.tags


def test_markdown_leaves_code_and_ordinary_answers_as_written(blobs):
    answer = "Use `List<T>` if a < b, or <https://example.com>.\n\n1. ```html\n   <b>x</b>\n   ```"
    assert answer in exported(answering(answer), blobs, "md")


@pytest.mark.parametrize(
    ("name", "format", "start"),
    [("a.JSON", None, "{"), ("a.htm", None, "<!"), ("a.txt", None, "# "), ("a.md", "json", "{")],
)
def test_a_file_is_private_and_its_suffix_picks_the_format(blobs, tmp_path, name, format, start):
    (path := tmp_path / name).write_text("older")
    export_to(answering("Hi"), blobs, path, format, force=True)
    assert path.read_text().startswith(start)
    if not WINDOWS:  # which has no modes
        assert path.stat().st_mode & 0o777 == 0o600


def test_a_failed_export_leaves_the_older_file(blobs, tmp_path):
    lost = Attachment("image", "lost.png", "image/png", "0" * 64, size=1)
    conversation = talk(("user", [lost], {}))
    (path := tmp_path / "a.json").write_text("older")
    with pytest.raises(UsageError, match=r"lost\.png is missing"):
        export_to(conversation, blobs, path, None, force=True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.json", "older")]
    assert "the stored copy is missing" in exported(conversation, blobs, "html")
    for bad in (tmp_path, tmp_path / "no" / "a.md"):
        with pytest.raises(UsageError, match="Can't write"):
            export_to(conversation, blobs, bad, None)
