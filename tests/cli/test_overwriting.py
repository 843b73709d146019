"""An export replaces a file only when asked to."""

import errno
import os
from pathlib import Path

import pytest

from minichat.config.home import write_private
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.store.blobs import Blobs
from minichat.transfer.export import files
from minichat.transfer.export.files import export_to
from tests.support.running import run
from tests.support.systems import unix_files

EXPORT = Path(__file__).parent.parent / "data" / "export-format-1.json"


def test_an_existing_file_is_replaced_only_with_force(tmp_path):
    new_id = run("import", str(EXPORT)).stdout.strip()
    (notes := tmp_path / "notes.md").write_text("my notes")
    refused = run("export", new_id, "-o", str(notes))
    assert (refused.returncode, notes.read_text("utf-8")) == (2, "my notes")
    assert "notes.md exists" in refused.stderr and "--force" in refused.stderr
    assert run("export", new_id, "-o", str(notes), "--force").returncode == 0
    assert notes.read_text("utf-8").startswith("# How much fruit")


@pytest.mark.parametrize("disk_has_links", [True, False])
def test_a_file_that_appears_during_the_export_is_kept(tmp_path, monkeypatch, disk_has_links):
    def slow_export(*_, **options):
        yield "the chat"
        (tmp_path / "notes.md").write_text("my notes")

    def no_link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(files, "export_text", slow_export)
    if not disk_has_links:
        monkeypatch.setattr(os, "link", no_link)
    with pytest.raises(files.AlreadyThere):
        files.export_to(Conversation(), Blobs(tmp_path), tmp_path / "notes.md", None)
    assert (tmp_path / "notes.md").read_text("utf-8") == "my notes"
    files.export_to(Conversation(), Blobs(tmp_path), tmp_path / "chat.md", None)
    written = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert written == {"notes.md": "my notes", "chat.md": "the chat"}


@unix_files
@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("kind", ["settings", "export"])
def test_a_link_is_written_through(tmp_path, kind, exists):
    (tmp_path / "dotfiles").mkdir()
    real, link = tmp_path / "dotfiles" / "real", tmp_path / "link"
    link.symlink_to("dotfiles/real")
    if exists:
        real.write_text("old")
    if kind == "settings":
        write_private(link, "Newer")
    else:
        export_to(Conversation(title="Newer"), Blobs(tmp_path), link, "md", force=True)
    assert link.is_symlink() and "Newer" in real.read_text()
    assert list(real.parent.iterdir()) == [real] and real.stat().st_mode & 0o777 == 0o600


def test_settings_that_cannot_be_replaced_leave_no_copy_behind(tmp_path):
    taken = tmp_path / "config" / "saved.toml"
    taken.mkdir(parents=True)
    with pytest.raises(UsageError, match="Can't write"):
        write_private(taken, "a key")
    assert list(taken.parent.iterdir()) == [taken]
