"""`minichat usage`: what is counted, and what the provider is asked."""

import time
from contextlib import closing
from datetime import date, timedelta

import pytest

from minichat.chat.history import usage
from minichat.chat.history.usage_text import remaining_lines, spending_lines
from minichat.config.providers_and_models import PROVIDERS
from minichat.core.conversation import Conversation
from minichat.core.params import Params
from minichat.core.turns import Origin, Turn, Usage
from minichat.store import conversations, erasing, spending
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.transfer.export.files import export_to
from minichat.wire.quota import read_quotas
from tests.support.running import configure, files_in, run, run_json
from tests.support.stored import import_file, schema_1


@pytest.fixture
def database(home):
    with closing(Database(home / "history.db")) as opened:
        yield opened


def answered(database, days_ago, asked, cost, named="", provider="minimax"):
    noon = time.mktime((date.today() - timedelta(days_ago)).timetuple()) + 12 * 3600
    turn = Turn(
        "assistant",
        created=noon,
        origin=Origin("chat", "a.example", asked),
        params=Params(provider=provider),
        usage=Usage(1000, 400, 200, 50),
        cost=cost,
        model=named,
    )
    conversation = Conversation(title="Chat", tip=turn.id, turns={turn.id: turn})
    conversations.save(database, conversation, conversation.turns)
    return conversation


def test_sums_are_by_day_and_by_the_model_that_answered(database):
    answered(database, 0, "MiniMax-M4", 0.5)
    answered(database, 0, "MiniMax-M4", 0.25, named="MiniMax-M3")
    answered(database, 29, "minimax-m3", 1.0, provider="modelsite")
    answered(database, 29, "smol\x1b[2J", None, provider="custom")
    answered(database, 29, "MiniMax-M4", None, provider="demo")
    answered(database, 30, "MiniMax-M4", 100)
    report = usage.report(database, PROVIDERS)
    assert [(sums.requests, sums.cost) for sums in report.days.values()] == [(3, 1.0), (2, 0.75)]
    costs = {name: sums.cost for name, sums in report.models.items()}
    assert costs == {"M3": 1.25, "M4": 0.5, "smol[2J": None, "Demo (scripted)": None}
    assert report.total == usage.Total(5, 5000, 2000, 1000, 250, 1.75, unpriced=2)
    lines = list(spending_lines(report, 80))
    assert lines[1].count("█") > lines[2].count("█") > 0 and max(map(len, lines)) <= 80
    assert lines[-1].endswith("leave out: 2.")


def test_an_imported_copy_counts_once_until_both_are_deleted(database, home, tmp_path):
    blobs, original = Blobs(home / "attachments"), answered(database, 1, "MiniMax-M4", 0.5)
    export_to(original, blobs, tmp_path / "a.json", None)
    copy = import_file(database, blobs, tmp_path / "a.json")
    for doomed in (original.id, copy):
        assert usage.report(database, PROVIDERS).total.cost == 0.5
        erasing.delete(database, blobs, doomed)
    assert usage.report(database, PROVIDERS).total == usage.Total()


@pytest.mark.parametrize("save", [True, False])
def test_the_first_releases_answers_are_counted_migrated_or_not(home, save):
    chat = schema_1(home / "history.db")
    with closing(Database(home / "history.db", save=save)) as database:
        turns = conversations.load(database, chat).turns.values()
        counted = spending.since(database, 0)
    assert sum(row.usage.output for row in counted) == sum(t.usage.output for t in turns if t.usage)
    assert sum(row.cost for row in counted) == pytest.approx(sum(t.cost or 0 for t in turns))
    assert counted


def test_what_ask_spent_is_shown_with_the_plans_quota(gateway):
    configure(gateway)
    spent = run_json("ask", "Hello")[1]["usage"]
    status, shown = run_json("usage")
    assert status == 0 and {name: shown["total"][name] for name in spent} == spent
    assert shown["remaining"]["quotas"][0]["interval"]["percent_left"] == 72
    text = run("usage", "--days", "1").stdout
    assert str(date.today()) in text and "M3.1-Flash" in text and "91%" in text


def test_a_prepaid_key_is_asked_for_its_balance(gateway, home, monkeypatch):
    configure(gateway)
    gateway.key = "sk-api-0123456789abcdefghijklmnop"
    monkeypatch.setenv("MINICHAT_API_KEY", gateway.key)
    before = files_in(home)
    assert "Balance at MiniMax: 24.50" in run("usage").stdout
    assert [request.path for request in gateway.requests] == ["/account/query_balance"]
    assert files_in(home) == before


def test_a_provider_that_refuses_or_has_no_quota_spoils_nothing(gateway):
    configure(gateway)
    assert run_json("usage", "--provider", "modelsite")[1]["remaining"] is None
    assert not gateway.requests
    gateway.account["/v1/token_plan/remains"] = {"model_remains": [{"end_time": "soon"}, 7]}
    assert "names no quota" in run("usage").stdout
    gateway.account.clear()
    done = run("usage")
    assert done.returncode == 0 and "did not say what is left" in done.stdout
    assert run("usage", "--days", "0").returncode == 2


def test_the_quotas_status_and_boost_are_read():
    def row(name, interval, week, **more):
        left = {"current_interval_remaining_percent": 100, "current_weekly_remaining_percent": 80}
        status = {"current_interval_status": interval, "current_weekly_status": week}
        return {"model_name": name, **left, **status, **more}

    rows = [
        row("boosted", 1, 1, weekly_boost_permille=1500),
        row("endless", 1, 3),
        row("missing", 3, 3, current_interval_total_count=0),
    ]
    quotas = read_quotas({"model_remains": rows})
    assert list(remaining_lines(usage.Remaining("MiniMax", quotas)))[1:] == [
        "boosted  now   ██████████ 100%",
        "boosted  week  ██████████ 120%",
        "endless  now   ██████████ 100%",
        "endless  week  unlimited",
        "missing  not in the plan",
    ]
