"""A Messages request, as the model gets it: scaled pictures, their times, and tokens."""

import base64
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import av
from PIL import Image

PATCH = 28
LONGEST_SIDE = {
    "image": {"low": 672, "default": 2016, "high": 3584},
    "video": {"low": 504, "default": 672, "high": 2188},
}
CLIP_SAMPLES = 30
CLOCK = r"(\d+(?::\d\d){1,2}(?:\.\d+)?)"


class Picture(NamedTuple):
    image: Image.Image
    label: str
    # In the file's own time. None when the label gives none.
    seconds: float | None
    from_clip: bool


def scaled_size(size: tuple[int, int], kind: str, options: dict[str, Any]) -> tuple[int, int]:
    limit = LONGEST_SIDE[kind][options.get("detail", "default")]
    limit = options.get("max_long_side_pixel", limit)
    longest = max(size)
    width, height = (math.ceil(side * min(limit, longest) / longest / PATCH) for side in size)
    return width * PATCH, height * PATCH


def picture_tokens(size: tuple[int, int]) -> int:
    return size[0] * size[1] // PATCH**2


def clip_tokens(size: tuple[int, int], seconds: float, detail: str) -> int:
    """At one frame a second, with nothing lowered to fit the context."""
    return picture_tokens(scaled_size(size, "video", {"detail": detail})) * round(seconds)


def _time_after(word: str, label: str) -> float | None:
    match = re.search(f" {word} {CLOCK}", label)
    if not match:
        return None
    seconds = 0.0
    for part in match[1].split(":"):
        seconds = seconds * 60 + float(part)
    return seconds


def _scaled(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.convert("RGB").resize(size, Image.Resampling.BICUBIC)


def frame_at(video: str | io.BytesIO, seconds: float) -> Image.Image:
    """The frame that is showing at that time."""
    with av.open(video) as container:
        stream = container.streams.video[0]
        wanted = (stream.start_time or 0) + round(seconds / stream.time_base)
        if container.format.name != "gif":  # which can only be played from its start
            container.seek(wanted, stream=stream)
        showing = None
        for frame in container.decode(stream):
            if showing is not None and frame.pts > wanted:
                break
            showing = frame
        return showing.to_image()


@dataclass
class _Clip:
    data: bytes
    label: str
    size: tuple[int, int]
    seconds: float
    # Of the frames that the server takes, on the clip's own clock.
    times: list[float]


@dataclass
class Body:
    tokens: int = 0
    stills: list[Picture] = field(default_factory=list)
    clips: list[_Clip] = field(default_factory=list)

    @classmethod
    def parse(cls, request: dict[str, Any]) -> "Body":
        """Only the messages count. Text costs a token for four bytes."""
        body, label = cls(), ""
        for block in (block for message in request["messages"] for block in message["content"]):
            if block["type"] == "text":
                body.tokens += math.ceil(len(block["text"].encode()) / 4)
                # Subtitles or an introduction may share the label's block.
                label = re.split(r"(?=\[(?:Still|Video|Image): )", block["text"])[-1]
            elif block["type"] == "image":
                body._add_still(block["source"], label)
                label = ""
            elif block["type"] == "video":
                body._add_clip(block["source"], label)
                label = ""
            else:
                raise SystemExit(f"The request has a block of type {block['type']}.")
        return body

    def _add_still(self, source: dict[str, Any], label: str) -> None:
        image = Image.open(io.BytesIO(base64.b64decode(source["data"])))
        size = scaled_size(image.size, "image", source)
        self.tokens += picture_tokens(size)
        seconds = _time_after("at", label)
        self.stills.append(Picture(_scaled(image, size), label, seconds, from_clip=False))

    def _add_clip(self, source: dict[str, Any], label: str) -> None:
        data, fps = base64.b64decode(source["data"]), source.get("fps", 1)
        with av.open(io.BytesIO(data)) as container:
            stream = container.streams.video[0]
            size = scaled_size(
                (stream.codec_context.width, stream.codec_context.height), "video", source
            )
            seconds = container.duration / av.time_base
        times = [index / fps for index in range(round(seconds * fps))]
        self.tokens += picture_tokens(size) * len(times)
        self.clips.append(_Clip(data, label, size, seconds, times))

    def pictures(self) -> Iterator[Picture]:
        """Every still, then evenly spaced samples over all the clips."""
        yield from self.stills
        frames = [(clip, time) for clip in self.clips for time in clip.times]
        samples = min(CLIP_SAMPLES, len(frames))
        for index in range(samples):
            clip, time = frames[int((index + 0.5) * len(frames) / samples)]
            image = _scaled(frame_at(io.BytesIO(clip.data), time), clip.size)
            start = _time_after("from", clip.label) or 0
            yield Picture(image, clip.label, start + time, from_clip=True)
