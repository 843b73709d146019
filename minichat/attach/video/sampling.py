"""One frame for each interval of a video, with as little decoding as that takes.

Any frame within an interval may stand for it. A key frame is the cheapest, since it needs no
other, so the packets before one are never decoded.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import av

from minichat.attach.video.decode import SLACK, UndecodableKey, VideoDecoder

_REFRESH_SECONDS = 10  # how long a picture may take to be whole, where no key frame is
_MOST_WAITING = 1000  # packets; a screen recording can go on for minutes without a key frame
_REORDERED = 16  # packets; the most by which a frame is stored after one that is shown later

Packet = av.Packet


def sampled(decoder: VideoDecoder, start: float, end: float, fps: float) -> Iterator[av.VideoFrame]:
    """`ceil((end - start) × fps)` frames. A screen recording may hold one frame for many."""
    count = max(1, math.ceil((end - start) * fps - SLACK))

    def interval(time: float) -> int:
        return count if time >= end else math.floor((time - start + SLACK) * fps)

    def needed(packets: Iterable["Packet[Any]"]) -> Iterator["Packet[Any] | None"]:
        return _needed(packets, lambda packet: interval(decoder.time_of(packet)), count)

    decoder.skip_minor_frames()
    done = 0
    try:
        frames = decoder.frames(start, needed if decoder.has_true_times else None)
        for frame in _first_in_each(frames, interval, range(count)):
            yield frame
            done += 1
    except UndecodableKey:
        frames = decoder.frames(start + done / fps - _REFRESH_SECONDS)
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
        numbers = [number for number, _ in waiting]
        last = max((n for n, number in enumerate(numbers) if number < wanted), default=-1)
        if wanted in numbers:
            last = max(last, numbers.index(wanted))
        if jumped and last >= 0:
            jumped = False
            yield None
        for _ in range(last + 1):
            yield waiting.popleft()[1]

    for packet, number, earliest in _numbered(packets, interval):
        while earliest > wanted and wanted < count:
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
    while waiting and wanted < count:
        yield from up_to_wanted()
        wanted += 1


def _numbered(
    packets: Iterable["Packet[Any]"], interval: Callable[["Packet[Any]"], int]
) -> Iterator[tuple["Packet[Any]", int, int]]:
    """Each packet, its own interval, and the earliest interval whose frames may need it.

    In a screen recording, a frame can need one that is shown minutes later.
    """
    ahead: deque[Packet[Any]] = deque()
    numbers: deque[int] = deque()

    def first() -> tuple["Packet[Any]", int, int]:
        earliest = numbers[0] if ahead[0].is_keyframe else min(numbers)
        return ahead.popleft(), numbers.popleft(), earliest

    for packet in packets:
        ahead.append(packet)
        numbers.append(interval(packet))
        if len(ahead) > _REORDERED:
            yield first()
    while ahead:
        yield first()
