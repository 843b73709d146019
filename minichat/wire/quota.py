"""What a plan or a balance has left, as MiniMax tells it. Any field may be missing."""

from msgspec import Struct

from minichat.core.parts import Json
from minichat.core.text import one_line
from minichat.wire.loose import as_count, as_objects, as_text

_LATEST_MS = 10**13


class Allowance(Struct, frozen=True):
    percent_left: float
    renews: float | None  # a time


class Quota(Struct, frozen=True):
    model: str
    interval: Allowance | None
    week: Allowance | None


def read_quotas(reply: Json) -> list[Quota]:
    quotas = (
        Quota(
            one_line(as_text(row.get("model_name")), 40),
            _allowance(row.get("current_interval_remaining_percent"), row.get("end_time")),
            _allowance(row.get("current_weekly_remaining_percent"), row.get("weekly_end_time")),
        )
        for row in as_objects(reply.get("model_remains"))
    )
    return [quota for quota in quotas if quota.interval or quota.week]


def read_balance(reply: Json) -> str:
    """As the provider writes it. The reply names no currency."""
    amount = reply.get("available_amount")
    return one_line(str(amount), 40) if type(amount) in (str, int, float) else ""


def _allowance(percent: object, ends: object) -> Allowance | None:
    if not isinstance(percent, int | float) or not 0 <= percent < 10_000:
        return None
    return Allowance(percent, as_count(ends) / 1000 if 0 < as_count(ends) < _LATEST_MS else None)
