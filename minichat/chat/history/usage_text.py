"""The report on spending as plain lines, for a shell and for the chat alike."""

from collections.abc import Iterator
from datetime import date, datetime

from minichat.chat.history.usage import Remaining, Report, Total
from minichat.core.text import one_line, progress_bar, short_cost, short_count
from minichat.wire.quota import Allowance

_EIGHTHS = " ▏▎▍▌▋▊▉"
_SHORTEST_BAR, _LONGEST_BAR, _LONGEST_NAME = 9, 30, 24


def spending_lines(report: Report, width: int) -> Iterator[str]:
    total = report.total
    if not total.requests:
        yield f"The history has no answers since {report.since}."
        return
    # Bars of cost would show an unpriced day as an idle one.
    by_cost = bool(total.cost) and all(day.cost is not None for day in report.days.values())
    days = [(f"{date.fromisoformat(day):%a %Y-%m-%d}", sums) for day, sums in report.days.items()]
    models = [(one_line(name, _LONGEST_NAME), sums) for name, sums in report.models.items()]
    name_width = max(len(name) for name, _ in (*days, *models))
    yield from _chart("Model", models, name_width, width, by_cost)
    yield _row("Total", name_width, *_figures(total))
    yield ""
    yield from _chart("Day", days[::-1], name_width, width, by_cost)
    yield ""
    yield f"From the chats in the history, since {report.since}. Costs are estimates."
    if total.unpriced:
        yield f"Requests with no known price, which the costs leave out: {total.unpriced:,}."


def _chart(
    heading: str, rows: list[tuple[str, Total]], name_width: int, width: int, by_cost: bool
) -> Iterator[str]:
    head = _row(heading, name_width, "requests", "in", "cached", "out", "cost")
    room = min(width - len(head) - 2, _LONGEST_BAR)
    has_bars = room >= _SHORTEST_BAR
    legend = "by cost" if by_cost else "by tokens"
    yield f"{head}  {legend}" if has_bars else head
    sizes = [(sums.cost or 0) if by_cost else sums.input + sums.output for _, sums in rows]
    largest = max(sizes)
    for (name, sums), size in zip(rows, sizes, strict=True):
        bar = _bar(size / largest * room) if size and has_bars else ""
        yield f"{_row(name, name_width, *_figures(sums))}  {bar}".rstrip()


def remaining_lines(remaining: Remaining) -> Iterator[str]:
    name = remaining.provider
    if remaining.error:
        yield f"{name} did not say what is left. {remaining.error}"
    elif remaining.balance:
        yield f"Balance at {name}: {remaining.balance}"
    elif not remaining.quotas:
        yield f"{name} names no quota for this key."
    else:
        yield f"Left of your plan at {name}"
    name_width = max((len(quota.model) for quota in remaining.quotas), default=0)
    for quota in remaining.quotas:
        for span, allowance in (("now", quota.interval), ("week", quota.week)):
            if allowance:
                yield f"{quota.model:<{name_width}}  {span:<4}  {_allowance(allowance)}"


def _allowance(allowance: Allowance) -> str:
    left = f"{progress_bar(allowance.percent_left / 100)} {allowance.percent_left:3.0f}%"
    if not allowance.renews:
        return left
    return f"{left}  renews {datetime.fromtimestamp(allowance.renews):%a %Y-%m-%d %H:%M}"


def _figures(sums: Total) -> list[str]:
    cost = "–" if sums.cost is None else short_cost(sums.cost)
    return [f"{sums.requests:,}", *map(short_count, (sums.input, sums.cached, sums.output)), cost]


def _row(name: str, name_width: int, *figures: str) -> str:
    cells = (f"{figure:>{width}}" for figure, width in zip(figures, (9, 6, 7, 6, 8), strict=True))
    return f"{name:<{name_width}} {' '.join(cells)}"


def _bar(cells: float) -> str:
    whole, eighths = divmod(max(round(cells * 8), 1), 8)
    return "█" * whole + _EIGHTHS[eighths]
