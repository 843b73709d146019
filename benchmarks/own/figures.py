"""What a workload reports, and how repeats become a row with a verdict."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchmarks.own.trial import Trial


@dataclass(frozen=True)
class Figure:
    """With neither limit, it is there to explain another figure."""

    name: str
    under: float | None = None
    at_most: float | None = None

    @property
    def target(self) -> str:
        if self.under is not None:
            return f"< {self.under:g}"
        return "" if self.at_most is None else f"≤ {self.at_most:g}"

    def verdict(self, value: float) -> str:
        if self.under is not None:
            return "met" if value < self.under else "missed"
        return "" if self.at_most is None else "met" if value <= self.at_most else "missed"


@dataclass(frozen=True)
class Workload:
    job: Callable[["Trial"], None]
    figures: list[Figure]
    streams: bool = False  # it runs once for each protocol


@dataclass
class Outcome:
    values: dict[str, float]
    failure: str = ""


def row(figure: Figure, outcomes: list[Outcome]) -> list[str]:
    """A failure in any repeat voids every verdict of that workload."""
    values = [each.values[figure.name] for each in outcomes if figure.name in each.values]
    failure = next((each.failure for each in outcomes if each.failure), "")
    if len(values) < len(outcomes):
        return [figure.name, "", figure.target, f"failed: {failure or 'not measured'}"]
    median = statistics.median(values)
    shown = f"{median:.0f}" if median >= 100 else f"{median:.3g}"
    verdict = f"failed: {failure}" if failure else figure.verdict(median)
    return [figure.name, shown, figure.target, verdict]
