import asyncio
import os
import shutil
import subprocess
import sys

import psutil
import pytest

from minichat.core.conversation import FILE_TOOLS
from minichat.tools import files
from minichat.tools.arguments import ARGUMENTS, ListArguments, ReadArguments, SearchArguments
from minichat.tools.outcome import IMAGE_LIMIT, TEXT_LIMIT, ToolError
from minichat.tools.read import read_file
from minichat.tools.scan import FILE_LIMIT, list_files, search_files
from minichat.tools.toolbox import BUILT_IN, Outcome
from tests.support.systems import set_user_folder
from tests.support.tools import gone, opened, until
from tests.support.trees import PRIVATE_KEY, SPELLINGS, write

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and signals")
BACKTRACKS = {"pattern": "(a+)+$"}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
async def box(root):
    async with opened(root) as box:
        yield box


def listed(root, **arguments):
    return list(list_files(root, ListArguments(**arguments)))


def found(root, pattern, **arguments):
    return list(search_files(root, SearchArguments(pattern, **arguments)))


def scans(parent):
    return [one for one in parent.children() if "worker_process" in " ".join(one.cmdline())]


def test_specs_describe_the_arguments_that_are_checked():
    described = {spec.name: tuple(spec.parameters["properties"]) for spec in BUILT_IN}
    assert described == {name: kind.__struct_fields__ for name, kind in ARGUMENTS.items()}


async def test_built_ins_are_offered_on_request_and_can_be_switched_off(box):
    assert (box.specs(files=False), box.specs(files=True)) == ([], BUILT_IN)
    assert [spec.name for spec in box.specs(files=True, off={"read_file"})] == [
        "list_files",
        "search_files",
    ]
    assert {tool.id for tool in box.built_in} == FILE_TOOLS


async def test_a_private_file_is_read_only_when_the_caller_says_so(root, box):
    write(root, {".env": "word"})
    refused = await box.call("read_file", {"path": ".env"})
    assert refused.failed and ".env is private: it is hidden" in refused.text
    assert await box.call("read_file", {"path": ".env"}, files.Access(private=True)) == Outcome(
        "word"
    )


async def test_reads_whole_files_and_ranges(root, box):
    write(root, {"a.txt": "one\n二\u2028\nthree", "empty": "", "a.png": "pixels"})
    assert await box.call("read_file", {"path": "a.txt"}) == Outcome("one\n二\u2028\nthree")
    part = {"path": str(root / "a.txt"), "start_line": "2", "end_line": 2}
    assert await box.call("read_file", part) == Outcome("二\u2028\n")
    rest = {"path": "a.txt", "start_line": 3, "end_line": None}
    assert await box.call("read_file", rest) == Outcome("three")
    assert await box.call("read_file", {"path": "empty"}) == Outcome("empty is empty.")
    assert (await box.call("read_file", {"path": "a.png"})).images == (b"pixels",)


@pytest.mark.parametrize(
    ("name", "arguments", "says"),
    [
        ("write_file", {}, "no tool named write_file"),
        ("read_file", [], "JSON object"),
        ("read_file", {}, "missing required field `path`"),
        ("read_file", {"path": 3}, "Expected `str`"),
        ("read_file", {"path": "a", "offset": 1}, "takes path, start_line, end_line"),
        ("read_file", {"path": "a", "start_line": 0}, ">= 1"),
        ("read_file", {"path": "a", "start_line": 9}, "ends at line 1"),
        ("read_file", {"path": "a", "start_line": 2, "end_line": 1}, "before start_line"),
        ("read_file", {"path": "b\ud800"}, "b\ufffd does not exist"),
        ("read_file", {"path": "a\0"}, "NUL"),
        ("read_file", {"path": "."}, "is a folder"),
        ("read_file", {"path": "binary"}, "is binary"),
        ("list_files", {"path": ".."}, "outside the working folder"),
        ("search_files", {"pattern": "("}, "not a regular expression"),
    ],
)
async def test_a_wrong_call_says_what_was_wrong(root, box, name, arguments, says):
    write(root, {"a": "text\n", "binary": "\0\1"})
    outcome = await box.call(name, arguments)
    assert outcome.failed
    assert says in outcome.text


