"""What the history has cost by day and by model, and what the provider says is left."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import TYPE_CHECKING

from msgspec import Struct

from minichat.config.providers_and_models import Provider, answering_model, family_of
from minichat.config.route import Route
from minichat.core.errors import MinichatError, UsageError
from minichat.core.language import phrase
from minichat.core.text import one_line
from minichat.store import spending
from minichat.store.database import Database
from minichat.wire.quota import Quota, read_balance, read_quotas
from minichat.wording.problems import explain

if TYPE_CHECKING:
    from minichat.chat.workspace import Workspace

DAYS = 30
MOST_DAYS = 3650
SUMMARIES = phrase("Summaries")  # stands for the model where none is on record
_WAIT_SECONDS = 8


class Total(Struct):
    """`input` includes `cached`, and `output` includes `reasoning`."""

    requests: int = 0
    input: int = 0
    cached: int = 0
    output: int = 0
    reasoning: int = 0
    cost: float | None = None  # in US dollars, of the requests whose price was known
    unpriced: int = 0  # the other requests

    def add(self, spent: spending.Spent) -> None:
        self.requests += spent.requests
        self.unpriced += spent.unpriced
        self.input += spent.usage.input
        self.cached += spent.usage.cached
        self.output += spent.usage.output
        self.reasoning += spent.usage.reasoning
        if spent.unpriced < spent.requests:
            self.cost = (self.cost or 0) + spent.cost


class Report(Struct):
    since: date
    days: dict[str, Total]  # oldest first, and only those with a request
    models: dict[str, Total]  # the most costly first
    total: Total


class Remaining(Struct, frozen=True):
    provider: str
    quotas: list[Quota] = []
    balance: str | None = None
    error: str | None = None


def read_days(typed: str) -> int:
    typed = typed.strip() or str(DAYS)
    if not (typed.isdecimal() and len(typed) < 10 and 0 < int(typed) <= MOST_DAYS):
        raise UsageError("Give the number of days to look back, from 1 to {most}.", most=MOST_DAYS)
    return int(typed)


def report(database: Database, providers: Mapping[str, Provider], days: int = DAYS) -> Report:
    first = date.today() - timedelta(days - 1)
    by_day: dict[str, Total] = defaultdict(Total)
    by_model: dict[str, Total] = defaultdict(Total)
    total = Total()
    for spent in spending.since(database, time.mktime(first.timetuple())):
        for each in (by_day[spent.day], by_model[_model(spent, providers)], total):
            each.add(spent)
    return Report(first, dict(by_day), _costliest_first(by_model.items()), total)


async def remaining(workspace: "Workspace", route: Route) -> Remaining | None:
    """None where the provider doesn't tell, or there is no key to ask with."""
    provider = route.provider
    if not provider.quota_path:
        return None
    try:
        key = await asyncio.to_thread(workspace.settings.key, route)
        if not key:
            return None
        prepaid = provider.balance_path and key.value.startswith(provider.balance_keys)
        path = provider.balance_path if prepaid else provider.quota_path
        reply = await asyncio.wait_for(workspace.client.get(route, key, path), _WAIT_SECONDS)
    except MinichatError as error:
        return Remaining(provider.label, error=explain(error))
    except TimeoutError:
        return Remaining(
            provider.label, error=phrase("{host} gave no answer in time.", host=route.host)
        )
    return Remaining(provider.label, read_quotas(reply), read_balance(reply) or None)


def _model(spent: spending.Spent, providers: Mapping[str, Provider]) -> str:
    provider = providers.get(spent.provider)
    if provider and provider.scripted:
        return str(provider.label)
    model = answering_model(spent.asked, spent.named) or spent.named
    return family_of(model).label or one_line(model) or str(SUMMARIES)


def _costliest_first(totals: Iterable[tuple[str, Total]]) -> dict[str, Total]:
    return dict(sorted(totals, key=lambda pair: (-(pair[1].cost or 0), -pair[1].output)))
