"""Cutting an image file down to what is needed to show it, without touching its pixels.

Each format has a list of what may stay. All else goes, whether we know what it is or not, since
makers keep positions, faces and whole videos in places of their own.
"""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

# A stretch of a file, and whether it stays.
_Pieces = Iterator[tuple[bool, bytes]]

_JPEG_MARKER = re.compile(rb"\xff([^\x00\xff\xd0-\xd7])")  # restart markers are part of a scan
_JPEG_CODING = {*range(0xC0, 0xD0), 0xDA, 0xDB, 0xDC, 0xDD} - {0xC8}  # frames, tables and scans
_JPEG_EXTRAS = {*range(0xE0, 0xF0), 0xFE}  # application segments and comments
_START_OF_SCAN, _END_OF_IMAGE = 0xDA, 0xD9
_PNG_PICTURE = {b"IHDR", b"PLTE", b"tRNS", b"bKGD", b"pHYs", b"IDAT", b"IEND"}
_PNG_COLOUR = {b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"sBIT", b"cICP", b"mDCV", b"cLLI"}
_PNG_CHUNKS = _PNG_PICTURE | _PNG_COLOUR | {b"acTL", b"fcTL", b"fdAT"}
_WEBP_CHUNKS = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"ANIM", b"ANMF"}
_WEBP_HAS_EXIF_OR_XMP = 0b1100
# A picture, its delay and transparency, the loop count, and a colour profile.
_GIF_BLOCKS = (b",", b"!\xf9", b"!\xff\x0bNETSCAPE2.0", b"!\xff\x0bICCRGBG1012")


class Stripped(NamedTuple):
    kept: bytes | None  # None when the file's layout is too odd to be sure of what would stay
    removed: bytes


def strip(data: bytes, reader: str) -> Stripped:
    """Split a JPEG, PNG, WEBP or GIF. One that holds nothing else is kept byte for byte."""
    walk = {"JPEG": _jpeg, "PNG": _png, "WEBP": _webp, "GIF": _gif}[reader]
    try:
        kept, removed = _gather(walk(data))
    except (ValueError, IndexError, struct.error):
        return Stripped(None, b"")
    return Stripped(kept, removed)


def _gather(pieces: _Pieces) -> tuple[bytes, bytes]:
    kept: list[bytes] = []
    removed: list[bytes] = []
    for stays, piece in pieces:
        (kept if stays else removed).append(piece)
    return b"".join(kept), b"".join(removed)


def _jpeg(data: bytes) -> _Pieces:
    yield True, data[:2]
    at, in_scan = 2, False
    while marker := _JPEG_MARKER.search(data, at):
        between = data[at : marker.start()]
        yield in_scan or not between.strip(b"\xff"), between  # a marker may be padded with 0xFF
        kind = marker[1][0]
        if kind == _END_OF_IMAGE:
            yield True, marker[0]
            yield False, data[marker.end() :]
            return
        at = marker.end() + struct.unpack_from(">H", data, marker.end())[0]
        segment, in_scan = data[marker.start() : at], kind == _START_OF_SCAN
        if kind in _JPEG_CODING:
            yield True, segment
        elif kind in _JPEG_EXTRAS:
            yield from _jpeg_extra(segment)
        else:
            break
    raise ValueError("no end of image")


def _jpeg_extra(segment: bytes) -> _Pieces:
    """Three of these say how to read the colours. Two have a fixed size, and are cut to it."""
    kind, content = segment[1], segment[4:]
    if kind == 0xE0 and content.startswith(b"JFIF\0") and len(content) >= 14:
        yield True, b"\xff\xe0\0\x10" + content[:12] + b"\0\0"  # with a thumbnail of 0×0
        yield False, content[14:]
    elif kind == 0xEE and content.startswith(b"Adobe") and len(content) >= 12:
        yield True, b"\xff\xee\0\x0e" + content[:12]
        yield False, content[12:]
    else:
        yield kind == 0xE2 and content.startswith(b"ICC_PROFILE\0"), segment


def _png(data: bytes) -> _Pieces:
    yield True, data[:8]
    at, kind = 8, b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", data, at)
        yield kind in _PNG_CHUNKS, data[at : at + 12 + size]
        at += 12 + size
    yield False, data[at:]


def _webp(data: bytes) -> _Pieces:
    end = 8 + int.from_bytes(data[4:8], "little")
    kept, removed = _gather(_webp_chunks(data[12:end]))
    yield True, _riff_chunk(b"RIFF", b"WEBP" + kept)
    yield False, removed + data[end:]


def _webp_chunks(data: bytes, in_frame: bool = False) -> _Pieces:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from("<4sI", data, at)
        content = data[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
        if kind == b"VP8X":
            content = bytes([content[0] & ~_WEBP_HAS_EXIF_OR_XMP]) + content[1:10]
        elif kind == b"ANMF":  # a frame: its place and time, then chunks of its own
            if in_frame:
                raise ValueError("a frame inside a frame")
            kept, removed = _gather(_webp_chunks(content[16:], in_frame=True))
            content = content[:16] + kept
            yield False, removed
        yield kind in _WEBP_CHUNKS, _riff_chunk(kind, content)


def _riff_chunk(kind: bytes, content: bytes) -> bytes:
    return kind + len(content).to_bytes(4, "little") + content + bytes(len(content) % 2)


def _gif(data: bytes) -> _Pieces:
    at = 13 + _gif_palette_size(data[10])
    yield True, data[:at]
    while at < len(data) and not data.startswith(b";", at):
        start = at
        if data.startswith(b",", at):
            at += 11 + _gif_palette_size(data[at + 9])
        elif data.startswith(b"!", at):
            at += 2
        else:
            raise ValueError("an unknown block")
        while data[at]:  # runs of bytes, each after its length
            at += 1 + data[at]
        at += 1
        yield data.startswith(_GIF_BLOCKS, start), data[start:at]
    yield True, data[at : at + 1]
    yield False, data[at + 1 :]


def _gif_palette_size(flags: int) -> int:
    return 3 * (2 << (flags & 7)) if flags & 0x80 else 0
