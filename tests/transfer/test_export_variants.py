"""The less common shapes of ChatGPT's and Claude's exports. Nothing in them is dropped unsaid."""

import json
from contextlib import closing

import pytest

from minichat.core.errors import UsageError
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.transfer.importing.importer import import_all
from tests.support import samples
from tests.support.exports import chatgpt, claude, node, said, short_chatgpt, zipped
from tests.support.running import chatting, configure, saved, say


@pytest.fixture
def load(home, tmp_path):
    def load(source):
        if isinstance(source, dict):
            source = zipped(tmp_path / "export.zip", source)
        return list(import_all(database, Blobs(home / "attachments", database=database), source))

    with closing(Database(home / "history.db")) as database:
        yield load


def branch():
    (chat,) = saved()
    return chat.branch(chat.tip)


def skipped(outcomes):
    return {outcome.name: outcome.reason for outcome in outcomes if outcome.state == "skipped"}


def answered(message, **fields):
    return chatgpt("a", ("q", "root", node("user", "Hi")), ("a", "q", message), **fields)


def picture(file_id):
    part = {"content_type": "image_asset_pointer", "asset_pointer": f"sediment://{file_id}"}
    return {"content_type": "multimodal_text", "parts": [part]}


@pytest.mark.parametrize("given", ["zip", "unpacked", "folder with the zip"])
def test_the_privacy_portals_zip_of_zips(load, tmp_path, given):
    chat = chatgpt("a", ("q", "root", node("user", content=picture("file_01"))))
    first = zipped(tmp_path / "1.zip", {"conversations.json": [chat]})
    second = zipped(
        tmp_path / "2.zip", {"file_01.png": samples.png(tmp_path / "a.png").read_bytes()}
    )
    files = {
        "Activity/Conversations-chatgpt-0001.zip": first.read_bytes(),
        "Activity/Conversations-chatgpt-0002.zip": second.read_bytes(),
    }
    (folder := tmp_path / "portal" / "Activity").mkdir(parents=True)
    if given == "unpacked":
        for name, data in files.items():
            (folder.parent / name).write_bytes(data)
    elif given == "folder with the zip":
        zipped(folder / "portal.zip", files)
    (outcome,) = load(files if given == "zip" else folder.parent)
    assert (outcome.state, branch()[0].attachments[0].kind) == ("added", "image")


def test_claudes_manifest_is_explained_and_a_folder_of_its_zips_imports(load, tmp_path):
    (folder := tmp_path / "claude").mkdir()
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps({"data_files": [{"export_url": "https://a.example/1"}]}))
    for path in (manifest, folder):
        with pytest.raises(UsageError, match="save the ZIP files in one folder"):
            load(path)
    for key in "ab":
        chats = [claude(key, said("q", "human", "Hi", 1))]
        zipped(folder / f"{key}.zip", {"conversations.json": chats})
    zipped(folder / "c.zip", {"projects.json": [{"name": "Mine"}], "memories.json": []})
    (folder / "d.zip").write_bytes((folder / "a.zip").read_bytes()[:50])
    assert set(skipped(load(folder))) == {"projects.json", "d.zip"}
    assert {chat.title for chat in saved()} == {"Chat a", "Chat b"}


