"""A video's own compressed pictures, and nothing else that it carries.

Cameras keep a position in tags, in tracks, in boxes of their own and between the frames. So
nothing is searched for: only what is known to be needed is kept.
"""

import io
import re
import struct
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Stream

from minichat.attach.containers import packets
from minichat.attach.video.decode import main_stream
from minichat.core.language import phrase
from minichat.core.work import Work

MUXERS = {
    "video/mp4": "mp4",
    "video/mov": "mov",
    "video/avi": "avi",
    "video/x-matroska": "matroska",
}
_PLAIN_TAGS = {"major_brand", "minor_version", "compatible_brands", "encoder", "duration"}
_PLAIN_TAGS |= {"language", "handler_name", "vendor_id"}
# MP4 boxes that hold others, with the bytes before the first, and those that hold no metadata.
_PARENT_BOXES = {b"moov": 0, b"trak": 0, b"udta": 0, b"meta": 4, b"ilst": 0}
_PLAIN_BOXES = {b"ftyp", b"mdat", b"mvhd", b"iods", b"tkhd", b"edts", b"mdia", b"hdlr"}
_PLAIN_BOXES |= {b"\xa9too", b"\xa9swr"}  # the encoder's name
_DEEPEST_BOX = 6
_PRIMING_PACKETS = 3  # of sound: an AAC encoder begins with up to this many that aren't played
# SEI units, where a camera may write between frames: the first byte's mask, and its values.
_MESSAGES = {"h264": (0x1F, {6}), "hevc": (0x7E, {39 << 1, 40 << 1})}
_LENGTH_FIELD = {"h264": 4, "hevc": 21}  # where the codec's header gives the size of a length
_BANNER = re.compile(rb"x26[45] (- core|\(build) ")  # the encoder's name and settings
_LOCATION_TAG = re.compile(r"location|gps|xyz|latitude", re.IGNORECASE)
_TELEMETRY_TRACK = re.compile(r"gopro met|camm|cameramet|dji|gps", re.IGNORECASE)


def has_location(container: InputContainer) -> bool:
    """Whether a position is plain to see. This only chooses the words on the chip."""
    tracks = (stream.metadata.get("handler_name", "") for stream in container.streams.data)
    found = map(_LOCATION_TAG.search, _tags(container)), map(_TELEMETRY_TRACK.search, tracks)
    return any(found[0]) or any(found[1])


def has_metadata(name: str, container: InputContainer, file: BinaryIO, work: Work) -> bool:
    """Whether the file holds anything but one picture track and sound. This may read all of it."""
    video = main_stream(name, container)
    if len(container.streams) > 1 + len(container.streams.audio):
        return True
    if _tags(container) - _PLAIN_TAGS or container.chapters():
        return True
    played_bytes, unplayed = 0, Counter[int]()
    for packet in packets(container, [video, *container.streams.audio]):
        work.report(phrase("Reading {name}", name=name), None)
        unplayed[packet.stream_index] += packet.is_discard
        if not packet.is_discard or unplayed[packet.stream_index] <= _PRIMING_PACKETS:
            played_bytes += packet.size
        if packet.stream_index != video.index:
            continue
        if any(is_message and not _BANNER.search(unit) for unit, is_message in _units(packet)):
            return True
    if "mov" in container.format.name:
        return not _has_plain_boxes(file, 0, file.seek(0, io.SEEK_END), played_bytes)
    return container.format.name == "avi"  # its spare chunks can't be told from padding


def remux(
    name: str,
    source: InputContainer,
    output: BinaryIO,
    media_type: str,
    with_sound: bool,
    work: Work,
) -> None:
    """The same compressed frames in a new container."""
    video = main_stream(name, source)
    streams: list[Stream] = [video]
    if with_sound:
        streams += [stream for stream in source.streams.audio if stream.codec_context]
    # bitexact leaves out random ids, so the same file is stored once.
    settings = {"fflags": "+bitexact"}
    with av.open(output, "w", MUXERS[media_type], container_options=settings) as container:
        copies = {s.index: container.add_stream_from_template(s, opaque=True) for s in streams}
        if video.codec_context.name == "hevc" and media_type in ("video/mp4", "video/mov"):
            codec = copies[video.index].codec_context
            assert codec is not None
            codec.codec_tag = "hvc1"  # Apple plays no other
        start = Fraction(max(source.start_time or 0, 0), av.time_base)
        for read in packets(source, streams):
            if not read.size or read.is_discard:
                continue
            work.report(
                phrase("Converting {name}", name=name), (read.pos or 0) / (source.size or 1)
            )
            packet = av.Packet(
                b"".join(unit for unit, is_message in _units(read) if not is_message)
            )
            shift = int(start / read.time_base)
            packet.pts = None if read.pts is None else read.pts - shift
            packet.dts = None if read.dts is None else read.dts - shift
            packet.duration, packet.is_keyframe = read.duration or 0, read.is_keyframe
            packet.time_base, packet.stream = read.time_base, copies[read.stream_index]
            container.mux(packet)


def _tags(container: InputContainer) -> set[str]:
    tables = [container.metadata, *(stream.metadata for stream in container.streams)]
    return {key.lower() for table in tables for key in table}


def _units(packet: "av.Packet[Any]") -> Iterator[tuple[bytes, bool]]:
    """The units of a packet, each with whether it is a message rather than part of the picture."""
    assert packet.stream is not None
    codec, data = packet.stream.codec_context, bytes(packet)
    if codec.name not in _MESSAGES:
        yield data, False
        return
    (mask, messages), header = _MESSAGES[codec.name], codec.extradata or b""
    if header[:1] == b"\1" and len(header) > _LENGTH_FIELD[codec.name]:
        prefix, units, at = (header[_LENGTH_FIELD[codec.name]] & 3) + 1, [], 0
        while at < len(data):
            end = at + prefix + int.from_bytes(data[at : at + prefix])
            units.append(data[at:end])
            at = end
    else:  # each unit follows a start code
        prefix, units = 3, re.split(rb"(?=\0\0\x01)", data)
    for unit in units:
        yield unit, len(unit) > prefix and unit[prefix] & mask in messages


def _has_plain_boxes(file: BinaryIO, at: int, end: int, played_bytes: int, depth: int = 0) -> bool:
    while at < end:
        file.seek(at)
        length, kind = struct.unpack(">I4s", file.read(8).ljust(8, b"\0"))
        if length < 8 or at + length > end:
            return False
        if kind in _PARENT_BOXES and depth < _DEEPEST_BOX:
            first = at + 8 + _PARENT_BOXES[kind]
            if not _has_plain_boxes(file, first, at + length, played_bytes, depth + 1):
                return False
        elif kind == b"mdat" and length - 8 > played_bytes:
            return False  # it holds more than what plays, such as sound that was trimmed away
        elif kind not in _PLAIN_BOXES and length > 8:
            return False
        at += length
    return True
