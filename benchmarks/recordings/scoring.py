"""What can be read of a recording in a request, beside what can be read in its own frames."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.recordings.body import Picture, frame_at
from benchmarks.recordings.ocr import read_numbers
from benchmarks.recordings.truth import Truth

# A label's time is true for a number that was visible this near to it.
SLACK_SECONDS = 0.5
MOST_TRIES = 16


@dataclass
class Score:
    # These two hold only the numbers that count.
    read: set[str] = field(default_factory=set)
    timed: set[str] = field(default_factory=set)
    # A number has one reading in each picture. A wrong one was never on the screen.
    readings: int = 0
    wrong: list[str] = field(default_factory=list)


def alike(number: str, others: Iterable[str]) -> list[str]:
    """Those that differ from it in one digit."""
    return sorted({other for other in others if sum(map(str.__ne__, other, number)) == 1})


def score(pictures: Iterable[Picture], truth: Truth, cache: Path) -> Score:
    result, counted = Score(), truth.counted()
    if not counted:
        return result
    for picture in pictures:
        numbers, time = read_numbers(picture.image, cache), picture.seconds
        right = numbers & truth.numbers.keys()
        # What one of tesseract's passes misread and the other read is not wrong.
        wrong = sorted(number for number in numbers - right if not alike(number, right))
        result.wrong += wrong
        result.readings += len(right) + len(wrong)
        for number in right & counted.keys():
            result.read.add(number)
            if time is not None and truth.visible(number, time, slack=SLACK_SECONDS):
                result.timed.add(number)
    return result


def covering_times(truth: Truth) -> list[float]:
    """Few moments that between them show every number, each well inside its longest stay."""
    stays = [max(each, key=lambda stay: stay[1] - stay[0]) for each in truth.counted().values()]
    times: list[float] = []
    for start, end in sorted(stays, key=lambda stay: stay[1]):
        if not times or times[-1] < start + 0.2:
            times.append(round(end - 0.2, 3))
    return times


def ceiling(recording: Path, truth: Truth, cache: Path) -> set[str]:
    """The numbers that can be read in the recording's own unscaled frames."""
    counted, found = truth.counted(), set()

    def read(seconds: float) -> None:
        numbers = read_numbers(frame_at(str(recording), seconds), cache) & counted.keys()
        found.update(number for number in numbers if truth.visible(number, seconds, slack=0))

    for seconds in covering_times(truth):
        read(seconds)
    # Compression smears text that moves, so the rest get more tries, on a grid that they share.
    for number, stays in counted.items():
        quarters = [
            quarter
            for start, end in stays
            for quarter in range(math.ceil(start * 4), math.ceil(end * 4))
        ]
        for quarter in quarters[:MOST_TRIES]:
            if number not in found:
                read(quarter / 4)
    return found


def save(pictures: Iterable[Picture], folder: Path) -> None:
    """Replaces the pictures that an earlier run saved there."""
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob("[0-9][0-9][0-9]-*.png"):
        old.unlink()
    lines = []
    for index, picture in enumerate(pictures, 1):
        kind = "clip" if picture.from_clip else "still"
        name = f"{index:03}-{kind}-{picture.seconds or 0:.1f}s.png"
        picture.image.save(folder / name, compress_level=1)
        lines.append(f"{name} {picture.image.width}×{picture.image.height} {picture.label}\n")
    (folder / "labels.txt").write_text("".join(lines))
