"""The report on spending as plain lines, for a shell and for the chat alike."""

from collections.abc import Iterator
from datetime import date, datetime

from rich.cells import cell_len

from minichat.chat.history.usage import SUMMARIES, Remaining, Report, Total
from minichat.core.language import phrase, tr, translated
from minichat.core.text import one_line, progress_bar, short_cost, short_count
from minichat.wire.quota import Allowance, Quota

_EIGHTHS = " ▏▎▍▌▋▊▉"
_SHORTEST_BAR = 9
_LONGEST_BAR = 30
_LONGEST_NAME = 24
_COLUMN_WIDTHS = (9, 6, 7, 6, 8)  # requests, in, cached, out, cost
_WEEKDAYS = (
    phrase("Mon"),
    phrase("Tue"),
    phrase("Wed"),
    phrase("Thu"),
    phrase("Fri"),
    phrase("Sat"),
    phrase("Sun"),
)


def spending_lines(report: Report, width: int) -> Iterator[str]:
    total = report.total
    if not total.requests:
        yield tr("The history has no answers since {since}.", since=report.since)
        return
    # Bars of cost would show an unpriced day as an idle one.
    by_cost = bool(total.cost) and all(day.cost is not None for day in report.days.values())
    days = [(_day(date.fromisoformat(day)), sums) for day, sums in report.days.items()]
    models = [(_model(name), sums) for name, sums in report.models.items()]
    name_width = max(cell_len(name) for name, _ in (*days, *models))
    yield from _chart(tr("Model"), models, name_width, width, by_cost=by_cost)
    yield _row(tr("Total"), name_width, *_figures(total))
    yield ""
    yield from _chart(tr("Day"), days[::-1], name_width, width, by_cost=by_cost)
    yield ""
    yield tr(
        "From the chats in the history, since {since}. Costs are estimates.", since=report.since
    )
    if total.unpriced:
        yield tr(
            "Requests with no known price, which the costs leave out: {count:,}.",
            count=total.unpriced,
        )


def _chart(
    heading: str, rows: list[tuple[str, Total]], name_width: int, width: int, *, by_cost: bool
) -> Iterator[str]:
    head = _row(heading, name_width, tr("requests"), tr("in"), tr("cached"), tr("out"), tr("cost"))
    room = min(width - cell_len(head) - 2, _LONGEST_BAR)
    has_bars = room >= _SHORTEST_BAR
    legend = tr("by cost") if by_cost else tr("by tokens")
    yield f"{head}  {legend}" if has_bars else head
    if by_cost:
        sizes = [sums.cost or 0 for _, sums in rows]
    else:
        sizes = [sums.input + sums.output for _, sums in rows]
    largest = max(sizes)
    for (name, sums), size in zip(rows, sizes, strict=True):
        bar = _bar(size / largest * room) if size and has_bars else ""
        yield f"{_row(name, name_width, *_figures(sums))}  {bar}".rstrip()


def remaining_lines(remaining: Remaining) -> Iterator[str]:
    name = translated(remaining.provider)
    if remaining.error:
        yield tr(
            "{name} did not say what is left. {error}", name=name, error=translated(remaining.error)
        )
    elif remaining.balance:
        yield tr("Balance at {name}: {balance}", name=name, balance=remaining.balance)
    elif not remaining.quotas:
        yield tr("{name} names no quota for this key.", name=name)
    else:
        yield tr("Left of your plan at {name}", name=name)
    name_width = max((len(quota.model) for quota in remaining.quotas), default=0)
    for quota in remaining.quotas:
        for line in _quota_lines(quota):
            yield f"{quota.model:<{name_width}}  {line}"


def _quota_lines(quota: Quota) -> Iterator[str]:
    now, week = (span + _gap(span, 4) for span in (tr("now"), tr("week")))
    if not quota.in_plan:
        yield tr("not in the plan")
    if quota.interval:
        yield f"{now}  {_allowance(quota.interval)}"
    if quota.week:
        yield f"{week}  {_allowance(quota.week)}"
    if quota.unlimited_week:
        yield f"{week}  " + tr("unlimited")


def _allowance(allowance: Allowance) -> str:
    left = f"{progress_bar(allowance.percent_left / 100)} {allowance.percent_left:3.0f}%"
    if not allowance.renews:
        return left
    renews = datetime.fromtimestamp(allowance.renews)
    return f"{left}  " + tr("renews {day} {time:%H:%M}", day=_day(renews), time=renews)


def _day(day: date) -> str:
    return f"{translated(_WEEKDAYS[day.weekday()])} {day:%Y-%m-%d}"


def _model(name: str) -> str:
    return translated(SUMMARIES) if name == SUMMARIES else one_line(name, _LONGEST_NAME)


def _figures(sums: Total) -> list[str]:
    cost = "–" if sums.cost is None else short_cost(sums.cost)
    return [f"{sums.requests:,}", *map(short_count, (sums.input, sums.cached, sums.output)), cost]


def _row(name: str, name_width: int, *figures: str) -> str:
    cells = (_gap(text, width) + text for text, width in zip(figures, _COLUMN_WIDTHS, strict=True))
    return " ".join([name + _gap(name, name_width), *cells])


def _gap(text: str, width: int) -> str:
    return " " * (width - cell_len(text))


def _bar(cells: float) -> str:
    whole, eighths = divmod(max(round(cells * 8), 1), 8)
    return "█" * whole + _EIGHTHS[eighths]
