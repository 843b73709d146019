"""What a plan or a balance has left, as MiniMax tells it. Any field may be missing."""

from msgspec import Struct

from minichat.core.parts import Json
from minichat.core.text import one_line
from minichat.wire.loose import as_count, as_objects, as_text

_LATEST_MS = 10**13
_NO_LIMIT_SET = 3  # a status


class Allowance(Struct, frozen=True):
    percent_left: float
    renews: float | None  # a time


class Quota(Struct, frozen=True):
    model: str
    interval: Allowance | None
    week: Allowance | None
    in_plan: bool = True
    unlimited_week: bool = False


def read_quotas(reply: Json) -> list[Quota]:
    quotas = map(_quota, as_objects(reply.get("model_remains")))
    return [q for q in quotas if q.interval or q.week or q.unlimited_week or not q.in_plan]


def _quota(row: Json) -> Quota:
    model = one_line(as_text(row.get("model_name")), 40)
    interval = _allowance(row.get("current_interval_remaining_percent"), row.get("end_time"))
    if row.get("current_weekly_status") == _NO_LIMIT_SET:
        totals = row.get("current_interval_total_count"), row.get("current_weekly_total_count")
        if row.get("current_interval_status") == _NO_LIMIT_SET and not any(map(as_count, totals)):
            return Quota(model, None, None, in_plan=False)  # though it says that 100% is left
        return Quota(model, interval, None, unlimited_week=True)
    week = _allowance(row.get("current_weekly_remaining_percent"), row.get("weekly_end_time"))
    boost = as_count(row.get("weekly_boost_permille"))
    if week and boost:
        week = Allowance(week.percent_left * boost / 1000, week.renews)
    return Quota(model, interval, week)


def read_balance(reply: Json) -> str:
    """As the provider writes it. The reply names no currency."""
    amount = reply.get("available_amount")
    return one_line(str(amount), 40) if type(amount) in (str, int, float) else ""


def _allowance(percent: object, ends: object) -> Allowance | None:
    if not isinstance(percent, int | float) or not 0 <= percent < 10_000:
        return None
    milliseconds = as_count(ends)
    if 0 < milliseconds < _LATEST_MS:
        return Allowance(percent, renews=milliseconds / 1000)
    return Allowance(percent, renews=None)
