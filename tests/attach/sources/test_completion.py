"""Completing a path from anywhere in the tree."""

import threading
import time

import pytest

from minichat.attach.sources.completion import complete_anywhere
from minichat.files import walk
from minichat.files.index import FileIndex
from tests.support.trees import write

FILES = ["src/retry_policy.py", "tests/test_retry.py", "retrying/notes.md", "src/re_entry.py"]
FILES += ["docs/My Notes.md", "资料/截图.png", "build/retry.o", ".git/retry", "src/secrets.json"]


def walked(index):
    index.refresh()
    while index.is_walking:
        time.sleep(0.001)
    return index


@pytest.fixture
def index(tmp_path):
    write(tmp_path, dict.fromkeys(FILES, "") | {".gitignore": "build/"})
    return FileIndex(tmp_path)


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("retry", ["retrying/", FILES[0], FILES[1], FILES[2], FILES[3]]),
        ("RETPOL", ["src/retry_policy.py"]),
        ("src/pol", ["src/retry_policy.py"]),
        (r"my\ n", [r"docs/My\ Notes.md"]),
        ("截图", ["资料/截图.png"]),
        ("docs/", [r"docs/My\ Notes.md"]),
        ("./pol", []),
        ("secrets", []),
        ("src/sec", ["src/secrets.json"]),
    ],
)
def test_the_best_match_comes_first_and_a_private_file_only_by_its_path(index, typed, wanted):
    assert complete_anywhere(typed, walked(index)) == wanted


def test_a_search_never_waits_for_the_walk(index, monkeypatch):
    go_on, scan = threading.Event(), walk.scan
    monkeypatch.setattr(walk, "scan", lambda *arguments: go_on.wait(30) and scan(*arguments))
    assert complete_anywhere("retry", index) == ["retrying/"]
    assert index.is_walking
    go_on.set()
    assert "src/retry_policy.py" in complete_anywhere("retry", walked(index))


def test_a_new_file_is_found_by_a_later_walk(index, tmp_path, monkeypatch):
    assert walked(index).search("fresh") == []
    (tmp_path / "src/fresh.py").touch()
    later = time.monotonic() + 3600
    monkeypatch.setattr("minichat.files.index.time.monotonic", lambda: later)
    assert walked(index).search("fresh") == ["src/fresh.py"]
