"""Writing the samples of a video as silent H.264. No metadata is carried over."""

import io
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
from av.video.reformatter import VideoReformatter
from PIL import Image

from minichat.attach.preview import preview
from minichat.attach.video.decode import STRIP_FRAMES, THREADS, VideoDecoder
from minichat.attach.video.plan import Plan
from minichat.attach.video.sampling import sampled
from minichat.core.language import phrase
from minichat.core.parts import Preview
from minichat.core.work import Work

_BT601 = 6  # the matrix that the scaler uses for RGB, as H.273 numbers it
_SAMPLES_PER_KEY = 20


class Encoder:
    """Writes each part of a plan in turn. Each sample is repeated up to the file's own rate."""

    def __init__(self, plan: Plan, limit: int) -> None:
        self._plan = plan
        self._limit = limit
        self._tiles: list[Image.Image] = []

    @property
    def strip(self) -> Preview:
        return preview(self._tiles)

    def parts(self, samples: Iterable[Image.Image]) -> Iterator[io.BytesIO]:
        plan = self._plan
        pictures = self._frames(samples)
        picture, shown = next(pictures), 0
        for span in plan.spans:
            output = io.BytesIO()
            with av.open(output, "w", "mp4") as container:
                stream = self._stream(container, plan.frames(span))
                for index in range(plan.frames(span)):
                    time = span[0] - plan.spans[0][0] + index / plan.rate
                    while shown < math.floor(time * plan.fps + 1e-6):
                        picture, shown = next(pictures, picture), shown + 1
                    picture.pts, picture.time_base = index, Fraction(1, plan.rate)
                    container.mux(stream.encode(picture))
                container.mux(stream.encode(None))
            yield output

    def _stream(self, container: av.container.OutputContainer, frames: int) -> av.VideoStream:
        plan = self._plan
        bits = plan.picture_bits(self._limit) * frames / sum(map(plan.frames, plan.spans))
        seconds = frames / plan.rate
        # Constant quality under a ceiling. Buffer and rate together can't pass the limit.
        buffer = min(bits / 2, 8 * bits / (seconds * plan.fps), 1e9)
        key_interval = round(_SAMPLES_PER_KEY * plan.rate / plan.fps)
        settings = {
            "preset": "superfast",
            "crf": "24",
            "maxrate": str(int(min(max((bits - buffer) / seconds, 1000), 1e9))),
            "bufsize": str(int(max(buffer, 1000))),
            # qcomp=1 stops the encoder from spending bits to polish each repeat.
            "x264-params": f"keyint={key_interval}:bframes=0:qcomp=1:weightp=0:aq-mode=0",
        }
        stream = container.add_stream("libx264", plan.rate, settings)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height = plan.canvas
        codec.pix_fmt, codec.colorspace = "yuv420p", _BT601
        codec.thread_count, codec.thread_type = THREADS, "FRAME"
        return stream

    def _frames(self, samples: Iterable[Image.Image]) -> Iterator[av.VideoFrame]:
        plan = self._plan
        tiles = strip_numbers(plan.samples)
        reformatter = VideoReformatter()
        for number, image in enumerate(samples):
            if number in tiles:
                self._tiles.append(image)
            if plan.canvas != plan.size:
                image = image.crop((0, 0, *plan.canvas))  # the margin comes out black
            picture = av.VideoFrame.from_image(image)  # type: ignore[no-untyped-call, unused-ignore]
            yield reformatter.reformat(picture, format="yuv420p")


def samples_for(plan: Plan, decoder: VideoDecoder, work: Work) -> Iterator[Image.Image]:
    label = phrase("Converting {name}", name=decoder.name)
    frames = sampled(decoder, plan.spans[0][0], plan.spans[-1][1], plan.fps)
    for number, frame in enumerate(frames):
        work.report(label, number / plan.samples)
        yield decoder.picture(frame, *plan.size, true_colours=True)


def strip_numbers(count: int) -> set[int]:
    """Which of this many samples make the preview."""
    numbers = {int(count * (tile + 0.5) / STRIP_FRAMES) for tile in range(STRIP_FRAMES)}
    return set(sorted(numbers | {0})[-STRIP_FRAMES:])
