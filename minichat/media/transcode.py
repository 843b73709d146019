"""Writing a video in memory. No metadata is carried over, so neither is a location."""

import io
import math
from collections.abc import Iterator
from fractions import Fraction

import av
from av.container import InputContainer
from av.stream import Stream
from av.video.reformatter import VideoReformatter

from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.core.text import short_size
from minichat.media.describe import DEFAULT_FPS
from minichat.media.footage import THREADS, Footage, main_stream, packets
from minichat.media.work import Work

LONG_SIDE = {"low": 960, "default": 1920, "high": 2560}
MIN_LONG_SIDE = 336

# Bits for each pixel of each frame. Below the first a smaller picture is the sharper one;
# below the second nothing can be made out.
_GOOD_BITS, _LEAST_BITS = 0.12, 0.03
_MUXERS = {
    "video/mp4": "mp4",
    "video/mov": "mov",
    "video/avi": "avi",
    "video/x-matroska": "matroska",
}
_BT601 = 6  # the matrix that the scaler uses for RGB, as H.273 numbers it


def remux(
    name: str, source: InputContainer, media_type: str, with_audio: bool, work: Work
) -> io.BytesIO:
    """The same compressed frames in a new container."""
    streams: list[Stream] = [main_stream(name, source)]
    if with_audio:
        streams += [stream for stream in source.streams.audio if stream.codec_context]
    output = io.BytesIO()
    # bitexact leaves out random ids, so the same file is stored once.
    settings = {"fflags": "+bitexact"}
    with av.open(output, "w", _MUXERS[media_type], container_options=settings) as container:
        copies = {s.index: container.add_stream_from_template(s, opaque=True) for s in streams}
        if streams[0].codec_context.name == "hevc" and media_type in ("video/mp4", "video/mov"):
            copies[streams[0].index].codec_context.codec_tag = "hvc1"  # Apple plays no other
        start = Fraction(max(source.start_time or 0, 0), av.time_base)
        for packet in packets(source, streams):
            if not packet.size:
                continue
            work.report(f"Converting {name}", (packet.pos or 0) / (source.size or 1))
            shift = int(start / packet.time_base)
            packet.pts = None if packet.pts is None else packet.pts - shift
            packet.dts = None if packet.dts is None else packet.dts - shift
            packet.stream = copies[packet.stream.index]
            container.mux(packet)
    return output


def encode(
    footage: Footage, start: float, end: float, options: MediaOptions, limit: int, work: Work
) -> tuple[io.BytesIO, tuple[int, int], float]:
    """A silent H.264 MP4 of only the frames that the model will sample, with its size and fps."""
    fps = options.fps or DEFAULT_FPS
    count = max(1, round((end - start) * fps))
    long_side = max(footage.width, footage.height)
    largest = min(1, (options.max_side or LONG_SIDE[options.detail or "default"]) / long_side)
    smallest = min(largest, MIN_LONG_SIDE / long_side)
    pixels = footage.width * footage.height * count
    bits = 8 * (0.9 * limit - 1000 - 16 * count)  # less the container's headers and index
    scale = largest
    while bits >= _LEAST_BITS * pixels * smallest**2:
        scale = max(smallest, min(scale, math.sqrt(bits / _GOOD_BITS / pixels)))
        size = _even(footage.width * scale), _even(footage.height * scale)
        output = _encode_once(footage, start, end, count, size, bits, work)
        written = output.seek(0, io.SEEK_END)
        if written <= limit:
            return output, size, fps
        bits *= 0.9 * limit / written
        scale *= 0.9 * math.sqrt(limit / written)
    raise AttachmentError(
        f"{footage.name} is too long to stay watchable in {short_size(limit)}. "
        f"Attach a range, such as {footage.name}#0:00-5:00, or choose a lower fps."
    )


def _even(side: float) -> int:
    return max(2, int(side + 0.01) // 2 * 2)


def _encode_once(
    footage: Footage,
    start: float,
    end: float,
    count: int,
    size: tuple[int, int],
    bits: float,
    work: Work,
) -> io.BytesIO:
    seconds = max(end - start, 0.01)
    rate = Fraction(count / seconds).limit_denominator(1000)
    # Constant quality under a ceiling. Buffer and rate together can't pass the budget.
    buffer = min(bits / 2, 8 * bits / count, 1e9)
    settings = {
        "preset": "veryfast",
        "crf": "23",
        "maxrate": str(int(min(max((bits - buffer) / seconds, 1000), 1e9))),
        "bufsize": str(int(max(buffer, 1000))),
        "x264-params": "keyint=30:bframes=0:rc-lookahead=4",
    }
    output = io.BytesIO()
    with av.open(output, "w", "mp4") as container:
        stream = container.add_stream("libx264", rate, settings)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height = size
        codec.pix_fmt, codec.colorspace, codec.thread_count = "yuv420p", _BT601, THREADS
        reformatter = VideoReformatter()
        for index, frame in enumerate(_sampled(footage, start, end, count, work)):
            picture = av.VideoFrame.from_image(footage.picture(frame, *size))  # type: ignore[no-untyped-call]
            picture = reformatter.reformat(picture, format="yuv420p")
            picture.pts, picture.time_base = index, 1 / rate
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return output


def _sampled(
    footage: Footage, start: float, end: float, count: int, work: Work
) -> Iterator[av.VideoFrame]:
    """What is on screen at evenly spaced times. A screen recording may hold a frame for long."""
    label = f"Converting {footage.name}"
    footage.skip_minor_frames()
    frames = footage.frames(start)
    _, shown = next(frames)
    coming = next(frames, None)
    for index in range(count):
        wanted = start + (end - start) * index / count
        while coming and coming[0] <= wanted + 0.001:
            work.report(label, (coming[0] - start) / (end - start))
            shown, coming = coming[1], next(frames, None)
        work.report(label, index / count)
        yield shown
