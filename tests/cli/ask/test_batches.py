"""`ask --each`, as a real process."""

import json
import os
import time
from contextlib import closing
from pathlib import Path

import pytest
import tomli_w

from minichat.cli.ask.batch.files import Matches
from minichat.cli.ask.batch.pace import RateLimiter
from minichat.cli.ask.batch.results import Results
from minichat.core.errors import UsageError
from minichat.demo.script import Answer, Refuse, Say
from tests.support.running import configure, run, run_json, saved, started, wait_for

ASK = ("ask", "--provider", "minimax", "--protocol", "chat", "-m", "MiniMax-M3")
EACH = (*ASK, "--each", "docs/*.txt", "-o", "out.jsonl")
NAMES = [f"docs/{number}.txt" for number in range(6)]
OUT = Path("out.jsonl")


@pytest.fixture(autouse=True)
def docs(tmp_path, monkeypatch):
    (tmp_path / "work" / "docs").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    for name in NAMES:
        Path(name).write_text(f"This is {name}.")


@pytest.fixture
def gateway(gateway):
    configure(gateway)
    return gateway


def lines():
    return [json.loads(line) for line in OUT.read_bytes().splitlines()]


def sent(gateway):
    return [request.body["messages"][0]["content"] for request in gateway.requests]


def line_for(name, **fields):
    line = {"file": name, "status": "complete", "text": "", "usage": {}, "error": None} | fields
    return json.dumps(line, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"


def test_each_file_follows_the_shared_ones_and_the_history_gets_one_entry(gateway):
    Path("rules.md").write_text("The rules.")
    _, single = run_json(*ASK, "Before")
    gateway.requests.clear()
    done = run(*EACH, "-a", "rules.md", "Check it")
    assert (done.returncode, done.stdout, done.stderr.count("Attached")) == (0, "", 1)
    assert sorted(line["file"] for line in lines()) == NAMES
    assert all(set(line) == {"file", "sha256", "shared", *single} for line in lines())
    for name, content in zip(NAMES, sorted(map(str, sent(gateway))), strict=True):
        assert content.index("The rules.") < content.index(f"is {name}") < content.index("Check it")
    cost = sum(line["cost"] for line in lines())
    assert "6/6 answered" in done.stderr and f"${cost:.4f}" in done.stderr
    assert len(saved()) == 2
    _, spent = run_json("usage", "--provider", "minimax")
    assert spent["total"]["cost"] == pytest.approx(cost + single["cost"])
    assert run_json(*ASK, "-c", "After")[1]["conversation"] == single["conversation"]


def test_bad_files_are_lines_and_only_they_are_asked_again(gateway):
    Path(NAMES[0]).write_bytes(b"")
    gateway.script(Refuse(400, 2013, "no"), Answer(Say("Half"), finish="length"))
    done = run(*EACH, "--jobs", "1", "--quiet", "Q")
    assert done.returncode == 1
    assert [bool(line["error"]) for line in lines()] == [True] * 3 + [False] * 3
    assert all(name in done.stderr for name in NAMES[:3])
    assert "no conversation to continue" in run(*ASK, "-c", "More").stderr

    before = OUT.read_bytes()
    other = run(*EACH, "Another question")
    assert (other.returncode, OUT.read_bytes()) == (2, before)
    assert "another question" in other.stderr

    Path(NAMES[0]).write_text("Mended.")
    gateway.requests.clear()
    done = run(*ASK, "--each", *(f"./{name}" for name in NAMES), "-o", OUT, "--quiet", "Q")
    assert (done.returncode, done.stderr, len(gateway.requests)) == (0, "", 3)
    assert sorted(line["file"] for line in lines() if not line["error"]) == NAMES
    assert (len(lines()), len(saved())) == (6, 1)


def test_a_killed_batch_ends_with_each_file_once(gateway):
    stalls = Answer(Say("Never finished"), stall_after=2)
    gateway.script(Answer(Say("One")), Answer(Say("Two")), stalls, stalls)
    with started(*EACH, "--jobs", "2", "Q"):
        wait_for(lambda: len(gateway.requests) == 4)
        if os.name != "nt":
            with pytest.raises(UsageError, match="Another batch"):
                Results(OUT)
    first = lines()
    assert sorted(line["text"] for line in first) == ["One", "Two"]
    assert run(*EACH, "Q").returncode == 0
    assert (lines()[:2], len(gateway.requests)) == (first, 8)
    assert sorted(line["file"] for line in lines()) == NAMES


def test_a_cut_at_any_byte_keeps_the_whole_lines():
    first, second = line_for("a", text="中"), line_for("b", text="文")
    whole = first + second
    for size in range(len(whole) + 1):
        OUT.write_bytes(whole[:size])
        results = Results(OUT)
        results.begin([])
        results.close()
        ends = [end for end in (0, len(first), len(whole)) if end - 1 <= size]
        assert OUT.read_bytes() == whole[: ends[-1]]


def test_an_output_that_was_saved_again_is_read_the_same():
    kept = line_for("a.txt") + line_for("elsewhere", status="failed", error="No")
    messy = line_for("a.txt", error="No") + b"\n" + kept + line_for("./a.txt")
    OUT.write_bytes(b"\xef\xbb\xbf" + messy.replace(b"\n", b"\r\n"))
    results = Results(OUT)
    results.begin(["b.txt"])
    results.close()
    assert OUT.read_bytes() == kept


@pytest.mark.parametrize(
    "content",
    [
        b"My notes",
        b'{"name": "x"',
        b'{"file":"a.txt"}',
        b'{"file":"a.txt","label":1}\n{"file":"b.txt","label":2}\n',
        b'{"file":"a.txt","status":"failed","error":"Of another program"}\n',
        b"{\n",
        line_for("a") + b"my remark",
        line_for("a") + b'{"fil\n' + line_for("b"),
        line_for("a").decode().encode("utf-16"),
    ],
)
def test_another_file_at_the_output_is_left_alone(content):
    OUT.write_bytes(content)
    with pytest.raises(UsageError, match="left as it is"):
        Results(OUT)
    assert OUT.read_bytes() == content


def test_a_glob_means_the_same_files_whoever_expands_it():
    Path("docs/.gitignore").write_text("built/\n")
    Path("docs/built").mkdir()
    for name in ("docs/.secret.txt", "docs/built/x.txt", "docs/a  [b].txt"):
        Path(name).write_text("Text")
    Path("docs/key.txt").write_text(f"-----BEGIN OPENSSH PRIVATE KEY-----\n{'A' * 64}\n" * 2)
    expanded = [path.as_posix() for path in Path().glob("docs/**/*.txt")]
    for words in (["docs/**/*.txt"], expanded, ["docs/**/*.txt", "./docs/0.txt"]):
        matches = Matches(words, Path.cwd())
        assert list(matches.files) == [*NAMES, "docs/a  [b].txt"]
        skipped = {group.cause: group.paths for group in matches.skips.groups()}
        private = ("docs/.secret.txt", "docs/key.txt")
        assert skipped == {"private": private, "ignored": ("docs/built",)}
    absolute = Matches([str(Path.cwd() / "docs" / "0.*")], Path.cwd())
    [file] = absolute.files.values()
    assert (Path(file.name), file.source.name) == (Path.cwd() / NAMES[0], "0.txt")


def test_a_pattern_that_matches_nothing_is_refused(gateway):
    done = run(*ASK, "--each", "docs/*.pdf", "-o", OUT, "Q")
    assert (done.returncode, OUT.exists()) == (2, False)
    assert "No file matches docs/*.pdf" in done.stderr


def test_a_rate_limit_that_outlasts_the_retries_loses_no_file(gateway):
    configure(gateway, retries=1)
    gateway.script(*[Refuse(429, headers={"retry-after": "0"})] * 9)
    done = run(*EACH, "Q")
    assert (done.returncode, len(lines())) == (0, 6)
    assert "Slowing down to 1 at a time" in done.stderr


def test_refusals_that_come_together_halve_the_jobs_once_and_answers_restore_them():
    pace = RateLimiter(8)
    for _ in range(8):
        pace.refused(time.monotonic() + 60)
    assert (pace.jobs, pace.is_held) == (4, True)
    for _ in range(100):
        pace.answered()
    assert pace.jobs == 8


def test_an_empty_balance_stops_the_batch(gateway):
    gateway.script(*[Refuse(402, 1008)] * 6)
    done = run(*EACH, "--jobs", "1", "Q")
    assert (done.returncode, len(gateway.requests)) == (1, 5)
    assert "Stopped" in done.stderr


def test_a_schema_gives_values_and_every_attempt_is_counted(gateway):
    Path("schema.json").write_text('{"type": "object"}')
    says = ["Prose", '```json\n{\n  "n": 1.10,\n  "s": " a b "\n}\n```', "1", "2", "3", "{}"]
    gateway.script(*(Answer(Say(text)) for text in says))
    gateway.cost = 0.5
    done = run(*ASK, "--each", "docs/[01].txt", "--jobs", "1", "--schema", "schema.json")
    fits, misfit = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, fits["value"], fits["cost"]) == (1, {"n": 1.1, "s": " a b "}, 1)
    assert (misfit["value"], misfit["cost"]) == (None, 1.5)
    assert "does not fit" in misfit["error"]
    status, single = run_json(*ASK, "--schema", "schema.json", "Q")
    assert (status, single["value"], single["cost"]) == (0, {}, 0.5)


