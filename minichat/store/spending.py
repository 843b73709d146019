"""Tokens and cost, kept in a table of their own so that adding them up reads no turn."""

import sqlite3

from msgspec import Struct

from minichat.core.turns import Turn, Usage
from minichat.store import migrations
from minichat.store.database import Database


class Spent(Struct, frozen=True):
    """The requests of one day that went to one model and were answered under one name."""

    day: str  # such as 2027-01-31, in local time
    provider: str
    asked: str
    named: str  # by the server
    requests: int
    unpriced: int  # of the requests
    usage: Usage
    cost: float


def note(db: sqlite3.Connection, conversation_id: str, turn: Turn) -> None:
    """Count a finished turn, unless it cost nothing, as a prompt or a copy by /compact."""
    if not (turn.usage or turn.cost):
        return
    usage = turn.usage or Usage()
    provider = turn.params.provider if turn.params else ""
    asked = turn.origin.model if turn.origin else ""
    models = provider, asked, turn.model
    tokens = usage.input, usage.cached, usage.output, usage.reasoning
    db.execute(
        "INSERT OR IGNORE INTO spending SELECT id, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
        " FROM conversations WHERE id = ?",
        (turn.id, turn.created, *models, *tokens, turn.cost, conversation_id),
    )


def note_aside(database: Database, conversation_id: str, answer: Turn) -> None:
    """Count an answer that no turn of the chat keeps, such as a suggested title."""
    with database.writing() as db:
        note(db, conversation_id, answer)


def since(database: Database, start: float) -> list[Spent]:
    """By day. An imported copy keeps the id and the time of each turn, and so counts once."""
    query = (
        "SELECT date(created, 'unixepoch', 'localtime'), provider, asked, named,"
        " count(*), count(*) - count(cost),"
        " total(input), total(cached), total(output), total(reasoning), total(cost)"
        " FROM (SELECT * FROM spending WHERE created >= ? GROUP BY created, turn)"
        " GROUP BY 1, 2, 3, 4 ORDER BY 1"
    )
    with database.reading() as db:
        if migrations.version(db) < 2:
            db.execute(migrations.COUNT_SPENDING)  # not migrated, so into a temporary table
        rows = db.execute(query, (start,)).fetchall()
    return [
        Spent(
            day=day,
            provider=provider,
            asked=asked,
            named=named,
            requests=requests,
            unpriced=unpriced,
            usage=Usage(*map(int, tokens)),
            cost=cost,
        )
        for day, provider, asked, named, requests, unpriced, *tokens, cost in rows
    ]


def recent_models(database: Database, count: int = 4) -> list[tuple[str, str]]:
    """The providers and models that were last asked, the latest first."""
    query = (
        "SELECT provider, asked FROM (SELECT * FROM spending ORDER BY created DESC LIMIT 1000)"
        " WHERE provider != '' AND asked != '' GROUP BY 1, 2 ORDER BY max(created) DESC LIMIT ?"
    )
    with database.reading() as db:
        if migrations.version(db) < 2:
            return []
        return [(provider, asked) for provider, asked in db.execute(query, (count,))]
