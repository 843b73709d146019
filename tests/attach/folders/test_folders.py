"""A folder or a glob as one attachment."""

import glob
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.attach.describe import describe, estimate_tokens
from minichat.attach.folders.listing import files_in, remarks, without
from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.paths import resolve
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.work import Cancelled, Work
from minichat.files.patterns import Pattern
from minichat.files.walk import scan
from minichat.store.blobs import Blobs
from tests.support import samples
from tests.support.trees import PRIVATE_KEY, write

PROJECT = {
    "app/.gitignore": "*.log\nbuild/\n",
    "app/README.md": "Read me",
    "app/a/index.ts": "one",
    "app/b/index.ts": "two",
    "app/a/__init__.py": "",
    "app/.env": "SECRET=1",
    "app/deploy.txt": PRIVATE_KEY,
    "app/salaries.log": "SECRET",
    "app/build/out.ts": "SECRET",
    "app/tool": b"\x7fELF\0\0",
}


@pytest.fixture
def cwd(tmp_path):
    (tmp_path / "cwd").mkdir()
    return tmp_path / "cwd"


@pytest.fixture
def read(cwd, blobs):
    def read(spec, work=None, **room):
        (source,) = resolve(spec, cwd)
        return prepare(source, Conversion(Target(), Room(**room), blobs, work or Work()))

    return read


def names(chip):
    return [file.name for file in files_in(chip)]


def skipped(chip):
    return {group.cause: list(group.paths) for group in chip.skipped}


def test_a_folder_sends_its_files_by_path_and_says_what_it_skipped(cwd, read, blobs):
    write(cwd, PROJECT)
    chip = read("app")
    assert names(chip) == ["app/README.md", "app/a/index.ts", "app/b/index.ts"]
    assert [blobs.read(part.sha256) for part in chip.more] == [b"Read me", b"one", b"two"]
    assert describe(chip) == "app/ · 3 files · 7 skipped"
    assert remarks(chip) == [
        "Skipped, private (3): app/.env, app/.gitignore, app/deploy.txt",
        "Skipped, git-ignored (2): app/build/, app/salaries.log",
        "Skipped, binary (1): app/tool",
        "Skipped, empty (1): app/a/__init__.py",
    ]
    listing = blobs.read(chip.sha256).decode()
    assert "app/a/ index.ts" in listing
    assert "private (3)\ngit-ignored (2)\nbinary (1): app/tool" in listing
    assert "salaries" not in listing


@pytest.mark.parametrize(
    ("spec", "name", "wanted"),
    [
        ("app/**/*.ts", "app/**/*.ts", ["app/a/index.ts", "app/b/index.ts"]),
        ("app/*", "app/*", ["app/README.md"]),
        ("*/b/", "*/b/", ["app/b/index.ts"]),
        ("app/build", "app/build/", ["app/build/out.ts"]),
        ("{cwd}/app/a", "a/", ["a/index.ts"]),
        ("{cwd}/app/*.md", "app/*.md", ["app/README.md"]),
        (".", "./", ["app/README.md", "app/a/index.ts", "app/b/index.ts"]),
    ],
)
def test_globs_and_names(cwd, read, spec, name, wanted):
    write(cwd, PROJECT)
    chip = read(spec.replace("{cwd}", str(cwd)))
    assert (chip.name, names(chip)) == (name, wanted)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("app/*.log", r"Nothing in app/\*.log can be sent. Skipped: git-ignored \(1\): app/sal"),
        ("*/b/*.rs", r"no files in \*/b/\*.rs"),
    ],
)
def test_nothing_to_send_is_refused_with_the_cause(cwd, read, spec, message):
    write(cwd, PROJECT)
    with pytest.raises(AttachmentError, match=message):
        read(spec)


@pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")
def test_links_lead_neither_outside_nor_to_private_files_and_a_pipe_never_waits(cwd, read):
    write(cwd, {"outside.txt": "SECRET", "in/a.txt": "a", "in/.env": "SECRET"})
    links = {"out": "../outside.txt", "env": ".env", "same": "a.txt", "up": "..", "broken": "x"}
    for name, target in links.items():
        (cwd / "in" / name).symlink_to(target)
    os.mkfifo(cwd / "in/pipe")
    chip = read("in")
    assert names(chip) == ["in/a.txt", "in/same"]
    assert skipped(chip) == {
        "link": ["in/broken", "in/out", "in/up/"],
        "private": ["in/.env", "in/env"],
        "unreadable": ["in/pipe"],
    }


def test_documents_and_pictures_are_read_as_they_are_alone(cwd, read, blobs):
    write(cwd, {"gbk.csv": "项目,金额\n咖啡和茶,十二元\n".encode("gbk")})
    samples.pdf(cwd / "paper.pdf", "Blue teapot")
    samples.pdf(cwd / "locked.pdf", "Secret", password="x")
    samples.png(cwd / "chart.png")
    chip = read(".")
    chart, table, paper = files_in(chip)
    assert chart.kind == "image"
    assert "项目,金额" in blobs.read(table.sha256).decode()
    assert "Blue teapot" in blobs.read(paper.sha256).decode()
    assert describe(chip) == "./ · 3 files · 1 can't be read"
    assert any(line.startswith("gbk.csv: guessed as GB") for line in remarks(chip))