def test_a_dry_run_adds_up_what_is_left_and_changes_nothing(gateway):
    Path("rules.md").write_text("word " * 8000)
    before = line_for(NAMES[0]) + b'{"fi'
    OUT.write_bytes(before)
    status, total = run_json(*EACH, "-a", "rules.md", "--dry-run", "Q")
    assert (status, total["files"], OUT.read_bytes()) == (0, 5, before)
    assert not gateway.requests and not saved()
    run(*EACH, "-a", "rules.md", "Q")
    counted = sum(line["usage"]["input"] for line in lines()[1:])
    assert total["input"] == pytest.approx(counted, rel=0.3)
    assert total["cost"] > 0


def test_quiet_keeps_only_what_the_model_does_not_get(gateway):
    Path("docs/.env").write_text("A=1")
    assert run(*ASK, "--quiet", "-a", NAMES[0], "Q", piped=b"More").stderr == ""
    Path("old.txt").write_bytes("Un été à la française, déjà très chaud.".encode("cp1252"))
    assert "guessed" in run(*ASK, "--quiet", "--each", "old.txt", "Q").stderr
    assert "docs/.env" in run(*ASK, "--quiet", "-a", "docs", "Q").stderr


def test_every_run_of_a_project_starts_with_its_files(gateway, home):
    Path("rules.md").write_text("The rules.")
    (home / "projects").mkdir()
    project = {"instructions": "Be terse.", "files": ["rules.md", "gone.md"], "folder": os.getcwd()}
    (home / "projects" / "audit.toml").write_text(tomli_w.dumps(project))
    done = run(*EACH, "--project", "audit", "Q")
    assert (done.returncode, done.stderr.count("goes without"), len(lines())) == (0, 1, 6)
    for request in gateway.requests:
        text = str(request.body["messages"])
        assert text.index("Be terse.") < text.index("The rules.") < text.index("This is docs/")


