from contextlib import closing

from rich.cells import cell_len

from minichat.cli.history import SEARCH_LIMIT
from minichat.store.database import Database
from tests.support.running import run, run_json, run_on_terminal, saved
from tests.support.stored import keep


def fill(home, *exchanges):
    with closing(Database(home / "history.db")) as database:
        return [keep(database, *exchange).id for exchange in exchanges]


def test_looking_at_an_empty_history_creates_nothing(home):
    assert run_json("list") == run_json("search", "word") == (0, [])
    assert run("delete", "abc", "--yes").returncode == 2
    assert not home.exists()


def test_list_is_newest_first_and_titles_hold_no_controls(home):
    old, new = fill(home, ("Old\x1b[2J",), ("New",))
    assert [row["id"] for row in run_json("list")[1]] == [new, old]
    lines = run("list").stdout.splitlines()
    assert lines[1].startswith(old) and lines[1].endswith("Old[2J")


def test_search_shows_the_words_around_the_match(home):
    wanted, _ = fill(home, ("Language?", "I would use C++ here."), ("Other", "Plain c."))
    status, (row,) = run_json("search", '"c++')
    assert (status, row["id"], row["title"]) == (0, wanted, "Language?")
    assert row["match"] == "I would use C++ here."


def test_search_says_when_there_are_more_matches(home):
    fill(home, *[("Same",)] * (SEARCH_LIMIT + 1))
    done = run("search", "same")
    assert done.stdout.count("  Same\n") == 2 * SEARCH_LIMIT and "narrow" in done.stderr


def test_a_script_must_say_yes_to_delete(home):
    doomed, other = fill(home, ("Doomed",), ("Other",))
    for options in ({"piped": b"y\n"}, {"before": "import sys; sys.stdin = None"}):
        refused = run("delete", doomed, **options)
        assert refused.returncode == 2 and "--yes" in refused.stderr
    assert run("delete", doomed[:7], "--yes").returncode == 0
    assert [conversation.id for conversation in saved()] == [other]


def test_a_terminal_is_asked_before_deleting(home):
    (doomed,) = fill(home, ("Doomed",))
    assert b"Doomed" in run_on_terminal("delete", doomed, typed=b"\n")[1] and saved()
    assert run_on_terminal("delete", doomed, typed=b"y\n")[0] == 0 and not saved()


def test_a_terminal_gets_fitted_previews_without_markdown(home, monkeypatch):
    answer = "## Plan\n\n- Use a **token bucket** with `a*b*c`, [see](https://a.b) " + "桶" * 60
    fill(home, ("Limits " + "限" * 50, answer))
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert b"\x1b[1;4mbucket" in run_on_terminal("search", "bucket")[1]
    assert "**token bucket**" in run("search", "bucket").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    shown = run_on_terminal("search", "bucket")[1].decode()
    assert "Use a token bucket with a*b*c, see 桶" in shown
    assert "\x1b" not in shown and "#" not in shown
    assert max(map(cell_len, shown.splitlines())) <= 80
