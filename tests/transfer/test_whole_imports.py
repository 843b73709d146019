"""ChatGPT's and Claude's exports."""

import io
import json
import zipfile
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.core.errors import UsageError
from minichat.core.parts import Text
from minichat.core.turns import Turn
from minichat.store import conversations, drafts, history
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.transfer.export.files import export_text
from minichat.transfer.importing import bundle
from minichat.transfer.importing.importer import import_all
from tests.support import samples
from tests.support.exports import START, chatgpt, claude, node, said, short_chatgpt, zipped
from tests.support.running import chatting, configure, saved, say
from tests.support.stored import keep


@pytest.fixture
def database(home):
    with closing(Database(home / "history.db")) as opened:
        yield opened


@pytest.fixture
def load(database, home, tmp_path):
    def load(source):
        if isinstance(source, list):
            source = {"conversations.json": source}
        path = zipped(tmp_path / "export.zip", source) if isinstance(source, dict) else source
        return list(import_all(database, Blobs(home / "attachments", database=database), path))

    return load


def states(outcomes):
    return [outcome.state for outcome in outcomes]


def rich_chatgpt():
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_00ab"}
    thoughts = {"content_type": "thoughts", "thoughts": [{"summary": "Plan", "content": "Count."}]}
    cite = "\ue200cite\ue202turn0search1\ue201"
    links = [{"matched_text": cite, "alt": "([a](https://a.example))"}]
    lost = [{"id": "file-gone", "name": "report.pdf"}]
    prompt = {"content_type": "multimodal_text", "parts": [picture, "How many?"]}
    code = {"content_type": "code", "text": "print(3)"}
    return chatgpt(
        "rich",
        ("s", "root", node("system", "", is_visually_hidden_from_conversation=True)),
        ("q", "s", node("user", content=prompt, attachments=lost)),
        ("t", "q", node("assistant", content=thoughts)),
        ("r", "t", node("assistant", content={"content_type": "reasoning_recap", "content": "5s"})),
        ("old", "r", node("assistant", "Two.", model_slug="o3")),
        ("c", "r", node("assistant", content=code, recipient="python.run", model_slug="o3")),
        ("o", "c", node("tool", content={"content_type": "execution_output", "text": "3"})),
        ("a", "o", node("assistant", f"Three. {cite}", content_references=links, model_slug="o3")),
        is_starred=True,
    )


async def test_chatgpt_keeps_branches_reasoning_dates_and_files_and_goes_on(
    load, gateway, protocol, tmp_path
):
    files = {
        "export/conversations-000.json": [rich_chatgpt()],
        "export/conversation_asset_file_names.json": {"file_00ab.dat": "apples.png"},
        "export/file_00ab.dat": samples.png(tmp_path / "a.png").read_bytes(),
        "export/user.json": {},
    }
    (outcome,) = load(files)
    (chat,) = saved()
    prompt, call, result, answer = chat.branch(chat.tip)
    assert (chat.created, prompt.created, chat.updated) == (START, START + 2, START + 8)
    assert (chat.title, chat.pinned, outcome.files_lacking) == ("Chat rich", True, 1)
    assert [(file.kind, file.name) for file in prompt.attachments] == [("image", "apples.png")]
    assert prompt.text == "[report.pdf could not be imported.]\n\nHow many?"
    assert (call.reasoning, call.calls[0].name) == ("Plan\n\nCount.", "python_run")
    assert (result.results[0].call_id, result.results[0].text) == (call.calls[0].id, "3")
    assert answer.text == "Three. ([a](https://a.example))"
    (other,) = (chat.turns[key] for key in chat.children()[prompt.id] if key != call.id)
    assert (other.reasoning, other.text) == ("Plan\n\nCount.", "Two.")
    assert "## o3" in "".join(export_text(chat, Blobs(tmp_path), "md"))
    configure(gateway)
    async with chatting(resume=True, protocol=protocol) as opened:
        assert (await say(opened, "And now?")).status == "complete"
    assert b"print(3)" in gateway.requests[-1].raw and b"image/png" in gateway.requests[-1].raw