def test_html_is_source_in_a_project_and_a_page_elsewhere(cwd, read, blobs):
    page = "<!doctype html><script>go()</script><p>Words</p>"
    write(cwd, {"site/index.html": page, "site/package.json": "{}", "saved/index.html": page})
    assert blobs.read(read("site").more[0].sha256).decode() == page
    assert blobs.read(read("saved").more[0].sha256) == b"Words"


def test_media_among_text_is_limited_but_not_in_a_glob_or_an_album(cwd, read):
    write(cwd, {f"{number}.py": "pass" for number in range(30)} | {"icons/.keep": ""})
    icon = samples.png(cwd / "icons/0.png").read_bytes()
    write(cwd, {f"icons/{number}.png": icon for number in range(22)})
    samples.mp4(cwd / "demo.mp4")
    assert skipped(read("."))["media"] == ["icons/8.png", "icons/9.png", "demo.mp4"]
    assert len(read("icons").more) == len(read("**/*.png").more) == 22
    assert read("*.mp4").more[0].kind == "video"
    assert describe(read("icons", images=5)).startswith("icons/ · 5 files · no room for 17 more")


def test_a_folder_larger_than_the_room_keeps_its_top_and_names_the_rest(cwd, read, blobs):
    write(cwd, {f"deep/{number:02}.py": "x" * 360 for number in range(50)})
    write(cwd, {"README.md": "Read me", "a.lock": "x" * 3000})
    chip = read(".", tokens=2000)
    assert "README.md" in names(chip)
    assert len(names(chip)) + len(skipped(chip)["room"]) == 52
    assert 1800 < estimate_tokens(chip) <= 2000
    assert skipped(chip)["room"][-1] == "a.lock"
    assert "no room (34): deep/17.py" in blobs.read(chip.sha256).decode()
    assert not read(".", tokens=5000).skipped  # it is worth more room to send all of it


def test_a_document_that_is_cut_shows_on_the_chip(cwd, read):
    samples.pdf(cwd / "book.pdf", "\f".join(["Some words on a page. " * 3] * 40))
    chip = read(".", tokens=200)
    assert describe(chip) == "./ · 1 file · 1 in part · the model can search and read the rest"
    assert "left out: pages" in remarks(chip)[0]


def test_leaving_files_out_rewrites_the_listing(cwd, read, blobs):
    write(cwd, PROJECT)
    conversion = Conversion(Target(), Room(), blobs, Work())
    chip = without(read("app"), {"app/a/index.ts"}, conversion)
    chip = without(chip, {"app/README.md"}, conversion)
    assert names(chip) == ["app/b/index.ts"]
    listing = blobs.read(chip.sha256).decode()
    assert "left out by the user (2)" in listing
    assert "README" not in listing


def test_only_what_is_sent_is_stored(cwd, tmp_path):
    write(cwd, PROJECT | {"app/large.txt": "x" * 9000})
    blobs = Blobs(tmp_path / "blobs")
    chip = prepare(resolve("app", cwd)[0], Conversion(Target(), Room(tokens=500), blobs, Work()))
    assert set(os.listdir(tmp_path / "blobs")) == {part.sha256 for part in chip.parts}
    assert blobs.read(chip.more[0].sha256) == b"Read me"


def test_too_many_files_are_refused_and_a_walk_can_be_cancelled(cwd, read, monkeypatch):
    write(cwd, {f"{number}.txt": "x" for number in range(60)})
    assert len(read("*.txt").more) == 60
    work = Work(lambda label, fraction: work.cancel())
    with pytest.raises(Cancelled):
        read(".", work)
    monkeypatch.setattr("minichat.attach.folders.find.MOST_FILES", 59)
    with pytest.raises(AttachmentError, match="more than 59 files"):
        read(".")


@given(
    st.lists(st.sampled_from(["*", "**", "a", "b*", "?", "*.py", "[ab]"]), min_size=1, max_size=4)
)
def test_a_pattern_matches_the_files_that_the_standard_glob_does(steps):
    with tempfile.TemporaryDirectory() as folder:
        root, pattern = Path(folder).resolve(), Pattern("/".join(steps))
        write(root, dict.fromkeys(["x.py", "c", "a/a/x.py", "a/b", "bb/a/b/y.py", "bb/z"], ""))
        found = glob.glob("/".join(steps), root_dir=root, recursive=True)
        ours = [path for path, _, _ in scan(root, root, pattern.matches) if pattern.matches(path)]
        assert set(ours) == {
            Path(p).as_posix() for p in found if os.path.isfile(os.path.join(root, p))
        }
