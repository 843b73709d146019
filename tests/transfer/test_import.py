"""Files that are damaged, hostile, or from other clients."""

import base64
import io
import json
from contextlib import closing
from pathlib import Path

import pytest

from minichat.core.errors import StoreError, UsageError
from minichat.core.params import Params
from minichat.store import conversations, history
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.transfer.importing.bundle import IMPORT_LIMIT
from tests.support import samples
from tests.support.running import chatting, configure, say
from tests.support.stored import import_file

EXPORT = (Path(__file__).parent.parent / "data" / "export-format-1.json").read_text("utf-8")
IMAGE = ("turns", 0, "parts", 0)


@pytest.fixture
def load(home, tmp_path):
    def load(content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (path := tmp_path / "in.json").write_bytes(data)
        new_id = import_file(database, Blobs(home / "attachments"), path)
        return conversations.load(database, new_id)

    with closing(Database(home / "history.db")) as database:
        yield load


def changed(*changes):
    document = json.loads(EXPORT)
    for (*path, last), value in changes:
        place = document
        for step in path:
            place = place[step]
        place[last] = value
    return document


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("version",), 3, "format 3, from a newer release"),
        (("version",), None, "format version"),
        (("turns", 0, "role"), "king", r"\$.turns\[0\].role"),
        (("turns", 0, "parent"), json.loads(EXPORT)["turns"][1]["id"], "parent"),
        (("turns", 1, "parent"), "nobody", "parent"),
        (("turns", 1, "id"), json.loads(EXPORT)["turns"][0]["id"], "two turns"),
        (("turns", 0, "id"), "../up", "letters and digits"),
        (("turns", 0, "role"), "tool", "no tool turn"),
        (("turns", 1, "origin", "host"), "[", "host name"),
        (("turns", 1, "usage", "input"), -1, "out of range"),
        (("turns", 1, "params", "top_p"), 7, "top_p"),
        (("conversation", "tip"), "nobody", "tip"),
        (("conversation", "created"), 1e300, "out of range"),
        (("conversation", "params", "temperature"), float("nan"), "temperature"),
        ((*IMAGE, "sha256"), "../keys.toml", "not embedded"),
        ((*IMAGE, "size"), 1, "wrong size"),
        ((*IMAGE, "media_type"), "image/svg+xml", "media type"),
        ((*IMAGE, "url"), "file:///a.png", "not http or https"),
        ((*IMAGE, "url"), "https://example.com/a.png", "by URL"),
        ((*IMAGE, "preview", "width"), 3, "preview"),
        ((*IMAGE, "options"), {"fps": 99}, "fps"),
        (("attachments", next(iter(json.loads(EXPORT)["attachments"]))), "AAAA", "its hash"),
    ],
)
def test_a_damaged_export_is_refused_and_nothing_is_written(load, home, path, value, message):
    with pytest.raises(UsageError, match=message):
        load(changed((path, value)))
    assert not home.exists()


@pytest.mark.parametrize("place", ["turn", "stand-in", "recipe"])
def test_a_file_cannot_name_a_blob_of_this_home(load, home, place):
    sha256, size = Blobs(home / "attachments").put(io.BytesIO(b"private"))
    file = {"type": "attachment", "kind": "text", "name": "a", "sha256": sha256, "size": size}
    change = {
        "turn": (IMAGE, file),
        "stand-in": (("conversation", "stand_ins"), {"a": file}),
        "recipe": (("turns", 1, "exchange", "recipe", "stand_ins"), {"a": file}),
    }[place]
    with pytest.raises(UsageError, match="not embedded"):
        load(changed(change))


def test_an_import_sets_no_host_or_permission_and_no_turn_stays_live(load):
    wishes = {"provider": "custom", "base_url": "https://a.example", "endpoint": "a", "tools": True}
    conversation = load(
        changed(
            (("conversation", "params"), wishes),
            (("conversation", "approvals"), {"file:///": ["read_file"]}),
            (("turns", -1, "params"), wishes),
            (("turns", -1, "status"), "streaming"),
        )
    )
    last = conversation.turns[conversation.tip]
    assert conversation.params == type(conversation.params)()
    assert not (conversation.approvals or last.params.base_url or last.params.endpoint)
    assert (last.status, last.text) == ("interrupted", "Twenty-one, I thi")


