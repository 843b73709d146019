"""What a model family sees of a picture, and what its server refuses.

Estimates, conversion, the budget and the scripted gateway all read these facts from here.
"""

import math
from typing import Literal

from msgspec import Struct

from minichat.core.params import Detail, MediaOptions

DEFAULT_FPS = 1.0
Picture = Literal["image", "video"]
Fault = Literal["tiny", "sliver", "too_long", "too_few_frames", "too_many_pixels"]


class Vision(Struct, frozen=True):
    """The server scales a picture down to a longest side, and spends a token on each square."""

    image_sides: dict[Detail, int]
    video_sides: dict[Detail, int]
    square: int  # pixels; sides are rounded up to a multiple of it
    least_video_side: int  # of the `max_side` option
    most_side: int
    least_fps: float
    frames_per_sample: int  # that a file must hold for each one that `fps` asks for
    most_pixels: int  # of all the sampled frames of one video
    most_seconds: int
    most_items: dict[Picture, int]  # in one request, history included
    most_aspect: int
    least_pixels: int  # on each side of a picture
    hears: bool

    def side_option(self, kind: Picture, max_side: int | None) -> int | None:
        """The nearest `max_side` that the server takes."""
        if not max_side:
            return None
        least = self.least_video_side if kind == "video" else self.square
        return min(max(round(max_side / self.square) * self.square, least), self.most_side)

    def longest_side(self, kind: Picture, options: MediaOptions) -> int:
        sides = self.video_sides if kind == "video" else self.image_sides
        return self.side_option(kind, options.max_side) or sides[options.detail or "default"]

    def seen_size(
        self, kind: Picture, size: tuple[int, int], options: MediaOptions
    ) -> tuple[int, int]:
        """The size that the server scales to, before it rounds up to whole squares."""
        scale = min(1, self.longest_side(kind, options) / max(size))
        return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))

    def picture_tokens(self, kind: Picture, size: tuple[int, int], options: MediaOptions) -> int:
        """Of an image, or of one sampled frame."""
        width, height = self.seen_size(kind, size, options)
        return math.ceil(width / self.square) * math.ceil(height / self.square)

    def video_tokens(self, size: tuple[int, int], seconds: float, options: MediaOptions) -> int:
        return self.picture_tokens("video", size, options) * max(samples(seconds, options), 1)

    @property
    def most_video_tokens(self) -> int:
        return self.most_pixels // self.square**2

    def safe_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The smallest canvas that holds a picture and is neither tiny nor a sliver."""
        least = max(self.least_pixels, math.ceil(max(size) / self.most_aspect))
        return max(size[0], least), max(size[1], least)

    def image_fault(self, size: tuple[int, int]) -> Fault | None:
        if min(size) < self.least_pixels:
            return "tiny"
        return "sliver" if max(size) > self.most_aspect * min(size) else None

    def video_fault(
        self, size: tuple[int, int], seconds: float, frames: int, options: MediaOptions
    ) -> Fault | None:
        # The frame rule is known only at the default rate, so a lower rate earns no slack.
        asked = samples(seconds, options), samples(seconds, MediaOptions())
        if seconds > self.most_seconds:
            return "too_long"
        if not all(asked) or frames < self.frames_per_sample * max(asked):
            return "too_few_frames"
        if self.video_tokens(size, seconds, options) > self.most_video_tokens:
            return "too_many_pixels"
        return self.image_fault(size)


def samples(seconds: float, options: MediaOptions) -> int:
    """How many frames the server takes from a video. It too rounds a half to the even side."""
    return round(seconds * (options.fps or DEFAULT_FPS))


MINIMAX_VISION = Vision(
    image_sides={"low": 672, "default": 2016, "high": 3584},
    video_sides={"low": 504, "default": 672, "high": 2188},
    square=28,
    least_video_side=168,
    most_side=3584,
    least_fps=0.2,
    frames_per_sample=2,
    most_pixels=301_056_000,
    most_seconds=1800,
    most_items={"image": 200, "video": 20},
    most_aspect=200,
    least_pixels=8,
    hears=False,
)
