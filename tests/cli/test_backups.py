"""`export --all`, exports to share, and importing many chats from a shell."""

import json
import re
from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from minichat.core.conversation import Conversation
from minichat.core.parts import Opaque, Reasoning, Text
from minichat.core.turns import Origin, Turn
from minichat.store import history
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.transfer.export.files import FORMATS, export_text, file_name
from tests.support.exports import chatgpt, short_chatgpt, zipped
from tests.support.running import files_in, run, saved
from tests.support.stored import attachment, keep


@pytest.fixture
def database(home):
    with closing(Database(home / "history.db")) as opened:
        yield opened


def test_a_backup_imports_again_and_twice_adds_nothing(database, home, tmp_path, monkeypatch):
    file = attachment(Blobs(home / "attachments"), b"apples", media_type="text/plain")
    keep(database, "Same / title", files=(file,), folder="/work/secret-project", pinned=True)
    keep(database, "Same / title", by_ask=True, archived=True)
    before, backup = saved(), tmp_path / "new" / "backup"
    assert run("export", "--all", "-o", str(backup)).returncode == 0
    assert len(files_in(backup)) == 2
    assert b"secret-project" not in b"".join(files_in(backup).values())
    assert "Already there: 2" in run("import", str(backup)).stderr and saved() == before

    monkeypatch.setenv("MINICHAT_HOME", str(tmp_path / "elsewhere"))
    assert set(run("import", str(backup)).stdout.split()) == {chat.id for chat in before}
    assert saved() == [replace(chat, folder="") for chat in before]
    assert Blobs(tmp_path / "elsewhere" / "attachments").read(file.sha256) == b"apples"


def test_a_second_backup_needs_force_and_names_what_it_lacks(database, home, tmp_path):
    blobs, backup = Blobs(home / "attachments"), str(tmp_path / "backup")
    file = attachment(blobs, b"apples", media_type="text/plain")
    keep(database, "Damaged", files=(file,))
    renamed = keep(database, "Before")
    run("export", "--all", "-o", backup)
    history.rename(database, renamed.id, "After")
    blobs.remove(file.sha256)
    refused = run("export", "--all", "-o", backup)
    assert refused.returncode == 2 and "--force" in refused.stderr
    done = run("export", "--all", "-o", backup, "--force")
    assert done.returncode == 3 and "Skipped “Damaged" in done.stderr
    titles = {
        json.loads(d)["conversation"]["title"] for d in files_in(tmp_path / "backup").values()
    }
    assert titles == {"After", "Damaged · notes.txt"}


def test_into_a_folder_the_file_is_named_by_the_title(database, tmp_path):
    chat = keep(database, "../What: now?", reasoning="Private thought")
    done = run("export", chat.id, "-o", str(tmp_path), "--no-reasoning")
    assert done.stdout == f"{tmp_path / 'What now.md'}\n"
    assert "Private thought" not in (tmp_path / "What now.md").read_text()


@given(st.text() | st.text("./\\ -~CONnul1水"))
@example("CON")
@example("-nul.txt")
@example("水" * 200)
def test_any_title_makes_a_name_that_every_system_takes(title):
    name = file_name(Conversation(title=title), ".md")
    assert re.fullmatch(r'[^.\- ~<>:"/\\|?*\x00-\x1f][^<>:"/\\|?*\x00-\x1f]*\.md', name)
    assert not re.match(r"(con|nul|prn|aux|com\d|lpt\d)\.", name, re.IGNORECASE)
    assert len(name.encode()) < 200


def test_a_file_name_holds_no_part_of_a_key(monkeypatch):
    monkeypatch.setenv("MINIMAX_API_KEY", key := "sk-in-a-title-0123456789abcdefghij")
    conversation = Conversation()
    conversation.add(Turn("user", (Text(f"{'a' * 40} {key}"),)))
    assert "sk-in" in conversation.title and "sk-in" not in file_name(conversation, ".md")


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_to_share_has_no_reasoning_in_any_form(tmp_path, format):
    parts = (
        Reasoning("qzx plain", {"signature": "qzx signed"}),
        Opaque({"type": "redacted_thinking", "data": "qzx encrypted"}),
        Text("<think>qzx leaked</think>The answer"),
    )
    conversation = Conversation(title="Shared")
    origin = Origin("messages", "a.example", "MiniMax-M4")
    conversation.add(answer := Turn("assistant", parts, origin=origin, model="MiniMax-M3"))
    conversation.tip = answer.id
    assert "qzx" in "".join(export_text(conversation, Blobs(tmp_path), format))
    shared = "".join(export_text(conversation, Blobs(tmp_path), format, reasoning=False))
    assert "qzx" not in shared and "The answer" in shared
    assert format == "json" or re.search(r"(## |>)M3\b.*in place of M4", shared, re.DOTALL)


def test_an_import_prints_ids_progress_and_what_it_skipped(tmp_path):
    chats = [chatgpt("void"), *(short_chatgpt(str(n)) for n in range(1000))]
    path = zipped(tmp_path / "export.zip", {"conversations.json": chats})
    done = run("import", str(path))
    assert done.returncode == 0 and len(set(done.stdout.splitlines())) == 1000
    assert "Skipped “Chat void”" in done.stderr and "chats so far: 1,000" in done.stderr
    assert "Chats added: 1,000" in done.stderr


def test_a_backup_hides_a_key_in_names_and_contents(database, tmp_path, monkeypatch):
    key = "sk-0123456789abcdefghij"
    monkeypatch.setenv("MINIMAX_API_KEY", key)
    keep(database, f"My key is {key}")
    assert run("export", "--all", "-o", str(tmp_path / "backup")).returncode == 0
    (file,) = (tmp_path / "backup").iterdir()
    assert "My key is [hidden]" in file.read_text(encoding="utf-8")
    assert key not in file.name + file.read_text(encoding="utf-8")