@posix
async def test_nothing_outside_the_root_is_reached(root, box):
    write(root.parent, {"work-other/secret": "private", "work/open": "public"})
    outside = root.parent / "work-other"
    links = {"file": outside / "secret", "folder": outside, "loop": "loop", "alias": "open"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    paths = ["../work-other/secret", "../absent", "file", "folder/secret", "loop/../file"]
    for path in [*paths, str(outside / "secret")]:
        outcome = await box.call("read_file", {"path": path})
        assert outcome.failed and "outside the working folder" in outcome.text
    assert await box.call("read_file", {"path": "alias"}) == Outcome("public")
    assert await box.call("list_files", {}) == Outcome("alias\nopen")
    assert await box.call("search_files", {"pattern": "p"}) == Outcome("open:1:public")


@posix
async def test_pipes_are_not_waited_for(root, box):
    os.mkfifo(root / "pipe")
    os.mkfifo(root / ".gitignore")
    assert "not a regular file" in (await box.call("read_file", {"path": "pipe"})).text
    assert found(root, "x") == ["No matches."]


async def test_a_cut_file_can_be_read_on(root, box):
    write(root, {"a": f"short\n{'x' * TEXT_LIMIT * 3}\nlast\n"})
    one, two, three = [
        await box.call("read_file", {"path": "a", "start_line": n}) for n in (1, 2, 3)
    ]
    assert one.text == "short\n[The result was cut after line 1. Read on at start_line=2.]"
    assert two.text.endswith("Read on at start_line=3.]") and len(two.text) <= TEXT_LIMIT
    assert three.text == "last\n"


async def test_huge_files_are_refused_or_given_up_on(root, box, monkeypatch):
    write(root, {"huge.txt": "line\n" * 2000, "huge.png": ""})
    os.truncate(root / "huge.txt", FILE_LIMIT * 100)
    os.truncate(root / "huge.png", IMAGE_LIMIT + 1)
    assert await box.call("read_file", {"path": "huge.txt", "end_line": 1}) == Outcome("line\n")
    assert "over 20 MB" in (await box.call("read_file", {"path": "huge.png"})).text
    assert found(root, "line")[-1].endswith("over 10 MB: huge.txt]")
    monkeypatch.setattr(files, "TIME_LIMIT", 0.01)
    far = await box.call("read_file", {"path": "huge.txt", "start_line": 9999})
    assert far.failed and "not reached" in far.text


def test_lists_nearest_first_by_path_glob_and_depth(root):
    write(root, dict.fromkeys(["z.py", "a/b/c.py", "a/d.txt", ".env", ".hidden/e.py"], ""))
    assert listed(root) == ["z.py", "a/d.txt", "a/b/c.py"]
    assert listed(root, depth=1) == ["a/", "z.py"]
    assert listed(root, glob="*.py") == ["z.py", "a/b/c.py"]
    assert listed(root, path="a", glob="b/*.py") == listed(root, glob="a/**/*.py") == ["a/b/c.py"]
    assert listed(root, glob="*.rs") == ["No files found."]


def test_searches_lines_and_shows_the_match_in_a_long_one(root):
    write(root, {"a": "one\r\nTwo\r\n", "binary": "two\0", "long": f"{'x' * 999}needle{'x' * 999}"})
    assert found(root, "^two$") == [
        "No matches.",
        "[Not searched, being images, media or other binary files: binary]",
    ]
    (root / "binary").unlink()
    assert found(root, "^two$", ignore_case=True) == found(root, "T", path="a") == ["a:2:Two"]
    assert found(root, "needle") == [f"long:1:…{'x' * 100}needle{'x' * 194}…"]


def test_long_lists_say_that_they_were_cut(root):
    write(root, {str(number): "x" for number in range(2001)})
    assert listed(root)[2000].startswith("[The list was cut at 2,000")
    assert found(root, "x")[200].startswith("[The result was cut at 200")


@pytest.mark.parametrize("path", [".env", "build", "build/out"])
def test_naming_a_skipped_place_does_not_search_it(root, path):
    write(root, {".env": "key", ".gitignore": "build/", "build/out": "key"})
    with pytest.raises(ToolError, match="not listed or searched"):
        found(root, "key", path=path)


@posix
def test_listing_and_searching_give_away_no_private_file(root):
    write(root, {"open": "word", "deploy": f"word\n{PRIVATE_KEY}", ".env": "word", "out/a": "word"})
    write(root, {".gitignore": "out", ".ssh/config": "word"})
    for name, target in {"b": ".env", "c": "out/a", "d": "deploy", "e": ".ssh"}.items():
        (root / name).symlink_to(target)
        with pytest.raises(ToolError, match="not listed or searched"):
            found(root, "word", path=name)
    assert listed(root) == ["open"]
    write(root, {"long": "word\n" * 100_000 + PRIVATE_KEY})
    assert found(root, ".") == ["open:1:word"]
    with pytest.raises(ToolError, match="is hidden"):
        listed(root / ".ssh")


@pytest.mark.parametrize("path", [r"\\host\share", "//host/share", r"\/host/a", r"\??\UNC\host\a"])
def test_a_network_path_is_refused_before_it_is_resolved(root, monkeypatch, path):
    with monkeypatch.context() as patch:
        patch.delattr(os.path, "realpath")
        for call in (
            lambda: listed(root, path=path),
            lambda: found(root, "a", path=path),
            lambda: read_file(root, ReadArguments(path), 1),
        ):
            with pytest.raises(ToolError, match="outside the working folder"):
                call()


@pytest.mark.skipif(not shutil.which("git"), reason="git is the reference")
@pytest.mark.parametrize("start", [".", "src", "src/deep"])
def test_ignores_what_git_ignores(root, start):
    git = ["git", "-c", "core.excludesFile="]
    subprocess.run([*git, "init", "-q"], cwd=root, check=True)
    names = "a.log keep.log top local x.py cache/a build/a build/b.log gen/a gen/keep doc/d/a.md #a"
    folders = (".", "src", "src/deep", "other")
    write(root, {f"{folder}/{name}": "" for folder in folders for name in names.split()})
    rules = {
        "../.gitignore": "*.py",
        ".git/info/exclude": "local\n",
        ".gitignore": "# note\n*.log\r\n/top\nbuild/\ncache/ \n!cache/a\nx.py/\n\\#a\nbad\\\n!\n",
        "src/.gitignore": "!keep.log\n!build/\ngen/**\n!gen/keep\n/deep/top\ndoc/**/*.md\n",
        "src/deep/.gitignore": "!local\ndoc/*\n",
        "other/.gitignore": "*\n!*/\n!a\n",
    }
    write(root, rules)
    command = [*git, "ls-files", "--others", "--exclude-standard"]
    theirs = subprocess.check_output(command, cwd=root / start, text=True).split()
    assert sorted(listed(root / start)) == [name for name in theirs if ".gitignore" not in name]


def test_a_worktree_uses_the_excludes_of_its_repository(root):
    write(root.parent, {"git/info/exclude": "a", "git/worktrees/work/commondir": "../..\n"})
    write(root, {".git": "gitdir: ../git/worktrees/work\n", "a": "", "b": ""})
    assert listed(root) == ["b"]


async def test_modules_in_the_working_folder_are_not_imported(root, box, monkeypatch):
    write(root, {"pathspec.py": "raise SystemExit(1)"})
    monkeypatch.chdir(root)
    assert await box.call("list_files", {}) == Outcome("pathspec.py")


async def test_a_backtracking_search_times_out_or_is_cancelled(root, box, monkeypatch):
    write(root, {"a": "a" * 60 + "!"})
    call = asyncio.create_task(box.call("search_files", BACKTRACKS))
    await until(lambda: scans(psutil.Process()))
    [scan] = scans(psutil.Process())
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await until(lambda: gone(scan.pid))
    monkeypatch.setattr(files, "TIME_LIMIT", 0.4)
    outcome = await box.call("search_files", BACKTRACKS)
    assert outcome.failed and "simpler pattern" in outcome.text


@posix
async def test_a_search_ends_when_minichat_is_killed(root):
    write(root, {"a": "a" * 60 + "!"})
    program = (
        "import asyncio, pathlib; from minichat.tools.toolbox import Toolbox\n"
        "from minichat.system.workers import Workers\n"
        "box = Toolbox(pathlib.Path(), {}, None, print, Workers())\n"
        f"asyncio.run(box.call('search_files', {BACKTRACKS}))"
    )
    with psutil.Popen([sys.executable, "-c", program], cwd=root) as parent:
        await until(lambda: any(scan.cpu_times().user > 0.3 for scan in scans(parent)))
        [scan] = scans(parent)
        parent.kill()
    await until(lambda: gone(scan.pid))
    assert gone(scan.pid)


async def test_a_scan_fails_only_for_a_bad_request(box):
    assert not (await box.call("list_files", {})).failed
    missing = await box.call("list_files", {"path": "{gone}"})
    assert missing.failed and missing.text.startswith("{gone} does not exist")


async def test_a_long_listing_comes_whole(root, box):
    names = [f"{number:03}" for number in range(350)]
    write(root, dict.fromkeys(names, ""))
    assert await box.call("list_files", {}) == Outcome("\n".join(names))


async def test_matches_found_before_the_time_limit_are_kept(root, box, monkeypatch):
    write(root, {"a": "aa\n" + "a" * 60 + "!"})
    await box.call("list_files", {})  # so that the limit isn't spent on starting a worker
    monkeypatch.setattr(files, "TIME_LIMIT", 1)
    outcome = await box.call("search_files", BACKTRACKS)
    assert outcome.failed and outcome.text.startswith("a:1:aa\n[Stopped after 1 s.")


def test_a_runaway_search_ends_by_itself_with_no_chat_to_end_it(root):
    write(root, {"a": "a" * 60 + "!"})
    program = (
        "import pathlib; from minichat.tools.scan import *\n"
        f"scan(pathlib.Path().resolve(), SearchArguments(**{BACKTRACKS}), FoundLines(), -0.8, None)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=root, capture_output=True, timeout=60
    )
    assert done.returncode == 1 and done.stderr.startswith(b"Timeout")


@pytest.mark.parametrize(
    ("glob", "names"),
    [
        ("b", ["a/b/c.py"]),
        ("b/", ["a/b/c.py"]),
        ("a/b", ["a/b/c.py"]),
        ("/*.py", ["z.py"]),
        ("./a/*", ["a/[id].py"]),
        ("a/**", ["a/[id].py", "a/b/c.py"]),
        ("[id].py", ["a/[id].py"]),
        ("[cz].p?", ["z.py", "a/b/c.py"]),
    ],
)
def test_globs(root, glob, names):
    write(root, dict.fromkeys(["z.py", "a/b/c.py", "a/[id].py"], ""))
    assert listed(root, glob=glob) == names


async def test_the_home_folder_gives_away_no_data_of_programs(root, box, monkeypatch):
    set_user_folder(monkeypatch, root)
    write(root, {"Library/Mail/inbox": "word", "terraform.tfvars": "word", "notes": "word"})
    assert await box.call("search_files", {"pattern": "word"}) == Outcome("notes:1:word")
    assert "is private" in (await box.call("read_file", {"path": "Library/Mail/inbox"})).text
    with pytest.raises(ToolError, match="not listed or searched"):
        listed(root, path="Library")


@pytest.mark.parametrize(("stored", "typed"), SPELLINGS)
async def test_a_name_is_found_as_it_looks_and_is_as_private(root, box, stored, typed):
    write(root, {f"{stored}/{stored}": "word", f"{stored}/deploy": PRIVATE_KEY})
    assert await box.call("read_file", {"path": f"{typed}/{typed}"}) == Outcome("word")
    assert listed(root, path=typed) == listed(root, glob=f"*/{typed}") == [f"{stored}/{stored}"]
    refused = await box.call("read_file", {"path": f"{typed}/deploy"})
    assert refused.failed and "deploy is private: it is key material" in refused.text
    with pytest.raises(ToolError, match="not listed or searched"):
        found(root, ".", path=f"{typed}/deploy")
