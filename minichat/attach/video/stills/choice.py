"""Encoding stills, and keeping those that matter most where there are too many."""

import io
import math
from typing import NamedTuple

from msgspec.structs import replace
from PIL import Image

from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.attach.video.decode import VideoDecoder
from minichat.attach.video.stills.mask import Box
from minichat.attach.video.stills.sample import Sample
from minichat.attach.video.stills.tracker import Shot
from minichat.config.vision import MINIMAX_VISION
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment, Region
from minichat.core.text import clock

_LEGIBLE = 11  # pixels of height for a small letter; larger print is scaled down to it
_LEAST_FRAME_SIDE = 1008  # so that a slide's pictures stay clear, however large its print
_PATCH = 28  # pixels
_SPARE = 6  # pixels of a crop's margins that may go
_QUALITY = 80


class Still(NamedTuple):
    part: Attachment  # not yet stored
    data: bytes
    worth: float

    @property
    def at(self) -> float:
        return self.part.at or 0


def still_of(shot: Shot, decoder: VideoDecoder, target: Target) -> Still:
    sample = shot.sample
    box = shot.box or Box(0, 0, *sample.size)
    vision, side = target.vision or MINIMAX_VISION, max(decoder.width, decoder.height)
    scale = 1.0
    if target.options.detail != "high":
        scale = min(max(_LEGIBLE / sample.smallest_print(box), _LEAST_FRAME_SIDE / side), 1)
    # Print that needs more pixels than the server's default gets them, unless the user chose.
    options = MediaOptions(target.options.detail or "high", max_side=target.options.max_side)
    scale = min(scale, vision.longest_side("image", options) / side)

    width, height = round(decoder.width * scale), round(decoder.height * scale)
    picture = decoder.picture(sample.frame, width, height, true_colours=True)
    region = None
    if shot.box:
        box = _in_whole_patches(box, sample, picture.size)
        region, picture = _region(box, picture.size), picture.crop(box)
    if max(picture.size) <= vision.longest_side("image", MediaOptions()):
        options = MediaOptions(target.options.detail, max_side=target.options.max_side)
    part = Attachment("image", decoder.name, options=options, at=sample.time, region=region)
    if shot.came_up is not None and sample.time - shot.came_up >= 2:
        part = part.with_note(f"This screen came up at {clock(round(shot.came_up))}")
    return encoded(part, picture, worth=math.sqrt(shot.news))


def encoded(part: Attachment, picture: Image.Image, *, worth: float = 1) -> Still:
    if min(picture.size) < _PATCH:  # the server refuses a sliver
        size = max(picture.width, _PATCH), max(picture.height, _PATCH)
        picture = picture.crop((0, 0, *size))
    output = io.BytesIO()
    picture.save(output, "JPEG", quality=_QUALITY)
    part = replace(
        part,
        media_type="image/jpeg",
        size=output.tell(),
        width=picture.width,
        height=picture.height,
        at=round(part.at or 0, 3),
    )
    return Still(part, output.getvalue(), worth)


def _in_whole_patches(box: Box, sample: Sample, size: tuple[int, int]) -> Box:
    """The box in a picture of this size. The server would stretch it to a multiple of its patch."""

    def widened(start: int, end: int, sampled: int, side: int) -> tuple[int, int]:
        start, end = start * side // sampled, math.ceil(end * side / sampled)
        length = min(math.ceil(max(end - start - _SPARE, 1) / _PATCH) * _PATCH, side)
        start = min(max((start + end - length) // 2, 0), side - length)
        return start, start + length

    left, right = widened(box.left, box.right, sample.size[0], size[0])
    top, bottom = widened(box.top, box.bottom, sample.size[1], size[1])
    return Box(left, top, right, bottom)


def _region(box: Box, size: tuple[int, int]) -> Region:
    width, height = size
    return (
        1000 * box.left // width,
        1000 * box.top // height,
        math.ceil(1000 * box.right / width),
        math.ceil(1000 * box.bottom / height),
    )


class StillChoice:
    """Owns the stills so far, in order of time, and never holds more than fit."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self.kept: list[Still] = []
        self.dropped: list[float] = []  # their times

    def add(self, still: Still) -> None:
        self.kept.append(still)
        self.kept.sort(key=lambda each: each.at)
        self.fit(self._room)

    def fit(self, room: Room) -> None:
        while self.kept and not self._fits(room):
            self.dropped.append(self.kept.pop(self._least_missed()).at)

    @property
    def tokens(self) -> int:
        return sum(self._room.tokens_of(still.part) for still in self.kept)

    def _fits(self, room: Room) -> bool:
        size = sum(still.part.size for still in self.kept)
        return len(self.kept) <= room.images and size <= room.bytes and self.tokens <= room.tokens

    def _least_missed(self) -> int:
        """One with little that is new, between others that are close to it in time."""
        times = [still.at for still in self.kept]
        usual_gap = (times[-1] - times[0]) / len(times) + 1

        def loss(number: int) -> float:
            before = times[number - 1] if number else times[0] - usual_gap
            after = times[number + 1] if number + 1 < len(times) else times[-1] + usual_gap
            return self.kept[number].worth * (after - before)

        return min(range(len(times)), key=loss)