def test_chats_saved_one_to_a_file_import_once(load, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    (folder / "a.json").write_text(json.dumps(short_chatgpt("a")))
    (folder / "b.json").write_text(json.dumps(claude("b", said("q", "human", "Hi", 1))))
    outcomes = load(folder / "a.json") + load(folder)
    assert [outcome.state for outcome in outcomes] == ["added", "known", "added"]


async def test_files_that_chatgpt_made_end_the_chat(load, gateway, protocol, tmp_path):
    png = samples.png(tmp_path / "a.png").read_bytes()
    rows = [
        ("q", "root", node("user", content=picture("file_00"))),
        ("a", "q", node("assistant", content=picture("file_01"))),
    ]
    threads = {"00": "a", "02": "a", "03": "a", "04": "a", "05": None}
    names = {"02": "cat.png", "03": "plan.md", "04": "gone.png"}
    library = [
        {"file_id": f"file_{n}", "file_name": names.get(n), "origination_thread_id": thread}
        for n, thread in threads.items()
    ]
    files = {"file_00.png": png, "file_01.png": png, "file_02.dat": png, "file_03.dat": b"# Plan"}
    files |= {"library_files.json": library, "conversations.json": [chatgpt("a", *rows)]}
    outcomes = load(files)
    _, answer, last = branch()
    assert answer.text == "[file_01 is at the end of this chat.]"
    assert [file.name for file in last.attachments] == ["cat.png", "plan.md", "file_01.png"]
    assert "[gone.png could not be imported.]" in last.text and outcomes[0].files_lacking == 1
    assert skipped(outcomes) == {
        "library_files.json": "Files that belong to no chat in the export: 1."
    }
    assert load(files)[0].state == "known"
    load(files | {"conversations.json": [chatgpt("a", *rows, ("b", "a", node("user", "More")))]})
    assert [turn.text for turn in branch()][2:] == ["More", last.text]
    configure(gateway)
    async with chatting(resume=True, protocol=protocol) as opened:
        assert (await say(opened, "And now?")).status == "complete"
    assert b"# Plan" in gateway.requests[-1].raw


def cites(start, **page):
    return {"start_ix": start, "metadata": page}


@pytest.mark.parametrize(
    ("text", "citations", "expected"),
    [
        (
            "🌉 1931【3†source】.",
            [cites(7, title="A [b]", url="https://a.example/c (d)")],
            r"🌉 1931 ([A \[b\]](https://a.example/c%20%28d%29)).",
        ),
        ("A【1†source】B【2:0†x】", [cites(12, name="x.pdf")], "A【1†source】B (x.pdf)"),
        ('In \ue200entity\ue202["city","Oslo"]\ue201.', [], "In Oslo."),
        (':::writing{id="1" subject="Rent"}\nDear Al,\n:::\nOK?', [], "**Rent**\n\nDear Al,\nOK?"),
        (':::writing{id="1"}\nCut sho', [], "Cut sho"),
        ("```\n:::writing{}\na\n:::\n```", [], "```\n:::writing{}\na\n:::\n```"),
    ],
    ids=range(6),
)
def test_chatgpts_marks_become_markdown(load, text, citations, expected):
    message = node("assistant", text, citations=citations)
    load({"conversations.json": [answered(message, default_model_slug="gpt-5")]})
    assert (branch()[1].text, branch()[1].model) == (expected, "gpt-5")


def test_what_chatgpt_had_and_minichat_cannot_keep_is_named(load, tmp_path):
    instructions = {"content_type": "user_editable_context", "user_instructions": "Be brief."}
    sound = {"content_type": "audio_asset_pointer", "asset_pointer": "sediment://file_01"}
    spoken = {"content_type": "multimodal_text", "parts": [sound, {"text": "Hello"}]}
    chat = chatgpt(
        "a",
        ("i", "root", node("user", content=instructions)),
        ("q", "i", node("user", content=spoken)),
        ("a", "q", node("assistant", content={"content_type": "hologram", "rays": 3})),
    )
    (path := tmp_path / "one.json").write_text(json.dumps(chat))
    assert set(skipped(load(path))) == {"custom instructions", "voice recordings"}
    assert [turn.text for turn in branch()] == [
        "Hello",
        "[Content of the type hologram could not be imported.]",
    ]


ARTIFACT = '<antArtifact language="python" title="Sum &amp; go">\nprint(1)\n</antArtifact>'
CITED = [{"details": {"url": "https://a.example"}}] * 2


@pytest.mark.parametrize(
    ("blocks", "reasoning", "expected"),
    [
        (
            [{"text": f"<antThinking>Plan.</antThinking>\n\n{ARTIFACT}\nDone."}],
            "Plan.",
            "**Sum & go**\n\n```python\nprint(1)\n```\n\nDone.",
        ),
        ([{"text": "The tag `<antThinking>` is old."}], "", "The tag `<antThinking>` is old."),
        ([{"text": f"```xml\n{ARTIFACT}\n```"}], "", f"```xml\n{ARTIFACT}\n```"),
        (
            [{"text": "Green.", "citations": CITED}],
            "",
            "Green.\n\n([https://a.example](https://a.example))",
        ),
        (
            [{"text": "See:"}, {"type": "hologram"}, {"type": "token_budget"}],
            "",
            "See:\n\n[Content of the type hologram could not be imported.]",
        ),
    ],
    ids=range(5),
)
def test_claudes_tags_sources_and_unknown_blocks(load, blocks, reasoning, expected):
    answer = said("a", "assistant", "", 2, content=[{"type": "text"} | each for each in blocks])
    load({"conversations.json": [claude("c", said("q", "human", "Hi", 1), answer)]})
    assert (branch()[1].reasoning, branch()[1].text) == (reasoning, expected)


HIDDEN = {"is_visually_hidden_from_conversation": True}
UNSHOWN = {"messages that ChatGPT never showed"}
QUOTE = {"content_type": "tether_quote", "url": "https://a.example", "title": "A page"}


@pytest.mark.parametrize(
    ("messages", "named"),
    [
        ([node("system", "Be brief.", **HIDDEN)], UNSHOWN),
        ([node("user", "Be brief.", **HIDDEN)], UNSHOWN),
        ([node("assistant", "find(x)", recipient="web", **HIDDEN)], UNSHOWN),
        ([node("tool", content=QUOTE, **HIDDEN)], UNSHOWN),
        ([node("user", attachments=[{"id": "file-1", "name": "a.pdf"}], **HIDDEN)], UNSHOWN),
        ([node("system", "Be brief."), node("system", "Be kind.")], UNSHOWN),
        ([node("system", content=QUOTE)], UNSHOWN),
        ([node("developer", "Be brief.")], UNSHOWN),
        (
            [node("user", "Be brief.", user_context_message_data={"a": "b"}, **HIDDEN)],
            {"custom instructions"},
        ),
        ([node("system", "Be brief."), node("system", "Be brief.")], set()),
        ([node("system", " ", **HIDDEN), node("tool", **HIDDEN), node("system", "")], set()),
    ],
    ids=range(11),
)
def test_messages_that_chatgpt_never_showed_are_named_unless_empty(load, messages, named):
    rows = [(f"m{n}", "root", message) for n, message in enumerate(messages)]
    chat = chatgpt("a", *rows, ("q", rows[-1][0], node("user", "Hello")))
    assert set(skipped(load({"conversations.json": [chat]}))) == named
    assert [turn.text for turn in branch()] == ["Hello"]
