"""Reading a video with PyAV: its facts, and upright pictures from it."""

import io
import math
import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from PIL import Image

from minichat.attach import errors
from minichat.attach.containers import MAX_FRAME_PIXELS, first_tick, open_container, packets
from minichat.attach.preview import preview
from minichat.attach.reading import Reading
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.moments import Span
from minichat.core.parts import Preview
from minichat.core.work import Work

THREADS = min(os.cpu_count() or 1, 4)  # each decoding thread holds frames of its own
STRIP_FRAMES = 4
SLACK = 0.001  # seconds, for rounded timestamps

_PIXELS_PER_TILE = 20_000_000  # how far to decode past a key frame for one picture of the strip
_HDR = {(9, 16), (9, 18)}  # BT.2020 with PQ or HLG, as H.273 numbers them
_SDR: dict[str, Any] = {"dst_color_primaries": 1, "dst_color_trc": 1}
_MAX_BAD_PACKETS = 100  # a capture may begin between key frames


# Picks the packets to decode. None among them marks a jump to a key frame.
Chooser = Callable[[Iterable["av.Packet[Any]"]], Iterable["av.Packet[Any] | None"]]


class UndecodableKey(Exception):
    """A frame that is marked as a key needs others after all, as with gradual refresh."""


class NoPicture(AttachmentError):
    """The file is in a video's container, but holds only sound."""


