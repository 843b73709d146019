"""One frame for each interval of a video, with as little decoding as that takes.

Any frame within an interval may stand for it. A key frame is the cheapest, since it needs no
other, so the packets before one are never decoded.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import av

from minichat.media.footage import Footage, UndecodableKey

_SLACK = 0.001  # seconds, for rounded timestamps
_REFRESH_SECONDS = 10  # how long a picture may take to be whole, where no key frame is
_MOST_WAITING = 1000  # packets; a screen recording can go on for minutes without a key frame

Packet = av.Packet


def sampled(footage: Footage, start: float, end: float, fps: float) -> Iterator[av.VideoFrame]:
    """`ceil((end - start) × fps)` frames. A screen recording may hold one frame for many."""
    count = max(1, math.ceil((end - start) * fps - _SLACK))

    def interval(time: float) -> int:
        return count if time >= end else math.floor((time - start + _SLACK) * fps)

    def needed(packets: Iterable["Packet[Any]"]) -> Iterator["Packet[Any] | None"]:
        return _needed(packets, lambda packet: interval(footage.time_of(packet)), count)

    footage.skip_minor_frames()
    done = 0
    try:
        frames = footage.frames(start, needed if footage.has_true_times else None)
        for frame in _first_in_each(frames, interval, range(count)):
            yield frame
            done += 1
    except UndecodableKey:
        frames = footage.frames(start + done / fps - _REFRESH_SECONDS)
        yield from _first_in_each(frames, interval, range(done, count))


def _first_in_each(
    frames: Iterator[tuple[float, av.VideoFrame]], interval: Callable[[float], int], wanted: range
) -> Iterator[av.VideoFrame]:
    coming: tuple[float, av.VideoFrame] | None = next(frames)
    assert coming
    shown = coming[1]
    for number in wanted:
        while coming and interval(coming[0]) < number:
            shown, coming = coming[1], next(frames, None)
        yield coming[1] if coming and interval(coming[0]) == number else shown


def _needed(
    packets: Iterable["Packet[Any]"], interval: Callable[["Packet[Any]"], int], count: int
) -> Iterator["Packet[Any] | None"]:
    """The packets to decode. None marks a jump to a key frame."""
    waiting: deque[tuple[int, Packet[Any]]] = deque()  # decoded only if no key frame comes in time
    wanted, jumped = 0, True

    def up_to_wanted() -> Iterator["Packet[Any] | None"]:
        nonlocal jumped
        if jumped and waiting and waiting[0][0] <= wanted:
            jumped = False
            yield None
        while waiting and waiting[0][0] < wanted:
            yield waiting.popleft()[1]
        if waiting and waiting[0][0] == wanted:
            yield waiting.popleft()[1]

    for packet in packets:
        if not packet.size:
            continue
        number = interval(packet)
        while number > wanted and wanted < count:
            yield from up_to_wanted()
            wanted += 1
        if wanted >= count:
            return
        if packet.is_keyframe:
            jumped = jumped or bool(waiting)
            waiting.clear()
        waiting.append((number, packet))
        if packet.is_keyframe and number == wanted:
            yield from up_to_wanted()
            wanted += 1
        elif len(waiting) > _MOST_WAITING:
            yield from up_to_wanted()
    yield from up_to_wanted()
