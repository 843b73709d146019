"""The nested records that hold a .ppt, and the shapes and pictures of both formats."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from minichat.attach.documents.rich_text.cropping import Crop

GROUP, SHAPE, STORED_PICTURE = 0xF003, 0xF004, 0xF007
_SETTINGS = (0xF00B, 0xF122)
_BITMAPS = (0xF01D, 0xF01E, 0xF029, 0xF02A)  # JPEG, PNG, TIFF, and JPEG in CMYK
_CONTAINER = 0xF
PICTURE, FILL_KIND, FILL_COLOUR = 0x104, 0x180, 0x181  # among a shape's settings
_CROP_TOP, _FLAGS = 0x100, 0x3BF
_HIDDEN = 0x20002  # the flag, and the bit that says that it is set
UNREADABLE = b"?"  # in the place of a picture's file, so that it is named as such


def u16(data: bytes | memoryview, at: int = 0) -> int:
    return int(struct.unpack_from("<H", data, at)[0])


def i16(data: bytes | memoryview, at: int = 0) -> int:
    return int(struct.unpack_from("<h", data, at)[0])


def i32(data: bytes | memoryview, at: int = 0) -> int:
    return int(struct.unpack_from("<i", data, at)[0])


def utf16(data: bytes | memoryview) -> str:
    """One character for each two bytes, since that is how the formats count."""
    return "".join(map(chr, struct.unpack_from(f"<{len(data) // 2}H", data)))


class BinaryRecord(NamedTuple):
    kind: int
    instance: int
    body: memoryview
    is_container: bool

    def children(self, *kinds: int) -> list["BinaryRecord"]:
        return [one for one in records(self.body) if not kinds or one.kind in kinds]

    def find(self, kind: int) -> Iterator["BinaryRecord"]:
        """At any depth."""
        for one in records(self.body):
            if one.kind == kind:
                yield one
            elif one.is_container:
                yield from one.find(kind)


def records(data: memoryview) -> Iterator[BinaryRecord]:
    at = 0
    while at + 8 <= len(data):
        head, kind, size = struct.unpack_from("<HHI", data, at)
        yield BinaryRecord(kind, head >> 4, data[at + 8 : at + 8 + size], head & 0xF == _CONTAINER)
        at += 8 + size


def record_at(data: memoryview, offset: int) -> BinaryRecord:
    for record in records(data[offset:]):
        return record
    raise EOFError


def settings(shape: BinaryRecord) -> dict[int, int]:
    found = {}
    for table in shape.children(*_SETTINGS):
        for key, value in struct.iter_unpack("<Hi", table.body[: 6 * table.instance]):
            found[key & 0x3FFF] = value
    return found


def is_hidden(shape: BinaryRecord) -> bool:
    return settings(shape).get(_FLAGS, 0) & _HIDDEN == _HIDDEN


def crop_of(shape: BinaryRecord) -> Crop:
    found = settings(shape)
    top, bottom, left, right = (found.get(_CROP_TOP + side, 0) / 65536 for side in range(4))
    return Crop(left, top, right, bottom)


class PictureStore:
    """A document's store of them. Each is in its entry, or in `stream` where the entry says."""

    def __init__(self, entries: list[BinaryRecord], stream: memoryview) -> None:
        self._entries = entries
        self._stream = stream
        self._files: dict[int, bytes] = {}

    def of(self, shape: BinaryRecord) -> bytes:
        """Empty if the shape shows none."""
        number = settings(shape).get(PICTURE, 0)
        return self.file(number) if 0 < number <= len(self._entries) else b""

    def file(self, number: int) -> bytes:
        if number not in self._files:
            entry = self._entries[number - 1].body
            source = entry[36 + entry[33] :] or self._stream[i32(entry, 28) :]
            blip = next(records(source), None)
            self._files[number] = UNREADABLE + bytes(entry[:18])  # with its hash
            if blip and blip.kind in _BITMAPS:
                hashes = 1 + blip.instance % 2
                self._files[number] = bytes(blip.body[16 * hashes + 1 :])
        return self._files[number]