def test_a_file_that_has_changed_is_asked_again(gateway):
    run(*EACH, "Q")
    before = os.stat(NAMES[2])
    Path(NAMES[2]).write_text("That is docs/2.txt.")  # of the same size, and below the same time
    os.utime(NAMES[2], ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime(NAMES[3], (0, 0))
    gateway.requests.clear()
    gateway.script(Answer(Say("Fresh")))
    done = run(*EACH, "Q")
    assert (done.returncode, len(gateway.requests)) == (0, 1)
    assert f"asked again (1): {NAMES[2]}" in done.stderr and "5 of 6" in done.stderr
    assert [line["text"] for line in lines() if line["file"] == NAMES[2]] == ["Fresh"]


@pytest.mark.parametrize("shared", ["-a rules/a.md", "-a .", "--project audit"])
def test_answers_are_not_mixed_after_a_shared_file_has_changed(gateway, home, shared):
    (home / "projects").mkdir()
    project = {"files": ["rules/*.md", "gone.md"], "folder": os.getcwd()}
    (home / "projects" / "audit.toml").write_text(tomli_w.dumps(project))
    Path("rules").mkdir()
    Path("rules/a.md").write_text("The rules.")
    command = (*EACH, *shared.split(), "Q")
    run(*command)
    assert "6 of 6" in run(*command).stderr
    before = OUT.read_bytes()
    Path("rules/a.md").write_text("Other rules.")
    done = run(*command)
    assert (done.returncode, OUT.read_bytes(), len(gateway.requests)) == (2, before, 6)
    assert "has changed" in done.stderr


def test_lines_that_another_batch_wrote_meanwhile_are_not_replaced():
    late = Results(OUT)
    OUT.write_text("Written meanwhile\n")
    with closing(late), pytest.raises(UsageError, match="Another batch"):
        late.begin(NAMES)
    assert OUT.read_text() == "Written meanwhile\n"