async def test_claude_follows_parents_and_keeps_thinking_tools_and_text_files(load, gateway, home):
    blocks = [
        {"type": "thinking", "thinking": "Look it up."},
        {"type": "tool_use", "name": "web_search", "input": {"query": "pears"}},
        {"type": "tool_result", "content": [{"type": "text", "text": "Green."}]},
        {"type": "text", "text": "They are green."},
    ]
    attached = [{"file_name": "notes.pdf", "extracted_content": "Pears, page one"}]
    named = [{"file_name": "notes.pdf"}, {"file_name": "photo.jpg"}]
    load(
        [
            claude(
                "tree",
                said("new", "assistant", "", 3, parent_message_uuid="q", content=blocks),
                said("q", "human", "Pears?", 1, parent_message_uuid="0", attachments=attached)
                | {"files": named},
                said("old", "assistant", "No idea.", 2, parent_message_uuid="q"),
                name="",
            )
        ]
    )
    (chat,) = saved()
    prompt, call, result, answer = chat.branch(chat.tip)
    assert Blobs(home / "attachments").read(prompt.attachments[0].sha256) == b"Pears, page one"
    assert "[photo.jpg could not" in prompt.text and prompt.created == START + 1
    assert chat.title == "Pears? · notes.pdf"
    assert (call.reasoning, call.calls[0].arguments) == ("Look it up.", '{"query": "pears"}')
    assert (result.results[0].text, answer.text) == ("Green.", "They are green.")
    assert [chat.turns[key].text for key in chat.children()[prompt.id]] == ["No idea.", ""]
    configure(gateway)
    async with chatting(resume=True) as opened:
        assert (await say(opened, "More")).status == "complete"


def test_an_older_claude_export_is_one_branch_in_order(load):
    messages = [said(str(n), ("human", "assistant")[n % 2], f"m{n}", 0) for n in range(4)]
    load([claude("flat", *({k: v for k, v in m.items() if k != "content"} for m in messages))])
    (chat,) = saved()
    assert [turn.text for turn in chat.branch(chat.tip)] == ["m0", "m1", "m2", "m3"]


def test_importing_again_adds_only_what_is_new_and_keeps_the_users_changes(load, database):
    first = load([short_chatgpt("a"), short_chatgpt("b")])
    history.rename(database, first[0].id, "Mine")
    history.mark(database, [first[0].id], {"archived": True})
    before = saved()
    assert states(load([short_chatgpt("a"), short_chatgpt("b")])) == ["known", "known"]
    assert saved() == before
    rows = [("q", "root", node("user", "Question a")), ("a", "q", node("assistant", "Answer"))]
    grown = chatgpt("a", *rows, ("q2", "a", node("user", "Later")))
    assert states(load([grown, short_chatgpt("c")])) == ["extended", "added"]
    chat = conversations.load(database, first[0].id)
    assert [turn.text for turn in chat.branch(chat.tip)] == ["Question a", "Answer", "Later"]
    assert (chat.title, chat.archived, len(chat.turns)) == ("Mine", True, 3)


def test_importing_again_keeps_the_branch_that_the_user_went_on_in(load, database):
    (first,) = load([short_chatgpt("a")])
    chat = conversations.load(database, first.id)
    chat.add(mine := Turn("user", (Text("Mine"),), chat.tip))
    chat.tip, chat.updated = mine.id, mine.created
    conversations.save(database, chat, {mine.id})
    rows = [("q", "root", node("user", "Question a")), ("a", "q", node("assistant", "Answer"))]
    assert states(load([chatgpt("a", *rows, ("q2", "a", node("user", "Theirs")))])) == ["extended"]
    chat = conversations.load(database, first.id)
    assert [turn.text for turn in chat.branch(chat.tip)] == ["Question a", "Answer", "Mine"]
    assert "Theirs" in [turn.text for turn in chat.turns.values()]
    assert chat.updated == mine.created


def test_a_chat_never_grows_into_another_that_has_its_id(load, database, home):
    (taken,) = load([short_chatgpt("a")])
    with database.writing() as db:
        db.execute("DELETE FROM conversations")
        db.execute("INSERT INTO words (words) VALUES ('delete-all')")
    keep(database, "Mine", id=taken.id)
    assert states(load([short_chatgpt("a")]) + load([short_chatgpt("a")])) == ["added", "known"]
    assert [len(chat.turns) for chat in saved()] == [2, 2]


def test_unreadable_chats_are_named_and_the_rest_come_in(load):
    circle = chatgpt("circle", ("a", "b", node("user", "x")), ("b", "a", node("user", "y")))
    broken = short_chatgpt("broken", mapping="?")
    cut = json.dumps([short_chatgpt("before"), short_chatgpt("lost")]).encode()[:-40]
    outcomes = load(
        {
            "conversations-000.json": [7, circle, broken, chatgpt("empty"), short_chatgpt("good")],
            "conversations-001.json": cut,
        }
    )
    assert [outcome.name for outcome in outcomes if outcome.reason] == [
        *("conversations-000.json, chat 1", "Chat circle", "Chat broken", "Chat empty"),
        "conversations-001.json",
    ]
    assert {chat.title for chat in saved()} == {"Chat good", "Chat before"}
    assert [outcome.done for outcome in outcomes] == sorted(outcome.done for outcome in outcomes)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(item, (*path, key))