class VideoDecoder:
    """Times are in seconds from the first frame, and sizes are as the video is shown."""

    def __init__(self, name: str, container: InputContainer, work: Work) -> None:
        self.name, self.container, self._work = name, container, work
        self.stream = main_stream(name, container)
        codec = self.stream.codec_context
        if codec.width * codec.height > MAX_FRAME_PIXELS:
            raise AttachmentError(
                "{name} has too many pixels ({width}×{height}). Export it smaller.",
                name=name,
                width=codec.width,
                height=codec.height,
            )
        codec.thread_count, codec.thread_type = THREADS, "AUTO"
        self._reformatter = VideoReformatter()
        self._planar = VideoReformatter()
        self._tick = float(self.stream.time_base or 0)
        self._origin = first_tick(self.stream)
        self._unread = True

        _, first = next(self.frames(0))
        self._quarter_turns = round(first.rotation / 90) % 4
        width = max(1, round(first.width * (self.stream.sample_aspect_ratio or 1)))
        self.width, self.height = self._turned(width, first.height)
        self.is_hdr = (first.color_primaries, first.color_trc) in _HDR
        self.starts_late = self._origin * self._tick > 1
        self.duration = self._duration()

    @property
    def has_true_times(self) -> bool:
        """AVI stores no presentation times, and those that FFmpeg guesses are out of order."""
        return self.container.format.name not in ("avi", "mpeg", "asf")

    @property
    def is_trimmed(self) -> bool:
        """An MP4 that was cut without re-encoding holds frames that its edit list skips.

        FFmpeg marks those that others depend on, and leaves the rest out of its index.
        """
        if "mov" not in self.container.format.name:
            return False
        if self._origin > (self.stream.start_time or 0):
            return True
        entries = self.stream.index_entries
        return len(entries) < self.stream.frames or any(entry.is_discard for entry in entries)

    def time_of(self, packet: "av.Packet[Any]") -> float:
        stamp = packet.dts if packet.pts is None else packet.pts
        return ((stamp or 0) - self._origin) * self._tick

    def key_frames(self, span: Span, most: int) -> Iterator[av.VideoFrame]:
        """Up to this many from all over a span, each at the cost of that one frame."""
        start, end = span
        count = min(most, math.ceil(end - start))
        last = None
        for number in range(count):
            packet = next(self._packets_from(start + (end - start) * number / count), None)
            if packet is not None and self.time_of(packet) != last:
                last = self.time_of(packet)
                with suppress(UndecodableKey):
                    yield from self._decoded([packet])
                self.stream.codec_context.flush_buffers()

    def count_frames(self) -> int:
        self._seek(0)
        return sum(packet.size > 0 for packet in self._packets())

    def frames(
        self, start: float, choose: Chooser | None = None
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        """Frames and their times, from the key frame before `start`. There is at least one."""
        coming = self._packets_from(start)
        is_avi = self.container.format.name == "avi"
        time, decoded = 0.0, False
        for frame in self._decoded(choose(coming) if choose else coming):
            stamp = frame.dts if is_avi or frame.pts is None else frame.pts
            if stamp is not None:
                time = (stamp - self._origin) * self._tick
            elif decoded:
                time += 1 / float(self.stream.guessed_rate or 25)
            decoded = True
            yield time, frame
        if not decoded:
            if start <= 0 and not choose:
                raise broken(self.name)
            yield from self.frames(0)

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        for packet in packets(self.container, [self.stream]):
            self._work.check()
            if packet.size:
                yield packet

    def _packets_from(self, start: float) -> Iterator["av.Packet[Any]"]:
        """A seek can land too late: it goes by the order of decoding, or has no index at all."""
        earlier = 0
        while earlier < start:
            self._seek(start - earlier)
            coming = self._packets()
            for packet in coming:
                if self.time_of(packet) > start + SLACK:
                    break
                if packet.is_keyframe:
                    return chain([packet], coming)
            earlier = 4 * earlier + 1
        self._seek(0)
        return self._packets()

    def _decoded(self, chosen: Iterable["av.Packet[Any] | None"]) -> Iterator[av.VideoFrame]:
        codec = self.stream.codec_context
        bad, jumped = 0, False
        key: av.Packet[Any] | None = None  # that was jumped to, until its frame has come
        for packet in chain(chosen, [None]):
            if jumped:
                key = packet
            try:
                frames = codec.decode(packet)  # None gives the frames that it was holding back
            except av.InvalidDataError:
                bad += 1
                if bad > _MAX_BAD_PACKETS:
                    raise
                frames = []
            jumped = packet is None
            if key is not None and (frames or jumped):
                if not frames or (key.pts is not None and (frames[0].pts or 0) > key.pts):
                    raise UndecodableKey
                key = None
            yield from frames
            if jumped:
                codec.flush_buffers()

    def skip_minor_frames(self) -> None:
        """Halve the work of sampling. Only at a steady rate: else one frame may last minutes."""
        average, base = self.stream.average_rate or 0, self.stream.base_rate or 0
        if "mp4" in self.container.format.name and average >= max(20, 0.9 * base):
            self.stream.codec_context.skip_frame = "NONREF"

    def picture(
        self, frame: av.VideoFrame, width: int, height: int, *, true_colours: bool = False
    ) -> Image.Image:
        """HDR is pale without `true_colours`, which takes seconds to set up for each size."""
        size = self._turned(width, height)
        colours = _SDR if true_colours and self.is_hdr else {}
        rgb = self._reformatter.reformat(frame, *size, "rgb24", interpolation="AREA", **colours)
        plane = rgb.planes[0]
        image = Image.frombytes("RGB", size, memoryview(plane), "raw", "RGB", plane.line_size)
        return image.rotate(90 * self._quarter_turns, expand=True)

    def planes(self, frame: av.VideoFrame) -> tuple[Image.Image, Image.Image]:
        """A frame's brightness and its redness, upright, and with no copy where that can be."""
        if frame.format.name not in ("yuv420p", "yuvj420p", "yuv444p"):
            frame = self._planar.reformat(frame, format="yuv420p")
        luma, _, redness = map(_as_image, frame.planes)
        if not self._quarter_turns:
            return luma, redness
        degrees = 90 * self._quarter_turns
        return luma.rotate(degrees, expand=True), redness.rotate(degrees, expand=True)

    def time_of_frame(self, frame: av.VideoFrame) -> float | None:
        if frame.pts is None or not self.has_true_times:
            return None
        return (frame.pts - self._origin) * self._tick

    def strip(self) -> Preview:
        scale = min(1, 96 / max(self.width, self.height))
        width, height = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        most_frames = _PIXELS_PER_TILE // (self.width * self.height)
        pictures = []
        for index in range(STRIP_FRAMES):
            wanted = self.duration * (index + 0.5) / STRIP_FRAMES
            for count, (time, frame) in enumerate(self.frames(wanted)):
                self._work.report(phrase("Reading {name}", name=self.name), None)
                if time <= wanted or not count:
                    shown = frame
                if time >= wanted - self.duration / 16 or count >= most_frames:
                    break
            pictures.append(self.picture(shown, width, height))
        return preview(pictures)

    def _turned(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self._quarter_turns % 2 else (width, height)

    def _seek(self, time: float) -> None:
        if self._unread and time <= 0:
            self._unread = False
            return
        if self.container.format.name in ("mpegts", "mpeg"):
            # With no index, a seek lands between key frames, and can miss the first one too.
            time -= 10 if time > 0 else 3600
        elif time < 0:
            time = 0
        self.container.seek(self._origin + int(time / self._tick), stream=self.stream)

    def _duration(self) -> float:
        # An MPEG file's length is only a guess, and WebM recorded by a browser states none.
        if self.container.format.name != "mpeg":
            if self.stream.duration:
                trimmed = self._origin - (self.stream.start_time or 0)
                return (self.stream.duration - trimmed) * self._tick
            if self.container.duration and not self.starts_late:  # Matroska counts from zero
                return self.container.duration / av.time_base
        self._seek(0)
        end = self._origin + 1
        for packet in self._packets():
            end = max(end, (packet.pts or 0) + (packet.duration or 0))
        return (end - self._origin) * self._tick


@contextmanager
def open_video(name: str, file: BinaryIO, demuxer: str, work: Work) -> Iterator[VideoDecoder]:
    if _is_cut_off(file, demuxer):
        raise broken(name)
    with open_container(file, demuxer) as container:
        yield VideoDecoder(name, container, work)


@contextmanager
def opened(reading: Reading) -> Iterator[VideoDecoder]:
    try:
        with open_video(
            reading.name, reading.file, reading.format.container, reading.work
        ) as found:
            yield found
    except (av.FFmpegError, OSError, ValueError) as error:  # a bad offset fails in file.seek
        raise broken(reading.name) from error


def broken(name: str) -> AttachmentError:
    return errors.broken(name, phrase("video"))


def main_stream(name: str, container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & Disposition.attached_pic:  # a song's cover
            if not stream.codec_context:
                raise AttachmentError(
                    "{name} uses an unknown video codec. Export it as H.264.", name=name
                )
            return stream
    if container.streams.audio:
        raise NoPicture("{name} is audio, and has no pictures. Choose a video.", name=name)
    raise broken(name)


def _is_cut_off(file: BinaryIO, demuxer: str) -> bool:
    """Whether the file is shorter than its headers say. FFmpeg would play what there is."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(128)
    if demuxer == "avi":
        return size + 1 < int.from_bytes(head[4:8], "little") + 8 < 0xFFFFFFFF
    if demuxer == "matroska" and (segment := re.search(rb"(?s)\x18S\x80g([^\0].{7})", head)):
        digits = 9 - segment[1][0].bit_length()  # RFC 8794, section 4
        unknown = (1 << 7 * digits) - 1
        length = int.from_bytes(segment[1][:digits]) & unknown
        return length != unknown and segment.start(1) + digits + length > size
    at = 0
    while demuxer == "mov" and at + 8 <= size:
        file.seek(at)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        length = long_length if length == 1 else length
        if length < 8:
            break
        at += length
        if at > size:
            return kind in (b"mdat", b"moov", b"moof")  # some phones append other data
    return False


def _as_image(plane: av.video.plane.VideoPlane) -> Image.Image:
    size, pixels = (plane.width, plane.height), cast(bytes, plane)  # any buffer will do
    return Image.frombuffer("L", size, pixels, "raw", "L", plane.line_size, 1)
