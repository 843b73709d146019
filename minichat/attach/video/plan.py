"""How a stretch of video is made to pass and to fit: its rate, its size and its parts. No I/O."""

import math

from msgspec import Struct
from msgspec.structs import replace

from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.config.vision import DEFAULT_FPS, Vision
from minichat.core.errors import AttachmentError
from minichat.core.moments import Span
from minichat.core.params import MediaOptions
from minichat.core.text import clock, short_count, short_size

Size = tuple[int, int]

_UNKNOWN_MODEL_SIDES = {"low": 960, "default": 1920, "high": 2560}
_LEAST_USEFUL_SIDE = 336  # when bytes are short; fewer pixels would be no sharper
# Bits for each pixel of each sample. Below the first a smaller picture is the sharper one;
# below the second nothing can be made out.
_GOOD_BITS, _LEAST_BITS = 0.12, 0.03
_BYTES_PER_FRAME = 40  # of a repeated frame and its entry in the index
_SPARE_SECONDS = 10  # kept clear of the longest video, since a part is rounded up to whole frames
_MOST_OF_AIM = 1.8  # the aim is half of the free context; this much of it still leaves an answer


class Plan(Struct, frozen=True):
    spans: tuple[Span, ...]  # one for each part, in the seconds of the user's file
    options: MediaOptions  # as they are sent
    size: Size  # of the picture
    canvas: Size  # larger only where the picture alone would be refused
    smaller: bool  # than what the model would have seen, to fit

    @property
    def fps(self) -> float:
        return self.options.fps or DEFAULT_FPS

    @property
    def rate(self) -> int:
        """The file's own frames a second. The server wants two for each that it samples."""
        return math.ceil(max(3, 2.5 * self.fps))

    @property
    def seconds(self) -> float:
        return self.spans[-1][1] - self.spans[0][0]

    @property
    def samples(self) -> int:
        return math.ceil(self.seconds * self.fps)

    def frames(self, span: Span) -> int:
        """A part too short for the server to sample holds its last picture."""
        return math.ceil(max(span[1] - span[0], 1, 1 / self.fps) * self.rate - 1e-6)

    def picture_bits(self, limit: int) -> float:
        """What a limit in bytes leaves for the pictures."""
        frames = sum(map(self.frames, self.spans))
        return 8 * (0.9 * limit - 1000 * len(self.spans) - _BYTES_PER_FRAME * frames)


def plan_video(name: str, size: Size, span: Span, target: Target, room: Room) -> Plan:
    """Lowers the frame rate, then the size, and splits what one video may not hold."""
    vision, options = target.vision, target.options
    if not vision:
        side = options.max_side or _UNKNOWN_MODEL_SIDES[options.detail or "default"]
        return Plan((span,), options, _scaled(size, side), _scaled(size, side), smaller=False)
    seconds = span[1] - span[0]
    seen_side = side = min(max(size), vision.longest_side("video", options))

    def tokens() -> int:
        return vision.video_tokens(_canvas(vision, _scaled(size, side)), seconds, options)

    if tokens() > room.tokens:
        wanted = options.fps or DEFAULT_FPS
        fitting = math.floor(wanted * room.tokens / tokens() * 20) / 20
        options = replace(options, fps=max(fitting, vision.least_fps))
    while tokens() > room.tokens and side > vision.least_video_side:
        side = (side - 1) // vision.square * vision.square
    if tokens() > room.tokens * _MOST_OF_AIM:
        raise AttachmentError(
            "{name} needs {tokens} tokens even at its smallest, and this chat has room for "
            "{room}. Attach a range, such as {example}, or start a new chat.",
            name=name,
            tokens=short_count(tokens()),
            room=short_count(room.tokens * _MOST_OF_AIM),
            example=_some_range(name, span),
        )
    picture = _scaled(size, side)
    canvas = _canvas(vision, picture)
    spans = _split(vision, span, canvas, options)
    if len(spans) > room.videos:
        raise _too_many(name, len(spans), span, vision, room)
    return Plan(spans, options, picture, canvas, smaller=side < seen_side)


def within_bytes(name: str, plan: Plan, limit: int, vision: Vision | None) -> Plan:
    """The same plan, with a smaller picture where the limit would smear a larger one."""
    pixels = plan.size[0] * plan.size[1] * plan.samples
    bits, side = plan.picture_bits(limit), max(plan.size)
    least = min(1, _LEAST_USEFUL_SIDE / side)
    if bits < _LEAST_BITS * pixels * least**2:
        span = plan.spans[0][0], plan.spans[-1][1]
        raise AttachmentError(
            "{name} is too long to stay watchable in {size}. "
            "Attach a range, such as {example}, or choose a lower fps.",
            name=name,
            size=short_size(limit),
            example=_some_range(name, span),
        )
    scale = max(least, math.sqrt(bits / _GOOD_BITS / pixels))
    if scale >= 1:
        return plan
    size = _scaled(plan.size, side * scale)
    return replace(plan, size=size, canvas=_canvas(vision, size) if vision else size, smaller=True)


def _scaled(size: Size, side: float) -> Size:
    """H.264 wants even sides."""
    scale = min(1, side / max(size))
    width, height = (max(2, int(each * scale + 0.01) // 2 * 2) for each in size)
    return width, height


def _canvas(vision: Vision, size: Size) -> Size:
    width, height = vision.safe_size(size)
    return width + width % 2, height + height % 2


def _split(vision: Vision, span: Span, canvas: Size, options: MediaOptions) -> tuple[Span, ...]:
    start, end = span
    most_samples = vision.most_video_tokens // vision.picture_tokens("video", canvas, options)
    longest = min(
        vision.most_seconds - _SPARE_SECONDS, (most_samples - 1) / (options.fps or DEFAULT_FPS)
    )
    if end - start <= longest:
        return (span,)
    step = 60 if longest >= 180 else 1  # whole minutes are easier for the model to add
    count = math.ceil((end - start) / (longest // step * step))
    length = math.ceil((end - start) / count / step) * step
    starts = [start + n * length for n in range(count)]
    return tuple((at, min(at + length, end)) for at in starts if at < end)


def _too_many(name: str, parts: int, span: Span, vision: Vision, room: Room) -> AttachmentError:
    most = vision.most_items["video"]
    if parts > most:
        return AttachmentError(
            "{name} would go as {parts} videos, and a request holds {most}. "
            "Attach a range, such as {example}.",
            name=name,
            parts=parts,
            most=most,
            example=_some_range(name, span),
        )
    return AttachmentError(
        "{name} would make {count} videos in this chat, and a request holds {most}. "
        "Leave an earlier one out (/context, or --leave-out), or start a new chat.",
        name=name,
        count=most - room.videos + parts,
        most=most,
    )


def _some_range(name: str, span: Span) -> str:
    end = span[0] + min(300, (span[1] - span[0]) / 2)
    return f"{name}#{clock(span[0])}-{clock(end)}"
