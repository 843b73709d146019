"""MPEG files whose clock jumps, as where recordings were joined. Seeking would miss a part."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import BinaryIO

import av
from av.container import InputContainer
from msgspec.structs import replace

from minichat.attach.containers import open_container, packets
from minichat.attach.kinds import Format
from minichat.attach.reading import Reading
from minichat.attach.video.decode import broken, main_stream
from minichat.core.language import phrase

# Seconds between two packets. FFmpeg reads a long step back as one of 26 hours forward.
_LEAST_STEP, _MOST_STEP = -1, 3600


@contextmanager
def on_one_clock(reading: Reading) -> Iterator[Reading]:
    """The same reading, or one of a copy in which each recording follows the one before."""
    try:
        jumps = reading.format.container in ("mpegts", "mpeg") and _has_jumps(reading)
    except (av.FFmpegError, ValueError) as error:
        raise broken(reading.name) from error
    if not jumps:
        yield reading
        return
    with reading.blobs.scratch() as copy:
        try:
            with open_container(reading.file, reading.format.container) as source:
                _copy(reading, source, copy)
        except (av.FFmpegError, ValueError) as error:
            raise broken(reading.name) from error
        yield replace(reading, file=copy, format=Format("video", "mpegts"))


def _has_jumps(reading: Reading) -> bool:
    with open_container(reading.file, reading.format.container) as source:
        return any(_is_jump(b - a) for a, b in pairwise(_times(reading, source)))


def _times(reading: Reading, source: InputContainer) -> Iterator[float]:
    label = phrase("Reading {name}", name=reading.name)
    for packet in packets(source, list(source.streams.video[:1])):
        reading.work.report(label, None)
        if packet.dts is not None:
            yield packet.dts * float(packet.time_base)


def _is_jump(seconds: float) -> bool:
    return not _LEAST_STEP < seconds < _MOST_STEP


def _copy(reading: Reading, source: InputContainer, output: BinaryIO) -> None:
    label = phrase("Converting {name}", name=reading.name)
    sounds = [stream for stream in source.streams.audio if stream.codec_context]
    streams = [main_stream(reading.name, source), *sounds]
    shifts = dict.fromkeys((stream.index for stream in streams), 0)
    last: dict[int, tuple[int, int]] = {}  # by stream: the time and the length of its last packet
    with av.open(output, "w", "mpegts") as container:
        copies = {s.index: container.add_stream_from_template(s, opaque=True) for s in streams}
        for packet in packets(source, streams):
            reading.work.report(label, None)
            if packet.dts is None:
                continue
            index = packet.stream_index
            before, length = last.get(index, (packet.dts - 1, 1))
            step = packet.dts + shifts[index] - before
            if step <= 0 or _is_jump(float(step * packet.time_base)):
                shifts[index] += length - step
            packet.pts = (packet.dts if packet.pts is None else packet.pts) + shifts[index]
            packet.dts += shifts[index]
            last[index] = packet.dts, packet.duration or 1
            packet.stream = copies[index]
            container.mux(packet)
