"""Times that an answer cites, and the videos that they point into.

Every time here is in seconds of the user's own file, even where only a range of it was sent.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minichat.core.errors import UsageError
from minichat.core.parts import Attachment
from minichat.core.text import clock, one_line

_CLOCK = r"[0-9]{1,3}(?:[:：][0-5][0-9]){1,2}(?:\.[0-9]{1,3})?"
# Minutes alone, as in 5分钟 or 8分, are far more often a length or a score.
_CHINESE = r"(?:[0-9]{1,2} ?小?时 ?)?[0-9]{1,3} ?分钟? ?[0-9]{1,2}(?:\.[0-9]{1,3})? ?秒"
_TIME = rf"(?:{_CLOCK}|{_CHINESE})"
_CITED = re.compile(
    rf"""(?<![0-9A-Za-z_]) (?<![0-9][.,]) (?<![0-9A-Za-z]:) (?<![0-9]：)
    (?P<start>(?-x:{_TIME})) (?: [ ]?[-–—~～到至][ ]? (?P<end>(?-x:{_TIME})) )?
    (?![0-9A-Za-z_] | [:：.][0-9] | [ ]?[AaPp]\.?[Mm](?![A-Za-z]))""",
    re.VERBOSE,
)
_HINT = re.compile("[0-9] ?[:：分]")
_ONE_TYPED = rf"{_TIME}|[0-9]{{1,6}}(?:\.[0-9]{{1,3}})? ?[s秒]?"
_TYPED = re.compile(rf"#?(?P<start>{_ONE_TYPED})(?: *[-–—~～到至] *(?P<end>{_ONE_TYPED}))?")
_SAME_MOMENT = 0.06  # a label gives tenths of a second
_ROUNDING = 0.5  # a video of 9.6 s is said to end at 0:10

Span = tuple[float, float]  # from a start to an end


class Moment(NamedTuple):
    start: float
    end: float | None = None

    def __str__(self) -> str:
        return clock(self.start) if self.end is None else f"{clock(self.start)}–{clock(self.end)}"


def may_cite(text: str) -> bool:
    """A quick test that is true of all text with a time in it."""
    return bool(_HINT.search(text))


def cited(text: str) -> Iterator[tuple[int, int, Moment]]:
    """Each time or range in some prose, after the offsets at which it starts and stops."""
    for found in _CITED.finditer(text) if may_cite(text) else ():
        yield found.start(), found.end(), _moment(found)


def read_moment(typed: str) -> Moment:
    """A time or a range as the user types it. A bare number is seconds."""
    found = _TYPED.fullmatch(typed.strip().lower())
    if not found:
        raise UsageError(
            "{typed} isn't a time. Write it as 4:32, 1:02:10 or 4:30-4:35.",
            typed=one_line(typed, 40),
        )
    moment = _moment(found)
    if found["end"] and moment.end is None:
        raise UsageError("A range must end after it starts. Write it as 4:30-4:35.")
    return moment


def video_parts(chip: Attachment) -> list[tuple[Attachment, float, float]]:
    """The stored videos of a chip, each with the time at which it starts and ends."""
    videos = (part for part in chip.parts if part.kind == "video" and part.sha256)
    spans = ((part, part.span or (0.0, part.duration)) for part in videos)
    return [(part, start, end) for part, (start, end) in spans]


def has_frames(chip: Attachment) -> bool:
    """Whether it is a video that can be looked into, as one behind a URL can't."""
    return chip.is_recording or bool(video_parts(chip))


def time_of(part: Attachment) -> float:
    """A part's place in a recording: the last moment that it shows."""
    if part.at is not None:
        return part.at
    return part.span[1] if part.span else part.duration


def extent(chip: Attachment) -> tuple[float, float]:
    """The start and the end of what was sent of a video."""
    if chip.is_recording and chip.span:
        return chip.span
    parts = video_parts(chip)
    return parts[0][1], parts[-1][2]


def part_at(chip: Attachment, time: float) -> tuple[Attachment, float]:
    """The stored part that holds a time, and that time on the part's own clock."""
    parts = video_parts(chip)
    part, start, end = next((each for each in reversed(parts) if each[1] <= time), parts[0])
    return part, min(max(time, start), end) - start


def still_for(chip: Attachment, time: float) -> Attachment | None:
    """The still that shows what was on screen at a time. None where a clip alone has it."""
    stills = chip.stills
    for _, start, end in video_parts(chip):
        has_stills = any(start + 1 < time_of(still) <= end for still in stills)
        if start <= time <= end and not has_stills:
            return None
    later = (still for still in stills if time_of(still) >= time - _SAME_MOMENT)
    return next(later, stills[-1] if stills else None)


def still_beyond(chip: Attachment, time: float, step: int) -> float:
    """The time of the next still, or with a step of -1 of the one before."""
    times = [time_of(still) for still in chip.stills]
    beyond = [other for other in times if (other - time) * step > _SAME_MOMENT]
    return min(beyond, key=lambda other: abs(other - time), default=time)


def video_at(chips: Sequence[Attachment], time: float) -> Attachment | None:
    """The video that a time means: the last that holds it, and of its ranges the longest."""
    holding = []
    for chip in chips:
        if has_frames(chip):
            start, end = extent(chip)
            if int(start) <= time <= end + _ROUNDING:
                holding.append((end - start, chip))
    ranges = (each for each in reversed(holding) if each[1].name == holding[-1][1].name)
    return max(ranges, key=lambda each: each[0])[1] if holding else None


def require_video_at(chips: Sequence[Attachment], time: float) -> Attachment:
    video = video_at(chips, time)
    if video:
        return video
    videos = [chip for chip in chips if has_frames(chip)]
    if not videos:
        raise UsageError("This chat has no video file to look into. Attach one first.")
    longest = max(videos, key=lambda chip: extent(chip)[1] - extent(chip)[0])
    raise UsageError(
        "{clock} is outside {name}. Choose a time within {moment}.",
        clock=clock(time),
        name=one_line(longest.name),
        moment=Moment(*extent(longest)),
    )


def _moment(found: re.Match[str]) -> Moment:
    start, end = _seconds(found["start"]), _seconds(found["end"] or "0")
    return Moment(start, end if end > start else None)


def _seconds(time: str) -> float:
    numbers = reversed(re.findall(r"[0-9.]+", time))
    return sum(float(number) * 60.0**place for place, number in enumerate(numbers))