@pytest.mark.parametrize("odd", [None, -1e300, "\ud83d", [{}], {"text": []}], ids=range(5))
def test_no_field_of_the_wrong_type_stops_an_import(load, odd):
    blocks = [{"type": "tool_use", "name": "a", "input": {"a": 1}}, {"type": "tool_result"}]
    files = [{"file_name": "a", "extracted_content": "b"}]
    messages = said("q", "human", "Q", 1, attachments=files), said("a", "ai", "", 2, content=blocks)
    chats = []
    for sound in (rich_chatgpt(), claude("c", *messages)):
        for *path, last in list(places(sound))[1:]:
            place = chat = json.loads(json.dumps(sound))
            chat["uuid" if "uuid" in chat else "conversation_id"] = str(len(chats))
            for step in path:
                place = place[step]
            place[last] = odd
            chats.append(chat)
    # A message whose role is damaged is left out, which takes a line of its own.
    outcomes = [each for each in load(chats) if each.name != "messages that ChatGPT never showed"]
    assert len(outcomes) == len(chats) and states(outcomes).count("skipped") < 10
    assert len(saved()) == states(outcomes).count("added")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("named", ["folder", "file"])
def test_an_unpacked_export_imports_as_the_zip_does(load, tmp_path, encoding, named):
    (folder := tmp_path / "export" / "user-1").mkdir(parents=True)
    samples.png(folder / "file_00ab-1234.png")
    text = json.dumps([rich_chatgpt() | {"title": "水果"}], indent=1, ensure_ascii=False)
    file = folder.parent / "conversations.json"
    file.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    load(file if named == "file" else file.parent)
    (chat,) = saved()
    assert (chat.title, chat.branch(chat.tip)[0].attachments[0].kind) == ("水果", "image")


def test_a_link_in_an_unpacked_export_is_not_followed(load, tmp_path):
    (folder := tmp_path / "export").mkdir()
    (folder / "conversations.json").write_text(json.dumps([rich_chatgpt()]))
    (folder / "file_00ab.png").symlink_to(samples.png(tmp_path / "private.png"))
    assert load(folder)[0].files_lacking == 2


@pytest.mark.parametrize(
    "content",
    [
        [{"id": "1", "title": "Open WebUI", "chat": {"messages": []}}],
        {"conversationId": "1", "messages": [{"sender": "User", "text": "LibreChat"}]},
        b"<html>Takeout</html>",
    ],
    ids=range(3),
)
@pytest.mark.parametrize("packed", [False, True])
def test_another_clients_file_is_told_what_is_supported(load, home, tmp_path, content, packed):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    (path := tmp_path / "conversations.json").write_bytes(data)
    with pytest.raises(UsageError, match="ChatGPT or Claude"):
        load({"conversations.json": data} if packed else path)
    assert not home.exists()


def test_a_zip_that_was_cut_short_says_so(load, tmp_path):
    path = zipped(tmp_path / "cut.zip", {"conversations.json": [short_chatgpt("a")]})
    path.write_bytes(path.read_bytes()[:100])
    assert not zipfile.is_zipfile(path)
    with pytest.raises(UsageError, match="cut short"):
        load(path)


def test_old_prompts_do_not_crowd_out_recent_ones(load, database, monkeypatch):
    monkeypatch.setattr(drafts, "_RECALLED", 3)
    recent = keep(database, "Question of today")
    keep(database, "From a script", by_ask=True)
    load([short_chatgpt(str(n)) for n in range(5)])
    recalled = [draft.text for _, draft in drafts.recall(database)]
    assert "Question of today" in recalled and "From a script" not in recalled
    assert history.search(database, "question")[0].id == recent.id


objects = st.dictionaries(st.text(max_size=3), st.text() | st.lists(st.integers(), max_size=3))


@given(st.lists(objects, max_size=6), st.integers(2, 9), st.sampled_from([None, 2]))
def test_items_are_the_same_wherever_the_reads_end(array, chunk, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bundle, "_CHUNK", chunk)
        data = json.dumps(array, indent=indent, ensure_ascii=False).encode()
        assert list(bundle.items(io.BytesIO(data))) == array


def test_a_long_array_is_not_read_ahead():
    file = io.BytesIO(json.dumps([{"text": "x" * 100_000}] * 100).encode())
    next(reader := bundle.items(file))
    assert file.tell() < 2_000_000 and len(list(reader)) == 99