def test_an_import_brings_no_preset_and_no_wish_to_send_what_is_hidden(load):
    host = {"base_url": "https://a.example"}
    wishes = {"with_hidden": True, "preset": {"name": "theirs", "before": host, "after": host}}
    conversation = load(
        changed((("conversation", "params"), wishes), (("turns", -1, "params"), wishes))
    )
    assert conversation.params == conversation.turns[conversation.tip].params == Params()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_that_windows_or_a_formatter_saved_again_opens(load, encoding):
    text = json.dumps(json.loads(EXPORT), indent=2, sort_keys=True, ensure_ascii=False)
    again = load(text.replace("\n", "\r\n").encode(encoding))
    assert again.turns == load(EXPORT.encode()).turns


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (EXPORT[:900].encode(), "not valid JSON"),
        (b'["\xe9"]', "not UTF-8"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[" * 300 + b"]" * 300, "nested"),
        ({"a": 1}, "no conversation"),
        ([], "no user or assistant"),
        ([{"role": "narrator"}], "Message 1: role: 'narrator'"),
        ([{"role": "user", "content": [{"type": "input_audio"}]}], "Message 1: .*input_audio"),
        ([{"role": "user", "content": [{"type": "image_url", "image_url": "/a.png"}]}], "the web"),
        ([{"role": "user", "content": [{"type": "image", "source": {"data": "?"}}]}], "base64"),
        ({"messages": [{"role": "user", "content": "a"}], "temperature": 9}, "temperature"),
    ],
    ids=range(12),
)
def test_other_files_are_refused_with_the_cause(load, home, content, message):
    with pytest.raises(UsageError, match=message):
        load(content)
    assert not home.exists()


def test_a_file_over_the_limit_is_refused_unread(home, tmp_path):
    with (path := tmp_path / "huge.json").open("wb") as file:
        file.truncate(IMPORT_LIMIT + 1)
    with pytest.raises(UsageError, match="limit of 1 GB"):
        import_file(Database(home / "history.db"), Blobs(home / "attachments"), path)


def test_the_conversation_is_taken_back_when_its_files_cannot_be_stored(load, home):
    home.mkdir()
    (home / "attachments").write_text("not a folder")
    with pytest.raises(StoreError):
        load(EXPORT.encode())
    with closing(Database(home / "history.db")) as database:
        assert history.newest(database) == []


def test_a_history_typed_by_hand_is_understood(load):
    conversation = load({"messages": [{"role": " User", "content": "Hi"}], "temperature": "0.5"})
    assert (conversation.turns[conversation.tip].role, conversation.params.temperature) == (
        "user",
        0.5,
    )


def test_half_a_surrogate_pair_is_replaced(load):
    assert load([{"role": "user", "content": "a\ud83d"}]).title == "a\ufffd"


@pytest.mark.parametrize("source", ["chat", "messages"])
async def test_a_plain_history_imports_and_goes_on(load, gateway, protocol, source, tmp_path):
    png = base64.b64encode(samples.png(tmp_path / "a.png").read_bytes()).decode()
    question = {"type": "text", "text": "What is it?"}
    if source == "chat":
        image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}}
        calls = [{"id": i, "function": {"name": "look", "arguments": '{"n": 1}'}} for i in "ab"]
        document = [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [image, question]},
            {"role": "assistant", "content": None, "reasoning_content": "Hm.", "tool_calls": calls},
            *({"role": "tool", "tool_call_id": i, "content": f"seen {i}"} for i in "ab"),
            {"role": "assistant", "content": "Red."},
        ]
    else:
        image = {"type": "image", "source": {"type": "base64", "data": png}}
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "from-elsewhere"}
        calls = [{"type": "tool_use", "id": i, "name": "look", "input": {"n": 1}} for i in "ab"]
        results = [{"type": "tool_result", "tool_use_id": i, "content": f"seen {i}"} for i in "ab"]
        messages = [
            {"role": "user", "content": [image, question]},
            {"role": "assistant", "content": [thought, *calls]},
            {"role": "user", "content": results},
            {"role": "assistant", "content": [{"type": "text", "text": "Red."}]},
        ]
        system = [{"type": "text", "text": "Be brief."}]
        document = {"model": "another-model", "system": system, "messages": messages}
    conversation = load(document)
    prompt, asking, answered, answer = conversation.branch(conversation.tip)
    assert (conversation.title, conversation.params.system) == ("What is it?", "Be brief.")
    assert (prompt.attachments[0].width, asking.reasoning, answer.text) == (64, "Hm.", "Red.")
    assert [(call.id, call.arguments) for call in asking.calls] == [(i, '{"n": 1}') for i in "ab"]
    assert [result.text for result in answered.results] == ["seen a", "seen b"]
    configure(gateway)
    async with chatting(resume=True, protocol=protocol) as chat:
        assert (await say(chat, "Sure?")).status == "complete"
    assert all(words in gateway.requests[-1].raw.decode() for words in (png, "Hm.", "seen b"))


@pytest.mark.parametrize(
    "field",
    [
        {"original": {"path": "/a.png", "size": 1, "modified": 1}},
        {"on_disk": [{"name": "a", "path": "/a"}]},
    ],
)
def test_no_part_of_an_imported_chip_names_a_file_here(load, field):
    image = json.loads(EXPORT)["turns"][0]["parts"][0]
    with pytest.raises(UsageError, match="names a file on a disk"):
        load(changed(((*IMAGE, "more"), [image | field])))
