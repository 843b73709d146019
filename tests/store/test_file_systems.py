"""A disk with no free space at all, and homes on a network."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath
from random import Random

import pytest

from minichat.core.errors import StoreError
from minichat.store import disks, history
from minichat.store.database import Database
from minichat.store.faults import explained
from tests.support.stored import attachment, keep, schema_1

FILLING = """
import os, pathlib, minichat.store.database as store, minichat.store.faults as faults
from tests.support.stored import keep
database = store.Database(pathlib.Path(os.environ["MINICHAT_HOME"], "history.db"))
try:
    while True:
        keep(database, "Filler", os.urandom(300).hex(" ", 3))
except faults.NoRoom:
    os._exit(0)
"""
PRIVATE = ["unshare", "--map-root-user", "--mount"]  # the mount ends with the process
ON_A_FULL_DISK = """
set -e
mount -t tmpfs -o size=3m none "$MINICHAT_HOME"
cp -r "$1"/. "$MINICHAT_HOME"
"$0" -c "$3"
fill() { cat /dev/zero >> "$MINICHAT_HOME/filler" 2> /dev/null || true; }
fill; "$0" -m minichat list
fill; "$0" -m minichat export "$2"
fill; "$0" -m minichat delete --yes "$2" 2>&1 || {
    mount -o remount,size=9m none "$MINICHAT_HOME"
    "$0" -m minichat delete --yes "$2"
}
rm -r "$MINICHAT_HOME/filler" "${1:?}"/*
cp -r "$MINICHAT_HOME"/. "$1"
"""


def journal_mode(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA journal_mode").fetchone()[0]


def on_a_full_disk(home, tmp_path, conversation_id, first=""):
    (small := tmp_path / "small").mkdir()
    try:
        subprocess.run([*PRIVATE, "mount", "-t", "tmpfs", "none", small], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("no file system can be mounted here")
    command = [*PRIVATE, "sh", "-c", ON_A_FULL_DISK, sys.executable, home, conversation_id, first]
    environment = os.environ | {"MINICHAT_HOME": str(small)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_with_no_free_space_list_and_export_work_and_delete_asks_for_some(database, home, tmp_path):
    random = Random(1)
    for n in range(60):
        keep(database, f"Filler {n}", random.randbytes(3000).hex(" ", 3))
    doomed = keep(database, "Doomed", "The qzxanswer.")
    database.close()
    shown = on_a_full_disk(home, tmp_path, doomed.id)
    assert "Filler 59" in shown and "The qzxanswer." in shown
    assert "nothing was deleted. Free some space" in shown
    assert b"qzxanswer" not in database.path.read_bytes()
    assert len(history.search(database, "filler")) == len(history.newest(database)) == 60
    assert journal_mode(database.path) == "wal"


def test_a_chats_attachments_make_the_room_to_delete_it(database, blobs, home, tmp_path):
    doomed = keep(database, "Doomed", files=(attachment(blobs, b"qzx " * 200_000),))
    database.close()
    assert "Free some space" not in on_a_full_disk(home, tmp_path, doomed.id)
    assert not history.newest(database) and not any((home / "attachments").iterdir())


def test_they_work_when_the_log_itself_filled_the_disk(database, home, tmp_path):
    doomed = keep(database, "Doomed", "The qzxanswer.")
    database.close()
    assert "The qzxanswer." in on_a_full_disk(home, tmp_path, doomed.id, FILLING)
    assert {entry.title for entry in history.newest(database)} == {"Filler"}


def test_they_work_also_before_the_migration(database, home, tmp_path):
    conversation_id = schema_1(database.path)
    assert "水果" in on_a_full_disk(home, tmp_path, conversation_id)
    assert not history.newest(database) and not history.search(database, "水果")


@pytest.mark.parametrize("moved_there", [False, True])
def test_a_home_on_a_network_has_no_write_ahead_log(database, home, monkeypatch, moved_there):
    if moved_there:
        keep(database, "Earlier")
        database.close()
    with monkeypatch.context() as client, closing(Database(database.path)) as other:
        client.setattr(disks, "mounts", lambda: {"/": "ext4", str(home.resolve()): "nfs4"})
        keep(database, "Here"), keep(other, "There")
        assert not list(home.glob("history.db-*"))
    database.close()
    keep(database, "On the file server itself")
    assert len(history.newest(database)) == 3 + moved_there
    assert journal_mode(database.path) == "delete"


@pytest.mark.parametrize("name", ["PROTOCOL", "IOERR_LOCK", "IOERR_SHMLOCK", "BUSY"])
def test_a_locking_error_is_not_called_damage_or_a_full_disk(tmp_path, name):
    error = sqlite3.OperationalError("refused")
    error.sqlite_errorcode = getattr(sqlite3, f"SQLITE_{name}")
    with pytest.raises(StoreError, match=r"(be|is) locked"), explained(tmp_path):
        raise error


def test_windows_paths_make_uris_without_a_host():
    assert disks.uri(PureWindowsPath(r"\\nas\home\a b.db")) == "file:////nas/home/a%20b.db"
    assert disks.uri(PureWindowsPath(r"C:\home\a.db")) == "file:///C:/home/a.db"
