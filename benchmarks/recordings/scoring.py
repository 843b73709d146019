"""What can be read of a recording in a request, beside what can be read in its own frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.recordings.body import Picture, frame_at
from benchmarks.recordings.ocr import read_numbers
from benchmarks.recordings.truth import Truth

# A label's time is true for a number that was visible this near to it.
SLACK_SECONDS = 0.5


@dataclass
class Score:
    # These two hold only the numbers that count.
    read: set[str] = field(default_factory=set)
    timed: set[str] = field(default_factory=set)
    # A number has one reading in each picture. A wrong one was never on the screen.
    readings: int = 0
    wrong: list[str] = field(default_factory=list)


def score(pictures: Iterable[Picture], truth: Truth, cache: Path) -> Score:
    result, counted = Score(), truth.counted()
    if not counted:
        return result
    for picture in pictures:
        for number in sorted(read_numbers(picture.image, cache)):
            result.readings += 1
            if number not in truth.numbers:
                result.wrong.append(number)
            elif number in counted:
                result.read.add(number)
                time = picture.seconds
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


def source_frames(recording: Path, truth: Truth) -> Iterator[Picture]:
    """Unscaled frames that show every number. Reading these is the ceiling of any score."""
    for seconds in covering_times(truth):
        yield Picture(frame_at(str(recording), seconds), "Source", seconds, from_clip=False)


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
