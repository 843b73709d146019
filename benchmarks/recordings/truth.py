"""What a recording shows, and when. It is kept as NAME.json beside the recording."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

NUMBER = re.compile(r"(?<!\d)\d{6}(?!\d)")
LEAST_SECONDS = 0.5


@dataclass
class Truth:
    file: str
    width: int = 0
    height: int = 0
    seconds: float = 0
    # Each planted number, with the intervals in which all of it is visible.
    numbers: dict[str, list[list[float]]] = field(default_factory=dict)

    def show(self, numbers: Iterable[str], start: float, end: float) -> None:
        start, end = round(start, 3), round(end, 3)
        for number in sorted(numbers):
            intervals = self.numbers.setdefault(number, [])
            if intervals and start - intervals[-1][1] < 0.002:
                intervals[-1][1] = end
            else:
                intervals.append([start, end])
        self.seconds = max(self.seconds, end)

    def append(self, piece: "Truth") -> None:
        offset = self.seconds
        for number, intervals in piece.numbers.items():
            for start, end in intervals:
                self.show([number], offset + start, offset + end)
        self.width, self.height = piece.width, piece.height
        self.seconds = round(offset + piece.seconds, 3)

    def counted(self) -> dict[str, list[list[float]]]:
        """The numbers that stayed long enough to count, with those stays."""
        stays = {
            number: [[start, end] for start, end in all_ if round(end - start, 3) >= LEAST_SECONDS]
            for number, all_ in self.numbers.items()
        }
        return {number: intervals for number, intervals in stays.items() if intervals}

    def visible(self, number: str, seconds: float, *, slack: float) -> bool:
        intervals = self.numbers.get(number, [])
        return any(start - slack <= seconds <= end + slack for start, end in intervals)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, path: Path) -> "Truth":
        return cls(**json.loads(path.read_text()))
